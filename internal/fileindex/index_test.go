package fileindex

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
)

var (
	integer    = types.Of(types.Int)
	typesNamed = map[string]types.Type{
		"BOOLEAN": types.Of(types.Boolean), "TINYINT": types.Of(types.TinyInt), "SMALLINT": types.Of(types.SmallInt),
		"INT": integer, "BIGINT": types.Of(types.BigInt), "FLOAT": types.Of(types.Float), "DOUBLE": types.Of(types.Double),
		"DECIMAL(9, 2)": types.DecimalOf(9, 2), "DECIMAL(18, 4)": types.DecimalOf(18, 4), "DECIMAL(38, 10)": types.DecimalOf(38, 10),
		"STRING": types.Of(types.Varchar), "BYTES": types.Of(types.Varbinary),
		"DATE": types.Of(types.Date), "TIME(3)": {Kind: types.Time, Precision: 3},
		"TIMESTAMP(3)": types.TimestampOf(3), "TIMESTAMP(6)": types.TimestampOf(6), "TIMESTAMP(9)": types.TimestampOf(9),
		"TIMESTAMP(6) WITH LOCAL TIME ZONE": {Kind: types.TimestampLTZ, Precision: 6},
	}
)

// sample is a container that Java wrote for the values of a column "c". See ../binaryrow/testdata/Generate.java.
type sample struct {
	variant   string // The kind, and its options.
	t         types.Type
	values    []types.Value
	container []byte
}

// load also returns a container of odd names and kinds.
func load(t testing.TB) (samples []sample, names []byte) {
	var java struct {
		Names   []byte
		Columns []struct {
			Type    string
			Rows    [][]byte
			Indexes map[string][]byte
		}
	}
	file := must(os.Open("testdata/indexes.json.gz"))
	defer file.Close()
	if err := json.NewDecoder(must(gzip.NewReader(file))).Decode(&java); err != nil {
		t.Fatal(err)
	}
	for _, column := range java.Columns {
		s := sample{t: typesNamed[column.Type]}
		for _, row := range column.Rows {
			s.values = append(s.values, must(binaryrow.Field(row, 0, s.t)))
		}
		for _, s.variant = range slices.Sorted(maps.Keys(column.Indexes)) {
			s.container = column.Indexes[s.variant]
			samples = append(samples, s)
		}
	}
	return samples, java.Names
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(container []byte) (*Index, error) {
	return Open(func(offset int64, n int) ([]byte, error) { return slices.Clone(container[offset:][:n]), nil }, int64(len(container)))
}

func (s sample) search(domain predicate.Domain) (*roaring.Bitmap, error) {
	x, err := open(s.container)
	if err != nil {
		return nil, err
	}
	return x.Rows("c", s.t, domain, int64(len(s.values)))
}

func (s sample) matching(domain predicate.Domain) *roaring.Bitmap {
	rows := roaring.New()
	for i, v := range s.values {
		if domain.Contains(v) {
			rows.AddInt(i)
		}
	}
	return rows
}

// near returns one of the values or a neighbour of it, which the type may be unable to hold.
func (s sample) near(random *rand.Rand) types.Value {
	v := s.values[random.IntN(len(s.values))]
	step := []int64{0, 0, 0, 0, 1, -1, 1000, -1000, math.MaxInt64, math.MinInt64}[random.IntN(10)]
	switch {
	case s.t.Class() == types.IntClass:
		return types.WideValue(v.Int.Add(types.Wide(step)))
	case s.t.IsFloat() && step == -1:
		return types.FloatValue(-v.Float())
	case s.t.IsFloat() && step != 0:
		return types.FloatValue(v.Float() + float64(step))
	case s.t.IsFloat():
		return types.FloatValue(v.Float())
	case step < 0:
		return types.BytesValue(v.Str[:len(v.Str)/2])
	default:
		return types.BytesValue(v.Str + strings.Repeat("a", int(step%2)))
	}
}

func (s sample) domain(random *rand.Rand) (domain predicate.Domain) {
	for range random.IntN(4) {
		a, b := s.near(random), s.near(random)
		many := make([]types.Value, random.IntN(40))
		for i := range many {
			many[i] = s.near(random)
		}
		parts := []predicate.Domain{
			predicate.OneOf(a), predicate.OneOf(a, b), predicate.OneOf(many...), predicate.Between(a, b),
			predicate.Above(a), predicate.Below(a), predicate.OnlyNull(),
		}
		if domain = domain.Union(parts[random.IntN(len(parts))]); random.IntN(6) == 0 {
			domain = domain.Others()
		}
	}
	return domain
}

func TestRandomDomainsSelectTheMatchingRows(t *testing.T) {
	samples, _ := load(t)
	random := rand.New(rand.NewPCG(1, 2))
	for _, s := range samples {
		exact := !strings.HasPrefix(s.variant, "bloom-filter") && !s.t.Equal(types.TimestampOf(9))
		domains := []predicate.Domain{predicate.Everything(), predicate.NotNull(), predicate.OnlyNull()}
		for _, v := range s.values {
			domains = append(domains, predicate.OneOf(v))
		}
		for range 100 {
			domains = append(domains, s.domain(random))
		}
		for _, domain := range domains {
			got, err := s.search(domain)
			want := s.matching(domain)
			if err != nil || exact && (got == nil || !got.Equals(want)) || got != nil && !roaring.AndNot(want, got).IsEmpty() {
				t.Fatalf("%s of %s in %v: got %v, %v; want %v", s.variant, s.t, domain, got, err, want)
			}
		}
	}
}

func TestEveryKindRulesOutAbsentValues(t *testing.T) {
	samples, _ := load(t)
	for _, s := range samples {
		absent := map[types.Class]types.Value{
			types.IntClass: types.IntValue(1<<40 + 12345), types.FloatClass: types.FloatValue(0.3125), types.BytesClass: types.BytesValue("absent"),
		}[s.t.Class()]
		if got, err := s.search(predicate.OneOf(absent)); err != nil || got == nil || !got.IsEmpty() {
			t.Errorf("%s of %s: got %v, %v", s.variant, s.t, got, err)
		}
	}
}

func TestNanosecondsSelectTheirMicrosecond(t *testing.T) {
	n := types.IntValue
	got := indexedDomain(predicate.OneOf(n(-1), n(5001), n(5003), n(6000), n(9999)), types.TimestampOf(9))
	if want := predicate.OneOf(n(-1), n(5), n(6), n(9)); !slices.Equal(got.Edges, want.Edges) || got.Lowest {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := indexedDomain(predicate.OneOf(n(5001)).Others(), types.TimestampOf(9)); !got.Lowest || len(got.Edges) > 0 {
		t.Errorf("a negation excludes %v", got.Edges)
	}
}

func TestNamesAndIndexesWithoutValues(t *testing.T) {
	_, names := load(t)
	x := must(open(names))
	for _, name := range []string{"m[key]", "größe 湖 🦆 \x00"} {
		if !x.Has(name) {
			t.Fatalf("%q has no index", name)
		}
		if rows := must(x.Rows(name, integer, predicate.NotNull(), 5)); !rows.IsEmpty() {
			t.Errorf("%q has values in %v", name, rows)
		}
		if rows := must(x.Rows(name, integer, predicate.OnlyNull(), 5)); rows != nil && rows.GetCardinality() != 5 {
			t.Errorf("%q is NULL only in %v", name, rows)
		}
	}
	for _, name := range []string{"future", "m", "M[key]"} {
		if x.Has(name) || must(x.Rows(name, integer, predicate.NotNull(), 5)) != nil {
			t.Errorf("%q has a usable index", name)
		}
	}
}

func TestIndexesThatDoNotFitAreIgnored(t *testing.T) {
	samples, _ := load(t)
	for _, s := range samples {
		kind, _, _ := strings.Cut(s.variant, " ")
		if kind == "bloom-filter" {
			continue
		}
		version := must(open(s.container)).columns["c"][kind].start
		if kind == "range-bitmap" {
			version += 4
		}
		longer, newer, newerContainer := s, s, s
		longer.values = append(slices.Clone(s.values), types.Value{})
		newer.container, newerContainer.container = slices.Clone(s.container), slices.Clone(s.container)
		newer.container[version], newerContainer.container[11] = 9, 9
		for _, changed := range []sample{longer, newer, newerContainer} {
			if got, err := changed.search(predicate.OnlyNull()); got != nil || err != nil {
				t.Errorf("%s of %s: got %v, %v", s.variant, s.t, got, err)
			}
		}
	}
}

func TestTruncationIsAnError(t *testing.T) {
	samples, _ := load(t)
	for _, s := range samples {
		for _, size := range []int{0, 7, 30, len(s.container) / 2, len(s.container) - 1} {
			if _, err := open(s.container[:size]); !errors.Is(err, errDamaged) {
				t.Errorf("%s of %s cut to %d bytes: got %v", s.variant, s.t, size, err)
			}
		}
	}
}

func TestSourceErrorsComeThrough(t *testing.T) {
	offline := errors.New("offline")
	if _, err := Open(func(int64, int) ([]byte, error) { return nil, offline }, 100); !errors.Is(err, offline) {
		t.Errorf("got %v", err)
	}
}

func checkDamaged(t *testing.T, s sample, random *rand.Rand) {
	got, err := s.search(s.domain(random))
	if got != nil && (err != nil || !got.IsEmpty() && int(got.Maximum()) >= len(s.values)) {
		t.Errorf("%s of %s: got %v, %v", s.variant, s.t, got, err)
	}
}

func TestRandomDamage(t *testing.T) {
	samples, _ := load(t)
	random := rand.New(rand.NewPCG(3, 4))
	for range 10_000 {
		s := samples[random.IntN(len(samples))]
		s.container = slices.Clone(s.container)
		s.container[random.IntN(1+random.IntN(len(s.container)))] = []byte{0, 1, 0x7F, 0xFF, byte(random.Int())}[random.IntN(5)]
		checkDamaged(t, s, random)
	}
}

func FuzzRows(f *testing.F) {
	samples, _ := load(f)
	for i, s := range samples {
		if s.t.Kind == types.SmallInt || s.t.IsString() {
			f.Add(s.container, uint8(i), uint64(i))
		}
	}
	f.Fuzz(func(t *testing.T, container []byte, like uint8, seed uint64) {
		s := samples[int(like)%len(samples)]
		s.container = container
		checkDamaged(t, s, rand.New(rand.NewPCG(seed, 0)))
	})
}
