package aggregate

import (
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// keptRows is copies of some rows.
type keptRows struct {
	vector.Batch
	taken, scratch vector.Vector
}

func newKeptRows(columnTypes []types.Type) *keptRows {
	k := &keptRows{Batch: vector.Batch{Columns: vector.NewVectors(len(columnTypes))}}
	for i, t := range columnTypes {
		k.Columns[i].Append(vector.FromValues(t), &k.scratch)
	}
	return k
}

// keep adds some rows of columns.
func (k *keptRows) keep(columns []*vector.Vector, rows []int32) {
	for i, column := range columns {
		k.taken.Take(column, rows)
		k.Columns[i].Append(&k.taken, &k.scratch)
	}
	k.Len += len(rows)
}

func (k *keptRows) size() (size int64) {
	for _, column := range k.Columns {
		size += column.Size()
	}
	return size
}

// asStruct makes out a Struct of some rows.
func (k *keptRows) asStruct(out *vector.Vector, rows []int32) {
	out.Reset(vector.Struct, len(rows))
	for i, field := range out.OwnChildren(len(k.Columns)) {
		field.Take(k.Columns[i], rows)
	}
}

// collection keeps the rows of all groups as they come, and sorts them by group only when they are wanted.
type collection struct {
	*keptRows
	types      []types.Type
	keepsNulls bool
	owners     []int32 // The group of each row.

	starts, rows []int32 // Those of group g are rows[starts[g]:starts[g+1]].
	arranged     bool
	picked       []int32
	list, fields vector.Vector
}

func newCollection(call Call) collection {
	return collection{keptRows: newKeptRows(call.Types), types: call.Types, keepsNulls: call.Function == "array_agg"}
}

// reset gives the memory back, since it may be most of the budget.
func (c *collection) reset() {
	*c = collection{keptRows: newKeptRows(c.types), types: c.types, keepsNulls: c.keepsNulls}
}

// size allows for arranging the rows.
func (c *collection) size() int64 { return c.keptRows.size() + int64(4*cap(c.owners)+12*len(c.owners)) }

func (c *collection) update(to *targets, args []*vector.Vector) error {
	if c.keepsNulls {
		to.rows = vector.Sequence(to.rows, 0, args[0].Len)
	} else {
		to.present(args[0])
	}
	c.keep(args, to.rows)
	old := len(c.owners)
	c.owners, c.arranged = extend(c.owners, c.Len, 0), false
	if to.count > 1 {
		vector.Gather(c.owners[old:], to.groups, to.rows)
	}
	return nil
}

// countGroups sets starts.
func (c *collection) countGroups(count int) {
	c.starts = vector.Resize(c.starts, count+1)
	clear(c.starts)
	for _, owner := range c.owners {
		c.starts[owner+1]++
	}
	for group := range count {
		c.starts[group+1] += c.starts[group]
	}
}

// arrange lists each group's rows in the order that they came, and reports whether that was needed.
func (c *collection) arrange(count int) bool {
	if c.arranged && len(c.starts) == count+1 {
		return false
	}
	c.countGroups(count)
	c.rows, c.picked, c.arranged = vector.Resize(c.rows, c.Len), append(c.picked[:0], c.starts...), true
	for row, owner := range c.owners {
		c.rows[c.picked[owner]] = int32(row)
		c.picked[owner]++
	}
	return true
}

func (c *collection) rowsOf(group int) []int32 { return c.rows[c.starts[group]:c.starts[group+1]] }

// partial gives a list of rows for each group.
func (c *collection) partial(out *vector.Vector, groups []int32, count int) {
	c.arrange(count)
	out.Reset(vector.List, len(groups))
	c.picked = c.picked[:0]
	for i, group := range groups {
		rows := c.rowsOf(int(group))
		vector.Values[vector.Span](out)[i] = vector.NewSpan(len(c.picked), len(rows))
		c.picked = append(c.picked, rows...)
	}
	c.asStruct(out.OwnChildren(1)[0], c.picked)
}

func (c *collection) merge(to *targets, states *vector.Vector) error {
	states = states.Packed(&c.list)
	rows := states.Children[0].Flat(&c.fields)
	for i, field := range rows.Children {
		c.Columns[i].Append(field, &c.scratch)
	}
	old, groups := c.Len, to.each(states.Len)
	c.Len += rows.Len
	c.owners, c.arranged = extend(c.owners, c.Len, 0), false
	for i, span := range vector.Values[vector.Span](states) {
		vector.Fill(c.owners[old+span.Offset():][:span.Len()], groups[i])
	}
	return nil
}
