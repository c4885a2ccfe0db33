package parquet

import (
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/internal/vector"
)

// Group encodes the rows of one row group after another, in memory. It belongs to one goroutine.
type Group struct {
	schema   *Schema
	encoders []encoder // By leaf.
	rows     int
	work     workspace
}

// workspace is the memory that a group's columns share.
type workspace struct {
	options WriteOptions
	pages   arena

	present, part, used, flat, converted, bits vector.Vector
	rows, definitions, deltas32, codes         []int32
	deltas64                                   []int64
	trails                                     []*trails
	seen                                       []bool
	body, compressed, rival, rivalCompressed   []byte
}

// NewGroup returns an empty group.
func (s *Schema) NewGroup() *Group {
	g := &Group{schema: s, encoders: make([]encoder, len(s.leaves))}
	g.work.options = s.options
	for i := range g.encoders {
		g.encoders[i] = encoder{leafColumn: &s.leaves[i], work: &g.work}
		g.encoders[i].reset()
	}
	return g
}

// Append copies a batch. Its values must lie in the range of their types. After an error g is of no more use.
func (g *Group) Append(batch *vector.Batch) error {
	for i := range g.encoders {
		e := &g.encoders[i]
		if e.nested {
			continue
		}
		values, definitions := g.work.withoutNulls(batch.Columns[e.Source])
		if definitions != nil && e.maxDefinition == 0 {
			return fmt.Errorf("column %q cannot be NULL", e.Name)
		}
		if err := e.append(values, definitions, nil); err != nil {
			return err
		}
	}
	for _, field := range g.schema.nested {
		if err := g.appendNested(field.member, batch.Columns[field.source]); err != nil {
			return err
		}
	}
	g.rows += batch.Len
	return nil
}

// withoutNulls returns the values of v and, if some rows have none, the definition level of each row.
func (w *workspace) withoutNulls(v *vector.Vector) (*vector.Vector, []int32) {
	if !slices.Contains(v.Nulls, true) {
		return v, nil
	}
	w.rows, w.definitions = vector.Resize(w.rows, v.Len), vector.Resize(w.definitions, v.Len)
	count := 0
	for i, null := range v.Nulls {
		w.rows[count], w.definitions[i] = int32(i), int32(vector.Bit(!null))
		count += vector.Bit(!null)
	}
	w.present.Take(v, w.rows[:count])
	return &w.present, w.definitions
}

// Full reports whether g should be flushed.
func (g *Group) Full() bool {
	return g.rows >= maxGroupRows || g.work.pages.used >= g.schema.options.GroupBytes
}

// FileSize estimates what g adds to a file. Open pages count as if they did not compress; see [Group.EndPages].
func (g *Group) FileSize() (size int64) {
	for _, c := range g.schema.chunks {
		e := &g.encoders[c.leaf]
		size += int64(e.encodedBytes + e.openBytes() + e.dictionaryBytes())
	}
	return size
}

// EndPages encodes the open page of each column.
func (g *Group) EndPages() error {
	for i := range g.encoders {
		if err := g.encoders[i].endPage(); err != nil {
			return err
		}
	}
	return nil
}

// Size returns the bytes that g holds.
func (g *Group) Size() int64 {
	w := &g.work
	size := int64(w.pages.held+cap(w.body)+cap(w.compressed)+cap(w.rival)+cap(w.rivalCompressed)) + w.flat.Size() + w.converted.Size()
	for i := range g.encoders {
		size += g.encoders[i].size()
	}
	return size
}

func (g *Group) finish() error {
	if err := g.EndPages(); err != nil {
		return err
	}
	for i := range g.encoders {
		if err := g.encoders[i].finish(); err != nil {
			return err
		}
	}
	return nil
}

func (g *Group) reset() {
	g.rows = 0
	g.work.pages.reset()
	for i := range g.encoders {
		g.encoders[i].reset()
	}
}

// arena holds encoded pages end to end, in blocks that serve one row group after another.
type arena struct {
	blocks     [][]byte
	current    int
	used, held int
}

// add copies data, and appends to pieces where it now lies.
func (a *arena) add(pieces [][]byte, data []byte) [][]byte {
	const smallest, largest = 4 << 10, 1 << 20
	for a.used += len(data); len(data) > 0; {
		if a.current == len(a.blocks) {
			size := min(max(a.held, smallest), largest)
			a.blocks, a.held = append(a.blocks, make([]byte, 0, size)), a.held+size
		}
		block := a.blocks[a.current]
		free := block[len(block):cap(block)]
		n := copy(free, data)
		a.blocks[a.current], pieces, data = block[:len(block)+n], append(pieces, free[:n]), data[n:]
		a.current += vector.Bit(n == len(free))
	}
	return pieces
}

func (a *arena) reset() {
	a.current, a.used = 0, 0
	for i := range a.blocks {
		a.blocks[i] = a.blocks[i][:0]
	}
}
