// Package formattest tests the readers of data files on the tables that Java wrote.
package formattest

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// Sample is a data file, with what its table says of it.
type Sample struct {
	Table  string
	Data   []byte
	Rows   int64
	Fields []types.Field
}

// Opener opens a file of some format that should have that many rows.
type Opener func(t testing.TB, source *format.Source, rows int64) (format.File, error)

// Must fails the test binary on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Samples returns the files of the tables in the formats database that match a pattern, for a test three folders down.
func Samples(t testing.TB, tables string) (samples []Sample) {
	for _, dir := range Must(filepath.Glob("../../../testdata/warehouse/formats.db/" + tables)) {
		samples = append(samples, samplesOf(t, Must(filepath.Abs(dir)))...)
	}
	if len(samples) == 0 {
		t.Fatal(tables, fs.ErrNotExist)
	}
	return samples
}

func samplesOf(t testing.TB, dir string) (samples []Sample) {
	ctx, table := t.Context(), Must(storage.Open(t.Context(), dir, nil))
	branch := snapshot.Main(table)
	schema, latest, err := branch.Latest(ctx)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range Must(branch.LiveFiles(ctx, latest, snapshot.Filter{})).Files {
		path := Must(snapshot.NewLayout(table, schema).DataFile(entry))
		fields := Must(branch.Schema(ctx, entry.File.SchemaID)).Fields
		samples = append(samples, Sample{filepath.Base(dir), Must(os.ReadFile(path.String())), entry.File.Rows, fields})
	}
	return samples
}

// Read returns every value of a column, by reading its pages in order.
func Read(t testing.TB, column format.Column, rows int64) (values []types.Value, err error) {
	reader := column.Reader()
	defer reader.Close()
	for int64(len(values)) < rows {
		page, _, err := reader.Page(t.Context(), int64(len(values)))
		if err != nil {
			return nil, err
		}
		for i := range page.Len {
			values = append(values, page.Value(i))
		}
	}
	return values, nil
}

// Use asks everything of data, as if it were the sample. Errors must name the file, and memory must stay small.
func (s Sample) Use(t testing.TB, open Opener, data []byte) (err error) {
	const name = "the-file"
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(allocated)
	before := allocated[0].Value.Uint64()
	file, err := open(t, format.SourceOf(name, data), s.Rows)
	for i := 0; i < len(s.Fields) && err == nil; i++ {
		err = s.useColumn(t, file, s.Fields[i])
	}
	if err != nil && !strings.HasPrefix(err.Error(), name) {
		t.Errorf("%s: the error does not name the file: %v", s.Table, err)
	}
	metrics.Read(allocated)
	if grown := allocated[0].Value.Uint64() - before; grown > 2*format.MaxBlock {
		t.Errorf("%s: allocated %d MiB", s.Table, grown>>20)
	}
	return err
}

func (s Sample) useColumn(t testing.TB, file format.File, field types.Field) error {
	column, err := file.Column(field.Name, field.Type)
	if err != nil {
		return err
	}
	defer column.Close()
	ctx, all, ignore := t.Context(), rowset.Of(0, s.Rows), func(rowset.Range, predicate.Stats) {}
	reader := column.Reader()
	defer reader.Close()
	file.RowBytes(field.Name)
	_, bloomErr := column.ProbeBloom(ctx, all, predicate.OneOf(types.IntValue(1)))
	_, err = column.Extents(ctx, nil, all)
	for row := s.Rows - 1; row >= 0 && err == nil; {
		page, rows, pageErr := reader.Page(ctx, row)
		if err, row = pageErr, rows.From-1; err == nil {
			page.Value(page.Len - 1)
		}
	}
	return errors.Join(err, bloomErr, column.RowGroups(ctx, all, ignore), column.Pages(ctx, all, ignore))
}

// CheckDamage cuts samples short, which must be noticed, and changes their bytes, which must do no harm.
func CheckDamage(t *testing.T, samples []Sample, open Opener) {
	random, noticed := rand.New(rand.NewPCG(1, 2)), 0
	for _, s := range samples {
		if err := s.Use(t, open, s.Data); err != nil {
			t.Fatal(s.Table, err)
		}
		for range 20 {
			at := random.IntN(len(s.Data))
			if s.Use(t, open, s.Data[:at]) == nil {
				t.Errorf("%s: a cut after %d bytes went unnoticed", s.Table, at)
			}
			changed := slices.Clone(s.Data)
			copy(changed[at:], [][]byte{{byte(random.Uint32())}, {0}, {0xFE, 0xFF, 0xFF, 0xFF, 0x07}}[random.IntN(3)])
			if s.Use(t, open, changed) != nil {
				noticed++
			}
		}
	}
	if noticed == 0 {
		t.Error("no change was noticed")
	}
}

// CheckSeeking reads pages in a random order, with two readers, and compares them with a reading in order.
func CheckSeeking(t *testing.T, samples []Sample, open Opener) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, s := range samples {
		file := Must(open(t, format.SourceOf(s.Table, s.Data), s.Rows))
		for _, field := range s.Fields {
			column := Must(file.Column(field.Name, field.Type))
			want, readers := Must(Read(t, column, s.Rows)), []format.Reader{column.Reader(), column.Reader()}
			for range 30 {
				row := random.Int64N(s.Rows)
				page, rows, err := readers[random.IntN(2)].Page(t.Context(), row)
				if err != nil || rows != Must(column.PageAround(t.Context(), row)) || page.Value(int(row-rows.From)) != want[row] {
					t.Fatalf("%s.%s: row %d, in the page %v, is not %v: %v", s.Table, field.Name, row, rows, want[row], err)
				}
			}
		}
	}
}

// Fuzz changes the samples freely.
func Fuzz(f *testing.F, samples []Sample, open Opener) {
	for i, s := range samples {
		f.Add(s.Data, uint8(i))
	}
	f.Fuzz(func(t *testing.T, data []byte, i uint8) { _ = samples[int(i)%len(samples)].Use(t, open, data) })
}
