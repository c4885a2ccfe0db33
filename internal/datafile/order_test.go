package datafile_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/snapshot"
)

// sortedTable has one file, sorted by c1 and then c0, which have NULLs and repeats. c2 is in no order.
func sortedTable(t *testing.T, random *rand.Rand) (table, [][]types.Value) {
	target, dir := newTarget(t, snapshot.Options{"parquet.page.row.count.limit": "100"}, bigint, bigint, bigint)
	target.SortedBy = []int{1, 0}
	rows := make([][]types.Value, 3000)
	for i := range rows {
		rows[i] = make([]types.Value, 3)
		for c := range rows[i] {
			if n := random.Int64N(20); n > 0 {
				rows[i][c] = types.IntValue(n)
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b []types.Value) int {
		return types.CompareKeys([]types.Value{a[1], a[0]}, []types.Value{b[1], b[0]})
	})
	batch := batchOf(target.Schema, len(rows), func(row, column int) types.Value { return rows[row][column] })
	return commitFiles(t, dir, target.Schema, must(write(t.Context(), target, batch))), rows
}

func TestARecordedOrderIsSearched(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	tb, rows := sortedTable(t, random)
	h := tb.open(t, tb.entries[0])
	for range 200 {
		v := types.IntValue(random.Int64N(22))
		last := []predicate.Domain{predicate.AtLeast(v), predicate.Below(v), predicate.OneOf(v), predicate.OnlyNull(), predicate.NotNull()}[random.IntN(5)]
		domains := []predicate.Domain{predicate.Everything(), last}
		if random.IntN(2) == 0 {
			domains = []predicate.Domain{last, predicate.OneOf(types.IntValue(random.Int64N(22)))}
		}
		var want rowset.Set
		for i, row := range rows {
			if domains[0].Contains(row[0]) && domains[1].Contains(row[1]) {
				want = want.Add(rowset.Range{From: int64(i), To: int64(i + 1)})
			}
		}
		got := must(h.ByKeySearch(t.Context(), h.AllRows(), predicate.And(predicate.In(0, domains[0]), predicate.In(1, domains[1]))))
		if !slices.Equal(got, want) {
			t.Fatalf("%v: got %v, want %v", domains, got, want)
		}
	}
}

func TestARecordedOrderEndsAtADroppedOrCastField(t *testing.T) {
	tb, _ := sortedTable(t, rand.New(rand.NewPCG(1, 1)))
	stored := tb.schema.Fields
	for _, c := range []struct {
		fields []types.Field
		want   []int
	}{
		{[]types.Field{stored[1], stored[0]}, []int{0, 1}},
		{[]types.Field{stored[0], stored[2]}, nil},
		{[]types.Field{{ID: 0, Name: "c0", Type: text}, stored[1]}, []int{1}},
	} {
		tb.schema = &snapshot.Schema{ID: 1, Fields: c.fields}
		if got := must(tb.open(t, tb.entries[0]).Order(t.Context())); !slices.Equal(got, c.want) {
			t.Errorf("%v: got %v, want %v", c.fields, got, c.want)
		}
	}
}

func TestTopKReadsTheEndOfASortedFile(t *testing.T) {
	tb, rows := sortedTable(t, rand.New(rand.NewPCG(1, 1)))
	for _, c := range []struct {
		order   scan.Order
		fromEnd bool
	}{
		{scan.Order{Fields: []int{1, 0}, NullsFirst: true, Rows: 5}, true},
		{scan.Order{Fields: []int{1}, Descending: true, Rows: 5}, true},
		{scan.Order{Fields: []int{1}, Rows: 5}, false},
		{scan.Order{Fields: []int{1, 0, 2}, NullsFirst: true, Rows: 5}, false},
	} {
		plan := must(must(scan.Open(t.Context(), tb.path, "t", scan.View{})).Plan(t.Context(), scan.Pruning{}))
		s := must(plan.Start(t.Context(), scan.Request{Fields: []int{0, 1, 2}, Order: &c.order, Threads: 1, BatchSize: 64}))
		var got [][]types.Value
		reader := s.Reader()
		for batch := must(reader.Next()); batch != nil; batch = must(reader.Next()) {
			for row := range batch.Len {
				got = append(got, []types.Value{batch.Columns[0].Value(row), batch.Columns[1].Value(row), batch.Columns[2].Value(row)})
			}
		}
		s.Close()
		want := rows[:len(got)]
		if c.order.Descending {
			want = rows[len(rows)-len(got):]
		}
		if c.fromEnd && (len(got) < 5 || len(got) > 100 || !slices.EqualFunc(got, want, slices.Equal)) || !c.fromEnd && len(got) != len(rows) {
			t.Errorf("%+v: got %d rows", c.order, len(got))
		}
	}
}
