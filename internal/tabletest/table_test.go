package tabletest

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/tarnlake/tarn/internal/types"
)

func integers(values ...int64) (row Row) {
	for _, n := range values {
		row = append(row, types.IntValue(n))
	}
	return row
}

func TestTheModelFollowsPaimonsRules(t *testing.T) {
	create := func(option, value string) *Table {
		return Create(t, t.TempDir(), Spec{
			Columns: []types.Field{{Name: "k", Type: types.Of(types.Int)}, {Name: "s", Type: types.Of(types.Int)}},
			Key:     []string{"k"}, Options: map[string]string{"bucket": "1", option: value},
		})
	}
	expect := func(rule string, got []Row, want ...Row) {
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", rule, got, want)
		}
	}

	table := create("sequence.field", "s")
	table.Write(Change{Delete, integers(1, 5)})
	table.Insert(integers(1, 4))
	expect("a retraction beats a late arrival", table.Rows())
	table.Compact(TopLevel)
	table.Insert(integers(1, 3))
	expect("until a full compaction drops it", table.Rows(), integers(1, 3))
	expect("$ro lags", table.OptimizedRows())

	table = create("deletion-vectors.enabled", "true")
	table.Insert(integers(1, 1), integers(2, 1))
	expect("level 0 is hidden", table.Rows())
	table.Compact(TopLevel)
	table.Insert(integers(1, 2))
	table.Compact(1)
	expect("a compaction shows it", table.Rows(), integers(1, 2), integers(2, 1))
	expect("$ro loses the old version", table.OptimizedRows(), integers(2, 1))

	table = create("ignore-delete", "true")
	table.Write(Change{Insert, integers(1, 1)}, Change{Delete, integers(1, 2)})
	expect("a delete is ignored", table.Rows(), integers(1, 1))
}

func TestPoisonIsStoredButNeverVisible(t *testing.T) {
	poisoned, stored := func(row Row) bool { return slices.Contains(row, types.IntValue(Poison)) }, 0
	for seed := range uint64(20) {
		table := NewRandom(t, t.TempDir(), rand.New(rand.NewPCG(seed, 0)), Shape{Keys: 40, Buckets: 1})
		if slices.ContainsFunc(table.Rows(), poisoned) {
			t.Errorf("seed %d shows a poisoned row: %q", seed, table.History)
		}
		inFiles := table.collect(func(b *bucket) (records []*record) {
			for _, f := range b.files {
				records = append(records, f.records...)
			}
			return records
		})
		if slices.ContainsFunc(inFiles, poisoned) {
			stored++
		}
	}
	if stored < 10 {
		t.Errorf("only %d of 20 tables store a poisoned row", stored)
	}
}
