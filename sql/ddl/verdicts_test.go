package ddl_test

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// stricter holds parts of the messages with which Tarn refuses on purpose what Java accepts: values that Java has not
// read yet, a key that it cannot hash, a new path, and new keys for an empty table.
var stricter = []string{
	"'tag.creation-period' must be", "'compaction.min.file-num' must be", "bucket key cannot have the VARIANT", "'path' cannot be",
	"keys cannot be changed",
}

// TestJavasVerdicts runs the cases of testdata/verdicts.py.
func TestJavasVerdicts(t *testing.T) {
	expand := strings.NewReplacer("@", "id INT, p STRING, n BIGINT, s STRING, g INT", "INSERT;", "INSERT INTO t (id, p, n, s, g) VALUES (1, 'a', 2, '+I', 3);")
	session := newSession(t, t.TempDir(), nil)
	for line := range strings.Lines(string(must(os.ReadFile("../../testdata/verdicts.txt")))) {
		verdict, script, _ := strings.Cut(strings.TrimSpace(line), "\t")
		setup, last := "", expand.Replace(script)
		if at := strings.LastIndex(last, "; "); at >= 0 {
			setup, last = last[:at], last[at+1:]
		}
		if _, err := run(t, session, "DROP TABLE IF EXISTS t;"+setup); err != nil {
			t.Fatalf("%s: %v", script, err)
		}
		_, err := run(t, session, last)
		explains := func(reason string) bool { return strings.Contains(err.Error(), reason) }
		if verdict == "refused" && err == nil || verdict == "accepted" && err != nil && !slices.ContainsFunc(stricter, explains) {
			t.Errorf("Java %s %s: got %v", verdict, script, err)
		}
	}
}
