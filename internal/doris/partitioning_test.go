package doris

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/snapshot"
)

// tuple takes 0 for NULL.
func tuple(numbers ...int64) Tuple {
	values := make(Tuple, len(numbers))
	for i, n := range numbers {
		if n != 0 {
			values[i] = types.IntValue(n)
		}
	}
	return values
}

func TestStoredPartitionsPlaceEveryPair(t *testing.T) {
	date := types.Of(types.Date)
	schema := &snapshot.Schema{Fields: []types.Field{{Name: "a", Type: date}, {Name: "b", Type: date}}}
	var first, second []int64
	for i := range int64(16) {
		first, second = append(first, i/4), append(second, i%4)
	}
	pairs := &vector.Batch{Len: 16, Columns: []*vector.Vector{vector.FromValues(date, tuple(first...)...), vector.FromValues(date, tuple(second...)...)}}
	for want, partitions := range map[string][]Partition{
		"0000 00-- -111 2222": {{Name: "top", From: tuple(3)}, {Name: "low", To: tuple(1, 2)}, {Name: "mid", From: tuple(2, 1), To: tuple(3)}},
		"-0-- 1--- ---0 ----": {{Name: "x", Values: []Tuple{tuple(2, 3), tuple(0, 1)}}, {Name: "y", Values: []Tuple{tuple(1, 0)}}},
	} {
		made := &Partitioning{List: partitions[0].Values != nil, Fields: []int{0, 1}}
		if err := made.Add(partitions...); err != nil {
			t.Fatal(err)
		}
		schema.Options = snapshot.Options{PartitionsOption: made.Option(schema)}
		p, err := PartitioningOf(schema)
		if err != nil {
			t.Fatal(err)
		}
		located, selected, got := make([]int32, 16), slices.Repeat([]int32{NoPartition}, 16), ""
		p.NewLocator(schema).Locate(pairs.Columns, located)
		for i := range p.Partitions {
			for _, row := range predicate.NewFilter(p.Predicate(i), func(field int) int { return field }).Select(pairs) {
				selected[row] = int32(i)
			}
		}
		for row, position := range located {
			got += " "[:vector.Bit(row > 0 && row%4 == 0)] + fmt.Sprint(position)[:1]
		}
		if got != want || !reflect.DeepEqual(located, selected) {
			t.Errorf("located %s and selected %v, want %s", got, selected, want)
		}
		clash := partitions[1]
		if clash.Name = "other"; p.Add(clash) == nil || p.Add(Partition{Name: "empty", From: tuple(2), To: tuple(2)}) == nil {
			t.Error("an overlapping or empty partition was added")
		}
	}
}
