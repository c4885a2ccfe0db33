package rowset

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/vector/vectortest"
)

// drawRows returns some of n rows, in runs and gaps of any length.
func drawRows(r *rand.Rand, n int) *roaring.Bitmap {
	rows, longest := roaring.New(), vectortest.Pick(r, 2, 10, 200)
	for row := 0; row < n; {
		end := min(row+1+r.IntN(longest), n)
		if r.IntN(2) == 0 {
			rows.AddRange(uint64(row), uint64(end))
		}
		row = end
	}
	return rows
}

func drawWindow(r *rand.Rand, n int) Range {
	from := r.Int64N(int64(n))
	return Range{from, from + 1 + r.Int64N(int64(n)-from)}
}

func expect(t *testing.T, what string, set Set, want *roaring.Bitmap) {
	t.Helper()
	got := roaring.New()
	for i, r := range set {
		if r.Len() <= 0 || i > 0 && r.From <= set[i-1].To {
			t.Fatalf("%s: %v is not in normal form", what, set)
		}
		got.AddRange(uint64(r.From), uint64(r.To))
	}
	if !got.Equals(want) || set.Len() != int64(want.GetCardinality()) {
		t.Fatalf("%s: got %v, want %v", what, set, want)
	}
}

func TestSetsAgreeWithBitmaps(t *testing.T) {
	vectortest.Seeds(t, 500, func(r *rand.Rand) {
		n := 1 + r.IntN(400)
		a, b, window := drawRows(r, n), drawRows(r, n), drawWindow(r, n)
		s, u, inWindow := FromBitmap(a, 0), FromBitmap(b, 0), roaring.New()
		inWindow.AddRange(uint64(window.From), uint64(window.To))
		expect(t, "range", Of(window.From, window.To), inWindow)
		expect(t, "union", s.Union(u), roaring.Or(a, b))
		expect(t, "intersection", s.Intersect(u), roaring.And(a, b))
		expect(t, "clipped", s.Clip(window), roaring.And(a, inWindow))
		expect(t, "loose", FromBitmap(a, 5).Intersect(s), a)
		expect(t, "operand", s, a)
		want := vectortest.Rows(int(window.Len()), func(row int) bool { return a.ContainsInt(int(window.From) + row) })
		if got := s.Offsets(nil, window); !slices.Equal(got, want) || s.Overlaps(window) != (len(want) > 0) ||
			s.Covers(window) != (len(want) == int(window.Len())) {
			t.Fatalf("%v in %v: got %v, want %v", s, window, got, want)
		}
	})
}

func TestFromBitmapClosesOnlySmallGaps(t *testing.T) {
	if got := FromBitmap(roaring.BitmapOf(1, 4, 8), 2); !slices.Equal(got, Set{{1, 5}, {8, 9}}) {
		t.Fatal(got)
	}
}

func TestMasksAgreeWithBitmaps(t *testing.T) {
	var buffer []int32
	vectortest.Seeds(t, 150, func(r *rand.Rand) {
		n := vectortest.Pick(r, 1, 64, 128, 1+r.IntN(400), 1+r.IntN(400), 1+r.IntN(400), 1+r.IntN(400), 1+r.IntN(5000))
		dead, killed, window := drawRows(r, n), r.IntN(n), drawWindow(r, n)
		mask := NewMask(int64(n), dead)
		mask.Kill(int64(killed))
		want := vectortest.Rows(int(window.Len()), func(offset int) bool {
			row := int(window.From) + offset
			return row != killed && !dead.ContainsInt(row)
		})
		buffer = mask.Alive(buffer, window)
		all := vectortest.Rows(int(window.Len()), func(int) bool { return true })
		if kept := mask.KeepAlive(all, window.From); !slices.Equal(buffer, want) || !slices.Equal(kept, want) {
			t.Fatalf("in %v: got %v and %v, want %v", window, buffer, kept, want)
		}
	})
}
