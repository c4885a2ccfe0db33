package datafile

import (
	"encoding/hex"
	"fmt"
	"math/big"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// castDoubts are the values that Java converts and Tarn may refuse.
var castDoubts = map[types.Kind][]string{
	types.BigInt: {"9007199791611905", "9223372036854775807", "-9223372036854775808"},
	types.Varchar: {
		".", "1f", "-7", " 7", "7 ", "24-01-31", "2024-02-30", "0000-01-01", "25:00:00", "08:05:09.9876", "2024-01-31 08:05",
		"2024-01-31 08:05:09Z", "2024-01-31 08:05:09.", "2024-01-31 08:05:09.1234567891",
	},
}

func TestCastsMatchJava(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	answers, err := os.ReadFile("testdata/casts.txt")
	if err != nil || len(answers) == 0 {
		t.Fatal("no answers:", err)
	}
	var source []string
	for line := range strings.Lines(string(answers)) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "|")[1:]
		if strings.HasPrefix(line, "from") {
			source = fields
			continue
		}
		c, err := newCast(castParseType(t, source[0]), castParseType(t, fields[0]))
		if err != nil {
			t.Error(err)
			continue
		}
		c.zone.Location = zone
		for i := 1; i < len(fields); i++ {
			castCheck(t, c, source[i], fields[i])
		}
	}
}

func castCheck(t *testing.T, c *cast, input, want string) {
	t.Helper()
	in := castParseValue(t, input, c.from)
	out, err := c.apply(vector.FromValues(c.from, types.Value{}, in))
	switch {
	case err != nil:
		if want != "!" && !slices.Contains(castDoubts[c.from.Kind], input) {
			t.Errorf("%v; Java gives %q", err, want)
		}
	case want == "!" || !out.IsNull(0) || types.CompareKeys([]types.Value{out.Value(1)}, []types.Value{castParseValue(t, want, c.to)}) != 0:
		t.Errorf("%s %q to %s: got %q; Java gives %q", c.from, input, c.to, types.AppendText(nil, out.Value(1), c.to, time.UTC), want)
	}
}

func castParseType(t *testing.T, text string) types.Type {
	t.Helper()
	var first, second int
	if _, parameters, found := strings.Cut(text, "("); found {
		_, _ = fmt.Sscanf(parameters, "%d, %d", &first, &second)
	}
	for kind := range types.Array {
		for _, as := range []types.Type{types.Of(kind), {Kind: kind, Length: first}, {Kind: kind, Precision: first, Scale: second}} {
			if as.String() == text {
				return as
			}
		}
	}
	t.Fatalf("%q is no type", text)
	return types.Type{}
}

func castParseValue(t *testing.T, text string, as types.Type) types.Value {
	t.Helper()
	switch {
	case text == "NULL":
		return types.Value{}
	case as.IsString():
		return types.BytesValue(text)
	case as.IsBinary():
		if b, err := hex.DecodeString(text); err == nil {
			return types.BytesValue(string(b))
		}
	case as.IsFloat():
		if f, err := strconv.ParseFloat(text, map[types.Kind]int{types.Float: 32, types.Double: 64}[as.Kind]); err == nil {
			return types.FloatValue(f)
		}
	default:
		if n, ok := new(big.Int).SetString(text, 10); ok {
			if as.IsTimestamp() {
				n.Div(n, big.NewInt(types.Pow10(9-as.TickDigits())))
			}
			wide, _ := types.FromBig(n)
			return types.WideValue(wide)
		}
	}
	t.Fatalf("%q is no %s", text, as)
	return types.Value{}
}

func TestCastIgnoresEntriesThatNoRowUses(t *testing.T) {
	text := types.Of(types.Varchar)
	c, err := newCast(text, types.Of(types.Int))
	if err != nil {
		t.Fatal(err)
	}
	var v vector.Vector
	v.Refer(vector.FromValues(text, types.BytesValue("bad"), types.BytesValue("12")), []int32{1, 0})
	v.OwnNulls()[1] = true
	if out, err := c.apply(&v); err != nil || out.Value(0) != types.IntValue(12) || !out.IsNull(1) {
		t.Fatal(out, err)
	}
	v.Nulls = nil
	if _, err := c.apply(&v); err == nil || !strings.Contains(err.Error(), `"bad"`) {
		t.Fatalf("got %v, want an error that shows the value", err)
	}
}

func TestCastNamesAnUnsupportedPair(t *testing.T) {
	_, err := newCast(types.Of(types.Date), types.Of(types.Double))
	if err == nil || !strings.Contains(err.Error(), "DATE to DOUBLE") {
		t.Fatal(err)
	}
}
