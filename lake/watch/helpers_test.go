package watch

import (
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/storage/s3test"
	"github.com/tarnlake/tarn/internal/tabledef"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/lake/write"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

var sole = commit.Options{SoleWriter: true}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// testClock is the system's time plus what a test skips, since commits carry the system's.
type testClock struct {
	skipped atomic.Int64
	waiting func() // Called during each wait.
}

func (c *testClock) Now() time.Time       { return time.Now().Add(time.Duration(c.skipped.Load())) }
func (c *testClock) skip(d time.Duration) { c.skipped.Add(int64(d)) }

func (c *testClock) After(d time.Duration) <-chan time.Time {
	if c.skip(d); c.waiting != nil {
		c.waiting()
	}
	return time.After(0)
}

// lake is a warehouse under test, with the database db.
type lake struct {
	t      *testing.T
	dir    string
	clock  *testClock
	config Config
}

func newLake(t *testing.T) *lake {
	l := &lake{t: t, dir: t.TempDir(), clock: &testClock{}}
	l.config = Config{Catalog: catalog.Filesystem(must(storage.Open(t.Context(), l.dir, nil))), Clock: l.clock, Commit: sole, Interval: time.Second}
	check(l.config.Catalog.CreateDatabase(t.Context(), "db"))
	return l
}

// moveToS3 carries on with a copy of the warehouse in a bucket.
func (l *lake) moveToS3() *s3test.Server {
	server := s3test.Serve(l.t, l.dir)
	l.config.Catalog = catalog.Filesystem(must(storage.Open(l.t.Context(), server.URL, server.Options)))
	return server
}

// files lists the warehouse's files.
func (l *lake) files() (paths []string) {
	check(filepath.WalkDir(l.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// fixture is a table of the BIGINT columns k and v, and its model.
type fixture struct {
	*lake
	name    catalog.Name
	model   map[int64]int64
	version int64
}

// create makes a write-only table with the key k and one bucket, which is due at two runs, unless options say otherwise.
// The option key= makes an append table.
func (l *lake) create(name string, options ...string) *fixture {
	schema := &snapshot.Schema{
		Fields:      []types.Field{{Name: "k", Type: types.Of(types.BigInt)}, {Name: "v", Type: types.Of(types.BigInt)}},
		PrimaryKeys: []string{"k"},
		Options:     snapshot.Options{"bucket": "1", "write-only": "true", "num-sorted-run.compaction-trigger": "2"},
	}
	for _, option := range options {
		if key, value, _ := strings.Cut(option, "="); key == "key" {
			schema.PrimaryKeys, schema.Options["bucket"] = nil, "-1"
		} else {
			schema.Options[key] = value
		}
	}
	f := &fixture{lake: l, name: catalog.Name{Database: "db", Table: name}, model: map[int64]int64{}}
	must(catalog.Create(l.t.Context(), l.config.Catalog, f.name, schema, sole))
	return f
}

func (f *fixture) branch() *snapshot.Branch {
	return snapshot.Main(must(f.config.Catalog.Locate(f.t.Context(), "db", f.name.Table)))
}

func (f *fixture) folder() string { return filepath.Join(f.dir, "db.db", f.name.Table) }

func (f *fixture) latest() *snapshot.Snapshot {
	_, latest, err := f.branch().Latest(f.t.Context())
	check(err)
	return latest
}

// put commits new values for the keys from first up to end.
func (f *fixture) put(first, end int64) *fixture {
	f.version++
	var keys, values []types.Value
	for k := first; k < end; k++ {
		f.model[k], keys, values = f.version, append(keys, types.IntValue(k)), append(values, types.IntValue(f.version))
	}
	bigint := types.Of(types.BigInt)
	batch := &vector.Batch{Len: len(keys), Columns: []*vector.Vector{vector.FromValues(bigint, keys...), vector.FromValues(bigint, values...)}}
	ctx, table := f.t.Context(), write.Table{Path: f.branch().Table(), Commit: sole, Threads: 1}
	must(table.Write(ctx, write.Job{}, func(w *write.Writer) error { return w.Write(ctx, 0, 0, batch) }))
	return f
}

// fill makes a compaction due.
func (f *fixture) fill() *fixture { return f.put(0, 30).put(10, 40).put(20, 50) }

func (f *fixture) set(key, value string) {
	must(catalog.Alter(f.t.Context(), f.config.Catalog, f.name, sole, func(d *tabledef.Draft) error { return d.SetOption(key, value) }))
}

// force stores a schema with an option that Tarn would not set.
func (f *fixture) force(key, value string) {
	schema, _, err := f.branch().Latest(f.t.Context())
	check(err)
	schema.ID, schema.Options[key] = schema.ID+1, value
	check(must(f.branch().PathOfID(snapshot.Schemas, schema.ID)).WriteNew(f.t.Context(), must(schema.Encode())))
}

// edit rewrites the latest snapshot.
func (f *fixture) edit(change func(*snapshot.Snapshot)) *fixture {
	s := f.latest()
	change(s)
	check(must(f.branch().PathOfID(snapshot.Snapshots, s.ID)).Replace(f.t.Context(), s.Encode()))
	return f
}

// by makes the latest snapshot that of a Flink job, some time ago.
func (f *fixture) by(user string, kind snapshot.Kind, ago time.Duration) *fixture {
	return f.edit(func(s *snapshot.Snapshot) {
		s.WriterVersion, s.Properties, s.User, s.Identifier, s.Kind = "", nil, user, s.ID, kind
		s.TimeMillis = f.clock.Now().Add(-ago).UnixMilli()
	})
}

func (f *fixture) live() []*snapshot.Entry {
	return must(f.branch().LiveFiles(f.t.Context(), f.latest(), snapshot.Filter{})).Files
}

func (f *fixture) rows() map[int64]int64 {
	ctx, rows := f.t.Context(), map[int64]int64{}
	plan := must(must(scan.Open(ctx, f.branch().Table(), "t", scan.View{})).Plan(ctx, scan.Pruning{}))
	s := must(plan.Start(ctx, scan.Request{Threads: 1, BatchSize: 1000, Fields: []int{0, 1}}))
	defer s.Close()
	reader := s.Reader()
	for batch := must(reader.Next()); batch != nil; batch = must(reader.Next()) {
		for i := range batch.Len {
			rows[batch.Columns[0].Value(i).Int64()] = batch.Columns[1].Value(i).Int64()
		}
	}
	return rows
}

// wantFiles checks the number of live files, and the rows.
func (f *fixture) wantFiles(count int) {
	f.t.Helper()
	expect(f.t, f.name.Table+"'s files", len(f.live()), count)
	if rows := f.rows(); !maps.Equal(rows, f.model) {
		f.t.Errorf("%s has the rows %v, want %v", f.name, rows, f.model)
	}
}

func (f *fixture) copyTo(name string) {
	check(os.CopyFS(filepath.Join(f.dir, "db.db", name), os.DirFS(f.folder())))
}

// probe drives a watcher by hand.
type probe struct {
	*Watcher
	*lake
	ctx context.Context //nolint:containedctx // It carries the test's storage hook.

	logMutex sync.Mutex
	logged   bytes.Buffer
}

func (l *lake) watch() *probe {
	p := &probe{lake: l, ctx: l.t.Context()}
	config := l.config
	config.Log = slog.New(slog.NewJSONHandler(p, nil))
	p.Watcher = New(config)
	l.t.Cleanup(p.work.Wait)
	return p
}

func (p *probe) Write(line []byte) (int, error) {
	p.logMutex.Lock()
	defer p.logMutex.Unlock()
	return p.logged.Write(line)
}

func (p *probe) hook(hook func(storage.Call) error) { p.ctx = storage.WithHook(p.t.Context(), hook) }

// tick starts the next poll.
func (p *probe) tick() {
	p.clock.skip(time.Second)
	p.poll(p.ctx)
}

// rounds makes some polls, and lets all that each starts come to an end.
func (p *probe) rounds(n int) *probe {
	for range n {
		p.tick()
		p.work.Wait()
	}
	return p
}

// until waits for a state of the watcher. Its deadline only keeps a broken test from hanging.
func (p *probe) until(reached func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		p.mu.Lock()
		ok := reached()
		if p.mu.Unlock(); ok {
			return
		}
	}
	p.t.Fatal("the watcher never got there")
}

// wantLog checks how many lines of the log have all of some parts.
func (p *probe) wantLog(want int, parts ...string) {
	p.t.Helper()
	count := 0
	for line := range strings.Lines(p.logged.String()) {
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
			count++
		}
	}
	if count != want {
		p.t.Errorf("%d lines have %q, want %d:\n%s", count, parts, want, &p.logged)
	}
}

func (p *probe) get(path string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	p.Handler().ServeHTTP(response, httptest.NewRequestWithContext(p.ctx, http.MethodGet, path, nil))
	return response
}

func (p *probe) wantHealth(code int, status string) {
	p.t.Helper()
	var got health
	response := p.get("/healthz")
	if check(json.Unmarshal(response.Body.Bytes(), &got)); response.Code != code || got.Status != status {
		p.t.Errorf("got %d %+v, want %d %s", response.Code, got, code, status)
	}
}

// metric returns a table's sample, or -1.
func (p *probe) metric(name string, f *fixture, labels string) float64 {
	for line := range strings.Lines(p.get("/metrics").Body.String()) {
		if value, ok := strings.CutPrefix(line, "tarn_compact_"+name+`{database="db",table="`+f.name.Table+`"`+labels+"} "); ok {
			return must(strconv.ParseFloat(strings.TrimSpace(value), 64))
		}
	}
	return -1
}

// isData reports whether a call starts a data file of a table.
func (f *fixture) isData(call storage.Call) bool {
	return call.Op == storage.OpCreate && !call.Done && strings.HasPrefix(call.Path.Base(), "data-") &&
		strings.Contains(call.Path.String(), "/"+f.name.Table+"/")
}

// recorder keeps what a pass reports.
type recorder struct {
	results     map[string]*Result
	notices     []string
	done, total int64
}

func (r *recorder) Notice(_ catalog.Name, text string)         { r.notices = append(r.notices, text) }
func (r *recorder) Progress(_ catalog.Name, done, total int64) { r.done, r.total = done, total }
func (r *recorder) Done(result *Result)                        { r.results[result.Table.Table] = result }

func (l *lake) once() *recorder {
	r := &recorder{results: map[string]*Result{}}
	check(Once(l.t.Context(), l.config, r))
	return r
}
