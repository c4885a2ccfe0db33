package load_test

import (
	"bytes"
	"compress/gzip"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/lake/load"
	"github.com/tarnlake/tarn/sql"
)

// lake is an empty warehouse, whose loads go to d.t.
type lake struct {
	*testing.T
	root string
}

// newLake creates the table if it is given a definition.
func newLake(t *testing.T, definition string) lake {
	t.Helper()
	l := lake{t, t.TempDir()}
	if definition != "" {
		l.query(sql.CSV, "CREATE DATABASE d")
		l.query(sql.CSV, "CREATE TABLE d.t "+definition)
	}
	return l
}

func (l lake) query(format sql.Format, statement string) string {
	l.Helper()
	warehouse, err := sql.Open(l.Context(), l.root, nil)
	l.check(err)
	session, err := warehouse.NewSession(l.Context(), "")
	l.check(err)
	l.check(session.Set("time_zone", "UTC"))
	result, err := session.Query(l.Context(), statement)
	l.check(err)
	var text strings.Builder
	l.check(result.Write(l.Context(), &text, sql.WriteOptions{Format: format}))
	return text.String()
}

func (l lake) check(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

// load reads text from standard input, unless the request names files.
func (l lake) load(request load.Request, text string) (load.Result, error) {
	l.Helper()
	root, err := storage.Open(l.Context(), l.root, nil)
	l.check(err)
	request.Table, request.Stdin, request.Means.Threads = catalog.Name{Database: "d", Table: "t"}, strings.NewReader(text), 3
	if request.Files == nil {
		request.Files = []string{"-"}
	}
	return load.Run(l.Context(), catalog.Filesystem(root), request)
}

func (l lake) mustLoad(request load.Request, text string) load.Result {
	l.Helper()
	result, err := l.load(request, text)
	l.check(err)
	return result
}

// refuses checks that a load fails with all of some words, and changes no file.
func (l lake) refuses(request load.Request, text string, words ...string) {
	l.Helper()
	before := l.files()
	_, err := l.load(request, text)
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			l.Errorf("%.100q: got the error %v, want one with %q", text, err, word)
		}
	}
	if after := l.files(); !slices.Equal(before, after) {
		l.Errorf("%.100q: the warehouse had %q, and has %q", text, before, after)
	}
}

func (l lake) files() (names []string) {
	l.check(filepath.WalkDir(l.root, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && (!entry.IsDir() || strings.HasSuffix(name, ".db") || entry.Name() == "t") {
			names = append(names, name)
		}
		return err
	}))
	return names
}

// rows returns the table as sorted lines of TSV, with | between the values.
func (l lake) rows() string {
	l.Helper()
	lines := strings.Split(strings.TrimSuffix(l.query(sql.TSV, "SELECT * FROM d.t"), "\n"), "\n")[1:]
	slices.Sort(lines)
	return strings.ReplaceAll(strings.Join(lines, "\n"), "\t", "|")
}

func (l lake) expectRows(want string) {
	l.Helper()
	if got := l.rows(); got != want {
		l.Errorf("got the rows\n%.2000s\nwant\n%.2000s", got, want)
	}
}

func (l lake) file(name, content string) string {
	path := filepath.Join(l.TempDir(), name)
	l.check(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func columnsOf(result load.Result) string {
	var columns []string
	for _, field := range result.Created.Fields {
		columns = append(columns, field.Name+" "+field.Type.String())
	}
	return strings.Join(columns, ", ")
}

func reading(r load.Reading) load.Request { return load.Request{Reading: r} }

var inUTC = reading(load.Reading{Zone: time.UTC})

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}
