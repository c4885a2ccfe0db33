package watch

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/tabletest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/snapshot"
)

func (f *fixture) inspect() *Inspection {
	return must(Inspect(f.t.Context(), f.config, f.name, "-w", "my lake"))
}

func commands(in *Inspection) string {
	var lines []string
	for _, advice := range in.Advice {
		lines = append(lines, strings.Replace(advice.Command, "tarn compact -w 'my lake' db.t", "compact", 1))
	}
	return strings.Join(lines, "; ")
}

func TestInspectFollowsAHistory(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	f := &fixture{lake: l, name: names("t")[0]}
	bigint := types.Of(types.BigInt)
	table := tabletest.Create(t, f.folder(), tabletest.Spec{
		Columns: []types.Field{{Name: "k", Type: bigint}}, Key: []string{"k"},
		Options: map[string]string{"bucket": "1", "write-only": "true", "deletion-vectors.enabled": "true"},
	})
	write := func(kind tabletest.Kind, first, end int64) {
		var changes []tabletest.Change
		for k := first; k < end; k++ {
			changes = append(changes, tabletest.Change{Kind: kind, Row: tabletest.Row{types.IntValue(k)}})
		}
		table.Write(changes...)
	}
	expect(t, "latest commit", f.inspect().Latest, nil)
	write(tabletest.Insert, 0, 80)
	write(tabletest.Delete, 70, 80)
	table.Compact(tabletest.TopLevel)
	in := f.inspect()
	expect(t, "$ro", *in.ReadOptimized, Staleness{})
	expect(t, "advice", commands(in), "compact --watch")

	write(tabletest.Insert, 0, 10) // Snapshot 4.
	write(tabletest.Insert, 5, 20)
	table.Compact(4)
	write(tabletest.Delete, 0, 5) // Snapshot 7.
	write(tabletest.Insert, 90, 95)
	in = f.inspect()
	expect(t, "mode", in.Mode, MergeOnWrite)
	expect(t, "runs", in.Buckets[0].Runs, 4)
	var levels [][3]int64
	for _, level := range in.Buckets[0].Levels {
		levels = append(levels, [3]int64{int64(level.Level), int64(level.Runs), level.Records})
	}
	expect(t, "levels", slices.Equal(levels, [][3]int64{{0, 2, 10}, {4, 1, 20}, {5, 1, 70}}), true)
	expect(t, "small files", in.SmallFiles, 4)
	expect(t, "deleted share", in.DeletedShare, 0.25)
	expect(t, "invisible", in.InvisibleRecords, 10)
	expect(t, "missing from $ro", in.ReadOptimized.Records, 30)
	expect(t, "$ro is stale since", in.ReadOptimized.Since.Snapshot, 4)
	expect(t, "uncompacted since", in.OldestUncompacted.Snapshot, 7)
	expect(t, "advice", commands(in), "compact; compact --full; compact --watch")

	for _, id := range []string{"1", "2", "3", "4"} {
		check(os.Remove(filepath.Join(f.folder(), "snapshot", "snapshot-"+id)))
	}
	since := f.inspect().ReadOptimized.Since
	expect(t, "$ro is stale since", since.Snapshot, 5)
	expect(t, "or earlier", since.OrEarlier, true)
}

func TestDeletionsThatReachedTheTopLeaveNoStaleness(t *testing.T) {
	t.Parallel()
	// Java deleted rows in snapshot 3, turned that into a deletion vector in 4, and added level 0 in 5.
	root := must(storage.Open(t.Context(), "../../testdata/warehouse", nil))
	in := must(Inspect(t.Context(), Config{Catalog: catalog.Filesystem(root)}, catalog.Name{Database: "cases", Table: "dv_level0"}))
	expect(t, "$ro is stale since", in.ReadOptimized.Since.Snapshot, 5)
}

func TestModesAndAdvice(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		make   func(*lake) *fixture
		mode   Mode
		advice string
	}{
		{func(l *lake) *fixture {
			return l.create("t", "write-only=false", "full-compaction.delta-commits=1").fill()
		}, CopyOnWrite, ""},
		{func(l *lake) *fixture { return l.create("t", "key=", "write-only=false").fill() }, Append, "compact --full"},
		{func(l *lake) *fixture { return l.create("t").fill().by("flink", snapshot.Compact, 0) }, MergeOnRead, ""},
		{func(l *lake) *fixture {
			f := l.create("t").fill().by("flink", snapshot.Append, 0)
			f.set("write-only", "false")
			return f
		}, MergeOnRead, "compact; compact --full; tarn sql -w 'my lake' 'ALTER TABLE `db`.`t` SET (\"write-only\" = \"true\")'"},
	} {
		in := c.make(newLake(t)).inspect()
		expect(t, "mode", in.Mode, c.mode)
		expect(t, "advice", commands(in), c.advice)
	}
}

func TestCommandsSurviveAShell(t *testing.T) {
	t.Parallel()
	shell, err := exec.LookPath("bash")
	if err != nil {
		t.Skip(err)
	}
	words := []string{"plain", "", "a b", "it's", "$HOME", "`a.b`.c", "*", "~", "a\nb\x1b[2J'\\", "\xff", "größe", "!x;#"}
	line := shellLine(append([]string{"printf", "%s|"}, words...))
	expect(t, "words", string(must(exec.CommandContext(t.Context(), shell, "-c", line).Output())), strings.Join(words, "|")+"|")
	expect(t, "control characters", strings.ContainsAny(line, "\n\x1b"), false)
}
