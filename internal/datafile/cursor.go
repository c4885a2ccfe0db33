package datafile

import (
	"context"
	"fmt"
	"sort"

	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/vector"
)

// Cursor reads one field of one file at a time, and keeps its buffers from file to file. It belongs to one goroutine.
type Cursor struct {
	// Decoded counts the rows of the pages that c has decoded.
	Decoded int64

	handle   *Handle
	field    int
	constant *vector.Vector
	column   format.Column
	reader   format.Reader
	cast     conversion
	rest     *completion
	page     rowset.Range
	coded    *keptDictionary // Of the page, if it is narrow codes.
	widener  *widener

	view, taken, joined, scratch vector.Vector
	shifted, all                 []int32
}

// Attach points c at a field. Nothing is read yet. h must stay open until c is detached.
func (c *Cursor) Attach(h *Handle, field int) {
	c.Detach()
	c.handle, c.field = h, field
}

// Detach lets go of the file.
func (c *Cursor) Detach() {
	if c.reader != nil {
		c.reader.Close()
	}
	if c.rest != nil {
		c.rest.older.Detach()
		c.rest = nil
	}
	c.handle, c.constant, c.column, c.reader, c.cast, c.page = nil, nil, nil, nil, nil, rowset.Range{}
}

// Size returns the bytes that c holds.
func (c *Cursor) Size() int64 {
	size := c.taken.Size() + c.joined.Size() + c.scratch.Size()
	if c.reader != nil {
		size += c.reader.Size()
	}
	if c.rest != nil {
		size += c.rest.older.Size()
	}
	return size
}

func (c *Cursor) open(ctx context.Context) (err error) {
	if c.reader != nil || c.constant != nil {
		return nil
	}
	from := c.handle.origin(c.field)
	if from.part < 0 {
		c.constant = vector.FromValues(c.handle.Source.Schema.Fields[c.field].Type, from.constant).Freeze()
		return nil
	}
	if from.retyped || from.stored.Type.IsNested() {
		if c.cast, err = newConversion(c.handle.decodedType(c.field, from), c.handle.Source.Schema.Fields[c.field].Type); err != nil {
			return c.blame(err)
		}
	}
	if from.partial {
		if rest := c.handle.remainder(c.field, from); rest != nil {
			c.rest = newCompletion(rest, c.field)
		}
	}
	if c.column, err = c.handle.column(ctx, c.field, from); err == nil {
		c.reader = c.column.Reader()
	}
	return err
}

func (c *Cursor) blame(err error) error {
	return fmt.Errorf("%s: column %q has changed its type: %w", c.handle.Name, c.handle.Source.Schema.Fields[c.field].Name, err)
}

// Started reports whether c has read from its file.
func (c *Cursor) Started() bool { return c.reader != nil }

// Holds reports whether a row can be had without reading.
func (c *Cursor) Holds(row int64) bool {
	return c.constant != nil || row >= c.page.From && row < c.page.To
}

// PageAround returns the rows around one that can be read without copying.
func (c *Cursor) PageAround(ctx context.Context, row int64) (rowset.Range, error) {
	switch err := c.open(ctx); {
	case err != nil || c.constant != nil:
		return rowset.Range{To: c.handle.Rows}, err
	case c.Holds(row):
		return c.page, nil
	default:
		return c.column.PageAround(ctx, row)
	}
}

// Read returns the given rows of window, counted from its start and in order, or all of it if rows is nil.
// Only pages that hold such a row are decoded. The result is valid until the next call.
func (c *Cursor) Read(ctx context.Context, window rowset.Range, rows []int32) (*vector.Vector, error) {
	if err := c.open(ctx); err != nil {
		return nil, err
	}
	if c.constant != nil {
		n := len(rows)
		if rows == nil {
			n = int(window.Len())
		}
		c.taken.Repeat(c.constant, n)
		return &c.taken, nil
	}
	v, err := c.readStored(ctx, window, rows)
	if err != nil {
		return nil, err
	}
	if c.cast != nil {
		if v, err = c.cast.apply(v); err != nil {
			return nil, c.blame(err)
		}
	}
	if c.rest != nil {
		return c.rest.apply(ctx, v, window, rows)
	}
	return v, nil
}

func (c *Cursor) load(ctx context.Context, row int64) (_ *vector.Vector, err error) {
	var page keptPage
	var rows rowset.Range
	if cached, ok := c.reader.(*cachedReader); ok {
		page, rows, err = cached.narrowPage(ctx, row)
		c.widener = &cached.widener
	} else {
		page.values, rows, err = c.reader.Page(ctx, row)
	}
	if c.coded = page.dictionary; rows != c.page {
		c.page, c.Decoded = rows, c.Decoded+rows.Len()
	}
	return page.values, err
}

func (c *Cursor) readStored(ctx context.Context, window rowset.Range, rows []int32) (*vector.Vector, error) {
	if rows == nil {
		page, err := c.load(ctx, window.From)
		if err != nil {
			return nil, err
		}
		if window.To <= c.page.To {
			c.view.View(page, int(window.From-c.page.From), int(window.To-c.page.From))
			return c.widener.widen(&c.view, c.coded), nil
		}
		c.all = vector.Sequence(c.all, 0, int(window.Len()))
		rows = c.all
	}
	c.joined.Reset(vector.Int8, 0)
	for {
		page, err := c.load(ctx, window.From+int64(rows[0]))
		if err != nil {
			return nil, err
		}
		inPage := len(rows)
		if window.From+int64(rows[inPage-1]) >= c.page.To {
			inPage = sort.Search(inPage, func(i int) bool { return window.From+int64(rows[i]) >= c.page.To })
		}
		c.take(page, int(window.From-c.page.From), rows[:inPage])
		taken := c.widener.widen(&c.taken, c.coded)
		if rows = rows[inPage:]; len(rows) == 0 && c.joined.Len == 0 {
			return taken, nil
		}
		if c.joined.Append(taken, &c.scratch); len(rows) == 0 {
			return &c.joined, nil
		}
	}
}

// take picks rows that are counted from offset in the page, which may lie before its start.
func (c *Cursor) take(page *vector.Vector, offset int, rows []int32) {
	if offset >= 0 {
		c.view.View(page, offset, page.Len)
		c.taken.Take(&c.view, rows)
		return
	}
	c.shifted = vector.Resize(c.shifted, len(rows))
	for i, row := range rows {
		c.shifted[i] = row + int32(offset)
	}
	c.taken.Take(page, c.shifted)
}
