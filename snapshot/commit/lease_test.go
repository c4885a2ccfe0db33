package commit

import (
	"context"
	"errors"
	"testing"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/snapshot"
)

// failingLock is lost at one of its confirmations, when it calls lost. It cannot be taken again if it is down.
type failingLock struct {
	confirmations, lostAt int
	down                  bool
	lost                  func()
}

func (l *failingLock) Hold(ctx context.Context, _ storage.Path, work func(context.Context) error) error {
	if l.down && l.confirmations > 0 {
		return errInjected
	}
	return work(WithLease(ctx, func(context.Context) error {
		if l.confirmations++; l.confirmations != l.lostAt {
			return nil
		}
		if l.lost != nil {
			l.lost()
		}
		return errInjected
	}))
}

func TestNothingIsPublishedOnceTheLockIsLost(t *testing.T) {
	onBothStores(t, func(t *testing.T, store store) {
		tb := store(t).create(nil)
		tb.add(tb.file("a", 1, 0, 0))
		err := tb.with(Options{Lock: &failingLock{lostAt: 1}}).try(tb.plan(changes["write"](tb, "refused")))
		if !errors.Is(err, errInjected) {
			t.Errorf("error %v", err)
		}
		tb.want(t, "a")
		tb.wantNoOrphans(t)
	})
}

func TestASnapshotIsReadBackIfTheLockWasLostDuringItsCreation(t *testing.T) {
	onBothStores(t, func(t *testing.T, store store) {
		tb := store(t).create(nil)
		tb.with(Options{Lock: &failingLock{lostAt: 2}}).add(tb.file("kept", 1, 0, 0))
		tb.with(Options{Lock: &failingLock{lostAt: 2, lost: func() {
			check(tb.snapshotPath(2).Remove(tb.ctx))
			tb.addByJava(tb.file("java", 2, 0, 0), snapshot.BatchIdentifier, 0)
		}}}).add(tb.file("replaced", 1, 0, 0))
		tb.want(t, "java kept replaced")

		err := tb.with(Options{Lock: &failingLock{lostAt: 2, down: true}}).try(tb.plan(changes["write"](tb, "unknown")))
		if !errors.Is(err, ErrUnknownOutcome) {
			t.Errorf("error %v", err)
		}
		tb.want(t, "java kept replaced unknown")
	})
}
