package exec

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
	"github.com/tarnlake/tarn/sql/aggregate"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

func number(n int) *expr.Expr { return expr.Literal(types.IntValue(int64(n)), bigint) }

// modelWindow computes each row's results from its partition alone.
func modelWindow(node *plan.Window, rows []row) (results []row) {
	columns, partitions := layoutOf(node.Input), map[string][]row{}
	for _, r := range rows {
		key := spellDeep(project([]row{r}, columns.positions(node.Partition))[0])
		partitions[key] = append(partitions[key], r)
	}
	for _, rows := range partitions {
		p := modelPartition{node, columns, rows}
		slices.SortFunc(rows, p.compare)
		for i, r := range rows {
			result := slices.Clone(r)
			for _, call := range node.Calls {
				result = append(result, p.value(call, i))
			}
			results = append(results, result)
		}
	}
	return results
}

type modelPartition struct {
	*plan.Window
	columns layout
	rows    []row
}

func (p modelPartition) compare(a, b row) int { return compareBy(p.Order, p.columns, a, b) }

// side says whether row j lies before, at or after a bound of row i's frame.
func (p modelPartition) side(frame plan.Frame, bound plan.Bound, i, j int) int {
	switch {
	case bound.Kind == plan.UnboundedPreceding || bound.Kind == plan.UnboundedFollowing:
		return 0
	case !frame.Range && bound.Kind == plan.Preceding:
		return j - i + int(bound.Rows)
	case !frame.Range:
		return j - i - int(bound.Rows)
	}
	edge := p.rows[i]
	if bound.Edge != nil {
		edge = slices.Clone(edge)
		edge[keyField] = valueOf(bound.Edge, p.columns, edge)
	}
	return p.compare(p.rows[j], edge)
}

func (p modelPartition) value(call plan.WindowCall, i int) types.Value {
	if isRanking(call.Function) {
		return p.ranking(call, i)
	}
	var frame []row
	for j, r := range p.rows {
		if p.side(call.Frame, call.Frame.Start, i, j) >= 0 && p.side(call.Frame, call.Frame.End, i, j) <= 0 {
			frame = append(frame, r)
		}
	}
	n, missing := 1, types.Value{}
	if len(call.Args) > 1 {
		n = int(call.Args[1].Value.Int64())
	}
	switch call.Function {
	case "lag", "lead":
		if frame = slices.Clone(p.rows[:i]); call.Function == "lead" {
			frame = p.rows[i+1:]
		}
		if n == 0 {
			return valueOf(call.Args[0], p.columns, p.rows[i])
		} else if len(call.Args) == 3 {
			missing = valueOf(call.Args[2], p.columns, p.rows[i])
		}
	case "first_value", "last_value", "nth_value":
	default:
		return foldRows(call.AggregateCall, p.columns, frame)
	}
	if call.Function == "lag" || call.Function == "last_value" {
		slices.Reverse(frame)
	}
	for _, r := range frame {
		v := valueOf(call.Args[0], p.columns, r)
		if n -= vector.Bit(!v.IsNull() || !call.IgnoreNulls); n == 0 {
			return v
		}
	}
	return missing
}

func (p modelPartition) ranking(call plan.WindowCall, i int) types.Value {
	before, upTo, dense, n := 0, 0, 1, len(p.rows)
	for j, r := range p.rows {
		order := p.compare(r, p.rows[i])
		before, upTo = before+vector.Bit(order < 0), upTo+vector.Bit(order <= 0)
		dense += vector.Bit(order < 0 && p.compare(r, p.rows[j+1]) != 0)
	}
	switch call.Function {
	case "percent_rank":
		return types.FloatValue(float64(before) / float64(max(n-1, 1)))
	case "cume_dist":
		return types.FloatValue(float64(upTo) / float64(n))
	case "ntile":
		tiles := make([]int64, n)
		for j := range tiles {
			tiles[j] = int64(j)%call.Args[0].Value.Int64() + 1
		}
		slices.Sort(tiles)
		return types.IntValue(tiles[i])
	}
	return types.IntValue(int64(map[string]int{"row_number": i + 1, "rank": before + 1, "dense_rank": dense}[call.Function]))
}

func randomFrame(r *rand.Rand, node *plan.Window, isTotal bool) plan.Frame {
	frame, columns := plan.Frame{Range: !isTotal || r.IntN(3) == 0}, node.Input.Columns()
	kinds := []plan.BoundKind{plan.BoundKind(r.IntN(4)), plan.BoundKind(1 + r.IntN(4))}
	slices.Sort(kinds)
	for i, bound := range []*plan.Bound{&frame.Start, &frame.End} {
		switch bound.Kind = kinds[i]; {
		case bound.Kind != plan.Preceding && bound.Kind != plan.Following:
		case !frame.Range:
			bound.Rows = vectortest.Pick[int64](r, 0, 1, 5, 40, 1000)
		case len(node.Order) != 1 || isTotal:
			bound.Kind = plan.CurrentRow
		default:
			bound.Edge = columns[lowField+vector.Bit(node.Order[0].Descending == (bound.Kind == plan.Preceding))].Ref()
		}
	}
	return frame
}

func (q *query) randomWindow(input plan.Node) *plan.Window {
	r, columns := q.random, input.Columns()
	node := &plan.Window{Input: input, Partition: someFields(r, columns, groupField, labelField)}
	order := vectortest.Pick(r, nil, []int{keyField}, []int{keyField}, []int{floatField, textField}, []int{textField, idField}, []int{idField})
	for _, field := range order {
		node.Order = append(node.Order, plan.SortKey{Column: columns[field], Descending: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0})
	}
	isTotal := slices.Contains(order, idField)
	for range 1 + r.IntN(3) {
		call := plan.WindowCall{Frame: randomFrame(r, node, isTotal)}
		value, count := columns[vectortest.Pick(r, numberField, textField, anyField)].Ref(), vectortest.Pick(r, 1, 2, 70)
		switch choice := r.IntN(10); {
		case choice == 0:
			call.AggregateCall = q.bind(vectortest.Pick(r, "rank", "dense_rank", "percent_rank", "cume_dist"))
		case !isTotal || choice > 5:
			call.AggregateCall = q.randomAggregate(columns, isTotal)
		case choice == 1:
			call.AggregateCall = vectortest.Pick(r, q.bind("row_number"), q.bind("ntile", number(count)))
		case choice < 4:
			args := []*expr.Expr{value, number(count - r.IntN(2)), value}
			call.AggregateCall = q.bind(vectortest.Pick(r, "lag", "lead"), args[:1+r.IntN(3)]...)
		default:
			call.AggregateCall = vectortest.Pick(r, q.bind("first_value", value), q.bind("last_value", value), q.bind("nth_value", value, number(count)))
		}
		call.IgnoreNulls = aggregate.IsWindow(call.Function) && r.IntN(2) == 0
		node.Calls = append(node.Calls, call)
	}
	return node
}

func TestWindowsAgainstModel(t *testing.T) {
	vectortest.Seeds(t, 250, func(r *rand.Rand) {
		q := newQuery(t, r)
		input := q.sample(vectortest.Pick(r, 0, 1, 20, 120, 120))
		node := q.randomWindow(input)
		// A tiny budget cuts partitions into many blocks. Holistic calls hold their frames' arguments, and need more.
		if q.Budget = memory.NewBudget(vectortest.Pick[int64](r, 16<<10, 1<<30)); slices.ContainsFunc(node.Calls, func(call plan.WindowCall) bool {
			return aggregate.IsHolistic(aggregate.Call{Function: call.Function, Distinct: call.Distinct})
		}) {
			q.Budget = memory.NewBudget(vectortest.Pick[int64](r, 256<<10, 1<<30))
		}
		q.expect(node, modelWindow(node, q.rows(input)))
	})
}

func TestRankFilterKeepsTheTopRows(t *testing.T) {
	vectortest.Seeds(t, 25, func(r *rand.Rand) {
		q := newQuery(t, r)
		input := q.sample(200)
		columns, top := input.Columns(), int64(1+r.IntN(4))
		key := plan.SortKey{Column: columns[numberField+r.IntN(4)], Descending: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0}
		node := &plan.Window{Input: input, Partition: someFields(r, columns, groupField), Order: []plan.SortKey{key}, Top: top}
		node.Calls = []plan.WindowCall{{AggregateCall: q.bind(vectortest.Pick(r, "rank", "dense_rank"))}}
		within, err := expr.Call(q.Env, "<=", node.Calls[0].Ref(), number(int(top)))
		if err != nil {
			t.Fatal(err)
		}
		want := slices.DeleteFunc(modelWindow(node, q.rows(input)), func(r row) bool { return r[len(r)-1].Int64() > top })
		q.expect(&plan.Filter{Input: node, Condition: within}, want)
	})
}

func TestPartitionLargerThanTheBudget(t *testing.T) {
	const n, reach = 60000, 25000
	q := fixedQuery(t, 2)
	q.Budget = memory.NewBudget(512 << 10)
	input := q.numbers(1, n, func(i int) int { return i * 7 % n })
	id := input.Columns()[0]
	frame := plan.Frame{Start: plan.Bound{Kind: plan.Preceding, Rows: reach}, End: plan.Bound{Kind: plan.Following, Rows: reach}}
	node := &plan.Window{Input: input, Order: []plan.SortKey{{Column: id}}}
	for _, name := range []string{"sum", "max", "first_value"} {
		node.Calls = append(node.Calls, plan.WindowCall{AggregateCall: q.bind(name, id.Ref()), Frame: frame})
	}
	near := plan.Frame{Start: plan.Bound{Kind: plan.Preceding, Rows: 9}, End: plan.Bound{Kind: plan.CurrentRow}}
	node.Calls = append(node.Calls, plan.WindowCall{AggregateCall: q.call("count", true, id), Frame: near})
	rows, _ := q.run(node)
	for _, r := range rows {
		low, high := max(r[0].Int64()-reach, 0), min(r[0].Int64()+reach, n-1)
		sum, recent := (low+high)*(high-low+1)/2, min(r[0].Int64()+1, 10)
		if want := (row{r[0], types.IntValue(sum), types.IntValue(high), types.IntValue(low), types.IntValue(recent)}); !slices.Equal(r, want) {
			t.Fatalf("got %s, want %s", spell(r), spell(want))
		}
	}
	if len(rows) != n || q.Budget.Spilled() == 0 {
		t.Errorf("got %d rows, and spilled %d bytes", len(rows), q.Budget.Spilled())
	}
}

// Half of the rows are one partition, and the others are partitions of ten.
func TestSkewedPartitionsUnderAnyBudget(t *testing.T) {
	const half = 40000
	for _, budget := range []int64{1 << 20, 12 << 20, 1 << 30} {
		q := fixedQuery(t, 2)
		q.Budget = memory.NewBudget(budget)
		input := q.numbers(1, 2*half, identity, func(i int) int { return min(i, half) / 10 })
		id, partition := input.Columns()[0], input.Columns()[1:]
		count := plan.WindowCall{AggregateCall: q.bind("count"), Frame: plan.Frame{End: plan.Bound{Kind: plan.UnboundedFollowing}}}
		numbered := &plan.Window{
			Input: input, Partition: partition, Order: []plan.SortKey{{Column: id, Descending: true}},
			Calls: []plan.WindowCall{{AggregateCall: q.bind("row_number")}},
		}
		rows, _ := q.run(&plan.Window{Input: numbered, Partition: partition, Calls: []plan.WindowCall{count}})
		for _, r := range rows {
			size := int64(10)
			if r[0].Int64() >= half {
				size = half
			}
			if r[2].Int64() != size-r[0].Int64()%size || r[3].Int64() != size {
				t.Fatalf("got %s under a budget of %d", spell(r), budget)
			}
		}
		if len(rows) != 2*half {
			t.Errorf("got %d rows under a budget of %d", len(rows), budget)
		}
	}
}
