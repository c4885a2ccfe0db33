package expire

import (
	"context"
	"fmt"
	"maps"
	"os"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/storage/s3test"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

func moment(text string) time.Time { return must(time.Parse("2006-01-02 15:04", text)) }

// stamp gives the snapshots, from the first on, their times and watermarks.
func (tb *table) stamp(times ...string) *table {
	for i, text := range times {
		tb.edit(int64(i+1), func(s *snapshot.Snapshot) {
			s.TimeMillis, s.Watermark = moment(text).UnixMilli(), new(moment(text).UnixMilli())
		})
	}
	return tb
}

func statuses(report Report) (all []string) {
	for _, outcome := range report {
		all = append(all, fmt.Sprint(outcome.Duty, ":", outcome.Status))
	}
	return all
}

func TestRetention(t *testing.T) {
	t.Parallel()
	original := create(t, nil).churn(5).stamp("2024-01-01 00:00", "2024-01-01 01:00", "2024-01-01 02:00", "2024-01-01 03:00", "2024-01-01 04:00")
	const least, most = "snapshot.num-retained.min", "snapshot.num-retained.max"
	for _, c := range []struct {
		options         options
		now, left, next string
	}{
		{nil, "09:00", "[1 2 3 4 5]", "00:00"},
		{options{least: "2"}, "09:00", "[4 5]", "00:00"},
		{options{least: "1"}, "03:00", "[2 3 4 5]", "03:00"}, // It is the successor's age that counts.
		{options{least: "1"}, "03:01", "[3 4 5]", "04:00"},
		{options{least: "1", most: "2"}, "04:00", "[4 5]", "05:00"},
		{options{least: "1", "snapshot.expire.limit": "2"}, "09:00", "[3 4 5]", "09:00"},
	} {
		tb := original.clone(t)
		keeper := tb.at(moment("2024-01-01 "+c.now), nil)
		keeper.options.Overrides = c.options
		next := keeper.Run(tb.ctx).Next()
		want(t, fmt.Sprint(c), fmt.Sprint(tb.ids(), next.UTC().Format("15:04")), c.left+c.next)
	}
	wantError(t, errorOf(original.keeper(least, "3", most, "2").ExpireSnapshots(t.Context())), "at most")
	wantError(t, errorOf(original.keeper("snapshot.time-retained", "a week").ExpireSnapshots(t.Context())), "must be a duration")
}

func TestAStreamingWritersLastSnapshotIsKeptForADay(t *testing.T) {
	t.Parallel()
	tb := create(t, options{"snapshot.num-retained.max": "1"}).churn(6)
	for id, user := range map[int64]string{1: "going on", 2: "stopped", 3: "stopped", 5: "going on"} {
		tb.edit(id, func(s *snapshot.Snapshot) { s.User, s.Identifier, s.WriterVersion = user, id, "" })
	}
	now := time.Now()
	keeper := New(tb.Branch, Options{Now: func() time.Time { return now }, Overrides: options{"snapshot.expire.limit": "3"}})
	for range 2 {
		report := keeper.Run(tb.ctx)
		want(t, "the snapshots", tb.ids(), "[3 4 5 6]")
		want(t, "the wait", report.Next().Sub(now).Round(time.Hour), "24h0m0s")
	}
	now = now.Add(day + time.Minute)
	keeper.Run(tb.ctx)
	want(t, "the snapshots", tb.ids(), "[6]")
}

func TestConsumersExpireBeforeSnapshots(t *testing.T) {
	t.Parallel()
	tb := create(t, options{"consumer.expiration-time": "1 h", "snapshot.num-retained.max": "1"}).churn(3)
	must(tb.keeper().ResetConsumer(tb.ctx, "reader", new(int64(2))))
	tb.keeper().Run(tb.ctx)
	want(t, "the snapshots", tb.ids(), "[2 3]")
	report := tb.at(time.Now().Add(2*time.Hour), nil).Run(tb.ctx)
	want(t, "the expired", fmt.Sprint(report[2].Expired, report[3].Expired, report.Next().IsZero()), "[reader] [2] true")
}

func TestDutiesGoOnAfterASkipOrAFailure(t *testing.T) {
	t.Parallel()
	tb := create(t, options{"tag.automatic-creation": "process-time", "tag.creation-period": "hourly", "partition.expiration-time": "1 d"})
	tb.add("2020-01-01")
	tb.churn(1).add("2020-01-01")
	ctx := storage.WithHook(tb.ctx, func(call storage.Call) error {
		if call.Op == storage.OpCreate {
			return errInjected
		}
		return nil
	})
	report := tb.keeping(1).Run(ctx)
	want(t, "the duties", statuses(report), "[tags:skipped partitions:failed consumers:done snapshots:done manifests:done orphans:done]")
	wantError(t, report[0].Err, "time zone")
	want(t, "the snapshots", tb.ids(), "[3]")
}

func TestAnUnsafeStoreIsLeftAlone(t *testing.T) {
	t.Parallel()
	tb := create(t, options{"snapshot.num-retained.max": "1"}).churn(2)
	tb.edit(2, func(s *snapshot.Snapshot) { s.WriterVersion = "" })
	server := s3test.Serve(t, tb.dir)
	branch := snapshot.Main(must(storage.Open(tb.ctx, server.URL, server.Options)))
	outcome := New(branch, Options{}).Run(tb.ctx)[3]
	want(t, "the status", outcome.Status, "skipped")
	wantError(t, outcome.Err, "--sole-writer")
	lock := new(countingLock)
	want(t, "the expired", must(New(branch, Options{Commit: commit.Options{Lock: lock}}).ExpireSnapshots(tb.ctx)).Expired, "[1]")
	want(t, "the holds", *lock, "1")
}

type countingLock int

func (l *countingLock) Hold(ctx context.Context, _ storage.Path, work func(context.Context) error) error {
	*l++
	return work(ctx)
}

func TestManifestsAreTidied(t *testing.T) {
	t.Parallel()
	tb := create(t, nil).churn(5)
	before := tb.live()[0].File.Name
	want(t, "the commits", tb.keeper("manifest.merge-min-count", "3").Run(tb.ctx)[4].Created, "[6]")
	want(t, "the manifests", len(must(tb.DataManifests(tb.ctx, tb.latest()))), "1")
	want(t, "the file", tb.live()[0].File.Name, before)
	want(t, "the commits", must(tb.keeper().CompactManifests(tb.ctx)).Created, "[]")
}

func TestOnlyPaimonsOldFilesAreOrphans(t *testing.T) {
	t.Parallel()
	const id = "0a1b2c3d-0000-4000-8000-0123456789ab"
	tb, outside := create(t, nil).churn(1), create(t, nil)
	for _, name := range []string{
		"/notes.txt", "/data-" + id + "-0.parquet", "/p=a/bucket-0/_SUCCESS", "/p=a/bucket-0/export.parquet", "/p=a/bucket-0/data-" + id + "-0.parquet.bak",
		"/backup/bucket-0/data-" + id + "-0.parquet", "/p=a/bucket-old/data-" + id + "-0.parquet", "/manifest/manifest-notes.txt", "/index/README",
		"/snapshot/snapshot-1.bak", "/tag/tag-success-file/x_SUCCESS", "/branch/branch-notes.txt",
	} {
		tb.put(name, "")
	}
	outside.put("/bucket-0/data-"+id+"-0.parquet", "")
	outside.put("/stat-"+id+"-0", "")
	check(os.Symlink(outside.dir, tb.dir+"/p=link"))
	check(os.Symlink(outside.dir, tb.dir+"/statistics"))
	check(os.Symlink(outside.dir+"/bucket-0", tb.dir+"/p=a/bucket-1"))
	kept, elsewhere := tb.stored(), outside.stored()
	for _, name := range []string{
		"/p=a/bucket-0/data-" + id + "-0.parquet", "/p=b/bucket-3/changelog-" + id + "-1.zstd.orc", "/p=a/bucket-0/data-" + id + "-0.parquet.index",
		"/manifest/manifest-list-" + id + "-0", "/index/index-" + id + "-0", "/snapshot/.snapshot-2." + id + ".tmp",
	} {
		tb.put(name, "")
	}
	want(t, "young orphans", must(tb.at(time.Now().Add(23*time.Hour), nil).RemoveOrphans(tb.ctx, time.Time{})).Deleted, "[]")
	must(tb.at(time.Now().Add(25*time.Hour), nil).RemoveOrphans(tb.ctx, time.Time{}))
	if left := tb.stored(); !maps.Equal(left, kept) || !maps.Equal(outside.stored(), elsewhere) {
		t.Errorf("left %v, lost %v, and outside %v", missing(left, kept), missing(kept, left), missing(elsewhere, outside.stored()))
	}
	wantError(t, errorOf(tb.keeper().RemoveOrphans(tb.ctx, time.Now().Add(time.Hour))), "in the past")
	check(os.RemoveAll(tb.dir + "/snapshot"))
	wantError(t, errorOf(tb.at(time.Now().Add(2*day), nil).RemoveOrphans(tb.ctx, time.Time{})), "no snapshot")
}

func TestExpiryStaysInsideTheTable(t *testing.T) {
	t.Parallel()
	tb, outside := create(t, nil).churn(1), create(t, nil)
	check(os.Rename(tb.dir+"/p=a", outside.dir+"/p=a"))
	check(os.Symlink(outside.dir+"/p=a", tb.dir+"/p=a"))
	outside.put("/bucket-0/file", "")
	foreign := tb.file("data-", "b", snapshot.AppendSource)
	foreign.File.ExternalPath = "file://" + outside.dir + "/bucket-0/file"
	tb.commit(commit.Change{Data: commit.Files{Added: entries{foreign}}})
	tb.churn(1)
	live := tb.name(tb.layout().DataFile(tb.live()[0]))
	tb.put("/snapshot/"+journalPrefix+"x", fmt.Sprintf(`["/schema/schema-0", "/manifest/%s", %q, %q]`,
		tb.latest().Delta.Name, live, "/../"+outside.Table().Base()+"/bucket-0/file"))
	before := outside.stored()
	want(t, "the expired", must(tb.keeping(1).ExpireSnapshots(tb.ctx)).Expired, "[1 2]")
	want(t, "lost outside", missing(before, outside.stored()), "[]")
	want(t, "the live files", len(tb.live()), "1")
}

func TestEmptyFoldersGoOnRequest(t *testing.T) {
	t.Parallel()
	tb := create(t, options{"snapshot.clean-empty-directories": "true"})
	tb.add("b")
	must(tb.churn(1).keeping(1).ExpireSnapshots(tb.ctx))
	want(t, "the folder", must(tb.Table().Join("p=b").Exists(tb.ctx)), "false")
	tb.needed(t)
}

func TestATagAndAnExpiryRace(t *testing.T) {
	t.Parallel()
	before := func(tb *table, op storage.Op, name string, rival func()) context.Context {
		return storage.WithHook(tb.ctx, func(call storage.Call) error {
			if call.Op == op && call.Path.Base() == name && !call.Done {
				rival()
			}
			return nil
		})
	}
	tb := create(t, nil).churn(2)
	must(tb.keeping(1).ExpireSnapshots(before(tb, storage.OpRemove, "snapshot-1", func() { tb.tag("late", 1) })))
	tb.needed(t)
	tb.churn(1)
	ctx := before(tb, storage.OpCreateExclusive, "tag-lost", func() { must(tb.keeping(1).ExpireSnapshots(tb.ctx)) })
	wantError(t, errorOf(tb.keeper().CreateTag(ctx, "lost", Version{ID: new(int64(2))}, nil)), "expired meanwhile")
	want(t, "the tags", tb.tags(), "[late@1]")
}

// After a fast-forward, another branch holds a file that only the middle of its history needs.
func TestAllOfAnotherBranchIsProtected(t *testing.T) {
	t.Parallel()
	tb := create(t, nil).churn(deletionsPerLock + 4)
	for _, folder := range []string{"/schema", "/snapshot"} {
		check(os.CopyFS(tb.dir+"/branch/branch-twin"+folder, os.DirFS(tb.dir+folder)))
	}
	want(t, "the deleted files", len(must(tb.keeping(1).ExpireSnapshots(tb.ctx)).Deleted), fmt.Sprint(deletionsPerLock+3))
	tb.needed(t)
}

func TestRollback(t *testing.T) {
	t.Parallel()
	tb := create(t, nil).churn(5)
	tb.tag("early", 1)
	tb.tag("late", 5)
	must(tb.keeping(3).ExpireSnapshots(tb.ctx))
	wantError(t, errorOf(tb.keeper().Rollback(tb.ctx, Version{ID: new(int64(2))})), "the table has 3 to 5")
	tb.edit(5, func(s *snapshot.Snapshot) { s.Identifier, s.WriterVersion = 7, "" })
	wantError(t, errorOf(tb.keeper().Rollback(tb.ctx, Version{ID: new(int64(4))})), "may still be running")
	sole := New(tb.Branch, Options{Commit: commit.Options{SoleWriter: true}})
	must(sole.Rollback(tb.ctx, Version{ID: new(int64(4))}))
	want(t, "the history", fmt.Sprint(tb.ids(), tb.tags()), "[3 4] [early@1]")
	must(sole.Rollback(tb.ctx, Version{ID: new(int64(1))}))
	want(t, "the history", tb.churn(1).ids(), "[1 2]")
	tb.needed(t)
}
