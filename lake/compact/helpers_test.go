package compact

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/tabletest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

type options = map[string]string

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// fixture is a table under test.
type fixture struct {
	*tabletest.Table
	t    *testing.T
	path storage.Path
}

func at(t *testing.T, location string, storageOptions options) *fixture {
	return &fixture{t: t, path: must(storage.Open(t.Context(), location, storageOptions))}
}

// create makes a table of the BIGINT columns p, k and v, with one bucket unless the options say otherwise.
func create(t *testing.T, spec tabletest.Spec) *fixture {
	f := at(t, t.TempDir(), nil)
	for _, name := range []string{"p", "k", "v"} {
		spec.Columns = append(spec.Columns, types.Field{Name: name, Type: types.Of(types.BigInt)})
	}
	all := options{"bucket": "1"}
	maps.Copy(all, spec.Options)
	spec.Options = all
	f.Table = tabletest.Create(t, f.path.String(), spec)
	return f
}

func keyed(t *testing.T, o options) *fixture {
	return create(t, tabletest.Spec{Key: []string{"k"}, Options: o})
}

func row(p, k, v int) tabletest.Row {
	return tabletest.Row{types.IntValue(int64(p)), types.IntValue(int64(k)), types.IntValue(int64(v))}
}

// rows returns those whose k goes from first up to end.
func rows(first, end, v int) (all []tabletest.Row) {
	for k := first; k < end; k++ {
		all = append(all, row(0, k, v))
	}
	return all
}

func deletion(k int) tabletest.Change {
	return tabletest.Change{Kind: tabletest.Delete, Row: row(0, k, 0)}
}

// copy returns the table's files in a new folder, without its model.
func (f *fixture) copy() *fixture {
	dir := f.t.TempDir()
	check(os.CopyFS(dir, os.DirFS(f.path.String())))
	return at(f.t, dir, nil)
}

func (f *fixture) branch() *snapshot.Branch { return snapshot.Main(f.path) }

func (f *fixture) try(ctx context.Context, request Request) (Summary, error) {
	request.Commit = commit.Options{SoleWriter: true}
	return Table(ctx, f.branch(), request)
}

func (f *fixture) compact(request Request) Summary {
	f.t.Helper()
	summary, err := f.try(f.t.Context(), request)
	if err != nil {
		f.t.Fatal(err)
	}
	return summary
}

func (f *fixture) latest() (*snapshot.Schema, *snapshot.Snapshot) {
	schema, latest, err := f.branch().Latest(f.t.Context())
	check(err)
	return schema, latest
}

func (f *fixture) files() []*snapshot.Entry {
	_, latest := f.latest()
	return must(f.branch().LiveFiles(f.t.Context(), latest, snapshot.Filter{})).Files
}

// shape lists the level and the rows of each file.
func (f *fixture) shape() string {
	var parts []string
	for _, e := range f.files() {
		parts = append(parts, fmt.Sprint(e.File.Level, ":", e.File.Rows))
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}

// read returns the rows that a scan gives.
func (f *fixture) read(view scan.View) (all []tabletest.Row) {
	ctx := f.t.Context()
	table := must(scan.Open(ctx, f.path, "t", view))
	request := scan.Request{Threads: 1, BatchSize: 1000}
	for field := range table.Schema().Fields {
		request.Fields = append(request.Fields, field)
	}
	s := must(must(table.Plan(ctx, scan.Pruning{})).Start(ctx, request))
	defer s.Close()
	for reader := s.Reader(); ; {
		batch := must(reader.Next())
		if batch == nil {
			return all
		}
		all = appendRows(all, batch)
	}
}

func appendRows(all []tabletest.Row, batch *vector.Batch) []tabletest.Row {
	for i := range batch.Len {
		values := make(tabletest.Row, len(batch.Columns))
		for c, column := range batch.Columns {
			values[c] = column.Value(i)
		}
		all = append(all, values)
	}
	return all
}

// stored returns the records in some files, in order.
func (f *fixture) stored(entries ...*snapshot.Entry) (all []tabletest.Row) {
	ctx := f.t.Context()
	schema, _ := f.latest()
	r := must(newTable(ctx, f.branch(), schema, entries)).newRun(Resources{}, nil)
	reader := r.newSpanReader()
	defer reader.close()
	for _, file := range must(r.open(entries)) {
		check(reader.read(ctx, span{file, file.AllRows().Span()}, func() error {
			all = appendRows(all, &reader.batch)
			return nil
		}))
	}
	return all
}

func (f *fixture) wantRows(want []tabletest.Row) {
	f.t.Helper()
	sameRows(f.t, f.read(scan.View{}), want)
}

func sameRows(t *testing.T, got, want []tabletest.Row) {
	t.Helper()
	sorted := func(rows []tabletest.Row) []tabletest.Row {
		return slices.SortedFunc(slices.Values(rows), types.CompareKeys)
	}
	sameOrder(t, sorted(got), sorted(want))
}

func sameOrder(t *testing.T, got, want []tabletest.Row) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if !slices.Equal(got[i], want[i]) {
			t.Fatalf("row %d of %d is %v, want %v of %d", i, len(got), got[i], want[i], len(want))
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// onDisk lists the files under a folder.
func onDisk(dir string) (names []string) {
	check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, strings.TrimPrefix(path, dir))
		}
		return err
	}))
	return names
}

// wantExactVectors makes sure that no vector names a dead file.
func (f *fixture) wantExactVectors() {
	f.t.Helper()
	_, latest := f.latest()
	files := f.files()
	for _, index := range must(f.branch().IndexEntries(f.t.Context(), latest)) {
		for _, v := range index.Vectors {
			if !slices.ContainsFunc(files, func(e *snapshot.Entry) bool { return e.File.Name == v.DataFile }) {
				f.t.Errorf("%s is gone, but has a vector", v.DataFile)
			}
		}
	}
}
