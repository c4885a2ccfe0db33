package suggest

import (
	"strings"
	"testing"
)

func TestHint(t *testing.T) {
	candidates := []string{"lineitem", "orders", "order", "größe", "id", "x"}
	for name, want := range map[string]string{
		"linitem": "lineitem", "lineitme": "lineitem", "LINEITEM": "lineitem", "orderss": "orders", "ordr": "order",
		"grösse": "größe", "di": "id", "X": "x", "y": "", "": "", "customer": "", "lineitem": "", strings.Repeat("o", 1<<20): "",
	} {
		if want != "" {
			want = `; did you mean "` + want + `"?`
		}
		if got := Hint(name, candidates); got != want {
			t.Errorf("%.20q: got %q, want %q", name, got, want)
		}
	}
}

func TestDistance(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want int
	}{{"", "abc", 3}, {"kitten", "sitting", 3}, {"ab", "ba", 1}, {"ca", "abc", 3}, {"same", "same", 0}} {
		if there, back := distance([]rune(c.a), []rune(c.b)), distance([]rune(c.b), []rune(c.a)); there != c.want || back != c.want {
			t.Errorf("%q and %q: got %d and %d, want %d", c.a, c.b, there, back, c.want)
		}
	}
}
