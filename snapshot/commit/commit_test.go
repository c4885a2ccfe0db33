package commit

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

func TestDataAndItsCompactionAreTwoSnapshots(t *testing.T) {
	tb := local(t).create(options{"bucket": "1", "commit.user-prefix": "etl"}, "p", "k")
	a := tb.file("a", 1, 0, 0)
	tb.commit(Change{Data: Files{Added: a, Changelog: tb.file("log", 1, 0, 0)}, Compaction: Files{Removed: a, Added: moved(a, 5)}})
	first, second := must(tb.branch.Snapshot(tb.ctx, 1)), tb.latest()
	got := fmt.Sprint(first.Kind, " ", *first.DeltaRecords, *first.ChangelogRecords, " ", second.Kind, " ", *second.DeltaRecords, second.ChangelogRecords)
	if got != "APPEND 10 10 COMPACT 0 <nil>" || first.User != second.User || !strings.HasPrefix(first.User, "etl_") {
		t.Errorf("got %s and %s", first.Stored, second.Stored)
	}
	if delta := must(tb.branch.ListEntries(tb.ctx, second.Delta, snapshot.Filter{})); !delta[0].Delete || delta[1].File.Level != 5 {
		t.Error("the DELETE does not come first")
	}
	if hint := must(tb.branch.Table().Join("snapshot/LATEST").ReadAll(tb.ctx)); string(hint) != "2" {
		t.Errorf("LATEST is %q", hint)
	}
	if result := must(tb.Commit(tb.ctx, tb.plan(Change{}))); result.Snapshot != nil {
		t.Error("an empty change made a snapshot")
	}
	tb.want(t, "a")
	tb.wantNoOrphans(t)
}

func TestOnlyAFullCompactionHasAFullOnesIdentifier(t *testing.T) {
	for _, period := range []int64{2, 3, 7} {
		tb := local(t).create(options{"bucket": "1", "full-compaction.delta-commits": fmt.Sprint(period)}, "p", "k")
		files := tb.add(tb.file("a", 1, 0, 0))
		for level, full := range []bool{false, true} {
			tb.commit(Change{Compaction: Files{Removed: files, Added: moved(files, level+1)}, FullCompaction: full})
			files = moved(files, level+1)
			if id := tb.latest().Identifier; (id%period == 0 || id == snapshot.BatchIdentifier) != full {
				t.Errorf("period %d, full %v: the identifier is %d", period, full, id)
			}
		}
	}
}

func TestWhatASnapshotInherits(t *testing.T) {
	tb := local(t).create(options{"bucket": "1", "write.sequence-number-init-mode": "snapshot"}, "p", "k")
	a := tb.file("a", 1, 0, 0)
	a[0].File.MaxSequence = 70
	tb.commit(Change{Data: Files{Added: a, AddedIndexes: tb.index("unknown", "FUTURE", 1, 0)}})
	old := tb.latest()
	old.Watermark, old.Statistics, old.NextRowID, old.TotalRecords = new(int64(5)), "stat-1", new(int64(6)), nil
	old.Properties = map[string]string{"theirs": "x"}
	check(tb.snapshotPath(1).Replace(tb.ctx, old.Encode()))
	tb.add(tb.file("b", 1, 0, 0))
	if s := tb.latest(); *s.Watermark != 5 || s.Statistics != "stat-1" || *s.NextRowID != 6 || s.IndexManifest != old.IndexManifest ||
		fmt.Sprint(s.Properties) != "map[sequence.generation.max-sequence-number:70]" {
		t.Errorf("got %s", s.Stored)
	}
	tb.schema.ID++
	check(tb.CreateSchema(tb.ctx, tb.schema))
	c := tb.file("c", 1, 0, 0)
	c[0].File.MaxSequence = 71
	tb.commit(Change{Data: Files{Added: c, AddedIndexes: tb.index("v", snapshot.DeletionIndex, 1, 0, "a")}})
	if s := tb.latest(); s.Statistics != "" || s.SchemaID != 1 || s.Properties[maxSequenceProperty] != "71" || s.Kind != snapshot.Overwrite {
		t.Errorf("got %s", s.Stored)
	}
	tb.want(t, "a b c unknown v")
}

func TestAnOverwriteAlsoRemovesWhatARivalJustAdded(t *testing.T) {
	tb := local(t).create(nil, "p", "k")
	for p := range 2 {
		tb.commit(Change{Data: Files{Added: tb.file(fmt.Sprint("old", p), p, 0, 0), AddedIndexes: tb.index(fmt.Sprint("hash", p), snapshot.HashIndex, p, 0)}})
	}
	files := tb.file("new", 1, 0, 0)
	raced := tb.racedBy(1, func() { tb.add(tb.file("rival", 1, 3, 0)) })
	raced.commit(Change{Data: Files{Added: files}, Overwrite: PartitionsOf(files), Compaction: Files{Removed: files, Added: moved(files, 5)}})
	tb.want(t, "hash0 new old0")
	tb.commit(Change{Overwrite: AllPartitions})
	tb.want(t, "")
	tb.wantNoOrphans(t)
}

func TestAnIdentifierTakesEffectOnce(t *testing.T) {
	onBothStores(t, func(t *testing.T, store store) {
		tb := store(t).create(options{"bucket": "1"}, "p", "k")
		first := tb.plan(Change{Data: Files{Added: tb.file("a", 1, 0, 0)}, User: "job", Identifier: 7})
		check(tb.try(first))
		for i := range 4 {
			tb.add(tb.file(fmt.Sprint(i), 2, 0, 0))
		}
		rewritten := tb.plan(Change{Data: Files{Added: tb.file("again", 1, 0, 0)}, User: "job", Identifier: 7})
		next := func(label string) Change {
			return tb.plan(Change{Data: Files{Added: tb.file(label, 1, 0, 0)}, User: "job", Identifier: 8})
		}
		raced := tb.racedBy(1, func() { check(tb.try(next("b"))) })
		for i, change := range []Change{next("twin"), first, rewritten} {
			if result := must(raced.Commit(raced.ctx, change)); !result.Repeated {
				t.Errorf("change %d gives %+v", i, result)
			}
		}
		if !must(tb.Committed(tb.ctx, tb.latest(), "job", 8)) || must(tb.Committed(tb.ctx, tb.latest(), "job", 9)) {
			t.Error("the last identifier is not 8")
		}
		tb.want(t, "0 1 2 3 a b")
		tb.wantNoOrphans(t)
		first.User = ""
		wantError(t, tb.try(first), "already in the table")
		tb.want(t, "0 1 2 3 a b")
	})
}

func TestMergingManifestsKeepsTheFiles(t *testing.T) {
	t.Parallel()
	for seed, o := range []options{
		{"manifest.merge-min-count": "4"},
		{"manifest.target-file-size": "5 kb"},
		{"manifest.target-file-size": "2300", "manifest.full-compaction-threshold-size": "6 kb"},
		{"manifest.full-compaction-threshold-size": "8 kb"},
	} {
		o["bucket"] = "1"
		tb, random := local(t).create(o), rand.New(rand.NewPCG(uint64(seed), 0))
		var live entries
		const commits = 25
		for n := range commits {
			if i := random.IntN(2*len(live) + 1); i >= len(live) {
				live = append(live, tb.add(tb.file(fmt.Sprint(n), random.IntN(3), 0, 0))...)
			} else {
				old, replacement := entries{live[i]}, moved(live[i:], n)[:random.IntN(2)]
				tb.commit(Change{Compaction: Files{Removed: old, Added: replacement}})
				live = slices.Replace(live, i, i+1, replacement...)
			}
			got := tb.liveFiles()
			if len(got) != len(live) || missingFrom(got, live, (*snapshot.Entry).Identity) != nil {
				t.Fatalf("%v: after commit %d there are %d files, want %d", o, n, len(got), len(live))
			}
		}
		before := tb.contents(t)
		if n := len(must(tb.branch.DataManifests(tb.ctx, tb.latest()))); n > commits*3/4 {
			t.Errorf("%v: %d manifests are left", o, n)
		}
		for _, m := range must(tb.branch.DataManifests(tb.ctx, must(tb.CompactManifests(tb.ctx, tb.schema)))) {
			if m.Deleted > 0 {
				t.Errorf("%v: %+v is left", o, m)
			}
		}
		if again := must(tb.CompactManifests(tb.ctx, tb.schema)); again != nil || tb.latest().Kind != snapshot.Compact {
			t.Errorf("%v: the manifests were not compacted once", o)
		}
		tb.want(t, before)
		tb.wantNoOrphans(t)
	}
}

func TestAMergeIsReusedAfterALostRace(t *testing.T) {
	tb := local(t).create(options{"manifest.merge-min-count": "3"})
	for _, label := range []string{"a", "b", "c"} {
		tb.add(tb.file(label, 1, 0, 0))
	}
	rival := tb.with(Options{})
	rival.schema = tb.schema.Clone()
	rival.schema.Options = options{"write-only": "true", "manifest.merge.skip-on-write-only": "true", "manifest.merge-min-count": "3"}
	tb.racedBy(1, func() { rival.add(tb.file("d", 1, 0, 0)) }).add(tb.file("e", 1, 0, 0))
	if base := must(tb.branch.Manifests(tb.ctx, tb.latest().Base)); len(base) != 2 || base[0].Added != 3 {
		t.Errorf("the base list is %v", base)
	}
	tb.want(t, "a b c d e")
	tb.wantNoOrphans(t)
}

func TestASchemaIsCreatedOnce(t *testing.T) {
	onBothStores(t, func(t *testing.T, store store) {
		tb := store(t).create(nil)
		if err := tb.CreateSchema(tb.ctx, tb.schema); !errors.Is(err, fs.ErrExist) || !errors.Is(err, ErrConflict) {
			t.Errorf("got %v", err)
		}
		tb.schema.ID = 2
		wantError(t, tb.CreateSchema(tb.ctx, tb.schema), "created again")
		tag := must(tb.branch.Path(snapshot.Tags, "v1"))
		check(tb.CreateFile(tb.ctx, tag, []byte("1")))
		if err := tb.CreateFile(tb.ctx, tag, []byte("2")); !errors.Is(err, fs.ErrExist) {
			t.Errorf("got %v", err)
		}
		wantError(t, tb.CreateFile(tb.ctx, tb.branch.Table().Join("../x"), nil), "outside the table")
	})
}

func TestTablesThatWouldLoseSomethingAreRefusedByName(t *testing.T) {
	for _, setting := range strings.Fields(`metadata.iceberg.storage=hadoop-catalog commit.callbacks=a.B row-tracking.enabled=TRUE
		data-evolution.enabled=true sequence.snapshot-ordering=true pk-clustering-override=true clustering.incremental=true
		pk-btree.index.columns=k pk-fm.index.columns=k chain-table.enabled=true metastore.partitioned-table=true bucket=-2
		data-file.external-paths=s3://b query-auth.enabled=true type=format-table merge-engine=mine file.format=lance
		changelog-producer=mine fields.k.aggregate-function=mine fields.default-aggregate-function=mine manifest.format=orc`) {
		key, value, _ := strings.Cut(setting, "=")
		wantError(t, CheckSchema(Writing, &snapshot.Schema{Options: options{key: value}}), key, value)
	}
	harmless := &snapshot.Schema{
		PartitionKeys: []string{"p"}, PrimaryKeys: []string{"k"},
		Options: options{"type": "TABLE", "row-tracking.enabled": "false", "tag.callbacks": "a.B", "fields.k.aggregate-function": "sum"},
	}
	check(CheckSchema(Compacting, harmless))
	wantError(t, CheckSchema(Tagging, harmless), "tag.callbacks")
	wantError(t, CheckSchema(Writing, harmless), `omits the partition key "p"`)
	blobs := types.Type{Kind: types.Array, Fields: []types.Field{{Type: types.Type{Kind: types.Opaque, Name: "BLOB"}}}}
	wantError(t, CheckSchema(Compacting, &snapshot.Schema{Fields: []types.Field{{Name: "b", Type: blobs}}}), `BLOB column "b"`)

	tb := local(t).create(options{"commit.callbacks": "a.B"})
	wantError(t, tb.try(tb.plan(Change{Data: Files{Added: tb.file("a", 1, 0, 0)}})), "commit.callbacks")
	tb.wantNoOrphans(t)
}
