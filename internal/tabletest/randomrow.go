package tabletest

import (
	"fmt"
	"math"

	"github.com/tarnlake/tarn/internal/types"
)

// firstDay is the least date in a random table, in days since 1970: 2024-12-29.
const firstDay = 20086

// words are in order.
var words = []string{"", "a", "a long text that statistics cut", "a long text that stays apart", "ab", "abc", "b", "b%", "ba", "zebra", "é"}

// randomRow makes values follow k loosely, so that statistics can prune, and each commit drift apart from the last.
func (r *Random) randomRow(k, drift int) Row {
	row := make(Row, len(r.fields))
	for i, f := range r.fields {
		place := float64((k+drift)%r.shape.Keys)/float64(r.shape.Keys)*0.9 + r.random.Float64()*0.1
		if f.Name == "p" || f.Name == "j" || f.Name == "s" {
			place = Pick(r.random, 0.1, 0.5, 0.9)
		}
		switch {
		case f.Name == "k":
			row[i] = types.IntValue(int64(k))
		case f.Name == "n" && r.curable() && r.oneIn(12):
			row[i] = types.IntValue(Poison)
		case f.Type.NotNull || !r.oneIn(8):
			row[i] = r.ValueAt(f, place)
		}
	}
	return row
}

// ValueAt returns the value that lies at a place from 0 to 1 in the range of a column, or outside it for other places.
func (r *Random) ValueAt(f types.Field, place float64) types.Value {
	among := func(n int) int64 { return int64((place+1)*float64(n)) - int64(n) }
	t := f.Type
	switch {
	case f.Name == "p" && t.IsString():
		return types.BytesValue(fmt.Sprint(20250110 + among(3)))
	case f.Name == "p" && t.Kind == types.Date:
		return types.IntValue(firstDay + 2 + among(3))
	case f.Name == "j" && t.IsString():
		return types.BytesValue([]string{"a", "a key longer than a word", "b"}[min(max(among(3), 0), 2)])
	case f.Name == "p", f.Name == "j" && t.IsInteger(), f.Name == "s":
		return types.IntValue(among(3))
	case t.IsString():
		return types.BytesValue(words[min(max(among(len(words)), 0), int64(len(words)-1))])
	case t.Kind == types.Boolean:
		return types.BoolValue(place >= 0.5)
	case t.Kind == types.Date:
		return types.IntValue(firstDay + among(40))
	case t.IsTimestamp():
		// Quarter days, and a tick either side of them.
		quarter := types.SecondsPerDay / 4 * types.Pow10(t.TickDigits())
		return types.IntValue((4*firstDay+among(24))*quarter + among(72)%3 - 1)
	case t.Kind == types.Double && r.oneIn(30):
		return types.FloatValue(Pick(r.random, math.NaN(), math.Copysign(0, -1)))
	case t.Kind == types.Double:
		return types.FloatValue(float64(among(80)-20) / 4)
	case t.Kind == types.Decimal:
		return types.IntValue(25 * (among(200) - 50))
	case t.Kind == types.SmallInt:
		return types.IntValue(among(300) - 150)
	}
	return types.IntValue(among(r.shape.Keys))
}
