package watch

import (
	"testing"
	"time"

	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

func TestWhichTablesAWatcherLeavesAlone(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	flinks, ours, unsupported := l.create("flinks").fill().by("flink", snapshot.Append, time.Hour), l.create("ours").fill(), l.create("odd").fill()
	flinks.put(0, 1) // A later commit of Tarn's hides nothing.
	flinks.set("write-only", "false")
	ours.set("write-only", "false")
	unsupported.force("metadata.iceberg.storage", "table-location")
	p := l.watch().rounds(5)
	flinks.edit(func(s *snapshot.Snapshot) { s.TimeMillis++ })
	p.rounds(5)
	ours.wantFiles(1)
	flinks.wantFiles(4)
	unsupported.wantFiles(3)
	p.wantLog(1, "leaving the table alone", "db.flinks", "--assume-write-only")
	p.wantLog(1, "leaving the table alone", "db.odd", "metadata.iceberg.storage")
	expect(t, "left alone", p.metric("table_left_alone", flinks, `,cause="not_write_only"`), 1)
	expect(t, "duties", p.metric("duty_skipped", flinks, `,duty="snapshots"`), -1)

	l.config.AssumeWriteOnly = true
	l.watch().rounds(1)
	flinks.wantFiles(1)
}

func TestFromJavasCompactorAndBack(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	l.config.AssumeWriteOnly = true // It does not outweigh what the snapshots show.
	f := l.create("t").put(0, 9).by("compactor", snapshot.Compact, time.Minute).fill().by("writer", snapshot.Append, 0)
	p := l.watch().rounds(2)
	l.clock.skip(DefaultTakeover - 2*time.Minute)
	p.rounds(2)
	f.wantFiles(4)
	p.wantLog(1, "leaving the table alone", `\"compactor\"`)

	l.clock.skip(time.Minute)
	p.rounds(1)
	f.wantFiles(1)

	f.put(0, 9).by("compactor", snapshot.Compact, 0).fill()
	p.rounds(5)
	f.wantFiles(5)
	p.wantLog(2, "leaving the table alone")
}

func TestBatchCompactionIsSoonForgotten(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	f := l.create("t").put(0, 9).by("spark", snapshot.Compact, 0).edit(func(s *snapshot.Snapshot) { s.Identifier = snapshot.BatchIdentifier }).fill()
	p := l.watch().rounds(2)
	f.wantFiles(4)
	l.clock.skip(batchTakeover)
	p.rounds(1)
	f.wantFiles(1)
}

func TestFilesInAnUnknownFormat(t *testing.T) {
	t.Parallel()
	l := newLake(t)
	f := l.create("t").fill()
	schema, latest, err := f.branch().Latest(t.Context())
	check(err)
	foreign := *f.live()[0]
	foreign.File.Name = "data-1.lance"
	change := commit.Change{Schema: schema, Base: latest, Data: commit.Files{Added: []*snapshot.Entry{&foreign}}}
	must(commit.New(f.branch(), sole).Commit(t.Context(), change))
	expect(t, "cause", l.once().results["t"].Refusal.Cause, Unsupported)
	p := l.watch().rounds(5)
	p.wantLog(1, "leaving the table alone", "LANCE")
	p.wantLog(0, "ERROR")
}
