package snapshot

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/storage/s3test"
)

const (
	warehouse = "../testdata/warehouse/"
	cases     = warehouse + "cases.db/"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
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

func branchAt(t testing.TB, dir string) *Branch {
	return Main(must(storage.Open(t.Context(), dir, nil)))
}

func copyOf(t testing.TB, table string) string {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(cases+table)))
	return dir
}

func latestFiles(t testing.TB, b *Branch) (*Schema, []*Entry, error) {
	schema, snapshot, err := b.Latest(t.Context())
	if err != nil {
		return nil, nil, err
	}
	listing, err := b.LiveFiles(t.Context(), snapshot, Filter{})
	return schema, listing.Files, err
}

func TestLatestIsOnlyAHint(t *testing.T) {
	dir := copyOf(t, "dv32")
	check(t, os.WriteFile(dir+"/snapshot/.snapshot-7.tmp", nil, 0o644))
	check(t, os.WriteFile(dir+"/snapshot/snapshot-7.tmp", nil, 0o644))
	for _, hint := range []string{"6", "6\r\n", "1", "5", "0", "", "-1", "six", "99999999999999999999", "missing"} {
		check(t, os.WriteFile(dir+"/snapshot/LATEST", []byte(hint), 0o644))
		if hint == "missing" {
			check(t, os.Remove(dir+"/snapshot/LATEST"))
		}
		if _, snapshot, err := branchAt(t, dir).Latest(t.Context()); err != nil || snapshot.ID != 6 {
			t.Errorf("%q: got %+v, %v", hint, snapshot, err)
		}
	}
}

func TestARollbackBetweenTheHintAndItsSnapshot(t *testing.T) {
	server := s3test.Serve(t, cases+"dv32")
	hints := 0
	server.Inject(func(request s3test.Request) s3test.Fault {
		if request.Name != "snapshot/LATEST" {
			return nil
		}
		if hints++; hints > 1 {
			return nil
		}
		return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { _, _ = w.Write([]byte("9")) }
	})
	if _, snapshot, err := Main(must(storage.Open(t.Context(), server.URL, server.Options))).Latest(t.Context()); err != nil || snapshot.ID != 6 {
		t.Errorf("got %+v, %v", snapshot, err)
	}
}

func TestTheNewestSchemaNeedsNoSnapshot(t *testing.T) {
	dir := copyOf(t, "evolved_append")
	schema, snapshot, err := branchAt(t, dir).Latest(t.Context())
	check(t, err)
	var names []string
	for _, field := range schema.Fields {
		names = append(names, field.Name)
	}
	if !slices.Equal(names, []string{"id", "c", "a", "added", "b", "unwritten"}) || schema.ID != snapshot.SchemaID+1 {
		t.Errorf("schema %d has %v, and the snapshot's is %d", schema.ID, names, snapshot.SchemaID)
	}
	check(t, os.Link(dir+"/schema/schema-0", dir+"/schema/schema-10"))
	if schema, _, err = branchAt(t, dir).Latest(t.Context()); err != nil || schema.ID != 10 {
		t.Errorf("ids are not compared as numbers: got %+v, %v", schema, err)
	}
}

func TestEmptyAndMissingTables(t *testing.T) {
	if schema, files, err := latestFiles(t, branchAt(t, cases+"empty_keyed")); err != nil || len(files) > 0 || len(schema.Fields) != 2 {
		t.Errorf("got %+v, %v, %v", schema, files, err)
	}
	for _, dir := range []string{cases, cases + "absent"} {
		if _, _, err := latestFiles(t, branchAt(t, dir)); !errors.Is(err, ErrNoTable) || must(branchAt(t, dir).Exists(t.Context())) {
			t.Errorf("%s: got %v", dir, err)
		}
	}
}

func TestTagsAndBranches(t *testing.T) {
	tagged := branchAt(t, cases+"tagged")
	tag := must(tagged.Tag(t.Context(), "v1.0"))
	if files := must(tagged.LiveFiles(t.Context(), tag, Filter{})).Files; tag.ID != 2 || tag.SchemaID != 1 || len(files) != 2 {
		t.Errorf("got %+v with %d files", tag, len(files))
	}
	if _, err := tagged.Snapshot(t.Context(), 2); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an expired snapshot gives %v", err)
	}
	_, err := tagged.Tag(t.Context(), "x/../../snapshot/snapshot-4")
	wantError(t, err, "not a valid name")

	main := branchAt(t, cases+"fallback_branch")
	for b, want := range map[*Branch]int{main: 1, main.Named("stream"): 2} {
		if _, files, err := latestFiles(t, b); len(files) != want {
			t.Errorf("%s: got %d files, %v", b.name, len(files), err)
		}
	}
	_, _, err = latestFiles(t, main.Named("x/../.."))
	wantError(t, err, "not a valid name")
}

func TestMissingAndTruncatedMetadataIsNamed(t *testing.T) {
	dir := copyOf(t, "dv32")
	server := s3test.Serve(t, dir)
	_, _, err := latestFiles(t, Main(must(storage.Open(t.Context(), server.URL, server.Options))))
	check(t, err)
	for _, request := range server.Requests() {
		path := filepath.Join(dir, request.Name)
		data, err := os.ReadFile(path)
		if err != nil || strings.HasSuffix(path, "LATEST") {
			continue
		}
		for _, size := range []int{0, 3, len(data) / 2, len(data) - 1} {
			check(t, os.WriteFile(path, data[:size], 0o644))
			_, _, err := latestFiles(t, branchAt(t, dir))
			wantError(t, err, path+": ")
		}
		check(t, os.Remove(path))
		_, _, err = latestFiles(t, branchAt(t, dir))
		wantError(t, err, path+": no such file")
		check(t, os.WriteFile(path, data, 0o644))
	}
}

// The server holds each request back until all of its round have come, so reads made in turn would not finish.
func TestS3TakesFourRoundTrips(t *testing.T) {
	server := s3test.Serve(t, cases+"dv32")
	names := [][]string{{"schema/", "snapshot/LATEST"}, {"schema/schema-", "snapshot/snapshot-"}, {"manifest/manifest-list", "manifest/index"}, {"manifest/"}}
	sizes := []int{2, 3, 3, 6}
	round, arrived, full := 0, 0, make(chan struct{})
	server.Inject(func(request s3test.Request) s3test.Fault {
		if round == len(sizes) || !slices.ContainsFunc(names[round], func(prefix string) bool { return strings.HasPrefix(request.Name, prefix) }) {
			return s3test.Status(http.StatusBadRequest, "OutOfTurn")
		}
		wait := full
		if arrived++; arrived == sizes[round] {
			close(full)
			round, arrived, full = round+1, 0, make(chan struct{})
		}
		return func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
			select {
			case <-wait:
				s3.ServeHTTP(w, r)
			case <-time.After(5 * time.Second):
				s3test.Status(http.StatusBadRequest, "Alone")(w, r, s3)
			}
		}
	})
	if _, files, err := latestFiles(t, Main(must(storage.Open(t.Context(), server.URL, server.Options)))); len(files) == 0 {
		t.Errorf("got %v after %v", err, server.Requests())
	}
}
