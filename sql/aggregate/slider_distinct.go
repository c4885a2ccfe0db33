package aggregate

import (
	"github.com/tarnlake/tarn/internal/hashtable"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// distinctValues keeps the set of a moving frame's values. Counts and exact sums follow it; other functions visit it.
type distinctValues struct {
	moving
	slider *Slider

	groups  hashtable.Groups
	ids     []int32 // Of each row's value; negative if it does not count.
	repeats []int32 // By id.
	members []int32 // A row for each value of the frame.
	places  []int32 // In members, by id.
	addends []types.Int128
	sum     longSum

	targets      targets
	counts, sums vector.Vector
}

func (d *distinctValues) prepare(rows *vector.Batch) error {
	d.groups.Reset()
	ids := d.groups.Intern(rows.Columns, rows.Len)
	if d.slider.call.Function == "array_agg" {
		d.ids = append(d.ids[:0], ids...)
	} else {
		d.ids = vector.Resize(d.ids, rows.Len)
		vector.Fill(d.ids, -1)
		for _, row := range d.targets.present(rows.Columns...) {
			d.ids[row] = ids[row]
		}
	}
	d.repeats, d.places = vector.Resize(d.repeats, d.groups.Len()), vector.Resize(d.places, d.groups.Len())
	clear(d.repeats)
	d.moving, d.members, d.addends, d.sum = moving{}, d.members[:0], nil, longSum{}
	if call := d.slider.call; call.adds() && !call.Types[0].IsFloat() {
		d.addends = vector.Values[types.Int128](d.groups.Keys()[0].As(vector.Int128, &d.targets.scratch))
	}
	return nil
}

func (d *distinctValues) apply(c change) {
	for row := c.from; row < c.to; row++ {
		id := d.ids[row]
		if id < 0 {
			continue
		}
		switch d.repeats[id] += c.sign; {
		case d.repeats[id] == 0:
			last := d.members[len(d.members)-1]
			d.members[d.places[id]], d.places[d.ids[last]] = last, d.places[id]
			if d.members = d.members[:len(d.members)-1]; d.addends != nil {
				d.sum = d.sum.minus(longOf(d.addends[id]))
			}
		case d.repeats[id] == 1 && c.sign > 0:
			if d.places[id], d.members = int32(len(d.members)), append(d.members, row); d.addends != nil {
				d.sum = d.sum.plus(longOf(d.addends[id]))
			}
		}
	}
}

func (d *distinctValues) values(frames Frames) (_ *vector.Vector, err error) {
	s, n := d.slider, len(frames.From)
	onlyCounts := s.call.Function == "count" || s.call.Function == "approx_count_distinct"
	s.results.Restart(n)
	s.feeder.start(s.results, s.rows)
	d.counts.Reset(vector.Int64, n)
	d.sums.Reset(vector.Int128, n)
	counts, sums := vector.Values[int64](&d.counts), vector.Values[types.Int128](&d.sums)
	for i := 0; i < n && err == nil && s.feeder.err == nil; i++ {
		for _, c := range d.moveTo(frames.From[i], frames.To[i]) {
			d.apply(c)
		}
		if counts[i] = int64(len(d.members)); d.addends != nil {
			sums[i], err = d.sum.value()
		} else if !onlyCounts {
			for _, row := range d.members {
				s.feeder.add(i, row)
			}
		}
	}
	switch {
	case onlyCounts, err != nil:
		return &d.counts, err
	case d.addends != nil:
		err = s.results.addTotals(0, &d.counts, &d.sums)
	default:
		err = s.feeder.finish()
	}
	if err != nil {
		return nil, err
	}
	return s.results.Only()
}
