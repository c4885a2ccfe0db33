package s3test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/johannesboyne/gofakes3"
)

// IgnoreConditions makes the store overwrite a file in spite of If-None-Match, as some do.
func (s *Server) IgnoreConditions() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ignoresConditions = true
}

// ServedThen carries a request out, and loses the reply: the client gets [Reset], [Stall] or a [Status] instead.
func ServedThen(next Fault) Fault {
	return func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
		s3.ServeHTTP(httptest.NewRecorder(), r)
		next(w, r, s3)
	}
}

// Names returns all keys relative to URL, in order. That of a folder marker ends in a slash.
func (s *Server) Names(t testing.TB) (names []string) {
	t.Helper()
	list, err := s.backend.ListBucket(bucket, &gofakes3.Prefix{}, gofakes3.ListBucketPage{})
	if err != nil {
		t.Fatal(err)
	}
	for _, object := range list.Contents {
		name, inside := strings.CutPrefix(object.Key, folder+"/")
		if !inside {
			t.Fatalf("the key %q is outside %s", object.Key, s.URL)
		}
		names = append(names, name)
	}
	return names
}

// Dump copies what is at URL into a new folder, which it returns.
func (s *Server) Dump(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range s.Names(t) {
		if err := s.dump(dir, name); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (s *Server) dump(dir, name string) error {
	parent, file := filepath.Split(name)
	if err := os.MkdirAll(filepath.Join(dir, parent), 0o777); err != nil || file == "" {
		return err
	}
	object, err := s.backend.GetObject(bucket, folder+"/"+name, nil)
	if err != nil {
		return err
	}
	data, err := io.ReadAll(object.Contents)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), data, 0o666)
}
