package datafile

import (
	"context"
	"sort"
	"sync/atomic"
	"unsafe"

	"github.com/tarnlake/tarn/internal/cache"
	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
)

// cachedColumn is a column of a [cachedFile]. The bounds and statistics of its pages are kept by row group.
type cachedColumn struct {
	file   *cachedFile
	name   string
	kind   types.Type
	id     string
	stored format.Lazy[format.Column]

	groups format.Lazy[[]Page]
	bounds atomic.Pointer[[]rowset.Range] // Of the pages of the last row group that was asked about.
}

func (c *cachedColumn) open() (format.Column, error) {
	return c.stored.Get(func() (format.Column, error) {
		file, err := c.file.stored.Get(c.file.open)
		if err != nil {
			return nil, err
		}
		return file.Column(c.name, c.kind)
	})
}

func (c *cachedColumn) Close() {
	if column, ok := c.stored.Loaded(); ok {
		column.Close()
	}
}

func (c *cachedColumn) key(kind cache.Kind, at int64) cache.Key {
	return cache.Key{Kind: kind, File: c.file.path, Of: c.id, At: at}
}

type stretchLister = func(format.Column, context.Context, rowset.Set, format.Visit) error

// stretches returns all that list visits of some rows.
func (c *cachedColumn) stretches(ctx context.Context, fact int64, rows rowset.Range, list stretchLister) ([]Page, error) {
	return cache.Load(ctx, c.file.cache, c.key(cache.Metadata, fact), func() (all []Page, cost cache.Cost, err error) {
		column, err := c.open()
		if err == nil {
			err = list(column, ctx, rowset.Set{rows}, func(rows rowset.Range, stats predicate.Stats) {
				all = append(all, Page{rows, stats})
				cost.Bytes += int64(len(stats.Min.Str) + len(stats.Max.Str))
			})
		}
		cost.Bytes += int64(cap(all)) * int64(unsafe.Sizeof(Page{}))
		return all, cost, err
	})
}

func (c *cachedColumn) rowGroups(ctx context.Context) ([]Page, error) {
	return c.groups.Get(func() ([]Page, error) {
		return c.stretches(ctx, rowGroupsFact, rowset.Range{To: c.file.rows}, format.Column.RowGroups)
	})
}

// eachAmong visits the stretches that hold any of rows.
func eachAmong(stretches []Page, rows rowset.Set, visit func(*Page) error) error {
	if len(rows) == 0 {
		return nil
	}
	span := rows.Span()
	first := sort.Search(len(stretches), func(i int) bool { return stretches[i].Rows.To > span.From })
	for i := first; i < len(stretches) && stretches[i].Rows.From < span.To; i++ {
		if rows.Overlaps(stretches[i].Rows) {
			if err := visit(&stretches[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func visiting(visit format.Visit) func(*Page) error {
	return func(p *Page) error {
		visit(p.Rows, p.Stats)
		return nil
	}
}

func (c *cachedColumn) RowGroups(ctx context.Context, rows rowset.Set, visit format.Visit) error {
	groups, err := c.rowGroups(ctx)
	if err != nil {
		return err
	}
	return eachAmong(groups, rows, visiting(visit))
}

func (c *cachedColumn) Pages(ctx context.Context, rows rowset.Set, visit format.Visit) error {
	groups, err := c.rowGroups(ctx)
	if err != nil {
		return err
	}
	return eachAmong(groups, rows, func(group *Page) error {
		pages, err := c.pagesOf(ctx, group)
		if err != nil {
			return err
		}
		return eachAmong(pages, rows, visiting(visit))
	})
}

func (c *cachedColumn) pagesOf(ctx context.Context, group *Page) ([]Page, error) {
	return c.stretches(ctx, firstPageStatsFact-group.Rows.From, group.Rows, format.Column.Pages)
}

func (c *cachedColumn) allPages(ctx context.Context) (all []Page, _ error) {
	groups, err := c.rowGroups(ctx)
	if len(groups) == 1 {
		return c.pagesOf(ctx, &groups[0])
	}
	for i := 0; i < len(groups) && err == nil; i++ {
		var pages []Page
		pages, err = c.pagesOf(ctx, &groups[i])
		all = append(all, pages...)
	}
	return all, err
}

func (c *cachedColumn) PageAround(ctx context.Context, row int64) (rowset.Range, error) {
	known := c.bounds.Load()
	if known == nil || row < (*known)[0].From || row >= (*known)[len(*known)-1].To {
		var err error
		if known, err = c.boundsAround(ctx, row); err != nil {
			return rowset.Range{}, err
		}
		c.bounds.Store(known)
	}
	pages := *known
	return pages[sort.Search(len(pages), func(i int) bool { return pages[i].To > row })], nil
}

// boundsAround returns the pages of the row group that holds a row.
func (c *cachedColumn) boundsAround(ctx context.Context, row int64) (*[]rowset.Range, error) {
	if first, ok := cache.Get[*[]rowset.Range](c.file.cache, c.key(cache.Metadata, 0)); ok && row < (*first)[len(*first)-1].To {
		return first, nil // Most files have one row group.
	}
	groups, err := c.rowGroups(ctx)
	if err != nil {
		return nil, err
	}
	group := groups[sort.Search(len(groups), func(i int) bool { return groups[i].Rows.To > row })].Rows
	return cache.Load(ctx, c.file.cache, c.key(cache.Metadata, group.From), func() (*[]rowset.Range, cache.Cost, error) {
		var pages []rowset.Range
		column, err := c.open()
		for page := (rowset.Range{To: group.From}); err == nil && page.To < group.To; {
			page, err = column.PageAround(ctx, page.To)
			pages = append(pages, page)
		}
		return &pages, cache.Cost{Bytes: 16 * int64(cap(pages))}, err
	})
}

// missing returns those of rows whose pages are not kept.
func (c *cachedColumn) missing(ctx context.Context, rows rowset.Set) (rowset.Set, error) {
	var pages rowset.Set
	for row, left := int64(0), rows; len(left) > 0; left = left.From(row) {
		page, err := c.PageAround(ctx, max(row, left[0].From))
		if err != nil {
			return nil, err
		}
		if row = page.To; !c.file.cache.Has(c.key(cache.Columns, page.From)) {
			pages = pages.Add(page)
		}
	}
	return rows.Intersect(pages), nil
}

func (c *cachedColumn) Extents(ctx context.Context, extents []storage.Range, rows rowset.Set) ([]storage.Range, error) {
	rows, err := c.missing(ctx, rows)
	if len(rows) == 0 {
		return extents, err
	}
	column, err := c.open()
	if err != nil {
		return extents, err
	}
	return column.Extents(ctx, extents, rows)
}

// ProbeBloom asks the file only if a filter could spare it more than that costs.
func (c *cachedColumn) ProbeBloom(ctx context.Context, rows rowset.Set, domain predicate.Domain) (rowset.Set, error) {
	if _, isPoints := domain.Points(maxBloomPoints); !isPoints {
		return rows, nil
	}
	likely, err := judge(ctx, c.Pages, rows, domain, predicate.Some)
	if err == nil {
		likely, err = c.missing(ctx, likely)
	}
	if len(likely) == 0 {
		return rows, err
	}
	column, err := c.open()
	if err != nil {
		return nil, err
	}
	return column.ProbeBloom(ctx, rows, domain)
}

const maxBloomPoints = 1024
