//go:build external

package interop

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
	"github.com/tarnlake/tarn/snapshot/expire"
)

// twins is a table that Java wrote, as ours.t and javas.t in one warehouse.
type twins struct {
	*testing.T
	dir    string
	branch *snapshot.Branch
}

func upkeep(job string, more ...any) step {
	s := step{"do": "upkeep", "job": job}
	for pair := range slices.Chunk(more, 2) {
		s[pair[0].(string)] = pair[1]
	}
	return s
}

func newTwins(t *testing.T, key []string, options snapshot.Options, steps ...any) twins {
	dir := t.TempDir()
	create := step{
		"do": "create", "table": "ours.t", "columns": step{"k": "INT NOT NULL", "p": "STRING NOT NULL", "v": "INT"},
		"key": key, "partition": []string{"p"}, "options": options,
	}
	play(t, dir, append([]any{create}, steps...)...)
	w := twins{t, dir, snapshot.Main(must(storage.Open(t.Context(), dir+"/ours.db/t", nil)))}
	w.copy()
	return w
}

func (w twins) copy() {
	check(w.T, os.RemoveAll(w.dir+"/javas.db"))
	check(w.T, os.CopyFS(w.dir+"/javas.db", os.DirFS(w.dir+"/ours.db")))
}

func (w twins) keeper(options snapshot.Options) *expire.Keeper {
	return expire.New(w.branch, expire.Options{Commit: commit.Options{SoleWriter: true}, Overrides: options})
}

// duties has both look after their table under some options.
func (w twins) duties(options snapshot.Options) {
	for _, outcome := range w.keeper(options).Run(w.Context()) {
		check(w.T, outcome.Err)
	}
	play(w.T, w.dir, upkeep("duties", "table", "javas.t", "options", options))
}

func (w twins) files(database string) (names []string) {
	check(w.T, fs.WalkDir(os.DirFS(w.dir+"/"+database+".db/t"), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name() != "EARLIEST" {
			names = append(names, name)
		}
		return err
	}))
	return names
}

// differences returns the files that only one side has.
func (w twins) differences() (onlyOurs, onlyJavas []string) {
	ours, javas := w.files("ours"), w.files("javas")
	without := func(a, b []string) []string {
		return slices.DeleteFunc(slices.Clone(a), func(name string) bool { return slices.Contains(b, name) })
	}
	return without(ours, javas), without(javas, ours)
}

func (w twins) wantSameFiles(after string) {
	if onlyOurs, onlyJavas := w.differences(); len(onlyOurs)+len(onlyJavas) > 0 {
		w.Fatalf("after %s, only Tarn keeps %v, and only Java %v", after, onlyOurs, onlyJavas)
	}
}

func (w twins) wantSameRows(after string, got, want view) {
	if wrong := difference(got.table, want.table); wrong != "" || len(want.Rows) == 0 {
		w.Errorf("after %s, %s differs from the %d rows wanted: %s", after, got.Table, len(want.Rows), wrong)
	}
}

func someWrites(random *rand.Rand, count int) (steps []any) {
	for range count {
		var rows [][]any
		for range 4 {
			rows = append(rows, []any{random.IntN(6), fmt.Sprint("p", random.IntN(2)), random.IntN(100)})
		}
		switch steps = append(steps, step{"do": "write", "rows": rows}); random.IntN(6) {
		case 0:
			steps[len(steps)-1].(step)["do"] = "overwrite"
		case 1, 2:
			steps = append(steps, step{"do": "compact", "full": true})
		}
	}
	return steps
}

func keeping(snapshots int) snapshot.Options {
	return snapshot.Options{"snapshot.num-retained.min": "1", "snapshot.num-retained.max": fmt.Sprint(snapshots)}
}

func TestExternalExpiryLeavesWhatJavasLeaves(t *testing.T) {
	kinds := map[string]snapshot.Options{
		"append":             {"compaction.min.file-num": "2", "file-index.bloom-filter.columns": "v", "file-index.in-manifest-threshold": "1 b"},
		"dynamic":            {"changelog-producer": "input"},
		"vectors":            {"bucket": "2", "deletion-vectors.enabled": "true", "changelog-producer": "lookup"},
		"retained changelog": {"bucket": "1", "changelog-producer": "input", "changelog.num-retained.max": "7"},
		"retained deltas":    {"bucket": "1", "changelog.num-retained.max": "7"},
	}
	names := slices.Sorted(maps.Keys(kinds))
	concurrently(t, names, func(t *testing.T, i int) {
		random, options, key := rand.New(rand.NewPCG(uint64(*firstSeed), uint64(i))), maps.Clone(kinds[names[i]]), []string{"k", "p"}
		if options["manifest.merge-min-count"] = "4"; names[i] == "append" {
			key = nil
		}
		retained := options["changelog.num-retained.max"]
		delete(options, "changelog.num-retained.max")
		w := newTwins(t, key, options, append(someWrites(random, 12), upkeep("tag", "name", "a", "id", 2), upkeep("tag", "name", "b", "id", 5),
			upkeep("consumer", "name", "reader", "id", 7))...)
		expireTo := func(snapshots int) {
			before, limits := len(w.files("ours")), keeping(snapshots)
			if retained != "" {
				limits["changelog.num-retained.max"] = retained
			}
			w.duties(limits)
			if w.wantSameFiles("expiry"); len(w.files("ours")) >= before {
				t.Error("nothing expired")
			}
		}
		expireTo(3)
		must(w.keeper(nil).ResetConsumer(t.Context(), "reader", nil))
		check(t, os.Remove(w.dir+"/javas.db/t/consumer/consumer-reader"))
		expireTo(2)
		must(w.keeper(nil).DeleteTags(t.Context(), "a"))
		play(t, w.dir, upkeep("untag", "table", "javas.t", "name", "a"))
		w.wantSameFiles("deleting a tag")
		_, latest, err := w.branch.Latest(t.Context())
		must(w.keeper(nil).Rollback(t.Context(), expire.Version{ID: new(must(latest, err).ID - 1)}))
		play(t, w.dir, upkeep("rollback", "table", "javas.t", "id", latest.ID-1))
		w.wantSameFiles("a rollback")
		must(w.keeper(nil).RemoveOrphans(t.Context(), time.Now()))
		play(t, w.dir, upkeep("orphans", "table", "javas.t"))
		w.wantSameFiles("removing orphans")
		more := append(someWrites(random, 2), upkeep("duties", "options", keeping(1)))
		on := func(name string) view {
			return javaReads(t, w.dir, name, append([]any{step{"do": "write", "table": name, "rows": [][]any{{1, "p0", 1}}}}, more...)...)
		}
		w.wantSameRows("Java's writes and expiry", on("ours.t"), on("javas.t"))
		java(t, "answers", w.dir) // It reads every snapshot and tag.
	})
}

func TestExternalJavaReadsOurTagsAndBranches(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	w := newTwins(t, []string{"k", "p"}, snapshot.Options{"bucket": "1"}, someWrites(random, 3)...)
	early := javaReads(t, w.dir, "ours.t")
	must(w.keeper(nil).CreateTag(t.Context(), "base", expire.Version{}, nil))
	must(w.keeper(nil).CreateTag(t.Context(), "brief", expire.Version{}, new(48*time.Hour+time.Millisecond)))
	check(t, w.keeper(nil).CreateBranch(t.Context(), "side", "base"))
	check(t, w.keeper(nil).CreateBranch(t.Context(), "empty", ""))
	play(t, w.dir, append([]any{step{"do": "overwrite", "table": "ours.t", "rows": [][]any{{1, "p0", 1}, {1, "p1", 1}}}}, someWrites(random, 2)...)...)
	w.copy()
	w.duties(keeping(1))
	w.wantSameFiles("expiry")
	for _, tag := range []string{"base", "brief"} {
		w.wantSameRows("expiry", must(decodeAll[view](java(t, "dump", w.dir, "javas.t", tag)))[0], early)
	}

	must(w.keeper(nil).DeleteTags(t.Context(), "base", "brief"))
	play(t, w.dir, upkeep("untag", "table", "javas.t", "name", "base"), upkeep("untag", "name", "brief"))
	if onlyOurs, onlyJavas := w.differences(); len(onlyOurs) == 0 || len(onlyJavas) > 0 {
		t.Errorf("Java does not protect branches, but only Tarn keeps %v, and only Java %v", onlyOurs, onlyJavas)
	}
	w.wantSameRows("deleting its tag", javaReads(t, w.dir, "ours.t$branch_side"), early)
	for name, count := range map[string]int{"ours.t$branch_side": len(early.Rows) + 1, "ours.t$branch_empty": 1} {
		if got := javaReads(t, w.dir, name, step{"do": "write", "table": name, "rows": [][]any{{99, "p0", 1}}}); len(got.Rows) != count {
			t.Errorf("%s has %d rows, want %d", name, len(got.Rows), count)
		}
	}

	latest := javaReads(t, w.dir, "ours.t")
	must(w.keeper(nil).CreateTag(t.Context(), "back", expire.Version{}, new(48*time.Hour)))
	play(t, w.dir, step{"do": "overwrite", "table": "ours.t", "rows": [][]any{{7, "p0", 7}}}, upkeep("duties", "options", keeping(1)))
	must(w.keeper(nil).Rollback(t.Context(), expire.Version{Tag: "back"}))
	w.wantSameRows("a rollback to an expired snapshot", javaReads(t, w.dir, "ours.t"), latest)
	must(w.keeper(nil).CompactManifests(t.Context()))
	schema, _, err := w.branch.Latest(t.Context())
	must(commit.New(w.branch, commit.Options{SoleWriter: true}).CommitEmpty(t.Context(), must(schema, err)))
	compacted := javaReads(t, w.dir, "ours.t", step{"do": "compact", "table": "ours.t", "full": true}, upkeep("duties", "options", keeping(1)))
	w.wantSameRows("Java's compaction and expiry", compacted, latest)
}

func TestExternalAutomaticTagsAreJavas(t *testing.T) {
	random := rand.New(rand.NewPCG(uint64(*firstSeed), 2))
	w := newTwins(t, nil, snapshot.Options{"snapshot.num-retained.min": "99"}, someWrites(random, 12)...)
	at := time.Date(2024, 3, 9, 20, 0, 0, 0, time.UTC) // New York's clocks go forward that night.
	for _, id := range must(w.branch.IDs(t.Context(), snapshot.Snapshots)) {
		s := must(w.branch.Snapshot(t.Context(), id))
		at = at.Add(time.Duration(random.IntN(1<<random.IntN(12))) * time.Minute)
		s.TimeMillis, s.Watermark = at.UnixMilli(), new(at.Add(-time.Hour).UnixMilli())
		check(t, must(w.branch.PathOfID(snapshot.Snapshots, id)).Replace(t.Context(), s.Encode()))
	}
	for _, text := range []string{
		"creation-period=daily", "creation-period=hourly period-formatter=without_dashes_and_spaces num-retained-max=3",
		"creation-period=two-hours creation-delay=30min", "creation-period-duration=45min automatic-completion=true",
		"automatic-creation=watermark creation-period=hourly period-formatter=without_dashes",
	} {
		options := snapshot.Options{"tag.automatic-creation": "process-time", "sink.process-time-zone": "America/New_York", "sink.watermark-time-zone": "GMT+05:30"}
		for pair := range strings.FieldsSeq(text) {
			key, value, _ := strings.Cut(pair, "=")
			options["tag."+key] = value
		}
		check(t, os.RemoveAll(w.dir+"/ours.db/t/tag"))
		w.copy()
		w.duties(options)
		w.wantSameFiles(text)
		javas := snapshot.Main(must(storage.Open(t.Context(), w.dir+"/javas.db/t", nil)))
		for _, name := range must(javas.Names(t.Context(), snapshot.Tags)) {
			if got, want := must(w.branch.Tag(t.Context(), name)).ID, must(javas.Tag(t.Context(), name)).ID; got != want {
				t.Errorf("under %s, %s is of snapshot %d; Java has %d", text, name, got, want)
			}
		}
	}
}

func TestExternalPartitionExpiryIsJavas(t *testing.T) {
	var rows [][]any
	for _, p := range []string{"2020-01-05", "2020-1-5", "2020-01-05 07:08:09.5", "2020-01-05 07", "20200105", "202001", "2999-01-05", "29990105", "20/1/5T03", "x"} {
		rows = append(rows, []any{1, p, 1})
	}
	for _, formatter := range []string{"", "yyyyMMdd", "yyyyMM", "yyyy-MM-dd HH", "yy/M/d'T'HH"} {
		w := newTwins(t, []string{"k", "p"}, nil, step{"do": "write", "rows": rows})
		options := snapshot.Options{"partition.expiration-time": "7 d"}
		if formatter != "" {
			options["partition.timestamp-formatter"] = formatter
		}
		w.duties(options)
		w.wantSameRows(formatter, javaReads(t, w.dir, "ours.t"), javaReads(t, w.dir, "javas.t"))
		again := func(name string) view {
			return javaReads(t, w.dir, name, step{"do": "write", "table": name, "rows": rows}, upkeep("duties", "options", keeping(1)))
		}
		w.wantSameRows("writing again", again("ours.t"), again("javas.t"))
	}
}
