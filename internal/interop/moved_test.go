//go:build external

package interop

import "testing"

// ORC gives back this time a second late, but the file's index has it as it was written.
func TestExternalAnIndexLosesNoTimeThatORCHasMoved(t *testing.T) {
	dir := t.TempDir()
	options := step{"file.format": "orc", "file-index.bsi.columns": "ts"}
	v := javaReads(t, dir, "db.t",
		step{"do": "create", "table": "db.t", "columns": step{"ts": "TIMESTAMP(6)"}, "options": options},
		step{"do": "write", "rows": []row{{"1969-12-31 23:59:59.999999"}, {"2024-01-01 00:00:00"}}})
	got := must(query(t.Context(), defaults.session(t, open(t, dir, nil)), "SELECT * FROM db.t WHERE ts > '1970-01-01 00:00:00'"))
	if fault := v.difference(got); fault != "" {
		t.Error(fault)
	}
}
