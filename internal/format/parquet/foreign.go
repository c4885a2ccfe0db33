package parquet

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// AnyRows tells [Open] that no manifest says how many rows the file has.
const AnyRows = -1

// Rows returns the number of rows.
func (f *File) Rows() int64 {
	if len(f.groups) == 0 {
		return 0
	}
	return f.groups[len(f.groups)-1].To
}

// Groups gives each row group as a file of its own, with the number of its first row. What is read of one is freed with it.
func (f *File) Groups() iter.Seq2[int64, *File] {
	return func(yield func(int64, *File) bool) {
		for g, rows := range f.groups {
			part := &File{source: f.source, meta: f.meta, groups: []rowset.Range{{To: rows.Len()}}, leaves: f.leaves, tail: f.tail}
			if part.meta.RowGroups = f.meta.RowGroups[g : g+1]; !yield(rows.From, part) {
				return
			}
		}
	}
}

// ForeignColumn is a top-level column of a file that has no Paimon schema.
type ForeignColumn struct {
	Name    string
	Type    types.Type // Holds its values. It is Null for a column of only NULLs, and for a refused one.
	Stored  types.Type // What to give [DataFile.Column], before [ForeignColumn.Decode].
	Instant bool       // Its timestamps are INT96, which some writers mean as UTC.
	Refusal string     // What it is, if it cannot be read.
	form    foreignForm
	members []ForeignColumn
}

type foreignForm uint8

const (
	asStored foreignForm = iota
	asUnsigned
	asUUID
	asHalf
	asFineTime
	asMembers // Nested, with a member that is not as stored.
)

// ForeignColumns describes the file's columns by their annotations.
func (f *File) ForeignColumns() (columns []ForeignColumn) {
	descendants := 0
	for i := 1; i < len(f.meta.Schema); i++ {
		element := &f.meta.Schema[i]
		if descendants == 0 {
			if root, err := f.tree(leaf{position: i}); err != nil {
				columns = append(columns, ForeignColumn{Name: element.Name, Refusal: "nested too deep, or an empty struct"})
			} else {
				columns = append(columns, describeTop(root))
			}
			descendants++
		}
		descendants += int(element.NumChildren.V) - 1
	}
	return columns
}

var physicalKinds = map[format.Type]types.Kind{
	format.Boolean: types.Boolean, format.Int32: types.Int, format.Int64: types.BigInt, format.Float: types.Float,
	format.Double: types.Double, format.ByteArray: types.Varbinary, format.FixedLenByteArray: types.Varbinary,
}

func (c *ForeignColumn) describe(e *format.SchemaElement) {
	size := int(e.TypeLength.V)
	switch a := annotationOf(e).(type) {
	case nil, *format.BsonType, *format.GeometryType, *format.GeographyType:
		if old, ok := e.ConvertedType.Get(); ok && old == deprecated.Interval {
			c.Refusal = "an INTERVAL"
		} else if c.Type = types.Of(physicalKinds[e.Type.V]); e.Type.V == format.Int96 {
			c.Type, c.Instant = types.TimestampOf(9), true
		}
	case *format.NullType:
	case *format.StringType, *format.EnumType, *format.JsonType:
		c.Type = types.Of(types.Varchar)
	case *format.DateType:
		c.Type = types.Of(types.Date)
	case *format.IntType:
		c.describeInteger(a)
	case *format.DecimalType:
		if c.Type = types.DecimalOf(int(a.Precision), int(a.Scale)); a.Precision > types.MaxPrecision || a.Scale < 0 || a.Scale > a.Precision {
			c.Type, c.Refusal = types.Type{}, fmt.Sprintf("a DECIMAL(%d, %d), and Paimon's have up to 38 digits", a.Precision, a.Scale)
		}
	case *format.TimestampType:
		if c.Type = types.TimestampOf(storedDigits(e, 3)); a.IsAdjustedToUTC {
			c.Type.Kind = types.TimestampLTZ
		}
	case *format.TimeType:
		if c.Type = (types.Type{Kind: types.Time, Precision: 3}); storedDigits(e, 3) > 3 {
			c.Stored, c.form = types.TimestampOf(storedDigits(e, 3)), asFineTime
		}
	case *format.UUIDType:
		if c.Type, c.Stored, c.form = types.Of(types.Varchar), types.Of(types.Varbinary), asUUID; size != len(uuid.UUID{}) {
			c.Refusal = "a UUID of another size than 16 bytes"
		}
	case *format.Float16Type:
		if c.Type, c.Stored, c.form = types.Of(types.Float), types.Of(types.Varbinary), asHalf; size != 2 {
			c.Refusal = "a FLOAT16 of another size than 2 bytes"
		}
	default:
		c.Refusal = fmt.Sprintf("of the Parquet type %v", a)
	}
}

func (c *ForeignColumn) describeInteger(a *format.IntType) {
	kind := map[int8]types.Kind{8: types.TinyInt, 16: types.SmallInt, 32: types.Int, 64: types.BigInt}[a.BitWidth]
	switch {
	case kind == types.Null:
		c.Refusal = fmt.Sprintf("an integer of %d bits", a.BitWidth)
	case a.IsSigned:
		c.Type = types.Of(kind)
	case kind < types.Int:
		c.Type = types.Of(kind + 1)
	case kind == types.Int:
		c.Type, c.Stored, c.form = types.Of(types.BigInt), types.Of(kind), asUnsigned
	default:
		c.Type, c.Stored, c.form = types.DecimalOf(20, 0), types.Of(kind), asUnsigned
	}
}

// annotationOf returns a column's logical type, or what its older converted type stands for.
func annotationOf(e *format.SchemaElement) format.LogicalTypeValue {
	old, ok := e.ConvertedType.Get()
	switch {
	case e.LogicalType.Value != nil || !ok:
		return e.LogicalType.Value
	case old == deprecated.UTF8 || old == deprecated.Enum || old == deprecated.Json:
		return new(format.StringType)
	case old == deprecated.Date:
		return new(format.DateType)
	case old == deprecated.Decimal:
		return &format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	case old == deprecated.TimeMillis || old == deprecated.TimeMicros:
		return new(format.TimeType)
	case old == deprecated.TimestampMillis || old == deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true}
	case old >= deprecated.Uint8 && old <= deprecated.Uint64:
		return &format.IntType{BitWidth: 8 << (old - deprecated.Uint8)}
	case old >= deprecated.Int8 && old <= deprecated.Int64:
		return &format.IntType{BitWidth: 8 << (old - deprecated.Int8), IsSigned: true}
	default:
		return nil
	}
}

// Decode returns stored values, perhaps in spare, and their type. That is c.Type, except that a TIME may be finer than
// Paimon's milliseconds: it then counts ticks of its precision.
func (c ForeignColumn) Decode(v, spare *vector.Vector) (*vector.Vector, types.Type) {
	switch c.form {
	case asStored:
		return v, c.Type
	case asMembers:
		return c.decodeMembers(v, spare)
	case asFineTime:
		return v, types.Type{Kind: types.Time, Precision: c.Stored.Precision}
	}
	spare.Reset(vector.WidthOf(c.Type), v.Len)
	clear(spare.Data())
	for row := range v.Len {
		switch {
		case v.IsNull(row):
		case c.form == asUUID:
			spare.SetBytes(row, []byte(uuid.UUID(v.BytesAt(row)).String()))
		case c.form == asHalf:
			vector.Values[float64](spare)[row] = halfToFloat(binary.LittleEndian.Uint16(v.BytesAt(row)))
		case c.Type.Kind == types.BigInt:
			vector.Values[int64](spare)[row] = int64(uint32(v.IntAt(row).Lo))
		default:
			vector.Values[types.Int128](spare)[row] = types.Int128{Lo: v.IntAt(row).Lo}
		}
	}
	spare.Nulls = v.Nulls
	return spare, c.Type
}

func halfToFloat(half uint16) float64 {
	const fractionBits, infinite = 10, 31
	sign, exponent, fraction := 1-2*float64(half>>15), int(half>>fractionBits&infinite), float64(half&(1<<fractionBits-1))
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < infinite:
		return sign * math.Ldexp(1<<fractionBits+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	default:
		return math.NaN()
	}
}
