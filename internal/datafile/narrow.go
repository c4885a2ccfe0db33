package datafile

import (
	"context"

	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
)

// Narrowing is a rung of the pruning ladder. It returns some of rows, among them all that p accepts.
type Narrowing func(h *Handle, ctx context.Context, rows rowset.Set, p predicate.Predicate) (rowset.Set, error)

// Page is a stretch of rows and what is known of a field in it.
type Page struct {
	Rows  rowset.Range
	Stats predicate.Stats
}

// ByRowGroups uses the statistics of row groups.
func (h *Handle) ByRowGroups(ctx context.Context, rows rowset.Set, p predicate.Predicate) (rowset.Set, error) {
	return h.narrow(ctx, rows, p, func(c format.Column, rows rowset.Set, domain predicate.Domain) (rowset.Set, error) {
		return judge(ctx, c.RowGroups, rows, domain, predicate.Some)
	})
}

// ByBloomFilters uses the bloom filters of row groups.
func (h *Handle) ByBloomFilters(ctx context.Context, rows rowset.Set, p predicate.Predicate) (rowset.Set, error) {
	return h.narrow(ctx, rows, p, func(c format.Column, rows rowset.Set, domain predicate.Domain) (rowset.Set, error) {
		return c.ProbeBloom(ctx, rows, domain)
	})
}

// ByPages uses the statistics of pages.
func (h *Handle) ByPages(ctx context.Context, rows rowset.Set, p predicate.Predicate) (rowset.Set, error) {
	return h.narrow(ctx, rows, p, func(c format.Column, rows rowset.Set, domain predicate.Domain) (rowset.Set, error) {
		return judge(ctx, c.Pages, rows, domain, predicate.Some)
	})
}

// Certain returns those of rows whose field the statistics of pages prove to be in domain.
func (h *Handle) Certain(ctx context.Context, rows rowset.Set, field int, domain predicate.Domain) (rowset.Set, error) {
	column, err := h.trusted(ctx, field)
	if column == nil {
		return nil, err
	}
	return judge(ctx, column.Pages, rows, domain, predicate.All)
}

// Pages lists the pages of a field that hold any of rows, or none if their statistics do not speak for the field.
// They must not be changed.
func (h *Handle) Pages(ctx context.Context, rows rowset.Set, field int) (pages []Page, err error) {
	column, err := h.trusted(ctx, field)
	if column == nil {
		return nil, err
	}
	if kept, ok := column.(*cachedColumn); ok && rows.Len() == h.Rows {
		return kept.allPages(ctx)
	}
	err = column.Pages(ctx, rows, func(rows rowset.Range, stats predicate.Stats) { pages = append(pages, Page{rows, stats}) })
	return pages, err
}

// trusted returns a field's column, or nil unless it is stored as it is read.
func (h *Handle) trusted(ctx context.Context, field int) (format.Column, error) {
	if from := h.origin(field); from.part >= 0 && !from.retyped {
		return h.column(ctx, field, from)
	}
	return nil, nil
}

// judge returns those of rows whose stretch gets at least the given verdict.
func judge(
	ctx context.Context, stretches func(context.Context, rowset.Set, format.Visit) error,
	rows rowset.Set, domain predicate.Domain, least predicate.Verdict,
) (rowset.Set, error) {
	var kept rowset.Set
	err := stretches(ctx, rows, func(stretch rowset.Range, stats predicate.Stats) {
		if domain.Test(stats) >= least {
			kept = kept.Add(stretch)
		}
	})
	return rows.Intersect(kept), err
}

func (h *Handle) narrow(
	ctx context.Context, rows rowset.Set, p predicate.Predicate,
	leaf func(format.Column, rowset.Set, predicate.Domain) (rowset.Set, error),
) (_ rowset.Set, err error) {
	switch {
	case len(rows) == 0:
	case p.Op == predicate.InOp:
		column, err := h.trusted(ctx, p.Column)
		if column == nil {
			return rows, err
		}
		return leaf(column, rows, p.Domain)
	case p.Op == predicate.AndOp:
		for i := 0; i < len(p.Children) && err == nil; i++ {
			rows, err = h.narrow(ctx, rows, p.Children[i], leaf)
		}
	default:
		var either, part rowset.Set
		for i := 0; i < len(p.Children) && err == nil && either.Len() < rows.Len(); i++ {
			part, err = h.narrow(ctx, rows, p.Children[i], leaf)
			either = either.Union(part)
		}
		rows = either
	}
	return rows, err
}
