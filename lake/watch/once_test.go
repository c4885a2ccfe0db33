package watch

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/lake/compact"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

func names(tables ...string) (all []catalog.Name) {
	for _, table := range tables {
		all = append(all, catalog.Name{Database: "db", Table: table})
	}
	return all
}

func TestSelection(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	for _, name := range []string{"orders", "orders_old", "users"} {
		l.create(name)
	}
	check(os.Mkdir(filepath.Join(l.dir, "db.db", "no table"), 0o750))
	for want, selection := range map[string]Selection{
		"orders orders_old users": {},
		"users":                   {Tables: names("users", "users")},
		"orders orders_old":       {Include: []string{"d?.ord*"}},
		"orders users":            {Exclude: []string{"*_old"}},
		"orders_old users":        {Tables: names("users"), Include: []string{"orders*"}, Exclude: []string{"db.orders"}},
	} {
		l.config.Selection = selection
		expect(t, "tables", strings.Join(slices.Sorted(maps.Keys(l.once().results)), " "), want)
	}
	for want, pattern := range map[string]string{"is not a pattern": "[", "no table of": "db"} {
		l.config.Selection = Selection{Include: []string{pattern}}
		if err := Once(t.Context(), l.config, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOnePassGoesOnAfterBadTables(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	damaged, unsupported, good := l.create("a").fill(), l.create("b").fill(), l.create("c").fill()
	check(os.RemoveAll(filepath.Join(damaged.folder(), "bucket-0")))
	unsupported.force("commit.callbacks", "com.example.Callback")
	pass := l.once()
	expect(t, "a failed", pass.results["a"].Failed(), true)
	expect(t, "b failed", pass.results["b"].Failed(), false)
	expect(t, "b's cause", pass.results["b"].Refusal.Cause, Unsupported)
	expect(t, "c failed", pass.results["c"].Failed(), false)
	expect(t, "progress", [2]int64{pass.done, pass.total}, [2]int64{90, 90})
	good.wantFiles(1)

	l.config.Tables = names("b", "cc")
	pass = l.once()
	expect(t, "b failed, once named", pass.results["b"].Failed(), true)
	expect(t, "cc is missing", errors.Is(pass.results["cc"].Err, catalog.ErrMissing), true)
}

func TestFullAndOverrides(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	f := l.create("t", "num-sorted-run.compaction-trigger=5").fill()
	l.once()
	f.wantFiles(3)
	l.config.Options = map[string]string{"num-sorted-run.compaction-trigger": "2"}
	l.once()
	f.wantFiles(1)
	l.config.Options, l.config.Full = nil, true
	f.put(0, 5).once()
	f.wantFiles(1)
	expect(t, "schemas", len(must(f.branch().IDs(t.Context(), snapshot.Schemas))), 1)
}

func TestDryRunListsWhatThePassDeletes(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	f := l.create("t", "snapshot.num-retained.min=2").fill()
	l.once()
	f.fill()
	orphan := filepath.Join(f.folder(), "bucket-0", "data-0b0e3b0c-5a53-4b4e-9c55-0d6c1f5f7a11-0.parquet")
	check(os.WriteFile(orphan, nil, 0o600))
	l.clock.skip(25 * time.Hour)
	before := l.files()

	l.config.DryRun, l.config.RemoveOrphans = true, true
	result := l.once().results["t"]
	expect(t, "nothing changed", slices.Equal(l.files(), before), true)
	expect(t, "files to rewrite", result.Compaction.FilesRewritten, 4)
	var listed []string
	for _, outcome := range result.Duties {
		for _, file := range outcome.Deleted {
			listed = append(listed, file.Path.String())
		}
	}

	l.config.DryRun = false
	l.once()
	after := l.files()
	gone := slices.DeleteFunc(before, func(path string) bool { return slices.Contains(after, path) })
	if slices.Sort(listed); !slices.Equal(listed, gone) || !slices.Contains(gone, orphan) {
		t.Errorf("listed %q, but deleted %q", listed, gone)
	}
	f.wantFiles(1)
}

func TestOnePassCatchesUpWithExpiry(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	f := l.create("t", "snapshot.num-retained.min=1", "num-sorted-run.compaction-trigger=5").put(0, 1)
	for s := f.latest(); s.ID < 70; {
		s.ID++
		check(os.WriteFile(must(f.branch().PathOfID(snapshot.Snapshots, s.ID)).String(), s.Encode(), 0o600))
	}
	l.clock.skip(2 * time.Hour)
	for _, step := range []struct {
		change   func(*Config)
		earliest int64
	}{
		{func(c *Config) { c.NoDuties = true }, 1},
		{func(c *Config) { c.NoDuties, c.Shard = false, compact.Shard{Index: 1, Count: 2} }, 1},
		{func(c *Config) { c.Shard.Index, c.Options = 0, map[string]string{"snapshot.expire.limit": "3"} }, 4},
		{func(c *Config) { c.Options = nil }, 70},
	} {
		step.change(&l.config)
		l.once()
		expect(t, "earliest snapshot", must(f.branch().EarliestID(t.Context())), step.earliest)
	}
}

func TestThreeShardsAtOnce(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	f := l.create("t", "bucket=7", "deletion-vectors.enabled=true").fill()
	var group sync.WaitGroup
	var results [3]*Result
	for i := range results {
		shard := *l
		shard.config.Shard = compact.Shard{Index: i, Count: 3}
		group.Go(func() { results[i] = shard.once().results["t"] })
	}
	group.Wait()
	buckets := 0
	for i, result := range results {
		expect(t, "error", result.Err, nil)
		expect(t, "conflicts", result.Compaction.Conflicts, 0)
		expect(t, "did the duties", result.Duties != nil, i == 0)
		buckets += len(result.Compaction.Plans)
	}
	expect(t, "buckets", buckets, 7)
	f.wantFiles(7)
}

func TestOnePassBesideStreams(t *testing.T) {
	t.Parallel()
	const s = time.Second
	for name, c := range map[string]struct {
		writeOnly, running, assume, force bool
		kind                              snapshot.Kind
		beat, ago                         time.Duration
		waits, refused                    bool
	}{
		"a write-only writer":        {writeOnly: true, running: true, kind: snapshot.Append, beat: s},
		"a writer that compacts":     {running: true, kind: snapshot.Append, beat: 5 * s, waits: true, refused: true},
		"one that has just ended":    {kind: snapshot.Append, beat: 5 * s, waits: true},
		"one that ended a while ago": {kind: snapshot.Append, beat: s, ago: 10 * s},
		"one with slow checkpoints":  {kind: snapshot.Append, beat: time.Minute, ago: 10 * s, refused: true},
		"one with a hint":            {running: true, assume: true, kind: snapshot.Append, beat: s},
		"a dedicated compactor":      {writeOnly: true, running: true, kind: snapshot.Compact, beat: 5 * s, waits: true, refused: true},
		"the same, forced":           {writeOnly: true, running: true, force: true, kind: snapshot.Compact, beat: s},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLake(t)
			f := l.create("t").put(0, 9).put(0, 9).by("flink", c.kind, c.ago+c.beat).put(0, 9).by("flink", c.kind, c.ago)
			if !c.writeOnly {
				f.set("write-only", "false")
			}
			if c.running {
				l.clock.waiting = func() { f.put(0, 9).by("flink", c.kind, 0) }
			}
			l.config.AssumeWriteOnly, l.config.Force = c.assume, c.force
			pass := l.once()
			expect(t, "waited", len(pass.notices) > 0, c.waits)
			expect(t, "refused", pass.results["t"].Refusal != nil, c.refused)
			expect(t, "compacted", len(pass.results["t"].Compaction.Snapshots) > 0, !c.refused)
			expect(t, "did the duties", pass.results["t"].Duties != nil, !c.refused)
		})
	}
}

func TestSharedBucketNeedsALock(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	f := l.create("t").fill().by("flink", snapshot.Append, time.Hour)
	l.moveToS3()
	l.config.Commit = commit.Options{}
	for _, l.config.DryRun = range []bool{true, false} {
		expect(t, "cause", l.once().results["t"].Refusal.Cause, UnsafeStore)
	}
	l.watch().rounds(3).wantLog(1, "leaving the table alone", "--lock")
	f.wantFiles(3)
}
