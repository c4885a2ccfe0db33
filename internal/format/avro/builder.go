package avro

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// reading is how a stored value becomes one of a Paimon type.
type reading uint8

const (
	unreadable reading = iota
	asInteger
	asBoolean
	asFloat
	asDouble
	asText
	asDecimal
	asList
	asRow
)

// builder gathers the values of one field, or of the items of a list, from record to record.
type builder struct {
	stored  *schema
	want    types.Type
	reading reading
	members []*builder // A list's item, or a record's fields as they are stored, with nil for those that are skipped.
	wanted  []*builder // In the order of the type.

	words        []int64 // Integers, the bits of doubles, or spans.
	wide         []types.Int128
	nulls        []bool
	hasNull      bool
	out, resized vector.Vector
	children     []*vector.Vector
}

func readingOf(s *schema, t types.Type) reading {
	switch {
	case t.IsVariant():
	case s.kind == longKind && (t.IsInteger() || t.Kind == types.Date || t.Kind == types.Time || t.IsTimestamp()):
		return asInteger
	case s.primitive == "boolean" && t.Kind == types.Boolean:
		return asBoolean
	case s.primitive == "float" && t.IsFloat():
		return asFloat
	case s.primitive == "double" && t.Kind == types.Double:
		return asDouble
	case s.holdsBytes() && (t.IsString() || t.IsBinary()):
		return asText
	case s.holdsBytes() && t.Kind == types.Decimal && s.scale == t.Scale:
		return asDecimal
	case s.kind == arrayKind && t.Kind == types.Array, (s.kind == arrayKind || s.kind == mapKind) && t.IsMap():
		return asList
	case s.kind == recordKind && t.Kind == types.Row:
		return asRow
	}
	return unreadable
}

func (s *schema) holdsBytes() bool {
	return s.kind == bytesKind || s.kind == fixedKind && s.primitive == ""
}

func newBuilder(s *schema, t types.Type) (*builder, error) {
	b := &builder{stored: s, want: t, reading: readingOf(s, t), members: make([]*builder, len(s.members))}
	switch b.reading {
	case unreadable:
		return nil, fmt.Errorf("its Avro type cannot be read as %s", t)
	case asList:
		item, element := s.members[0], t.Element()
		if s.kind == mapKind { // Its entries are encoded just as such records are.
			item = &schema{kind: recordKind, nullBranch: notNullable, members: []*schema{leaf(bytesKind, 0), item}}
			item.names = []string{"key", "value"}
		}
		if t.IsMap() {
			element = types.RowOf(types.Field{Name: "key", Type: element.Fields[0].Type}, types.Field{Name: "value", Type: element.Fields[1].Type})
		}
		return b, b.add(0, item, element)
	case asRow:
		for _, field := range t.Fields {
			at := slices.Index(s.names, field.Name)
			if at < 0 || b.members[at] != nil {
				return nil, fmt.Errorf("it lacks the field %q", field.Name)
			}
			if err := b.add(at, s.members[at], field.Type); err != nil {
				return nil, err
			}
		}
	}
	return b, nil
}

func (b *builder) add(at int, s *schema, t types.Type) (err error) {
	b.members[at], err = newBuilder(s, t)
	b.wanted = append(b.wanted, b.members[at])
	return err
}

func (b *builder) reset() {
	b.words, b.wide, b.nulls, b.hasNull = b.words[:0], b.wide[:0], b.nulls[:0], false
	for _, member := range b.wanted {
		member.reset()
	}
}

func (b *builder) null() {
	b.nulls, b.hasNull = append(b.nulls, true), true
	switch b.reading {
	case asDecimal:
		b.wide = append(b.wide, types.Int128{})
	case asRow:
		for _, member := range b.wanted {
			member.null()
		}
	default:
		b.words = append(b.words, 0)
	}
}

// read decodes a value that has been passed over once, so that its bytes are known to be there.
func (b *builder) read(d *decoder) {
	if !d.present(b.stored.nullBranch) {
		b.null()
		return
	}
	switch b.nulls = append(b.nulls, false); b.reading {
	case asInteger:
		b.words = append(b.words, d.long())
	case asBoolean:
		b.words = append(b.words, int64(d.take(1)[0]&1))
	case asFloat:
		single := math.Float32frombits(binary.LittleEndian.Uint32(d.take(4)))
		b.words = append(b.words, int64(math.Float64bits(float64(single))))
	case asDouble:
		b.words = append(b.words, int64(binary.LittleEndian.Uint64(d.take(8))))
	case asText:
		length := len(b.bytes(d))
		b.words = append(b.words, int64(vector.NewSpan(d.pos-length, length)))
	case asDecimal:
		if digits := b.bytes(d); len(digits) > 16 {
			d.misfit = true
		} else if value := types.FromBigEndian(digits); value.FitsPrecision(b.want.Precision) {
			b.wide = append(b.wide, value)
		} else { // Java writes a sum that has overflowed, and reads it as NULL.
			b.nulls = b.nulls[:len(b.nulls)-1]
			b.null()
		}
	case asList:
		b.readList(d)
	default:
		b.readRow(d)
	}
}

func (b *builder) bytes(d *decoder) []byte {
	if b.stored.kind == fixedKind {
		return d.take(b.stored.size)
	}
	return d.bytes()
}

func (b *builder) readList(d *decoder) {
	item := b.members[0]
	first := len(item.nulls)
	for count := d.run(); count > 0; count = d.run() {
		for range count {
			item.read(d)
		}
	}
	b.words = append(b.words, int64(vector.NewSpan(first, len(item.nulls)-first)))
}

func (b *builder) readRow(d *decoder) {
	for i, member := range b.members {
		if stored := b.stored.members[i]; member != nil {
			member.read(d)
		} else if d.present(stored.nullBranch) {
			d.skip(stored)
		}
	}
}

// finish returns what was read from heap.
func (b *builder) finish(heap []byte) *vector.Vector {
	v, width := &b.out, vector.WidthOf(b.want)
	switch b.reading {
	case asInteger, asBoolean:
		v.Wrap(vector.Int64, vector.AsBytes(b.words))
		if digits := b.stored.digits(); digits > 0 && digits != b.want.TickDigits() {
			b.rescale(digits)
		}
	case asDecimal:
		v.Wrap(vector.Int128, vector.AsBytes(b.wide))
	case asRow:
		v.Reset(vector.Struct, len(b.nulls))
	default:
		v.Wrap(width, vector.AsBytes(b.words))
	}
	if b.hasNull {
		v.Nulls = b.nulls
	}
	if b.children = b.children[:0]; b.reading == asText {
		v.Heap = heap
	}
	for _, member := range b.wanted {
		b.children = append(b.children, member.finish(heap))
		v.Children = b.children
	}
	return v.As(min(width, v.Width), &b.resized)
}

// digits returns the fraction digits of a time's unit, or zero. Whether it is called local says nothing in Paimon.
func (s *schema) digits() int {
	_, unit, _ := strings.Cut(strings.TrimPrefix(s.logical, "local-"), "-")
	return 3 * (1 + slices.Index([]string{"millis", "micros", "nanos"}, unit))
}

func (b *builder) rescale(digits int) {
	for _, ticks := range b.words {
		b.wide = append(b.wide, types.MomentOf(types.Wide(ticks), types.TimestampOf(digits)).As(b.want))
	}
	b.out.Wrap(vector.Int128, vector.AsBytes(b.wide))
}

func (b *builder) size() int64 {
	size := int64(8*cap(b.words)+16*cap(b.wide)+cap(b.nulls)) + b.resized.Size()
	for _, member := range b.wanted {
		size += member.size()
	}
	return size
}
