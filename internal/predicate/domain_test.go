package predicate

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
)

// drawDomain returns a domain, and its plain model.
func drawDomain(r *rand.Rand, t types.Type, depth int) (Domain, func(types.Value) bool) {
	if depth > 0 {
		a, inA := drawDomain(r, t, r.IntN(depth))
		b, inB := drawDomain(r, t, r.IntN(depth))
		switch r.IntN(3) {
		case 0:
			return a.Union(b), func(v types.Value) bool { return inA(v) || inB(v) }
		case 1:
			return a.Intersect(b), func(v types.Value) bool { return inA(v) && inB(v) }
		}
		return a.Others(), func(v types.Value) bool { return !v.IsNull() && !inA(v) }
	}
	if t.IsInteger() && r.IntN(4) == 0 {
		t = types.DecimalOf(38, 0) // Edges may lie beyond what the column holds.
	}
	edge := vectortest.Value(r, t)
	ordered := func(orders ...int) func(types.Value) bool {
		return func(v types.Value) bool { return !v.IsNull() && slices.Contains(orders, types.Compare(v, edge)) }
	}
	switch choice := r.IntN(8); {
	case choice == 0:
		return AtLeast(edge), ordered(0, 1)
	case choice == 1:
		return Above(edge), ordered(1)
	case choice == 2:
		return AtMost(edge), ordered(-1, 0)
	case choice == 3:
		return Below(edge), ordered(-1)
	case choice == 4 && t.IsString():
		return Prefix(edge.Str), func(v types.Value) bool { return !v.IsNull() && strings.HasPrefix(v.Str, edge.Str) }
	}
	list := vectortest.Values(r, t, r.IntN(12))
	return OneOf(list...), func(v types.Value) bool {
		return slices.ContainsFunc(list, func(item types.Value) bool { return equal(item, v) })
	}
}

func TestDomainsHoldWhatTheirModelsHold(t *testing.T) {
	vectortest.Seeds(t, 2000, func(r *rand.Rand) {
		as := vectortest.Type(r)
		domain, holds := drawDomain(r, as, r.IntN(4))
		points, listed := domain.Points(20)
		for _, v := range slices.Concat(vectortest.Values(r, as, 30), domain.Edges, points, []types.Value{{}}) {
			if want := holds(v); domain.Contains(v) != want || domain.IsEmpty() && want || domain.IsEverything() && !want {
				t.Fatalf("whether %v holds %v should be %t", domain, v, want)
			}
			if v.IsNull() {
				continue
			}
			inside := false
			for start, end := range domain.Intervals() {
				inside = inside || types.Compare(start, v) <= 0 && (end.IsNull() || types.Compare(v, end) < 0)
			}
			isPoint := slices.ContainsFunc(points, func(point types.Value) bool { return equal(point, v) })
			if inside != holds(v) || listed && isPoint != inside {
				t.Fatalf("the intervals or points %v of %v are wrong about %v", points, domain, v)
			}
		}
	})
}

func TestPointsStopAtTheLimit(t *testing.T) {
	domain := Between(types.IntValue(1), types.IntValue(3))
	if points, ok := domain.Points(3); !ok || len(points) != 3 {
		t.Errorf("got %v", points)
	}
	if points, ok := domain.Points(2); ok {
		t.Errorf("got %v", points)
	}
}

func TestSelectorsFindTheRowsInADomain(t *testing.T) {
	vectortest.Seeds(t, 1500, func(r *rand.Rand) {
		as := vectortest.Type(r)
		domain, holds := drawDomain(r, as, r.IntN(3))
		selector := NewSelector(domain)
		var view vector.Vector
		for range 3 {
			values := vectortest.Values(r, as, r.IntN(80))
			v := vectortest.Encode(r, as, values)
			for from := 0; from < v.Len; from += view.Len {
				view.View(v, from, from+r.IntN(v.Len-from+1))
				want := vectortest.Rows(view.Len, func(row int) bool { return holds(values[from+row]) })
				if got := selector.Select(&view); !slices.Equal(got, want) {
					t.Fatalf("%v in %v: got %v, want %v", domain, vectortest.Read(&view), got, want)
				}
			}
		}
	})
}
