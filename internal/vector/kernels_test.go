package vector

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

var edges = []int64{0, 1, -1, 7, math.MinInt32, math.MaxInt32, math.MinInt32 - 1, math.MaxInt32 + 1, math.MinInt64, math.MaxInt64}

func nearEdge(r *rand.Rand) int64 { return edges[r.IntN(len(edges))] + r.Int64N(5) - 2 }

// sameWithoutAssembly runs a kernel both ways.
func sameWithoutAssembly[R any](t *testing.T, name string, kernel func() R) {
	t.Helper()
	fast := kernel()
	accelerated = false
	portable := kernel()
	accelerated = true
	if !reflect.DeepEqual(fast, portable) {
		t.Fatalf("%s: assembly gives %v, Go gives %v", name, fast, portable)
	}
}

func checkKernels[T Integer](t *testing.T, r *rand.Rand) {
	t.Helper()
	values := make([]T, 1+r.IntN(100))
	for i := range values {
		if values[i] = T(nearEdge(r)); len(values)%2 == 0 {
			values[i] = T(r.Int64N(1000) - 500)
		}
	}
	start := nearEdge(r)
	count := uint64(nearEdge(r) - start)
	sameWithoutAssembly(t, "SelectInterval", func() []int32 { return SelectInterval(make([]int32, len(values)), values, start, count) })
	sameWithoutAssembly(t, "Bounds", func() [2]T {
		least, most := Bounds(values)
		return [2]T{least, most}
	})
	wide := make([]int64, len(values))
	sameWithoutAssembly(t, "convert", func() []int64 {
		clear(wide)
		convert(wide, values, nil)
		return slices.Clone(wide)
	})
	sameWithoutAssembly(t, "convert to 32 bits", func() []int32 {
		narrow := make([]int32, len(values))
		convert(narrow, values, nil)
		return narrow
	})
	var rows []int32
	for row := range int32(len(values)) {
		if r.IntN(200) == 0 {
			row = r.Int32N(int32(len(values)))
		}
		rows = append(rows, slices.Repeat([]int32{row}, []int{0, 0, 1, 1, 1, 1, 1, 2}[r.IntN(8)])...)
	}
	sameWithoutAssembly(t, "Gather", func() []T {
		picked := make([]T, len(rows))
		Gather(picked, values, rows)
		return picked
	})
	sameWithoutAssembly(t, "Sum", func() int64 { return Sum(wide) })
	sameWithoutAssembly(t, "AppendDigits", func() []uint64 {
		numbers := make([]uint64, len(wide))
		AppendDigits(numbers, wide, wide[0]-3, 300, 60000)
		AppendDigits(numbers, wide, -100, 200, 60000)
		return numbers
	})
	sameWithoutAssembly(t, "spread", func() uint64 { return spread(wide) })
}

func TestAssemblyEqualsPortableKernels(t *testing.T) {
	if !accelerated {
		t.Skip("this processor runs the portable kernels")
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		checkKernels[int8](t, r)
		checkKernels[int16](t, r)
		checkKernels[int32](t, r)
		checkKernels[int64](t, r)
		word := r.Uint64() | r.Uint64()>>r.IntN(64)
		sameWithoutAssembly(t, "SelectBits", func() []int32 {
			rows := make([]int32, 64)
			return rows[:SelectBits(rows, word, 640)]
		})
	}
}
