//go:build external

package interop

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/lake/compact"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// Each call of a compaction fails in turn: alone, or with all later ones, as in a crash. Java goes on with each state
// that this leaves on disk, and must see what it sees in a table that only it has compacted.
func TestExternalJavaGoesOnAfterAFaultAtEachCall(t *testing.T) {
	tables := []struct {
		name    string
		key     []string
		options step
	}{
		{"append", nil, step{"bucket-key": "k", "file-index.bloom-filter.columns": "v", "file-index.bloom-filter.v.items": 1000}},
		{"deduplicate", []string{"k"}, step{"deletion-vectors.enabled": true, "changelog-producer": "lookup"}},
		{"first_row", []string{"k"}, step{"merge-engine": "first-row"}},
		{"partial_update", []string{"k"}, step{"merge-engine": "partial-update", "changelog-producer": "full-compaction"}},
		{"aggregation", []string{"k"}, step{"merge-engine": "aggregation", "fields.v.aggregate-function": "sum"}},
	}
	var names []string
	for _, c := range tables {
		names = append(names, c.name)
	}
	concurrently(t, names, func(t *testing.T, i int) {
		dir, c := t.TempDir(), tables[i]
		c.options["bucket"], c.options["compaction.min.file-num"] = 1, 3
		create := step{"do": "create", "table": "db.t", "columns": step{"k": "INT", "v": "INT"}, "key": c.key, "options": c.options}
		before := javaReads(t, dir, "db.t", create, numbered(0, 2000), step{"do": "compact", "full": true},
			numbered(5, 15), numbered(10, 20), numbered(1995, 2005), numbered(0, 10), numbered(3, 6))
		// Where level 0 is hidden, compaction brings its rows to light.
		name := copyTable(t, dir, "reference")
		compacted := javaReads(t, dir, name, step{"do": "compact", "table": name, "full": true})
		continued := javaReads(t, dir, name, goOn(name)...)

		seen := map[string]bool{}
		for _, crash := range []bool{false, true} {
			for n, reached := int64(1), true; reached; n++ {
				name := copyTable(t, dir, fmt.Sprintf("call_%d_%v", n, crash))
				var err error
				reached, err = compactWithFault(t, dir, name, n, crash)
				committed, state := latestID(t, dir, name) > latestID(t, dir, "db.t"), countFiles(t, folderOf(dir, name))
				if err == nil && !committed || err != nil && !strings.Contains(err.Error(), errInjected.Error()) {
					t.Errorf("%s: committed: %v, error: %v", name, committed, err)
				}
				if seen[state] {
					continue
				}
				seen[state] = true
				bothRead(t, dir, name, map[bool]view{false: before, true: compacted}[committed].Rows)
				play(t, dir, goOn(name)...)
				bothRead(t, dir, name, continued.Rows)
			}
		}
		if len(seen) < 5 {
			t.Errorf("the faults left only %v", seen)
		}
	})
}

// numbered is a write-only commit of the keys from first up to end.
func numbered(first, end int) step {
	var rows []row
	for k := first; k < end; k++ {
		if rows = append(rows, row{k, k * end}); (k+end)%4 == 0 {
			rows[len(rows)-1][1] = nil
		}
	}
	return step{"do": "write", "rows": rows, "options": step{"write-only": true}}
}

func goOn(name string) []any {
	write := numbered(8, 13)
	write["table"] = name
	return []any{write, step{"do": "compact", "full": true}, step{"do": "expire"}}
}

func copyTable(t *testing.T, dir, to string) (name string) {
	check(t, os.CopyFS(folderOf(dir, "db."+to), os.DirFS(folderOf(dir, "db.t"))))
	return "db." + to
}

var errInjected = errors.New("injected")

func compactWithFault(t *testing.T, dir, name string, n int64, crash bool) (reached bool, err error) {
	var calls atomic.Int64
	ctx := storage.WithHook(t.Context(), func(storage.Call) error {
		if call := calls.Add(1); call == n || crash && call > n {
			return errInjected
		}
		return nil
	})
	_, err = compact.Table(ctx, branchOf(t, dir, name), compact.Request{Commit: commit.Options{SoleWriter: true}})
	return calls.Load() >= n, err
}

// countFiles sums up a table's folder without the names of files, which are random.
func countFiles(t *testing.T, folder string) string {
	counts := map[string]int{}
	check(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, err error) error {
		counts[path.Dir(name)]++
		return err
	}))
	hint, _ := os.ReadFile(folder + "/snapshot/LATEST")
	return fmt.Sprint(counts, string(hint))
}
