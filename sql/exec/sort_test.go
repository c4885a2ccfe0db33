package exec

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
	"github.com/tarnlake/tarn/sql/plan"
)

// checkOrder compares the keys of root's rows with the model's, in order. Rows that tie may differ otherwise.
func (q *query) checkOrder(root plan.Node, keys []plan.SortKey) {
	q.t.Helper()
	var positions []int
	for _, key := range keys {
		positions = append(positions, layoutOf(root).position(key.Column))
	}
	got, lastWorker := q.run(root)
	q.compare(spellAll(project(got, positions)), spellAll(project(q.rows(root), positions)))
	if lastWorker != 0 {
		q.t.Fatalf("worker %d pushed ordered rows", lastWorker)
	}
}

func TestSortsMatchTheModel(t *testing.T) {
	vectortest.Seeds(t, 200, func(r *rand.Rand) {
		q := newQuery(t, r)
		columnTypes := make([]types.Type, vectortest.Pick(r, 1, 2, 3, 6))
		for i := range columnTypes {
			columnTypes[i] = vectortest.AnyType(r)
		}
		input := q.scan(1, columnTypes, randomRows(r, columnTypes, vectortest.Pick(r, 0, 1, 40, 300)))
		sort := &plan.Sort{Input: input}
		for _, column := range input.Columns()[:1+r.IntN(len(columnTypes))] {
			sort.Keys = append(sort.Keys, plan.SortKey{Column: column, Descending: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0})
		}
		q.check(sort)
		q.checkOrder(sort, sort.Keys)
		limit := &plan.Limit{Input: sort, Offset: r.Int64N(3), Count: vectortest.Pick[int64](r, 1, 5, 50)}
		if sort.Top = limit.Offset + limit.Count; r.IntN(2) == 0 {
			sort.Slot, input.Live = 1, []plan.LiveFilter{{Slot: 1}}
		}
		q.checkOrder(limit, sort.Keys)
	})
}

func TestSlicesArePushedInOrder(t *testing.T) {
	q := fixedQuery(t, 3)
	input := q.numbers(1, 100_000, func(i int) int { return i * 7919 % 100_003 })
	sort := &plan.Sort{Input: input, Keys: []plan.SortKey{{Column: input.Columns()[0], Descending: true}}}
	q.checkOrder(sort, sort.Keys)
}

func TestThresholdFiltersTheScanAndFetchKeepsTheOrder(t *testing.T) {
	q := fixedQuery(t, 1)
	input := q.numbers(1, 5000, identity, func(i int) int { return -i })
	late, locator := input.Read[1], q.column(bigint)
	input.Read[1], input.Live = plan.ScanColumn{Column: locator, Field: plan.RowID}, []plan.LiveFilter{{Slot: 1}}
	sort := &plan.Sort{Input: input, Keys: []plan.SortKey{{Column: input.Columns()[0]}}, Top: 3, Slot: 1}
	got, _ := q.run(&plan.Fetch{Input: sort, Locator: locator, Read: []plan.ScanColumn{late}})
	if want := []string{"0 0 0 ", "1 1 -1 ", "2 2 -2 "}; !slices.Equal(spellAll(got), want) {
		t.Errorf("got %q, want %q", spellAll(got), want)
	}
	if read := q.tables[0].rowsRead.Load(); read > int64(q.Settings.BatchSize) {
		t.Errorf("%d rows left the scan, want one batch", read)
	}
}
