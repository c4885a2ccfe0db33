package expr_test

import (
	"math/rand/v2"
	"testing"
)

func TestStringKeepsTheMeaning(t *testing.T) {
	tb := randomTable(t, rand.New(rand.NewPCG(1, 1)), "UTC", 1)
	for _, text := range []string{
		"tiny - (whole - tiny) * 2", "tiny - (whole - tiny)", "-(tiny + 1)", "(flag OR tiny > 0) AND NOT flag",
		"s IS NOT NULL", "(tiny < whole) = flag", "tiny IN (1, 2, NULL)", "s LIKE 'it''s%' ESCAPE '#'", "d >= '1995-03-15'",
		"CASE WHEN flag THEN price ELSE 0.00 END", "CAST(s AS DECIMAL(5, 2))", "coalesce(s, u)",
	} {
		if got := tb.mustBind(t, text).String(); got != text {
			t.Errorf("%s is shown as %s", text, got)
		}
	}
}

func TestKeysTellExpressionsApart(t *testing.T) {
	tb := randomTable(t, rand.New(rand.NewPCG(1, 1)), "UTC", 1)
	seen := map[string]string{}
	for _, text := range []string{
		"tiny + 1", "1 + tiny", "tiny + 1.0", "tiny + 0.1", "whole + 1", "concat(s, 'a', 'b')", "concat(s, 'ab', '')",
		"CAST(s AS VARCHAR(1))", "CAST(s AS VARCHAR(2))", "concat(concat(s, u), s)", "concat(concat(s), u, s)",
	} {
		key := tb.mustBind(t, text).Key()
		if seen[key] != "" || key != tb.mustBind(t, "("+text+")").Key() {
			t.Errorf("the key of %s is unstable, or that of %q", text, seen[key])
		}
		seen[key] = text
	}
}
