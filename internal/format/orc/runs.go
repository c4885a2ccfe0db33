package orc

import (
	"encoding/binary"
	"slices"

	"github.com/tarnlake/tarn/internal/vector"
)

const (
	maxRun = 512
	// runRoom is what decoding a run may write: short runs are quicker to overshoot than to end exactly.
	runRoom = maxRun + 16
)

// runCoding is one of the run-length encodings.
type runCoding uint8

const (
	byteRuns runCoding = iota
	firstVersion
	secondVersion
)

// runs decodes a stream of integers. Those that T cannot hold keep their low bits.
type runs[T vector.Integer] struct {
	input
	coding runCoding
	signed bool
	values []T
	used   int
}

// seek starts at a group's first value.
func (r *runs[T]) seek(at *place, kind streamKind, coding runCoding, signed bool) {
	m := at.open(&r.input, kind)
	r.coding, r.signed, r.values, r.used = coding, signed, r.values[:0], 0
	r.next(m.values)
}

// next returns n values, which the caller may change, or nil after a failure.
func (r *runs[T]) next(n int) []T {
	values := r.values[:copy(r.values, r.values[r.used:])]
	for len(values) < n && r.err == nil {
		if cap(values)-len(values) < runRoom {
			values = slices.Grow(values, runRoom+min(n-len(values), max(len(values), maxPageRows)))
		}
		if r.coding == secondVersion {
			values = r.appendSecondVersion(values, min(n, cap(values)-runRoom+1))
		} else {
			values = r.appendFirstVersion(values)
		}
	}
	if r.values, r.used = values, 0; r.err != nil {
		return nil
	}
	r.used = n
	return values[:n]
}

// appendFirstVersion decodes one run. Its first byte counts repeats from three or, if negative, literals.
// Bytes repeat as they are, and integers with a step.
func (r *runs[T]) appendFirstVersion(values []T) []T {
	header, ok := r.take(1)
	if !ok {
		return values
	}
	count := int(int8(header[0]))
	if count < 0 {
		for range -count {
			values = append(values, r.literal())
		}
		return values
	}
	var step T
	if r.coding == firstVersion {
		step = T(r.byte())
	}
	run := values[len(values):][:count+3]
	fillSteps(run, r.literal(), step)
	return values[:len(values)+len(run)]
}

func fillSteps[T vector.Integer](run []T, value, step T) {
	if step == 0 {
		vector.Fill(run, value)
		return
	}
	for i := range run {
		run[i], value = value, value+step
	}
}

func (r *runs[T]) literal() T {
	if r.coding == byteRuns {
		return T(r.byte())
	}
	return r.decode(r.varint())
}

func (r *runs[T]) decode(n uint64) T {
	if r.signed {
		return T(unzigzag(n))
	}
	return T(n)
}

func (r *runs[T]) size() int64 {
	return r.input.size() + int64(len(vector.AsBytes(r.values[:cap(r.values)])))
}

func (in *input) byte() int8 {
	if data, ok := in.take(1); ok {
		return int8(data[0])
	}
	return 0
}

func (in *input) varint() uint64 {
	n, size := binary.Uvarint(in.unread)
	if size == 0 {
		n, size = binary.Uvarint(in.peek(binary.MaxVarintLen64))
	}
	if size <= 0 {
		in.fail(endsEarly)
		return 0
	}
	in.unread = in.unread[size:]
	return n
}

// flags decodes a stream of booleans: runs of bytes, each from its highest bit.
type flags struct {
	bytes  runs[int8]
	values []int8
	used   int
}

func (f *flags) seek(at *place, kind streamKind) {
	f.bytes.seek(at, kind, byteRuns, false)
	f.values, f.used = f.values[:0], 0
	f.next(at.mark(kind).bits)
}

// next returns n zeros and ones, or nil after a failure.
func (f *flags) next(n int) []int8 {
	left := copy(f.values, f.values[f.used:])
	packed := f.bytes.next((n - left + 7) / 8)
	if f.bytes.err != nil {
		return nil
	}
	f.values, f.used = slices.Grow(f.values[:left], 8*len(packed))[:left+8*len(packed)], n
	out := vector.AsBytes(f.values[left:])
	for i, b := range packed {
		binary.LittleEndian.PutUint64(out[8*i:], uint64(uint8(b))*0x8040201008040201>>7&0x0101010101010101)
	}
	return f.values[:n]
}

func (f *flags) size() int64 { return f.bytes.size() + int64(cap(f.values)) }
