package avro

import (
	"fmt"
	"math"
	"slices"
)

// Null stands for an optional integer that is null or absent.
const Null = math.MinInt64

// Field says where a record's field goes. Fields that are not named are skipped.
type Field struct {
	Name string
	// Into is an *int64 for an int or long, a *[]byte for bytes or a string, an *Array, or a []Field for a record.
	Into any
	// Optional lets the field be null or absent. It then reads as [Null], nil, a null array, or a record of those.
	Optional bool
}

// binding is a field's schema with its target. Without a target, the field is skipped.
type binding struct {
	*schema
	required bool
	long     *int64
	bytes    *[]byte
	array    *Array
	fields   []binding
}

func bind(field Field, s *schema) (binding, error) {
	b, want := binding{schema: s, required: !field.Optional}, recordKind
	switch into := field.Into.(type) {
	case *int64:
		b.long, want = into, longKind
	case *[]byte:
		b.bytes, want = into, bytesKind
	case *Array:
		b.array, want = into, arrayKind
	}
	if s != nil && s.kind != want {
		return b, fmt.Errorf("the Avro field %s has an unexpected type", field.Name)
	}
	if want != recordKind {
		b.clear()
		return b, nil
	}
	if s != nil {
		b.fields = make([]binding, len(s.members))
		for i, member := range s.members {
			b.fields[i].schema = member
		}
	}
	for _, member := range field.Into.([]Field) {
		var err error
		if s != nil && slices.Contains(s.names, member.Name) {
			i := slices.Index(s.names, member.Name)
			b.fields[i], err = bind(member, s.members[i])
		} else if member.Optional || s == nil {
			_, err = bind(member, nil)
		} else {
			err = fmt.Errorf("the Avro field %s is missing", member.Name)
		}
		if err != nil {
			return b, err
		}
	}
	return b, nil
}

func (b *binding) clear() {
	switch {
	case b.long != nil:
		*b.long = Null
	case b.bytes != nil:
		*b.bytes = nil
	case b.array != nil:
		*b.array = Array{}
	}
	for i := range b.fields {
		b.fields[i].clear()
	}
}

func (d *decoder) read(bindings []binding) {
	for i := range bindings {
		switch b := &bindings[i]; {
		case !d.present(b.nullBranch):
			if b.clear(); b.required {
				d.fail()
			}
		case b.long != nil:
			*b.long = d.long()
		case b.bytes != nil:
			*b.bytes = d.bytes()
		case b.array != nil:
			start := d.pos
			b.array.Len = d.skipItems(b.schema)
			b.array.item, b.array.data = b.members[0], d.data[start:d.pos]
		case b.fields != nil:
			d.read(b.fields)
		default:
			d.skip(b.schema)
		}
	}
}

func (d *decoder) readRecords(count int, record binding, visit func() error) error {
	one := []binding{record}
	for range count {
		if d.read(one); d.failed {
			return errDamaged
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return nil
}

// Array is an array that is decoded only on demand.
type Array struct {
	Len  int
	item *schema
	data []byte
}

// IsNull reports whether the array is null or absent, rather than empty.
func (a *Array) IsNull() bool { return a.item == nil }

// Each stores each item into a target like that of a [Field], and calls visit. Items must not be null.
func (a *Array) Each(into any, visit func() error) error {
	if a.Len == 0 {
		return nil
	}
	item, err := bind(Field{Name: "array", Into: into}, a.item)
	d := decoder{data: a.data}
	for count := d.run(); count > 0 && err == nil; count = d.run() {
		err = d.readRecords(count, item, visit)
	}
	return err
}

// Longs fills dst, which has room for Len items, with integers. Any other item, null too, becomes otherwise.
func (a *Array) Longs(dst []int64, otherwise int64) {
	d, i := decoder{data: a.data}, 0
	for count := d.run(); count > 0; count = d.run() {
		for ; count > 0; count, i = count-1, i+1 {
			switch dst[i] = otherwise; {
			case !d.present(a.item.nullBranch):
			case a.item.kind == longKind:
				dst[i] = d.long()
			default:
				d.skip(a.item)
			}
		}
	}
}
