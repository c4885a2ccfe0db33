package scan_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/tabletest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/snapshot"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fixture is a table of the integers k, j and v, whose key is the first two.
type fixture struct {
	*tabletest.Table
	t    *testing.T
	path storage.Path
}

func newFixture(t *testing.T, options map[string]string) fixture {
	dir, long := t.TempDir(), types.Of(types.BigInt)
	all := map[string]string{"bucket": "1"}
	maps.Copy(all, options)
	return fixture{t: t, path: must(storage.Open(t.Context(), dir, nil)), Table: tabletest.Create(t, dir, tabletest.Spec{
		Columns: []types.Field{{Name: "k", Type: long}, {Name: "j", Type: long}, {Name: "v", Type: long}}, Key: []string{"k", "j"}, Options: all,
	})}
}

func row(k, j, v int) tabletest.Row {
	return tabletest.Row{types.IntValue(int64(k)), types.IntValue(int64(j)), types.IntValue(int64(v))}
}

func (f fixture) plan(view scan.View) (*scan.Table, *scan.Plan, error) {
	table := must(scan.Open(f.t.Context(), f.path, "t", view))
	plan, err := table.Plan(f.t.Context(), scan.Pruning{})
	return table, plan, err
}

func (f fixture) read(view scan.View, live ...scan.LiveFilter) (rows []tabletest.Row) {
	table, plan, err := f.plan(view)
	request := scan.Request{Live: live, Threads: 1, BatchSize: 100}
	for field := range table.Schema().Fields {
		request.Fields = append(request.Fields, field)
	}
	running := must(must(plan, err).Start(f.t.Context(), request))
	defer running.Close()
	reader := running.Reader()
	for batch := must(reader.Next()); batch != nil; batch = must(reader.Next()) {
		for i := range batch.Len {
			var values tabletest.Row
			for _, column := range batch.Columns {
				values = append(values, column.Value(i))
			}
			rows = append(rows, values)
		}
	}
	return rows
}

// change commits updates and deletes in a random stretch of keys.
func (f fixture) change(random *rand.Rand) {
	var changes []tabletest.Change
	for first, width := random.IntN(3000), 1+random.IntN(1500); len(changes) < width/2+1; {
		kind := tabletest.Pick(random, tabletest.Insert, tabletest.UpdateAfter, tabletest.Delete)
		changes = append(changes, tabletest.Change{Kind: kind, Row: row(first+random.IntN(width), 0, random.IntN(3))})
	}
	f.Write(changes...)
}

func (f fixture) latest() int64 {
	_, latest, err := snapshot.Main(f.path).Latest(f.t.Context())
	return must(latest, err).ID
}

func sameRows(t *testing.T, got, want []tabletest.Row) {
	t.Helper()
	slices.SortFunc(got, types.CompareKeys)
	if slices.SortFunc(want, types.CompareKeys); !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %d rows that are not the %d wanted", len(got), len(want))
	}
}

// A filter that passes most rows rests, but the keys that it rejects were left out of the merge.
func TestRuntimeFilterThatRestsRevivesNoRow(t *testing.T) {
	f, stale := newFixture(t, nil), types.IntValue(-1)
	var first, second []tabletest.Row
	for k := range 200 {
		for j := range 9 {
			first = append(first, row(k, j, 0))
		}
		first, second = append(first, row(k, 9, -1)), append(second, row(k, 9, 1))
	}
	f.Insert(first...)
	f.Insert(second...)
	slot := predicate.NewSlot()
	slot.Publish(&predicate.Live{Domain: predicate.AtMost(types.IntValue(8))})
	rows := f.read(scan.View{}, scan.LiveFilter{Slot: slot, Field: 1})
	if revived := slices.ContainsFunc(rows, func(r tabletest.Row) bool { return r[2] == stale }); revived || len(rows) < 1800 {
		t.Errorf("%d rows; an overwritten one among them: %t", len(rows), revived)
	}
}

func TestMergeOnReadShowsWhatCompactionWill(t *testing.T) {
	for seed := range uint64(6) {
		random, f := rand.New(rand.NewPCG(seed, 1)), newFixture(t, map[string]string{"deletion-vectors.enabled": "true"})
		f.Layout.FileRows = 150
		for level := tabletest.TopLevel; level > 2; level-- {
			f.change(random)
			f.Compact(level)
		}
		for range 1 + random.IntN(3) {
			f.change(random)
		}
		sameRows(t, f.read(scan.View{}), f.Rows())
		fresh := f.read(scan.View{MergeLevelZero: true})
		f.Compact(1)
		sameRows(t, fresh, f.Rows())
	}
}

func TestDiffTurnsOneSnapshotIntoAnother(t *testing.T) {
	for seed := range uint64(6) {
		random, f := rand.New(rand.NewPCG(seed, 2)), newFixture(t, nil)
		f.Layout.FileRows = tabletest.Pick(random, 0, 400)
		live := func() {
			for range 4 {
				if f.change(random); random.IntN(3) == 0 {
					f.Compact(tabletest.TopLevel)
				}
			}
		}
		live()
		start, byKey := f.latest(), map[types.Value]tabletest.Row{}
		for _, r := range f.Rows() {
			byKey[r[0]] = r
		}
		live()
		options := map[string]string{"incremental-between": fmt.Sprint(start, ",", f.latest()), "incremental-between-scan-mode": "diff"}
		for _, r := range f.read(scan.View{System: "audit_log", Options: options}) {
			if byKey[r[1]] = r[1:]; r[0].Str == "-D" {
				delete(byKey, r[1])
			}
		}
		sameRows(t, slices.Collect(maps.Values(byKey)), f.Rows())
	}
}

func TestOptionsThatATableStores(t *testing.T) {
	f := newFixture(t, map[string]string{"scan.snapshot-id": "1"})
	f.Insert(row(1, 1, 1))
	f.Insert(row(2, 2, 2))
	sameRows(t, f.read(scan.View{}), []tabletest.Row{row(1, 1, 1)})
	sameRows(t, f.read(scan.View{Version: "2"}), f.Rows())
	for key, value := range map[string]string{
		"chain-table.enabled": "true", "scan.fallback-delta-branch": "delta", "query-auth.enabled": "true", "type": "format-table",
		"scan.tag-name": "lost",
	} {
		f := newFixture(t, map[string]string{key: value})
		if _, _, err := f.plan(scan.View{}); err == nil || !strings.Contains(err.Error(), value) {
			t.Errorf("%s=%s gives the error %v", key, value, err)
		}
		if len(f.read(scan.View{System: "options"})) < 2 {
			t.Errorf("%s=%s hides the table's options", key, value)
		}
	}
}
