package load

import (
	"slices"
	"time"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// widens reports whether every value of one type is one of another.
func widens(from, to types.Type) bool {
	switch {
	case from.IsInteger() && to.IsInteger(), from.IsFloat() && to.IsFloat():
		return from.Kind <= to.Kind
	case from.IsInteger() && to.Kind == types.Decimal:
		return to.Precision-to.Scale >= [...]int{3, 5, 10, 19}[from.Kind-types.TinyInt]
	case from.Kind != to.Kind:
		return false
	case from.IsNested():
		return membersAll(from, to, widens)
	case from.Kind == types.Decimal:
		return from.Scale <= to.Scale && from.Precision-from.Scale <= to.Precision-to.Scale
	default:
		return from.Precision <= to.Precision
	}
}

// membersAll reports whether two nested types have the same members, and each pair of them passes a test.
func membersAll(from, to types.Type, test func(from, to types.Type) bool) bool {
	return from.Kind == to.Kind && slices.EqualFunc(from.Fields, to.Fields, func(a, b types.Field) bool {
		return a.Name == b.Name && test(a.Type, b.Type)
	})
}

// sameValues reports whether a vector of one type is one of another. The writer checks lengths and UTF-8.
func sameValues(from, to types.Type) bool {
	if from.Class() == types.BytesClass && to.Class() == types.BytesClass {
		return true
	}
	if from.IsNested() {
		return membersAll(from, to, sameValues)
	}
	if from.Kind == types.Time && from.Precision > to.TickDigits() {
		return false
	}
	return widens(from, to) && from.Scale == to.Scale && (!from.IsTimestamp() || from.TickDigits() == to.TickDigits())
}

// storedAs is the type of some values of a Parquet file.
type storedAs struct {
	types.Type
	instant bool // Timestamps may be INT96, which a zoned column takes as UTC.
}

// cast returns the values in a cursor's view as the table's type.
func (g *rowGroup) cast(w *worker, c *cursor, firstRow int64, first *firstFault) *vector.Vector {
	column, position := g.columns[c.column], g.positions[c.column]
	v, from := column.Decode(&c.view, &c.spare)
	if sameValues(from, g.to.fields[position].Type) {
		return v
	}
	b := &c.spelled
	*b = block{file: g.name, unit: "row", names: g.names[c.column:][:1], cells: b.cells[:0], lines: b.lines[:0]}
	for row := range v.Len {
		b.lines = append(b.lines, firstRow+int64(row)+1)
	}
	return w.converter(g.to, position, spelling{}).cast(v, storedAs{from, column.Instant}, b, first)
}

// cast converts values whose places are in b. Unless they are of c's type already, they go through text, and so are
// taken or refused exactly as those of a CSV file are.
func (c *converter) cast(v *vector.Vector, from storedAs, b *block, first *firstFault) *vector.Vector {
	if from.instant && from.Kind == types.Timestamp && from.Precision == 9 && c.to.Kind == types.TimestampLTZ {
		from.Kind = types.TimestampLTZ
	}
	if sameValues(from.Type, c.to) {
		return v
	} else if from.IsNested() {
		return c.castNested(v, from, b, first)
	}
	b.text = c.spelled[:0]
	for row := range v.Len {
		start, field := len(b.text), cell(0)
		if !v.IsNull(row) {
			b.text = appendSpelled(b.text, v, row, from.Type)
			field = newCell(quotedCell, start, len(b.text))
		}
		b.cells = append(b.cells, field)
	}
	c.spelled, c.spelling = b.text, spelling{mark: '.', order: c.Reading.DateOrder, settled: true}
	if from.IsString() {
		c.mark = c.Reading.DecimalMark
	}
	return c.convert(b, 0, first)
}

func appendSpelled(dst []byte, v *vector.Vector, row int, t types.Type) []byte {
	switch {
	case t.Class() == types.BytesClass:
		return append(dst, v.BytesAt(row)...)
	case t.Kind == types.Time && t.Precision > 3:
		stamp := types.AppendTimestamp(dst, v.IntAt(row), types.TimestampOf(t.Precision), time.UTC)
		return append(dst, stamp[len(dst)+len("1970-01-01 "):]...)
	case t.Kind == types.TimestampLTZ:
		return append(types.AppendText(dst, v.Value(row), t, time.UTC), 'Z')
	default:
		return types.AppendText(dst, v.Value(row), t, time.UTC)
	}
}
