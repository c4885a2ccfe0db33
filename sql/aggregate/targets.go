package aggregate

import "github.com/tarnlake/tarn/internal/vector"

// targets says which group each row of a batch goes to.
type targets struct {
	groups []int32 // Unused if there is one group.
	count  int     // Of all groups.

	zeros, rows     []int32
	lanes           *lanes
	scratch, filled vector.Vector
}

// each returns the group of each of n rows.
func (t *targets) each(n int) []int32 {
	if t.count == 1 {
		t.zeros = extend(t.zeros, n, 0)
		return t.zeros[:n]
	}
	return t.groups
}

// valuesOr returns v's values in a width, with a neutral one in place of each NULL.
func valuesOr[T vector.Element](t *targets, v *vector.Vector, width vector.Width, neutral T) []T {
	values := vector.Values[T](v.As(width, &t.scratch))
	if v.Nulls == nil {
		return values
	}
	t.filled.Reset(width, v.Len)
	filled := vector.Values[T](&t.filled)
	for i, null := range v.Nulls {
		value := values[i]
		if null {
			value = neutral
		}
		filled[i] = value
	}
	return filled
}

// extend returns states with count elements at least, the new ones being initial.
func extend[T any](states []T, count int, initial T) []T {
	old := len(states)
	if count <= old {
		return states
	}
	if count > cap(states) {
		states = append(make([]T, 0, max(count, 2*old)), states...)
	}
	states = states[:count]
	vector.Fill(states[old:], initial)
	return states
}
