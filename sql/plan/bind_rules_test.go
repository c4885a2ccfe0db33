package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/sql/syntax"
)

func TestOpenGetsEachTableOnce(t *testing.T) {
	context := testContext()
	open := context.Open
	var calls [][]syntax.TableName
	context.Open = func(names []syntax.TableName) ([]Table, error) {
		calls = append(calls, names)
		return open(names)
	}
	_, err := bindText(t, `WITH w AS (SELECT b FROM u), unused AS (SELECT 1 FROM missing)
		SELECT 1 FROM t, db.t x, other.t y, t FOR VERSION AS OF 3 z, w, w w2`, context)
	want := []syntax.TableName{
		{Database: "db", Name: "t"}, {Database: "other", Name: "t"}, {Database: "db", Name: "t", Version: "3"}, {Database: "db", Name: "u"},
	}
	if err != nil || len(calls) != 1 || !slices.Equal(calls[0], want) {
		t.Errorf("opened %v, error %v", calls, err)
	}
}

func TestOpenErrorKeepsItsCause(t *testing.T) {
	if _, err := bindText(t, "SELECT 1 FROM t, missing", testContext()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("error = %v", err)
	}
}

func TestNoCurrentDatabase(t *testing.T) {
	context := testContext()
	context.Env.Database = ""
	if _, err := bindText(t, "WITH w AS (SELECT a FROM db.t) SELECT * FROM w", context); err != nil {
		t.Error(err)
	}
	if _, err := bindText(t, "SELECT * FROM t", context); err == nil || !strings.Contains(err.Error(), "USE database") {
		t.Errorf("error = %v", err)
	}
}

func TestOuterJoinMakesColumnsNullable(t *testing.T) {
	if output := mustBind(t, "SELECT t.id FROM u LEFT JOIN t ON a = b").Output; output[0].Type.NotNull {
		t.Error("t.id is still NOT NULL")
	}
}

func TestBindConstant(t *testing.T) {
	for text, want := range map[string]string{
		"@@seven * 6": "42", "word": "'word'", "a + 1": "expected a constant", "count(*)": "not allowed", "rand()": "does not evaluate",
	} {
		statement, err := syntax.Parse("SET v = " + text)
		if err != nil {
			t.Fatal(err)
		}
		value, err := BindConstant(statement.(*syntax.Set).Assignments[0].Value, testContext())
		if err == nil && value.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, %v; want %s", text, value, err, want)
		}
	}
}

// numbered repeats a format n times, with i and i+1 as its arguments.
func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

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
		"WITH w0 AS (SELECT a FROM t)" + numbered(", w%[2]d AS (SELECT a + a a FROM w%[1]d)", 1000) + " SELECT * FROM w1000",
		"SELECT id FROM t" + numbered(" FULL JOIN t t%[1]d USING (id)", 63),
	} {
		mustBind(t, text)
	}
}

func TestBlowUpsAreRefused(t *testing.T) {
	const start = "WITH w0 AS (SELECT a FROM t)"
	for _, c := range []struct{ text, want string }{
		{start + numbered(", w%[2]d AS (SELECT x.a FROM w%[1]d x, w%[1]d y)", 60) + " SELECT * FROM w60", "64 tables"},
		{start + numbered(", w%[2]d AS (SELECT a FROM w%[1]d)", 4000) + " SELECT * FROM w4000", "3000 levels"},
		{start + numbered(", w%[2]d AS (SELECT *, * FROM w%[1]d)", 60) + " SELECT * FROM w60", "50000 columns"},
		{"SELECT " + strings.Repeat("(", 60) + "a" + strings.Repeat(" BETWEEN id AND a)", 60) + " FROM t", "terms"},
		{"SELECT a IN (0" + numbered(", %[2]d", 10_000) + ") x FROM t ORDER BY x" + strings.Repeat(", x", 1000), "2000000 terms"},
	} {
		if _, err := bindText(t, c.text, testContext()); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80s: got %v, want %s", c.text, err, c.want)
		}
	}
}

type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// expr builds a random expression on the given leaves.
func (g generator) expr(depth int, leaves ...string) string {
	if depth == 0 {
		return g.pick(leaves...)
	}
	shape := g.pick("(? + ?)", "(? * 2)", "(- ?)", "(? = ?)", "(NOT ? > 1)", "(? BETWEEN 1 AND ?)", "(? IN (1, 2))", "(? IN (?, 2))",
		"(? IS NULL)", "CAST(? AS BIGINT)", "CAST(? AS DOUBLE)", "coalesce(?, ?)", "CASE ? WHEN 1 THEN ? END")
	for strings.Contains(shape, "?") {
		shape = strings.Replace(shape, "?", g.expr(g.IntN(depth), leaves...), 1)
	}
	return shape
}

// However the constructors rewrite it, an expression on a group's keys and aggregates is accepted.
func TestExpressionsOverKeysBind(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(3, 4))}
	for range 1000 {
		first, second := g.expr(g.IntN(3), "a", "id"), g.expr(2, "a", "id", "5.5")
		leaves := []string{first, second, "count(*)", "max(" + g.expr(1, "a") + ")", "3.5"}
		aliased := append(slices.Clone(leaves), "x", "y")
		clauses := fmt.Sprintf("%s x, %s y FROM t GROUP BY %s, %s HAVING %s ORDER BY ",
			first, g.expr(3, leaves...), g.pick(first, "1", "x"), second, g.expr(2, aliased...))
		mustBind(t, "SELECT "+clauses+g.expr(2, aliased...))
		mustBind(t, "SELECT DISTINCT "+clauses+g.expr(2, first, "x", "y"))
	}
}
