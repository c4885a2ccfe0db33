//go:build external

package interop

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var keep = flag.String("keep", "", "a folder for the random histories that fail")

func TestExternalRandomHistoriesWrittenByJava(t *testing.T) {
	checkHistories(t, sharedJVM(), "2.1.0", *seeds)
}

func TestExternalRandomHistoriesOfOlderReleases(t *testing.T) {
	for _, release := range []string{"0.8.2", "0.9.0", "1.3.1"} {
		t.Run(release, func(t *testing.T) {
			checkHistories(t, startJVM(t.Context(), "PAIMON_RELEASE="+release), release, *seeds/6)
		})
	}
}

// checkHistories has a release write tables, and compares each of their views with what the newest release reads.
func checkHistories(t *testing.T, writer *jvm, release string, count int) {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint("seed", *firstSeed+i)
	}
	var building sync.Mutex // In one JVM, Parquet's writers share their choice of encodings.
	concurrently(t, names, func(t *testing.T, i int) {
		dir, reader := t.TempDir(), sharedJVM()
		t.Cleanup(func() {
			if t.Failed() && *keep != "" {
				check(t, os.CopyFS(filepath.Join(*keep, release, names[i]), os.DirFS(dir)))
			}
		})
		steps := output(t, "python3", testdata+"/histories.py", fmt.Sprint(*firstSeed+i), "1", release)
		func() {
			building.Lock()
			defer building.Unlock()
			writer.run(t, "build", dir, scratch(t, steps))
		}()
		if bytes.Contains(steps, []byte(`"manifest.format": "orc"`)) {
			reader = writer // The newest cannot read these.
		}
		w, views := open(t, dir, nil), must(decodeAll[view](reader.run(t, "answers", dir)))
		if len(views) == 0 {
			t.Fatal("Java found no table")
		}
		for n, v := range views {
			if reader != sharedJVM() && strings.HasSuffix(v.Table, "$ro") {
				continue // Paimon 0.8 shows more than the top level under deletion vectors.
			}
			if v.isLatest() {
				for _, variant := range scanVariants {
					v.check(t, variant.session(t, w))
				}
				probe(t, w, v, 2)
				probe(t, w.WithCache(1<<28), v, 1)
				continue
			}
			v.check(t, scanVariants[n%len(scanVariants)].session(t, w))
			if p := newProber(t, w, v); len(p.Rows) > 0 {
				for column := range p.Columns {
					p.filter(column)
				}
			}
		}
	})
}
