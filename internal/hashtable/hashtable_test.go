package hashtable

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
)

// keyOf is equal for the rows that SQL groups together.
func keyOf(columns []*vector.Vector, row int) (key string) {
	for _, column := range columns {
		v := column.Value(row)
		if v.Class == types.FloatClass {
			v = types.IntValue(types.FloatRank(v.Float()))
		}
		key += fmt.Sprintf("%d %x %x %q,", v.Class, v.Int.Hi, v.Int.Lo, v.Str)
	}
	return key
}

func drawTypes(r *rand.Rand) []types.Type {
	all := make([]types.Type, vectortest.Pick(r, 1, 1, 2, 3))
	for i := range all {
		all[i] = vectortest.Pick(r, vectortest.Type(r), types.Of(types.TinyInt))
	}
	return all
}

func drawColumns(r *rand.Rand, all []types.Type, n int) [][]types.Value {
	var columns [][]types.Value
	for _, t := range all {
		columns = append(columns, vectortest.Values(r, t, n))
	}
	return columns
}

// numbering is the plain model: it checks that keys and numbers pair up one to one, and that the numbers are dense.
type numbering struct {
	ids  map[string]int32
	used map[int32]bool
}

func newNumbering() numbering { return numbering{map[string]int32{}, map[int32]bool{}} }

func (m numbering) add(t *testing.T, keys []*vector.Vector, ids []int32, count int) {
	t.Helper()
	for row, id := range ids {
		key := keyOf(keys, row)
		if want, known := m.ids[key]; known && id != want || !known && m.used[id] || id < 0 || int(id) >= count {
			t.Fatalf("%s got the number %d", key, id)
		}
		m.ids[key], m.used[id] = id, true
	}
	if count != len(m.ids) {
		t.Fatalf("%d keys, want %d", count, len(m.ids))
	}
}

func TestGroupsNumberEachKeyOnce(t *testing.T) {
	vectortest.Seeds(t, 300, func(r *rand.Rand) {
		all := drawTypes(r)
		var groups Groups
		var batch vector.Batch
		for range 2 {
			model := newNumbering()
			for range 4 {
				whole := vectortest.Batch(r, all, drawColumns(r, all, r.IntN(100)))
				for from := 0; from < whole.Len; from += batch.Len {
					batch.View(whole, from, from+r.IntN(whole.Len-from+1))
					ids := groups.Intern(batch.Columns, batch.Len)
					model.add(t, batch.Columns, ids, groups.Len())
				}
			}
			for key, id := range model.ids {
				if stored := keyOf(groups.Keys(), int(id)); stored != key {
					t.Fatalf("key %d is %s, want %s", id, stored, key)
				}
			}
			groups.Reset()
		}
	})
}

// Slots keep 32 bits of a hash, so about 30 pairs of these keys look alike.
func TestKeysWhoseHashesLookAlikeStayApart(t *testing.T) {
	const n = 1 << 19
	r := rand.New(rand.NewPCG(1, 1))
	var v, probe vector.Vector
	v.Reset(vector.Int64, n)
	probe.Reset(vector.Int64, 2*n)
	for i := range n {
		key := r.Int64()<<20 | int64(i)
		vector.Values[int64](&v)[i] = key
		copy(vector.Values[int64](&probe)[2*i:], []int64{key, key | n})
	}
	var index Index
	ids := index.Build(&vector.Batch{Columns: []*vector.Vector{&v}, Len: n})
	rows, found := index.Find(new(Prober), []*vector.Vector{&probe}, probe.Len)
	if index.Len() != n || !slices.Equal(found, ids) || slices.ContainsFunc(rows, func(row int32) bool { return row%2 == 1 }) {
		t.Fatalf("%d keys, of which %d were found, want %d", index.Len(), len(rows), n)
	}
}

func TestIndexFindsTheKeysItWasBuiltFrom(t *testing.T) {
	var prober Prober
	bitmaps := 0
	vectortest.Seeds(t, 300, func(r *rand.Rand) {
		all := drawTypes(r)
		var index Index
		for range 3 {
			columns, model := drawColumns(r, all, vectortest.Pick(r, 0, 1, 30, 30, 100)+buildBatch*vector.Bit(r.IntN(100) == 0)), newNumbering()
			built := vectortest.Batch(r, all, columns)
			ids := index.Build(built)
			model.add(t, built.Columns, ids, index.Len())
			bitmaps += vector.Bit(index.isBitmap)
			for c, others := range drawColumns(r, all, 40) {
				columns[c] = append(others, columns[c]...)
			}
			checkProbe(t, &index, &prober, vectortest.Batch(r, all, columns), model)
		}
	})
	if bitmaps < 50 {
		t.Errorf("only %d indexes were bitmaps", bitmaps)
	}
}

func TestCodesOfALastingDictionaryNumberLikeItsStrings(t *testing.T) {
	vectortest.Seeds(t, 50, func(r *rand.Rand) {
		var groups Groups
		model, text := newNumbering(), types.Of(types.Varchar)
		for range 4 {
			entries := vector.FromValues(text, vectortest.Values(r, text, 12)...).Freeze()
			for range 4 {
				rows := make([]int32, 60)
				for i := range rows {
					rows[i] = r.Int32N(int32(entries.Len))
				}
				keys := vector.NewVectors(2)
				if keys[0].Refer(entries, rows); r.IntN(6) == 0 {
					keys[0].Take(entries, rows)
				}
				keys[1].Reset(vector.Int8, len(rows))
				vector.Fill(vector.Values[int8](keys[1]), int8(r.IntN(2)))
				ids := groups.Intern(keys, len(rows))
				model.add(t, keys, ids, groups.Len())
			}
			if r.IntN(3) == 0 {
				groups.Reset()
				model = newNumbering()
			}
		}
	})
}

// Among this many keys some hashes share their upper half, which only comparing can tell.
func TestKeysWhoseHashesCollideStayApart(t *testing.T) {
	const count = 400_000
	var groups Groups
	keys := vector.NewVectors(2)
	for from := 0; from < count; from += 1000 {
		for _, key := range keys {
			key.Reset(vector.Int32, 3000)
		}
		for i := range 3000 {
			n := int32(from + i%1000)
			vector.Values[int32](keys[0])[i], vector.Values[int32](keys[1])[i] = n%997-500, n/997
		}
		groups.Intern(keys, 3000)
	}
	if groups.Len() != count {
		t.Errorf("got %d groups, want %d", groups.Len(), count)
	}
}

func TestWorkersBuildAnIndexTogether(t *testing.T) {
	const rows = 3 * workerRows
	for _, c := range []struct{ distinct, step int64 }{{rows, 1}, {rows, 1 << 20}, {rows / 3, 1 << 20}, {rows, 1 << 45}, {1000, 1 << 50}} {
		key := new(vector.Vector)
		key.Reset(vector.Int64, 2*rows)
		for i := range int64(rows) {
			values := vector.Values[int64](key)
			values[i], values[rows+i] = i*7919%c.distinct*c.step, -1-i
		}
		all, built, index := &vector.Batch{Columns: []*vector.Vector{key}, Len: key.Len}, new(vector.Batch), Index{Workers: 3}
		built.View(all, 0, rows)
		ids := index.Build(built)
		found, foundIDs := index.Find(new(Prober), all.Columns, all.Len)
		if int64(index.Len()) != c.distinct || !slices.Equal(found, vector.Sequence(nil, 0, rows)) || !slices.Equal(foundIDs, ids) {
			t.Errorf("%+v: %d keys, of which %d rows were found", c, index.Len(), len(found))
		}
		for row, id := range ids {
			if id != ids[int64(row)%c.distinct] || int64(id) >= c.distinct {
				t.Fatalf("%+v: row %d has the number %d", c, row, id)
			}
		}
	}
}

func checkProbe(t *testing.T, index *Index, p *Prober, probe *vector.Batch, model numbering) {
	t.Helper()
	var wantIDs []int32
	want := vectortest.Rows(probe.Len, func(row int) bool {
		id, found := model.ids[keyOf(probe.Columns, row)]
		if found {
			wantIDs = append(wantIDs, id)
		}
		return found
	})
	if rows, ids := index.Find(p, probe.Columns, probe.Len); !slices.Equal(rows, want) || !slices.Equal(ids, wantIDs) {
		t.Fatalf("found %v as %v, want %v as %v", rows, ids, want, wantIDs)
	}
	if rows := index.Select(p, probe.Columns, probe.Len); !slices.Equal(rows, want) {
		t.Fatalf("selected %v, want %v", rows, want)
	}
}
