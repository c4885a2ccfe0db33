package function

import (
	"bytes"
	"encoding/binary"
	"math"
	"unicode/utf8"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// Positions and lengths count characters, from 1.

func charCount(text []byte) int64 {
	if types.IsASCII(text) {
		return int64(len(text))
	}
	return int64(utf8.RuneCount(text))
}

func firstChars(text []byte, n int64) []byte { return text[:types.CharOffset(text, n)] }

func lastChars(text []byte, n int64) []byte {
	start := len(text)
	for ; n > 0 && start > 0; n-- {
		_, size := utf8.DecodeLastRune(text[:start])
		start -= size
	}
	return text[start:]
}

// fromPosition returns text from a position on. A negative one counts from the end.
func fromPosition(text []byte, position int64) []byte {
	switch {
	case position > 0:
		return text[types.CharOffset(text, position-1):]
	case position < -charCount(text):
		return nil
	}
	return lastChars(text, -position)
}

func substring(k *Kernel) {
	if args := k.call.Args; len(args) == 3 && args[1].Value.Int64() > 0 && args[2].Value.Int64() > 0 {
		k.cutConstantRange(args[1].Value.Int64()-1, args[2].Value.Int64())
		return
	}
	positions, lengths := k.ints(1), k.intsOr(2, math.MaxInt64)
	k.fillParts(func(text []byte, i int) ([]byte, bool) {
		return firstChars(fromPosition(text, positions[i]), lengths[i]), true
	})
}

// cutConstantRange skips some characters and keeps the next. Where they are all ASCII, only the span changes.
func (k *Kernel) cutConstantRange(skipped, kept int64) {
	in, out := k.texts(0), result[vector.Span](k, vector.Bytes)
	from := int(min(skipped, vector.MaxSpan))
	to := from + int(min(kept, vector.MaxSpan))
	// A short range is tested as two words, whatever follows the string in the heap.
	const tops uint64 = 0x8080808080808080
	low, high := tops>>(8*max(8-to, 0)), tops>>(8*max(16-to, 0))
	for i, span := range in.spans[:len(out)] {
		offset, end := span.Offset(), min(to, span.Len())
		text := in.heap[offset:]
		if to <= 16 && len(text) >= 16 && binary.LittleEndian.Uint64(text)&low|binary.LittleEndian.Uint64(text[8:])&high == 0 || types.IsASCII(text[:end]) {
			start := min(from, end)
			out[i] = vector.NewSpan(offset+start, end-start)
		} else {
			out[i] = spanIn(in.heap, firstChars(fromPosition(in.at(i), skipped+1), kept))
		}
	}
	k.out.Heap = in.heap
}

func left(k *Kernel) {
	if length := k.call.Args[1].Value.Int64(); length > 0 {
		k.cutConstantRange(0, length)
		return
	}
	lengths := k.ints(1)
	k.fillParts(func(text []byte, i int) ([]byte, bool) { return firstChars(text, lengths[i]), true })
}

// right takes a negative length as the position to start from.
func right(k *Kernel) {
	lengths := k.ints(1)
	k.fillParts(func(text []byte, i int) ([]byte, bool) {
		if lengths[i] < 0 {
			return fromPosition(text, -max(lengths[i], -math.MaxInt64)), true
		}
		return lastChars(text, lengths[i]), true
	})
}

// trimmed is the routine of trim, ltrim and rtrim, which remove repeats of a whole string, by default a space.
func trimmed(k *Kernel) {
	unwanted := []byte{' '}
	k.fillParts(func(text []byte, i int) ([]byte, bool) {
		if len(k.args) > 1 {
			unwanted = k.args[1].BytesAt(i)
		}
		for more := k.call.Name != "rtrim"; more && len(unwanted) > 0; {
			text, more = bytes.CutPrefix(text, unwanted)
		}
		for more := k.call.Name != "ltrim"; more && len(unwanted) > 0; {
			text, more = bytes.CutSuffix(text, unwanted)
		}
		return text, true
	})
}

// cutFields splits count fields off the start of text, or off its end if count is negative. It returns them all, and
// the innermost alone, if text has that many.
func cutFields(text, delimiter []byte, count int64) (all, innermost []byte, found bool) {
	for rest := text; ; {
		var at int
		if count > 0 {
			at = bytes.Index(rest, delimiter)
		} else {
			at = bytes.LastIndex(rest, delimiter)
		}
		switch {
		case at < 0:
			return text, rest, count == 1 || count == -1
		case count == 1:
			return text[:len(text)-len(rest)+at], rest[:at], true
		case count == -1:
			return text[at+len(delimiter):], rest[at+len(delimiter):], true
		case count > 0:
			rest, count = rest[at+len(delimiter):], count-1
		default:
			rest, count = rest[:at], count+1
		}
	}
}

func substringIndex(k *Kernel) {
	delimiters, counts := k.texts(1), k.ints(2)
	k.fillParts(func(text []byte, i int) (all []byte, ok bool) {
		if counts[i] != 0 && len(delimiters.at(i)) > 0 {
			all, _, _ = cutFields(text, delimiters.at(i), counts[i])
		}
		return all, true
	})
}

func splitPart(k *Kernel) {
	delimiters, counts := k.texts(1), k.ints(2)
	k.fillParts(func(text []byte, i int) ([]byte, bool) {
		if counts[i] == 0 || len(delimiters.at(i)) == 0 {
			return nil, counts[i] != 0
		}
		_, field, found := cutFields(text, delimiters.at(i), counts[i])
		return field, found
	})
}

// position is the routine of instr and locate, given which argument is the text that is searched.
func position(searched int) routine {
	return func(k *Kernel) {
		in, wanted, starts := k.texts(searched), k.texts(1-searched), k.intsOr(2, 1)
		k.fillInts(func(i int) (int64, bool) {
			rest := fromPosition(in.at(i), starts[i])
			at := bytes.Index(rest, wanted.at(i))
			if at < 0 || starts[i] < 1 || len(rest) == 0 && starts[i]-1 > charCount(in.at(i)) {
				return 0, true
			}
			return starts[i] + charCount(rest[:at]), true
		})
	}
}

func findInSet(k *Kernel) {
	wanted, lists := k.texts(0), k.texts(1)
	k.fillInts(func(i int) (int64, bool) {
		var n int64
		for item := range bytes.SplitSeq(lists.at(i), []byte{','}) {
			if n++; bytes.Equal(item, wanted.at(i)) {
				return n, true
			}
		}
		return 0, true
	})
}

func textTest(test func(text, part []byte) bool) routine {
	return func(k *Kernel) {
		in, parts := k.texts(0), k.texts(1)
		k.fillBooleans(func(i int) bool { return test(in.at(i), parts.at(i)) })
	}
}

func textMeasure(measure func(text []byte) int64) routine {
	return func(k *Kernel) {
		in := k.texts(0)
		k.fillInts(func(i int) (int64, bool) { return measure(in.at(i)), true })
	}
}

// spanLengths counts the bytes of strings, or the elements of lists.
func spanLengths(k *Kernel) {
	out := result[int64](k, vector.Int64)
	for i, span := range vector.Values[vector.Span](k.args[0].Flat(&k.scratch[0])) {
		out[i] = int64(span.Len())
	}
}
