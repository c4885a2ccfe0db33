package function

import (
	"math/rand/v2"
	"testing"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
)

func TestNestedValuesAreAssignedMemberByMember(t *testing.T) {
	n, list, text, null := types.IntValue, types.NestedValue, types.BytesValue, types.Value{}
	bigints, tinyints := types.ArrayOf(types.Of(types.BigInt)), types.ArrayOf(types.Of(types.TinyInt))
	row := func(t types.Type) types.Type { return types.RowOf(types.Field{Name: "f", Type: t}) }
	for name, c := range map[string]struct {
		from, to        types.Type
		values          []types.Value
		last            string
		misfit, rounded int
	}{
		"fits":      {bigints, tinyints, []types.Value{null, list(n(1), null)}, "[1, null]", -1, -1},
		"too large": {bigints, tinyints, []types.Value{list(n(1), n(2)), list(), list(n(300)), list(n(4))}, "[4]", 2, -1},
		"rounded":   {row(types.DecimalOf(5, 2)), row(types.DecimalOf(5, 1)), []types.Value{null, list(n(125))}, `{"f":1.3}`, -1, 1},
		"untyped":   {types.ArrayOf(types.Of(types.Null)), types.ArrayOf(bigints), []types.Value{list(), list(null)}, "[null]", -1, -1},
		"text":      {types.Of(types.Varchar), types.ArrayOf(tinyints), []types.Value{text("[]"), text("[[1], 2]"), text("[[3]]")}, "[[3]]", 1, -1},
		"map": {types.MapOf(types.Of(types.Int), bigints), types.MapOf(types.Of(types.Varchar), tinyints),
			[]types.Value{list(list(n(1), list(n(-129)))), list(list(n(2), list(n(3))))}, `{"2":[3]}`, 0, -1},
	} {
		a, err := NewAssignment(testEnv, c.from, c.to)
		if err != nil {
			t.Fatal(name, err)
		}
		vectortest.Seeds(t, 20, func(r *rand.Rand) {
			got, err := a.Apply(vectortest.Encode(r, c.from, c.values))
			if err != nil {
				t.Fatal(name, err)
			}
			last := string(types.AppendText(nil, got.Values.Value(len(c.values)-1), c.to, nil))
			if last != c.last || got.Misfit != c.misfit || got.Rounded != c.rounded {
				t.Fatalf("%s: got %s, misfit %d, rounded %d", name, last, got.Misfit, got.Rounded)
			}
		})
	}
	if _, err := NewAssignment(testEnv, row(bigints), bigints); err == nil {
		t.Error("a row was accepted for an array")
	}
}
