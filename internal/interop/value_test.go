package interop

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/tarnlake/tarn/sql"
)

// kind is a column's type without its parameters.
func kind(column sql.Column) string {
	word, _, _ := strings.Cut(column.Type, "(")
	return word
}

func isFloat(column sql.Column) bool { return kind(column) == "FLOAT" || kind(column) == "DOUBLE" }

func isNested(column sql.Column) bool { return strings.HasSuffix(column.Type, ">") }

func isExact(column sql.Column) bool {
	return kind(column) == "DECIMAL" || strings.HasSuffix(column.Type, "INT")
}

func isBinary(column sql.Column) bool {
	return kind(column) == "BYTES" || strings.HasSuffix(kind(column), "BINARY")
}

func float(column sql.Column, value any) float64 {
	bits := 64
	if kind(column) == "FLOAT" {
		bits = 32
	}
	return must(strconv.ParseFloat(fmt.Sprint(value), bits))
}

func exact(value any) *big.Rat {
	number, ok := new(big.Rat).SetString(fmt.Sprint(value))
	if !ok {
		panic(fmt.Sprintf("%q is not a number", value))
	}
	return number
}

func binary(value any) []byte { return must(base64.StdEncoding.DecodeString(value.(string))) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// compare is SQL's order: NULL is least, the zeros are equal and NaN is greatest.
func compare(column sql.Column, a, b any) int {
	switch {
	case a == b:
		return 0
	case a == nil:
		return -1
	case b == nil:
		return 1
	case isFloat(column):
		return cmp.Compare(-float(column, b), -float(column, a)) // For Go, NaN is least.
	case strings.HasSuffix(kind(column), "INT"):
		return cmp.Compare(must(a.(json.Number).Int64()), must(b.(json.Number).Int64()))
	case isExact(column):
		return exact(a).Cmp(exact(b))
	case isBinary(column):
		return bytes.Compare(binary(a), binary(b))
	}
	return strings.Compare(fmt.Sprint(a), fmt.Sprint(b))
}

// literal spells a value in SQL.
func literal(column sql.Column, value any) string {
	text := fmt.Sprint(value)
	switch {
	case isFloat(column):
		return fmt.Sprintf("CAST('%s' AS %s)", text, column.Type)
	case isExact(column) || kind(column) == "BOOLEAN":
		return text
	case isBinary(column):
		return fmt.Sprintf("X'%X'", binary(value))
	}
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\x00", `\0`, "\r", `\r`).Replace(text) + "'"
}

// lines returns rows as sorted lines of JSON, in which each float has one spelling.
func (t table) lines() []string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for _, values := range t.Rows {
		values = slices.Clone(values)
		for i, column := range t.Columns {
			if values[i] != nil && isFloat(column) {
				values[i] = fmt.Sprint(float(column, values[i]))
			} else if isNested(column) {
				values[i] = withPlainNumbers(values[i])
			}
		}
		if err := encoder.Encode(values); err != nil {
			panic(err)
		}
	}
	return slices.Sorted(strings.Lines(text.String()))
}

// withPlainNumbers copies a nested value, and gives each number in it one spelling.
func withPlainNumbers(value any) any {
	switch value := value.(type) {
	case json.Number:
		if strings.ContainsAny(value.String(), ".eE") {
			return json.Number(strconv.FormatFloat(must(value.Float64()), 'f', -1, 64))
		}
	case []any:
		plain := make([]any, len(value))
		for i, element := range value {
			plain[i] = withPlainNumbers(element)
		}
		return plain
	case map[string]any:
		plain := map[string]any{}
		for key, member := range value {
			plain[key] = withPlainNumbers(member)
		}
		return plain
	}
	return value
}

// difference describes how two bags of rows differ, or is empty.
func difference(got, want table) string {
	gotLines, wantLines := got.lines(), want.lines()
	if slices.Equal(gotLines, wantLines) {
		return ""
	}
	return fmt.Sprintf("%d rows, want %d\n  extra: %.900s\nmissing: %.900s",
		len(gotLines), len(wantLines), without(gotLines, wantLines), without(wantLines, gotLines))
}

// without joins the sorted lines that others do not account for.
func without(lines, others []string) string {
	var left strings.Builder
	for _, line := range lines {
		i, found := slices.BinarySearch(others, line)
		if found {
			others = others[i+1:]
		} else {
			left.WriteString(line)
		}
	}
	return left.String()
}

// agrees reports whether Tarn's value is DuckDB's, whose result types differ in places.
func agrees(column sql.Column, got, want any) bool {
	number, isNumber := want.(json.Number)
	switch {
	case got == nil || want == nil:
		return got == want
	case isFloat(column):
		a, b := float(column, got), float(column, want)
		return cmp.Compare(a, b) == 0 || !math.IsInf(b, 0) && math.Abs(a-b) <= 1e-12*math.Abs(b)
	case kind(column) == "DECIMAL" && isNumber && strings.ContainsAny(number.String(), ".e"):
		// DuckDB divides as floats. A decimal quotient is right to its last digit.
		_, fraction, _ := strings.Cut(got.(string), ".")
		return math.Abs(float(column, got)-float(column, want)) < math.Pow10(-len(fraction))
	case isExact(column):
		return exact(got).Cmp(exact(want)) == 0
	case strings.HasPrefix(kind(column), "TIME"):
		return withoutTrailingZeros(got.(string)) == withoutTrailingZeros(fmt.Sprint(want))
	}
	return got == want
}

func withoutTrailingZeros(time string) string {
	whole, fraction, _ := strings.Cut(time, ".")
	return whole + "." + strings.TrimRight(fraction, "0")
}
