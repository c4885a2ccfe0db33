package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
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

func TestParameters(t *testing.T) {
	context := testContext()
	const quoted = "' OR 1 = 1 -- ?"
	context.Parameters = []*expr.Expr{text(quoted), integer(1, types.Int), text("20"), integer(10, types.BigInt)}
	query, err := bindText(t, "SELECT a FROM t WHERE name = ? ORDER BY ? LIMIT ?, ?", context)
	if err != nil {
		t.Fatal(err)
	}
	// A parameter in ORDER BY is a constant, never a position, so there is no Sort.
	limit := query.Root.(*Limit)
	if value := limit.Input.(*Project).Input.(*Filter).Condition.Args[1].Value.Str; value != quoted || limit.Offset != 20 || limit.Count != 10 {
		t.Errorf("compares with %q, and keeps %d rows after %d", value, limit.Count, limit.Offset)
	}
	for _, bad := range []*expr.Expr{integer(-1, types.Int), null(), text("ten")} {
		context.Parameters = []*expr.Expr{bad}
		if _, err := bindText(t, "SELECT 1 LIMIT ?", context); err == nil || !strings.Contains(err.Error(), "number of rows") {
			t.Errorf("LIMIT %s: error = %v", bad, err)
		}
	}
}

func TestViewsOpenInRounds(t *testing.T) {
	context := testContext()
	open := context.Open
	var rounds []string
	context.Open = func(names []syntax.TableName) ([]Table, error) {
		tables, err := open(names)
		for _, table := range tables {
			rounds = append(rounds, table.Name)
		}
		rounds = append(rounds, "|")
		return tables, err
	}
	const want = "db.doubled1 db.foreign db.t | db.doubled0 other.u |"
	if _, err := bindText(t, "SELECT (SELECT 1 FROM t) FROM doubled1, foreign", context); err != nil || strings.Join(rounds, " ") != want {
		t.Errorf("opened %v, error %v", rounds, err)
	}
}
