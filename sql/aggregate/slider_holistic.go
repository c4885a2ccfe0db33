package aggregate

import (
	"math/bits"

	"github.com/tarnlake/tarn/internal/sorter"
	"github.com/tarnlake/tarn/internal/vector"
)

// change is some rows that enter a frame, with a sign of 1, or leave it.
type change struct{ from, to, sign int32 }

// moving is the frame that a structure holds at present.
type moving struct{ from, to int32 }

// moveTo returns what changes on the way to another frame. Rows enter before any leave.
func (m *moving) moveTo(from, to int32) [4]change {
	old := *m
	*m = moving{from, to}
	return [4]change{
		{from, min(old.from, to), 1}, {max(old.to, from), to, 1},
		{old.from, min(from, old.to), -1}, {max(to, old.from), old.to, -1},
	}
}

// orderStatistics finds percentiles in a Fenwick tree that counts the frame's values by their rank among all rows.
type orderStatistics struct {
	moving
	v      *vector.Vector
	order  []int32 // The rows by rank.
	ranks  []int32 // From 1.
	counts []int32
	count  int32

	orderer sorter.Orderer
	flat    vector.Vector
	result
}

func (o *orderStatistics) prepare(rows *vector.Batch) error {
	o.v, o.moving, o.count = rows.Columns[0].Flat(&o.flat), moving{}, 0
	o.order = orderOf(&o.orderer, o.v)
	o.ranks, o.counts = vector.Resize(o.ranks, rows.Len), vector.Resize(o.counts, 1<<bits.Len(uint(rows.Len)))
	clear(o.counts)
	for rank, row := range o.order {
		o.ranks[row] = int32(rank + 1)
	}
	return nil
}

func (o *orderStatistics) apply(c change) {
	for row := c.from; row < c.to; row++ {
		if o.v.IsNull(int(row)) {
			continue
		}
		o.count += c.sign
		for at := int(o.ranks[row]); at < len(o.counts); at += at & -at {
			o.counts[at] += c.sign
		}
	}
}

// nth returns the value that has n of the frame's before it.
func (o *orderStatistics) nth(n int32) float64 {
	rank := 0
	for step := len(o.counts) / 2; step > 0; step /= 2 {
		count := o.counts[rank+step]
		passes := -vector.Bit(count <= n)
		rank, n = rank+step&passes, n-count&int32(passes)
	}
	return o.v.FloatAt(int(o.order[rank]))
}

func (o *orderStatistics) values(frames Frames) (*vector.Vector, error) {
	values := o.floats(len(frames.From))
	for i, from := range frames.From {
		for _, c := range o.moveTo(from, frames.To[i]) {
			o.apply(c)
		}
		if o.count == 0 {
			o.out.OwnNulls()[i] = true
			continue
		}
		below, share := o.Locate(int(o.count))
		if values[i] = o.nth(int32(below)); share > 0 {
			values[i] = Interpolate(values[i], o.nth(int32(below+1)), share)
		}
	}
	return &o.out, nil
}

// stretches gives each frame a span of one array, or one string, of all the values.
type stretches struct {
	call    Call
	before  []int32 // How many values come before each row.
	offsets []int   // Of each string, in text.
	text    []byte

	targets       targets
	elements, out vector.Vector
}

func (s *stretches) prepare(rows *vector.Batch) error {
	kept := s.targets.present(rows.Columns[0])
	if s.call.Function == "array_agg" {
		kept = vector.Sequence(kept, 0, rows.Len)
	}
	s.before = countBefore(s.before, kept, rows.Len)
	if s.elements.Take(rows.Columns[0], kept); s.call.Function != "group_concat" {
		return nil
	}
	s.text, s.offsets = s.text[:0], append(s.offsets[:0], 0)
	for i := range kept {
		s.text = append(append(s.text, s.elements.BytesAt(i)...), s.call.separator()...)
		s.offsets = append(s.offsets, len(s.text))
	}
	return nil
}

func (s *stretches) values(frames Frames) (*vector.Vector, error) {
	joins := s.call.Function == "group_concat"
	if joins {
		s.out.Reset(vector.Bytes, len(frames.From))
		s.out.Heap = s.text
	} else {
		s.out.Reset(vector.List, len(frames.From))
		s.out.SetChildren(&s.elements)
	}
	spans := vector.Values[vector.Span](&s.out)
	for i, from := range frames.From {
		start, end := int(s.before[from]), int(s.before[frames.To[i]])
		switch {
		case !joins:
			end = start + min(end-start, s.call.mostElements())
		case start == end:
			s.out.OwnNulls()[i], start, end = true, 0, 0
		default:
			start, end = s.offsets[start], s.offsets[end]-len(s.call.separator())
		}
		if end-start > vector.MaxSpan {
			return nil, s.call.tooLong()
		}
		spans[i] = vector.NewSpan(start, end-start)
	}
	return &s.out, nil
}
