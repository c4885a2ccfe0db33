package syntax

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/tarnlake/tarn/internal/types"
)

// dump prints a tree without its positions and empty fields.
func dump(node any) string {
	switch n := node.(type) {
	case *Literal:
		return map[LiteralKind]string{
			NullLiteral: "NULL", BooleanLiteral: n.Text, NumberLiteral: n.Text,
			StringLiteral: fmt.Sprintf("%q", n.Text), BinaryLiteral: fmt.Sprintf("x%q", n.Text),
		}[n.Kind]
	case *Column:
		return strings.Join(append(slices.Clone(n.Qualifier), n.Name), ".")
	case *Call:
		if !n.Star && !n.Distinct && n.Over == nil {
			return n.Name + "(" + strings.Trim(dump(n.Args), "[]") + ")"
		}
	case Name:
		return n.Text
	case types.Type:
		return n.String()
	}
	var parts []string
	switch v := reflect.Indirect(reflect.ValueOf(node)); v.Kind() {
	case reflect.Slice:
		for _, element := range v.Seq2() {
			parts = append(parts, dump(element.Interface()))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case reflect.Struct:
		for field, value := range v.Fields() {
			if !value.IsZero() && field.Name != "Position" && field.Name != "Source" {
				parts = append(parts, field.Name+":"+dump(value.Interface()))
			}
		}
		return v.Type().Name() + "{" + strings.Join(parts, " ") + "}"
	default:
		return fmt.Sprint(v)
	}
}

// TestCases runs each line of a case as a statement, or under "expr" as a select list's only item.
func TestCases(t *testing.T) {
	datadriven.Walk(t, "testdata/cases", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			var out strings.Builder
			for _, line := range strings.Split(d.Input, "\n") {
				if d.Cmd == "expr" {
					line = "SELECT " + line
				}
				statement, err := Parse(line)
				switch {
				case (err != nil) != (d.Cmd == "error"):
					t.Fatalf("%s: %s: error = %v", d.Pos, line, err)
				case err != nil:
					fmt.Fprintln(&out, err)
				case d.Cmd == "expr":
					fmt.Fprintln(&out, dump(statement.(*Select).Items[0].Expr))
				default:
					fmt.Fprintln(&out, dump(statement))
				}
			}
			return out.String()
		})
	})
}

func TestScriptAsSaved(t *testing.T) {
	script := "\uFEFF-- it's a report\r\nUSE d;;\r\n/* ; */ SELECT 'a;\r\nb' # ;\r\n;\rSELECT '表', é FROM ;SELECT 1"
	var got []string
	for statement, err := range Script(script) {
		if err != nil {
			fault, _ := errors.AsType[*Error](err)
			got = append(got, fmt.Sprint(fault.Line, ":", fault.Column))
		} else {
			got = append(got, dump(statement))
		}
	}
	want := []string{"Use{Database:d}", `Select{Items:[SelectItem{Expr:"a;\r\nb"}]}`, "6:20"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestScriptYieldsStatementsBeforeBadText(t *testing.T) {
	for script, want := range map[string][]bool{
		"": nil, " ; -- nothing": nil, "USE a": {true}, "USE a;'open": {true, false}, "USE a;\u00A0USE b; USE c": {true, false},
	} {
		var got []bool
		for _, err := range Script(script) {
			got = append(got, err == nil)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: parsed %v, want %v", script, got, want)
		}
	}
}

func TestComplete(t *testing.T) {
	for text, want := range map[string]bool{
		"": false, ";": true, "SELECT 1": false, "SELECT 1;\n": true, "SELECT 1; -- it's done": true, "SELECT 1; SELECT": false,
		"SELECT ';": false, `SELECT '\';`: false, `SELECT '\\';`: true, "SELECT `;": false, "SELECT 1 -- ;": false,
		"SELECT 1; /* ;": false, "SELECT ‘a’;": true, "SELECT x'zz;": false, "SELECT n'a;": false, "SELECT /*+ ; */": false,
	} {
		if got := Complete(text); got != want {
			t.Errorf("Complete(%q) = %v", text, got)
		}
	}
}

func TestUnseenCharactersAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"SELECT\u00A01":           "line 1, column 7: unexpected no-break space U+00A0",
		"\uFEFFSELECT a\u200B":    "line 1, column 9: unexpected invisible character U+200B",
		"\xFF\xFES\x00E\x00L\x00": "line 1, column 1: unexpected byte 0xFF; the text must be UTF-8",
		"SELECT \x1b[2J":          "line 1, column 8: unexpected character U+001B",
	} {
		if _, err := Parse(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestSourceText(t *testing.T) {
	statement, err := Parse("SELECT  Sum( a )/* c */+1 -- d\n, 'é' x")
	if err != nil {
		t.Fatal(err)
	}
	if items := statement.(*Select).Items; items[0].Source != "Sum( a )/* c */+1" || items[1].Source != "'é'" {
		t.Errorf("sources are %q and %q", items[0].Source, items[1].Source)
	}
}

func TestKeywordsAsNames(t *testing.T) {
	for _, word := range Keywords() {
		_, err := Parse(fmt.Sprintf("SELECT t.%[1]s, `%[1]s` FROM %[1]s AS %[1]s WHERE %[1]s = 1", word))
		if (err != nil) != slices.Contains(reserved, word) {
			t.Errorf("%s: error = %v", word, err)
		}
	}
}
