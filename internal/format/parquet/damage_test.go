package parquet_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/format/parquet"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/tabletest"
)

const sampleRows = 40

// readEverything uses a file in every way, and returns the errors.
func readEverything(t *testing.T, dir string, data []byte, rows int, written tabletest.Column) error {
	stored := source(t, dir, data)
	defer stored.Close()
	file, err := parquet.Open(t.Context(), stored, int64(rows))
	if err != nil {
		return err
	}
	defer file.Close()
	column, err := file.Column(written.Name, written.Type)
	if err != nil {
		return err
	}
	defer column.Close()
	all, ignore := rowset.Of(0, int64(rows)), func(rowset.Range, predicate.Stats) {}
	_, bloomErr := column.ProbeBloom(t.Context(), all, predicate.OneOf(written.Values[0]))
	_, extentsErr := column.Extents(t.Context(), nil, all)
	_, readErr := readAll(t, column, rows)
	return errors.Join(bloomErr, extentsErr, readErr, column.RowGroups(t.Context(), all, ignore), column.Pages(t.Context(), all, ignore))
}

// sampleFile is a small file of one column, chosen by a number.
func sampleFile(t testing.TB, number int) ([]byte, tabletest.Column) {
	forms, random := storedForms(), rand.New(rand.NewPCG(uint64(number), 1))
	written := randomColumn(random, forms[number%len(forms)], sampleRows)
	return write(t, tabletest.ParquetLayout{
		Codec: tabletest.Pick(random, codecs...), GroupRows: 25, PageRows: 15,
		PagesV2: random.IntN(2) == 0, NoPageIndexes: random.IntN(2) == 0, BloomFilters: true,
	}, written), written
}

func TestTruncatedFilesAreErrors(t *testing.T) {
	data, written := sampleFile(t, 7)
	dir := t.TempDir()
	for size := 0; size < len(data); size += 3 {
		expectError(t, readEverything(t, dir, data[:size], sampleRows, written), "damaged")
		if size > 4 && size < len(data)-8 {
			expectError(t, readEverything(t, dir, data[size:], sampleRows, written), "damaged")
		}
	}
}

func TestChangedBytesNeverPanic(t *testing.T) {
	dir, failures := t.TempDir(), 0
	for number := range storedForms() {
		data, written := sampleFile(t, number)
		random := rand.New(rand.NewPCG(uint64(number), 2))
		for range 60 {
			changed := slices.Clone(data)
			copy(changed[random.IntN(len(data)):], tabletest.Pick(random, []byte{byte(random.Uint32())}, []byte{0}, []byte{0xFE, 0xFF, 0xFF, 0xFF, 0x07}))
			parquet.AllocatesLittle(t, func() {
				if err := readEverything(t, dir, changed, sampleRows, written); err != nil {
					expectError(t, err, "")
					failures++
				}
			})
		}
	}
	if failures == 0 {
		t.Error("no change was noticed")
	}
}

func TestChangedValuesFailTheChecksum(t *testing.T) {
	_, written := sampleFile(t, 13)
	data := write(t, tabletest.ParquetLayout{Codec: codecs[0]}, written)
	var end int64
	must[[]byte](t)(tabletest.EditFooter(data, func(footer *format.FileMetaData) {
		end = int64(len("PAR1")) + footer.RowGroups[0].Columns[0].MetaData.TotalCompressedSize
	}))
	data[end-1] ^= 1
	expectError(t, readEverything(t, t.TempDir(), data, sampleRows, written), "checksum")
}

func TestImpossibleFootersAreErrors(t *testing.T) {
	type chunk = format.ColumnChunk
	_, written := sampleFile(t, 6)
	data := write(t, tabletest.ParquetLayout{GroupRows: 25, BloomFilters: true}, written)
	for name, edit := range map[string]func(*format.FileMetaData, *chunk){
		"no schema":       func(f *format.FileMetaData, _ *chunk) { f.Schema = f.Schema[:0] },
		"no chunks":       func(f *format.FileMetaData, _ *chunk) { f.RowGroups[1].Columns = []chunk{} },
		"moved rows":      func(f *format.FileMetaData, _ *chunk) { f.RowGroups[0].NumRows--; f.RowGroups[1].NumRows++ },
		"negative rows":   func(f *format.FileMetaData, _ *chunk) { f.RowGroups[0].NumRows, f.RowGroups[1].NumRows = -1, 41 },
		"huge index":      func(_ *format.FileMetaData, c *chunk) { c.OffsetIndexLength = 1<<31 - 1 },
		"negative index":  func(_ *format.FileMetaData, c *chunk) { c.ColumnIndexLength = -1 },
		"bloom elsewhere": func(_ *format.FileMetaData, c *chunk) { c.MetaData.BloomFilterOffset = 1<<63 - 1 },
		"wrong codec":     func(_ *format.FileMetaData, c *chunk) { c.MetaData.Codec = format.Snappy },
		"empty chunk":     func(_ *format.FileMetaData, c *chunk) { c.OffsetIndexOffset, c.MetaData.TotalCompressedSize = 0, 0 },
	} {
		t.Run(name, func(t *testing.T) {
			edited := must[[]byte](t)(tabletest.EditFooter(data, func(f *format.FileMetaData) { edit(f, &f.RowGroups[0].Columns[0]) }))
			parquet.AllocatesLittle(t, func() { expectError(t, readEverything(t, t.TempDir(), edited, sampleRows, written), "damaged") })
		})
	}
}

func FuzzFile(f *testing.F) {
	var columns []tabletest.Column
	for number := range storedForms() {
		data, written := sampleFile(f, number)
		columns = append(columns, written)
		f.Add(data, uint8(number))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte, number uint8) {
		parquet.AllocatesLittle(t, func() {
			if err := readEverything(t, dir, data, sampleRows, columns[int(number)%len(columns)]); err != nil {
				expectError(t, err, "")
			}
		})
	})
}
