package arrowbatch

import (
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// Check returns the error that [Array] would, without a copy where a glance shows that there is none.
func Check(column types.Field, v *vector.Vector) error {
	t := column.Type
	switch {
	case t.IsNested():
	case t.IsString():
		if v.Dict != nil && len(v.Dict.Heap) < v.Len && types.IsASCII(v.Dict.Heap) {
			return nil
		}
	case t.Class() != types.IntClass, v.Width <= min(vector.WidthOf(t), vector.Int64) && t.Kind != types.Decimal:
		return nil
	case t.Kind == types.Decimal && v.Magnitude() <= 3*t.Precision:
		return nil
	}
	_, err := Array(column, v)
	return err
}
