package aggregate

import (
	"bytes"
	"math"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// extreme keeps the least integer, or the least rank of a float. With a flip of -1 it compares their complements,
// and so keeps the greatest.
type extreme struct {
	flip  int64
	best  []int64
	ranks vector.Vector
}

func (e *extreme) reset()         { e.best = e.best[:0] }
func (e *extreme) size() int64    { return int64(8 * cap(e.best)) }
func (e *extreme) neutral() int64 { return math.MaxInt64 ^ e.flip }

func (e *extreme) view(out *vector.Vector, count int) {
	e.best = extend(e.best, count, e.neutral())
	out.Wrap(vector.Int64, vector.AsBytes(e.best))
}

func (e *extreme) add(to *targets, v *vector.Vector) error {
	e.best = extend(e.best, to.count, e.neutral())
	if v.Width == vector.Float64 {
		v = e.rank(v.Flat(&to.scratch))
	}
	if to.count == 1 {
		e.addToOnly(to, v)
		return nil
	}
	values, best, flip := valuesOr(to, v, vector.Int64, e.neutral()), e.best, e.flip
	for i, group := range to.groups {
		if value := values[i]; value^flip < best[group]^flip {
			best[group] = value
		}
	}
	return nil
}

func (e *extreme) addToOnly(to *targets, v *vector.Vector) {
	var least, most int64
	if v.Width == vector.Int32 && v.Nulls == nil {
		low, high := vector.Bounds(vector.Values[int32](v.Flat(&to.scratch)))
		least, most = int64(low), int64(high)
	} else {
		least, most = vector.Bounds(valuesOr(to, v, vector.Int64, e.neutral()))
	}
	e.best[0] = min(e.best[0]^e.flip, least^e.flip, most^e.flip) ^ e.flip
}

func (e *extreme) rank(floats *vector.Vector) *vector.Vector {
	e.ranks.Reset(vector.Int64, floats.Len)
	e.ranks.Nulls = floats.Nulls
	ranks := vector.Values[int64](&e.ranks)
	for i, f := range vector.Values[float64](floats) {
		ranks[i] = types.FloatKeyRank(f)
	}
	return &e.ranks
}

// floatOfRank undoes [types.FloatKeyRank].
func floatOfRank(rank int64) float64 {
	return math.Float64frombits(uint64(rank ^ (rank>>63)&math.MaxInt64))
}

// wideExtreme is [extreme] for 128 bits.
type wideExtreme struct {
	flip int64
	best []types.Int128
}

func (e *wideExtreme) reset()      { e.best = e.best[:0] }
func (e *wideExtreme) size() int64 { return int64(16 * cap(e.best)) }

func (e *wideExtreme) neutral() types.Int128 {
	return types.Int128{Lo: ^uint64(e.flip), Hi: math.MaxInt64 ^ e.flip}
}

func (e *wideExtreme) view(out *vector.Vector, count int) {
	e.best = extend(e.best, count, e.neutral())
	out.Wrap(vector.Int128, vector.AsBytes(e.best))
}

func (e *wideExtreme) add(to *targets, v *vector.Vector) error {
	e.best = extend(e.best, to.count, e.neutral())
	groups, sign := to.each(v.Len), int(e.flip|1)
	for i, value := range valuesOr(to, v, vector.Int128, e.neutral()) {
		if best := &e.best[groups[i]]; value.Cmp(*best)*sign < 0 {
			*best = value
		}
	}
	return nil
}

// textExtreme keeps the least string, or with a sign of -1 the greatest, or else the first.
type textExtreme struct {
	sign       int
	keepsFirst bool
	empty      []bool
	spans      []vector.Span
	heap       []byte
	live       int // The bytes of heap that spans cover.
}

func (e *textExtreme) reset() {
	e.empty, e.spans, e.heap, e.live = e.empty[:0], e.spans[:0], e.heap[:0], 0
}

func (e *textExtreme) size() int64 { return int64(9*cap(e.spans) + cap(e.heap)) }

func (e *textExtreme) grow(count int) {
	e.empty, e.spans = extend(e.empty, count, true), extend(e.spans, count, 0)
}

func (e *textExtreme) view(out *vector.Vector, count int) {
	e.grow(count)
	out.Wrap(vector.Bytes, vector.AsBytes(e.spans))
	out.Heap, out.Nulls = e.heap, e.empty
}

func (e *textExtreme) add(to *targets, v *vector.Vector) error {
	e.grow(to.count)
	v = v.Flat(&to.scratch)
	spans := vector.Values[vector.Span](v)
	for i, group := range to.each(v.Len) {
		if v.IsNull(i) || e.keepsFirst && !e.empty[group] {
			continue
		}
		if text := spans[i].In(v.Heap); e.empty[group] || bytes.Compare(text, e.spans[group].In(e.heap))*e.sign < 0 {
			e.set(group, text)
		}
	}
	return nil
}

func (e *textExtreme) set(group int32, text []byte) {
	old := e.spans[group]
	offset := old.Offset()
	if len(text) <= old.Len() {
		copy(e.heap[offset:], text)
	} else {
		e.makeRoom(len(text))
		offset, e.heap = len(e.heap), append(e.heap, text...)
	}
	e.spans[group], e.empty[group] = vector.NewSpan(offset, len(text)), false
	e.live += len(text) - old.Len()
}

// makeRoom moves to a new heap if the old one is full, leaving the replaced strings behind.
func (e *textExtreme) makeRoom(extra int) {
	if len(e.heap)+extra <= cap(e.heap) {
		return
	}
	heap := make([]byte, 0, 2*(e.live+extra)+len(e.spans))
	for group, span := range e.spans {
		e.spans[group] = vector.NewSpan(len(heap), span.Len())
		heap = append(heap, span.In(e.heap)...)
	}
	e.heap = heap
}
