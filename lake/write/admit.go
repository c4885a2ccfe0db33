package write

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tarnlake/tarn/internal/doris"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lsm/engine"
)

// given is rows as the caller gave them.
type given struct {
	columns []*vector.Vector
	places  *vector.Vector
}

// admitter completes and checks rows.
type admitter struct {
	*shape
	defaults, filled []*vector.Vector // By field.
	goodTexts        []uint64         // The ID of each field's last dictionary without a fault.
	kinds, scratch   vector.Vector
	rows, kept       vector.Batch
	numbers          []int32
	foldable         [engine.Delete + 1]bool
}

// admit returns the rows that count, with their kinds and places.
func (a *admitter) admit(in *given) (*vector.Batch, error) {
	fields := len(a.schema.Fields)
	if len(in.columns) != fields && len(in.columns) != fields+1 {
		return nil, fmt.Errorf("a batch has %d columns, and the table %d", len(in.columns), fields)
	}
	if a.filled == nil {
		a.defaults, a.filled, a.goodTexts = make([]*vector.Vector, fields), vector.NewVectors(fields), make([]uint64, fields)
	}
	a.rows.Columns, a.rows.Len = append(append(a.rows.Columns[:0], in.columns[:fields]...), &a.kinds, in.places), in.places.Len
	for field := range fields {
		if err := a.complete(field); err != nil {
			return nil, err
		}
	}
	if err := a.readKinds(in.columns[fields:]); err != nil {
		return nil, err
	}
	for field := range fields {
		if err := a.check(field); err != nil {
			return nil, err
		}
	}
	return a.withoutIgnored()
}

// complete fills in a field's default.
func (a *admitter) complete(field int) (err error) {
	v, filled := a.rows.Columns[field], a.filled[field]
	if v != nil && (v.Nulls == nil || !a.defaultNulls || a.schema.Fields[field].Default == nil) {
		return nil
	}
	if a.defaults[field] == nil {
		if a.defaults[field], err = a.defaultOf(field); err != nil {
			return err
		}
	}
	if a.rows.Columns[field] = filled; v == nil {
		filled.Repeat(a.defaults[field], a.rows.Len)
		return nil
	}
	all := new(vector.Vector)
	all.Append(v, &a.scratch)
	all.Append(a.defaults[field], &a.scratch)
	a.numbers = vector.Sequence(a.numbers, 0, v.Len)
	for row, null := range v.Nulls {
		if null {
			a.numbers[row] = int32(v.Len)
		}
	}
	filled.Take(all, a.numbers)
	return nil
}

func (a *admitter) check(field int) error {
	v, t := a.rows.Columns[field], a.schema.Fields[field].Type
	if row := slices.Index(v.Nulls, true); row >= 0 && t.NotNull {
		return a.rowError(&a.rows, row, []int{field}, "is not allowed, as the column is NOT NULL")
	}
	// Java does not check texts, and what it has stored may stay.
	old := a.amended != nil && (!slices.Contains(a.amended, field) || engine.Retracts(vector.Values[int8](&a.kinds)[0]))
	if t.IsNested() && !old {
		if row, fault := a.firstBadMember(v, t); row >= 0 {
			return a.rowError(&a.rows, row, []int{field}, fault)
		}
	}
	if v.Width != vector.Bytes || old {
		return nil
	}
	if dict := v.Dict; dict != nil && dict.ID != 0 && dict.Len <= 4*v.Len && a.goodTexts[field] != dict.ID {
		if row, _ := a.firstBadText(dict, t); row < 0 && dict.Nulls == nil {
			a.goodTexts[field] = dict.ID
		}
	}
	if v.Dict != nil && v.Dict.ID != 0 && a.goodTexts[field] == v.Dict.ID {
		return nil
	}
	if row, fault := a.firstBadText(v.Flat(&a.scratch), t); row >= 0 {
		return a.rowError(&a.rows, row, []int{field}, fault)
	}
	return nil
}

// firstBadText returns the first row of a flat vector that a string or binary type cannot hold, or -1.
func (s *shape) firstBadText(v *vector.Vector, t types.Type) (row int, fault string) {
	isString, inBytes := t.IsString(), s.schema.Options[doris.ByteLengthsOption] == "bytes"
	for row, span := range vector.Values[vector.Span](v) {
		switch text := span.In(v.Heap); {
		case len(text) > t.Length && !v.IsNull(row) && isString && inBytes:
			return row, fmt.Sprintf("has %d bytes, too many for %s", len(text), t)
		case len(text) > t.Length && !v.IsNull(row) && (!isString || utf8.RuneCount(text) > t.Length):
			return row, "is too long for " + t.String()
		case isString && !utf8.Valid(text) && !v.IsNull(row):
			return row, "is not UTF-8"
		}
	}
	return -1, ""
}

var kindNames = []string{"+I", "-U", "+U", "-D"}

// readKinds takes the kinds from a column of them if there is one, or else from rowkind.field.
func (a *admitter) readKinds(explicit []*vector.Vector) error {
	a.kinds.Reset(vector.Int8, a.rows.Len)
	kinds := vector.Values[int8](&a.kinds)
	switch {
	case len(explicit) > 0 && explicit[0] != nil:
		copy(kinds, vector.Values[int8](explicit[0].As(vector.Int8, &a.scratch)))
	case a.kindField < 0:
		clear(kinds)
	default:
		names := a.rows.Columns[a.kindField]
		for row := range kinds {
			text := names.BytesAt(row)
			kind := slices.IndexFunc(kindNames, func(name string) bool { return strings.EqualFold(name, string(text)) })
			if kinds[row] = int8(kind); kind < 0 || names.IsNull(row) {
				return a.rowError(&a.rows, row, []int{a.kindField}, "is not +I, -U, +U or -D, as rowkind.field requires")
			}
		}
	}
	return nil
}

// withoutIgnored drops the retractions that the table ignores, and refuses those that it could never merge.
func (a *admitter) withoutIgnored() (*vector.Batch, error) {
	kinds := vector.Values[int8](&a.kinds)
	if _, highest := vector.Bounds(kinds); highest == engine.Insert {
		return &a.rows, nil
	}
	ignoresAll := a.engine.IgnoreDeletes || a.schema.Options.Bool("ignore-delete", false)
	ignoresBefore := a.schema.Options.Bool("ignore-update-before", false)
	a.numbers = a.numbers[:0]
	for row, kind := range kinds {
		if engine.Retracts(kind) && (ignoresAll || ignoresBefore && kind == engine.UpdateBefore) {
			continue
		}
		if engine.Retracts(kind) && !a.foldable[kind] {
			if err := a.tryRetraction(row, kind); err != nil {
				return nil, err
			}
			a.foldable[kind] = true
		}
		a.numbers = append(a.numbers, int32(row))
	}
	if len(a.numbers) == len(kinds) {
		return &a.rows, nil
	}
	a.kept.Columns = a.kept.Columns[:min(len(a.kept.Columns), len(a.rows.Columns))] // Without the last groups.
	a.kept.Take(&a.rows, a.numbers)
	return &a.kept, nil
}

// tryRetraction merges a retraction with its own row, since one that fails would fail every later read.
func (a *admitter) tryRetraction(row int, kind int8) error {
	if !a.keyed() {
		return fmt.Errorf("an append table cannot take a %s row", kindNames[kind])
	}
	folder, err := a.newFolder()
	if err != nil {
		return err
	}
	var twice vector.Batch
	twice.Take(&a.rows, []int32{int32(row), int32(row)})
	records := engine.Records{Values: twice.Columns[:a.kindColumn()], Kinds: []int8{engine.Insert, kind}}
	_, err = folder.Fold(&records, &engine.Groups{Order: []int32{0, 1}, Ends: []int32{2}})
	return err
}

// rowError blames the values of some fields.
func (s *shape) rowError(rows *vector.Batch, row int, fields []int, fault string) error {
	var names, values []string
	for _, field := range fields {
		names = append(names, s.schema.Fields[field].Name)
		values = append(values, Spell(rows.Columns[field], row, s.schema.Fields[field].Type, s.zone))
	}
	return &RowError{
		Place: int64(rows.Columns[s.placeColumn()].IntAt(row).Lo), Column: strings.Join(names, ", "),
		Reason: strings.Join(values, ", ") + " " + fault,
	}
}

// Spell writes a value for a message.
func Spell(v *vector.Vector, row int, t types.Type, zone *time.Location) string {
	const longest = 60
	switch {
	case v.IsNull(row):
		return "NULL"
	case !t.IsScalar():
		return "the " + t.String()
	case v.Width != vector.Bytes:
		return string(types.AppendText(nil, v.Value(row), t, zone))
	case utf8.RuneCount(v.BytesAt(row)) > longest:
		return fmt.Sprintf("%.*q...", longest, v.BytesAt(row))
	default:
		return fmt.Sprintf("%q", v.BytesAt(row))
	}
}
