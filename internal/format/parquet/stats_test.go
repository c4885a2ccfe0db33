package parquet_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/tarnlake/tarn/internal/format/parquet"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/tabletest"
	"github.com/tarnlake/tarn/internal/types"
)

type visitor = func(context.Context, rowset.Set, parquet.Visit) error

// expectTrueStatistics checks that statistics cover every row and rule out no value that is there.
func expectTrueStatistics(t *testing.T, column *parquet.Column, written tabletest.Column) {
	t.Helper()
	for level, each := range map[string]visitor{"row group": column.RowGroups, "page": column.Pages} {
		var next int64
		err := each(t.Context(), rowset.Of(0, int64(len(written.Values))), func(rows rowset.Range, stats predicate.Stats) {
			if rows.From != next {
				t.Errorf("%s: a %s starts at row %d, want %d", written.Name, level, rows.From, next)
			}
			next = rows.To
			for _, v := range written.Values[rows.From:rows.To] {
				if predicate.OneOf(v).Test(stats) == predicate.None {
					t.Errorf("%s: the %s %v holds %v, but its statistics are %+v", written.Name, level, rows, v, stats)
					return
				}
			}
		})
		if err != nil || next != int64(len(written.Values)) {
			t.Errorf("%s: the last %s ends at row %d (error: %v)", written.Name, level, next, err)
		}
	}
}

func expectBloomKeepsValues(t *testing.T, column *parquet.Column, written tabletest.Column) {
	t.Helper()
	for row := 0; row < len(written.Values); row += len(written.Values)/8 + 1 {
		one := rowset.Of(int64(row), int64(row)+1)
		kept, err := column.ProbeBloom(t.Context(), one, predicate.OneOf(written.Values[row]))
		if err != nil || !slices.Equal(kept, one) {
			t.Errorf("%s: the bloom filter lacks row %d, %v (error: %v)", written.Name, row, written.Values[row], err)
			return
		}
	}
}

func TestStatisticsNarrowRows(t *testing.T) {
	written := integers("c", types.Of(types.Int), 1000, func(row int) int64 { return int64(row) })
	clear(written.Values[700:750])
	for _, c := range []struct {
		name         string
		layout       tabletest.ParquetLayout
		domain       predicate.Domain
		groups, page rowset.Set
	}{
		{"value", tabletest.ParquetLayout{}, predicate.OneOf(types.IntValue(260)), rowset.Of(250, 500), rowset.Of(250, 300)},
		{"null", tabletest.ParquetLayout{}, predicate.OnlyNull(), rowset.Of(500, 750), rowset.Of(700, 750)},
		{"absent", tabletest.ParquetLayout{}, predicate.Above(types.IntValue(999)), nil, nil},
		{"no index", tabletest.ParquetLayout{NoPageIndexes: true}, predicate.Below(types.IntValue(1)), rowset.Of(0, 250), rowset.Of(0, 250)},
		{"nothing", tabletest.ParquetLayout{NoStatistics: true}, predicate.OnlyNull(), rowset.Of(0, 1000), rowset.Of(0, 1000)},
	} {
		c.layout.GroupRows, c.layout.PageRows = 250, 50
		column := openColumn(t, open(t, write(t, c.layout, written), 1000), written)
		narrow := func(each visitor) (kept rowset.Set) {
			return must[rowset.Set](t)(kept, each(t.Context(), rowset.Of(0, 1000), func(rows rowset.Range, stats predicate.Stats) {
				if c.domain.Test(stats) != predicate.None {
					kept = kept.Add(rows)
				}
			}))
		}
		if groups, pages := narrow(column.RowGroups), narrow(column.Pages); !slices.Equal(groups, c.groups) || !slices.Equal(pages, c.page) {
			t.Errorf("%s: kept the row groups %v and pages %v, want %v and %v", c.name, groups, pages, c.groups, c.page)
		}
	}
}

func TestNaNIsNeverRuledOut(t *testing.T) {
	written := tabletest.Column{Name: "c", Type: types.Of(types.Double)}
	for _, f := range []float64{math.NaN(), 1, 2, math.NaN(), math.NaN(), math.NaN(), 3, 4} {
		written.Values = append(written.Values, types.FloatValue(f))
	}
	column := openColumn(t, open(t, write(t, tabletest.ParquetLayout{PageRows: 2, BloomFilters: true}, written), 8), written)
	expectTrueStatistics(t, column, written)
	// Another NaN is the same value in SQL, but has other bits.
	written.Values[0] = types.FloatValue(math.Float64frombits(0x7FF8 << 48))
	expectBloomKeepsValues(t, column, written)
}

func TestBloomFiltersDropRowGroups(t *testing.T) {
	for _, columnType := range []types.Type{types.Of(types.Int), types.Of(types.BigInt), types.DecimalOf(30, 4)} {
		// Every row group spans the same range, so only a bloom filter can tell them apart.
		written := integers("c", columnType, 400, func(row int) int64 { return int64(row%100*8 + row/100 - 300) })
		column := openColumn(t, open(t, write(t, tabletest.ParquetLayout{GroupRows: 100, BloomFilters: true}, written), 400), written)
		for _, probes := range []int{1, 12} {
			kept, err := column.ProbeBloom(t.Context(), rowset.Of(0, 400), predicate.OneOf(written.Values[200:200+probes]...))
			if err != nil || !slices.Equal(kept, rowset.Of(200, 300)) {
				t.Errorf("%s, %d values: kept %v, want only the third row group (error: %v)", columnType, probes, kept, err)
			}
		}
	}
}

func TestExtentsAreWhatAReadTakes(t *testing.T) {
	written := integers("c", types.Of(types.BigInt), 40_000, func(row int) int64 { return int64(row) * 7919 % 1009 })
	data := write(t, tabletest.ParquetLayout{GroupRows: 20_000, PageRows: 1000}, written)
	column := openColumn(t, open(t, data, 40_000), written)
	extents := must[[]storage.Range](t)(column.Extents(t.Context(), nil, rowset.Of(1500, 2500)))
	if len(extents) != 3 {
		t.Fatalf("got %v, want a dictionary and two pages", extents)
	}
	var counters storage.Counters
	reader := column.Reader()
	defer reader.Close()
	for _, row := range []int64{1500, 1999, 2499} {
		if _, _, err := reader.Page(storage.WithCounters(t.Context(), &counters), row); err != nil {
			t.Fatal(err)
		}
	}
	if got, want := counters.Bytes.Load(), extents[0].Length+extents[1].Length+extents[2].Length; got != want {
		t.Errorf("read %d bytes, want the %d of the extents", got, want)
	}
}
