package sorter

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

type spillRow [3]types.Value

// fillSpillers adds rows of a number with many ties, a text, and a serial number.
func fillSpillers(t *testing.T, random *rand.Rand, spillers []*Spiller, batches int) (all []spillRow) {
	t.Helper()
	for range batches {
		var columns [3][]types.Value
		for range 1 + random.IntN(900) {
			row := spillRow{types.IntValue(random.Int64N(40)), types.BytesValue(fmt.Sprint(random.IntN(50))), types.IntValue(int64(len(all)))}
			if random.IntN(9) == 0 {
				row[1] = types.Value{}
			}
			for c := range row {
				columns[c] = append(columns[c], row[c])
			}
			all = append(all, row)
		}
		number, text := types.Of(types.BigInt), types.Of(types.Varchar)
		batch := &vector.Batch{Len: len(columns[0]), Columns: []*vector.Vector{
			vector.FromValues(number, columns[0]...), vector.FromValues(text, columns[1]...), vector.FromValues(number, columns[2]...),
		}}
		if err := spillers[random.IntN(len(spillers))].Add(t.Context(), batch); err != nil {
			t.Fatal(err)
		}
	}
	return all
}

func TestSpilledRowsComeOutInOrder(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	keys := []Key{{Column: 0}, {Column: 1, NullsFirst: true}}
	byKey := func(a, b spillRow) int { return types.CompareKeys(a[:2], b[:2]) }
	whole := func(a, b spillRow) int { return cmp.Or(byKey(a, b), types.Compare(a[2], b[2])) }
	for seed, limit := range []int64{1, 1 << 20, 1 << 40} {
		budget := memory.NewBudget(limit)
		spillers := []*Spiller{NewSpiller(keys, budget, 2), NewSpiller(keys, budget, 2)}
		want := fillSpillers(t, rand.New(rand.NewPCG(uint64(seed), 0)), spillers, 160)
		if names, _ := os.ReadDir(folder); len(names) > 0 || spillers[0].Spilled() != (limit < 1<<40) {
			t.Errorf("limit %d: spilled is %v, and the folder shows %v", limit, spillers[0].Spilled(), names)
		}
		merge := MergeOf(spillers...)
		bounds := slices.Concat([]Bound{{}}, merge.Divide(3, 1), []Bound{{}})
		var got []spillRow
		for i := range len(bounds) - 1 {
			start := len(got)
			err := new(Slicer).Each(t.Context(), merge.Between(bounds[i], bounds[i+1]), func(rows *vector.Batch) error {
				for r := range rows.Len {
					got = append(got, spillRow{rows.Columns[0].Value(r), rows.Columns[1].Value(r), rows.Columns[2].Value(r)})
				}
				return nil
			})
			if err != nil || start > 0 && start < len(got) && got[start-1][0] == got[start][0] {
				t.Fatalf("limit %d: part %d splits a value (error: %v)", limit, i, err)
			}
		}
		sorted := slices.IsSortedFunc(got, byKey)
		slices.SortFunc(got, whole)
		if slices.SortFunc(want, whole); !sorted || !slices.Equal(got, want) || len(bounds) < 3 {
			t.Errorf("limit %d: got %d of %d rows in %d parts; in order: %v", limit, len(got), len(want), len(bounds)-1, sorted)
		}
		spillers[0].Close()
		if spillers[1].Close(); budget.Used() != 0 {
			t.Errorf("limit %d: %d bytes are still held", limit, budget.Used())
		}
	}
}

func TestSpillingWithoutRoomFails(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	s := NewSpiller([]Key{{}}, memory.NewBudget(1), 1)
	defer s.Close()
	err := s.Add(context.Background(), &vector.Batch{Len: 1, Columns: []*vector.Vector{vector.FromValues(types.Of(types.Int), types.IntValue(1))}})
	if err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("got %v", err)
	}
}
