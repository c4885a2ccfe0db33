// Package format says what a table asks of a data file, whatever its format. The packages below it implement that.
package format

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// File is an open data file. Goroutines may share it.
type File interface {
	// Column finds a top-level column, which was written as type t. The members of a row are found by name. Those
	// that t leaves out are not decoded, and the others come in t's order.
	Column(name string, t types.Type) (Column, error)
	// RowBytes estimates what a row of a top-level column takes before compression.
	RowBytes(name string) int64
	// Metadata returns what the writer recorded under a key, if anything.
	Metadata(key string) string
	// Prefetch starts fetching ranges that [Column.Extents] named. They are held until release.
	Prefetch(ctx context.Context, ranges []storage.Range) (release func())
	Close()
}

// Visit is called with stretches of rows, in order, and what is known of their values.
type Visit = func(rows rowset.Range, stats predicate.Stats)

// Column is a top-level column, cut into row groups and those into pages. A page is whole rows, and is decoded as
// one. Goroutines may share a column.
type Column interface {
	// Reader returns a reader, which must be closed.
	Reader() Reader
	// PageAround returns the rows of the page that holds a row, without decoding it.
	PageAround(ctx context.Context, row int64) (rowset.Range, error)
	// Extents appends the byte ranges that reading rows takes.
	Extents(ctx context.Context, extents []storage.Range, rows rowset.Set) ([]storage.Range, error)
	// RowGroups visits the row groups that hold any of rows.
	RowGroups(ctx context.Context, rows rowset.Set, visit Visit) error
	// Pages visits the pages that hold any of rows.
	Pages(ctx context.Context, rows rowset.Set, visit Visit) error
	// ProbeBloom returns rows without those whose bloom filter has none of the domain's values.
	ProbeBloom(ctx context.Context, rows rowset.Set, domain predicate.Domain) (rowset.Set, error)
	Close()
}

// Reader decodes the pages of a column, in any order, and keeps the last one. It belongs to one goroutine.
type Reader interface {
	// Page returns the page that holds a row, and its rows. It is valid until another page is read.
	Page(ctx context.Context, row int64) (*vector.Vector, rowset.Range, error)
	// Size returns the bytes that the reader holds.
	Size() int64
	Close()
}

// Lazy is a part of a file that is loaded once, by the first goroutine that asks for it.
type Lazy[T any] struct {
	once   sync.Once
	loaded atomic.Bool
	value  T
	err    error
}

// Get returns what the first call's load returned.
func (l *Lazy[T]) Get(load func() (T, error)) (T, error) {
	l.once.Do(func() {
		l.value, l.err = load()
		l.loaded.Store(true)
	})
	return l.value, l.err
}

// Loaded returns the value, if it has been loaded without an error.
func (l *Lazy[T]) Loaded() (value T, ok bool) {
	if l.loaded.Load() && l.err == nil {
		return l.value, true
	}
	return value, false
}
