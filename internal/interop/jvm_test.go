//go:build external

package interop

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// jvm is a Java process that runs several commands at once. It ends with its standard input, and so with the tests.
type jvm struct {
	mu       sync.Mutex
	requests *json.Encoder
	waiting  []chan reply // By request id.
	ended    error
}

type reply struct {
	ID            int
	Output, Error string
}

var sharedJVM = sync.OnceValue(func() *jvm { return startJVM(context.Background()) })

func startJVM(ctx context.Context, environment ...string) *jvm {
	command := exec.CommandContext(ctx, paimon, "serve")
	// The tables are too small to repay optimising. Native codecs in many threads hold up the collector, which must not give up.
	command.Env = append(append(os.Environ(), environment...),
		"JDK_JAVA_OPTIONS=-Xmx4g -XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:GCLockerRetryAllocationCount=100")
	j, replies := &jvm{requests: json.NewEncoder(must(command.StdinPipe()))}, json.NewDecoder(must(command.StdoutPipe()))
	var stderr tail
	command.Stderr = &stderr
	if j.ended = command.Start(); j.ended == nil {
		go func() {
			for r := (reply{}); replies.Decode(&r) == nil; r = (reply{}) {
				j.mu.Lock()
				j.waiting[r.ID] <- r
				j.mu.Unlock()
			}
			stray, _ := io.ReadAll(replies.Buffered())
			_ = command.Process.Kill()
			j.end(fmt.Errorf("the JVM ended: %w\n%s%s", command.Wait(), stray, &stderr))
		}()
	}
	return j
}

func (j *jvm) end(err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.ended = err
	for _, waiter := range j.waiting {
		waiter <- reply{Error: err.Error()}
	}
}

// start begins a command of testdata/java/paimon.
func (j *jvm) start(args ...string) <-chan reply {
	j.mu.Lock()
	defer j.mu.Unlock()
	waiter := make(chan reply, 2) // For the reply, and the end.
	if j.ended != nil {
		waiter <- reply{Error: j.ended.Error()}
		return waiter
	}
	_ = j.requests.Encode(map[string]any{"id": len(j.waiting), "args": args}) // If it fails, end tells why.
	j.waiting = append(j.waiting, waiter)
	return waiter
}

// tail keeps the end of what a process prints.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (l *tail) Write(text []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, text...)
	l.text = l.text[max(0, len(l.text)-6000):]
	return len(text), nil
}

func (l *tail) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.text)
}

// java runs a command of testdata/java/paimon in the shared JVM, and returns what it prints.
func java(t *testing.T, args ...string) []byte {
	t.Helper()
	return sharedJVM().run(t, args...)
}

func (j *jvm) run(t *testing.T, args ...string) []byte {
	t.Helper()
	r := <-j.start(args...)
	if r.Error != "" {
		t.Fatalf("Java's %v: %s", args, r.Error)
	}
	return []byte(r.Output)
}

// scratch writes a file that lasts as long as the test.
func scratch(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scratch")
	check(t, os.WriteFile(path, content, 0o600))
	return path
}

// step is one for the command "build". Without a table, it takes that of the step before.
type step map[string]any

// play has Java take steps in a warehouse, and returns what they print.
func play(t *testing.T, dir string, steps ...any) []byte {
	t.Helper()
	var script []byte
	for _, s := range steps {
		script = append(script, must(json.Marshal(s))...)
	}
	return java(t, "build", dir, scratch(t, script))
}

// javaReads has Java take steps, if any, and then read a table.
func javaReads(t *testing.T, dir, name string, steps ...any) view {
	t.Helper()
	return must(decodeAll[view](play(t, dir, append(steps, step{"do": "dump", "table": name})...)))[0]
}

// replay returns the rows that Java builds from a snapshot, or from nothing if since is 0, and the changelog after it.
func replay(t *testing.T, dir string, v view, since int64) table {
	t.Helper()
	printed := play(t, dir, step{"do": "replay", "table": v.Table, "since": since})
	return table{v.Columns, must(decodeAll[table](printed))[0].Rows}
}

// concurrently runs subtests, more at once than there are cores, since they pause beside Java's commits.
func concurrently(t *testing.T, names []string, test func(t *testing.T, i int)) {
	var all sync.WaitGroup
	slots := make(chan struct{}, 6)
	for i, name := range names {
		slots <- struct{}{}
		all.Go(func() {
			defer func() { <-slots }()
			t.Run(name, func(t *testing.T) { test(t, i) })
		})
	}
	all.Wait()
}
