package parquet

import (
	"context"
	"fmt"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// Column is a scalar column of a file, or a leaf of a nested one, read as one Paimon type. Goroutines may share it.
type Column struct {
	file     *File
	name     string
	stored   storedType
	optional bool
	nesting  *nesting // Nil at the top level.
	chunks   []chunk
	parked   atomic.Pointer[Reader]
}

// chunk is a column's part of a row group. What it loads, it loads once.
type chunk struct {
	meta       *format.ColumnChunk
	rows       rowset.Range
	pages      lazy[[]page]
	stats      lazy[[]predicate.Stats]
	dictionary lazy[*vector.Vector]
}

// page locates a data page, header included.
type page struct {
	rows  rowset.Range
	bytes storage.Range
	parts []storage.Range // The pages that it is made of, where a row of lists may go on from one to the next.
}

type lazy[T any] struct {
	once   sync.Once
	loaded atomic.Bool
	value  T
	err    error
}

func (l *lazy[T]) get(load func() (T, error)) (T, error) {
	l.once.Do(func() {
		l.value, l.err = load()
		l.loaded.Store(true)
	})
	return l.value, l.err
}

// Column finds a top-level scalar column. [DataFile] finds any.
func (f *File) Column(name string, t types.Type) (*Column, error) {
	found, ok := f.leaves[name]
	if !ok {
		return nil, f.damaged("it lacks the column %q", name)
	}
	c, err := f.leafColumn(name, found.element, found.chunk, t)
	if err != nil {
		return nil, fmt.Errorf("%s: column %q: %w", f.source.Path(), name, err)
	}
	return c, nil
}

func (f *File) leafColumn(name string, element *format.SchemaElement, position int, t types.Type) (*Column, error) {
	stored, err := newStoredType(element, t)
	if err != nil {
		return nil, err
	}
	c := &Column{
		file: f, name: name, stored: stored, chunks: make([]chunk, len(f.groups)),
		optional: element.RepetitionType.V == format.Optional,
	}
	for g := range c.chunks {
		c.chunks[g].meta, c.chunks[g].rows = &f.meta.RowGroups[g].Columns[position], f.groups[g]
	}
	return c, nil
}

// Close frees the reader that c may be keeping for the next user.
func (c *Column) Close() { c.parked.Swap(nil).recycle() }

func (c *Column) damaged(err error) error { return c.file.damaged("column %q: %w", c.name, err) }

// eachChunk visits the chunks that hold any of rows.
func (c *Column) eachChunk(rows rowset.Set, visit func(*chunk) error) error {
	for g := range c.chunks {
		if k := &c.chunks[g]; k.rows.Len() > 0 && rows.Overlaps(k.rows) {
			if err := visit(k); err != nil {
				return err
			}
		}
	}
	return nil
}

// locate finds the page that holds a row.
func (c *Column) locate(ctx context.Context, row int64) (*chunk, page, error) {
	k := &c.chunks[sort.Search(len(c.chunks), func(g int) bool { return c.chunks[g].rows.To > row })]
	pages, err := c.pages(ctx, k)
	if err != nil {
		return nil, page{}, err
	}
	return k, pages[pageOf(pages, row)], nil
}

func pageOf(pages []page, row int64) int {
	return sort.Search(len(pages), func(i int) bool { return pages[i].rows.To > row })
}

// PageAround returns the rows of the page that holds a row, without decoding it.
func (c *Column) PageAround(ctx context.Context, row int64) (rowset.Range, error) {
	_, found, err := c.locate(ctx, row)
	return found.rows, err
}

// Extents appends the byte ranges that reading rows takes.
func (c *Column) Extents(ctx context.Context, extents []storage.Range, rows rowset.Set) ([]storage.Range, error) {
	err := c.eachChunk(rows, func(k *chunk) error {
		pages, err := c.pages(ctx, k)
		if err != nil {
			return err
		}
		if dictionary := k.dictionaryBytes(pages); dictionary.Length > 0 && !k.dictionary.loaded.Load() {
			extents = append(extents, dictionary)
		}
		for _, p := range pages[pageOf(pages, rows[0].From):] {
			if p.rows.From >= rows[len(rows)-1].To {
				break
			}
			if rows.Overlaps(p.rows) {
				extents = append(extents, p.bytes)
			}
		}
		return nil
	})
	return extents, err
}

// start returns where the chunk's first page is, be it a dictionary or data.
func (k *chunk) start() int64 {
	meta := &k.meta.MetaData
	if meta.DictionaryPageOffset > 0 && meta.DictionaryPageOffset < meta.DataPageOffset {
		return meta.DictionaryPageOffset
	}
	return meta.DataPageOffset
}

func (k *chunk) dictionaryBytes(pages []page) storage.Range {
	return storage.Range{Offset: k.start(), Length: pages[0].bytes.Offset - k.start()}
}
