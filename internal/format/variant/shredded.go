package variant

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// The fields of the ROW that stores a value. What fits the type of typedField is there, and the rest in valueField.
// Typed objects and arrays hold more such rows.
const metadataField, valueField, typedField = "metadata", "value", "typed_value"

var errLong = fmt.Errorf("the text of a VARIANT is longer than %d bytes", vector.MaxSpan)

func fieldOf(t types.Type, name string) int {
	for i := range t.Fields {
		if t.Fields[i].Name == name {
			return i
		}
	}
	return -1
}

// IsStorage reports whether t is a ROW that stores VARIANT values.
func IsStorage(t types.Type) bool {
	at := fieldOf(t, metadataField)
	return at >= 0 && t.Fields[at].Type.IsBinary() && storesValues(t)
}

func storesValues(t types.Type) bool {
	value, typed := fieldOf(t, valueField), fieldOf(t, typedField)
	if t.Kind != types.Row || value >= 0 && !t.Fields[value].Type.IsBinary() {
		return false
	}
	if typed < 0 {
		return value >= 0
	}
	t = t.Fields[typed].Type
	return !t.IsMap() && t.Kind != types.Time && !slices.ContainsFunc(t.Fields, func(f types.Field) bool { return !storesValues(f.Type) })
}

// Printer prints values. It only holds scratch memory.
type Printer struct {
	text, metadata []byte
	limit, unread  int
	members        []member // Of the objects that are being printed.
}

// member is a field of a shredded object: a typed one, or else one of the rest.
type member struct {
	key, value []byte
	typed      int
}

// stored is one row of a type that [storesValues].
type stored struct {
	v   *vector.Vector
	t   *types.Type
	row int
}

// field returns a field, and whether it has a value.
func (s stored) field(name string) (stored, bool) {
	at := fieldOf(*s.t, name)
	if at < 0 || s.v.IsNull(s.row) {
		return stored{}, false
	}
	s = s.at(at)
	return s, !s.v.IsNull(s.row)
}

func (s stored) at(field int) stored {
	fields, row := s.v.FieldsAt(s.row)
	return stored{fields[field], &s.t.Fields[field].Type, row}
}

func (s stored) bytes() []byte { return s.v.BytesAt(s.row) }

// Print makes out the text of the rows of v, whose type t [IsStorage].
func (p *Printer) Print(out, v *vector.Vector, t types.Type) error {
	out.Reset(vector.Bytes, v.Len)
	out.Nulls = v.Nulls
	for row := range v.Len {
		if v.IsNull(row) {
			continue
		}
		s := stored{v, &t, row}
		metadata, ok := s.field(metadataField)
		if !ok || len(metadata.bytes()) == 0 || metadata.bytes()[0]&15 != 1 {
			return errMalformed
		}
		p.text, p.metadata, p.limit, p.members = out.Heap, metadata.bytes(), len(out.Heap)+vector.MaxSpan, p.members[:0]
		if err := p.shredded(s); err != nil {
			return err
		}
		if len(p.text) > p.limit {
			return errLong
		}
		out.CommitBytes(row, p.text)
	}
	return nil
}

func (p *Printer) shredded(s stored) error {
	typed, isTyped := s.field(typedField)
	rest, hasRest := s.field(valueField)
	switch {
	case len(p.text) > p.limit:
		return errLong
	case !isTyped && !hasRest:
		return errMalformed
	case !isTyped:
		return p.whole(rest.bytes())
	case typed.t.Kind == types.Array:
		return p.typedArray(typed)
	case typed.t.Kind == types.Row && hasRest:
		return p.typedObject(typed, rest.bytes())
	case typed.t.Kind == types.Row:
		return p.typedObject(typed, nil)
	}
	p.typedScalar(typed)
	return nil
}

func (p *Printer) typedScalar(s stored) {
	switch t := *s.t; {
	case t.IsString():
		p.text = appendString(p.text, s.bytes())
	case t.IsBinary():
		p.text = appendBinary(p.text, s.bytes())
	case t.IsFloat():
		p.text = appendFloat(p.text, s.v.FloatAt(s.row), t)
	case t.Kind == types.Boolean:
		p.text = strconv.AppendBool(p.text, s.v.IntAt(s.row).Lo != 0)
	case t.Kind == types.Date:
		p.text = appendDate(p.text, int64(s.v.IntAt(s.row).Lo))
	case t.IsTimestamp():
		p.text = appendTimestamp(p.text, s.v.IntAt(s.row), t.TickDigits(), t.Kind == types.TimestampLTZ)
	default:
		p.text = appendDecimal(p.text, s.v.IntAt(s.row), t.Scale)
	}
}

func (p *Printer) typedArray(s stored) error {
	elements, span := s.v.ListAt(s.row)
	p.text = append(p.text, '[')
	for i := range span.Len() {
		if i > 0 {
			p.text = append(p.text, ',')
		}
		if err := p.shredded(stored{elements, &s.t.Fields[0].Type, span.Offset() + i}); err != nil {
			return err
		}
	}
	p.text = append(p.text, ']')
	return nil
}

// typedObject prints the typed fields that are present and those of rest together, in the order of their keys.
func (p *Printer) typedObject(s stored, rest []byte) (err error) {
	start, unread := len(p.members), len(rest)
	if err = p.listMembers(s, rest); err != nil {
		return err
	}
	members := p.members[start:]
	slices.SortFunc(members, func(a, b member) int { return bytes.Compare(a.key, b.key) })
	p.text = append(p.text, '{')
	for i := 0; i < len(members) && err == nil && len(p.text) <= p.limit; i++ {
		if i > 0 {
			if p.text = append(p.text, ','); bytes.Equal(members[i].key, members[i-1].key) {
				return errMalformed
			}
		}
		if p.text = append(appendString(p.text, members[i].key), ':'); members[i].typed >= 0 {
			err = p.shredded(s.at(members[i].typed))
		} else {
			p.unread = unread
			err = p.value(members[i].value, 1)
			unread = p.unread
		}
	}
	p.text, p.members = append(p.text, '}'), p.members[:start]
	return err
}

func (p *Printer) listMembers(s stored, rest []byte) error {
	for i := range s.t.Fields {
		_, isTyped := s.at(i).field(typedField)
		if _, hasValue := s.at(i).field(valueField); isTyped || hasValue {
			p.members = append(p.members, member{key: []byte(s.t.Fields[i].Name), typed: i})
		}
	}
	if len(rest) == 0 {
		return nil
	}
	c, err := openContainer(rest)
	if err != nil || rest[0]&3 != object {
		return errMalformed
	}
	for i := range c.count {
		key, err := p.key(c.id(i))
		if err != nil {
			return err
		}
		p.members = append(p.members, member{key: key, value: c.member(i), typed: -1})
	}
	return nil
}
