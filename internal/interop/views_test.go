package interop

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tarnlake/tarn/internal/storage/s3test"
	"github.com/tarnlake/tarn/sql"
)

// view is what Java read from a table, its $ro view, a snapshot or a tag.
type view struct {
	table          // Rows is nil for a large view, which has only a digest.
	Table, Version string
	Count          int
	Digest         string
}

// refusals gives, for each table that Tarn cannot read in full, what the error must name. Its other views must be right.
var refusals = map[string]string{}

var recordedViews = sync.OnceValue(func() []view {
	packed := must(os.ReadFile(testdata + "/answers.jsonl.gz"))
	views := must(decodeAll[view](must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(packed)))))))
	byDigest := map[string][]row{} // Equal rows are recorded once.
	for i, v := range views {
		if v.Rows != nil {
			byDigest[v.Digest] = v.Rows
		}
		views[i].Rows = byDigest[v.Digest]
	}
	return views
})

func (v view) from() string {
	if v.Version == "" {
		return v.Table
	}
	if _, err := strconv.Atoi(v.Version); err == nil {
		return v.Table + " FOR VERSION AS OF " + v.Version
	}
	return v.Table + " FOR VERSION AS OF '" + v.Version + "'"
}

func (v view) isLatest() bool { return v.Version == "" && !strings.HasSuffix(v.Table, "$ro") }

func (v view) refusal() string { return refusals[strings.TrimSuffix(v.Table, "$ro")] }

func (v view) difference(got table) string {
	switch {
	case !slices.Equal(got.Columns, v.Columns):
		return fmt.Sprintf("columns %v, want %v", got.Columns, v.Columns)
	case v.Rows != nil:
		return difference(got, v.table)
	case fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(got.lines(), "")))) != v.Digest:
		return fmt.Sprintf("%d rows, which are not Java's %d", len(got.Rows), v.Count)
	}
	return ""
}

// check reads the view and compares it with Java's answer. It returns the rows if they are right.
func (v view) check(t *testing.T, session *sql.Session) (table, bool) {
	t.Helper()
	got, err := query(t.Context(), session, "SELECT * FROM "+v.from())
	if err != nil {
		if v.refusal() == "" || !strings.Contains(err.Error(), v.refusal()) {
			t.Errorf("%s: %v", v.from(), err)
		}
	} else if fault := v.difference(got); fault != "" {
		t.Errorf("%s: %s", v.from(), fault)
	} else {
		return got, true
	}
	return table{}, false
}

func checkViews(t *testing.T, w *sql.Warehouse, views []view, variants ...variant) {
	for _, variant := range variants {
		t.Run(variant.name, func(t *testing.T) {
			t.Parallel()
			session := variant.session(t, w)
			for _, v := range views {
				// Other views of large tables would take most of the time, and add little.
				if v.isLatest() || v.Count < 5000 || variant == defaults {
					v.check(t, session)
				}
			}
		})
	}
}

func TestEveryViewHasJavasRows(t *testing.T) {
	t.Parallel()
	checkViews(t, open(t, warehouse, nil), recordedViews(), scanVariants...)
}

func TestEveryViewHasJavasRowsOnS3(t *testing.T) {
	t.Parallel()
	server := s3test.Serve(t, warehouse)
	checkViews(t, open(t, server.URL, server.Options), recordedViews(), defaults)
}

func TestEveryTableHasAnAnswer(t *testing.T) {
	t.Parallel()
	session, views := defaults.session(t, open(t, warehouse, nil)), recordedViews()
	var listed, answered []string
	for _, database := range must(query(t.Context(), session, "SHOW DATABASES")).Rows {
		for _, name := range must(query(t.Context(), session, fmt.Sprint("SHOW TABLES FROM ", database[0]))).Rows {
			listed = append(listed, fmt.Sprint(database[0], ".", name[0]))
		}
	}
	for _, v := range views {
		answered = append(answered, strings.TrimSuffix(v.Table, "$ro"))
	}
	if answered = slices.Compact(answered); !slices.Equal(listed, answered) {
		t.Errorf("Tarn lists %v\nJava lists %v", listed, answered)
	}
}
