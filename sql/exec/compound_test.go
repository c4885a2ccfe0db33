package exec

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

func modelGroupingSets(node *plan.GroupingSets, input []row) (results []row) {
	columns := layoutOf(node.Input)
	for number, set := range node.Sets {
		groups, keys := map[string][]row{}, map[string]row{}
		if nulls := make(row, len(node.Keys)); len(set) == 0 {
			keys[spellDeep(nulls)] = nulls
		}
		for _, r := range input {
			key := make(row, len(node.Keys))
			for _, member := range set {
				key[member] = valueOf(node.Keys[member].Expr, columns, r)
			}
			name := spellDeep(key)
			groups[name], keys[name] = append(groups[name], r), key
		}
		for name, result := range keys {
			for _, call := range node.Calls {
				result = append(result, foldRows(call, columns, groups[name]))
			}
			results = append(results, append(result, types.IntValue(int64(number))))
		}
	}
	return results
}

// Sets merge each other's states, so this tests the partial step of every function too.
func TestGroupingSetsAgainstModel(t *testing.T) {
	vectortest.Seeds(t, 120, func(r *rand.Rand) {
		q := newQuery(t, r)
		q.Budget = memory.NewBudget(vectortest.Pick[int64](r, 8<<10, 1<<30))
		input := q.sample(vectortest.Pick(r, 0, 1, 200))
		columns := input.Columns()
		node := &plan.GroupingSets{Input: input, Keys: computed(columns[groupField : keyField+1]...), Set: q.column(types.Of(types.Int))}
		for range 1 + r.IntN(4) {
			node.Sets = append(node.Sets, slices.DeleteFunc([]int{0, 1, 2}, func(int) bool { return r.IntN(2) == 0 }))
		}
		for range r.IntN(4) {
			node.Calls = append(node.Calls, q.randomAggregate(columns, false))
		}
		q.expect(node, modelGroupingSets(node, q.rows(input)))
	})
}

func (q *query) reader(shared *plan.Shared) *plan.SharedScan {
	from := shared.Source.Columns()[0]
	return &plan.SharedScan{ID: shared.ID, Read: []plan.Renamed{{Column: q.column(from.Type), From: from}}}
}

func TestSharedResultOnBothSidesOfAJoin(t *testing.T) {
	const n = 5000
	vectortest.Seeds(t, 8, func(r *rand.Rand) {
		q := newQuery(t, r)
		q.Budget, q.Settings.BatchSize = memory.NewBudget(vectortest.Pick[int64](r, 32<<10, 1<<30)), 500
		shared := &plan.Shared{ID: 1, Source: q.numbers(1, n, identity)}
		stopped, left, right := q.reader(shared), q.reader(shared), q.reader(shared)
		key := plan.JoinKey{Left: left.Columns()[0].Ref(), Right: right.Columns()[0].Ref()}
		union := &plan.Union{Output: []plan.Column{q.column(bigint)}, Branches: []plan.Branch{
			{Input: &plan.Limit{Input: stopped, Count: 1}, Take: stopped.Columns()},
			{Input: &plan.Join{Left: left, Right: right, Keys: []plan.JoinKey{key}}, Take: right.Columns()},
		}}
		shared.Body = &plan.Aggregate{Input: union, Calls: []plan.AggregateCall{q.bind("count"), q.call("count", true, union.Output...)}}
		if q.expect(shared, []row{{types.IntValue(n + 1), types.IntValue(n)}}); q.tables[0].starts.Load() != 1 {
			t.Errorf("the source ran %d times", q.tables[0].starts.Load())
		}
	})
}

func TestExplodeAgainstModel(t *testing.T) {
	vectortest.Seeds(t, 60, func(r *rand.Rand) {
		q, element := newQuery(t, r), vectortest.AnyType(r)
		list := vectortest.Pick(r, types.ArrayOf(element), types.MapOf(bigint, element))
		input := q.scan(1, []types.Type{bigint, list}, randomRows(r, []types.Type{bigint, list}, 40))
		node := &plan.Explode{Input: input, Value: input.Columns()[1].Ref(), Outer: r.IntN(2) == 0, Position: q.column(types.Of(types.Int))}
		if node.Elements = []plan.Column{q.column(element)}; list.IsMap() {
			node.Elements = []plan.Column{q.column(bigint), q.column(element)}
		}
		var want []row
		for _, source := range q.rows(input) {
			members := source[1].Members()
			for position, member := range members {
				added := row{member}
				if list.IsMap() {
					added = member.Members()
				}
				want = append(want, slices.Concat(source, added, row{types.IntValue(int64(position))}))
			}
			if len(members) == 0 && node.Outer {
				want = append(want, slices.Concat(source, make(row, len(node.Elements)+1)))
			}
		}
		q.expect(node, want)
	})
}

func TestPercentilesOfAGroupLargerThanTheBudget(t *testing.T) {
	const n = 100001
	q := fixedQuery(t, 2)
	q.Budget = memory.NewBudget(256 << 10)
	input := q.numbers(1, n+1, func(i int) int { return i / n }, func(i int) int { return i * 7 % n })
	value, err := expr.Cast(q.Env, input.Columns()[1].Ref(), double)
	if err != nil {
		t.Fatal(err)
	}
	calls := []plan.AggregateCall{q.bind("median", value), q.bind("percentile", value, expr.Literal(types.FloatValue(0.5/(n-1)), double))}
	q.expect(&plan.Aggregate{Input: input, Keys: computed(input.Columns()[0]), Calls: calls}, []row{
		{types.IntValue(0), types.FloatValue(n / 2), types.FloatValue(0.5)}, {types.IntValue(1), types.FloatValue(0), types.FloatValue(0)},
	})
}

func TestDistinctIntegersOutgrowTheirBitmaps(t *testing.T) {
	vectortest.Seeds(t, 30, func(r *rand.Rand) {
		q, groups, spread := newQuery(t, r), vectortest.Pick(r, 1, 5), vectortest.Pick(r, 1, 1000, 1<<20, 1<<52)
		input := q.numbers(1, 600, func(i int) int { return i % groups }, func(i int) int { return (r.IntN(i+1) - i/2) * spread / 4 })
		columns := input.Columns()
		q.check(&plan.Aggregate{
			Input: input, Keys: computed(columns[:r.IntN(2)]...),
			Calls: []plan.AggregateCall{q.call("count", true, columns[1]), q.call("sum", true, columns[1])},
		})
	})
}
