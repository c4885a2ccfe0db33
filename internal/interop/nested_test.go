//go:build external

package interop

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/sql"
)

// Tarn reads each table, writes its rows into it once more, and compacts it. Java does the same to a twin.
func TestExternalNestedColumnsAreReadWrittenAndCompactedAsByJava(t *testing.T) {
	dir, twins := t.TempDir(), t.TempDir()
	steps := scratch(t, output(t, "python3", testdata+"/nested.py", fmt.Sprint(*firstSeed), fmt.Sprint(*seeds/5)))
	java(t, "build", dir, steps)
	check(t, os.CopyFS(twins, os.DirFS(dir)))
	w, views := open(t, dir, nil), must(decodeAll[view](java(t, "answers", dir)))
	for i, v := range views {
		v.check(t, scanVariants[i%len(scanVariants)].session(t, w))
	}
	views = slices.DeleteFunc(views, func(v view) bool {
		return !v.isLatest() || slices.ContainsFunc(v.Columns, func(c sql.Column) bool { return c.Type == "VARIANT" })
	})
	for _, v := range views {
		t.Run(v.Table, func(t *testing.T) {
			session := defaults.session(t, w)
			same := func(after string, twinStep step) {
				got := javaReads(t, dir, v.Table)
				if fault := javaReads(t, twins, v.Table, twinStep).difference(got.table); fault != "" {
					t.Fatalf("after %s, Java reads other rows than from the twin: %s", after, fault)
				}
				got.check(t, session)
			}
			execute(t, session, strings.ReplaceAll("INSERT INTO @ SELECT * FROM @", "@", v.Table))
			same("INSERT", step{"do": "write", "table": v.Table, "rows": v.Rows})
			compactLikeJava(t, folderOf(dir, v.Table), true)
			same("compaction", step{"do": "compact", "table": v.Table, "full": true})
		})
	}
}
