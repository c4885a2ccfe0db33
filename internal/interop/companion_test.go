//go:build external

package interop

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tarnlake/tarn/snapshot"
)

var (
	binaryDir string

	buildBinary = sync.OnceValues(func() ([]byte, error) {
		return exec.Command("go", "build", "-o", binaryDir, "../../cmd/tarn").CombinedOutput()
	})
)

func TestMain(m *testing.M) {
	binaryDir = must(os.MkdirTemp("", "tarn"))
	defer os.RemoveAll(binaryDir)
	m.Run()
}

// tarnBinary returns the path of the command, which is built once for all tests.
func tarnBinary(t *testing.T) string {
	if messages, err := buildBinary(); err != nil {
		t.Fatalf("building tarn: %v\n%s", err, messages)
	}
	return filepath.Join(binaryDir, "tarn")
}

// companion is a process of tarn compact --watch.
type companion struct {
	t       *testing.T
	args    []string
	env     []string
	log     tail
	process *exec.Cmd
}

// startCompanion watches a warehouse until the test ends. The process has only env as its environment.
func startCompanion(t *testing.T, location string, env []string, flags ...string) *companion {
	c := &companion{t: t, env: append(env, "AWS_EC2_METADATA_DISABLED=true")}
	c.args = append([]string{"compact", "-w", location, "--watch", "--interval", "300ms"}, flags...)
	c.start()
	t.Cleanup(func() {
		if _ = c.process.Wait(); t.Failed() {
			t.Logf("the companion's log ends:\n%s", &c.log)
		}
	})
	return c
}

func (c *companion) start() {
	c.process = exec.CommandContext(c.t.Context(), tarnBinary(c.t), c.args...)
	c.process.Env, c.process.Stderr = c.env, &c.log
	check(c.t, c.process.Start())
}

// restart kills the process without warning, and starts another.
func (c *companion) restart() {
	check(c.t, c.process.Process.Kill())
	if _ = c.process.Wait(); c.process.ProcessState.Exited() {
		c.t.Fatalf("the companion had ended by itself: %v", c.process.ProcessState)
	}
	c.start()
}

// stop asks the process to end, as a service manager does.
func (c *companion) stop() {
	check(c.t, c.process.Process.Signal(syscall.SIGTERM))
	check(c.t, c.process.Wait())
}

// shape is how far a table is from being compacted.
type shape struct {
	latest     *snapshot.Snapshot // Nil before the first commit.
	sortedRuns int                // Of the bucket with the most.
	levelZero  int                // Files.
}

// shapeOf looks again if the snapshot expires meanwhile.
func shapeOf(t *testing.T, branch *snapshot.Branch) (s shape) {
	var listing snapshot.Listing
	await(t, "a readable snapshot", func() bool {
		var err error
		if _, s.latest, err = branch.Latest(t.Context()); err == nil && s.latest != nil {
			listing, err = branch.LiveFiles(t.Context(), s.latest, snapshot.Filter{})
		}
		return err == nil
	})
	runs := map[snapshot.BucketID]map[string]bool{}
	for _, entry := range listing.Files {
		bucket, run := entry.BucketID(), fmt.Sprint(entry.File.Level)
		if entry.File.Level == 0 {
			run = entry.File.Name
			s.levelZero++
		}
		if runs[bucket] == nil {
			runs[bucket] = map[string]bool{}
		}
		runs[bucket][run] = true
		s.sortedRuns = max(s.sortedRuns, len(runs[bucket]))
	}
	return s
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}
