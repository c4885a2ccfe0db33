package parquet

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tarnlake/tarn/internal/vector"
)

// randomRuns returns values of some width that come alone and in runs.
func randomRuns(r *rand.Rand, width int) []int32 {
	var values []int32
	for n, longest := 1+r.IntN(700), 1+r.IntN(90); len(values) < n; {
		value := int32(r.Uint64N(1 << width))
		values = append(values, slices.Repeat([]int32{value}, 1+r.IntN(2)*r.IntN(longest))...)
	}
	return values
}

func TestRunsOfEveryWidthAndLength(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for trial := range 620 {
		width := 1 + trial%31
		want := randomRuns(r, width)
		runs := padded(appendHybrid(nil, want, width))
		got := make([]int32, 1+r.IntN(len(want)))
		if err := decodeHybrid(got, runs, uint(width)); err != nil || !slices.Equal(got, want[:len(got)]) {
			t.Fatalf("width %d: %v\n got %v\nwant %v", width, err, got, want)
		}
		if decodeHybrid(make([]int32, len(want)+lanes), runs, uint(width)) == nil {
			t.Fatalf("width %d: more values came than were written", width)
		}
	}
}

func TestValuesMoveToTheRowsThatAreNotNull(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for trial := range 400 {
		levels := append(randomRuns(r, 1), 1)
		nulls := make([]bool, len(levels), len(levels)+lanes)
		present, err := decodeNulls(nulls, padded(appendHybrid(nil, levels, 1)))
		if err != nil {
			t.Fatal(err)
		}
		var numbers, scratch, got vector.Vector
		numbers.Wrap(vector.Int32, vector.AsBytes(vector.Sequence(nil, 0, present)))
		spread(&got, numbers.As(vector.Int32+vector.Width(trial%3), &scratch), nulls)
		next := int64(0)
		for i, level := range levels {
			if got.IsNull(i) != (level == 0) || level == 1 && got.Value(i).Int64() != next {
				t.Fatalf("row %d of %v is %v", i, levels, got.Value(i))
			}
			next += int64(level)
		}
		if next != int64(present) {
			t.Fatalf("%d values counted in %v", present, levels)
		}
	}
}
