package write_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lake/write"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// row has the columns p, k and v.
type row [3]int64

var bigint = types.Of(types.BigInt)

// newTable takes lists that are separated by spaces.
func newTable(t *testing.T, key, partition, options string, change ...func(*snapshot.Schema)) write.Table {
	t.Helper()
	schema := &snapshot.Schema{
		PrimaryKeys: strings.Fields(key), PartitionKeys: strings.Fields(partition), Options: snapshot.Options{}, HighestFieldID: 2,
	}
	for i, name := range []string{"p", "k", "v"} {
		schema.Fields = append(schema.Fields, types.Field{ID: i, Name: name, Type: bigint})
		schema.Fields[i].Type.NotNull = slices.Contains(schema.PrimaryKeys, name)
	}
	for option := range strings.FieldsSeq(options) {
		name, value, _ := strings.Cut(option, "=")
		schema.Options[name] = value
	}
	for _, apply := range change {
		apply(schema)
	}
	path := must(storage.Open(t.Context(), t.TempDir(), nil))
	if err := commit.New(snapshot.Main(path), commit.Options{}).CreateSchema(t.Context(), schema); err != nil {
		t.Fatal(err)
	}
	return write.Table{Path: path, Name: "t", Threads: 3}
}

func batchOf(rows ...row) *vector.Batch {
	batch := &vector.Batch{Columns: vector.NewVectors(3), Len: len(rows)}
	for c, column := range batch.Columns {
		column.Reset(vector.Int64, len(rows))
		for i, r := range rows {
			vector.Values[int64](column)[i] = r[c]
		}
	}
	return batch
}

// start returns a writer that has been given some rows.
func start(t *testing.T, table write.Table, rows ...row) *write.Writer {
	t.Helper()
	w := must(table.Open(t.Context(), write.Job{}))
	t.Cleanup(func() { w.Close(context.Background()) })
	if err := w.Write(t.Context(), 0, 0, batchOf(rows...)); err != nil {
		t.Fatal(err)
	}
	return w
}

func insert(t *testing.T, table write.Table, rows ...row) {
	t.Helper()
	must(start(t, table, rows...).Commit(t.Context()))
}

// read returns the rows in the order of their files.
func read(t *testing.T, table write.Table) (rows []row) {
	t.Helper()
	plan := must(must(scan.Open(t.Context(), table.Path, "t", scan.View{})).Plan(t.Context(), scan.Pruning{}))
	running := must(plan.Start(t.Context(), scan.Request{Fields: []int{0, 1, 2}, Threads: 1, BatchSize: 4096}))
	defer running.Close()
	reader := running.Reader()
	for batch := must(reader.Next()); batch != nil; batch = must(reader.Next()) {
		for i := range batch.Len {
			rows = append(rows, row{batch.Columns[0].Value(i).Int64(), batch.Columns[1].Value(i).Int64(), batch.Columns[2].Value(i).Int64()})
		}
	}
	return rows
}

func byValues(a, b row) int { return slices.Compare(a[:], b[:]) }

func expectRows(t *testing.T, table write.Table, want ...row) {
	t.Helper()
	got := read(t, table)
	slices.SortFunc(got, byValues)
	if want = slices.SortedFunc(slices.Values(want), byValues); !slices.Equal(got, want) {
		t.Errorf("got %d rows %v, want %d rows %v", len(got), got[:min(len(got), 9)], len(want), want[:min(len(want), 9)])
	}
}

func countFiles(table write.Table, prefix string) (count int) {
	_ = filepath.WalkDir(table.Path.String(), func(_ string, entry fs.DirEntry, _ error) error {
		count += vector.Bit(!entry.IsDir() && strings.HasPrefix(entry.Name(), prefix))
		return nil
	})
	return count
}

func alter(t *testing.T, table write.Table, change func(*snapshot.Schema)) {
	t.Helper()
	schema, _, _ := snapshot.Main(table.Path).Latest(t.Context())
	schema = schema.Clone()
	schema.ID++
	change(schema)
	if err := commit.New(snapshot.Main(table.Path), commit.Options{}).CreateSchema(t.Context(), schema); err != nil {
		t.Fatal(err)
	}
}

// writeShuffled has workers write pieces of rows at once, in any order.
func writeShuffled(t *testing.T, table write.Table, rows []row) {
	t.Helper()
	const piece = 1000
	order := rand.New(rand.NewPCG(1, 2)).Perm(len(rows) / piece)
	must(table.Write(t.Context(), write.Job{}, func(w *write.Writer) error {
		var all sync.WaitGroup
		failures := make([]error, table.Threads)
		for worker := range failures {
			all.Go(func() {
				for i := worker; i < len(order) && failures[worker] == nil; i += len(failures) {
					failures[worker] = w.Write(t.Context(), worker, int64(order[i])<<32, batchOf(rows[order[i]*piece:][:piece]...))
				}
			})
		}
		all.Wait()
		return errors.Join(failures...)
	}))
}

func TestLaterPlacesWinAcrossWorkersAndSpills(t *testing.T) {
	t.Parallel()
	rows, random := make([]row, 120_000), rand.New(rand.NewPCG(3, 4))
	for i := range rows {
		// One key has records enough to span slices.
		if rows[i] = (row{0, 7, int64(i)}); i%3 == 0 {
			rows[i] = row{random.Int64N(3), random.Int64N(4000), int64(i)}
		}
	}
	for options, merge := range map[string]func(old, next int64) int64{
		"bucket=2 changelog-producer=input":                                 func(_, next int64) int64 { return next },
		"dynamic-bucket.target-row-num=1500 merge-engine=first-row":         func(old, _ int64) int64 { return old },
		"bucket=1 merge-engine=aggregation fields.v.aggregate-function=sum": func(old, next int64) int64 { return old + next },
	} {
		want := map[[2]int64]row{}
		for _, r := range rows {
			if old, seen := want[[2]int64(r[:2])]; seen {
				r[2] = merge(old[2], r[2])
			}
			want[[2]int64(r[:2])] = r
		}
		table := newTable(t, "p k", "p", options)
		table.Budget = memory.NewBudget(4 << 20)
		writeShuffled(t, table, rows)
		expectRows(t, table, slices.Collect(maps.Values(want))...)
		_, latest, _ := snapshot.Main(table.Path).Latest(t.Context())
		if strings.Contains(options, "input") && *latest.ChangelogRecords != int64(len(rows)) || table.Budget.Used() != 0 {
			t.Errorf("%s: the changelog has %v records, and %d bytes are held", options, latest.ChangelogRecords, table.Budget.Used())
		}
	}
}

func TestAppendTablesKeepTheirOrder(t *testing.T) {
	t.Parallel()
	rows := make([]row, 20_000)
	for i := range rows {
		rows[i] = row{0, int64(i * 7919 % 100), int64(i)}
	}
	bucketed, sorted := newTable(t, "", "", "bucket=1 bucket-key=k"), newTable(t, "", "", "tarn.duplicate-key=k")
	writeShuffled(t, bucketed, rows)
	writeShuffled(t, sorted, rows)
	if !slices.Equal(read(t, bucketed), rows) || !slices.Equal(read(t, sorted), slices.SortedFunc(slices.Values(rows), byValues)) {
		t.Error("the rows are not in order")
	}
}

func TestManyPartitionsNeedFewFilesAndLittleMemory(t *testing.T) {
	t.Parallel()
	const partitions, limit = 60, 8 << 20
	rows := make([]row, 30_000)
	for i := range rows {
		rows[i] = row{int64(i % partitions), int64(i), 0}
	}
	table := newTable(t, "", "p", "")
	table.Budget = memory.NewBudget(limit)
	writeShuffled(t, table, rows)
	if expectRows(t, table, rows...); countFiles(table, "data-") > partitions+table.Threads || table.Budget.Peak() > limit {
		t.Errorf("wrote %d files in %d bytes", countFiles(table, "data-"), table.Budget.Peak())
	}
}

func TestTheLaterCommitWins(t *testing.T) {
	t.Parallel()
	// The rival takes bucket 0 for key 2, and so sends key 1 elsewhere.
	for _, options := range []string{"bucket=1", "bucket=1 deletion-vectors.enabled=true", "dynamic-bucket.target-row-num=1"} {
		table := newTable(t, "k", "", options)
		slow := start(t, table, row{0, 1, 1}, row{0, 3, 1})
		insert(t, table, row{0, 2, 2}, row{0, 1, 2}, row{0, 1, 3})
		must(slow.Commit(t.Context()))
		insert(t, table, row{0, 3, 4}, row{0, 2, 4})
		expectRows(t, table, row{0, 1, 1}, row{0, 2, 4}, row{0, 3, 4})
	}
}

func TestALostRaceRewritesOnlyWhatItMust(t *testing.T) {
	t.Parallel()
	for size, wantFiles := range map[int]int{2: 2, 5000: 1} {
		table, rows := newTable(t, "k", "", ""), make([]row, size)
		for i := range rows {
			rows[i] = row{0, int64(i), 1}
		}
		created := 0
		var rival sync.Once
		ctx := storage.WithHook(t.Context(), func(call storage.Call) error {
			if call.Op == storage.OpCreate && !call.Done && strings.HasPrefix(call.Path.Base(), "data-") {
				created++
				rival.Do(func() { insert(t, table, row{0, 9999, 2}, row{0, 1, 2}) })
			}
			return nil
		})
		must(start(t, table, rows...).Commit(ctx))
		if expectRows(t, table, append(rows, row{0, 9999, 2})...); created != wantFiles || countFiles(table, "data-") != 2 {
			t.Errorf("%d rows were written %d times, and there are %d files", size, created, countFiles(table, "data-"))
		}
	}
}

func TestAnAlteredTable(t *testing.T) {
	t.Parallel()
	table := newTable(t, "k", "", "bucket=1")
	harmless, stale := start(t, table, row{0, 1, 1}), start(t, table, row{0, 2, 1})
	alter(t, table, func(s *snapshot.Schema) { s.Fields[2].Name = "w" })
	must(harmless.Commit(t.Context()))
	alter(t, table, func(s *snapshot.Schema) { s.Options["bucket"] = "2" })
	if _, err := stale.Commit(t.Context()); !errors.Is(err, commit.ErrConflict) {
		t.Errorf("rows for one bucket: got %v", err)
	}
	if _, err := start(t, table, row{0, 2, 1}).Commit(t.Context()); err == nil || !strings.Contains(err.Error(), "INSERT OVERWRITE") {
		t.Errorf("rows for two buckets: got %v", err)
	}
	expectRows(t, table, row{0, 1, 1})
	must(table.Write(t.Context(), write.Job{Overwrite: true}, func(w *write.Writer) error { return w.Write(t.Context(), 0, 0, batchOf(row{0, 5, 5})) }))
	insert(t, table, row{0, 6, 6})
	expectRows(t, table, row{0, 5, 5}, row{0, 6, 6})
	if _, err := newTable(t, "k", "p", "").Open(t.Context(), write.Job{}); err == nil || !strings.Contains(err.Error(), "cross-partition") {
		t.Errorf("a key without the partition: got %v", err)
	}
}

func TestDefaults(t *testing.T) {
	t.Parallel()
	table := newTable(t, "", "", "", func(s *snapshot.Schema) { s.Fields[0].Default, s.Fields[2].Default = new("'4'"), new("9") })
	batch := batchOf(row{0, 1, 1}, row{0, 2, 2})
	batch.Columns[0], batch.Columns[2].OwnNulls()[1] = nil, true
	must(table.Write(t.Context(), write.Job{DefaultNulls: true}, func(w *write.Writer) error { return w.Write(t.Context(), 0, 0, batch) }))
	expectRows(t, table, row{4, 1, 1}, row{4, 2, 9})
}

func TestTheZerosAreDifferentKeys(t *testing.T) {
	t.Parallel()
	table := newTable(t, "k", "", "bucket=1", func(s *snapshot.Schema) { s.Fields[1].Type.Kind = types.Double })
	batch, negative := batchOf(row{0, 0, 1}, row{0, math.MinInt64, 2}, row{0, 0, 3}), row{0, math.MinInt64, 2}
	batch.Columns[1].Width = vector.Float64
	must(table.Write(t.Context(), write.Job{}, func(w *write.Writer) error { return w.Write(t.Context(), 0, 0, batch) }))
	if got := read(t, table); !slices.Equal(got, []row{negative, {0, 0, 3}}) {
		t.Errorf("got %v", got)
	}
}

func TestPurgeUnderAnEngineWithoutDeletes(t *testing.T) {
	t.Parallel()
	for _, vectors := range []bool{false, true} {
		table := newTable(t, "k", "", fmt.Sprint("bucket=1 merge-engine=aggregation fields.v.aggregate-function=sum deletion-vectors.enabled=", vectors))
		insert(t, table, row{0, 1, 1}, row{0, 2, 1}, row{0, 3, 1})
		insert(t, table, row{0, 1, 1}, row{0, 2, 1})
		must(table.Purge(t.Context(), func(*snapshot.Schema) (predicate.Predicate, error) {
			return predicate.In(1, predicate.OneOf(types.IntValue(2))), nil
		}))
		insert(t, table, row{0, 1, 1}, row{0, 2, 5})
		expectRows(t, table, row{0, 1, 3}, row{0, 2, 5}, row{0, 3, 1})
	}
}

func TestAnAbandonedWriteLeavesNothing(t *testing.T) {
	t.Parallel()
	table := newTable(t, "", "p", "")
	w := start(t, table, row{1, 1, 1}, row{2, 1, 1})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := w.Commit(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if w.Close(ctx); countFiles(table, "data-") > 0 {
		t.Error("some files are left")
	}
}

func TestAFullyCompactedLoadIsWrittenOnce(t *testing.T) {
	t.Parallel()
	table, rows := newTable(t, "k", "", "bucket=1 full-compaction.delta-commits=1"), make([]row, 2<<20)
	for i := range rows {
		rows[i][1] = int64(i / 2)
	}
	result := must(start(t, table, rows...).Commit(t.Context()))
	live := must(snapshot.Main(table.Path).LiveFiles(t.Context(), result.Snapshot, snapshot.Filter{})).Files
	if len(live) != 2 || countFiles(table, "data-") != 2 || live[0].File.Level != 5 || *result.Snapshot.TotalRecords != 1<<20 {
		t.Errorf("%d of %d files are live, with %d records", len(live), countFiles(table, "data-"), *result.Snapshot.TotalRecords)
	}
}
