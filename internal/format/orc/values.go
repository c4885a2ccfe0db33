package orc

import (
	"github.com/tarnlake/tarn/internal/vector"
)

// newValues returns nil for a nested column.
func newValues(p *plan) values {
	switch p.stored.kind {
	case booleanKind:
		return new(booleans)
	case byteKind:
		return &integers[int8]{width: vector.Int8}
	case shortKind, intKind, dateKind:
		return &integers[int32]{width: vector.Int32}
	case longKind:
		return &integers[int64]{width: vector.Int64}
	case floatKind, doubleKind:
		return &floats{single: p.stored.kind == floatKind}
	case stringKind, binaryKind, varcharKind, charKind:
		return new(texts)
	case decimalKind:
		return new(decimals)
	case timestampKind, instantKind:
		return new(timestamps)
	default:
		return nil
	}
}

type booleans struct {
	flags
	out vector.Vector
}

func (b *booleans) seek(at *place) { b.flags.seek(at, dataStream) }

func (b *booleans) read(n int) *vector.Vector {
	b.out.Wrap(vector.Int8, vector.AsBytes(b.next(n)))
	return &b.out
}

type integers[T vector.Integer] struct {
	runs[T]
	width vector.Width
	out   vector.Vector
}

func (d *integers[T]) seek(at *place) {
	if d.width == vector.Int8 {
		d.runs.seek(at, dataStream, byteRuns, false)
	} else {
		d.runs.seek(at, dataStream, at.coding(), true)
	}
}

func (d *integers[T]) read(n int) *vector.Vector {
	d.out.Wrap(d.width, vector.AsBytes(d.next(n)))
	return &d.out
}

type floats struct {
	data   input
	single bool
	out    vector.Vector
}

func (f *floats) seek(at *place) { at.open(&f.data, dataStream) }

func (f *floats) read(n int) *vector.Vector {
	if !f.single {
		data, _ := f.data.take(8 * n)
		f.out.Wrap(vector.Float64, data)
		return &f.out
	}
	data, _ := f.data.take(4 * n)
	f.out.Reset(vector.Float64, len(data)/4)
	wide := vector.Values[float64](&f.out)
	for i, x := range vector.Cast[float32](data) {
		wide[i] = float64(x)
	}
	return &f.out
}

func (f *floats) size() int64 { return f.data.size() + f.out.Size() }
