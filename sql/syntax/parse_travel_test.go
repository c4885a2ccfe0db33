package syntax

import (
	"fmt"
	"strings"
	"testing"
)

// travelOf spells the table that a FROM names, or the error.
func travelOf(from string) string {
	p := &parser{source: newLexer("SELECT * FROM " + from)}
	statement, err := p.run()
	if err != nil {
		return err.Error()
	}
	table := statement.(*Select).From.(*Table)
	name := table.Name
	return strings.Join(strings.Fields(fmt.Sprintf("%s.%s %s %s time=%t %s",
		name.Database, name.Name, name.Version, fmt.Sprint(name.Travel.Options())[len("map"):], name.Travel.Time != nil, table.Alias)), " ")
}

func TestSpellingsOfTravel(t *testing.T) {
	for from, want := range map[string]string{
		"t version":                                      ".t [] time=false version",
		"t FOR VERSION AS OF 7 x":                        ".t 7 [] time=false x",
		"d.t VERSION AS OF 'v1'":                         "d.t v1 [] time=false",
		"t FOR TIME AS OF 1700000000123":                 ".t [scan.timestamp-millis:1700000000123] time=false",
		"t TIMESTAMP AS OF 1700000000.5 AS x":            ".t [scan.timestamp-millis:1700000000500] time=false x",
		"t FOR TIME AS OF '2024-01-31' x":                ".t [] time=true x",
		"t FOR SYSTEM_TIME AS OF now() - INTERVAL 1 DAY": ".t [] time=true",
		"t@tag(v1)":                         ".t [scan.tag-name:v1] time=false",
		"t@tag('name' = 'a&b=c') x":         ".t [scan.tag-name:a&b=c] time=false x",
		"t@branch(`b`) FOR VERSION AS OF 2": ".t 2 [branch:b] time=false",
		"t$audit_log@incr('startSnapshotId'='4', 'endSnapshotId'='9', 'incrementalBetweenScanMode'='diff')": ".t$audit_log " +
			"[incremental-between:4,9 incremental-between-scan-mode:diff] time=false",
		"t@incr('startTimestamp'='5')":                        ".t [incremental-between-timestamp:5,9223372036854775807] time=false",
		"t /*+ OPTIONS('a' = '1', 'b' = 'x') */ AS x":         ".t [a:1 b:x] time=false x",
		"paimon_incremental_query('d.`t$audit_log`', 1, 'b')": "d.t$audit_log [incremental-between:1,b] time=false",
		"PAIMON_INCREMENTAL_BETWEEN_TIMESTAMP('t', '1', '2')": ".t [incremental-between-timestamp:1,2] time=false",
		"paimon_incremental_to_auto_tag('t', '2024-12-04') x": ".t [incremental-to-auto-tag:2024-12-04] time=false x",
	} {
		if got := travelOf(from); got != want {
			t.Errorf("%s: got %s, want %s", from, got, want)
		}
	}
}

func TestFaultsInTravel(t *testing.T) {
	for from, want := range map[string]string{
		"t@tags(v1)":                        `expected tag, branch, incr or options`,
		"t@tag('id' = 'v1')":                `expected 'name'`,
		"t@tag(a)@tag(b)":                   `"scan.tag-name" is given twice`,
		"t@incr('startSnapshotId'='4')":     `@incr needs either`,
		"t@incr('startSnapshotId'='-4')":    `takes a whole number`,
		"t@incr('start'='4')":               `@incr takes startSnapshotId`,
		"t FOR TIME AS OF 1e30":             `out of range`,
		"t x FOR VERSION AS OF 1":           `must come before the alias`,
		"t x /*+ OPTIONS('a'='b') */":       `must come before the alias`,
		"t /*+ OPTIONS('a') */":             `expected "="`,
		"paimon_incremental_query('t', 1)":  `expected ","`,
		"paimon_incremental_query(t, 1, 2)": `a table's name in quotes`,
	} {
		if got := travelOf(from); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", from, got, want)
		}
	}
}
