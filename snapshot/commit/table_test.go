package commit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/storage/s3test"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

type (
	options = snapshot.Options
	entries = []*snapshot.Entry
	indexes = []*snapshot.IndexEntry
)

var errInjected = errors.New("injected")

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want %q", err, part)
		}
	}
}

// table has the partition key p and the column k. Its data files hold only a label, which is also their name.
type table struct {
	*Committer
	ctx    context.Context
	schema *snapshot.Schema
	server *s3test.Server // Nil on local disk.
}

func open(ctx context.Context, location string, storageOptions map[string]string) *table {
	branch := snapshot.Main(must(storage.Open(ctx, location, storageOptions)))
	schema, _, _ := branch.Latest(ctx)
	return &table{Committer: New(branch, Options{}), ctx: ctx, schema: schema}
}

// store returns an empty place for a table, or a copy of the table in a folder.
type store func(t *testing.T, copyOf ...string) *table

func folder(t *testing.T, copyOf []string) string {
	dir := t.TempDir()
	for _, original := range copyOf {
		check(os.CopyFS(dir, os.DirFS(original)))
	}
	return dir
}

func local(t *testing.T, copyOf ...string) *table { return open(t.Context(), folder(t, copyOf), nil) }

func remote(t *testing.T, copyOf ...string) *table {
	server := s3test.Serve(t, folder(t, copyOf))
	tb := open(t.Context(), server.URL, server.Options)
	tb.server = server
	return tb
}

func onBothStores(t *testing.T, test func(t *testing.T, store store)) {
	t.Parallel()
	t.Run("local", func(t *testing.T) { t.Parallel(); test(t, local) })
	t.Run("s3", func(t *testing.T) { t.Parallel(); test(t, remote) })
}

func (tb *table) create(o options, key ...string) *table {
	tb.schema = &snapshot.Schema{
		Fields:        []types.Field{{Name: "p", Type: types.Of(types.Int)}, {ID: 1, Name: "k", Type: types.Of(types.Int)}},
		PartitionKeys: []string{"p"}, PrimaryKeys: key, Options: o, TimeMillis: time.Now().UnixMilli(),
	}
	check(tb.CreateSchema(tb.ctx, tb.schema))
	return tb
}

func (tb *table) with(o Options) *table {
	return &table{Committer: New(tb.branch, o), ctx: tb.ctx, schema: tb.schema, server: tb.server}
}

func (tb *table) hooked(hook func(storage.Call) error) *table {
	hooked := tb.with(tb.options)
	hooked.ctx = storage.WithHook(tb.ctx, hook)
	return hooked
}

func (tb *table) layout() *snapshot.Layout { return snapshot.NewLayout(tb.branch.Table(), tb.schema) }

func row(n int) []byte {
	return binaryrow.Encode([]types.Value{types.IntValue(int64(n))}, []types.Type{types.Of(types.Int)})
}

// entry describes a file of ten rows, whose keys go from 0 to 9.
func (tb *table) entry(label string, partition, bucket, level int) *snapshot.Entry {
	return &snapshot.Entry{
		Partition: row(partition), Bucket: bucket, TotalBuckets: tb.schema.Options.Int("bucket", -1),
		File: snapshot.DataFile{Name: label, Size: int64(len(label)), Rows: 10, MinKey: row(0), MaxKey: row(9), Level: level},
	}
}

func (tb *table) write(e *snapshot.Entry) error {
	return must(tb.layout().DataFile(e)).WriteNew(tb.ctx, []byte(e.File.Name))
}

func (tb *table) file(label string, partition, bucket, level int) entries {
	e := tb.entry(label, partition, bucket, level)
	check(tb.write(e))
	return entries{e}
}

func (tb *table) index(label, indexType string, partition, bucket int, dataFiles ...string) indexes {
	e := &snapshot.IndexEntry{Partition: row(partition), Bucket: bucket, Type: indexType, Name: label}
	for _, name := range dataFiles {
		e.Vectors = append(e.Vectors, snapshot.Vector{DataFile: name})
	}
	check(must(tb.layout().IndexFile(e)).WriteNew(tb.ctx, nil))
	return indexes{e}
}

func moved(files entries, level int) entries {
	e := *files[0]
	e.File.Level = level
	return entries{&e}
}

func (tb *table) latest() *snapshot.Snapshot {
	_, latest, err := tb.fresh().Latest(tb.ctx)
	return must(latest, err)
}

// plan completes a change as one planned now.
func (tb *table) plan(change Change) Change {
	change.Schema, change.Base = tb.schema, tb.latest()
	return change
}

func (tb *table) try(change Change) error {
	result, err := tb.Commit(tb.ctx, change)
	return errors.Join(err, result.CompactionErr)
}

func (tb *table) commit(change Change) { check(tb.try(tb.plan(change))) }

func (tb *table) add(files entries) entries {
	tb.commit(Change{Data: Files{Added: files}})
	return files
}

// byJava returns the file of a snapshot as another engine would have written it some time ago.
func byJava(s *snapshot.Snapshot, identifier int64, ago time.Duration) []byte {
	java := *s
	java.WriterVersion, java.Properties, java.User, java.Identifier = "", nil, "flink", identifier
	java.TimeMillis = time.Now().Add(-ago).UnixMilli()
	return java.Encode()
}

func (tb *table) snapshotPath(id int64) storage.Path {
	return must(tb.branch.PathOfID(snapshot.Snapshots, id))
}

func (tb *table) addByJava(files entries, identifier int64, ago time.Duration) {
	tb.with(Options{SoleWriter: true}).add(files)
	latest := tb.latest()
	check(tb.snapshotPath(latest.ID).Replace(tb.ctx, byJava(latest, identifier, ago)))
}

func (tb *table) liveFiles() entries {
	return must(tb.branch.LiveFiles(tb.ctx, tb.latest(), snapshot.Filter{})).Files
}

// contents returns the sorted labels of the live files and indexes, having checked that each is stored and counted.
func (tb *table) contents(t *testing.T) string {
	t.Helper()
	latest, files := tb.latest(), tb.liveFiles()
	var labels []string
	for _, e := range files {
		labels = append(labels, string(must(must(tb.layout().DataFile(e)).ReadAll(tb.ctx))))
	}
	for _, e := range must(tb.branch.IndexEntries(tb.ctx, latest)) {
		must(must(tb.layout().IndexFile(e)).ReadAll(tb.ctx))
		labels = append(labels, e.Name)
	}
	if latest != nil && *latest.TotalRecords != rowsOf(files) {
		t.Errorf("the snapshot counts %d rows in %d files", *latest.TotalRecords, len(files))
	}
	slices.Sort(labels)
	return strings.Join(labels, " ")
}

func (tb *table) want(t *testing.T, contents string) {
	t.Helper()
	if got := tb.contents(t); got != contents {
		t.Errorf("the table has %q, want %q", got, contents)
	}
}

// wantNoOrphans also fails if a file of any snapshot is missing.
func (tb *table) wantNoOrphans(t *testing.T) {
	t.Helper()
	used := map[string]bool{"LATEST": true, "schema-0": true, "schema-1": true}
	for s, err := range tb.branch.Back(tb.ctx, tb.latest()) {
		check(err)
		used[tb.snapshotPath(s.ID).Base()], used[s.IndexManifest] = true, true
		for _, list := range []snapshot.ManifestList{s.Base, s.Delta, s.Changelog} {
			used[list.Name] = true
			all := must(tb.branch.Manifests(tb.ctx, list))
			for _, m := range all {
				used[m.Name] = true
			}
			for _, e := range must(tb.branch.Entries(tb.ctx, all, snapshot.Filter{})) {
				used[e.File.Name] = must(must(tb.layout().DataFile(e.Entry)).ReadAll(tb.ctx)) != nil
			}
		}
		for _, e := range must(tb.branch.IndexEntries(tb.ctx, s)) {
			used[e.Name] = true
		}
	}
	dir := tb.branch.Table().String()
	if tb.server != nil {
		dir = tb.server.Dump(t)
	}
	check(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !used[entry.Name()] && !strings.HasPrefix(name, ".probe.") {
			t.Errorf("%s is an orphan", name)
		}
		return err
	}))
}

func isSnapshotCreate(call storage.Call) bool {
	return call.Op == storage.OpCreateExclusive && strings.HasPrefix(call.Path.Base(), "snapshot-")
}

// racedBy returns the table with a rival that acts just before its n-th try to create a snapshot.
func (tb *table) racedBy(n int, rival func()) *table {
	return tb.hooked(func(call storage.Call) error {
		if isSnapshotCreate(call) && !call.Done {
			if n--; n == 0 {
				rival()
			}
		}
		return nil
	})
}
