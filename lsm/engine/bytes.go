package engine

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/tarnlake/tarn/internal/bitmap"
	"github.com/tarnlake/tarn/internal/vector"
)

// listAgg joins strings that are not blank.
type listAgg struct {
	computer
	delimiter []byte
	distinct  bool
	tokens    map[string]bool // Of the record tokensOf.
	tokensOf  int32
}

func newListAgg(o options) *listAgg {
	return &listAgg{delimiter: []byte(cmp.Or(o("list-agg-delimiter"), ",")), distinct: o.isTrue("distinct")}
}

func (l *listAgg) begin(values *vector.Vector) {
	l.copyAs(vector.Bytes, values)
	l.tokensOf = null
}

// isBlank follows Java's idea of white space.
func isBlank(text []byte) bool {
	return !bytes.ContainsFunc(text, func(r rune) bool {
		return (!unicode.IsSpace(r) || strings.ContainsRune("\u0085\u00a0\u2007\u202f", r)) && (r < 0x1C || r > 0x1F)
	})
}

func (l *listAgg) add(state, input int32) int32 {
	switch {
	case input == null || isBlank(l.work.BytesAt(int(input))):
		return state
	case state == null || isBlank(l.work.BytesAt(int(state))):
		return input
	case !l.distinct:
		l.extend(state, l.work.BytesAt(int(input)))
		return state
	}
	if l.tokensOf != state {
		l.tokens, l.tokensOf = map[string]bool{}, state
		for token := range bytes.SplitSeq(l.work.BytesAt(int(state)), l.delimiter) {
			l.tokens[string(token)] = true
		}
	}
	for token := range bytes.SplitSeq(l.work.BytesAt(int(input)), l.delimiter) {
		if !isBlank(token) && !l.tokens[string(token)] {
			l.tokens[string(token)] = true
			l.extend(state, token)
		}
	}
	return state
}

// extend appends to a record's string: in place if that ends the heap, so that a long list is not copied again and again.
func (l *listAgg) extend(record int32, text []byte) {
	span, heap := vector.Values[vector.Span](&l.work)[record], l.work.Heap
	if span.Len()+len(l.delimiter)+len(text) > vector.MaxSpan {
		l.err = fmt.Errorf("listagg makes a string of more than %d bytes", vector.MaxSpan)
		return
	}
	if span.Offset()+span.Len() == len(heap) {
		l.work.Heap = heap[:span.Offset()]
	} else {
		heap = append(heap, span.In(heap)...)
	}
	l.work.CommitBytes(int(record), append(append(heap, l.delimiter...), text...))
}

// bitmapUnion is rbm32.
type bitmapUnion struct{ computer }

func (u *bitmapUnion) begin(values *vector.Vector) { u.copyAs(vector.Bytes, values) }

func (u *bitmapUnion) add(state, input int32) int32 {
	if state == null || input == null {
		return max(state, input)
	}
	union, _, err := bitmap.Decode(u.work.BytesAt(int(state)))
	other, _, otherErr := bitmap.Decode(u.work.BytesAt(int(input)))
	var data []byte
	if err = cmp.Or(err, otherErr); err == nil {
		union.Or(other)
		union.RunOptimize()
		data, err = union.ToBytes()
	}
	if err != nil {
		u.err = fmt.Errorf("rbm32 needs Roaring bitmaps: %w", err)
	}
	if span := vector.Values[vector.Span](&u.work)[state]; span.Offset()+span.Len() == len(u.work.Heap) {
		u.work.Heap = u.work.Heap[:span.Offset()]
	}
	u.work.SetBytes(int(state), data)
	return state
}
