//go:build external

package interop

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/lake/compact"
	"github.com/tarnlake/tarn/lsm/engine"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// observation is what Java sees in each bucket of a table.
type observation struct {
	Table, Moment   string
	Rows, Changelog map[string][]string
	Levels          map[string][]int
}

// The tables are those of testdata/compactions.py, which tells how the rounds go.
func TestExternalCompactionGivesWhatJavasGives(t *testing.T) {
	const rounds = 2
	dir, count := t.TempDir(), *seeds*2/3
	play := func(round int) map[string]observation {
		script := output(t, "python3", testdata+"/compactions.py", fmt.Sprint(*firstSeed), fmt.Sprint(count), fmt.Sprint(round))
		seen := map[string]observation{}
		for _, o := range must(decodeAll[observation](java(t, "build", dir, scratch(t, script)))) {
			seen[o.Table+" "+o.Moment] = o
		}
		return seen
	}
	play(0)
	logged := 0
	for round := 1; round <= rounds; round++ {
		check(t, os.RemoveAll(dir+"/javas.db"))
		check(t, os.CopyFS(dir+"/javas.db", os.DirFS(dir+"/ours.db")))
		schemas := map[int]*snapshot.Schema{}
		for seed := *firstSeed; seed < *firstSeed+count; seed++ {
			schemas[seed] = compactLikeJava(t, fmt.Sprint(dir, "/ours.db/seed", seed), (seed+round)%2 == 0)
		}
		seen := play(round)
		for seed, schema := range schemas {
			t.Run(fmt.Sprintf("seed %d round %d", seed, round), func(t *testing.T) {
				at := func(database, moment string) observation {
					return seen[fmt.Sprint(database, ".seed", seed, " ", moment)]
				}
				compareCompactions(t, schema, (seed+round)%2 == 0, at)
				logged += len(at("ours", "compacted").Changelog)
			})
		}
	}
	if logged == 0 {
		t.Error("no table had a changelog")
	}
}

func compactLikeJava(t *testing.T, dir string, full bool) *snapshot.Schema {
	branch := snapshot.Main(must(storage.Open(t.Context(), dir, nil)))
	request := compact.Request{Commit: commit.Options{SoleWriter: true}, Resources: compact.Resources{Budget: memory.NewBudget(1 << 30)}}
	// Without Flink's checkpoints, Java never makes a minor compaction a full one.
	if request.Options = map[string]string{"full-compaction.delta-commits": "1000000"}; full {
		request.Mode = compact.Full
	}
	_, err := compact.Table(t.Context(), branch, request)
	check(t, err)
	schema, _, err := branch.Latest(t.Context())
	check(t, err)
	return schema
}

func compareCompactions(t *testing.T, schema *snapshot.Schema, full bool, at func(database, moment string) observation) {
	keyed, options := len(schema.PrimaryKeys) > 0, schema.Options
	ordered := !keyed && options["bucket"] != ""
	same := func(what string, got, want map[string][]string, ordered bool) {
		for _, bucket := range slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want))) {
			if !ordered {
				slices.Sort(got[bucket])
				slices.Sort(want[bucket])
			}
			if g, w := got[bucket], want[bucket]; !slices.Equal(g, w) {
				for len(g) > 0 && len(w) > 0 && g[0] == w[0] {
					g, w = g[1:], w[1:]
				}
				t.Errorf("%s of %s differ from\n%q; Java has\n%q\nunder %v", what, bucket, g[:min(3, len(g))], w[:min(3, len(w))], options)
				return
			}
		}
	}
	ours, javas := at("ours", "compacted"), at("javas", "compacted")
	if len(ours.Levels) == 0 {
		t.Fatal("Java saw no files")
	}
	e, sameLevels := must(engine.Of(schema)), maps.EqualFunc(ours.Levels, javas.Levels, slices.Equal)
	// Where Java's minor compaction could change a row, Tarn merges all runs.
	tookAll := e.Folds() && !e.Lookup && !full && !sameLevels
	if !compact.HidesLevelZero(schema) && options["record-level.time-field"] == "" && (!e.Folds() || !e.Lookup) {
		same("the rows before and after", ours.Rows, at("javas", "before").Rows, ordered)
	}
	if tookAll {
		return
	}
	same("the rows", ours.Rows, javas.Rows, ordered)
	same("the changes", ours.Changelog, javas.Changelog, true)
	same("the rows after Java's next write, compaction and expiry", at("ours", "continued").Rows, at("javas", "continued").Rows, ordered)
	// With a lower trigger, Java's writer goes on to pick a second time.
	if keyed && options["num-sorted-run.compaction-trigger"] != "2" && !sameLevels {
		t.Errorf("the levels are %v; Java has %v", ours.Levels, javas.Levels)
	}
}
