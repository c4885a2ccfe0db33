package commit

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/snapshot"
)

// mutexLock fails to be released, which must undo nothing.
type mutexLock struct{ sync.Mutex }

func (l *mutexLock) Hold(ctx context.Context, _ storage.Path, work func(context.Context) error) error {
	l.Lock()
	defer l.Unlock()
	return errors.Join(work(ctx), errInjected)
}

func TestAnObjectStoreNeedsAPromiseOnceAnotherEngineHasWritten(t *testing.T) {
	tb := remote(t).create(nil)
	tb.add(tb.file("a", 1, 0, 0))
	tb.addByJava(tb.file("java", 1, 0, 0), snapshot.BatchIdentifier, 1000*time.Hour)
	next := tb.schema.Clone()
	next.ID++
	for i, promise := range []Options{{SoleWriter: true}, {Lock: new(mutexLock)}, {SoleWriter: true}} {
		wantError(t, tb.try(tb.plan(changes["write"](tb, "refused"))), "another engine has written", "--sole-writer", "--lock")
		wantError(t, tb.CreateSchema(tb.ctx, next), "--sole-writer")
		tb.with(promise).add(tb.file(fmt.Sprint(i), 1, 0, 0))
		check(errors.Join(tb.snapshotPath(1).Remove(tb.ctx), tb.snapshotPath(int64(i+2)).Remove(tb.ctx)))
	}
	tb.want(t, "0 1 2 a java")
}

func TestAStoreThatIgnoresConditionsNeedsAPromise(t *testing.T) {
	tb := remote(t)
	tb.server.IgnoreConditions()
	tb.with(Options{SoleWriter: true}).create(nil)
	tb.schema = must(tb.branch.Schema(tb.ctx, 0))
	wantError(t, tb.try(tb.plan(changes["write"](tb, "refused"))), "ignores conditional writes", "--sole-writer", "--lock")
	for i, promise := range []Options{{SoleWriter: true}, {Lock: new(mutexLock)}} {
		var group sync.WaitGroup
		for j := range 3 {
			group.Go(func() { tb.with(promise).add(tb.file(fmt.Sprint(3*i+j), 1, 0, 0)) })
		}
		group.Wait()
	}
	tb.want(t, "0 1 2 3 4 5")
	tb.wantNoOrphans(t)
}

func TestTheLockCoversTheCheckTheCreateAndTheHint(t *testing.T) {
	tb, lock := local(t).create(nil), new(mutexLock)
	tb.add(tb.file("a", 1, 0, 0))
	var held []string
	tb.with(Options{Lock: lock}).hooked(func(call storage.Call) error {
		if lock.TryLock() {
			lock.Unlock()
		} else if !call.Done {
			held = append(held, call.Path.Base())
		}
		return nil
	}).add(tb.file("b", 1, 0, 0))
	if fmt.Sprint(held) != "[snapshot-1 snapshot-2 LATEST]" {
		t.Errorf("it was held for %v", held)
	}
}

// readsBack reports whether a commit reads its own snapshot after creating it.
func (tb *table) readsBack(label string) (read bool) {
	var created storage.Path
	tb.hooked(func(call storage.Call) error {
		if read = read || call.Path == created; isSnapshotCreate(call) && call.Done {
			created = call.Path
		}
		return nil
	}).add(tb.file(label, 1, 0, 0))
	return read
}

func TestOnlyALiveJavaWriterCausesAPause(t *testing.T) {
	t.Parallel()
	for i, c := range []struct {
		identifier int64
		ago        time.Duration
		options    Options
		want       bool
	}{
		{snapshot.BatchIdentifier, time.Second, Options{}, true},
		{snapshot.BatchIdentifier, 2 * time.Minute, Options{}, false},
		{7, 2 * time.Minute, Options{}, true},
		{7, time.Hour, Options{}, false},
		{7, time.Second, Options{SoleWriter: true}, false},
		{7, time.Second, Options{Lock: new(mutexLock)}, false},
	} {
		tb := local(t).create(nil)
		if tb.readsBack("alone") {
			t.Error("it paused without another engine")
		}
		tb.addByJava(tb.file("java", 1, 0, 0), c.identifier, c.ago)
		tb.with(Options{SoleWriter: true}).add(tb.file("between", 1, 0, 0))
		if got := tb.with(c.options).readsBack("ours"); got != c.want {
			t.Errorf("case %d: got %v", i, got)
		}
	}
}

// rivalSnapshot returns the file of a snapshot that adds a label, and takes the snapshot back out.
func (tb *table) rivalSnapshot(label string) []byte {
	tb.addByJava(tb.file(label, 1, 0, 0), snapshot.BatchIdentifier, 0)
	theirs := tb.latest()
	check(errors.Join(tb.branch.WriteHint(tb.ctx, snapshot.LatestHint, theirs.ID-1), tb.snapshotPath(theirs.ID).Remove(tb.ctx)))
	return theirs.Stored
}

func TestASnapshotThatJavaReplacesIsCommittedAgain(t *testing.T) {
	t.Parallel()
	tb := local(t).create(nil)
	tb.addByJava(tb.file("first", 1, 0, 0), snapshot.BatchIdentifier, 0)
	theirs := tb.rivalSnapshot("second")
	tb.hooked(func(call storage.Call) error {
		if isSnapshotCreate(call) && call.Done && call.Path == tb.snapshotPath(2) {
			return call.Path.Replace(tb.ctx, theirs)
		}
		return nil
	}).add(tb.file("ours", 1, 0, 0))
	tb.want(t, "first ours second")
}

func TestNothingIsBuiltOnASnapshotThatJavaMayStillReplace(t *testing.T) {
	t.Parallel()
	tb := local(t).create(nil)
	tb.addByJava(tb.file("first", 1, 0, 0), snapshot.BatchIdentifier, 0)
	theirs := tb.rivalSnapshot("second")
	tb.with(Options{SoleWriter: true}).add(tb.file("unacknowledged", 1, 0, 0))
	young := tb.latest()
	young.TimeMillis = time.Now().Add(time.Hour).UnixMilli()
	check(tb.snapshotPath(2).Replace(tb.ctx, young.Encode()))
	looks := 0
	watched := tb.hooked(func(call storage.Call) error {
		if call.Path.Base() == "LATEST" {
			if looks++; looks == 2 {
				return tb.snapshotPath(2).Replace(tb.ctx, theirs)
			}
		}
		return nil
	})
	check(watched.try(tb.plan(changes["write"](tb, "ours"))))
	tb.want(t, "first ours second")
}

func TestRowsAreRefusedBesideALiveStreamOfTheirBuckets(t *testing.T) {
	t.Parallel()
	type checkpoint struct {
		identifier int64
		ago        time.Duration
	}
	live := []checkpoint{{1, 2 * time.Second}, {2, time.Second}}
	for name, c := range map[string]struct {
		buckets, change string
		job             []checkpoint
		options         Options
		refused         bool
	}{
		"live":           {"2", "write", live, Options{}, true},
		"under a lock":   {"2", "write", live, Options{Lock: new(mutexLock)}, true},
		"slow":           {"2", "write", []checkpoint{{1, 9 * time.Minute}, {2, 6 * time.Minute}}, Options{}, true},
		"dynamic":        {"-1", "write bucket", live, Options{}, true},
		"another bucket": {"2", "write bucket", live, Options{}, false},
		"compaction":     {"2", "compact a", live, Options{}, false},
		"promised":       {"2", "write", live, Options{SoleWriter: true}, false},
		"quiet":          {"2", "write", []checkpoint{{1, 121 * time.Second}, {2, 120 * time.Second}}, Options{}, false},
		"ended":          {"2", "write", []checkpoint{live[0], {snapshot.BatchIdentifier, 0}}, Options{}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tb := local(t).create(options{"bucket": c.buckets}, "p", "k")
			for i, label := range []string{"a", "b"} {
				tb.addByJava(tb.file(label, 1, 0, 0), c.job[i].identifier, c.job[i].ago)
			}
			tb.with(Options{SoleWriter: true}).add(tb.file("between", 2, 0, 0))
			if err := tb.with(c.options).try(tb.plan(changes[c.change](tb, "ours"))); c.refused {
				wantError(t, err, `streaming job "flink"`, "--sole-writer")
			} else {
				check(err)
			}
			tb.wantNoOrphans(t)
			_, err := tb.Committed(tb.ctx, tb.latest(), "flink", 1)
			wantError(t, err, "another engine's job")
		})
	}
}
