package scan

import (
	"slices"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// rank is the best that some rows can be in the first field of a TopK's order. The zero rank is the best of all.
type rank struct {
	bound   types.Value
	allNull bool
}

func (o *Order) rankOf(stats predicate.Stats) rank {
	switch {
	case o.NullsFirst && !stats.NoNulls:
		return rank{}
	case stats.AllNull:
		return rank{allNull: true}
	case o.Descending:
		return rank{bound: stats.Max}
	default:
		return rank{bound: stats.Min}
	}
}

// compare puts the better rank first. Ranks only choose what to read next, so they need not be exact.
func (o *Order) compare(a, b rank) int {
	if a.allNull != b.allNull {
		return vector.Bit(a.allNull) - vector.Bit(b.allNull)
	}
	if o.Descending && !a.bound.IsNull() && !b.bound.IsNull() {
		a, b = b, a
	}
	return types.Compare(a.bound, b.bound)
}

// cutInOrder makes a morsel of each page, the most promising first, unless pages have no usable statistics.
func (s *Scan) cutInOrder(f *fileScan, rows rowset.Set) error {
	order := s.request.Order
	field := order.Fields[0]
	sortedBy, err := f.handle.Order(s.ctx)
	if err != nil {
		return err
	}
	if f.fromEnd = f.sortedAs(order, sortedBy); f.fromEnd {
		field = sortedBy[0]
	}
	pages, err := f.handle.Pages(s.ctx, rows, field)
	for _, page := range pages {
		m := &morsel{file: f, rows: rows.Clip(page.Rows), rank: f.rank}
		if field == order.Fields[0] {
			m.rank = order.rankOf(page.Stats)
		}
		f.morsels = append(f.morsels, m)
	}
	switch {
	case len(pages) == 0:
		f.fromEnd = false
	case !f.fromEnd:
		slices.SortStableFunc(f.morsels, func(a, b *morsel) int { return order.compare(a.rank, b.rank) })
	case order.Descending:
		slices.Reverse(f.morsels)
	}
	return err
}

// sortedAs reports whether f's rows, read forwards or backwards, are in the whole order of a TopK.
func (f *fileScan) sortedAs(order *Order, sortedBy []int) bool {
	stored := slices.DeleteFunc(slices.Clone(order.Fields), func(field int) bool { return !f.Stores(field) })
	for i, field := range stored {
		if i == len(sortedBy) {
			return order.Rows > 0 && len(f.Source.Key) > 0 // No two rows tie on a whole primary key.
		}
		nullsAgree := order.NullsFirst != order.Descending || f.Stats(field).NoNulls
		if field != sortedBy[i] || !nullsAgree || f.Source.Schema.Fields[field].Type.IsFloat() {
			return false
		}
	}
	return order.Rows > 0 && len(sortedBy) > 0
}
