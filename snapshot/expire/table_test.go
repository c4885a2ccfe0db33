package expire

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

type (
	options = snapshot.Options
	entries = []*snapshot.Entry
	set     = map[string]bool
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

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want %q", err, part)
	}
}

func want[T any](t *testing.T, what string, got T, wanted string) {
	t.Helper()
	if fmt.Sprint(got) != wanted {
		t.Errorf("%s: got %v, want %s", what, got, wanted)
	}
}

// table has the partition key p. Its data files are empty.
type table struct {
	*snapshot.Branch
	ctx    context.Context
	dir    string
	schema *snapshot.Schema
}

func open(t *testing.T, dir string, schema *snapshot.Schema) *table {
	return &table{snapshot.Main(must(storage.Open(t.Context(), dir, nil))), t.Context(), dir, schema}
}

func create(t *testing.T, o options) *table {
	tb := open(t, t.TempDir(), &snapshot.Schema{
		Fields:        []types.Field{{Name: "p", Type: types.Of(types.Varchar)}, {ID: 1, Name: "k", Type: types.Of(types.Int)}},
		PartitionKeys: []string{"p"}, Options: o,
	})
	check(commit.New(tb.Branch, commit.Options{}).CreateSchema(tb.ctx, tb.schema))
	return tb
}

// clone links the files, none of which is ever changed in place.
func (tb *table) clone(t *testing.T) *table {
	dir := t.TempDir()
	for name := range tb.stored() {
		check(os.MkdirAll(filepath.Dir(dir+name), 0o750))
		check(os.Link(tb.dir+name, dir+name))
	}
	return open(t, dir, tb.schema)
}

func (tb *table) on(branch string) *table { return &table{tb.Named(branch), tb.ctx, tb.dir, tb.schema} }

// keeper overrides some pairs of an option and its value.
func (tb *table) keeper(pairs ...string) *Keeper {
	o := Options{Overrides: options{}}
	for pair := range slices.Chunk(pairs, 2) {
		o.Overrides[pair[0]] = pair[1]
	}
	return New(tb.Branch, o)
}

func (tb *table) keeping(count int) *Keeper {
	return tb.keeper("snapshot.num-retained.max", fmt.Sprint(count))
}

func (tb *table) at(now time.Time, zone *time.Location) *Keeper {
	return New(tb.Branch, Options{Now: func() time.Time { return now }, Zone: zone})
}

func (tb *table) put(name, content string) {
	check(os.MkdirAll(filepath.Dir(tb.dir+name), 0o750))
	_ = os.Remove(tb.dir + name)
	check(os.WriteFile(tb.dir+name, []byte(content), 0o600))
}

func (tb *table) layout() *snapshot.Layout { return snapshot.NewLayout(tb.Table(), tb.schema) }

func (tb *table) name(path storage.Path, err error) string {
	return strings.TrimPrefix(must(path, err).String(), tb.Table().String())
}

func (tb *table) file(prefix, partition string, source snapshot.FileSource) *snapshot.Entry {
	e := &snapshot.Entry{
		Partition: binaryrow.Encode([]types.Value{types.BytesValue(partition)}, []types.Type{types.Of(types.Varchar)}), TotalBuckets: -1,
		File: snapshot.DataFile{Name: prefix + uuid.NewString() + "-0.parquet", Rows: 1, Source: source},
	}
	tb.put(tb.name(tb.layout().DataFile(e)), "")
	return e
}

func (tb *table) latest() *snapshot.Snapshot {
	_, latest, err := tb.Latest(tb.ctx)
	return must(latest, err)
}

func (tb *table) live() entries {
	return must(tb.LiveFiles(tb.ctx, tb.latest(), snapshot.Filter{})).Files
}

func (tb *table) commit(change commit.Change) {
	change.Schema, change.Base = tb.schema, tb.latest()
	check(must(commit.New(tb.Branch, commit.Options{SoleWriter: true}).Commit(tb.ctx, change)).CompactionErr)
}

func (tb *table) add(partitions ...string) {
	var files commit.Files
	for _, partition := range partitions {
		files.Added = append(files.Added, tb.file("data-", partition, snapshot.AppendSource))
	}
	tb.commit(commit.Change{Data: files})
}

// churn makes snapshots that each replace the only file.
func (tb *table) churn(count int) *table {
	for range count {
		tb.commit(commit.Change{Data: commit.Files{Added: entries{tb.file("data-", "a", snapshot.AppendSource)}}, Overwrite: commit.AllPartitions})
	}
	return tb
}

func (tb *table) edit(id int64, change func(*snapshot.Snapshot)) {
	s := must(tb.Snapshot(tb.ctx, id))
	change(s)
	tb.put(tb.name(tb.PathOfID(snapshot.Snapshots, id)), string(s.Encode()))
}

func (tb *table) ids() []int64 { return must(tb.IDs(tb.ctx, snapshot.Snapshots)) }

func (tb *table) tags() (tags []string) {
	for _, name := range must(tb.Names(tb.ctx, snapshot.Tags)) {
		tags = append(tags, fmt.Sprint(name, "@", must(tb.Tag(tb.ctx, name)).ID))
	}
	return tags
}

func (tb *table) tag(name string, id int64) {
	must(tb.keeper().CreateTag(tb.ctx, name, Version{ID: &id}, nil))
}

func (tb *table) stored() set {
	names := set{}
	check(filepath.WalkDir(tb.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names[strings.TrimPrefix(path, tb.dir)] = true
		}
		return err
	}))
	return names
}

func missing(from, in set) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(from)) {
		if !in[name] {
			names = append(names, name)
		}
	}
	return names
}

// views returns, by the file of each snapshot, tag and retained changelog, the files that its reader opens.
// It is the plain model of what must survive.
func (tb *table) views() map[string]set {
	views := map[string]set{}
	for _, name := range append(must(tb.Names(tb.ctx, snapshot.Branches)), mainBranch) {
		b := tb.on(name)
		for _, kind := range []snapshot.Folder{snapshot.Snapshots, snapshot.Changelogs} {
			for i, id := range must(b.IDs(b.ctx, kind)) {
				s, view := must(new(pass).readID(b.ctx, b.Branch, kind, id)), set{}
				if kind == snapshot.Snapshots {
					b.readState(s, view)
				}
				// A snapshot that was made from a tag may have no changelog left.
				if _, err := b.ListEntries(b.ctx, s.Changelog, snapshot.Filter{}); err == nil || i > 0 {
					b.readChanges(s, view, kind == snapshot.Changelogs)
				}
				views[b.name(b.PathOfID(kind, id))] = view
			}
		}
		for _, tag := range must(b.Names(b.ctx, snapshot.Tags)) {
			view := set{}
			b.readState(must(b.Tag(b.ctx, tag)), view)
			views[b.name(b.Path(snapshot.Tags, tag))] = view
		}
	}
	return views
}

func (tb *table) readLists(view set, lists ...snapshot.ManifestList) {
	for _, list := range lists {
		for _, m := range must(tb.Manifests(tb.ctx, list)) {
			view["/manifest/"+m.Name] = true
		}
		view["/manifest/"+list.Name] = true
	}
	delete(view, "/manifest/")
}

func (tb *table) readFile(e *snapshot.Entry, view set) {
	view[tb.name(tb.layout().DataFile(e))] = true
	for _, extra := range e.File.ExtraFiles {
		view[tb.name(tb.layout().ExtraFile(e, extra))] = true
	}
}

func (tb *table) readState(s *snapshot.Snapshot, view set) {
	for _, e := range must(tb.LiveFiles(tb.ctx, s, snapshot.Filter{})).Files {
		tb.readFile(e, view)
	}
	for _, e := range must(tb.IndexEntries(tb.ctx, s)) {
		view[tb.name(tb.layout().IndexFile(e))] = true
	}
	view["/manifest/"+s.IndexManifest] = true
	tb.readLists(view, s.Base, s.Delta)
}

func (tb *table) readChanges(s *snapshot.Snapshot, view set, retained bool) {
	list := s.Changelog
	if retained && tb.schema.Options["changelog-producer"] == "" && s.Kind == snapshot.Append {
		list = s.Delta
	}
	tb.readLists(view, list)
	for _, e := range must(tb.ListEntries(tb.ctx, list, snapshot.Filter{})) {
		tb.readFile(e.Entry, view)
	}
}

// needed fails unless every view can be read, and returns their files.
func (tb *table) needed(t *testing.T) set {
	t.Helper()
	all, stored := set{}, tb.stored()
	for head, view := range tb.views() {
		if lost := missing(view, stored); lost != nil {
			t.Fatalf("%s has lost %v", head, lost)
		}
		maps.Copy(all, view)
		all[head] = true
	}
	return all
}
