package aggregate

import (
	"math/rand/v2"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// percentiles serves median and percentile.
type percentiles struct {
	collection
	ranks []int64
}

func (p *percentiles) reset() {
	p.collection.reset()
	p.ranks = nil
}

func (c *Call) fraction() float64 {
	if len(c.Constants) == 0 {
		return 0.5
	}
	return c.Constants[0].Float()
}

// Locate says between which two of n values in order the call's percentile lies, and how far from the first.
func (c *Call) Locate(n int) (below int, share float64) {
	position := c.fraction() * float64(n-1)
	return int(position), position - float64(int(position))
}

// Interpolate returns the value that lies a share of the way from low to high.
func Interpolate(low, high, share float64) float64 {
	if share == 0 || low == high {
		return low
	}
	return low*(1-share) + high*share
}

func (p *percentiles) final(r *result, from, to, count int) error {
	p.arrange(count)
	values, all := r.floats(to-from), vector.Values[float64](p.Columns[0])
	for i := range values {
		rows := p.rowsOf(from + i)
		if len(rows) == 0 {
			r.out.OwnNulls()[i] = true
			continue
		}
		p.ranks = vector.Resize(p.ranks, len(rows))
		for k, row := range rows {
			p.ranks[k] = types.FloatKeyRank(all[row])
		}
		values[i] = r.Select(p.ranks)
	}
	return nil
}

// Select returns the call's percentile of at least one float, given their [types.FloatKeyRank]s, which it reorders.
func (c *Call) Select(ranks []int64) float64 {
	below, share := c.Locate(len(ranks))
	selectNth(ranks, below)
	if share == 0 {
		return floatOfRank(ranks[below])
	}
	return Interpolate(floatOfRank(ranks[below]), floatOfRank(slices.Min(ranks[below+1:])), share)
}

// selectNth moves the value that belongs at position n there, with none greater before it and none less after.
func selectNth(values []int64, n int) {
	const sortedBelow = 12
	for len(values) >= sortedBelow {
		pivot := values[rand.IntN(len(values))]
		less := moveBelow(values, pivot)
		if n < less {
			values = values[:less]
			continue
		}
		if less <= len(values)/8 { // Many may equal the pivot. No rank is the greatest integer.
			if less += moveBelow(values[less:], pivot+1); n < less {
				return
			}
		}
		values, n = values[less:], n-less
	}
	slices.Sort(values)
}

// moveBelow moves the values below a bound to the front, without a branch, and counts them.
func moveBelow(values []int64, bound int64) (count int) {
	for i, value := range values {
		values[i] = values[count]
		values[count] = value
		count += vector.Bit(value < bound)
	}
	return count
}
