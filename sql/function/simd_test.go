package function

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
)

func TestPortableLoopsPassTheSameTests(t *testing.T) {
	defer func(before bool) { useAVX2 = before }(useAVX2)
	useAVX2 = false
	t.Run("arithmetic", TestExactArithmeticAgreesWithBig)
	t.Run("like", TestLikeAgreesWithRegularExpressions)
}

func TestComparisonOfInt32s(t *testing.T) {
	vectortest.Seeds(t, 500, func(r *rand.Rand) {
		n, ordered, flip := r.IntN(70), r.IntN(2) == 0, int8(r.IntN(2))
		a, b, got, want := make([]int32, n), make([]int32, n), make([]int8, n), make([]int8, n)
		for i := range a {
			a[i] = int32(r.Uint32())
			b[i] = vectortest.Pick(r, a[i], a[i]+1, int32(r.Uint32()))
			want[i] = int8(vector.Bit(ordered && a[i] < b[i] || !ordered && a[i] == b[i])) ^ flip
		}
		if compareInt32s(got, a, b, ordered, flip); !slices.Equal(got, want) {
			t.Fatalf("%v and %v: got %v, want %v", a, b, got, want)
		}
	})
}
