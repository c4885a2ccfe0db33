// Package types defines Paimon's data types and single values of them.
//
// Every exact type is an integer underneath: a boolean is 0 or 1, a decimal is its unscaled value, a date counts
// days since 1970, a time counts milliseconds since midnight, and a timestamp counts ticks since 1970
// (see [Type.TickDigits]).
package types

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Kind names a type without its parameters.
type Kind uint8

// The kinds. Null is the type of a bare NULL literal. Opaque is any type whose values cannot be read.
const (
	Null Kind = iota
	Boolean
	TinyInt
	SmallInt
	Int
	BigInt
	Float
	Double
	Decimal
	Char
	Varchar
	Binary
	Varbinary
	Date
	Time
	Timestamp
	TimestampLTZ
	Array
	Map
	Multiset
	Row
	Opaque
)

const (
	// Unbounded is the length of STRING and BYTES.
	Unbounded = math.MaxInt32
	// MaxPrecision is the most digits that a decimal can have.
	MaxPrecision = 38
)

// Type is a kind with its parameters.
type Type struct {
	Kind      Kind
	NotNull   bool
	Length    int     // Of strings and binaries.
	Precision int     // Of decimals, times and timestamps.
	Scale     int     // Of decimals.
	Fields    []Field // An array's or multiset's element, a map's key and value, or a row's fields.
	Name      string  // How the schema spells an Opaque type, or VARIANT.
}

// Field is a column, or a member of a nested type. ID survives a rename.
type Field struct {
	ID      int
	Name    string
	Type    Type
	Comment string
	Default *string // What a writer stores in place of NULL, as the schema spells it.
}

// Of returns the type of a kind that needs no parameters. Varchar gives STRING, and Varbinary gives BYTES.
func Of(kind Kind) Type {
	if kind == Varchar || kind == Varbinary {
		return Type{Kind: kind, Length: Unbounded}
	}
	return Type{Kind: kind}
}

// DecimalOf returns DECIMAL(precision, scale).
func DecimalOf(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: precision, Scale: scale}
}

// TimestampOf returns TIMESTAMP(precision).
func TimestampOf(precision int) Type { return Type{Kind: Timestamp, Precision: precision} }

// IsInteger reports whether t is TINYINT, SMALLINT, INT or BIGINT.
func (t Type) IsInteger() bool { return t.Kind >= TinyInt && t.Kind <= BigInt }

// IsFloat reports whether t is FLOAT or DOUBLE.
func (t Type) IsFloat() bool { return t.Kind == Float || t.Kind == Double }

// IsNumber reports whether t is an integer, a float or a decimal.
func (t Type) IsNumber() bool { return t.Kind >= TinyInt && t.Kind <= Decimal }

// IsString reports whether t is CHAR or VARCHAR.
func (t Type) IsString() bool { return t.Kind == Char || t.Kind == Varchar }

// IsBinary reports whether t is BINARY or VARBINARY.
func (t Type) IsBinary() bool { return t.Kind == Binary || t.Kind == Varbinary }

// IsTimestamp reports whether t is a timestamp, with or without a local zone.
func (t Type) IsTimestamp() bool { return t.Kind == Timestamp || t.Kind == TimestampLTZ }

// IsScalar reports whether t is neither nested nor [Opaque].
func (t Type) IsScalar() bool { return t.Kind <= TimestampLTZ }

// Class returns how values of t are held.
func (t Type) Class() Class {
	switch {
	case t.IsFloat():
		return FloatClass
	case t.IsString(), t.IsBinary():
		return BytesClass
	case t.IsNested():
		return NestedClass
	default:
		return IntClass
	}
}

// TickDigits returns the fraction digits of one tick of a time or timestamp: 3, 6 or 9.
func (t Type) TickDigits() int {
	switch {
	case t.Kind == Time || t.Precision <= 3:
		return 3
	case t.Precision <= 6:
		return 6
	default:
		return 9
	}
}

// Nullable returns t without NOT NULL.
func (t Type) Nullable() Type {
	t.NotNull = false
	return t
}

// Equal reports whether two types are the same, apart from NOT NULL.
func (t Type) Equal(u Type) bool {
	return t.Kind == u.Kind && t.Length == u.Length && t.Precision == u.Precision && t.Scale == u.Scale &&
		t.Name == u.Name && slices.EqualFunc(t.Fields, u.Fields, func(a, b Field) bool {
		return a.ID == b.ID && a.Name == b.Name && a.Type.Equal(b.Type)
	})
}

var kindNames = [...]string{
	"NULL", "BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL", "CHAR", "VARCHAR", "BINARY",
	"VARBINARY", "DATE", "TIME", "TIMESTAMP", "TIMESTAMP", "ARRAY", "MAP", "MULTISET", "ROW", "",
}

// String spells the type as Paimon does, without NOT NULL.
func (t Type) String() string {
	name := kindNames[t.Kind]
	switch {
	case t.Name != "":
		return t.Name
	case t.Kind == Varchar && t.Length == Unbounded:
		return "STRING"
	case t.Kind == Varbinary && t.Length == Unbounded:
		return "BYTES"
	case t.Class() == BytesClass:
		return fmt.Sprintf("%s(%d)", name, t.Length)
	case t.Kind == Decimal:
		return fmt.Sprintf("DECIMAL(%d, %d)", t.Precision, t.Scale)
	case t.Kind == Time, t.Kind == Timestamp:
		return fmt.Sprintf("%s(%d)", name, t.Precision)
	case t.Kind == TimestampLTZ:
		return fmt.Sprintf("TIMESTAMP(%d) WITH LOCAL TIME ZONE", t.Precision)
	case t.IsScalar():
		return name
	}
	members := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		members[i] = field.Type.String()
		if t.Kind == Row {
			members[i] = field.Name + " " + members[i]
		}
	}
	return name + "<" + strings.Join(members, ", ") + ">"
}
