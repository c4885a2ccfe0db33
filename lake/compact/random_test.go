package compact

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/storage/s3test"
	"github.com/tarnlake/tarn/internal/tabletest"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

var seeds = flag.Uint64("seeds", 32, "how many random tables are compacted")

func TestRandomTablesKeepTheirRows(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, dir := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
			shape := tabletest.Shape{Keys: tabletest.Pick(random, 30, 300, 300, 4000), Buckets: tabletest.Pick(random, 1, 1, 3)}
			table := tabletest.NewRandom(t, dir, random, shape)
			t.Log(strings.Join(table.History, "\n"))
			f := at(t, dir, nil).copy()
			if seed%8 == 0 {
				server := s3test.Serve(t, dir)
				f = at(t, server.URL, server.Options)
			}
			table.Compact(tabletest.TopLevel) // The model then shows level 0 under deletion vectors too.
			for _, mode := range []Mode{Minor, Full} {
				f.compactSomehow(random, mode)
				f.wantRows(table.Rows())
				f.wantExactVectors()
			}
			sameRows(t, f.read(scan.View{ReadOptimized: true}), table.Rows())
			if schema, _ := f.latest(); len(schema.PrimaryKeys) > 0 {
				same(t, "the buckets that a second compaction changes", len(f.compact(Request{Mode: Full}).Plans), 0)
			}
		})
	}
}

// compactSomehow varies what must not matter.
func (f *fixture) compactSomehow(random *rand.Rand, mode Mode) {
	request := Request{Mode: mode, Resources: Resources{Threads: 1 + random.IntN(4)}, Options: options{
		"target-file-size": tabletest.Pick(random, "1 kb", "16 kb", "128 mb"), "compaction.min.file-num": "2",
		"num-sorted-run.compaction-trigger": tabletest.Pick(random, "2", "3", "5"), "file-index.bitmap.columns": "v",
	}}
	if random.IntN(3) > 0 {
		f.compact(request)
	} else {
		f.compactBySorting(request)
	}
}

// compactBySorting takes the way that is meant for short memory.
func (f *fixture) compactBySorting(request Request) {
	ctx := f.t.Context()
	s := must(Inspect(ctx, f.branch(), request))
	r := s.table.newRun(request.Resources, func(int64) {})
	r.allowance = 0
	change := commit.Change{Schema: s.Schema, Base: s.Snapshot, Compaction: must(r.all(ctx, s.Plans))}
	must(commit.New(f.branch(), commit.Options{SoleWriter: true}).Commit(ctx, change))
}

func TestJavasTablesKeepTheirRows(t *testing.T) {
	for _, dir := range must(filepath.Glob("../../testdata/warehouse/cases.db/*")) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			original := at(t, dir, nil)
			schema, _ := original.latest()
			table, unreadable := scan.Open(t.Context(), original.path, "t", scan.View{})
			if unreadable == nil {
				_, unreadable = table.Plan(t.Context(), scan.Pruning{})
			}
			fromAnotherZone := filepath.Base(dir) == "orc"
			if unreadable != nil || fromAnotherZone || commit.CheckSchema(commit.Compacting, schema) != nil {
				t.Skip("its rows cannot be compared, or it is refused")
			}
			merged, sorted := original.copy(), original.copy()
			request := Request{Mode: Full, Options: options{forceRewriteOption: "true"}}
			merged.compact(request)
			sorted.compactBySorting(request)
			sorted.wantRows(merged.read(scan.View{}))
			hidden := HidesLevelZero(schema) && slices.ContainsFunc(original.files(), func(e *snapshot.Entry) bool { return e.File.Level == 0 })
			if !hidden {
				merged.wantRows(original.read(scan.View{}))
			}
		})
	}
}
