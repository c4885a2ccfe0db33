package function

import (
	"github.com/tarnlake/tarn/internal/types"
)

// KeepsOrder reports whether a call never gives a smaller result for a larger value of one argument, the others being
// constant, as far as a comparison with any of the given results can tell. That argument is of an exact or temporal
// type, and the values that give NULL lie only at the ends of its range.
func KeepsOrder(c Call, arg int, results []types.Value) bool {
	from := c.Args[arg].Type
	switch {
	case c.Fallible, from.Class() != types.IntClass, c.Result.Class() == types.BytesClass:
		return false
	case c.Name != CastName:
		return lookup(c.Name).traits&rising != 0 && (arg == 0 || c.Name == "+" || c.Name == "date_trunc")
	case IsExact(from):
		return c.Result.IsNumber()
	case from.Kind == types.Time || c.Result.Kind == types.Time || !IsTemporal(c.Result):
		return false
	case from.Kind != types.TimestampLTZ || c.Result.Kind == types.TimestampLTZ:
		return true
	}
	// Wall clocks run backwards when they are set back, which only a time that they show twice can tell.
	zone := types.Zone{Location: c.Env.Zone}
	for _, value := range results {
		if _, count := zone.Instants(types.MomentOf(value.Int, c.Result)); count > 1 {
			return false
		}
	}
	return true
}
