package types

import (
	"encoding/binary"
	"slices"
	"strconv"
	"time"
)

// Variant returns VARIANT. In memory it is a STRING of JSON text; only files tell the two apart.
func Variant() Type { return Type{Kind: Varchar, Length: Unbounded, Name: "VARIANT"} }

// IsVariant reports whether t is VARIANT.
func (t Type) IsVariant() bool { return t.Kind == Varchar && t.Name != "" }

// ArrayOf returns ARRAY<element>.
func ArrayOf(element Type) Type {
	return Type{Kind: Array, Fields: []Field{{Name: "element", Type: element}}}
}

// MapOf returns MAP<key, value>.
func MapOf(key, value Type) Type {
	return Type{Kind: Map, Fields: []Field{{Name: "key", Type: key}, {Name: "value", Type: value}}}
}

// RowOf returns ROW<fields>.
func RowOf(fields ...Field) Type { return Type{Kind: Row, Fields: fields} }

// IsNested reports whether t is an ARRAY, MAP, MULTISET or ROW.
func (t Type) IsNested() bool { return t.Kind >= Array && t.Kind <= Row }

// IsMap reports whether t is a MAP, or a MULTISET, which maps its elements to their counts.
func (t Type) IsMap() bool { return t.Kind == Map || t.Kind == Multiset }

// Element returns what an ARRAY is a list of. For a MAP or MULTISET that is a ROW of a key and a value.
func (t Type) Element() Type {
	switch t.Kind {
	case Array:
		return t.Fields[0].Type
	case Multiset:
		t = MapOf(t.Fields[0].Type, Type{Kind: Int, NotNull: true})
	}
	return Type{Kind: Row, NotNull: true, Fields: t.Fields}
}

// Find returns the first type that matches, among t and those within it at any depth.
func (t Type) Find(matches func(Type) bool) (Type, bool) {
	if matches(t) {
		return t, true
	}
	for _, field := range t.Fields {
		if found, ok := field.Type.Find(matches); ok {
			return found, true
		}
	}
	return Type{}, false
}

// Unreadable returns the [Opaque] type that t is or holds, if there is one.
func (t Type) Unreadable() (Type, bool) {
	return t.Find(func(part Type) bool { return part.Kind == Opaque })
}

// NestedValue returns an ARRAY of elements or a ROW of fields. A MAP or MULTISET is an ARRAY of [Type.Element].
// The members are packed into Str, so that == works on every Value.
func NestedValue(members ...Value) Value {
	var packed []byte
	for _, member := range members {
		packed = append(packed, byte(member.Class))
		switch member.Class {
		case IntClass, FloatClass:
			packed = binary.AppendVarint(packed, int64(member.Int.Lo))
			packed = binary.AppendVarint(packed, member.Int.Hi)
		case BytesClass, NestedClass:
			packed = append(binary.AppendUvarint(packed, uint64(len(member.Str))), member.Str...)
		}
	}
	return Value{Class: NestedClass, Str: string(packed)}
}

// Members returns what [NestedValue] was given. NULL has none.
func (v Value) Members() []Value {
	var members []Value
	for packed, at := []byte(v.Str), 0; at < len(packed); {
		member := Value{Class: Class(packed[at])}
		switch at++; member.Class {
		case IntClass, FloatClass:
			lo, n := binary.Varint(packed[at:])
			hi, m := binary.Varint(packed[at+n:])
			member.Int, at = Int128{Lo: uint64(lo), Hi: hi}, at+n+m
		case BytesClass, NestedClass:
			size, n := binary.Uvarint(packed[at:])
			member.Str, at = v.Str[at+n:at+n+int(size)], at+n+int(size)
		}
		members = append(members, member)
	}
	return members
}

func compareNested(a, b Value) int { return slices.CompareFunc(a.Members(), b.Members(), Compare) }

// appendNested spells a value as Doris does: [1, null], {"a":1, "b":2}.
func appendNested(dst []byte, v Value, t Type, zone *time.Location) []byte {
	brackets := "{}"
	if t.Kind == Array {
		brackets = "[]"
	}
	dst = append(dst, brackets[0])
	for i, member := range v.Members() {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		switch t.Kind {
		case Array:
			dst = appendMember(dst, member, t.Element(), zone)
		case Row:
			dst = appendMember(append(strconv.AppendQuote(dst, t.Fields[i].Name), ':'), member, t.Fields[i].Type, zone)
		default:
			entry, fields := member.Members(), t.Element().Fields
			dst = appendMember(append(appendMember(dst, entry[0], fields[0].Type, zone), ':'), entry[1], fields[1].Type, zone)
		}
	}
	return append(dst, brackets[1])
}

func appendMember(dst []byte, v Value, t Type, zone *time.Location) []byte {
	switch {
	case v.IsNull():
		return append(dst, "null"...)
	case t.IsNumber(), t.Kind == Boolean, t.IsNested():
		return AppendText(dst, v, t, zone)
	}
	return strconv.AppendQuote(dst, string(AppendText(nil, v, t, zone)))
}
