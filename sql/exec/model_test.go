package exec

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// model runs a plan a row at a time. Its expressions are columns, and its conditions are column < column.
type model struct{ tables []*fakeTable }

func valueOf(e *expr.Expr, columns layout, r row) types.Value {
	return r[slices.Index(columns, e.Column)]
}

func holds(condition *expr.Expr, columns layout, r row) bool {
	if condition == nil {
		return true
	}
	a, b := valueOf(condition.Args[0], columns, r), valueOf(condition.Args[1], columns, r)
	return !a.IsNull() && !b.IsNull() && types.Compare(a, b) < 0
}

func project(rows []row, positions []int) (projected []row) {
	for _, r := range rows {
		values := row{}
		for _, at := range positions {
			values = append(values, r[at])
		}
		projected = append(projected, values)
	}
	return projected
}

func (m model) rows(node plan.Node) []row {
	switch n := node.(type) {
	case *plan.Scan:
		rows := slices.Clone(m.tables[n.Files].rows)
		for _, filter := range n.Filters {
			rows = slices.DeleteFunc(rows, func(r row) bool { return !holds(filter, layoutOf(n), r) })
		}
		return rows
	case *plan.Filter:
		return slices.DeleteFunc(m.rows(n.Input), func(r row) bool { return !holds(n.Condition, layoutOf(n), r) })
	case *plan.Project:
		return project(m.rows(n.Input), layoutOf(n.Input).positions(n.Columns()))
	case *plan.Sort:
		rows := m.rows(n.Input)
		slices.SortStableFunc(rows, func(a, b row) int { return compareBy(n.Keys, layoutOf(n), a, b) })
		return rows
	case *plan.Limit:
		rows := m.rows(n.Input)
		rows = rows[min(int(n.Offset), len(rows)):]
		return rows[:min(int(n.Count), len(rows))]
	case *plan.Join:
		return m.join(n)
	}
	return m.aggregate(node.(*plan.Aggregate))
}

func compareBy(keys []plan.SortKey, columns layout, a, b row) int {
	for _, key := range keys {
		x, y := a[columns.position(key.Column)], b[columns.position(key.Column)]
		order, reversed := types.Compare(x, y), key.Descending
		if x.IsNull() || y.IsNull() {
			reversed = !key.NullsFirst
		}
		if order != 0 && reversed {
			return -order
		} else if order != 0 {
			return order
		}
	}
	return 0
}

// equal is SQL's = or <=>, as 1, 0 or NULL.
func equal(key plan.JoinKey, columns layout, r row) types.Value {
	a, b := valueOf(key.Left, columns, r), valueOf(key.Right, columns, r)
	switch {
	case !key.NullSafe && (a.IsNull() || b.IsNull()):
		return types.Value{}
	case types.Compare(a, b) == 0:
		return yes
	}
	return no
}

var yes, no = types.IntValue(1), types.IntValue(0)

func (m model) join(n *plan.Join) (joined []row) {
	left, right := layoutOf(n.Left), layoutOf(n.Right)
	both, rights := slices.Concat(left, right, layout{n.Mark.ID}), m.rows(n.Right)
	used := make([]bool, len(rights))
	for _, l := range m.rows(n.Left) {
		mark := no
		for i, r := range rights {
			pair := slices.Concat(l, r)
			if slices.ContainsFunc(n.Keys, func(key plan.JoinKey) bool { return equal(key, both, pair) != yes }) || !holds(n.Condition, both, pair) {
				continue
			}
			if used[i] = true; n.In == nil {
				mark = yes
			} else if in := equal(*n.In, both, pair); mark != yes && in != no {
				mark = in
			}
			if n.Kind.ShowsLeft() && n.Kind.ShowsRight() {
				joined = append(joined, pair)
			}
		}
		if n.Kind == plan.LeftMark || mark == no && n.Kind.KeepsLeft() || mark == yes && n.Kind == plan.LeftSemi {
			joined = append(joined, slices.Concat(l, make(row, len(right)), row{mark}))
		}
	}
	for i, r := range rights {
		if !used[i] && n.Kind.KeepsRight() || used[i] && n.Kind == plan.RightSemi {
			joined = append(joined, slices.Concat(make(row, len(left)), r))
		}
	}
	return project(joined, both.positions(n.Columns()))
}

// spell is equal for rows that SQL does not tell apart.
func spell(r row) string {
	var text []byte
	for _, v := range r {
		switch v.Class {
		case types.FloatClass:
			text = fmt.Appendf(text, "%v ", v.Float()+0)
		case types.IntClass:
			text = append(types.AppendDecimal(text, v.Int, 0), ' ')
		case types.BytesClass:
			text = fmt.Appendf(text, "%q ", v.Str)
		case types.NestedClass:
			text = fmt.Appendf(text, "[%s] ", spell(v.Members()))
		default:
			text = append(text, "NULL "...)
		}
	}
	return string(text)
}

func positionsOf(exprs []*expr.Expr, columns layout) (positions []int) {
	for _, e := range exprs {
		positions = append(positions, slices.Index(columns, e.Column))
	}
	return positions
}

func (m model) aggregate(n *plan.Aggregate) (results []row) {
	input, groups := layoutOf(n.Input), map[string][]row{}
	var keys []int
	for _, key := range n.Keys {
		keys = append(keys, slices.Index(input, key.Expr.Column))
	}
	if len(keys) == 0 {
		groups[""] = nil
	}
	for _, r := range m.rows(n.Input) {
		key := spell(project([]row{r}, keys)[0])
		groups[key] = append(groups[key], r)
	}
	for _, rows := range groups {
		var result row
		for _, at := range keys {
			result = append(result, rows[0][at])
		}
		for _, call := range n.Calls {
			result = append(result, fold(call, project(rows, positionsOf(call.Args, input))))
		}
		results = append(results, result)
	}
	return results
}

func fold(call plan.AggregateCall, args []row) types.Value {
	seen := map[string]bool{}
	args = slices.DeleteFunc(args, func(r row) (drop bool) {
		if call.Distinct {
			drop, seen[spell(r)] = seen[spell(r)], true
		}
		return drop || slices.ContainsFunc(r, types.Value.IsNull)
	})
	switch {
	case call.Function == "count":
		return types.IntValue(int64(len(args)))
	case call.Function == "min":
		return extremeOf(valuesAt(args, 0), 1)
	case call.Function == "max":
		return extremeOf(valuesAt(args, 0), -1)
	case len(args) == 0:
		return types.Value{}
	}
	sum := new(big.Int)
	for _, r := range args {
		sum.Add(sum, r[0].Int.Big())
	}
	total, _ := types.FromBig(sum)
	return types.WideValue(total)
}

func valuesAt(rows []row, field int) (values []types.Value) {
	for _, r := range rows {
		if !r[field].IsNull() {
			values = append(values, r[field])
		}
	}
	return values
}

func extremeOf(values []types.Value, sign int) types.Value {
	if len(values) == 0 {
		return types.Value{}
	}
	return slices.MinFunc(values, func(a, b types.Value) int { return sign * types.Compare(a, b) })
}
