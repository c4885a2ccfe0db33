package predicate

import (
	"iter"
	"math"
	"slices"
	"sort"

	"github.com/tarnlake/tarn/internal/types"
)

// Domain is a set of values of one column. Comparisons, IN, IS NULL and prefix LIKE are all domains.
//
// Going up from the lowest value, membership starts as Lowest and flips at each edge, so every interval
// includes its start and excludes its end. The zero Domain is empty.
type Domain struct {
	Null   bool
	Lowest bool
	Edges  []types.Value
}

// Everything holds every value, and NULL.
func Everything() Domain { return Domain{Null: true, Lowest: true} }

// NotNull holds every value but NULL.
func NotNull() Domain { return Domain{Lowest: true} }

// OnlyNull holds NULL alone.
func OnlyNull() Domain { return Domain{Null: true} }

// AtLeast holds the values from v up. Like the other comparisons, it needs a v that is not NULL.
func AtLeast(v types.Value) Domain { return Domain{Edges: []types.Value{v}} }

// Above holds the values greater than v.
func Above(v types.Value) Domain {
	if next, ok := successor(v); ok {
		return AtLeast(next)
	}
	return Domain{}
}

// Below holds the values less than v.
func Below(v types.Value) Domain { return AtLeast(v).Others() }

// AtMost holds the values up to v.
func AtMost(v types.Value) Domain { return Above(v).Others() }

// Between holds the values from low to high, both included.
func Between(low, high types.Value) Domain { return AtLeast(low).Intersect(AtMost(high)) }

// Prefix holds the strings that start with prefix.
func Prefix(prefix string) Domain {
	end := []byte(prefix)
	for len(end) > 0 && end[len(end)-1] == 0xFF {
		end = end[:len(end)-1]
	}
	domain := AtLeast(types.BytesValue(prefix))
	if len(end) > 0 {
		end[len(end)-1]++
		domain.Edges = append(domain.Edges, types.BytesValue(string(end)))
	}
	return domain
}

// OneOf holds the given values, NULL too if it is among them.
func OneOf(values ...types.Value) Domain {
	sorted := slices.Clone(values)
	slices.SortFunc(sorted, types.Compare)
	var domain Domain
	for _, v := range slices.CompactFunc(sorted, equal) {
		if v.IsNull() {
			domain.Null = true
			continue
		}
		if last := len(domain.Edges) - 1; last >= 0 && equal(domain.Edges[last], v) {
			domain.Edges = domain.Edges[:last]
		} else {
			domain.Edges = append(domain.Edges, v)
		}
		if next, ok := successor(v); ok {
			domain.Edges = append(domain.Edges, next)
		}
	}
	return domain
}

func equal(a, b types.Value) bool { return types.Compare(a, b) == 0 }

// successor returns the least value above v. Only NaN has none.
func successor(v types.Value) (types.Value, bool) {
	switch {
	case v.Class == types.BytesClass:
		return types.BytesValue(v.Str + "\x00"), true
	case v.Class == types.IntClass:
		return types.WideValue(v.Int.Add(types.Wide(1))), true
	case math.IsInf(v.Float(), 1):
		return types.FloatValue(math.NaN()), true
	default:
		return types.FloatValue(math.Nextafter(v.Float(), math.Inf(1))), !math.IsNaN(v.Float())
	}
}

// Others holds the values that d lacks, but never NULL.
func (d Domain) Others() Domain { return Domain{Lowest: !d.Lowest, Edges: d.Edges} }

// Union holds what either domain holds.
func (d Domain) Union(e Domain) Domain { return combine(d, e, func(a, b bool) bool { return a || b }) }

// Intersect holds what both domains hold.
func (d Domain) Intersect(e Domain) Domain {
	return combine(d, e, func(a, b bool) bool { return a && b })
}

func combine(d, e Domain, holds func(a, b bool) bool) Domain {
	result := Domain{Null: holds(d.Null, e.Null), Lowest: holds(d.Lowest, e.Lowest)}
	for i, j := 0, 0; i < len(d.Edges) || j < len(e.Edges); {
		var edge types.Value
		if j == len(e.Edges) || i < len(d.Edges) && types.Compare(d.Edges[i], e.Edges[j]) <= 0 {
			edge = d.Edges[i]
			i++
		} else {
			edge = e.Edges[j]
		}
		if j < len(e.Edges) && equal(e.Edges[j], edge) {
			j++
		}
		if holds(d.insideAfter(i), e.insideAfter(j)) != result.insideAfter(len(result.Edges)) {
			result.Edges = append(result.Edges, edge)
		}
	}
	return result
}

func (d Domain) insideAfter(edges int) bool { return d.Lowest != (edges%2 == 1) }

func (d Domain) edgesUpTo(v types.Value) int {
	return sort.Search(len(d.Edges), func(i int) bool { return types.Compare(d.Edges[i], v) > 0 })
}

// IsEmpty reports whether d holds nothing.
func (d Domain) IsEmpty() bool { return !d.Null && !d.Lowest && len(d.Edges) == 0 }

// IsEverything reports whether d holds every value and NULL.
func (d Domain) IsEverything() bool { return d.Null && d.Lowest && len(d.Edges) == 0 }

// Contains reports whether d holds v.
func (d Domain) Contains(v types.Value) bool {
	if v.IsNull() {
		return d.Null
	}
	return d.insideAfter(d.edgesUpTo(v))
}

// Intervals yields each interval's first value and the first value past it, in order. NULL stands for no bound.
func (d Domain) Intervals() iter.Seq2[types.Value, types.Value] {
	return func(yield func(start, end types.Value) bool) {
		edge := func(i int) types.Value {
			if i < 0 || i >= len(d.Edges) {
				return types.Value{}
			}
			return d.Edges[i]
		}
		for i := 0; i <= len(d.Edges); i++ {
			if d.insideAfter(i) && !yield(edge(i-1), edge(i)) {
				return
			}
		}
	}
}

// Points lists the values of d other than NULL, if there are at most limit of them.
func (d Domain) Points(limit int) ([]types.Value, bool) {
	var points []types.Value
	for v, end := range d.Intervals() {
		if v.IsNull() || end.IsNull() {
			return nil, false
		}
		if length := end.Int.Sub(v.Int); v.Class == types.IntClass && (length.Hi != 0 || length.Lo > uint64(limit)) {
			return nil, false
		}
		// Only integers come in runs; a longer interval of another class is as good as endless.
		for run := 0; !equal(v, end); run++ {
			if len(points) == limit || run > 0 && v.Class != types.IntClass {
				return nil, false
			}
			points = append(points, v)
			v, _ = successor(v)
		}
	}
	return points, true
}
