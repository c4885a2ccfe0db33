package function

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
)

// drawPattern returns a LIKE pattern and the regular expression that means the same.
func drawPattern(r *rand.Rand) (string, *regexp.Regexp) {
	like, same := "", "(?s)^"
	for range r.IntN(7) {
		part := vectortest.Pick(r, [2]string{"%", ".*"}, [2]string{"%", ".*"}, [2]string{"%", ".*"}, [2]string{"_", "."},
			[2]string{`\%`, "%"}, [2]string{`\\`, `\\`}, [2]string{"a", "a"}, [2]string{"ab", "ab"}, [2]string{"aab", "aab"}, [2]string{"é", "é"})
		like, same = like+part[0], same+part[1]
	}
	return like, regexp.MustCompile(same + "$")
}

func drawTexts(r *rand.Rand, n int) []types.Value {
	texts := make([]types.Value, n)
	for i := range texts {
		var text string
		for range vectortest.Pick(r, 0, 1, 3, 6, 30) {
			text += vectortest.Pick(r, "a", "a", "b", "b", "é", "%", `\`, "\n")
		}
		text = strings.Repeat("-", vectortest.Pick(r, 0, 0, 0, r.IntN(140))) + text
		if r.IntN(10) > 0 {
			texts[i] = types.BytesValue(text)
		}
	}
	return texts
}

func TestLikeAgreesWithRegularExpressions(t *testing.T) {
	text := types.Of(types.Varchar)
	vectortest.Seeds(t, 2000, func(r *rand.Rand) {
		like, same := drawPattern(r)
		call, err := Resolve(testEnv, "like", []Arg{{Type: text}, {Type: text, Constant: r.IntN(4) > 0, Value: types.BytesValue(like)}})
		if err != nil {
			t.Fatal(err)
		}
		var in, patterns vector.Vector
		// Taking rows leaves gaps in the heap, or takes it out of order.
		rows, stride := vectortest.Rows(60, func(int) bool { return r.IntN(8) > 0 }), vectortest.Pick[int32](r, 1, 1, 7)
		for i := range rows {
			rows[i] = rows[i] * stride % 60
		}
		in.Take(vectortest.Encode(r, text, drawTexts(r, 60)), rows)
		patterns.Repeat(vector.FromValues(text, types.BytesValue(like)), in.Len)
		out, err := NewKernel(call).Run([]*vector.Vector{&in, &patterns}, in.Len)
		if err != nil {
			t.Fatal(err)
		}
		prefix, shape := SplitLike(call)
		for row, v := range vectortest.Read(&in) {
			want := same.MatchString(v.Str)
			if got := out.Value(row); got.IsNull() != v.IsNull() || !v.IsNull() && got != types.BoolValue(want) {
				t.Fatalf("%q LIKE %q: got %v", v.Str, like, got)
			}
			if has := strings.HasPrefix(v.Str, prefix); want && !has || shape == LikePrefix && has != want || shape == LikeWhole && (v.Str == prefix) != want {
				t.Fatalf("%q is no prefix %q of shape %d, as %q shows", like, prefix, shape, v.Str)
			}
		}
	})
}
