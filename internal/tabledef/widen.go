package tabledef

import (
	"fmt"
	"slices"
	"time"

	"github.com/tarnlake/tarn/internal/doris"
	"github.com/tarnlake/tarn/internal/types"
)

// WidenColumn gives a column a type that holds all values of its old one. Its nullability stays.
func (d *Draft) WidenColumn(path Path, to types.Type) error {
	fields, inRow, err := d.members(path)
	if err != nil {
		return err
	}
	position, err := Find(*fields, path[len(path)-1])
	if err != nil {
		return err
	}
	field := &(*fields)[position]
	wider, ok := d.widened(field.Type, to)
	refuse := func(reason string) error {
		return fmt.Errorf("the column %q cannot change from %s to %s: %s", path.String(), field.Type, to, reason)
	}
	switch {
	case ok && wider.Equal(field.Type):
		return nil
	case len(path) == 1 && d.role(field.Name) != "":
		return refuse("it is part of the " + d.role(field.Name))
	case !ok && to.Kind == types.Row:
		return refuse("add, drop and rename a row's fields one by one, as in ADD COLUMN " + path.String() + ".field")
	case !ok, !inRow && field.Name == "key":
		return refuse("a column can only be widened, to a type in which Java reads every old value unchanged")
	case len(path) == 1 && to.Class() != field.Type.Class() && to.IsString() && d.ordersRows(field.Name):
		return refuse("rows are ordered by it, and text has another order")
	case field.Default != nil && wider.IsScalar() && !holdsDefault(wider, *field.Default):
		return refuse("its default would not fit")
	}
	field.Type = wider
	return nil
}

func (d *Draft) ordersRows(column string) bool {
	ordering, _, _ := d.sequenceGroups()
	function := d.Options[FunctionOption(column)]
	return function == "min" || function == "max" ||
		slices.Contains(slices.Concat(ordering, d.Options.List("sequence.field"), d.Options.List(doris.SortKeyOption)), column)
}

// widened returns to with the ids, comments and nullability of from.
func (d *Draft) widened(from, to types.Type) (types.Type, bool) {
	to.NotNull = from.NotNull
	if from.IsScalar() || from.Kind != to.Kind || len(from.Fields) != len(to.Fields) {
		explicit := !d.Before.Options.Bool("disable-explicit-type-casting", false)
		return to, holdsAll(from, to) && (explicit || !to.IsString() || from.IsString())
	}
	members := slices.Clone(from.Fields)
	for i, member := range members {
		wider, ok := d.widened(member.Type, to.Fields[i].Type)
		isKey := from.Kind == types.Multiset || from.Kind == types.Map && i == 0
		if !ok || member.Name != to.Fields[i].Name || isKey && !wider.Equal(member.Type) {
			return to, false
		}
		members[i].Type = wider
	}
	to.Fields = members
	return to, from.Name == to.Name
}

// holdsAll reports whether Java reads every value of a scalar type as another without loss.
func holdsAll(from, to types.Type) bool {
	digits := map[types.Kind]int{types.TinyInt: 3, types.SmallInt: 5, types.Int: 10, types.BigInt: 19}[from.Kind]
	switch {
	case from.Equal(to):
		return true
	case !from.IsScalar(), from.Kind == types.Time: // Java has no cast between two precisions of TIME.
		return false
	case from.IsString():
		return to.Length >= from.Length && (to.Kind == types.Varchar || to.Kind == from.Kind)
	case from.IsBinary():
		return to.Length >= from.Length && to.Kind == types.Varbinary
	case to.Equal(types.Of(types.Varchar)):
		return from.IsNumber() || from.Kind == types.Boolean || from.Kind == types.Date || from.Kind == types.Timestamp
	case from.IsInteger() && to.IsInteger(), from.IsFloat() && to.IsFloat():
		return from.Kind <= to.Kind
	case from.IsInteger() && to.IsFloat():
		return from.Kind <= types.SmallInt || from.Kind == types.Int && to.Kind == types.Double
	case from.IsInteger():
		return to.Kind == types.Decimal && to.Precision-to.Scale >= digits
	case from.Kind == types.Date:
		return to.Kind == types.Timestamp
	}
	return from.Kind == to.Kind && to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale
}

// DefaultText returns a stored default without the quotes that Java allows around it.
func DefaultText(stored string) string {
	if n := len(stored); n >= 2 && stored[0] == '\'' && stored[n-1] == '\'' {
		return stored[1 : n-1]
	}
	return stored
}

func holdsDefault(t types.Type, stored string) bool {
	_, ok := types.ParseValue(DefaultText(stored), t, time.UTC)
	return ok
}
