package watch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/storage/s3test"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/lake/compact"
	"github.com/tarnlake/tarn/snapshot"
)

const vectors = "deletion-vectors.enabled=true"

func TestTablesComeAndGo(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	l.config.Exclude = []string{"tmp*"}
	p := l.watch().rounds(1)
	keyed, appended, excluded := l.create("keyed").fill(), l.create("appended", "key=", "compaction.min.file-num=2"), l.create("tmp").fill()
	appended.put(0, 5).put(5, 9)
	p.rounds(maxListingGap)
	keyed.wantFiles(1)
	appended.wantFiles(1)
	excluded.wantFiles(3)

	// The same name, and fewer snapshots than the watcher has seen.
	check(l.config.Catalog.DropTable(t.Context(), keyed.name))
	keyed = l.create("keyed", vectors).put(0, 5)
	check(l.config.Catalog.DropTable(t.Context(), appended.name))
	p.rounds(maxListingGap)
	keyed.wantFiles(1)
	expect(t, "tables", len(p.tables), 1)
	p.wantLog(1, "the table is gone", "db.appended")
	p.wantLog(0, "ERROR")
}

func TestNamedTableMayComeLater(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	l.config.Tables = names("t")
	p := l.watch().rounds(2 * maxListingGap)
	p.wantLog(1, "waiting for a table")
	f, other := l.create("t").fill(), l.create("other").fill()
	p.rounds(maxListingGap)
	f.wantFiles(1)
	other.wantFiles(3)
}

func TestChangedOptions(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	f := l.create("t", "num-sorted-run.compaction-trigger=5", "num-levels=6").fill()
	p := l.watch().rounds(3)
	f.wantFiles(3)
	f.set("num-sorted-run.compaction-trigger", "2")
	p.rounds(3)
	f.wantFiles(1)
}

func TestFullCompactionThatWaitsForTime(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	f := l.create("t", "num-sorted-run.compaction-trigger=9", "full-compaction.delta-commits=5").fill()
	p := l.watch().rounds(3)
	f.wantFiles(3)
	// The planner reads the system's clock, so the first commit is made older instead.
	first := must(f.branch().Snapshot(t.Context(), 1))
	first.TimeMillis -= time.Hour.Milliseconds()
	check(must(f.branch().PathOfID(snapshot.Snapshots, 1)).Replace(t.Context(), first.Encode()))
	l.clock.skip(timedLook)
	p.rounds(1)
	f.wantFiles(1)
}

func TestInvisibleRowsWaitForNoOtherTable(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	lookup := l.create("lookup", vectors).put(0, 9)
	p := l.watch().rounds(1)
	// Every lane below gets more long compactions than it has room for.
	slow := []*fixture{l.create("due1").fill(), l.create("due2").fill(), l.create("big", vectors).fill()}
	for i := range 3 {
		slow = append(slow, l.create(fmt.Sprint("overdue", i), "num-sorted-run.stop-trigger=2").fill())
	}
	release := make(chan struct{})
	p.hook(func(call storage.Call) error {
		if slices.ContainsFunc(slow, func(f *fixture) bool { return f.isData(call) }) {
			<-release
		}
		return nil
	})
	p.nextListing = 0
	p.tick()
	state := p.tables[lookup.name]
	blocked := [...]int{compact.Due: 1, compact.Overdue: 2, compact.Invisible: 1}
	p.until(func() bool { return p.compactions == blocked && !state.busy })

	lookup.put(5, 20)
	p.tick()
	p.until(func() bool { return !state.busy && p.compactions == blocked })
	lookup.wantFiles(1)

	close(release)
	p.work.Wait()
	for _, f := range slow {
		f.wantFiles(1)
	}
}

func TestLongestWaitGoesFirst(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	a, b, c := l.create("a"), l.create("b"), l.create("c")
	p := l.watch().rounds(1)
	release := make(chan struct{})
	p.hook(func(call storage.Call) error {
		if b.isData(call) {
			<-release
		}
		return nil
	})
	for _, f := range []*fixture{b, c, a} {
		f.fill()
		p.tick()
		p.until(func() bool {
			return p.compactions[compact.Due] == 1 && !p.tables[a.name].busy && !p.tables[c.name].busy
		})
	}
	close(release)
	p.work.Wait()
	var order string
	for line := range strings.Lines(p.logged.String()) {
		if _, rest, ok := strings.Cut(line, `"compacted","table":"db.`); ok {
			order += rest[:1]
		}
	}
	expect(t, "order", order, "bca")
}

func TestPlansAgainAfterAConflict(t *testing.T) {
	t.Parallel()
	for _, flink := range []bool{false, true} {
		l := newLake(t)
		f := l.create("t", "commit.min-retry-wait=1ms").fill()
		p := l.watch()
		rival := sync.OnceFunc(func() {
			if must(compact.Table(t.Context(), f.branch(), compact.Request{Commit: sole})); flink {
				f.by("flink", snapshot.Compact, 0)
			}
			f.fill()
		})
		p.hook(func(call storage.Call) error {
			if f.isData(call) {
				rival()
			}
			return nil
		})
		p.rounds(2)
		expect(t, "conflicts", p.metric("conflicts_total", f, ""), 1)
		if p.wantLog(0, "ERROR"); flink {
			f.wantFiles(4)
			p.wantLog(1, "leaving the table alone")
		} else {
			f.wantFiles(1)
		}
	}
}

func TestBadTablesBackOffAndHurtNoOther(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	lost, garbled, panics, good := l.create("lost").fill(), l.create("garbled").fill(), l.create("panics").fill(), l.create("good")
	bucket := filepath.Join(lost.folder(), "bucket-0")
	check(os.Rename(bucket, bucket+".away"))
	check(os.WriteFile(filepath.Join(garbled.folder(), "snapshot", "snapshot-3"), []byte("{"), 0o600))
	p := l.watch()
	p.hook(func(call storage.Call) error {
		if strings.HasSuffix(call.Path.String(), "/panics/snapshot/LATEST") {
			panic("a bug")
		}
		return nil
	})
	p.rounds(60)
	good.fill()
	p.rounds(1)
	good.wantFiles(1)
	if failures := p.metric("failures_total", lost, ""); failures < 4 || failures > 14 {
		t.Errorf("got %v attempts in a minute", failures)
	}
	for _, f := range []*fixture{lost, garbled, panics} {
		expect(t, "failing", p.metric("table_failing", f, ""), 1)
		p.wantLog(1, "ERROR", "trying again", f.name.String())
	}
	p.wantHealth(http.StatusOK, "degraded")

	check(os.Rename(bucket+".away", bucket))
	l.clock.skip(maxCompactionBackoff)
	p.rounds(1)
	lost.wantFiles(1)
	p.wantLog(1, "works again")
}

func TestOutage(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	f := l.create("t", vectors).put(0, 9)
	server := l.moveToS3()
	// The client does not retry a 403, which keeps the test quick.
	down := func(s3test.Request) s3test.Fault { return s3test.Status(http.StatusForbidden, "AccessDenied") }
	p := l.watch()
	for outage := range 2 { // From the start, and later.
		server.Inject(down)
		p.rounds(20).wantHealth(http.StatusServiceUnavailable, "down")
		expect(t, "/livez", p.get("/livez").Code, http.StatusOK)
		server.Inject(func(s3test.Request) s3test.Fault { return nil })
		f.put(0, 9)
		p.rounds(int(maxCheckBackoff/time.Second)).wantHealth(http.StatusOK, "ok")
		f.wantFiles(1)
		p.wantLog(outage+1, "cannot list the warehouse")
	}
	p.wantLog(0, "the table is gone")
	p.wantLog(0, server.Options["s3.secret-key"])
}

func TestOutageAtEachRequest(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	f := l.create("t", vectors, "changelog-producer=lookup").put(0, 30)
	l.config.NoDuties = true
	server := l.moveToS3()
	p := l.watch().rounds(1)
	for cut, reached := 0, true; reached; cut += 11 {
		f.put(5, 12)
		requests := 0
		server.Inject(func(s3test.Request) s3test.Fault {
			if requests++; requests <= cut {
				return nil
			}
			return s3test.ServedThen(s3test.Status(http.StatusForbidden, "AccessDenied"))
		})
		p.rounds(1)
		server.Inject(func(s3test.Request) s3test.Fault { return nil })
		reached = requests > cut
		l.clock.skip(maxCheckBackoff)
		p.rounds(1)
		f.wantFiles(len(f.live()))
	}
}

func TestKillAndRestart(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	f := l.create("t", vectors, "bucket=2", "snapshot.num-retained.min=1", "snapshot.num-retained.max=2").put(0, 30)
	for last, reached := int64(1), true; reached; last += 3 {
		f.put(last%20, last%20+9)
		var changes atomic.Int64
		killed := l.watch()
		killed.hook(func(call storage.Call) error { // A dead process changes nothing more, and cleans nothing up.
			if call.Op != storage.OpRead && call.Op != storage.OpList && !call.Done && changes.Add(1) > last {
				return errors.New("killed")
			}
			return nil
		})
		killed.rounds(1)
		reached = changes.Load() > last
		l.watch().rounds(1).wantLog(0, "ERROR")
		f.wantFiles(len(f.live()))
	}
}

func TestThreeWatchersShareATable(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	f := l.create("t", vectors, "bucket=5", "snapshot.num-retained.min=3", "snapshot.num-retained.max=8")
	var shards []*probe
	for i := range 3 {
		l.config.Shard = compact.Shard{Index: i, Count: 3}
		shards = append(shards, l.watch())
	}
	for round := range int64(5) {
		f.put(10*round, 10*round+40)
		l.clock.skip(dutyGap)
		var group sync.WaitGroup
		for _, p := range shards {
			group.Go(func() { p.rounds(2) })
		}
		group.Wait()
		f.wantFiles(len(f.live()))
	}
	for i, p := range shards {
		expect(t, "commits", p.metric("commits_total", f, ""), 5)
		expect(t, "deleted files", p.metric("duty_deleted_files_total", f, `,duty="snapshots"`) > 0, i == 0)
		p.wantLog(0, "leaving")
	}
}

func TestStopUndoesUnfinishedWork(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	f := l.create("t", "bucket=2").fill()
	before := l.files()
	ctx, cancel := context.WithCancel(t.Context())
	ctx = storage.WithHook(ctx, func(call storage.Call) error {
		if call.Op == storage.OpClose && call.Done {
			cancel()
		}
		return nil
	})
	l.config.Clock = nil
	p := l.watch()
	expect(t, "error", p.Run(ctx), nil)
	expect(t, "same files", slices.Equal(l.files(), before), true)
	f.wantFiles(6)
	p.wantLog(1, "stopped")
	p.wantLog(0, "ERROR")

	check(os.RemoveAll(l.dir))
	expect(t, "without a warehouse", errors.Is(l.watch().Run(t.Context()), catalog.ErrNoWarehouse), true)
}

func TestIdleRequests(t *testing.T) {
	t.Parallel()
	const tables, polls = 100, 120
	l := newLake(t)
	kinds := []*fixture{
		l.create("keyed").put(0, 9), l.create("lookup", vectors).put(0, 9), l.create("empty"),
		l.create("alone").put(0, 9).by("flink", snapshot.Compact, 0),
	}
	for i := len(kinds); i < tables; i++ {
		kinds[i%len(kinds)].copyTo(fmt.Sprint("t", i))
	}
	var counted atomic.Int64
	rests := 0
	l.config.Rest = func() { rests++ }
	p := l.watch().rounds(1 + int(dutyGap/time.Second) + 2*restPolls)
	rests = min(rests, 1)
	p.hook(func(storage.Call) error {
		counted.Add(1)
		return nil
	})
	for range polls {
		p.rounds(1)
		if requests := counted.Swap(0); requests < tables || requests > 2*tables {
			t.Fatalf("a poll of %d tables made %d requests", tables, requests)
		}
	}
	expect(t, "rests", rests, 1)
}

func TestIdleRequestsOnS3(t *testing.T) {
	t.Parallel()
	const polls = 6 * maxListingGap
	l := newLake(t)
	l.create("t").put(0, 9)
	server := l.moveToS3()
	p := l.watch().rounds(maxListingGap)
	before := len(server.Requests())
	if p.rounds(polls); len(server.Requests())-before > 2*polls {
		t.Errorf("%d polls of one table made %d requests", polls, len(server.Requests())-before)
	}
}
