package sqltest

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
)

var (
	firstSeed = flag.Int("seed", 0, "the first seed of TestRandomQueries")
	seeds     = flag.Int("seeds", 12, "how many seeds TestRandomQueries tries")
	keep      = flag.String("keep", "", "a warehouse folder in which TestRandomQueries leaves its tables")
)

// switches each turn one optimisation off, or force a rare path of it.
var switches = []string{
	"enable_pruning=false", "enable_filter_pushdown=false", "enable_file_index=false", "enable_merge_lookup=false",
	"enable_metadata_aggregate=false", "enable_limit_pushdown=false",
	"topn_opt_limit_threshold=0", "topn_lazy_materialization_threshold=-1",
	"force_eager_aggregation=true", "enable_group_key_reduction=false", "enable_ordered_aggregation=false",
}

var joinSwitches = []string{
	"enable_infer_predicate=false", "disable_join_reorder=true", "runtime_filter_mode=OFF", "runtime_filter_wait_time_ms=0",
	"runtime_filter_type=IN", "runtime_filter_type=BLOOM_FILTER", "runtime_filter_type=MIN_MAX", "runtime_filter_type=15",
	"runtime_filter_max_in_num=2", "runtime_filters_max_num=1", "runtime_bloom_filter_size=64",
	"enable_join_simplification=false", "enable_common_subplan=false",
}

// strategySwitches rule out the join strategies in the order of preference.
var strategySwitches = []string{"disable_colocate_plan=true", "enable_bucket_shuffle_join=false", "broadcast_row_count_limit=0"}

// world is one seed's tables.
type world struct {
	generator
	t             *testing.T
	seed          int
	tables        []*table
	database      database
	large, remote bool
}

func TestRandomQueries(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, seed)
			for range choose(w.large || w.remote, 20, 50) {
				q := randomQuery(w.Rand, w.tables)
				if answer, ok := q.answer(); ok {
					for _, settings := range w.settingsFor(q) {
						if err := w.try(q, answer, settings); err != nil {
							w.report(err, q, answer, settings)
						}
					}
				}
			}
		})
	}
}

// newWorld writes three tables. Every 20th seed has one that a scan must cut up, and every 7th is read through S3.
func newWorld(t *testing.T, seed int) *world {
	w := &world{generator: generator{Rand: rand.New(rand.NewPCG(uint64(seed), 4))}, t: t, seed: seed, large: seed%20 == 0, remote: seed%7 == 6}
	dir, name := choose(*keep != "", *keep, t.TempDir()), fmt.Sprint("seed", seed)
	shape := tabletest.Shape{Keys: pick(w.generator, 4, 30, 30, 200, 200, 1500), Buckets: pick(w.generator, 1, 2, 2, 3, 4)}
	for i := range 3 {
		own := shape
		if w.large {
			own.Keys, own.Buckets = []int{70_000, 5000, 300}[i], 1+seed/20%2
		} else if w.oneIn(4) {
			own.Buckets++
		}
		plain := fmt.Sprint("t", i)
		written := tabletest.NewRandom(t, filepath.Join(dir, name+".db", plain), w.Rand, own)
		whole := newTable(written, plain, written.Rows())
		w.tables = append(w.tables, slices.Repeat([]*table{whole}, choose(w.large && i == 0, 12, 4))...)
		if rows := written.OptimizedRows(); rows != nil || w.oneIn(4) {
			w.tables = append(w.tables, newTable(written, plain+"$ro", rows))
		}
	}
	if w.database = openDatabase(t, dir, nil, name); w.remote {
		server := s3test.Serve(t, dir)
		w.database = openDatabase(t, server.URL, server.Options, name)
	}
	return w
}

func newTable(written *tabletest.Random, name string, rows []tabletest.Row) *table {
	converted, fields := &table{Random: written, name: name}, written.Fields()
	for _, row := range rows {
		values := make([]value, len(row))
		for c, v := range row {
			values[c] = stored(v, fields[c].Type)
		}
		converted.rows = append(converted.rows, values)
	}
	return converted
}

// settingsFor returns the defaults, one switch, a mix of switches and, for a join, each strategy. At times it adds
// a memory limit that may be too low, under which the only other outcome allowed is an error that says so.
func (w *world) settingsFor(q *query) [][]string {
	relevant, runs := switches, [][]string{nil}
	if len(q.from) > 1 {
		relevant = slices.Concat(switches, joinSwitches)
		for i := range strategySwitches {
			runs = append(runs, append(slices.Clone(strategySwitches[:i+1]), pick(w.generator, joinSwitches...)))
		}
	}
	mix := slices.DeleteFunc(slices.Concat(relevant, strategySwitches), func(string) bool { return !w.oneIn(3) })
	runs = append(runs, []string{pick(w.generator, relevant...)}, mix)
	if w.oneIn(5) {
		runs = append(runs, []string{fmt.Sprint("exec_mem_limit=", 1<<(10+w.IntN(10)))})
	}
	for i := range runs {
		batch := choose(w.large, pick(w.generator, 333, 4096, 65536), pick(w.generator, 1, 2, 7, 64, 4096, 4096))
		runs[i] = append(runs[i], fmt.Sprint("batch_size=", batch), fmt.Sprint("parallel_pipeline_task_num=", pick(w.generator, 1, 2, 3, 8)))
	}
	return runs
}

func (w *world) try(q *query, answer [][]value, settings []string) error {
	lines, _, err := w.database.run(w.t.Context(), q.String(), settings...)
	if err != nil {
		starved := len(settings) > 0 && strings.HasPrefix(settings[0], "exec_mem_limit") && strings.Contains(err.Error(), "exec_mem_limit")
		return choose(starved, nil, err)
	}
	items, rows := q.items(), make([][]value, len(lines))
	for i, line := range lines {
		rows[i] = make([]value, len(items))
		for c, field := range strings.Split(line, "\t") {
			if rows[i][c], err = items[c].family.parse(field); err != nil {
				return err
			}
		}
	}
	return q.check(rows, answer)
}
