package parquet_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	library "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/format/parquet"
	"github.com/tarnlake/tarn/internal/tabletest"
	"github.com/tarnlake/tarn/internal/types"
)

// eachRandomFile writes every stored form under each codec and page version, in otherwise random layouts.
func eachRandomFile(t *testing.T, check func(*testing.T, *parquet.Column, tabletest.Column)) {
	for seed := range 4 * len(codecs) {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		oneIn := func(n int) bool { return random.IntN(n) == 0 }
		rows := tabletest.Pick(random, 1, 70, 300, 700)
		layout := tabletest.ParquetLayout{
			Codec: codecs[seed/2%len(codecs)], PagesV2: seed%2 == 1, Ragged: true,
			GroupRows: tabletest.Pick(random, 0, rows/2+1), PageRows: tabletest.Pick(random, 0, rows/5+1),
			DictionaryBytes: tabletest.Pick[int64](random, 0, 64),
			NoPageIndexes:   oneIn(3), NoStatistics: oneIn(5), BloomFilters: oneIn(2),
		}
		t.Run(fmt.Sprint(seed, layout.Codec), func(t *testing.T) {
			var columns []tabletest.Column
			for _, form := range storedForms() {
				columns = append(columns, randomColumn(random, form, rows))
			}
			t.Logf("%d rows, %+v", rows, layout)
			file := open(t, write(t, layout, columns...), rows)
			for _, written := range columns {
				check(t, openColumn(t, file, written), written)
			}
		})
	}
}

func TestRandomFiles(t *testing.T) {
	eachRandomFile(t, func(t *testing.T, column *parquet.Column, written tabletest.Column) {
		expectValues(t, column, written)
		expectTrueStatistics(t, column, written)
		expectBloomKeepsValues(t, column, written)
	})
}

func TestGoroutinesReadPagesInAnyOrder(t *testing.T) {
	const rows = 2000
	written := randomColumn(rand.New(rand.NewPCG(1, 0)), storedForm{types.Of(types.Varchar), &library.RLEDictionary}, rows)
	layout := tabletest.ParquetLayout{GroupRows: 500, PageRows: 37, DictionaryBytes: 1000}
	column := openColumn(t, open(t, write(t, layout, written), rows), written)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for _, row := range rand.Perm(rows)[:300] {
				reader := column.Reader()
				page, span, err := reader.Page(t.Context(), int64(row))
				if err != nil || page.Value(row-int(span.From)) != written.Values[row] {
					t.Errorf("row %d is wrong (error: %v)", row, err)
				}
				reader.Close()
			}
		})
	}
	group.Wait()
}

func TestDictionaryPagesStayCodes(t *testing.T) {
	written := integers("c", types.Of(types.BigInt), 100, func(row int) int64 { return int64(row % 3) })
	written.Values[70] = types.Value{}
	reader := openColumn(t, open(t, write(t, tabletest.ParquetLayout{PageRows: 50}, written), 100), written).Reader()
	defer reader.Close()
	var ids []uint64
	for _, row := range []int64{0, 50} {
		page, _, err := reader.Page(t.Context(), row)
		if err != nil || page.Dict == nil || page.Dict.Len != 3 {
			t.Fatalf("the page of row %d is not codes into three entries (error: %v)", row, err)
		}
		ids = append(ids, page.Dict.ID)
	}
	if ids[0] == 0 || ids[0] != ids[1] {
		t.Errorf("the pages do not share a frozen dictionary: IDs %v", ids)
	}
}

func TestTimestampsFollowTheUnitOfTheFile(t *testing.T) {
	for _, c := range []struct {
		stored, read int
		want         []int64 // Of -1001, -1, 0 and 1999 stored ticks.
	}{
		{6, 3, []int64{-2, -1, 0, 1}},
		{9, 6, []int64{-2, -1, 0, 1}},
		{3, 6, []int64{-1_001_000, -1000, 0, 1_999_000}},
		{3, 9, []int64{-1_001_000_000, -1_000_000, 0, 1_999_000_000}},
	} {
		stored := integers("c", types.TimestampOf(c.stored), 4, func(row int) int64 { return []int64{-1001, -1, 0, 1999}[row] })
		want := integers("c", types.TimestampOf(c.read), 4, func(row int) int64 { return c.want[row] })
		column := openColumn(t, open(t, write(t, tabletest.ParquetLayout{PageRows: 1, BloomFilters: true}, stored), 4), want)
		expectValues(t, column, want)
		expectTrueStatistics(t, column, want)
		expectBloomKeepsValues(t, column, want)
	}
}

func TestScalarColumnsBesideNestedOnes(t *testing.T) {
	type pair struct{ A, B int32 }
	type record struct {
		List  []pair           `parquet:"list,list"`
		A     int64            `parquet:"A"`
		Map   map[string]int32 `parquet:"map"`
		Empty []int32          `parquet:"repeated"`
		Last  int64            `parquet:"last"`
	}
	var out bytes.Buffer
	if err := library.Write(&out, []record{{List: []pair{{1, 2}, {3, 4}}, A: 5, Last: 6}, {A: 7, Last: 8}}); err != nil {
		t.Fatal(err)
	}
	file := open(t, out.Bytes(), 2)
	for name, first := range map[string]int64{"A": 5, "last": 6} {
		want := integers(name, types.Of(types.BigInt), 2, func(row int) int64 { return first + 2*int64(row) })
		expectValues(t, openColumn(t, file, want), want)
	}
	for _, name := range []string{"list", "map", "repeated", "B"} {
		_, err := file.Column(name, types.Of(types.Int))
		expectError(t, err, name)
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	written := integers("c", types.DecimalOf(9, 2), 10, func(row int) int64 { return int64(row) })
	data := write(t, tabletest.ParquetLayout{}, written)
	file := open(t, data, 10)
	_, err := file.Column("c", types.DecimalOf(9, 3))
	expectError(t, err, "scale 2")
	_, err = file.Column("c", types.Of(types.Varchar))
	expectError(t, err, "cannot be read as STRING")

	lzo := must[[]byte](t)(tabletest.EditFooter(data, func(footer *format.FileMetaData) {
		footer.RowGroups[0].Columns[0].MetaData.Codec = format.LZO
	}))
	_, err = readAll(t, openColumn(t, open(t, lzo, 10), written), 10)
	expectError(t, err, "LZO codec is not supported")

	expectError(t, readEverything(t, t.TempDir(), data, 11, written), "the manifest says 11")
	encrypted := slices.Concat(data[:len(data)-1], []byte("E"))
	expectError(t, readEverything(t, t.TempDir(), encrypted, 10, written), "encrypted")
}

func expectError(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "data.parquet") {
		t.Errorf("got the error %v, want one that names the file and says %q", err, cause)
	}
}
