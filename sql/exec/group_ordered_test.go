package exec

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
	"github.com/tarnlake/tarn/sql/plan"
)

func TestGroupingByKeyOrderIsRightInAnyOrder(t *testing.T) {
	vectortest.Seeds(t, 100, func(r *rand.Rand) {
		q, buckets := newQuery(t, r), vectortest.Pick(r, 1, 3)
		columnTypes := []types.Type{vectortest.Pick(r, bigint, types.Of(types.Int)), types.Of(types.TinyInt), vectortest.Type(r)}
		rows := randomRows(r, columnTypes, vectortest.Pick(r, 0, 1, 50, 300))
		if run := r.IntN(5); run > 0 {
			for i := range rows {
				rows[i][0] = types.IntValue(int64(i / run))
			}
		}
		// The last rows are a second file, whose keys overlap those of the first.
		r.Shuffle(len(rows)/4*r.IntN(2), func(i, j int) { rows[i], rows[len(rows)-1-j] = rows[len(rows)-1-j], rows[i] })
		for _, file := range [][]row{rows[:len(rows)*3/4], rows[len(rows)*3/4:]} {
			slices.SortFunc(file, func(a, b row) int { return types.Compare(a[0], b[0]) })
		}
		input := q.scan(buckets, columnTypes, rows)
		columns := input.Columns()
		q.check(&plan.Aggregate{
			Input: input, Keys: computed(columns[:1+r.IntN(2)]...), Clustered: 1, Buckets: buckets, Estimated: minOrderedGroups,
			Calls: []plan.AggregateCall{q.call("sum", false, columns[1]), q.call("count", r.IntN(3) == 0, columns[2])},
		})
	})
}
