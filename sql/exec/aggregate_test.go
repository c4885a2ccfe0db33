package exec

import (
	"math/rand/v2"
	"testing"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
	"github.com/tarnlake/tarn/sql/plan"
)

func TestAggregatesMatchTheModel(t *testing.T) {
	vectortest.Seeds(t, 200, func(r *rand.Rand) {
		q := newQuery(t, r)
		summed := vectortest.Pick(r, types.Of(types.TinyInt), types.Of(types.Int), types.DecimalOf(18, 2), types.DecimalOf(30, 0))
		columnTypes := []types.Type{summed, vectortest.Type(r), vectortest.Type(r), vectortest.Type(r)}
		input := q.scan(1, columnTypes, randomRows(r, columnTypes, vectortest.Pick(r, 0, 1, 30, 30, 600)))
		columns := input.Columns()
		root := &plan.Aggregate{Input: input, Keys: computed(columns[1 : 1+r.IntN(3)]...)}
		root.FromMetadata = len(root.Keys) == 0 && r.IntN(2) == 0
		for range r.IntN(6) + 1 - min(len(root.Keys), 1) {
			distinct, column := !root.FromMetadata && r.IntN(3) == 0, vectortest.Pick(r, columns...)
			calls := []plan.AggregateCall{
				q.call("count", false), q.call("count", distinct, column), q.call("min", distinct, column), q.call("max", distinct, column),
			}
			if !root.FromMetadata {
				calls = append(calls, q.call("sum", distinct, columns[0]), q.call("count", true, column, columns[3]))
			}
			root.Calls = append(root.Calls, vectortest.Pick(r, calls...))
		}
		q.check(root)
	})
}

func TestManyGroupsAreMergedByPartition(t *testing.T) {
	const rows = 3 * firstFlushGroups
	for threads, key := range map[int]func(int) int{
		1: func(i int) int { return i * 7919 % (rows / 2) },
		2: func(i int) int { return i / 2 },
	} {
		q := fixedQuery(t, threads)
		input := q.numbers(1, rows, key, func(i int) int { return i % 2 })
		value := input.Columns()[1]
		q.check(&plan.Aggregate{
			Input: input, Keys: computed(input.Columns()[0]),
			Calls: []plan.AggregateCall{q.call("count", true, value), q.call("sum", false, value)},
		})
	}
}

func TestGroupsThatComeBackAfterAFlush(t *testing.T) {
	const groups = firstFlushGroups + 1000
	q := fixedQuery(t, 1)
	input := q.numbers(1, 3*groups, func(i int) int { return i % groups }, identity)
	q.check(&plan.Aggregate{
		Input: input, Keys: computed(input.Columns()[0]), Calls: []plan.AggregateCall{q.call("max", false, input.Columns()[1])},
	})
}
