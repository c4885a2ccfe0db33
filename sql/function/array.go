package function

import (
	"math"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

func appendSpanRows(rows []int32, span vector.Span) []int32 {
	for i := range span.Len() {
		rows = append(rows, int32(span.Offset()+i))
	}
	return rows
}

// rearranged makes the routine of a function that reorders or drops the elements of each array, in place.
func rearranged(arrange func(elements *vector.Vector, rows []int32) []int32) func(Call) routine {
	return func(Call) routine {
		return func(k *Kernel) {
			spans, elements := k.lists(0, 0)
			k.pickLists(elements, func(rows []int32, i int) []int32 {
				start := len(rows)
				rows = appendSpanRows(rows, spans[i])
				return rows[:start+len(arrange(elements, rows[start:]))]
			})
		}
	}
}

func sortedRows(elements *vector.Vector, rows []int32) []int32 {
	slices.SortStableFunc(rows, func(a, b int32) int { return vector.Compare(elements, int(a), elements, int(b)) })
	return rows
}

func withoutRepeats(elements *vector.Vector, rows []int32) []int32 {
	return slices.CompactFunc(rows, func(a, b int32) bool { return vector.Compare(elements, int(a), elements, int(b)) == 0 })
}

func reversedRows(_ *vector.Vector, rows []int32) []int32 {
	slices.Reverse(rows)
	return rows
}

// distinctRows keeps the first of each value among rising rows.
func distinctRows(elements *vector.Vector, rows []int32) []int32 {
	rows = withoutRepeats(elements, sortedRows(elements, rows))
	slices.Sort(rows)
	return rows
}

// keepLast keeps the last of each key among rising rows.
func keepLast(keys *vector.Vector, rows []int32) []int32 {
	return distinctRows(keys, reversedRows(keys, rows))
}

func reversedType(c *Call) error {
	if c.Args[0].Type.Kind == types.Array {
		return likeFirst(c)
	}
	var ok bool
	c.Result = types.Of(types.Varchar)
	if c.Args[0].Type, ok = coerce("string", c.Args[0]); !ok {
		return errArguments
	}
	return nil
}

func newReversal(c Call) routine {
	if c.Result.Kind == types.Array {
		return rearranged(reversedRows)(c)
	}
	return rewritten(appendReversed)
}

func sliceList(k *Kernel) {
	spans, elements := k.lists(0, 0)
	positions, lengths := k.ints(1), k.intsOr(2, math.MaxInt64)
	fill(k, vector.List, func(i int) (vector.Span, bool) {
		start, size := startOf(positions[i], spans[i].Len()), int64(spans[i].Len())
		if start < 0 || start >= size {
			return 0, true
		}
		return vector.NewSpan(spans[i].Offset()+int(start), int(min(max(lengths[i], 0), size-start))), true
	})
	k.out.SetChildren(elements)
}

func newListConcatenation(Call) routine {
	var pool, scratch vector.Vector
	return func(k *Kernel) {
		pool.Reset(vector.List, 0)
		for _, arg := range k.args {
			if !k.claimCopy(arg) {
				return
			}
			pool.Append(arg, &scratch)
		}
		spans := vector.Values[vector.Span](&pool)
		k.pickLists(pool.Children[0], func(rows []int32, i int) []int32 {
			for ; i < len(spans); i += k.rows {
				rows = appendSpanRows(rows, spans[i])
			}
			return rows
		})
	}
}

// extremeElement is the routine of array_min and array_max, given how the winner compares with the others.
func extremeElement(wanted int) routine {
	return func(k *Kernel) {
		spans, elements := k.lists(0, 0)
		k.pickElements(elements, func(i int) int {
			winner := -1
			for row := spans[i].Offset(); row < spans[i].Offset()+spans[i].Len(); row++ {
				if !elements.IsNull(row) && (winner < 0 || vector.Compare(elements, row, elements, winner) == wanted) {
					winner = row
				}
			}
			return winner
		})
	}
}

func joinedType(c *Call) error {
	if !c.Args[0].Type.Element().IsScalar() {
		return errArguments
	}
	c.Result = types.Of(types.Varchar)
	c.Args[0].Type = types.ArrayOf(c.Result)
	return nil
}

func joinElements(k *Kernel) { k.joinLists(0, 1) }

// joinLists joins one argument's strings with another. A third argument stands in for NULLs.
func (k *Kernel) joinLists(list, separator int) {
	spans, elements := k.lists(list, 0)
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) {
		joined := joiner{k: k, dst: dst, start: len(dst), separator: k.args[separator].BytesAt(i)}
		for row := spans[i].Offset(); row < spans[i].Offset()+spans[i].Len(); row++ {
			if !elements.IsNull(row) {
				joined.add(elements.BytesAt(row))
			} else if len(k.args) > 2 {
				joined.add(k.args[2].BytesAt(i))
			}
		}
		return joined.dst, true
	})
}
