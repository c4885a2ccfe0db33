package exec

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/plan"
)

// tightQuery has a budget that a few hundred rows exceed.
func tightQuery(t *testing.T, threads int) *query {
	q := fixedQuery(t, threads)
	q.Budget, q.Settings.BatchSize = memory.NewBudget(4<<10), 50
	return q
}

func (q *query) checkSpilled(root plan.Node) {
	q.t.Helper()
	if notes := strings.Join(q.Profile.Of(root).Notes, "; "); q.Budget.Spilled() == 0 || !strings.Contains(notes, "spilled: "+memory.FormatSize(q.Budget.Spilled())) {
		q.t.Errorf("spilled %d bytes, and noted %q", q.Budget.Spilled(), notes)
	}
}

// skewed gives two rows in three one key.
func skewed(i int) int { return i * vector.Bit(i%3 == 0) }

func TestJoinsSpillAKeyThatExceedsTheBudget(t *testing.T) {
	for kind := plan.Inner; kind < plan.LeftSingle; kind++ {
		for strategy := plan.Colocate; strategy <= plan.Shuffle; strategy++ {
			q := tightQuery(t, 1+int(kind)%3)
			left := q.numbers(2, 30, func(i int) int { return i * vector.Bit(i%8 > 0) }, func(i int) int { return 40 * i })
			right := q.numbers(2, 600, skewed, identity)
			q.tables[0].rows[5][0], q.tables[1].rows[7][0] = types.Value{}, types.Value{}
			root := equiJoin(left, right, strategy, 2)
			root.Kind, root.Condition = kind, q.less(left.Read[1].Column, right.Read[1].Column)
			if kind == plan.LeftMark || kind == plan.NullAwareAnti {
				root.Mark = q.column(types.Of(types.Boolean))
				if strategy >= plan.Broadcast || kind == plan.NullAwareAnti {
					root.In, root.Keys, root.Strategy = &root.Keys[0], nil, plan.Broadcast
				}
			}
			q.check(root)
			q.checkSpilled(root)
		}
	}
}

func TestASpilledJoinKeepsTheBucketsOfItsRows(t *testing.T) {
	q := tightQuery(t, 2)
	below := equiJoin(q.numbers(8, 200, identity), q.numbers(1, 500, identity), plan.Broadcast, 0)
	q.check(equiJoin(below, q.numbers(8, 6, func(i int) int { return 7 * i }), plan.BucketShuffle, 8))
	if q.Budget.Spilled() == 0 {
		t.Error("nothing was spilled")
	}
}

func TestLargeJoinsAreSplitAgain(t *testing.T) {
	q := tightQuery(t, 2)
	root := equiJoin(q.numbers(1, 20, func(i int) int { return 400 * i }), q.numbers(1, 6000, identity), plan.Broadcast, 0)
	root.Kind = plan.FullOuter
	q.check(root)
	q.checkSpilled(root)
}

func TestASingleJoinRefusesASecondMatch(t *testing.T) {
	for _, newQuery := range []func(*testing.T, int) *query{fixedQuery, tightQuery} {
		for _, lastValue := range []int{299, 4} {
			q := newQuery(t, 2)
			left := q.numbers(1, 10, func(int) int { return 0 }, func(i int) int { return 297 + i })
			right := q.numbers(1, 300, func(int) int { return 0 }, func(i int) int { return max(i*vector.Bit(i < 299), 298*vector.Bit(i == 0)) })
			q.tables[1].rows[299][1], q.tables[1].rows[298][1] = types.IntValue(int64(lastValue)), types.IntValue(0)
			root := equiJoin(left, right, plan.Broadcast, 0)
			root.Kind, root.Condition = plan.LeftSingle, q.less(left.Read[1].Column, right.Read[1].Column)
			if lastValue == 4 {
				q.check(root)
			} else if err := q.runInto(t.Context(), root, discard); !errors.Is(err, errSeveralRows) {
				t.Errorf("got %v", err)
			}
		}
	}
}

// spillers are plans that hold all rows of their input.
var spillers = map[string]func(*query, plan.Node) plan.Node{
	sortPurpose: func(_ *query, input plan.Node) plan.Node {
		return &plan.Sort{Input: input, Keys: []plan.SortKey{{Column: input.Columns()[1], Descending: true}}}
	},
	groupingPurpose: func(q *query, input plan.Node) plan.Node {
		value := input.Columns()[1]
		return &plan.Aggregate{
			Input: input, Keys: computed(input.Columns()...),
			Calls: []plan.AggregateCall{q.call("sum", true, value), q.call("count", false, value)},
		}
	},
	joinPurpose: func(q *query, input plan.Node) plan.Node {
		return equiJoin(q.numbers(1, 4, identity), input, plan.Shuffle, 0)
	},
}

func TestQueriesThatRunAtOnceAllSpillAndFinish(t *testing.T) {
	var running sync.WaitGroup
	for purpose, above := range spillers {
		running.Go(func() {
			t.Run(purpose, func(t *testing.T) {
				q := tightQuery(t, 3)
				root := above(q, q.numbers(1, 4000, skewed, func(i int) int { return i % 1500 }))
				q.check(root)
				q.checkSpilled(root)
			})
		})
	}
	running.Wait()
}

func TestSpillingKeepsToTheBudget(t *testing.T) {
	const limit = 4 << 20
	for purpose, above := range spillers {
		q := fixedQuery(t, 2)
		q.Budget = memory.NewBudget(limit)
		thousands, ones := q.numbers(1, 600, identity), q.numbers(1, 1000, identity)
		input := &plan.Join{Left: thousands, Right: ones, Strategy: plan.Broadcast}
		if err := q.runInto(t.Context(), above(q, input), discard); err != nil || q.Budget.Peak() > limit || q.Budget.Spilled() == 0 {
			t.Errorf("%s held %d bytes and spilled %d (error: %v)", purpose, q.Budget.Peak(), q.Budget.Spilled(), err)
		}
	}
}

// filesOpenIn counts this process's open files in a folder.
func filesOpenIn(t *testing.T, folder string) (count int) {
	entries, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		t.Skip("this system does not list open files")
	}
	for _, entry := range entries {
		target, _ := os.Readlink("/proc/self/fd/" + entry.Name()) // The listing's own is closed by now.
		count += vector.Bit(strings.HasPrefix(target, folder))
	}
	return count
}

func TestSpillFilesVanishHoweverAQueryEnds(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	for purpose, above := range spillers {
		for _, want := range []error{nil, context.Canceled, os.ErrClosed} {
			q := tightQuery(t, 1)
			ctx, cancel := context.WithCancel(t.Context())
			open := -1
			err := q.runInto(ctx, above(q, q.numbers(1, 500, skewed, identity)), func(int, *vector.Batch) error {
				if open < 0 {
					open = filesOpenIn(t, folder)
				}
				if errors.Is(want, context.Canceled) {
					cancel()
					return nil
				}
				return want
			})
			if cancel(); !errors.Is(err, want) || open <= 0 || filesOpenIn(t, folder) > 0 || q.Budget.Used() != 0 {
				t.Errorf("%s: got %v, want %v; of %d files, %d are open; %d bytes are held",
					purpose, err, want, open, filesOpenIn(t, folder), q.Budget.Used())
			}
		}
	}
}

func TestNestedValuesSurviveSpilling(t *testing.T) {
	pair := types.RowOf(types.Field{Name: "n", Type: bigint}, types.Field{Name: "all", Type: types.ArrayOf(bigint)})
	q, rows := tightQuery(t, 2), make([]row, 300)
	for i := range rows {
		n := types.IntValue(int64(i * 7 % 300))
		rows[i] = row{n, types.NestedValue(n, types.NestedValue(slices.Repeat(row{n}, i%3)...))}
	}
	input := equiJoin(q.numbers(1, 300, identity), q.scan(1, []types.Type{bigint, pair}, rows), plan.Broadcast, 0)
	got, _ := q.run(&plan.Sort{Input: input, Keys: []plan.SortKey{{Column: input.Columns()[0]}}})
	for _, r := range rows {
		if at := r[0].Int64(); got[at][2] != r[1] {
			t.Fatalf("row %d has %v, want %v", at, got[at][2].Members(), r[1].Members())
		}
	}
}
