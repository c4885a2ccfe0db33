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
}

// Attach points k at a file, which must stay open until k is detached.
func (k *Keys) Attach(h *Handle) {
	if k.handle = h; len(k.Cursors) != len(h.Source.Key) {
		k.Detach()
		k.Cursors = make([]Cursor, len(h.Source.Key))
	}
	for i, field := range h.Source.Key {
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
	case b.Precedes(k.handle.First):
		return within.From, nil
	case !b.Precedes(k.handle.Last):
		return within.To, nil
	}
	pages, err := k.handle.pagesAround(ctx, b.Key[0])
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
func (h *Handle) pagesAround(ctx context.Context, v types.Value) (rowset.Range, error) {
	around := rowset.Range{To: h.Rows}
	if h.Source.keyTypes[0].IsFloat() {
		return around, nil
	}
	pages, err := h.keyPages.get(func() ([]Page, error) { return h.Pages(ctx, h.AllRows(), h.Source.Key[0]) })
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

// ByKeySearch uses binary search, in a file that is sorted by key.
func (h *Handle) ByKeySearch(ctx context.Context, rows rowset.Set, p predicate.Predicate) (rowset.Set, error) {
	ranges, ok := h.Source.KeyRanges(p)
	if !ok || len(rows) == 0 {
		return rows, nil
	}
	var keys Keys
	keys.Attach(h)
	defer keys.Detach()
	if rows.Len() <= prefetchedSearch {
		defer h.Prefetch(ctx, h.Source.Key[:1], rows)()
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
