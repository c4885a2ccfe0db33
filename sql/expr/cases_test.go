package expr_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
)

// TestCases runs testdata/*.txt, whose format testdata/README.md gives.
func TestCases(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { runCases(t, path) })
	}
}

func runCases(t *testing.T, path string) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var tb *table
	var source string
	r := rand.New(rand.NewPCG(1, 1))
	for line := range strings.Lines(string(text)) {
		word, rest, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		switch word {
		case "table":
			tb = &table{env: newEnv(t, rest)}
		case "strict":
			tb.env.StrictCast = true
		case "column":
			addColumn(t, tb, rest)
		case ">":
			source = rest
		case ":":
			if got := tb.mustBind(t, source).Type.String(); got != rest {
				t.Errorf("%s is %s, want %s", source, got, rest)
			}
		case "=":
			checkValues(t, r, tb, source, cells(rest))
		case "!":
			checkError(t, r, tb, source, rest)
		}
	}
}

// cells splits |a|b|.
func cells(text string) []string { return strings.Split(text[1:len(text)-1], "|") }

func addColumn(t *testing.T, tb *table, line string) {
	name, rest, _ := strings.Cut(line, " ")
	typeName, row, _ := strings.Cut(rest, " |")
	as := types.Variant()
	if typeName != as.Name {
		as = tb.mustBind(t, "CAST(NULL AS "+typeName+")").Type
	}
	var values []types.Value
	for _, cell := range cells("|" + row) {
		var value types.Value
		if cell != "NULL" {
			literal, err := expr.Cast(tb.env, expr.Literal(types.BytesValue(cell), types.Of(types.Varchar)), as)
			if err != nil || literal.Value.IsNull() {
				t.Fatalf("%q is no %s: %v", cell, as, err)
			}
			value = literal.Value
		}
		values = append(values, value)
	}
	tb.add(name, as, values)
}

const layoutsPerCase = 8

func checkValues(t *testing.T, r *rand.Rand, tb *table, source string, want []string) {
	e := tb.mustBind(t, source)
	for range layoutsPerCase {
		values, err := tb.evaluate(r, e)
		if err != nil || len(want) != 1 && len(want) != tb.rows() {
			t.Errorf("%s: %d answers, %v", source, len(want), err)
			return
		}
		for row, value := range values[0] {
			if !spells(want[row%len(want)], value, e.Type, tb.env.Zone) {
				t.Errorf("%s with%s: got %s, want %q", source, tb.describe(e, row), expr.Literal(value, e.Type), want[row%len(want)])
				return
			}
		}
		if e.Type.Kind == types.Boolean {
			tb.checkCondition(t, r, e, values[0])
		}
	}
}

func checkError(t *testing.T, r *rand.Rand, tb *table, source, want string) {
	for range layoutsPerCase {
		e, err := tb.bind(source)
		if err == nil {
			if !e.CanFail() {
				t.Errorf("%s claims that it cannot fail", source)
			}
			_, err = tb.evaluate(r, e)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", source, err, want)
			return
		}
	}
}

// spells allows for zeros that end a fraction, and for the last bits of a DOUBLE.
func spells(want string, v types.Value, t types.Type, zone *time.Location) bool {
	if v.IsNull() || want == "NULL" {
		return v.IsNull() == (want == "NULL")
	}
	switch got := string(types.AppendText(nil, v, t, zone)); {
	case t.IsFloat():
		a, _ := strconv.ParseFloat(got, 64)
		b, err := strconv.ParseFloat(strings.Replace(want, "-nan", "nan", 1), 64)
		return err == nil && (a == b || math.IsNaN(a) && math.IsNaN(b) || math.Abs(a/b-1) < 1e-14)
	case t.IsNumber():
		a, _ := new(big.Rat).SetString(got)
		b, ok := new(big.Rat).SetString(want)
		return ok && a.Cmp(b) == 0
	case t.Precision > 0:
		return got == want || strings.TrimSuffix(strings.TrimRight(got, "0"), ".") == want
	default:
		return got == want
	}
}
