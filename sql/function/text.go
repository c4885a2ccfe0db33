package function

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// concat measures all rows, and then copies a column at a time.
func concat(k *Kernel) {
	spans := result[vector.Span](k, vector.Bytes)
	k.lengths = vector.Resize(k.lengths, k.rows)
	lengths, total := k.lengths, 0
	clear(lengths)
	for arg := range k.args {
		for i, span := range k.texts(arg).spans[:len(lengths)] {
			lengths[i] += span.Len()
		}
	}
	for i, length := range lengths {
		if k.merged.IsNull(i) {
			continue
		}
		if length > maxText && !k.hasRoom(1, length) {
			return
		}
		spans[i], total = vector.NewSpan(total, 0), total+length
	}
	if k.adopt(k.room.Claim(int64(total))); k.err != nil {
		return
	}
	k.heap = vector.Resize(k.heap, total)
	heap := k.heap
	for arg := range k.args {
		in := k.texts(arg)
		for i, span := range spans {
			if k.nulls == nil || !k.nulls[i] {
				spans[i] = vector.NewSpan(span.Offset(), span.Len()+copy(heap[span.Offset()+span.Len():], in.at(i)))
			}
		}
	}
	k.out.Heap = heap
}

// separatedType is the type rule of concat_ws. Given an array, it is array_join with the arguments swapped.
func separatedType(c *Call) error {
	if c.Result = types.Of(types.Varchar); len(c.Args) == 2 && c.Args[1].Type.Kind == types.Array {
		c.Args[1].Type = types.ArrayOf(c.Result)
		return nil
	}
	for i, arg := range c.Args {
		var ok bool
		if c.Args[i].Type, ok = coerce("string", arg); !ok {
			return errArguments
		}
	}
	return nil
}

func concatWithSeparator(k *Kernel) {
	k.merged.AddNulls(k.args[0].Nulls)
	if k.args[1].Width == vector.List {
		k.merged.AddNulls(k.args[1].Nulls)
		k.nulls = k.merged.Nulls
		k.joinLists(1, 0)
		return
	}
	k.nulls = k.merged.Nulls
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) { return k.join(dst, i, k.args[0].BytesAt(i), k.args[1:]), true })
}

// join appends the parts of a row that are not NULL.
func (k *Kernel) join(dst []byte, row int, separator []byte, parts []*vector.Vector) []byte {
	joined := joiner{k: k, dst: dst, start: len(dst), separator: separator}
	for _, part := range parts {
		if !part.IsNull(row) {
			joined.add(part.BytesAt(row))
		}
	}
	return joined.dst
}

// joiner appends strings with a separator between them, as long as there is room.
type joiner struct {
	k                      *Kernel
	dst, separator, before []byte
	start                  int
}

func (j *joiner) add(text []byte) {
	size := len(j.dst) + len(j.before) + len(text)
	if size <= cap(j.dst) && size-j.start <= maxText || j.k.hasRoom(1, size-j.start) {
		if len(j.before) > 0 {
			j.dst = append(j.dst, j.before...)
		}
		j.dst, j.before = append(j.dst, text...), j.separator
	}
}

func spaces(k *Kernel) {
	counts := k.ints(0)
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) { return k.appendRepeats(dst, []byte{' '}, counts[i]), true })
}

func repeat(k *Kernel) {
	in, counts := k.texts(0), k.ints(1)
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) { return k.appendRepeats(dst, in.at(i), counts[i]), true })
}

func (k *Kernel) appendRepeats(dst, text []byte, count int64) []byte {
	if count > 0 && len(text) > 0 && k.hasRoom(count, len(text)) {
		start, end := len(dst), len(dst)+int(count)*len(text)
		for dst = append(slices.Grow(dst, end-start), text...); len(dst) < end; {
			dst = append(dst, dst[start:start+min(len(dst)-start, end-len(dst))]...)
		}
	}
	return dst
}

// padded is the routine of lpad and rpad.
func padded(k *Kernel) {
	in, lengths, pads, before := k.texts(0), k.ints(1), k.texts(2), k.call.Name == "lpad"
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) {
		text, pad, start := firstChars(in.at(i), lengths[i]), pads.at(i), len(dst)
		missing := lengths[i] - charCount(text)
		switch {
		case lengths[i] < 0 || missing > 0 && len(pad) == 0:
			return dst, lengths[i] >= 0
		case !before:
			dst, text = append(dst, text...), nil
		}
		if missing > 0 {
			chars := charCount(pad)
			dst = append(k.appendRepeats(dst, pad, missing/chars), firstChars(pad, missing%chars)...)
		}
		return append(dst, text...), k.hasRoom(1, len(dst)-start+len(text))
	})
}

func replace(k *Kernel) {
	in, olds, replacements := k.texts(0), k.texts(1), k.texts(2)
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) {
		text, old, start := in.at(i), olds.at(i), len(dst)
		for len(old) > 0 && k.hasRoom(1, len(dst)-start) {
			before, after, found := bytes.Cut(text, old)
			if !found {
				break
			}
			dst, text = append(append(dst, before...), replacements.at(i)...), after
		}
		return append(dst, text...), k.hasRoom(1, len(dst)-start+len(text))
	})
}

// rewritten is the routine of a function of one string.
func rewritten(appendResult func(dst, text []byte) []byte) routine {
	return func(k *Kernel) {
		in := k.texts(0)
		k.fillTexts(func(dst []byte, i int) ([]byte, bool) { return appendResult(dst, in.at(i)), true })
	}
}

func appendLower(dst, text []byte) []byte { return appendRecased(dst, text, 'A', unicode.LowerCase) }

func appendUpper(dst, text []byte) []byte { return appendRecased(dst, text, 'a', unicode.UpperCase) }

// appendRecased changes the case of letters; first is the first ASCII letter that changes. Bytes that are not UTF-8 stay.
func appendRecased(dst, text []byte, first byte, toCase int) []byte {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for ; len(text) >= 8 && binary.LittleEndian.Uint64(text)&tops == 0; text = text[8:] {
		// The top bit of a byte is set by the first sum from the first letter on, and by the second past the last.
		word := binary.LittleEndian.Uint64(text)
		letters := (word + ones*uint64(0x80-first)) &^ (word + ones*uint64(0x80-first-26)) & tops
		dst = binary.LittleEndian.AppendUint64(dst, word^letters>>2)
	}
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if size == 1 {
			dst = append(dst, text[0]^byte(vector.Bit(text[0]-first < 26))<<5)
		} else {
			dst = utf8.AppendRune(dst, unicode.To(toCase, r))
		}
		text = text[size:]
	}
	return dst
}

func appendReversed(dst, text []byte) []byte {
	for len(text) > 0 {
		last := lastChars(text, 1)
		dst, text = append(dst, last...), text[:len(text)-len(last)]
	}
	return dst
}

// appendCapitalized takes a word to be a run of letters and digits.
func appendCapitalized(dst, text []byte) []byte {
	for inWord := false; len(text) > 0; {
		r, size := utf8.DecodeRune(text)
		if inWord {
			dst = appendLower(dst, text[:size])
		} else {
			dst = appendUpper(dst, text[:size])
		}
		text, inWord = text[size:], unicode.IsLetter(r) || unicode.IsDigit(r)
	}
	return dst
}

// nthArgument is elt.
func nthArgument(k *Kernel) {
	places := k.ints(0)
	k.nulls = k.args[0].Nulls
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) {
		if places[i] < 1 || places[i] >= int64(len(k.args)) || k.args[places[i]].IsNull(i) {
			return dst, false
		}
		return append(dst, k.args[places[i]].BytesAt(i)...), true
	})
}

func orderOfTexts(k *Kernel) {
	a, b := k.texts(0), k.texts(1)
	k.fillInts(func(i int) (int64, bool) { return int64(bytes.Compare(a.at(i), b.at(i))), true })
}
