package commit

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tarnlake/tarn/internal/storage"
)

const jobVariable = "COMMIT_TEST_JOB"

// job is what a child process does: the prepared change until it is killed at a call, or else some writes.
type job struct {
	Location string
	Options  map[string]string
	KillAt   int64
	Labels   []string
}

func TestMain(m *testing.M) {
	text := os.Getenv(jobVariable)
	if text == "" {
		os.Exit(m.Run())
	}
	var j job
	check(json.Unmarshal([]byte(text), &j))
	j.run(open(context.Background(), j.Location, j.Options))
}

// isChangeDone picks the calls to be killed at. A kill at any other leaves what one at the change before it does.
func isChangeDone(call storage.Call) bool { return call.Done }

func (j job) run(tb *table) {
	if j.KillAt > 0 {
		var calls atomic.Int64
		check(tb.hooked(func(call storage.Call) error {
			if isChangeDone(call) && calls.Add(1) == j.KillAt {
				check(must(os.FindProcess(os.Getpid())).Kill())
				select {}
			}
			return nil
		}).try(tb.prepared()))
	}
	for _, label := range j.Labels {
		check(Replan(tb.ctx, nil, func() error {
			change := tb.plan(changes["write"](tb, label))
			// As a writer numbers its rows.
			if change.Base != nil {
				change.Data.Added[0].File.MinSequence = change.Base.ID
			}
			return tb.try(change)
		}))
	}
}

func (tb *table) start(t *testing.T, j job) (wait func() (*os.ProcessState, string)) {
	j.Location = tb.branch.Table().String()
	if tb.server != nil {
		j.Options = tb.server.Options
	}
	var output bytes.Buffer
	child := exec.CommandContext(t.Context(), must(os.Executable()))
	child.Env, child.Stderr = append(os.Environ(), jobVariable+"="+string(must(json.Marshal(j)))), &output
	check(child.Start())
	return func() (*os.ProcessState, string) {
		_ = child.Wait()
		return child.ProcessState, output.String()
	}
}

func TestSixteenProcessesAllGetThrough(t *testing.T) {
	onBothStores(t, func(t *testing.T, store store) {
		for _, key := range [][]string{nil, {"p", "k"}} {
			tb := store(t).create(options{"manifest.merge-min-count": "8"}, key...)
			var labels []string
			var children []func() (*os.ProcessState, string)
			for child := range 16 {
				own := []string{fmt.Sprint("a", child), fmt.Sprint("b", child)}
				if key != nil {
					own = own[:1]
				}
				labels, children = append(labels, own...), append(children, tb.start(t, job{Labels: own}))
			}
			for _, wait := range children {
				if state, output := wait(); !state.Success() {
					t.Errorf("%v: %s", state, output)
				}
			}
			slices.Sort(labels)
			tb.want(t, strings.Join(labels, " "))
			tb.wantNoOrphans(t)
			for i, e := range tb.liveFiles() {
				if key != nil && e.File.MinSequence != int64(i) {
					t.Errorf("commit %d was planned on snapshot %d", i+1, e.File.MinSequence)
				}
			}
		}
	})
}

func TestAKillAtEachCallLeavesAWholeSnapshot(t *testing.T) {
	onBothStores(t, func(t *testing.T, store store) {
		eachCall(t, store, isChangeDone, func(t *testing.T, tb *table, n int64) {
			if state, output := tb.start(t, job{KillAt: n})(); state.Exited() {
				t.Fatalf("it was not killed: %v: %s", state, output)
			}
			contents := map[int64]string{2: before, 3: withData, 4: compacted}[tb.latest().ID]
			tb.add(tb.file("z", 1, 0, 0))
			tb.want(t, contents+" z")
		})
	})
}
