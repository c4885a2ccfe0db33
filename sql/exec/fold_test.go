package exec

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
	"github.com/tarnlake/tarn/sql/aggregate"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/function"
	"github.com/tarnlake/tarn/sql/plan"
)

// The columns of a sample.
const (
	idField = iota // Unique.
	groupField
	labelField
	keyField
	lowField  // A little below the key.
	highField // A little above.
	numberField
	wideField
	floatField
	textField
	flagField
	anyField
)

var double, text = types.Of(types.Double), types.Of(types.Varchar)

// sample scans n rows with NULLs and many ties.
func (q *query) sample(n int) *plan.Scan {
	r := q.random
	anyType, groups, keys, nulls := vectortest.AnyType(r), vectortest.Pick(r, 1, 3, 40), vectortest.Pick(r, 4, 200), vectortest.Pick(r, 0, 1, 8)
	maybe := func(v types.Value) types.Value {
		if r.IntN(10) < nulls {
			return types.Value{}
		}
		return v
	}
	integer := func(n int) types.Value { return types.IntValue(int64(n)) }
	rows, others, reach := make([]row, n), vectortest.Values(r, anyType, n), vectortest.Pick(r, 0, 2, 50)
	for i, id := range r.Perm(n) {
		key, low, high := maybe(integer(r.IntN(keys))), types.Value{}, types.Value{}
		if !key.IsNull() {
			low, high = integer(int(key.Int64())-reach-r.IntN(2)), integer(int(key.Int64())+reach+r.IntN(2))
		}
		wide, _ := types.Wide(r.Int64N(9)-4).Shift(30, types.HalfUp)
		rows[i] = row{
			integer(id), maybe(integer(r.IntN(groups))), maybe(types.BytesValue(vectortest.Pick(r, "", "é"))), key, low, high,
			maybe(integer(r.IntN(20) - 5)), maybe(types.WideValue(wide)), maybe(types.FloatValue(float64(r.IntN(64)) / 4)),
			maybe(types.BytesValue(vectortest.Pick(r, "", "a", "long enough a", "long enough b"))), maybe(integer(r.IntN(2))), others[i],
		}
	}
	return q.scan(1, []types.Type{
		bigint, bigint, text, bigint, bigint, bigint, bigint, types.DecimalOf(38, 0), double, text, types.Of(types.Boolean), anyType,
	}, rows)
}

func (q *query) bind(name string, args ...*expr.Expr) plan.AggregateCall {
	var known []function.Arg
	for _, arg := range args {
		known = append(known, function.Arg{Type: arg.Type, Constant: arg.Op == expr.LiteralOp, Value: arg.Value})
	}
	s, err := aggregate.Bind(name, known)
	if err != nil {
		q.t.Fatal(err)
	}
	return plan.AggregateCall{Column: q.column(s.Result), Function: s.Function, Args: args, Distinct: s.Distinct}
}

// randomAggregate returns a call over a sample. Unless rows come in a known order, its result does not depend on that.
func (q *query) randomAggregate(columns []plan.Column, inOrder bool) plan.AggregateCall {
	r := q.random
	of := func(fields ...int) *expr.Expr { return columns[vectortest.Pick(r, fields...)].Ref() }
	fraction := expr.Literal(types.FloatValue(vectortest.Pick(r, 0, 0.25, 1)), double)
	choices := []struct {
		names string
		args  []*expr.Expr
	}{
		{"count", nil},
		{"count", []*expr.Expr{of(numberField, anyField), of(textField)}},
		{"count ndv min max", []*expr.Expr{of(numberField, wideField, floatField, textField)}},
		{"count min max", []*expr.Expr{of(anyField)}},
		{"sum", []*expr.Expr{of(numberField, wideField, floatField)}},
		{"avg", []*expr.Expr{of(numberField, floatField)}},
		{"min_by max_by", []*expr.Expr{of(textField, anyField), of(idField)}},
		{"bool_and bool_or count_if", []*expr.Expr{of(flagField)}},
		{"group_bit_and group_bit_or group_bit_xor", []*expr.Expr{of(numberField)}},
		{"variance var_samp median", []*expr.Expr{of(floatField)}},
		{"covar", []*expr.Expr{of(floatField), of(floatField)}},
		{"percentile percentile_approx", []*expr.Expr{of(floatField), fraction}},
		{"group_concat array_agg collect_list collect_set", []*expr.Expr{of(textField)}},
	}
	choice := vectortest.Pick(r, choices...)
	call := q.bind(vectortest.Pick(r, strings.Fields(choice.names)...), choice.args...)
	call.Distinct = call.Distinct || len(call.Args) > 0 && r.IntN(4) == 0
	if aggregate.IsOrdered(call.Function) && (call.Distinct || !inOrder || r.IntN(3) == 0) {
		call.OrderBy = []plan.OrderTerm{{Expr: of(idField, textField), Descending: r.IntN(2) == 0, NullsFirst: true}}
	}
	return call
}

// foldRows computes any call of randomAggregate over some rows of a sample.
func foldRows(call plan.AggregateCall, columns layout, rows []row) types.Value {
	rows = slices.Clone(rows)
	for _, term := range call.OrderBy {
		keys := []plan.SortKey{{Column: plan.Column{ID: term.Expr.Column}, Descending: term.Descending, NullsFirst: term.NullsFirst}}
		slices.SortStableFunc(rows, func(a, b row) int { return compareBy(keys, columns, a, b) })
	}
	read := slices.DeleteFunc(slices.Clone(call.Args), func(e *expr.Expr) bool { return e.Op == expr.LiteralOp })
	var args []row
	var values []types.Value
	seen, distinct := map[string]bool{}, call.Distinct || call.Function == "approx_count_distinct"
	for _, r := range project(rows, positionsOf(read, columns)) {
		if call.Function != "array_agg" && slices.ContainsFunc(r, types.Value.IsNull) {
			continue
		}
		if distinct {
			key := spellDeep(r)
			if seen[key] {
				continue
			}
			seen[key] = true
		}
		args, values = append(args, r), append(values, r[:min(len(r), 1)]...)
	}
	switch call.Function {
	case "count", "approx_count_distinct":
		return types.IntValue(int64(len(args)))
	case "count_if":
		return types.IntValue(int64(len(slices.DeleteFunc(values, func(v types.Value) bool { return v == no }))))
	case "array_agg", "collect_list", "collect_set":
		return types.NestedValue(values...)
	}
	if len(args) == 0 {
		return types.Value{}
	}
	return foldValues(call, args, values)
}

func foldValues(call plan.AggregateCall, args []row, values []types.Value) types.Value {
	byKey := func(a, b row) int { return types.Compare(a[len(a)-1], b[len(b)-1]) }
	var texts []string
	var floats []float64
	var sum types.Int128
	and, or, xor := int64(-1), int64(0), int64(0)
	for _, v := range values {
		texts, floats, sum = append(texts, v.Str), append(floats, float64(v.Int64())), sum.Add(v.Int)
		if and, or, xor = and&v.Int64(), or|v.Int64(), xor^v.Int64(); v.Class == types.FloatClass {
			floats[len(floats)-1] = v.Float()
		}
	}
	switch call.Function {
	case "min", "min_by", "bool_and":
		return slices.MinFunc(args, byKey)[0]
	case "max", "max_by", "bool_or":
		return slices.MaxFunc(args, byKey)[0]
	case "group_concat":
		return types.BytesValue(strings.Join(texts, ","))
	case "group_bit_and", "group_bit_or", "group_bit_xor":
		return types.IntValue(map[string]int64{"and": and, "or": or, "xor": xor}[strings.TrimPrefix(call.Function, "group_bit_")])
	}
	if !call.Type.IsFloat() {
		return types.WideValue(sum)
	}
	return foldFloats(call, floats)
}

func foldFloats(call plan.AggregateCall, floats []float64) types.Value {
	n, sum, squares, fraction := float64(len(floats)), 0.0, 0.0, 0.5
	for _, f := range floats {
		sum, squares = sum+f, squares+f*f
	}
	switch call.Function {
	case "sum":
		return types.FloatValue(sum)
	case "avg":
		return types.FloatValue(sum / n)
	case "variance", "covar":
		return types.FloatValue((n*squares - sum*sum) / n / n)
	case "var_samp":
		if n == 1 {
			return types.Value{}
		}
		return types.FloatValue((n*squares - sum*sum) / n / (n - 1))
	case "percentile", "percentile_approx":
		fraction = call.Args[1].Value.Float()
	}
	slices.Sort(floats)
	whole, part := math.Modf(fraction * (n - 1))
	return types.FloatValue(floats[int(whole)]*(1-part) + floats[min(int(whole)+1, len(floats)-1)]*part)
}

// spellDeep is like spell for nested values too. It rounds floats, off the ties that a sample's quarters would hit.
func spellDeep(r row) string {
	var all strings.Builder
	for _, v := range r {
		switch v.Class {
		case types.NestedClass:
			all.WriteString("[" + spellDeep(v.Members()) + "] ")
		case types.FloatClass:
			fmt.Fprintf(&all, "%.7g ", v.Float()*math.Pi+0)
		default:
			all.WriteString(spell(row{v}))
		}
	}
	return all.String()
}

// expect compares a plan's rows with some others, in any order.
func (q *query) expect(root plan.Node, want []row) {
	q.t.Helper()
	sorted := func(rows []row) (texts []string) {
		for _, r := range rows {
			texts = append(texts, spellDeep(r))
		}
		slices.Sort(texts)
		return texts
	}
	got, _ := q.run(root)
	q.compare(sorted(got), sorted(want))
}

func someFields(r *rand.Rand, columns []plan.Column, fields ...int) (some []plan.Column) {
	for _, field := range fields {
		if r.IntN(2) == 0 {
			some = append(some, columns[field])
		}
	}
	return some
}
