package sqltest

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/types"
)

// value is a value of the model. The zero value is NULL. The tables' numbers, and times in microseconds, are
// exact as floats.
type value struct {
	known  bool
	number float64
	text   string
}

// family is a set of types whose values can be compared.
type family int

const (
	numbers family = iota
	booleans
	times
	texts
)

func familyOf(t types.Type) family {
	switch {
	case t.Kind == types.Boolean:
		return booleans
	case t.IsString():
		return texts
	case t.Kind == types.Date || t.IsTimestamp():
		return times
	}
	return numbers
}

// number takes -0 to 0, and NaN to infinity, which SQL orders alike and the tables lack.
func number(n float64) value {
	return value{known: true, number: choose(math.IsNaN(n), math.Inf(1), n+0)}
}

func text(s string) value       { return value{known: true, text: s} }
func moment(at time.Time) value { return number(float64(at.UnixMicro())) }

func truth(b bool) value {
	if b {
		return number(1)
	}
	return number(0)
}

func (v value) time() time.Time { return time.UnixMicro(int64(v.number)).UTC() }

func compare(a, b value) int {
	return cmp.Or(cmp.Compare(truth(a.known).number, truth(b.known).number), cmp.Compare(a.number, b.number), cmp.Compare(a.text, b.text))
}

// stored converts a value of a table.
func stored(v types.Value, t types.Type) value {
	switch {
	case v.IsNull():
		return value{}
	case t.IsString():
		return text(v.Str)
	case t.IsFloat():
		return number(v.Float())
	case t.Kind == types.Date:
		return number(float64(v.Int64()) * 86400e6)
	case t.IsTimestamp():
		return number(float64(v.Int64()) * math.Pow10(6-t.TickDigits()))
	}
	return number(float64(v.Int64()) / math.Pow10(t.Scale))
}

const timeLayout = "2006-01-02 15:04:05.999999"

// parse converts a field of a TSV result.
func (f family) parse(field string) (value, error) {
	switch {
	case field == `\N`:
		return value{}, nil
	case f == texts:
		return text(field), nil
	case f == booleans:
		b, err := strconv.ParseBool(field)
		return truth(b), err
	case f == times:
		at, err := time.Parse(timeLayout[:min(len(field), len(time.DateTime))], field)
		return moment(at), err
	}
	n, err := strconv.ParseFloat(field, 64)
	return number(n), err
}

// literal spells a value in SQL.
func (f family) literal(v value) string {
	switch {
	case !v.known:
		return "NULL"
	case f == texts:
		return "'" + v.text + "'"
	case f == booleans:
		return fmt.Sprint(v.number != 0)
	case math.IsInf(v.number, 1):
		return "CAST('NaN' AS DOUBLE)"
	case f == times:
		at := v.time().Format(timeLayout)
		if day, midnight := strings.CutSuffix(at, " 00:00:00"); midnight {
			return "DATE '" + day + "'"
		}
		return "TIMESTAMP '" + at + "'"
	}
	return strconv.FormatFloat(v.number, 'f', -1, 64)
}
