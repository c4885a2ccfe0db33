package aggregate

import (
	"unsafe"

	"github.com/tarnlake/tarn/internal/sorter"
	"github.com/tarnlake/tarn/internal/vector"
)

// compound keeps states that are not values of the argument's type.
type compound interface {
	update(to *targets, args []*vector.Vector) error
	// partial makes out the states of some of count groups, for merge.
	partial(out *vector.Vector, groups []int32, count int)
	merge(to *targets, states *vector.Vector) error
	// final makes r.out the values of the groups from up to to, of count.
	final(r *result, from, to, count int) error
	reset()
	size() int64
}

// compoundFor returns nil for a function that an [accumulator] serves. Calls of one kind and arguments share a state.
func compoundFor(call Call) (kind string, fresh compound) {
	if isSpread(call.Function) {
		return "spread", new(spread)
	}
	switch name := call.Function; name {
	case "covar", "covar_samp", "corr":
		return "joint spread", new(jointSpread)
	case "approx_count_distinct":
		return name, new(sketches)
	case "percentile_approx":
		return name, new(digests)
	case "median", "percentile":
		return "percentile", &percentiles{collection: newCollection(call)}
	case "group_concat", "array_agg", "collect_list", "collect_set", "map_agg":
		return name, &lists{collection: newCollection(call), keys: call.Order, unique: call.Distinct || name == "map_agg"}
	case "min_by", "max_by":
		return name, newPicker(call)
	case "min", "max", "any_value":
		if call.Types[0].IsNested() {
			return name, newPicker(call)
		}
	}
	return "", nil
}

// present lists the rows in which none of some columns is NULL.
func (t *targets) present(columns ...*vector.Vector) []int32 {
	t.rows = vector.Sequence(t.rows, 0, columns[0].Len)
	for _, column := range columns {
		if column.Nulls == nil {
			continue
		}
		kept := 0
		for _, row := range t.rows {
			t.rows[kept] = row
			kept += vector.Bit(!column.Nulls[row])
		}
		t.rows = t.rows[:kept]
	}
	return t.rows
}

// orderOf returns the rows of a flat vector in ascending order, with NULL last. They are valid until the orderer's next use.
func orderOf(orderer *sorter.Orderer, v *vector.Vector) []int32 {
	return orderer.Order([]sorter.Key{{}}, &vector.Batch{Columns: []*vector.Vector{v}, Len: v.Len}, v.Len)
}

// packStates makes out a string for each of some groups: the memory of its state, which holds no pointers.
func packStates[S any](out *vector.Vector, states []S, groups []int32) {
	out.Reset(vector.Bytes, len(groups))
	for i, group := range groups {
		out.SetBytes(i, memoryOf(states[group:group+1]))
	}
}

// unpackState undoes [packStates] for one row. It copies, since a string may lie at any address.
func unpackState[S any](states *vector.Vector, row int) S {
	var state [1]S
	copy(memoryOf(state[:]), states.BytesAt(row))
	return state[0]
}

func memoryOf[S any](states []S) []byte {
	var zero S
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(states))), len(states)*int(unsafe.Sizeof(zero)))
}
