//go:build external

package interop

import (
	"bytes"
	"flag"
	"os/exec"
	"testing"
)

var (
	firstSeed = flag.Int("seed", 0, "the seed of the first random table")
	seeds     = flag.Int("seeds", 60, "how many random tables Java writes")
)

const paimon = testdata + "/java/paimon"

// output runs a program and returns its standard output.
func output(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), program, args...)
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, &stderr)
	}
	return stdout
}

// checkAgainstJava has Java read every view in a warehouse now, and compares Tarn with that.
func checkAgainstJava(t *testing.T, dir string) []view {
	views, w := must(decodeAll[view](java(t, "answers", dir))), open(t, dir, nil)
	if len(views) == 0 {
		t.Fatal("Java found no tables")
	}
	checkViews(t, w, views, scanVariants...)
	for _, v := range views {
		if v.Version == "" {
			t.Run(v.Table, func(t *testing.T) {
				t.Parallel()
				probe(t, w, v, 6)
			})
		}
	}
	return views
}

func TestExternalTablesWrittenByFlink(t *testing.T) {
	dir := t.TempDir()
	java(t, "flink", dir, testdata+"/flink.sql")
	for _, v := range checkAgainstJava(t, dir) {
		if v.isLatest() && len(v.Rows) == 0 {
			t.Errorf("Flink left %s empty", v.Table)
		}
	}
}
