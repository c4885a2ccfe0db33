package function

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// fillLists has each row add to a count of elements, and returns how many they have added in all.
func (k *Kernel) fillLists(add func(row int) (count int, ok bool)) (total int) {
	fill(k, vector.List, func(i int) (vector.Span, bool) {
		count, ok := add(i)
		total += count
		return vector.NewSpan(total-count, count), ok
	})
	return total
}

// setTextElements makes the strings that k.spans locate the elements of the result.
func (k *Kernel) setTextElements(heap []byte) {
	elements := k.out.OwnChildren(1)[0]
	elements.Wrap(vector.Bytes, vector.AsBytes(k.spans))
	elements.Heap = heap
}

func returnsTexts(c *Call) error {
	c.Result = types.ArrayOf(types.Of(types.Varchar))
	return nil
}

func splitByString(k *Kernel) {
	in, delimiters := k.texts(0), k.texts(1)
	k.spans = k.spans[:0]
	k.fillLists(func(i int) (int, bool) {
		first, offset := len(k.spans), in.spans[i].Offset()
		for part := range bytes.SplitSeq(in.at(i), delimiters.at(i)) {
			if in.spans[i].Len() == 0 || !k.claimElements(1) {
				break
			}
			k.spans = append(k.spans, vector.NewSpan(offset, len(part)))
			offset += len(part) + delimiters.spans[i].Len()
		}
		return len(k.spans) - first, true
	})
	k.setTextElements(in.heap)
}

func rangeType(c *Call) error {
	c.Result = types.ArrayOf(types.Of(types.Int))
	return nil
}

// integerRange is NULL, as in Doris, for a negative bound or a step that is not positive.
func integerRange(k *Kernel) {
	var values []int32
	k.fillLists(func(i int) (int, bool) {
		bounds := [3]int64{0, 0, 1}
		for place, arg := range k.args {
			bounds[place+vector.Bit(len(k.args) == 1)] = int64(arg.IntAt(i).Lo)
		}
		start, end, step := bounds[0], bounds[1], bounds[2]
		if min(start, end, step-1) < 0 || step < 0 || max(start, end, step) > math.MaxInt32 {
			return 0, false
		}
		count := max(end-start+step-1, 0) / step
		if !k.claimElements(count) {
			return 0, false
		}
		for n := range count {
			values = append(values, int32(start+n*step))
		}
		return int(count), true
	})
	k.out.OwnChildren(1)[0].Wrap(vector.Int32, vector.AsBytes(values))
}

// commonOfEvery gives the arguments first, first + step, ... one type.
func commonOfEvery(c *Call, first, step int) (common types.Type, err error) {
	for i := first; i < len(c.Args); i += step {
		if common, err = Common(common, c.Args[i].Type); err != nil {
			return common, fmt.Errorf("%s: %w", c.Name, err)
		}
	}
	for i := first; i < len(c.Args); i += step {
		c.Args[i].Type = common
	}
	return common, nil
}

func arrayType(c *Call) error {
	element, err := commonOfEvery(c, 0, 1)
	c.Result = types.ArrayOf(element)
	return err
}

func mapType(c *Call) error {
	if len(c.Args)%2 != 0 {
		return fmt.Errorf("map expects a value for each key, not (%s)", typeList(c.Args))
	}
	key, err := commonOfEvery(c, 0, 2)
	if err != nil {
		return err
	}
	value, err := commonOfEvery(c, 1, 2)
	c.Result = types.MapOf(key, value)
	return err
}

// newList makes an array or a map. The arguments are copied end to end, and the elements are picked from there.
func newList(c Call) routine {
	var pool, scratch vector.Vector
	parts := 1 + vector.Bit(c.Result.IsMap())
	return func(k *Kernel) {
		if len(k.args) == 0 {
			k.out.Repeat(vector.FromValues(c.Result, types.NestedValue()), k.rows)
			return
		}
		columns := []*vector.Vector{&pool}
		if pool.Reset(vector.Struct, len(k.args)/parts*k.rows); parts == 2 {
			columns = pool.OwnChildren(2)
		}
		for i, arg := range k.args {
			if i < parts {
				columns[i].Reset(arg.Width, 0)
			}
			if !k.claimCopy(arg) {
				return
			}
			columns[i%parts].Append(arg, &scratch)
		}
		k.pickLists(&pool, func(rows []int32, i int) []int32 {
			start := len(rows)
			for ; i < pool.Len; i += k.rows {
				rows = append(rows, int32(i))
			}
			if parts == 2 {
				rows = rows[:start+len(keepLast(columns[0], rows[start:]))]
			}
			return rows
		})
	}
}

// pickLists has each row append the rows of elements that its list is made of.
func (k *Kernel) pickLists(elements *vector.Vector, appendRows func(rows []int32, row int) []int32) {
	k.picked = k.picked[:0]
	k.fillLists(func(i int) (int, bool) {
		start := len(k.picked)
		k.picked = appendRows(k.picked, i)
		return len(k.picked) - start, k.claimElements(int64(len(k.picked) - start))
	})
	k.out.OwnChildren(1)[0].Take(elements, k.picked)
}

func rowType(c *Call) error {
	c.Result = types.RowOf()
	for i, arg := range c.Args {
		c.Result.Fields = append(c.Result.Fields, types.Field{Name: "col" + strconv.Itoa(i+1), Type: arg.Type.Nullable()})
	}
	return nil
}

func namedRowType(c *Call) error {
	c.Result = types.RowOf()
	seen := map[string]bool{}
	for pair := range slices.Chunk(c.Args, 2) {
		name := pair[0].Value.Str
		if len(pair) < 2 || !pair[0].Type.IsString() || name == "" {
			return fmt.Errorf("named_struct expects pairs of a constant name and a value, not (%s)", typeList(c.Args))
		}
		if seen[strings.ToLower(name)] {
			return fmt.Errorf("named_struct has two fields named %.60q", name)
		}
		seen[strings.ToLower(name)] = true
		c.Result.Fields = append(c.Result.Fields, types.Field{Name: name, Type: pair[1].Type.Nullable()})
	}
	return nil
}

// makeRow is the routine of struct and named_struct.
func makeRow(k *Kernel) {
	k.out.Reset(vector.Struct, k.rows)
	fields := k.out.OwnChildren(len(k.call.Result.Fields))
	step := len(k.args) / len(fields)
	for i, field := range fields {
		field.View(k.args[(i+1)*step-1], 0, k.rows)
	}
}
