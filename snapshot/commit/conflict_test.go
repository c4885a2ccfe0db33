package commit

import (
	"errors"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/snapshot"
)

// changes can be made to a table with the files a and b in bucket 0 of partition 1. Their new files are named label.
var changes = map[string]func(tb *table, label string) Change{
	"write":           func(tb *table, label string) Change { return Change{Data: Files{Added: tb.file(label, 1, 0, 0)}} },
	"write bucket":    func(tb *table, label string) Change { return Change{Data: Files{Added: tb.file(label, 1, 1, 0)}} },
	"write partition": func(tb *table, label string) Change { return Change{Data: Files{Added: tb.file(label, 2, 0, 0)}} },
	"new keys": func(tb *table, label string) Change {
		return Change{Data: Files{Added: tb.file(label, 1, 1, 0), AddedIndexes: tb.index(label+"#", snapshot.HashIndex, 1, 1)}}
	},
	"read bucket": func(tb *table, label string) Change {
		return Change{Data: Files{Added: tb.file(label, 2, 0, 0)}, Unchanged: []snapshot.BucketID{tb.entry("", 1, 0, 0).BucketID()}}
	},
	"compact a": func(tb *table, label string) Change {
		return Change{Compaction: Files{Removed: entries{tb.entry("a", 1, 0, 0)}, Added: tb.file(label, 1, 0, 4)}}
	},
	"upgrade b": func(tb *table, _ string) Change {
		return Change{Compaction: Files{Removed: entries{tb.entry("b", 1, 0, 0)}, Added: entries{tb.entry("b", 1, 0, 5)}}}
	},
	"mask a": func(tb *table, label string) Change {
		return Change{Data: Files{AddedIndexes: tb.index(label, snapshot.DeletionIndex, 1, 0, "a")}}
	},
	"mask b": func(tb *table, label string) Change {
		return Change{Data: Files{AddedIndexes: tb.index(label, snapshot.DeletionIndex, 1, 0, "b")}}
	},
	"drop": func(*table, string) Change { return Change{Overwrite: AllPartitions} },
}

func TestConflicts(t *testing.T) {
	t.Parallel()
	for _, line := range []string{
		// The kind of table; ours, planned first; the rival's, committed first; what is left, or the conflict.
		"unaware, write, write, a b ours theirs",
		"unaware, write, drop, ours",
		"unaware, compact a, write, b ours theirs",
		"unaware, compact a, compact a, !a is gone",
		"unaware, compact a, drop, !a is gone",
		"unaware, compact a, mask a, !would keep a deletion vector",
		"unaware, compact a, mask b, b ours theirs",
		"unaware, mask a, mask a, !two deletion vectors",
		"unaware, mask a, mask b, a b ours theirs",
		"unaware, mask a, compact a, !is gone",
		"unaware, read bucket, mask a, !DELETION_VECTORS index",
		"bucketed, write, write, a b ours theirs",
		"bucketed, mask a, mask b, !DELETION_VECTORS index",
		"keyed, write, write, !new file theirs",
		"keyed, write, compact a, !lost the file a",
		"keyed, write, drop, !lost the file",
		"keyed, write, write bucket, a b ours theirs",
		"keyed, write, write partition, a b ours theirs",
		"keyed, read bucket, write, !new file theirs",
		"keyed, compact a, write, b ours theirs",
		"keyed, compact a, upgrade b, !lost the file b",
		"keyed, upgrade b, compact a, !lost the file a",
		"keyed, upgrade b, mask a, !DELETION_VECTORS index",
		"keyed, compact a, drop, !lost the file",
		"dynamic, write, new keys, !HASH index of bucket 1",
		"dynamic, write partition, new keys, a b ours theirs theirs#",
		"dynamic, compact a, new keys, b ours theirs theirs#",
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			c := strings.Split(line, ", ")
			key := map[string][]string{"keyed": {"p", "k"}, "dynamic": {"p", "k"}}[c[0]]
			tb := local(t).create(map[string]options{"keyed": {"bucket": "2"}, "bucketed": {"bucket": "2"}}[c[0]], key...)
			tb.add(append(tb.file("a", 1, 0, 0), tb.file("b", 1, 0, 0)...))
			var theirs string
			err := tb.racedBy(1, func() {
				tb.commit(changes[c[2]](tb, "theirs"))
				theirs = tb.contents(t)
			}).try(tb.plan(changes[c[1]](tb, "ours")))
			if cause, conflicts := strings.CutPrefix(c[3], "!"); conflicts {
				wantError(t, err, ErrConflict.Error(), cause)
				tb.want(t, theirs)
			} else {
				check(err)
				tb.want(t, c[3])
			}
			tb.wantNoOrphans(t)
		})
	}
}

func TestAChangeOfSchemaOrHistoryIsAConflict(t *testing.T) {
	for cause, rival := range map[string]func(*table){
		"altered": func(tb *table) {
			next := tb.schema.Clone()
			next.ID++
			check(tb.CreateSchema(tb.ctx, next))
		},
		"created again": func(tb *table) {
			next := tb.schema.Clone()
			next.TimeMillis++
			check(must(tb.branch.PathOfID(snapshot.Schemas, 0)).Replace(tb.ctx, must(next.Encode())))
		},
		"has expired": func(tb *table) {
			old := tb.latest()
			tb.add(tb.file("theirs", 2, 0, 0))
			check(must(tb.branch.ManifestPath(old.Base.Name)).Remove(tb.ctx))
		},
		"lost the file a": func(tb *table) { // The id is used again after a rollback.
			check(errors.Join(tb.branch.WriteHint(tb.ctx, snapshot.LatestHint, 1), tb.snapshotPath(2).Remove(tb.ctx)))
			tb.add(tb.file("theirs", 2, 0, 0))
		},
	} {
		tb := local(t).create(options{"bucket": "1"}, "p", "k")
		tb.add(tb.file("first", 2, 0, 0))
		tb.add(tb.file("a", 1, 0, 0))
		change := tb.plan(changes["write"](tb, "ours"))
		change.KeepOnConflict = true
		rival(tb)
		wantError(t, tb.try(change), ErrConflict.Error(), cause)
		must(must(tb.layout().DataFile(change.Data.Added[0])).ReadAll(tb.ctx))
	}
}

func TestDataStandsWhenItsCompactionConflicts(t *testing.T) {
	tb := local(t).create(options{"bucket": "1"}, "p", "k")
	a := tb.file("a", 1, 0, 0)
	raced := tb.racedBy(2, func() { tb.commit(changes["compact a"](tb, "theirs")) })
	result := must(raced.Commit(raced.ctx, tb.plan(Change{Data: Files{Added: a}, Compaction: Files{Removed: a, Added: tb.file("ours", 1, 0, 5)}})))
	if result.Snapshot.ID != 1 || !errors.Is(result.CompactionErr, ErrConflict) {
		t.Errorf("got %+v", result)
	}
	tb.want(t, "theirs")
	tb.wantNoOrphans(t)
}

func TestChangesThatWouldBreakTheTable(t *testing.T) {
	tb := local(t).create(options{"bucket": "2"}, "p", "k")
	a := tb.add(tb.file("a", 1, 0, 5))
	touching, rescaled := tb.file("touching", 1, 0, 5), tb.file("rescaled", 1, 1, 0)
	touching[0].File.MinKey, touching[0].File.MaxKey, rescaled[0].TotalBuckets = row(9), row(12), 4
	wantError(t, tb.try(tb.plan(Change{Compaction: Files{Added: touching}})), "overlap on level 5")
	wantError(t, tb.try(tb.plan(Change{Data: Files{Added: rescaled}})), "4 buckets", "INSERT OVERWRITE")
	wantError(t, tb.try(tb.plan(Change{Compaction: Files{Removed: a, Added: a}})), "the same entry")
	tb.want(t, "a")
	tb.wantNoOrphans(t)
	check(tb.write(rescaled[0]))
	tb.commit(Change{Data: Files{Added: rescaled}, Overwrite: AllPartitions})
	tb.want(t, "rescaled")
}

func TestRetriesAreBounded(t *testing.T) {
	tb := local(t).create(options{"commit.max-retries": "1"})
	raced := tb.racedBy(1, func() { tb.add(tb.file("a", 1, 0, 0)) })
	raced.add(tb.file("b", 1, 0, 0))
	tb.schema.Options["commit.max-retries"] = "0"
	raced = tb.racedBy(1, func() { tb.add(tb.file("c", 1, 0, 0)) })
	wantError(t, raced.try(tb.plan(changes["write"](tb, "d"))), "kept committing first", "commit.max-retries")
	tb.want(t, "a b c")
	tb.wantNoOrphans(t)
	wantError(t, Replan(tb.ctx, options{"commit.max-retries": "2"}, func() error { return ErrConflict }), "planned 3 times")
}
