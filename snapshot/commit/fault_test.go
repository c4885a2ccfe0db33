package commit

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/storage/s3test"
	"github.com/tarnlake/tarn/snapshot"
)

// The contents of a prepared table, after the data of its change, and after the compaction.
const before, withData, compacted = "a b", "a b c", "a bc vectors"

// prepare returns a change that makes every kind of storage call.
func (tb *table) prepare() Change {
	tb.create(options{"bucket": "1", "manifest.merge-min-count": "2"}, "p", "k")
	tb.add(tb.file("a", 1, 0, 5))
	tb.add(tb.file("b", 1, 0, 0))
	tb.file("c", 1, 0, 0)
	tb.file("bc", 1, 0, 4)
	tb.index("vectors", snapshot.DeletionIndex, 1, 0)
	return tb.prepared()
}

func (tb *table) prepared() Change {
	b, c := tb.entry("b", 1, 0, 0), tb.entry("c", 1, 0, 0)
	vectors := &snapshot.IndexEntry{Partition: row(1), Type: snapshot.DeletionIndex, Name: "vectors", Vectors: []snapshot.Vector{{DataFile: "a"}}}
	return tb.plan(Change{
		Data:       Files{Added: entries{c}},
		Compaction: Files{Removed: entries{b, c}, Added: entries{tb.entry("bc", 1, 0, 4)}, AddedIndexes: indexes{vectors}},
	})
}

// eachCall runs a test for each counted storage call of the prepared change, on a copy of the table as it was before.
func eachCall(t *testing.T, store store, counts func(storage.Call) bool, test func(t *testing.T, tb *table, n int64)) {
	original := local(t)
	original.prepare()
	dir := original.branch.Table().String()
	var calls atomic.Int64
	counted := store(t, dir)
	check(counted.hooked(func(call storage.Call) error {
		if counts(call) {
			calls.Add(1)
		}
		return nil
	}).try(counted.prepared()))
	counted.want(t, compacted)
	for n := range calls.Load() {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			t.Parallel()
			test(t, store(t, dir), n+1)
		})
	}
}

func TestAFaultAtEachCallLeavesAWholeSnapshot(t *testing.T) {
	onBothStores(t, func(t *testing.T, store store) {
		eachCall(t, store, func(storage.Call) bool { return true }, func(t *testing.T, tb *table, n int64) {
			var calls atomic.Int64
			faulty := tb.hooked(func(storage.Call) error {
				if calls.Add(1) == n {
					return errInjected
				}
				return nil
			})
			switch result, err := faulty.Commit(faulty.ctx, tb.prepared()); {
			case err != nil:
				tb.want(t, before)
			case result.CompactionErr != nil:
				tb.want(t, withData)
			default:
				tb.want(t, compacted)
			}
			tb.wantNoOrphans(t)
		})
	})
}

func TestAnOutageAtTheCommitDeletesNothing(t *testing.T) {
	tb := local(t).create(nil)
	var down atomic.Bool
	faulty := tb.hooked(func(call storage.Call) error {
		if isSnapshotCreate(call) && call.Done {
			down.Store(true)
		}
		if down.Load() && call.Op != storage.OpRemove {
			return errInjected
		}
		return nil
	})
	change := tb.plan(Change{Data: Files{Added: tb.file("a", 1, 0, 0)}, User: "job"})
	if err := faulty.try(change); !errors.Is(err, ErrUnknownOutcome) {
		t.Errorf("got %v", err)
	}
	wantError(t, faulty.try(change), "injected")
	if !must(tb.Commit(tb.ctx, change)).Repeated {
		t.Error("the commit was made twice")
	}
	tb.want(t, "a")
}

func TestTheStoreKeepsTheSnapshotButReturnsAnError(t *testing.T) {
	t.Parallel()
	for _, faults := range [][]s3test.Fault{
		{s3test.ServedThen(s3test.Reset)},
		{s3test.ServedThen(s3test.Status(http.StatusInternalServerError, "InternalError")), s3test.Status(http.StatusForbidden, "ExpiredToken")},
		{s3test.ServedThen(s3test.Status(http.StatusBadRequest, "Garbled"))},
		{s3test.ServedThen(s3test.Status(http.StatusPreconditionFailed, "PreconditionFailed"))},
		{s3test.Reset, s3test.Status(http.StatusForbidden, "ExpiredToken")},
	} {
		tb := remote(t).create(nil)
		tb.server.Inject(func(r s3test.Request) (fault s3test.Fault) {
			if r.Conditional && strings.HasPrefix(r.Name, "snapshot/") && len(faults) > 0 {
				fault, faults = faults[0], faults[1:]
			}
			return fault
		})
		tb.add(tb.file("a", 1, 0, 0))
		if id := tb.latest().ID; id != 1 {
			t.Errorf("there are %d snapshots", id)
		}
		tb.want(t, "a")
		tb.wantNoOrphans(t)
	}
}

func TestAStalledCommitDoesNotTakeAnExpiredID(t *testing.T) {
	tb := local(t).create(nil)
	tb.add(tb.file("a", 1, 0, 0))
	stalled := false
	tb.hooked(func(call storage.Call) error {
		if call.Op == storage.OpCreate && !stalled {
			stalled = true
			tb.add(tb.file("b", 1, 0, 0))
			tb.add(tb.file("c", 1, 0, 0))
			check(errors.Join(tb.snapshotPath(1).Remove(tb.ctx), tb.snapshotPath(2).Remove(tb.ctx)))
		}
		return nil
	}).add(tb.file("ours", 1, 0, 0))
	tb.want(t, "a b c ours")
}
