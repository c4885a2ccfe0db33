package datafile

import (
	"context"
	"sort"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/types"
)

// Keys reads the key of a file that is sorted by it. It belongs to one goroutine.
type Keys struct {
	Cursors []Cursor
	handle  *Handle
	fields  []int
}

// Attach points k at a file, which must stay open until k is detached.
func (k *Keys) Attach(h *Handle) { k.attach(h, h.Source.Key) }

func (k *Keys) attach(h *Handle, fields []int) {
	if k.handle, k.fields = h, fields; len(k.Cursors) != len(fields) {
		k.Detach()
		k.Cursors = make([]Cursor, len(fields))
	}
	for i, field := range fields {
		k.Cursors[i].Attach(h, field)
	}
}

// Detach lets go of the file.
func (k *Keys) Detach() {
	for i := range k.Cursors {
		k.Cursors[i].Detach()
	}
}

// Seek returns the first row of within whose key comes after b, or the end of within.
func (k *Keys) Seek(ctx context.Context, within rowset.Range, b Bound) (int64, error) {
	switch {
	case k.handle.First == nil && len(b.Key) == 0: // Only an open end has no key.
		return within.To, nil
	case k.handle.First == nil: // The manifest of an append table has no keys.
	case b.Precedes(k.handle.First):
		return within.From, nil
	case !b.Precedes(k.handle.Last):
		return within.To, nil
	}
	pages, err := k.handle.pagesAround(ctx, k.fields[0], b.Key[0])
	low := min(max(pages.From, within.From), within.To)
	high := max(min(pages.To, within.To), low)
	for low < high && err == nil {
		var order int
		middle := low + (high-low)/2
		if order, err = k.compare(ctx, middle, b.Key); b.precedes(order) {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low, err
}

// compare orders a row's key against a prefix. Later columns are read only to break a tie.
func (k *Keys) compare(ctx context.Context, row int64, prefix []types.Value) (int, error) {
	for i := range prefix {
		v, err := k.Cursors[i].Read(ctx, rowset.Range{From: row, To: row + 1}, nil)
		if err != nil {
			return 0, err
		}
		if order := types.CompareKeys([]types.Value{v.Value(0)}, prefix[i:i+1]); order != 0 {
			return order, nil
		}
	}
	return 0, nil
}

// pagesAround returns rows such that the first key column is below v before them, and above v after them.
func (h *Handle) pagesAround(ctx context.Context, field int, v types.Value) (rowset.Range, error) {
	around := rowset.Range{To: h.Rows}
	if h.Source.Schema.Fields[field].Type.IsFloat() {
		return around, nil
	}
	pages, err := h.keyPages.Get(func() ([]Page, error) { return h.Pages(ctx, h.AllRows(), field) })
	// Cut or missing bounds need not be in order. A search still ends next to a page that is proved to lie outside.
	first := sort.Search(len(pages), func(i int) bool {
		return pages[i].Stats.Max.IsNull() || types.Compare(pages[i].Stats.Max, v) >= 0
	})
	last := sort.Search(len(pages), func(i int) bool {
		return pages[i].Stats.NoNulls && types.Compare(pages[i].Stats.Min, v) > 0
	})
	if first > 0 {
		around.From = pages[first-1].Rows.To
	}
	if last < len(pages) {
		around.To = pages[last].Rows.From
	}
	return around, err
}

// ByKeySearch uses binary search, in a file that has an [Handle.Order].
func (h *Handle) ByKeySearch(ctx context.Context, rows rowset.Set, p predicate.Predicate) (rowset.Set, error) {
	order, err := h.Order(ctx)
	ranges, ok := h.Source.rangesIn(order, p)
	if !ok || len(rows) == 0 {
		return rows, err
	}
	var keys Keys
	keys.attach(h, order)
	defer keys.Detach()
	if rows.Len() <= prefetchedSearch {
		defer h.Prefetch(ctx, order[:1], rows)()
	}
	var found rowset.Set
	rest := rows.Span()
	for _, r := range ranges {
		from, err := keys.Seek(ctx, rest, r.From)
		if err != nil {
			return nil, err
		}
		rest.From = from
		if rest.From, err = keys.Seek(ctx, rest, r.To); err != nil {
			return nil, err
		}
		found = found.Add(rowset.Range{From: from, To: rest.From})
	}
	return rows.Intersect(found), nil
}

// prefetchedSearch is the most rows whose keys are fetched in one round trip, instead of a page per step of a search.
const prefetchedSearch = 1 << 20
