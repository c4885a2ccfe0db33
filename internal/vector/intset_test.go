package vector_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
)

func TestIntegerSetSelectsExactlyItsMembers(t *testing.T) {
	vectortest.Seeds(t, 100, func(r *rand.Rand) {
		low, span := vectortest.Pick[int64](r, -40, math.MinInt32+5, math.MaxInt32-134, math.MaxInt32-64, math.MinInt64, math.MaxInt64-127), vectortest.Pick[int64](r, 0, 63, 127)
		members := []int64{low, low + span, low + r.Int64N(span+1)}
		set := vector.NewIntegerSet(low, low+span)
		set.Add(members)
		values := make([]types.Value, 300)
		for i := range values {
			n := types.Wide(low).Add(types.Wide(r.Int64N(140) - 5))
			n.Hi += int64(vector.Bit(low > 0 && i%4 == 0))
			values[i] = types.WideValue(n)
		}
		v := vectortest.Encode(r, types.DecimalOf(38, 0), values).Flat(new(vector.Vector))
		want := vectortest.Rows(len(values), func(row int) bool {
			return values[row].Int.IsInt64() && slices.Contains(members, values[row].Int64())
		})
		if got := set.Select(make([]int32, v.Len), v, new(vector.Vector)); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
