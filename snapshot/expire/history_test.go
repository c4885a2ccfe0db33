package expire

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/storage/s3test"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

func pick[T any](random *rand.Rand, items ...T) T { return items[random.IntN(len(items))] }

// modes have changelogs in data files or in their own, which go with their snapshots or stay longer.
func modes() []options {
	return []options{
		{"manifest.merge-min-count": "3"},
		{"changelog-producer": "input"},
		{"changelog-producer": "input", "changelog.num-retained.max": "6", "manifest.merge-min-count": "3"},
		{"changelog.num-retained.max": "6"},
	}
}

func (tb *table) withIndex(e *snapshot.Entry) *snapshot.Entry {
	indexed := *e
	indexed.File.ExtraFiles = []string{"data-" + uuid.NewString() + "-0.index"}
	tb.put(tb.name(tb.layout().ExtraFile(&indexed, indexed.File.ExtraFiles[0])), "")
	return &indexed
}

func (tb *table) write(random *rand.Rand) {
	partition, live := pick(random, "a", "b"), tb.live()
	added := tb.file("data-", partition, snapshot.AppendSource)
	files := commit.Files{Added: entries{added}}
	switch kind := random.IntN(8); {
	case len(live) == 0, kind < 3:
		if tb.schema.Options["changelog-producer"] != "" {
			files.Changelog = entries{tb.file("changelog-", partition, snapshot.AppendSource)}
		}
		index := &snapshot.IndexEntry{Partition: added.Partition, Type: snapshot.HashIndex, Name: "index-" + uuid.NewString() + "-0"}
		tb.put("/index/"+index.Name, "")
		files.AddedIndexes = []*snapshot.IndexEntry{index}
		tb.commit(commit.Change{Data: files})
	case kind == 3:
		tb.commit(commit.Change{Data: files, Overwrite: commit.PartitionsOf(files.Added)})
	case kind < 6:
		added.File.Source, files.Added[0], files.Removed = snapshot.CompactSource, nil, live[:1+random.IntN(len(live))]
		files.Added[0] = tb.withIndex(added)
		tb.commit(commit.Change{Compaction: files})
	default: // A file moves up a level, perhaps with a new index.
		old := pick(random, live...)
		moved := *old
		if moved.File.Level++; kind == 6 {
			moved = *tb.withIndex(&moved)
		}
		tb.commit(commit.Change{Data: files, Compaction: commit.Files{Added: entries{&moved}, Removed: entries{old}}})
	}
}

// checkDuty runs a duty dry and then for real. What stays must read the same, and exactly the rest must go.
func (tb *table) checkDuty(t *testing.T, keeper *Keeper, duty func(*Keeper) (Result, error)) (deleted int) {
	t.Helper()
	views, needed, stored := tb.views(), tb.needed(t), tb.stored()
	dry := keeper.options
	dry.DryRun = true
	run := func(k *Keeper) set {
		names := set{}
		for _, file := range must(duty(k)).Deleted {
			names[tb.name(file.Path, nil)] = true
		}
		return names
	}
	planned := run(New(keeper.branch, dry))
	if !maps.Equal(stored, tb.stored()) {
		t.Fatal("a dry run changed the table")
	}
	done := run(keeper)
	left, stillNeeded := tb.stored(), tb.needed(t)
	for head, view := range tb.views() {
		if views[head] != nil && !maps.Equal(view, views[head]) {
			t.Errorf("%s reads differently", head)
		}
	}
	gone, freed := missing(stored, left), missing(needed, stillNeeded)
	// Where data files are the changelog, some wait for the changelog that removed them, as in Java.
	waits := tb.schema.Options["changelog.num-retained.max"] != "" && tb.schema.Options["changelog-producer"] == ""
	if !waits && !slices.Equal(gone, freed) {
		t.Errorf("deleted %v, want %v", gone, freed)
	}
	if listed := missing(planned, nil); !slices.Equal(listed, missing(done, nil)) {
		t.Errorf("the dry run listed %v, want %v", listed, missing(done, nil))
	}
	if unreported := slices.DeleteFunc(slices.Clone(gone), func(name string) bool { return done[name] }); len(unreported) > 0 {
		t.Errorf("%v went without a report", unreported)
	}
	return len(gone)
}

func TestRandomHistories(t *testing.T) {
	t.Parallel()
	for seed := range 8 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, main := rand.New(rand.NewPCG(uint64(seed), 1)), create(t, modes()[seed%4])
			branches, deleted := []*table{main, main}, 0
			for step := range 60 {
				tb, name := pick(random, branches...), fmt.Sprint("n", step)
				tags := must(tb.Names(tb.ctx, snapshot.Tags))
				switch kind := random.IntN(16); {
				case kind < 8 || step < 3:
					tb.write(random)
				case kind < 10:
					tb.tag(name, pick(random, tb.ids()...))
				case kind == 10 && len(tags) > 0 && len(branches) < 4:
					check(tb.keeper().CreateBranch(tb.ctx, name, pick(random, tags...)))
					branches = append(branches, tb.on(name))
				case kind == 11:
					must(tb.keeper().ResetConsumer(tb.ctx, "reader", new(pick(random, tb.ids()...))))
				case kind < 14 && len(tags) > 0:
					tag := pick(random, tags...)
					deleted += tb.checkDuty(t, tb.keeper(), func(k *Keeper) (Result, error) { return k.DeleteTags(tb.ctx, tag) })
				default:
					deleted += tb.expireAndCheck(t, 1+random.IntN(3))
				}
			}
			if main.checkOrphans(t); deleted == 0 {
				t.Error("nothing was deleted")
			}
		})
	}
}

func (tb *table) expireAndCheck(t *testing.T, count int) int {
	t.Helper()
	first := max(tb.ids()[0], tb.latest().ID-int64(count)+1)
	if next, err := tb.Consumer(tb.ctx, "reader"); err == nil {
		first = min(first, next)
		defer func() { must(tb.keeper().ResetConsumer(tb.ctx, "reader", nil)) }()
	}
	deleted := tb.checkDuty(t, tb.keeping(count), func(k *Keeper) (Result, error) { return k.ExpireSnapshots(tb.ctx) })
	want(t, "the earliest snapshot", tb.ids()[0], fmt.Sprint(first))
	return deleted
}

func (tb *table) checkOrphans(t *testing.T) {
	orphan := tb.name(tb.layout().DataFile(tb.file("data-", "c", snapshot.AppendSource)))
	before := tb.stored()
	must(tb.at(time.Now().Add(2*day), nil).RemoveOrphans(tb.ctx, time.Time{}))
	tb.needed(t)
	gone := missing(before, tb.stored())
	if !slices.Contains(gone, orphan) || len(gone) > 1 && tb.schema.Options["changelog.num-retained.max"] == "" {
		t.Errorf("the orphans were %v, want %s", gone, orphan)
	}
}

// busy has a tag of an expired snapshot, another with a branch, a consumer and an orphan.
func busy(t *testing.T, o options) *table {
	tb, random := create(t, o), rand.New(rand.NewPCG(5, 5))
	for range 2 {
		tb.write(random)
	}
	tb.tag("old", 1)
	tb.tag("base", 2)
	check(tb.keeper().CreateBranch(tb.ctx, "side", "base"))
	tb.churn(1)
	must(tb.keeping(1).ExpireSnapshots(tb.ctx))
	tb.write(random)
	tb.churn(1).file("data-", "c", snapshot.AppendSource)
	must(tb.keeper().ResetConsumer(tb.ctx, "reader", &tb.latest().ID))
	return tb
}

type job func(ctx context.Context, tb *table) error

func errorOf[T any](_ T, err error) error { return err }

func deletingJobs() map[string]job {
	return map[string]job{
		"snapshots": func(ctx context.Context, tb *table) error { return errorOf(tb.keeping(1).ExpireSnapshots(ctx)) },
		"tag":       func(ctx context.Context, tb *table) error { return errorOf(tb.keeper().DeleteTags(ctx, "old")) },
		"orphans": func(ctx context.Context, tb *table) error {
			return errorOf(tb.at(time.Now().Add(2*day), nil).RemoveOrphans(ctx, time.Time{}))
		},
	}
}

func TestAFaultAtEachCall(t *testing.T) {
	t.Parallel()
	jobs := deletingJobs()
	jobs["changelogs"] = func(ctx context.Context, tb *table) error {
		return errorOf(tb.keeper("snapshot.num-retained.max", "1", "changelog.num-retained.max", "2").ExpireSnapshots(ctx))
	}
	jobs["rollback"] = func(ctx context.Context, tb *table) error {
		return errorOf(tb.keeper().Rollback(ctx, Version{Tag: "old"}))
	}
	jobs["branch"] = func(ctx context.Context, tb *table) error { return tb.keeper().CreateBranch(ctx, "new", "old") }
	jobs["unbranch"] = func(ctx context.Context, tb *table) error { return tb.keeper().DeleteBranches(ctx, "side") }
	original := busy(t, modes()[1])
	for name, job := range jobs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			finish := func(tb *table) set {
				if err := job(tb.ctx, tb); err != nil && !strings.Contains(err.Error(), "there is no") && !strings.Contains(err.Error(), "exists") {
					t.Fatal(err)
				}
				must(tb.keeper().ExpireSnapshots(tb.ctx))
				tb.needed(t)
				files := tb.stored()
				maps.DeleteFunc(files, func(name string, _ bool) bool { return strings.HasSuffix(name, "EST") })
				return files
			}
			wanted, start := finish(original.clone(t)), original.stored()
			if maps.Equal(wanted, start) {
				t.Fatal("there was nothing to do")
			}
			// A change that fails is a crash: no later call gets through. A read fails alone.
			for n, tb := int64(1), original.clone(t); ; n++ {
				var calls atomic.Int64
				var crashed, changed atomic.Bool
				err := job(storage.WithHook(tb.ctx, func(call storage.Call) error {
					changed.CompareAndSwap(false, call.Done)
					if calls.Add(1) == n || crashed.Load() {
						crashed.Store(call.Op != storage.OpRead && call.Op != storage.OpList)
						return errInjected
					}
					return nil
				}), tb)
				if calls.Load() < n {
					check(err)
					return
				} else if !changed.Load() {
					wantError(t, err, "injected")
					continue
				}
				tb.needed(t)
				tb.live()
				if got := finish(tb); !maps.Equal(got, wanted) {
					t.Fatalf("after a fault at call %d, %v are left and %v lost", n, missing(got, wanted), missing(wanted, got))
				}
				tb = original.clone(t)
			}
		})
	}
}

func TestAnUnreadableReferenceDeletesNothing(t *testing.T) {
	t.Parallel()
	original := busy(t, modes()[2])
	base := must(original.Tag(original.ctx, "base"))
	damaged := []string{
		"/tag/tag-base", "/branch/branch-side/snapshot/snapshot-2", "/branch/branch-side/tag/tag-base", "/changelog/changelog-2", "/consumer/consumer-reader",
		"/manifest/" + base.Delta.Name, "/manifest/" + base.IndexManifest, "/manifest/" + must(original.Manifests(original.ctx, base.Delta))[0].Name,
		"/manifest/" + original.latest().Base.Name,
	}
	for _, file := range damaged {
		for _, lost := range []bool{false, true} {
			tb := original.clone(t)
			if tb.put(file, "{"); lost && strings.HasPrefix(file, "/manifest") {
				check(tb.Table().Join(file).Remove(tb.ctx))
			}
			before := tb.stored()
			for name, job := range deletingJobs() {
				if name == "tag" && strings.Contains(file, "consumer") {
					continue // A consumer needs no tag.
				}
				if err := job(tb.ctx, tb); err == nil || !maps.Equal(before, tb.stored()) {
					t.Errorf("%s with %s damaged: got %v, and lost %v", name, file, err, missing(before, tb.stored()))
				}
			}
		}
	}
}

func TestS3DeletesTheSameInParallel(t *testing.T) {
	t.Parallel()
	tb := busy(t, modes()[1])
	server := s3test.Serve(t, tb.clone(t).dir)
	branch := snapshot.Main(must(storage.Open(tb.ctx, server.URL, server.Options)))
	var waiting atomic.Int64
	together := make(chan struct{})
	ctx := storage.WithHook(tb.ctx, func(call storage.Call) error {
		if call.Op == storage.OpRemove && !call.Done && call.Path.Parent().Base() == manifestFolder {
			if waiting.Add(1) == 2 {
				close(together)
			}
			select {
			case <-together:
			case <-time.After(time.Minute):
				return errInjected
			}
		}
		return nil
	})
	o := Options{Overrides: options{"snapshot.num-retained.max": "1"}, OrphanInterval: day, Now: func() time.Time { return time.Now().Add(2 * day) }}
	for _, outcome := range append(New(branch, o).Run(ctx), New(tb.Branch, o).Run(tb.ctx)...) {
		check(outcome.Err)
	}
	if got := open(t, server.Dump(t), tb.schema).stored(); !maps.Equal(got, tb.stored()) {
		t.Errorf("S3 has %v more and %v less", missing(got, tb.stored()), missing(tb.stored(), got))
	}
}
