package plan

import (
	"fmt"
	"strings"
	"testing"
)

// numbered repeats a format n times, with i and i+1 as its arguments.
func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func countNodes(root Node) (n int) {
	eachNode(root, func(Node) { n++ })
	return n
}

const firstNamed = "WITH w0 AS (SELECT a FROM t)"

func TestLargeStatementsBind(t *testing.T) {
	in := mustBind(t, "SELECT a IN (0"+numbered(", %[2]d", 99_999)+") FROM t GROUP BY a").Root.(*Project).Outputs[0].Expr
	if len(in.Args) != 100_001 {
		t.Errorf("IN has %d arguments", len(in.Args))
	}
	for _, text := range []string{
		"SELECT 1 FROM t WHERE a = id" + numbered(" OR a + %[1]d = id", 10_000),
		"SELECT 1 FROM t WHERE " + strings.Repeat("(", 2000) + "a = id" + numbered(" OR a + %[1]d = id)", 2000),
		"SELECT a" + strings.Repeat(" + a", 2900) + " FROM t GROUP BY a",
		"SELECT a" + numbered(", sum(a + %[1]d) c%[1]d", 5000) + " FROM t GROUP BY a ORDER BY a" + numbered(", c%[1]d", 5000),
		firstNamed + numbered(", w%[2]d AS (SELECT a + a a FROM w%[1]d)", 1000) + " SELECT * FROM w1000",
		"SELECT id FROM t" + numbered(" FULL JOIN t t%[1]d USING (id)", 63),
		"SELECT a FROM t" + numbered(" UNION ALL SELECT a FROM t WHERE id = %[1]d", 5000),
		"SELECT 1 FROM t WHERE (a, id) IN ((0, 0)" + numbered(", (%d, %d)", 10_000) + ")",
		"SELECT 1" + numbered(", (SELECT count(*) FROM u WHERE b = a + %[1]d)", 100) + " FROM t",
	} {
		mustBind(t, text)
	}
}

func TestConstantRowsBecomeOneNode(t *testing.T) {
	for _, text := range []string{
		"SELECT 0, 'x'" + numbered(" UNION ALL SELECT %[2]d, 'x'", 9999),
		"VALUES (0, 'x')" + numbered(", (%[2]d, 'x')", 9999),
	} {
		if rows := mustBind(t, text).Root.(*Project).Input.(*Values).Rows; len(rows) != 10_000 {
			t.Errorf("%.40s: %d rows", text, len(rows))
		}
	}
}

func TestPlansGrowWithTheText(t *testing.T) {
	const levels = 60
	for _, text := range []string{
		firstNamed + numbered(", w%[2]d AS (SELECT x.a FROM w%[1]d x, w%[1]d y)", levels) + " SELECT * FROM w60",
		"SELECT * FROM doubled60",
		"SELECT 1 FROM t t0 WHERE " + numbered("t0.a < (SELECT count(*) FROM t t%[2]d WHERE t%[2]d.a < t%[1]d.a AND ", levels) +
			"TRUE" + strings.Repeat(")", levels),
		"SELECT 1" + numbered(", (SELECT max(b) FROM u WHERE b < a + %[1]d)", levels) + " FROM t",
	} {
		if nodes := countNodes(mustBind(t, text).Root); nodes > 20*levels {
			t.Errorf("%.80s: %d nodes", text, nodes)
		}
	}
}

func TestBlowUpsAreRefused(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{firstNamed + numbered(", w%[2]d AS (SELECT a FROM w%[1]d)", 4000) + " SELECT * FROM w4000", "3000 levels"},
		{firstNamed + numbered(", w%[2]d AS (SELECT *, * FROM w%[1]d)", 60) + " SELECT * FROM w60", "50000 columns"},
		{"SELECT " + strings.Repeat("(", 60) + "a" + strings.Repeat(" BETWEEN id AND a)", 60) + " FROM t", "terms"},
		{"SELECT a IN (0" + numbered(", %[2]d", 10_000) + ") x FROM t ORDER BY x" + strings.Repeat(", x", 1000), "2000000 terms"},
		{"SELECT a FROM t" + strings.Repeat(" UNION ALL SELECT a FROM t", MaxScans), "10000 tables"},
		{"SELECT 1" + numbered(", (SELECT %[1]d)", MaxJoins+1), "1000 joins"},
		{"SELECT " + strings.Repeat("(SELECT ", 65) + "1" + strings.Repeat(")", 65), "64 levels"},
		{"SELECT * FROM doubled200", "100 levels"},
		// A WITH query that reads the row around it cannot be shared.
		{"SELECT (WITH w0 AS (SELECT a)" + numbered(", w%[2]d AS (SELECT x.a FROM w%[1]d x, w%[1]d y)", 60) + " SELECT * FROM w60) FROM t", "limit"},
	} {
		if _, err := bindText(t, c.text, testContext()); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80s: got %v, want %s", c.text, err, c.want)
		}
	}
}
