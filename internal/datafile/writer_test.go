package datafile_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

var bigint, text = types.Of(types.BigInt), types.Of(types.Varchar)

// newTarget creates an append table with the columns c0, c1 and so on.
func newTarget(t *testing.T, options snapshot.Options, columns ...types.Type) (datafile.Target, string) {
	t.Helper()
	schema := &snapshot.Schema{Options: options, HighestFieldID: len(columns) - 1}
	for i, column := range columns {
		schema.Fields = append(schema.Fields, types.Field{ID: i, Name: fmt.Sprint("c", i), Type: column})
	}
	dir := t.TempDir()
	layout := snapshot.NewLayout(must(storage.Open(t.Context(), dir, nil)), schema)
	return datafile.Target{Place: datafile.Place{Layout: layout, Partition: binaryrow.Encode(nil, nil), TotalBuckets: -1}, Schema: schema}, dir
}

func batchOf(schema *snapshot.Schema, rows int, value func(row, column int) types.Value) *vector.Batch {
	batch := &vector.Batch{Len: rows}
	for column, field := range schema.Fields {
		values := make([]types.Value, rows)
		for row := range values {
			values[row] = value(row, column)
		}
		batch.Columns = append(batch.Columns, vector.FromValues(field.Type, values...))
	}
	return batch
}

func noise(schema *snapshot.Schema, rows int) *vector.Batch {
	random := rand.New(rand.NewPCG(1, 1))
	return batchOf(schema, rows, func(int, int) types.Value { return types.IntValue(random.Int64N(1 << 24)) })
}

func write(ctx context.Context, target datafile.Target, batches ...*vector.Batch) ([]*snapshot.Entry, error) {
	w, err := datafile.NewWriter(target)
	for i := 0; i < len(batches) && err == nil; i++ {
		err = w.Write(ctx, batches[i])
	}
	if err != nil {
		return nil, err
	}
	return w.Close(ctx)
}

// commitFiles creates the table in dir, with some files.
func commitFiles(t *testing.T, dir string, schema *snapshot.Schema, entries []*snapshot.Entry) table {
	t.Helper()
	committer := commit.New(snapshot.Main(must(storage.Open(t.Context(), dir, nil))), commit.Options{SoleWriter: true})
	if err := committer.CreateSchema(t.Context(), schema); err != nil {
		t.Fatal(err)
	}
	must(committer.Commit(t.Context(), commit.Change{Schema: schema, Data: commit.Files{Added: entries}}))
	return openTable(t, dir)
}

func TestFilesRollNearTheTargetSize(t *testing.T) {
	const size, rows = 100 << 10, 100_000
	target, _ := newTarget(t, snapshot.Options{"target-file-size": "100 kb"}, bigint, bigint)
	target.FirstSequence = 7
	entries, next := must(write(t.Context(), target, noise(target.Schema, rows))), int64(7)
	for i, e := range entries {
		if f := e.File; f.MinSequence != next || f.MaxSequence != next+f.Rows-1 || f.Size > size*11/10 || f.Size < size*9/10 && i < len(entries)-1 {
			t.Errorf("file %d has %d bytes and %d rows from %d to %d", i, f.Size, f.Rows, f.MinSequence, f.MaxSequence)
		}
		next += e.File.Rows
	}
	if next != 7+rows {
		t.Errorf("the rows end at %d", next)
	}
}

func TestAFaultAtAnyCallLeavesNoFile(t *testing.T) {
	for failAt, fault := 1, errors.New("fault"); ; failAt++ {
		target, dir := newTarget(t, snapshot.Options{"target-file-size": "8 kb", "file-index.bitmap.columns": "c0"}, bigint)
		target.Budget = memory.NewBudget(1 << 30)
		calls := 0
		ctx := storage.WithHook(t.Context(), func(storage.Call) error {
			if calls++; calls == failAt {
				return fault
			}
			return nil
		})
		entries, err := write(ctx, target, noise(target.Schema, 4000))
		if all := target.Budget.Account("the test"); all.Hold(1<<30) != nil {
			t.Fatalf("call %d: memory is still held", failAt)
		}
		if calls < failAt {
			if len(entries) < 2 {
				t.Errorf("got %d files and %v", len(entries), err)
			}
			return
		}
		_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, _ error) error {
			if !errors.Is(err, fault) || !entry.IsDir() {
				t.Fatalf("call %d: got %v, and %s is left", failAt, err, name)
			}
			return nil
		})
	}
}

func TestAWideTableKeepsToItsBudget(t *testing.T) {
	target, _ := newTarget(t, nil, slices.Repeat([]types.Type{bigint}, 200)...)
	target.Budget = memory.NewBudget(32 << 20)
	entries := must(write(t.Context(), target, slices.Repeat([]*vector.Batch{noise(target.Schema, 2048)}, 12)...))
	if peak := target.Budget.Peak(); len(entries) != 1 || entries[0].File.Rows != 12*2048 || peak < 16<<20 || peak > 48<<20 {
		t.Errorf("got %d files, at a peak of %d bytes", len(entries), peak)
	}
}

func TestStatisticsModes(t *testing.T) {
	s, f, null := types.BytesValue, types.FloatValue, types.Value{}
	double, binary, nan, top := types.Of(types.Double), types.Of(types.Varbinary), types.FloatValue(math.NaN()), "\U0010FFFF"
	for _, c := range []struct {
		mode      string
		t         types.Type
		values    []types.Value
		low, high types.Value
	}{
		{"counts", text, []types.Value{s("a")}, null, null},
		{"FULL", text, []types.Value{s(strings.Repeat("a", 99))}, s(strings.Repeat("a", 99)), s(strings.Repeat("a", 99))},
		{"truncate(2)", text, []types.Value{s("ééé")}, s("éé"), s("éê")},
		{"truncate(2)", text, []types.Value{s("a" + top + "b")}, s("a" + top), s("b")},
		{"truncate(1)", text, []types.Value{s("\uD7FFa")}, s("\uD7FF"), s("\uE000")},
		{"truncate(1)", text, []types.Value{s(top + "a")}, null, null},
		{"truncate(2)", text, []types.Value{s("a\xffb")}, s("a\xff"), s("b")},
		{"truncate(2)", binary, []types.Value{s("\x7f\xff\x00")}, null, null},
		{"full", double, []types.Value{f(1), nan}, f(1), nan},
		{"full", double, []types.Value{nan}, nan, nan},
		{"full", double, []types.Value{f(0)}, f(math.Copysign(0, -1)), f(0)},
	} {
		target, _ := newTarget(t, snapshot.Options{"metadata.stats-mode": "none", "fields.c1.stats-mode": c.mode}, c.t, c.t)
		values := append(c.values, null)
		file := must(write(t.Context(), target, batchOf(target.Schema, len(values), func(row, _ int) types.Value { return values[row] })))[0].File
		got := []types.Value{must(binaryrow.Field(file.ValueStats.Min, 0, c.t)), must(binaryrow.Field(file.ValueStats.Max, 0, c.t))}
		if types.CompareKeys(got, []types.Value{c.low, c.high}) != 0 || fmt.Sprint(*file.ValueStatsColumns, file.ValueStats.NullCounts) != "[c1] [1]" {
			t.Errorf("%s of %v: got %v of %v", c.mode, c.values, got, *file.ValueStatsColumns)
		}
	}
}

func TestLevelsAndChangelogsHaveTheirOwnOptions(t *testing.T) {
	target, _ := newTarget(t, snapshot.Options{
		"metadata.stats-mode.per.level": "0:none, 1:counts", "changelog-file.stats-mode": "none", "metadata.stats-dense-store": "false",
		"file.compression.per.level": "2:lzo",
	}, bigint)
	target.Schema.PrimaryKeys = []string{"c0"}
	one := vector.FromValues(bigint, types.IntValue(1))
	record := &vector.Batch{Columns: []*vector.Vector{one, one, one}, Len: 1}
	for want, set := range map[string]func(*datafile.Target){
		"data -1 true": func(*datafile.Target) {}, "data 0 true": func(t *datafile.Target) { t.Level = 1 },
		"data 0 false":      func(t *datafile.Target) { t.Level = 3 },
		"changelog -1 true": func(t *datafile.Target) { t.Level, t.Changelog = 3, true },
	} {
		changed := target
		set(&changed)
		f := must(write(t.Context(), changed, record))[0].File
		prefix, _, _ := strings.Cut(f.Name, "-")
		if got := fmt.Sprint(prefix, " ", f.ValueStats.NullCounts[0], f.ValueStats.Column(0, bigint, 1).Min.IsNull()); got != want || *f.Retractions != 1 {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if _, err := write(t.Context(), target, record, record); err == nil || !strings.Contains(err.Error(), "order") {
		t.Errorf("a repeated key: got %v", err)
	}
	target.Level = 2
	if _, err := datafile.NewWriter(target); err == nil || !strings.Contains(err.Error(), "lzo") {
		t.Errorf("an unknown codec: got %v", err)
	}
}

func TestReindexFollowsTheOptions(t *testing.T) {
	const rows = 50_000
	target, dir := newTarget(t, snapshot.Options{}, bigint)
	numbers := batchOf(target.Schema, rows, func(row, _ int) types.Value { return types.IntValue(int64(row)) })
	tb := commitFiles(t, dir, target.Schema, must(write(t.Context(), target, numbers)))
	tb.schema.Options["file-index.bitmap.columns"] = "c0"
	indexed := must(tb.open(t, tb.entries[0]).Reindex(t.Context(), nil))
	h, counters := tb.open(t, indexed), new(storage.Counters)
	found := must(h.ByFileIndex(storage.WithCounters(t.Context(), counters), h.AllRows(), predicate.In(0, predicate.OneOf(types.IntValue(30_000)))))
	// The index has 16 bytes a row, of which a search reads a part.
	if found.Len() != 1 || found[0].From != 30_000 || counters.Bytes.Load() > 8*rows {
		t.Errorf("found %v in %d bytes", found, counters.Bytes.Load())
	}
	if again := must(h.Reindex(t.Context(), nil)); again != nil {
		t.Error("an index that is up to date was built again")
	}
	delete(tb.schema.Options, "file-index.bitmap.columns")
	if bare := must(h.Reindex(t.Context(), nil)); bare.Identity() != tb.entries[0].Identity() {
		t.Errorf("the index stayed: %v", bare.File.ExtraFiles)
	}
}
