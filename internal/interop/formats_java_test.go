//go:build external

package interop

import (
	"testing"
)

// The tables keep their file.format, so Java goes on writing ORC or Avro beside Tarn's Parquet, and compacts both into it.
func TestExternalJavaGoesOnAfterORCAndAvroAreCompacted(t *testing.T) {
	for _, name := range []string{"formats.orc_codecs", "formats.avro_codecs"} {
		dir := t.TempDir()
		folder, before := install(t, dir, name)
		check(t, compactFully(t, folder))
		if fault := before.difference(javaReads(t, dir, "db.t").table); fault != "" {
			t.Errorf("%s, as Java reads it after compaction: %s", name, fault)
		}
		session := defaults.session(t, open(t, dir, nil))
		must(query(t.Context(), session, "INSERT INTO db.t VALUES (-1, 'by Tarn'); DELETE FROM db.t WHERE id = 7"))
		after := javaReads(t, dir, "db.t",
			step{"do": "write", "table": "db.t", "rows": [][]any{{-2, "by Java"}}}, step{"do": "compact", "full": true})
		if after.Table = "db.t"; len(after.Rows) != before.Count+1 {
			t.Errorf("%s: Java reads %d rows, want %d", name, len(after.Rows), before.Count+1)
		}
		after.Version = ""
		after.check(t, session)
	}
}
