package parquet

import (
	"context"

	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// Visit is called with stretches of rows, in order, and what is known of their values.
type Visit = func(rows rowset.Range, stats predicate.Stats)

// RowGroups visits the row groups that hold any of rows.
func (c *Column) RowGroups(_ context.Context, rows rowset.Set, visit Visit) error {
	return c.eachChunk(rows, func(k *chunk) error {
		visit(k.rows, c.chunkStats(k))
		return nil
	})
}

func (c *Column) chunkStats(k *chunk) predicate.Stats {
	recorded := &k.meta.MetaData.Statistics
	nulls := recorded.NullCount
	// An absent count decodes as zero, so zero is believed only from a writer that recorded bounds.
	if c.optional && nulls == 0 && recorded.MinValue == nil {
		nulls = -1
	}
	var decoder valueDecoder
	return predicate.Recorded(c.bound(&decoder, recorded.MinValue), c.bound(&decoder, recorded.MaxValue), nulls, k.rows.Len())
}

// Pages visits the pages that hold any of rows. Without a column index, each has its row group's statistics.
func (c *Column) Pages(ctx context.Context, rows rowset.Set, visit Visit) error {
	return c.eachChunk(rows, func(k *chunk) error {
		pages, err := c.pages(ctx, k)
		if err != nil {
			return err
		}
		stats, err := k.stats.get(func() ([]predicate.Stats, error) { return c.pageStats(ctx, k, pages) })
		if err != nil {
			return err
		}
		for i := pageOf(pages, rows[0].From); i < len(pages) && pages[i].rows.From < rows[len(rows)-1].To; i++ {
			if rows.Overlaps(pages[i].rows) {
				visit(pages[i].rows, stats[i])
			}
		}
		return nil
	})
}

func (c *Column) pageStats(ctx context.Context, k *chunk, pages []page) ([]predicate.Stats, error) {
	var index format.ColumnIndex
	if k.meta.ColumnIndexOffset > 0 && k.meta.OffsetIndexOffset > 0 {
		if err := c.file.readIndex(ctx, k.meta.ColumnIndexOffset, k.meta.ColumnIndexLength, &index); err != nil {
			return nil, err
		}
	}
	stats := make([]predicate.Stats, len(pages))
	if len(index.NullPages) != len(pages) || len(index.MinValues) != len(pages) || len(index.MaxValues) != len(pages) {
		vector.Fill(stats, c.chunkStats(k))
		return stats, nil
	}
	var decoder valueDecoder
	for i, p := range pages {
		nulls := int64(-1)
		if len(index.NullCounts) == len(pages) {
			nulls = index.NullCounts[i]
		}
		// Some writers flag a page as all NULL when they merely have no bounds for it, so the count decides.
		var low, high types.Value
		if !index.NullPages[i] {
			low, high = c.bound(&decoder, index.MinValues[i]), c.bound(&decoder, index.MaxValues[i])
		}
		stats[i] = predicate.Recorded(low, high, nulls, p.rows.Len())
	}
	return stats, nil
}

// bound decodes a minimum or maximum. One that cannot be trusted is NULL.
func (c *Column) bound(decoder *valueDecoder, data []byte) types.Value {
	s := c.stored
	switch {
	case len(data) == 0, s.physical == format.Int96:
		return types.Value{}
	case s.logical.Class() == types.BytesClass:
		return types.BytesValue(string(data))
	case s.physical == format.ByteArray, s.size > 0 && len(data) != s.size:
		return types.Value{}
	}
	v, err := decoder.decode(s, format.Plain, data, 1)
	if err != nil {
		return types.Value{}
	}
	return v.Value(0)
}
