package expr_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
	"github.com/tarnlake/tarn/sql/expr"
)

// grammar lists the forms of each sort of expression, separated by semicolons. The forms in braces are sorts too.
type grammar map[string]string

var placeholder = regexp.MustCompile(`\{\w+\}`)

// expand draws an expression. At depth zero it takes the forms listed under the sort's name in capitals, if any.
func (g grammar) expand(r *rand.Rand, sort string, depth int) string {
	forms := g[sort]
	if leaves := g[strings.ToUpper(sort)]; leaves != "" && (depth <= 0 || r.IntN(5) == 0) {
		forms = leaves
	}
	form := strings.TrimSpace(vectortest.Pick(r, strings.Split(forms, ";")...))
	return placeholder.ReplaceAllStringFunc(form, func(name string) string { return g.expand(r, name[1:len(name)-1], depth-1) })
}

var anyExpression = grammar{
	"any":     "{number}; {truth}; {truth}; {text}; {moment}",
	"compare": "=; <>; <; <=; >; >=; <=>",
	"numeral": "0; 1; -1; 2; 127; 0.5; -0.02; 1e0; 2147483647; 9223372036854775807; NULL",
	"unit":    "YEAR; QUARTER; MONTH; WEEK; DAY; HOUR; MINUTE; SECOND",
	"type":    "TINYINT; INT; BIGINT; DECIMAL(5,2); DECIMAL(18,0); DECIMAL(38,20); FLOAT; DOUBLE; BOOLEAN",
	"small":   "0; 1; -1; 2; tiny",
	"NUMBER":  "tiny; whole; big; price; wide; dbl; tiny; price; {numeral}",
	"number": `({number} + {number}); ({number} - {number}); ({number} * {number}); ({number} / {number});
		({number} % {number}); ({number} DIV {number}); -({number}); abs({number}); round({number}, {small}); floor({number});
		ceil({number}); truncate({number}, {small}); pmod({number}, {number}); CAST({any} AS {type}); length({text});
		if({truth}, {number}, {number}); if({truth}, {number}, {numeral}); coalesce({number}, {number}, {number});
		CASE WHEN {truth} THEN {number} WHEN {truth} THEN {number} END; nullif({number}, {number});
		greatest({number}, {number}); year({moment}); month({moment}); hour({moment}); minute({moment}); week({moment}, {small});
		datediff({moment}, {moment}); TIMESTAMPDIFF({unit}, {moment}, {moment}); unix_timestamp({moment}); instr({text}, {text})`,
	"TRUTH": "flag; tiny > 0; price < 0; s = 'a'; big BETWEEN -2 AND 2; TRUE; NULL",
	"truth": `({number} {compare} {number}); ({number} {compare} {numeral}); ({text} {compare} {text});
		({moment} {compare} {moment}); ({truth} AND {truth}); ({truth} OR {truth}); ({truth} AND {truth} AND {truth});
		({truth} OR {truth} OR {truth}); (NOT {truth}); ({truth} XOR {truth}); (({any}) IS NULL); (({truth}) IS NOT TRUE);
		({number} IN ({numeral}, {numeral}, {numeral})); ({number} NOT IN ({numeral}, {number})); ({text} IN ('a', '', 'é'));
		({text} LIKE {pattern}); ({text} NOT LIKE {pattern}); ({text} LIKE {text}); ({text} REGEXP 'a+b?$');
		starts_with({text}, {text}); if({truth}, {truth}, {truth})`,
	"pattern": "'a%'; '%a'; '%a%b%'; '%aa%'; 'a_%'; 'ab'; '%'; '%ab%a'; 'a%ba%'",
	"TEXT":    "s; s; u; 'a'; ''; 'é1'",
	"text": `concat({text}, {text}); concat_ws({text}, {text}, {any}); substring({text}, {small}, {small}); upper({text});
		right({text}, {small}); trim({text}, 'a'); replace({text}, 'a', {text}); lpad({text}, {small}, {text}); CAST({any} AS STRING);
		CAST({text} AS VARCHAR(2)); split_part({text}, 'a', {small}); coalesce({text}, {text}); if({truth}, {text}, {text});
		CASE WHEN {truth} THEN 'x' WHEN {truth} THEN NULL ELSE 'y' END; least({text}, {text}); date_format({moment}, '%Y %j %T')`,
	"MOMENT": "d; d2; ms; ns; z; DATE '1995-03-15'; TIMESTAMP '2001-01-01 12:00:00.5'",
	"moment": `date({moment}); date_trunc('{unit}', {moment}); ({moment} + INTERVAL {small} {unit}); last_day({moment});
		CAST({moment} AS DATETIME(0)); CAST({moment} AS TIMESTAMPTZ); coalesce({moment}, {moment}); if({truth}, {moment}, {moment})`,
}

func randomTable(t *testing.T, r *rand.Rand, zone string, rows int) *table {
	tb := &table{env: newEnv(t, zone)}
	for _, field := range []types.Field{
		{Name: "flag", Type: types.Of(types.Boolean)}, {Name: "tiny", Type: types.Of(types.TinyInt)},
		{Name: "whole", Type: types.Of(types.Int)}, {Name: "big", Type: types.Of(types.BigInt)},
		{Name: "price", Type: types.DecimalOf(15, 2)}, {Name: "wide", Type: types.DecimalOf(38, 10)},
		{Name: "dbl", Type: types.Of(types.Double)}, {Name: "s", Type: types.Of(types.Varchar)},
		{Name: "u", Type: types.Of(types.Varchar)}, {Name: "d", Type: types.Of(types.Date)}, {Name: "d2", Type: types.Of(types.Date)},
		{Name: "ms", Type: types.TimestampOf(3)}, {Name: "ns", Type: types.TimestampOf(9)},
		{Name: "z", Type: types.Type{Kind: types.TimestampLTZ, Precision: 6}},
	} {
		tb.add(field.Name, field.Type, vectortest.Values(r, field.Type, rows))
	}
	return tb
}

// keep drops the rows that fail a test, and reports whether it dropped any.
func (tb *table) keep(test func(row int) bool) bool {
	rows, before := vectortest.Rows(tb.rows(), test), tb.rows()
	for c, column := range tb.columns {
		tb.columns[c] = nil
		for _, row := range rows {
			tb.columns[c] = append(tb.columns[c], column[row])
		}
	}
	return len(rows) < before
}

func TestEveryLayoutGivesWhatOneRowAtATimeGives(t *testing.T) {
	vectortest.Seeds(t, 800, func(r *rand.Rand) {
		tb := randomTable(t, r, "America/New_York", vectortest.Pick(r, 5, 40, 100))
		tb.env.StrictCast = r.IntN(8) == 0
		// Two expressions over few columns often share terms.
		first, second := anyExpression.expand(r, "any", 2+r.IntN(3)), anyExpression.expand(r, "any", 2)
		exprs := []*expr.Expr{tb.mustBind(t, first), tb.mustBind(t, second)}
		_, err := tb.evaluate(r, exprs...)
		failed := tb.keep(func(row int) bool {
			_, ok := tb.interpret(exprs[0], row)
			_, also := tb.interpret(exprs[1], row)
			return ok && also
		})
		if failed != (err != nil) || failed && !exprs[0].CanFail() && !exprs[1].CanFail() {
			t.Fatalf("%s, %s: the error is %v, but whether a row fails is %t", first, second, err, failed)
		}
		values, err := tb.evaluate(r, exprs...)
		if err != nil {
			t.Fatalf("%s, %s: %v, although no row fails", first, second, err)
		}
		for i, e := range exprs {
			tb.checkAgainstModel(t, e, values[i])
			if e.Type.Kind == types.Boolean {
				tb.checkCondition(t, r, e, values[i])
			}
		}
	})
}

func (tb *table) checkAgainstModel(t *testing.T, e *expr.Expr, values []types.Value) {
	t.Helper()
	for row, got := range values {
		if want, _ := tb.interpret(e, row); types.Compare(got, want) != 0 {
			t.Fatalf("%s with%s: got %s, want %s", e, tb.describe(e, row), expr.Literal(got, e.Type), expr.Literal(want, e.Type))
		}
		if !got.IsNull() && e.Type.IsNumber() && !e.Type.IsFloat() && !e.Type.Holds(got.Int) {
			t.Fatalf("%s with%s: %s is no %s", e, tb.describe(e, row), expr.Literal(got, e.Type), e.Type)
		}
		isNull := func(id expr.ColumnID) bool { return tb.columns[id][row].IsNull() }
		if e.Type.Kind == types.Boolean && got == types.BoolValue(true) && e.RejectsNulls(isNull) {
			t.Fatalf("%s claims to reject%s", e, tb.describe(e, row))
		}
	}
}
