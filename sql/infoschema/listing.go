package infoschema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/systemtable"
	"github.com/tarnlake/tarn/internal/types"
)

// Row has a cell for each column: nil, a string, an integer or a [types.Value]. Those missing at its end are NULL.
type Row []any

// Listing is a table in memory.
type Listing struct {
	Fields []types.Field
	Rows   []Row
}

// List returns rows under a list of names. A # before a name makes it a BIGINT and an @ a DATETIME; others are text.
func List(columns string, rows ...Row) Listing {
	const textLength = 65533
	l := Listing{Rows: rows}
	for i, name := range strings.Fields(columns) {
		t := types.Type{Kind: types.Varchar, Length: textLength}
		switch name[0] {
		case '#':
			t, name = types.Of(types.BigInt), name[1:]
		case '@':
			t, name = types.TimestampOf(0), name[1:]
		}
		l.Fields = append(l.Fields, types.Field{ID: i, Name: name, Type: t})
	}
	return l
}

func (r Row) cell(field int) any {
	if field < len(r) {
		return r[field]
	}
	return nil
}

// Value returns one cell.
func (l Listing) Value(row, field int) types.Value {
	switch cell := l.Rows[row].cell(field).(type) {
	case string:
		return types.BytesValue(cell)
	case int:
		return types.IntValue(int64(cell))
	case int64:
		return types.IntValue(cell)
	case types.Value:
		return cell
	}
	return types.Value{}
}

// Values returns the rows as a scan takes them.
func (l Listing) Values() systemtable.Rows {
	return systemtable.Rows{Count: len(l.Rows), Value: l.Value}
}

func (l Listing) position(name string) int {
	return slices.IndexFunc(l.Fields, func(f types.Field) bool { return strings.EqualFold(f.Name, name) })
}

// Select picks columns, each written as label or label=COLUMN.
func (l Listing) Select(columns string) Listing {
	picked := Listing{Rows: make([]Row, len(l.Rows))}
	for i, column := range strings.Fields(columns) {
		label, name, _ := strings.Cut(column, "=")
		at := l.position(cmp.Or(name, label))
		picked.Fields = append(picked.Fields, types.Field{ID: i, Name: label, Type: l.Fields[at].Type})
		for j, row := range l.Rows {
			picked.Rows[j] = append(picked.Rows[j], row.cell(at))
		}
	}
	return picked
}
