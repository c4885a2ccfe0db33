package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/internal/hashtable"
	"github.com/tarnlake/tarn/internal/vector"
)

// collection is part of the functions on arrays and maps. They move only the numbers of elements, and each element
// belongs to one record's list at a time.
type collection struct {
	elements *vector.Vector
	lists    [][]int32 // By record.
	err      error

	// identify returns the columns that tell elements apart, and hash Java's hash of one.
	identify func() []*vector.Vector
	hash     func(element int32) int32
	ids      []int32 // By element; empty until they are needed.
	numberer hashtable.Groups

	// marks says, by id, where an element is in the list of the record indexed. Those of an older round are void.
	marks   []mark
	round   int32
	indexed int32

	// tables has, by record, the most elements of the Java hash table that its list last came out of.
	tables []int

	items       []int32
	packed, out vector.Vector
	fields      []*vector.Vector
}

type mark struct{ round, value int32 }

func (c *collection) begin(values *vector.Vector) {
	values = values.Packed(&c.packed)
	c.elements, c.err, c.ids, c.indexed = values.Children[0], nil, c.ids[:0], null
	c.items = vector.Sequence(c.items, 0, c.elements.Len)
	c.lists, c.tables = vector.Resize(c.lists, values.Len), vector.Resize(c.tables, values.Len)
	clear(c.tables)
	for record, span := range vector.Values[vector.Span](values) {
		c.lists[record] = slices.Clip(c.items[span.Offset():][:span.Len()])
	}
	if c.elements.Width != vector.Struct {
		return
	}
	if c.fields == nil {
		c.fields = vector.NewVectors(len(cmp.Or(c.elements.Dict, c.elements).Children))
	}
	for i, field := range c.fields {
		field.Field(c.elements, i)
	}
}

func (c *collection) pick(positions []int) (fields []*vector.Vector) {
	for _, position := range positions {
		fields = append(fields, c.fields[position])
	}
	return fields
}

// markOf returns the mark that an element shares with its equals.
func (c *collection) markOf(element int32) *mark {
	if len(c.ids) == 0 {
		c.number()
	}
	return &c.marks[c.ids[element]]
}

func (c *collection) number() {
	columns := c.identify()
	for i, column := range columns {
		if column.Width == vector.Float64 { // By their bits, to keep the zeros apart.
			columns[i] = new(vector.Vector)
			columns[i].Wrap(vector.Int64, column.Flat(new(vector.Vector)).Data())
			columns[i].Nulls = column.Nulls
		}
	}
	c.numberer.Reset()
	c.ids = append(c.ids, c.numberer.Intern(columns, c.elements.Len)...)
	c.marks = vector.Resize(c.marks, c.numberer.Len())
	clear(c.marks)
}

// forget voids all marks, for a new round that will index a record, or none.
func (c *collection) forget(record int32) { c.round, c.indexed = max(c.round+1, 1), record }

// placeOf returns where an equal of an element is in the indexed list, or -1.
func (c *collection) placeOf(element int32) int32 {
	if m := c.markOf(element); m.round == c.round {
		return m.value
	}
	return -1
}

// push appends an element to the indexed list.
func (c *collection) push(element int32) {
	*c.markOf(element) = mark{c.round, int32(len(c.lists[c.indexed]))}
	c.lists[c.indexed] = append(c.lists[c.indexed], element)
}

// rebuild empties a record's list and indexes it. put then sees each element that was in it.
func (c *collection) rebuild(record int32, put func(element int32)) {
	old := c.lists[record]
	c.lists[record] = old[:0]
	c.forget(record)
	for _, element := range old {
		put(element)
	}
}

// merge puts the elements of both records into one list, as Java does into a new hash table. Either may be null.
func (c *collection) merge(state, input int32, keep, put func(element int32)) int32 {
	switch {
	case state == null:
		state = input
		c.rebuild(state, put)
	case c.indexed != state:
		c.rebuild(state, keep)
	}
	if input != state && input != null {
		c.settle(input) // A late record takes in the result so far, whose order decides what a limit lets through.
		for _, element := range c.lists[input] {
			put(element)
		}
		c.lists[input] = nil
	}
	c.tables[state] = max(len(c.lists[state]), 1)
	return state
}

// upsert appends an element, or puts it in the place of its equal.
func (c *collection) upsert(element int32) {
	if at := c.placeOf(element); at >= 0 {
		c.lists[c.indexed][at] = element
	} else {
		c.push(element)
	}
}

// remove takes the equals of some elements out of a record's list: all of them, or one for each.
func (c *collection) remove(record int32, elements []int32, all bool) {
	c.forget(null)
	for _, element := range elements {
		*c.markOf(element) = mark{c.round, max(c.placeOf(element), 0) + 1}
	}
	c.lists[record] = slices.DeleteFunc(c.lists[record], func(element int32) bool {
		found := c.placeOf(element) > 0
		if found && !all {
			c.markOf(element).value--
		}
		return found
	})
}

func (c *collection) end(*vector.Vector) (*vector.Vector, error) {
	c.out.Reset(vector.List, len(c.lists))
	c.out.OwnChildren(1)[0].Take(c.elements, c.layOut())
	return &c.out, c.err
}

// layOut sets the spans of the result, and returns its elements.
func (c *collection) layOut() []int32 {
	all, spans := make([]int32, 0, c.elements.Len), vector.Values[vector.Span](&c.out)
	for record, list := range c.lists {
		if len(list) > vector.MaxSpan {
			c.err = fmt.Errorf("the result has more than %d elements", vector.MaxSpan)
			continue
		}
		c.settle(int32(record))
		spans[record], all = vector.NewSpan(len(all), len(list)), append(all, list...)
	}
	return all
}

// settle puts a record's list in the order of the table that it came out of, if any.
func (c *collection) settle(record int32) {
	if c.tables[record] > 0 && c.hash != nil {
		c.orderAsJava(c.lists[record], c.tables[record])
	}
}

// orderAsJava sorts by the buckets of a HashMap that has held so many. Paimon promises no order, but it shows.
func (c *collection) orderAsJava(list []int32, held int) {
	buckets := uint32(16)
	for held > int(buckets/4*3) {
		buckets *= 2
	}
	bucket := func(element int32) uint32 {
		h := uint32(c.hash(element))
		return (h ^ h>>16) & (buckets - 1)
	}
	slices.SortStableFunc(list, func(a, b int32) int { return cmp.Compare(bucket(a), bucket(b)) })
}
