//go:build external

package interop

import (
	"fmt"
	"strings"
	"testing"
)

// Java writes tables with what Tarn cannot read. The error names the cause, and the other columns are still right.
func TestExternalUnreadableFeaturesAreRefusedByName(t *testing.T) {
	folded := func(function string) step {
		return step{"bucket": 1, "write-only": true, "merge-engine": "aggregation", "fields.v.aggregate-function": function}
	}
	again := step{"do": "write", "rows": []row{{1, nil}}}
	cases := []struct {
		cause   string
		of      any
		value   any
		keyed   bool
		options step
		then    step
		whole   bool // Whether the other column is refused too.
	}{
		{cause: "BLOB", of: "BLOB", options: step{"row-tracking.enabled": true, "data-evolution.enabled": true}},
		{cause: "VECTOR", of: step{"type": "VECTOR", "element": "FLOAT", "length": 2}, options: step{}},
		{cause: "GEOMETRY", of: "GEOMETRY(OGC:CRS84)", options: step{}},
		{
			cause: "shared-shredding", of: step{"type": "MAP", "key": "STRING NOT NULL", "value": "INT"}, value: step{"a": 1},
			options: step{"fields.v.map.storage-layout": "shared-shredding"},
		},
		{cause: "rbm64", of: "BYTES", keyed: true, options: folded("rbm64"), then: again},
		{cause: "hll_sketch", of: "BYTES", keyed: true, options: folded("hll_sketch"), then: again},
		{cause: "csv", of: "INT", options: step{"file.format": "csv", "file.compression": "none"}, whole: true},
		{cause: "postpone.merge-on-read", of: "INT", keyed: true, options: step{"bucket": -2, "postpone.merge-on-read": true}, whole: true},
	}
	for _, c := range cases {
		t.Run(c.cause, func(t *testing.T) {
			dir := t.TempDir()
			steps := []any{
				step{"do": "create", "table": "db.t", "columns": step{"k": "INT", "v": c.of}, "options": c.options},
				step{"do": "write", "rows": []row{{1, c.value}}},
			}
			if c.keyed {
				steps[0].(step)["key"] = []string{"k"}
			}
			if c.then != nil {
				steps = append(steps, c.then)
			}
			play(t, dir, steps...)
			session := defaults.session(t, open(t, dir, nil))
			for text, refused := range map[string]bool{
				"SELECT * FROM db.t": true, "SELECT v FROM db.t WHERE k = 1": true,
				"SELECT k FROM db.t": c.whole, "SELECT count(*) FROM db.t": c.whole,
			} {
				got, err := query(t.Context(), session, text)
				named := err != nil && strings.Contains(strings.ReplaceAll(err.Error(), dir, ""), c.cause)
				if refused && !named || !refused && (err != nil || fmt.Sprint(got.Rows) != "[[1]]") {
					t.Errorf("%s: got %v (error: %v)", text, got.Rows, err)
				}
			}
		})
	}
}
