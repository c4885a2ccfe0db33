package function

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/vector/vectortest"
)

func drawText(r *rand.Rand, most int, pieces ...string) string {
	var text strings.Builder
	for range r.IntN(most + 1) {
		text.WriteString(vectortest.Pick(r, pieces...))
	}
	return text.String()
}

func TestAutomatonAgreesWithPackageRegexp(t *testing.T) {
	decided := 0
	vectortest.Seeds(t, 2000, func(r *rand.Rand) {
		source := drawText(r, 7, "a", "b", "k", "é", ".", "*", "+", "?", "|", "(a|b)", "(", ")", "^", "$", `\b`, `\B`, "[^a]", `\s`,
			"(?i)", "(?m)", "(?-s)", "{2}", "a.{9}", `\z`, "(a*)", "(|a)", "(a|ab)", "(b??)")
		re, err := compileRegexp([]byte(source))
		for i := 0; err == nil && i < 40; i++ {
			text := []byte(drawText(r, 4+i, "a", "a", "b", "K", " ", "\n", vectortest.Pick(r, "a", "b", "_", "é")))
			if got, want := re.findAll(text, 5, true), re.FindAllSubmatchIndex(text, 5); !slices.EqualFunc(got, want, slices.Equal) {
				t.Fatalf("%q on %q: got %v, want %v", source, text, got, want)
			}
			if verdict := re.searcher.search(text); verdict != undecided {
				if decided++; (verdict == matched) != re.Match(text) {
					t.Fatalf("%q on %q: got verdict %d", source, text, verdict)
				}
			}
		}
	})
	if decided == 0 {
		t.Error("the automaton decided nothing")
	}
}
