package function

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// fieldPlace finds a field by its number or name, preferring the exact spelling. It returns -1 if there is none.
func fieldPlace(row types.Type, name types.Value) int {
	if name.Class == types.IntClass && name.Int.Hi == 0 && name.Int.Lo <= uint64(len(row.Fields)) {
		return int(name.Int.Lo) - 1
	}
	if exact := slices.IndexFunc(row.Fields, func(f types.Field) bool { return f.Name == name.Str }); exact >= 0 {
		return exact
	}
	return slices.IndexFunc(row.Fields, func(f types.Field) bool { return strings.EqualFold(f.Name, name.Str) })
}

func fieldType(c *Call) error {
	row, name := c.Args[0].Type, c.Args[1]
	switch {
	case row.Kind == types.Null:
		return nil
	case row.Kind != types.Row:
		return fmt.Errorf("%s has no fields", row)
	case name.Value.IsNull() || !name.Type.IsString() && !name.Type.IsInteger():
		return fmt.Errorf("a field of %s must be picked by a constant name or number", row)
	}
	place := fieldPlace(row, name.Value)
	if place < 0 {
		var names []string
		for _, field := range row.Fields {
			names = append(names, field.Name)
		}
		text := string(types.AppendText(nil, name.Value, name.Type, nil))
		return fmt.Errorf("%s has no field %.60q%s", row, text, suggest.Hint(text, names))
	}
	c.Name, c.Result = FieldName, row.Fields[place].Type.Nullable()
	c.Args[1] = Arg{Type: types.Of(types.Varchar), Constant: true, Value: types.BytesValue(row.Fields[place].Name)}
	return nil
}

func newFieldAccess(c Call) routine {
	place := fieldPlace(c.Args[0].Type, c.Args[1].Value)
	return func(k *Kernel) { k.out.Field(k.args[0], place) }
}

func elementType(c *Call) error {
	switch t := c.Args[0].Type; {
	case t.Kind == types.Row, t.Kind == types.Null:
		return fieldType(c)
	case t.IsMap():
		c.Result = t.Element().Fields[1].Type.Nullable()
		return matchSought(c, 0)
	case t.Kind != types.Array:
		return fmt.Errorf("%s has no elements", t)
	}
	var ok bool
	if c.Args[1].Type, ok = coerce("integer", c.Args[1]); !ok {
		return errArguments
	}
	return likeElement(c)
}

func likeElement(c *Call) error {
	c.Result = c.Args[0].Type.Element().Nullable()
	return nil
}

// searchType is the type rule of a function that looks among an array's elements, or one part of a map's entries.
func searchType(part int, result func(*Call) error) func(*Call) error {
	return func(c *Call) error {
		if err := matchSought(c, part); err != nil {
			return err
		}
		return result(c)
	}
}

// matchSought gives the second argument, and what it is looked for among, one type.
func matchSought(c *Call, part int) error {
	within, sought := asMap(c.Args[0].Type), c.Args[1].Type
	within.Fields = slices.Clone(within.Fields)
	held := &within.Fields[part].Type
	if sought.IsString() && held.IsScalar() && held.Kind != types.Null && held.Class() != types.BytesClass {
		if sought = *held; held.IsTimestamp() || held.Kind == types.Date {
			sought, _ = AsDateTime(c.Args[1])
		} else if held.IsInteger() || held.Kind == types.Decimal {
			sought = types.DecimalOf(types.MaxPrecision, max(held.Scale, overflowScale))
		}
	}
	common, err := Common(*held, sought)
	if err != nil {
		return fmt.Errorf("%s: %w", c.Name, err)
	}
	*held = common
	c.Args[0].Type, c.Args[1].Type = within, common
	return nil
}

// asMap spells a MULTISET as the MAP that it is in memory, and leaves other types alone.
func asMap(t types.Type) types.Type {
	if t.Kind == types.Multiset {
		t.Kind, t.Fields = types.Map, t.Element().Fields
	}
	return t
}

// lists returns an argument's spans and what they are spans of: elements, or one part of a map's entries.
func (k *Kernel) lists(arg, part int) ([]vector.Span, *vector.Vector) {
	flat := k.args[arg].Flat(&k.scratch[arg])
	elements := flat.Children[0]
	if k.call.Args[arg].Type.IsMap() {
		k.parts[part].Field(elements, part)
		elements = &k.parts[part]
	}
	return vector.Values[vector.Span](flat), elements
}

// pickElements has each row pick one of elements, or -1 for NULL.
func (k *Kernel) pickElements(elements *vector.Vector, pick func(row int) int) {
	if elements.Len == 0 {
		k.allNull()
		return
	}
	k.picked = vector.Resize(k.picked, k.rows)
	for i := range k.picked {
		k.picked[i] = 0
		if k.merged.IsNull(i) {
			continue
		}
		if row := pick(i); row >= 0 {
			k.picked[i] = int32(row)
		} else {
			k.merged.OwnNulls()[i] = true
		}
	}
	k.out.Take(elements, k.picked)
	k.out.AddNulls(k.merged.Nulls)
}

func (k *Kernel) allNull() { k.out.Repeat(vector.FromValues(k.call.Result, types.Value{}), k.rows) }

// placeOf returns where in a span of elements a row of sought first is, or -1.
func placeOf(elements *vector.Vector, span vector.Span, sought *vector.Vector, row int) int {
	if elements.Width == vector.Bytes && !sought.IsNull(row) {
		text := sought.BytesAt(row)
		for i := range span.Len() {
			if string(elements.BytesAt(span.Offset()+i)) == string(text) && !elements.IsNull(span.Offset()+i) {
				return i
			}
		}
		return -1
	}
	for i := range span.Len() {
		if vector.Compare(elements, span.Offset()+i, sought, row) == 0 {
			return i
		}
	}
	return -1
}

// startOf turns a position from 1, or back from -1, into a place from 0. Position 0 is past the end.
func startOf(position int64, size int) int64 {
	if position > 0 {
		return position - 1
	}
	return int64(size) + position
}

func elementAt(k *Kernel) {
	spans, elements := k.lists(0, 0)
	if k.call.Args[0].Type.IsMap() {
		_, values := k.lists(0, 1)
		k.pickElements(values, func(i int) int {
			place := placeOf(elements, spans[i], k.args[1], i)
			return place + spans[i].Offset()*vector.Bit(place >= 0)
		})
		return
	}
	positions := k.ints(1)
	k.pickElements(elements, func(i int) int {
		if place := startOf(positions[i], spans[i].Len()); place >= 0 && place < int64(spans[i].Len()) {
			return spans[i].Offset() + int(place)
		}
		return -1
	})
}

// search is the routine of a function that gives the place of a value, or only whether it has one.
func search(part int) routine {
	return func(k *Kernel) {
		spans, elements := k.lists(0, part)
		most := math.MaxInt
		if k.nulls = k.args[0].Nulls; k.call.Result.Kind == types.Boolean {
			most = 1
		}
		k.fillInts(func(i int) (int64, bool) { return int64(min(placeOf(elements, spans[i], k.args[1], i)+1, most)), true })
	}
}

func entryPartsType(part int) func(*Call) error {
	return func(c *Call) error {
		c.Result = types.ArrayOf(c.Args[0].Type.Element().Fields[part].Type.Nullable())
		return nil
	}
}

// entryParts is the routine of map_keys and map_values.
func entryParts(part int) routine {
	return func(k *Kernel) {
		spans, elements := k.lists(0, part)
		copy(result[vector.Span](k, vector.List), spans)
		k.out.SetChildren(elements)
	}
}
