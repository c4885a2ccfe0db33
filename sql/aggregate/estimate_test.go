package aggregate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/function"
)

// inParts aggregates values in several states, merges those, and returns the result and the bytes that it took.
func inParts(t *testing.T, call Call, values []float64) (*vector.Vector, int64) {
	t.Helper()
	all, part, v := New([]Call{call}), New([]Call{call}), new(vector.Vector)
	all.Grow(1)
	for some := range slices.Chunk(values, len(values)/3+1) {
		part.Restart(1)
		v.Wrap(vector.Float64, vector.AsBytes(some))
		if err := part.Update(nil, []*vector.Vector{v}, v.Len); err != nil {
			t.Fatal(err)
		}
		if err := all.Spread(0, 1, part); err != nil {
			t.Fatal(err)
		}
	}
	result, err := all.Only()
	if err != nil {
		t.Fatal(err)
	}
	return result, all.Size()
}

// shuffled returns the integers below n, each as often as repeats says.
func shuffled(n, repeats int) (values []float64) {
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(n * repeats) {
		values = append(values, float64(i%n))
	}
	return values
}

func ofDoubles(name string, constants ...types.Value) Call {
	return Call{Function: name, Args: []int{0}, Types: []types.Type{types.Of(types.Double)}, Constants: constants}
}

func TestDistinctValuesAreEstimated(t *testing.T) {
	for _, n := range []int{1, maxExplicit, maxExplicit + 1, 5000, 40000, 200000} {
		result, size := inParts(t, ofDoubles("approx_count_distinct"), shuffled(n, 2))
		got, tolerance := result.Value(0).Int64(), 0.025*float64(vector.Bit(n > maxExplicit))
		if math.Abs(float64(got)/float64(n)-1) > tolerance || size > 20<<10 {
			t.Errorf("%d values are counted as %d, in %d bytes", n, got, size)
		}
	}
}

func TestPercentiles(t *testing.T) {
	for _, n := range []int{1, 100, digestValues, 100000} {
		values := shuffled(n, 1)
		for _, fraction := range []float64{0, 0.001, 0.5, 1} {
			want := fraction * float64(n-1)
			if exact, _ := inParts(t, ofDoubles("percentile", types.FloatValue(fraction)), values); math.Abs(exact.FloatAt(0)-want) > 1e-9 {
				t.Errorf("percentile %v of %d is %v, want %v", fraction, n, exact.FloatAt(0), want)
			}
			estimate, size := inParts(t, ofDoubles("percentile_approx", types.FloatValue(fraction)), values)
			tolerance := 1e-9 + 0.001*float64(n*vector.Bit(n > digestValues))
			if math.Abs(estimate.FloatAt(0)-want) > tolerance || size > 256<<10 {
				t.Errorf("percentile_approx %v of %d is %v in %d bytes, want %v", fraction, n, estimate.FloatAt(0), size, want)
			}
		}
	}
	if got, _ := inParts(t, ofDoubles("median"), shuffled(3, 50000)); got.FloatAt(0) != 1 {
		t.Errorf("the median of many equal values is %v", got.FloatAt(0))
	}
}

func TestBadArguments(t *testing.T) {
	column := function.Arg{Type: types.Of(types.Int)}
	literal := func(n int64) function.Arg {
		return function.Arg{Type: column.Type, Constant: true, Value: types.IntValue(n)}
	}
	for _, c := range []struct {
		name string
		args []function.Arg
		want string
	}{
		{"ntile", []function.Arg{literal(0)}, "argument 1 of ntile must be a positive integer constant"},
		{"lag", []function.Arg{column, literal(-1)}, "argument 2 of lag must be an integer constant that is not negative"},
		{"percentile", []function.Arg{column, literal(2)}, "argument 2 of percentile must be a constant from 0 to 1"},
		{"group_concat", []function.Arg{column, column}, "argument 2 of group_concat must be a constant string"},
		{"stddev", []function.Arg{{Type: types.Of(types.Date)}}, "stddev cannot take a value of type DATE"},
		{"rank", []function.Arg{column}, "rank takes no arguments"},
	} {
		if _, err := Bind(c.name, c.args); err == nil || err.Error() != c.want {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
