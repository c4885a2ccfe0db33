package storage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/storage/s3test"
)

// TestMain keeps the machine's own AWS settings, and its metadata service, out of the tests.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("AWS_CONFIG_FILE", os.DevNull)
	_ = os.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	_ = os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want %q", parts)
	}
	for _, part := range parts {
		if text := err.Error(); !strings.Contains(text, part) || strings.Contains(text, "\n") || strings.Contains(text, "dummy") {
			t.Errorf("got %q; want one line with %q and no credentials", text, part)
		}
	}
}

func folderOf(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// serve returns a bucket of files, and a path to it that hardly waits between attempts.
func serve(t *testing.T, files map[string]string) (*s3test.Server, Path) {
	server := s3test.Serve(t, folderOf(t, files))
	root := must(Open(t.Context(), server.URL, server.Options))
	root.s3.patience.backoff = 100 * time.Microsecond
	return server, root
}

func onBothStores(t *testing.T, files map[string]string, test func(t *testing.T, root Path)) {
	t.Run("local", func(t *testing.T) { test(t, must(Open(t.Context(), folderOf(t, files), nil))) })
	t.Run("s3", func(t *testing.T) {
		_, root := serve(t, files)
		test(t, root)
	})
}

func TestOddNames(t *testing.T) {
	files := map[string]string{}
	for _, name := range []string{"a b", "a+b", "x=1%25", "x=a%2Fb", "湖", "p=..", "q&r;s", "__0x2f__"} {
		files[name+"/f"] = name
	}
	onBothStores(t, files, func(t *testing.T, root Path) {
		entries := must(root.List(t.Context()))
		if len(entries) != len(files) {
			t.Errorf("listed %v", entries)
		}
		for _, entry := range entries {
			folder := must(root.Child(entry.Name))
			if got := must(folder.Join("f").ReadAll(t.Context())); string(got) != entry.Name {
				t.Errorf("%s holds %q", folder, got)
			}
			if got := must(folder.List(t.Context())); !slices.Equal(got, []Entry{{Name: "f"}}) {
				t.Errorf("%s lists %v", folder, got)
			}
		}
	})
}

func TestListAndExists(t *testing.T) {
	onBothStores(t, map[string]string{"b": "text", "a/x": "", "a.b/y/z": "", "empty": ""}, func(t *testing.T, root Path) {
		want := []Entry{{"a", true}, {"a.b", true}, {"b", false}, {"empty", false}}
		if got := must(root.List(t.Context())); !slices.Equal(got, want) {
			t.Errorf("listed %v", got)
		}
		for name, want := range map[string]bool{"": true, "a": true, "b": true, "empty": true, "a.": false, "b/c": false} {
			if got, err := root.Join(name).Exists(t.Context()); got != want || err != nil {
				t.Errorf("%q exists: %v, %v", name, got, err)
			}
		}
		if got := must(root.Join("empty").ReadAll(t.Context())); len(got) > 0 {
			t.Errorf("an empty file holds %q", got)
		}
		for _, missing := range []Path{root.Join("c"), root.Join("b", "c")} {
			for _, err := range []error{errorOf(missing.ReadAll(t.Context())), errorOf(missing.List(t.Context()))} {
				if wantError(t, err, missing.String()+": "); !errors.Is(err, fs.ErrNotExist) {
					t.Errorf("%v is not ErrNotExist", err)
				}
			}
		}
	})
}

func TestRanges(t *testing.T) {
	onBothStores(t, map[string]string{"f": "0123456789"}, func(t *testing.T, root Path) {
		var counters Counters
		ctx := WithCounters(t.Context(), &counters)
		read := func(recorded, offset int64, n int) (string, error) {
			file, err := root.Join("f").Open(ctx, recorded)
			if err != nil {
				return "", err
			}
			defer file.Close()
			data, err := file.Read(ctx, offset, n, new([]byte))
			return string(data), err
		}
		if got := must(read(10, 7, 3)) + must(read(10, 0, 2)); got != "78901" || counters.Requests.Load() != 2 || counters.Bytes.Load() != 5 {
			t.Errorf("read %q, and counted %d requests of %d bytes", got, counters.Requests.Load(), counters.Bytes.Load())
		}
		if got := must(read(10, 10, 0)); got != "" {
			t.Errorf("read %q at the end", got)
		}
		wantError(t, errorOf(read(10, 8, 3)), "/f: ", "outside its 10 bytes")
		wantError(t, errorOf(read(10, -1, 3)), "outside")
		wantError(t, errorOf(read(10, 1, 1<<50)), "outside")
		wantError(t, errorOf(read(20, 0, 3)), "/f: ", "truncated", "10 bytes", "20")
		wantError(t, errorOf(read(20, 15, 3)), "/f: ", "truncated")
		wantError(t, errorOf(read(5, 0, 3)), "damaged")
	})
}

func TestLocalSpecialFiles(t *testing.T) {
	dir := folderOf(t, map[string]string{"folder/f": "0123456789"})
	if err := errors.Join(os.Symlink("folder", dir+"/link"), os.Symlink("nowhere", dir+"/broken")); err != nil {
		t.Skip(err)
	}
	root := must(Open(t.Context(), dir, nil))
	if got := must(root.List(t.Context())); !slices.Equal(got, []Entry{{"broken", false}, {"folder", true}, {"link", true}}) {
		t.Errorf("listed %v", got)
	}
	wantError(t, errorOf(root.Join("folder").ReadAll(t.Context())), "not a regular file")

	path := root.Join("link", "f")
	file := must(path.Open(t.Context(), 10))
	defer file.Close()
	if err := os.Truncate(path.String(), 4); err != nil {
		t.Fatal(err)
	}
	wantError(t, errorOf(file.Read(t.Context(), 2, 5, new([]byte))), "truncated")
	if err := os.Truncate(path.String(), maxWholeFile+1); err != nil {
		t.Fatal(err)
	}
	wantError(t, errorOf(path.ReadAll(t.Context())), "can be read whole")
}
