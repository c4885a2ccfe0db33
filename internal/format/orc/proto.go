package orc

import (
	"encoding/binary"
	"iter"
	"math"
)

// field is a field of a Protocol Buffers message: a number in n, or else bytes.
type field struct {
	number int
	n      uint64
	data   []byte
	sized  bool
}

// count returns a field that cannot be negative. One that is absurd stays absurd, but cannot overflow a sum.
func (f field) count() int64 { return int64(min(f.n, 1<<48)) }

func (f field) signed() int64 { return unzigzag(f.n) }

func (f field) float() float64 { return math.Float64frombits(f.n) }

func unzigzag(n uint64) int64 { return int64(n>>1) ^ -int64(n&1) }

// parser reads messages, and remembers whether any was malformed.
type parser struct{ failed bool }

func (p *parser) varint(data *[]byte) uint64 {
	n, size := binary.Uvarint(*data)
	if size <= 0 {
		p.failed, size = true, len(*data)
	}
	*data = (*data)[size:]
	return n
}

func (p *parser) take(data *[]byte, n uint64) (taken []byte) {
	if n > uint64(len(*data)) {
		p.failed, n = true, uint64(len(*data))
	}
	taken, *data = (*data)[:n], (*data)[n:]
	return taken
}

func (p *parser) field(data *[]byte) field {
	const varint, fixed64, sized, fixed32 = 0, 1, 2, 5
	key := p.varint(data)
	f := field{number: int(min(key>>3, math.MaxInt32))}
	switch key & 7 {
	case varint:
		f.n = p.varint(data)
	case fixed64:
		if bytes := p.take(data, 8); !p.failed {
			f.n = binary.LittleEndian.Uint64(bytes)
		}
	case sized:
		f.data, f.sized = p.take(data, p.varint(data)), true
	case fixed32:
		p.take(data, 4)
	default:
		p.failed = true
	}
	return f
}

func (p *parser) fields(message []byte) iter.Seq[field] {
	return func(yield func(field) bool) {
		for len(message) > 0 && !p.failed {
			if f := p.field(&message); p.failed || !yield(f) {
				return
			}
		}
	}
}

// record is the fields of a message by their numbers. Absent ones are zero, and of repeated ones the last is kept.
type record [12]field

func (r *record) has(number int) bool { return r[number].number != 0 }

func (p *parser) record(message []byte) (r record) {
	for f := range p.fields(message) {
		if f.number < len(r) {
			r[f.number] = f
		}
	}
	return r
}

// repeated returns the messages or strings that have a number.
func (p *parser) repeated(message []byte, number int) (items [][]byte) {
	for f := range p.fields(message) {
		if f.number == number {
			items = append(items, f.data)
		}
	}
	return items
}

// counts appends the integers that have a number, packed or not.
func (p *parser) counts(dst []int64, message []byte, number int) []int64 {
	for f := range p.fields(message) {
		if f.number == number && !f.sized {
			dst = append(dst, f.count())
		}
		for f.number == number && len(f.data) > 0 {
			dst = append(dst, field{n: p.varint(&f.data)}.count())
		}
	}
	return dst
}
