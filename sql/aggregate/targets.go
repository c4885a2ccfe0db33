package aggregate

import "github.com/tarnlake/tarn/internal/vector"

// With few groups, each addition would wait for the last one to the same group. So a batch is first summed into
// several lanes per group, taken in turn. All lanes are numbered by a byte, which needs no bounds check.
const (
	lanesPerGroup = 4
	laneCount     = 256
	minLaneRows   = 256
)

// targets says which group each row of a batch goes to.
type targets struct {
	groups []int32 // Unused if there is one group.
	count  int     // Of all groups.
	lanes  []uint8 // Empty unless there are few groups and many rows.

	zeros           []int32
	scratch, filled vector.Vector
}

func (t *targets) aim(groups []int32, count int) {
	t.groups, t.count, t.lanes = groups, count, t.lanes[:0]
	if count == 1 || count*lanesPerGroup > laneCount || len(groups) < minLaneRows {
		return
	}
	t.lanes = vector.Resize(t.lanes, len(groups))
	lanes := t.lanes[:len(groups)]
	for i, group := range groups {
		lanes[i] = uint8(group)*lanesPerGroup + uint8(i)%lanesPerGroup
	}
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
