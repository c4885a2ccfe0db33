package watch

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/metrics"
	"github.com/tarnlake/tarn/snapshot"
)

func TestAgeOfTheOldestUncompactedCommit(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	f := l.create("t", "num-sorted-run.compaction-trigger=4")
	p := l.watch()
	wantMinutes := func(want float64) {
		t.Helper()
		expect(t, "minutes", math.Floor(p.rounds(1).metric("oldest_uncompacted_commit_age_seconds", f, "")/60), want)
	}
	wantMinutes(0)
	f.put(0, 9).by("flink", snapshot.Append, 30*time.Minute).put(0, 9).by("flink", snapshot.Append, 20*time.Minute)
	wantMinutes(30)
	l.clock.skip(5 * time.Minute)
	wantMinutes(35)
	f.fill()
	expect(t, "after a compaction", p.rounds(1).metric("oldest_uncompacted_commit_age_seconds", f, ""), 0)
	f.put(0, 9).by("flink", snapshot.Append, 3*time.Minute).put(0, 9)
	wantMinutes(3)
	p = l.watch()
	wantMinutes(3)
}

func TestDutiesGoOnBesideOneThatCannot(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	f := l.create("t", "snapshot.num-retained.min=1", "snapshot.expire.limit=1").fill()
	f.force("tag.callbacks", "com.example.Callback")
	f.force("tag.automatic-creation", "process-time")
	l.config.Zone = time.UTC
	p := l.watch().rounds(2)
	expect(t, "earliest snapshot", must(f.branch().EarliestID(t.Context())), 1)
	l.clock.skip(2 * time.Hour) // No commit tells the watcher.
	p.rounds(1)
	expect(t, "earliest snapshot", must(f.branch().EarliestID(t.Context())), 4)
	expect(t, "skipped", p.metric("duty_skipped", f, `,duty="tags"`), 1)
	expect(t, "skipped more than once", p.metric("duty_skips_total", f, `,duty="tags"`) > 1, true)
	p.wantLog(1, "skipping a duty", "tag.callbacks")

	check(os.MkdirAll(filepath.Join(f.folder(), "tag"), 0o750))
	check(os.WriteFile(filepath.Join(f.folder(), "tag", "tag-garbled"), []byte("{"), 0o600))
	f.fill()
	l.clock.skip(2 * time.Hour)
	p.rounds(2)
	expect(t, "earliest snapshot", must(f.branch().EarliestID(t.Context())), 4)
	p.wantLog(1, `"duty":"snapshots"`, "tag-garbled")
	f.wantFiles(1)
}

func TestMetricsKeepTheirFormat(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	l.create("t").fill().copyTo("a\"} 1\nb\xff")
	text := l.watch().rounds(2).get("/metrics").Body.String()
	const label = `[a-z]+="(?:[^"\\\n]|\\[\\"n])*"`
	format := regexp.MustCompile(`^(?:# (?:HELP|TYPE) (\w+) .+|(\w+)(?:\{` + label + `(?:,` + label + `)*\})? [0-9.]+)\n$`)
	seen, current := map[string]bool{}, ""
	for line := range strings.Lines(text) {
		parts := format.FindStringSubmatch(line)
		if parts == nil || parts[1]+parts[2] != current && seen[parts[1]+parts[2]] {
			t.Fatalf("%q is malformed or out of place", line)
		}
		current = parts[1] + parts[2]
		seen[current] = true
	}
	expect(t, "escaped", strings.Contains(text, "tarn_compact_commits_total{database=\"db\",table=\"a\\\"} 1\\nb\uFFFD\"} 1\n"), true)
	expect(t, "backslash", metrics.Label("x", `a\n`), `x="a\\n"`)
}

func TestListensOnLoopback(t *testing.T) {
	t.Parallel()
	for _, address := range []string{"0", ":0", "127.0.0.1:0"} {
		listener := must(Listen(address))
		expect(t, address, strings.HasPrefix(listener.Addr().String(), "127.0.0.1:"), true)
		check(listener.Close())
	}
	for _, address := range []string{":", "a:b:c"} {
		if _, err := Listen(address); err == nil || !strings.Contains(err.Error(), "such as") {
			t.Errorf("%q: got %v", address, err)
		}
	}
}
