package lake

import (
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
)

// Predicate is a condition on rows. The zero Predicate holds for every row.
//
// NULL follows SQL's rules: a comparison with a NULL column or a nil value is neither true nor false, so neither it
// nor its [Not] keeps the row. A value must be one that the column's type holds exactly, or [Table.Scan] refuses it:
//
//	BOOLEAN             bool
//	integers, DECIMAL   any integer or float, or a string of digits such as "19.99"
//	FLOAT, DOUBLE       any integer or float
//	strings, binaries   string or []byte
//	DATE                time.Time at midnight in its own location
//	TIME                time.Duration since midnight
//	TIMESTAMP           time.Time: its wall clock, or its instant if the type is WITH LOCAL TIME ZONE
type Predicate struct {
	negated bool

	// An AND, or an OR, of parts;
	or    bool
	parts []Predicate

	// or else a test of one column.
	column string
	test   func(types.Type) (truth, error)
}

// truth is the values for which a test is true, and those for which it is false.
type truth struct{ holds, fails predicate.Domain }

// Equal holds where the column is value.
func Equal(column string, value any) Predicate { return In(column, value) }

// NotEqual holds where the column is another value.
func NotEqual(column string, value any) Predicate { return Not(In(column, value)) }

// Less holds where the column is below value.
func Less(column string, value any) Predicate { return compare(column, value, predicate.Below) }

// LessOrEqual holds where the column is at most value.
func LessOrEqual(column string, value any) Predicate { return compare(column, value, predicate.AtMost) }

// Greater holds where the column is above value.
func Greater(column string, value any) Predicate { return compare(column, value, predicate.Above) }

// GreaterOrEqual holds where the column is at least value.
func GreaterOrEqual(column string, value any) Predicate {
	return compare(column, value, predicate.AtLeast)
}

func compare(column string, value any, domain func(types.Value) predicate.Domain) Predicate {
	return Predicate{column: column, test: func(t types.Type) (truth, error) {
		v, err := convert(value, t)
		if err != nil || v.IsNull() {
			return truth{}, err
		}
		return truth{domain(v), domain(v).Others()}, nil
	}}
}

// In holds where the column is one of values.
func In[T any](column string, values ...T) Predicate {
	values = slices.Clone(values)
	return Predicate{column: column, test: func(t types.Type) (truth, error) {
		converted := make([]types.Value, len(values))
		for i, value := range values {
			var err error
			if converted[i], err = convert(value, t); err != nil {
				return truth{}, err
			}
		}
		switch listed := predicate.OneOf(converted...); {
		case len(values) == 0:
			return truth{fails: predicate.Everything()}, nil
		case listed.Null:
			return truth{holds: listed.Intersect(predicate.NotNull())}, nil
		default:
			return truth{listed, listed.Others()}, nil
		}
	}}
}

// IsNull holds where the column is NULL.
func IsNull(column string) Predicate {
	return Predicate{column: column, test: func(types.Type) (truth, error) {
		return truth{predicate.OnlyNull(), predicate.NotNull()}, nil
	}}
}

// HasPrefix holds where a string or binary column starts with prefix.
func HasPrefix(column, prefix string) Predicate {
	return Predicate{column: column, test: func(t types.Type) (truth, error) {
		if t.Class() != types.BytesClass {
			return truth{}, fmt.Errorf("%s has no prefixes", t)
		}
		return truth{predicate.Prefix(prefix), predicate.Prefix(prefix).Others()}, nil
	}}
}

// And holds where all parts do.
func And(parts ...Predicate) Predicate { return Predicate{parts: slices.Clone(parts)} }

// Or holds where any part does.
func Or(parts ...Predicate) Predicate { return Predicate{or: true, parts: slices.Clone(parts)} }

// Not holds where p is false.
func Not(p Predicate) Predicate {
	p.negated = !p.negated
	return p
}

// rows returns the rows for which p has the given outcome.
func (p Predicate) rows(t *Table, outcome bool) (predicate.Predicate, error) {
	if p.test != nil {
		return p.columnRows(t, outcome != p.negated)
	}
	or := p.needsOnePart(outcome)
	parts, err := p.appendParts(nil, t, outcome, or)
	if or {
		return predicate.Or(parts...), err
	}
	return predicate.And(parts...), err
}

// needsOnePart reports whether one part is enough for the outcome: a true OR, or a false AND.
func (p Predicate) needsOnePart(outcome bool) bool { return p.or == (outcome != p.negated) }

// appendParts flattens as it goes, so that a chain built by p = Or(p, next) is merged once, not once per link.
func (p Predicate) appendParts(parts []predicate.Predicate, t *Table, outcome, or bool) ([]predicate.Predicate, error) {
	if p.test != nil || p.needsOnePart(outcome) != or {
		part, err := p.rows(t, outcome)
		return append(parts, part), err
	}
	for _, part := range p.parts {
		var err error
		if parts, err = part.appendParts(parts, t, outcome != p.negated, or); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

func (p Predicate) columnRows(t *Table, outcome bool) (predicate.Predicate, error) {
	position, err := t.position(p.column)
	if err != nil {
		return predicate.False(), err
	}
	columnType := t.table.Schema().Fields[position].Type
	if !columnType.IsScalar() {
		return predicate.False(), fmt.Errorf("column %q: %s cannot be used in a predicate", p.column, columnType)
	}
	values, err := p.test(columnType)
	if err != nil {
		return predicate.False(), fmt.Errorf("column %q: %w", p.column, err)
	}
	if outcome {
		return predicate.In(position, values.holds), nil
	}
	return predicate.In(position, values.fails), nil
}
