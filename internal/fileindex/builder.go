package fileindex

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// Builder makes the indexes of one data file. It belongs to one goroutine.
type Builder struct {
	columns      []columnBuilder
	rows         int
	mapped, flat vector.Vector
	present      []int32
	withoutNulls vector.Vector
}

type columnBuilder struct {
	Column
	bloom  *bloomBuilder
	values *valueList // Nil if there is only a bloom filter.
}

// NewBuilder returns a builder without rows.
func NewBuilder(columns []Column) *Builder {
	b := new(Builder)
	for _, column := range columns {
		c := columnBuilder{Column: column}
		for _, spec := range column.specs {
			if spec.kind == bloomKind {
				c.bloom = &bloomBuilder{spec: spec}
			} else {
				c.values = &valueList{t: column.t}
			}
		}
		b.columns = append(b.columns, c)
	}
	return b
}

// Append takes more rows. Of the batch's columns, only those with an index are used.
func (b *Builder) Append(batch *vector.Batch) {
	for i := range b.columns {
		c := &b.columns[i]
		v := batch.Columns[c.Field]
		b.present = b.present[:0]
		for row := range v.Len {
			if !v.IsNull(row) {
				b.present = append(b.present, int32(row))
			}
		}
		b.withoutNulls.Take(v, b.present)
		b.withoutNulls.Nulls = nil
		keys := b.keys(&b.withoutNulls, c.t)
		if c.bloom != nil {
			c.bloom.add(keys, &b.flat)
		}
		if c.values != nil {
			c.values.add(keys, b.present, v.Len)
		}
	}
	b.rows += batch.Len
}

// keys returns values as indexes keep them: strings, or else 64-bit integers.
func (b *Builder) keys(v *vector.Vector, t types.Type) *vector.Vector {
	switch {
	case t.Class() == types.BytesClass:
		return v
	case t.IsFloat():
		b.mapped.Reset(vector.Int64, v.Len)
		keys := vector.Values[int64](&b.mapped)
		for i := range keys {
			keys[i] = types.JavaFloatBits(v.FloatAt(i), t)
		}
	case t.IsTimestamp() && t.TickDigits() > 6:
		b.mapped.Reset(vector.Int64, v.Len)
		keys := vector.Values[int64](&b.mapped)
		for i := range keys {
			micros, _ := v.IntAt(i).FloorDiv(1000)
			keys[i] = int64(micros.Lo)
		}
	default:
		return v.As(vector.Int64, &b.mapped)
	}
	return &b.mapped
}

// Size returns the bytes that b holds, and as many again for [Builder.Finish].
func (b *Builder) Size() (size int64) {
	for _, c := range b.columns {
		if c.bloom != nil {
			size += c.bloom.size()
		}
		if c.values != nil {
			size += int64(4*cap(c.values.ids)) + c.values.distinct.Size()
		}
	}
	return 2 * size
}

// Finish returns the container of all indexes.
func (b *Builder) Finish() ([]byte, error) {
	header := binary.BigEndian.AppendUint64(nil, magic)
	header = appendInts(header, 1, 0, len(b.columns))
	var starts []int // Where the header has the start of each index.
	var bodies [][]byte
	for _, c := range b.columns {
		header = appendName(header, c.name)
		count := len(header)
		header = appendInts(header, 0)
		for _, spec := range c.specs {
			if body := c.encode(spec); body != nil {
				header = appendName(header, spec.kind)
				starts, bodies = append(starts, len(header)), append(bodies, body)
				header = appendInts(header, 0, len(body))
				header[count+3]++
			}
		}
	}
	header = appendInts(header, 0)
	offset := len(header)
	binary.BigEndian.PutUint32(header[12:], uint32(offset))
	for i, start := range starts {
		binary.BigEndian.PutUint32(header[start:], uint32(offset))
		offset += len(bodies[i])
	}
	if offset > math.MaxInt32 {
		return nil, errors.New("the file indexes of one data file take more than 2 GiB; lower target-file-size")
	}
	return slices.Concat(append([][]byte{header}, bodies...)...), nil
}

// encode returns nil if the values do not suit the kind.
func (c *columnBuilder) encode(s spec) []byte {
	switch s.kind {
	case bloomKind:
		return c.bloom.encode()
	case bitmapKind:
		return encodeBitmap(c.values, s)
	case rangeBitmapKind:
		return encodeRangeBitmap(c.values, s.blockSize)
	default:
		return encodeBitSliced(c.values)
	}
}

func appendInts(dst []byte, numbers ...int) []byte {
	for _, n := range numbers {
		dst = binary.BigEndian.AppendUint32(dst, uint32(n))
	}
	return dst
}

func appendName(dst []byte, name string) []byte {
	name = storedName(name)
	return append(binary.BigEndian.AppendUint16(dst, uint16(len(name))), name...)
}
