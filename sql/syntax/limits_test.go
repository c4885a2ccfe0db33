package syntax

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
)

func nest(open, middle, shut string, n int) string {
	return strings.Repeat(open, n) + middle + strings.Repeat(shut, n)
}

func TestDepthLimit(t *testing.T) {
	for name, text := range map[string]func(n int) string{
		"parentheses": func(n int) string { return "SELECT " + nest("(", "1", ")", n) },
		"calls":       func(n int) string { return "SELECT " + nest("f(", "1", ")", n) },
		"cases":       func(n int) string { return "SELECT " + nest("CASE WHEN a THEN 1 ELSE ", "1", " END", n) },
		"signs":       func(n int) string { return "SELECT " + nest("- ", "a", "", n) },
		"negations":   func(n int) string { return "SELECT " + nest("NOT ", "a", "", n) },
		"sum":         func(n int) string { return "SELECT " + nest("", "a", " + a", n) },
		"tests":       func(n int) string { return "SELECT " + nest("", "a", " IS NULL", n) },
		"chains":      func(n int) string { return "SELECT " + nest("(", "a", strings.Repeat("+a", 50)+")", n/50) },
		"queries":     func(n int) string { return nest("(", "SELECT 1", ")", n) },
		"joins":       func(n int) string { return "SELECT 1 FROM " + nest("(", "t", ")", n) },
		"derived":     func(n int) string { return nest("SELECT * FROM (", "SELECT 1", ") t", n/2) },
		"subscripts":  func(n int) string { return "SELECT " + nest("", "a", "[1]", n) },
		"excepts":     func(n int) string { return nest("", "SELECT 1", " EXCEPT SELECT 1", n) },
		"with":        func(n int) string { return nest("WITH w AS (", "SELECT 1", ") SELECT 1", n) },
	} {
		if _, err := Parse(text(MaxDepth - 10)); err != nil {
			t.Errorf("%s below the limit: %v", name, err)
		}
		if _, err := Parse(text(MaxDepth + 50)); err == nil || !strings.Contains(err.Error(), "nested deeper") {
			t.Errorf("%s above the limit: %v", name, err)
		}
	}
}

func TestLongListsStayFlat(t *testing.T) {
	statement, err := Parse("SELECT a IN (0" + strings.Repeat(", 1", 99_999) + ")" + strings.Repeat(" OR a = 1", 9_999))
	if err != nil {
		t.Fatal(err)
	}
	or := statement.(*Select).Items[0].Expr.(*Logical)
	if values := len(or.Parts[0].(*In).List); len(or.Parts) != 10_000 || values != 100_000 {
		t.Errorf("%d parts and %d values", len(or.Parts), values)
	}
}

func TestTableLimit(t *testing.T) {
	for _, joiner := range []string{", t", " JOIN t", " JOIN (SELECT 1 FROM u) d"} {
		text := "SELECT 1 FROM t" + strings.Repeat(joiner, MaxTables-1)
		if _, err := Parse(text); err != nil {
			t.Error(err)
		}
		if _, err := Parse(text + joiner); err == nil || !strings.Contains(err.Error(), "limit of 256 tables") {
			t.Errorf("%q: %v", joiner, err)
		}
	}
}

func TestSizeLimitIsPerStatement(t *testing.T) {
	fits := "SELECT '" + strings.Repeat("x", MaxStatementBytes-len("SELECT ''")) + "'"
	var errs []error
	for _, err := range Script(fits + ";\n" + fits + ";\n" + fits + " x") {
		errs = append(errs, err)
	}
	if len(errs) != 3 || errs[0] != nil || errs[1] != nil || errs[2] == nil || !strings.Contains(errs[2].Error(), "8 MiB") {
		t.Errorf("errors are %v", errs)
	}
}

var seeds = []string{
	"WITH w (a) AS ( SELECT 1 ) SELECT /*+ SET_VAR(a=1) ORDERED */ DISTINCT t . * EXCEPT ( b ) , count( * ) n FROM db . t$ro " +
		"FOR VERSION AS OF 3 t LEFT JOIN [ shuffle ] ( SELECT * FROM w ) d ( x ) USING ( a ) GROUP BY 1 HAVING n > .5e1 " +
		"ORDER BY 2 DESC NULLS FIRST LIMIT 1 , 2 ;",
	"SELECT CASE a WHEN X'00' THEN CAST( b AS DECIMAL( 5 , 2 ) ) ELSE DATE '2024-01-31' + INTERVAL '1' DAY END , " +
		"TRIM( BOTH \"\\t\" FROM `c` ) NOT LIKE 'a' ESCAPE '!' || @@session.v IS NOT TRUE AND - d BETWEEN 1 AND 2 -- done",
	"SELECT sum( a ) OVER ( w ORDER BY b ROWS BETWEEN 1 PRECEDING AND CURRENT ROW ) , [ ? ] [ 1 ] . f , { 1 : 2 } FROM t LATERAL VIEW " +
		"explode( m ) e AS k , v LEFT SEMI JOIN ( VALUES ( 1 ) ) v ON ( a , b ) IN ( ( SELECT 1 , 2 ) UNION ALL SELECT 3 , 4 ) " +
		"GROUP BY ROLLUP ( a , ( b , c ) ) WINDOW w AS ( PARTITION BY a ) QUALIFY a > ALL ( SELECT 1 ) INTERSECT SELECT EXISTS ( SELECT 1 )",
	"SET SESSION a = ON , @@b = DEFAULT ; SHOW TABLES FROM d LIKE 't%' ; EXPLAIN ANALYZE SELECT EXTRACT( YEAR FROM d ) ; DESC t",
}

// checkScript holds for any text: no panic, errors that point into it, and no change from a comment before it.
func checkScript(t *testing.T, text string) {
	outcomes := func(text string) (all []string) {
		for statement, err := range Script(text) {
			if err == nil {
				all = append(all, dump(statement))
				continue
			}
			fault, ok := errors.AsType[*Error](err)
			if !ok || fault.Line < 1 || fault.Column < 1 || fault.Line+fault.Column > len(text)+2 {
				t.Fatalf("%q: misplaced error %v", text, err)
			}
			all = append(all, fault.Message)
		}
		return all
	}
	plain, commented := strings.Join(outcomes(text), "\n"), strings.Join(outcomes("/* ' */\n"+text), "\n")
	if plain != commented || Complete(text) != Complete("/* ' */\n"+text) {
		t.Fatalf("%q: a comment changed %s to %s", text, plain, commented)
	}
}

func TestMutatedScripts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := append(strings.Fields(strings.Join(seeds, " ")), Keywords()...)
	for range 3000 {
		script := strings.Fields(seeds[random.IntN(len(seeds))])
		for range random.IntN(3) {
			script[random.IntN(len(script))] = words[random.IntN(len(words))]
		}
		text := strings.Join(script, " ")
		checkScript(t, text[:min(len(text), random.IntN(2*len(text)))])
	}
}

func FuzzScript(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(checkScript)
}
