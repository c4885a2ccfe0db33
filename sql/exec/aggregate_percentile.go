package exec

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/spill"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/aggregate"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// percentileBytesPerValue bounds what selecting needs besides a copy of the keys, even if each value is a group.
const percentileBytesPerValue = 48

// percentileStage is the exact percentiles of one argument. They need all values of a group, so those are stored.
// Then they are selected from in memory, or sorted if they are too many for that. The stage takes just the results.
type percentileStage struct {
	values []int // The keys and then the argument.
	types  []types.Type
	calls  []aggregate.Call
	stage  int
}

func isExactPercentile(call aggregate.Call) bool {
	return call.Function == "median" || call.Function == "percentile"
}

// addPercentile returns the stage of a call.
func (a *aggregation) addPercentile(call aggregate.Call, values *exprList) int {
	read := append(slices.Clone(a.keys), call.Args[0])
	at := slices.IndexFunc(a.percentiles, func(p percentileStage) bool { return slices.Equal(p.values, read) })
	if at < 0 {
		p := percentileStage{values: read, stage: len(a.stages)}
		for _, value := range read {
			p.types = append(p.types, values.exprs[value].Type)
		}
		at, a.percentiles, a.stages = len(a.percentiles), append(a.percentiles, p), append(a.stages, nil)
	}
	p := &a.percentiles[at]
	result := aggregate.Call{Function: "max", Args: []int{len(a.keys) + len(p.calls)}, Types: call.Types, Result: call.Result}
	p.calls, a.stages[p.stage] = append(p.calls, call), append(a.stages[p.stage], result)
	return p.stage
}

func (a *aggregating) feedPercentiles(ctx context.Context, p percentileStage, store *spill.Store) error {
	defer store.Reset()
	blocks := store.Blocks()
	rows, size := spill.Measure(blocks)
	if size += percentileBytesPerValue * rows; size > a.space.Room() {
		replay := func(in sink) error { return a.replay(ctx, a.node, blocks, in) }
		return a.newSortedWindow(p.ranking()).runOn(ctx, replay, a.locating(p.calls, a.into(p.stage)))
	}
	var held int64
	a.space.Resize(&held, size)
	defer a.space.Resize(&held, 0)
	var grouped groupedRanks
	if err := grouped.load(ctx, blocks, len(a.keys)); rows == 0 || err != nil {
		return err
	}
	groups := len(grouped.starts) - 1
	step := min(groups/(rangesPerWorker*a.Settings.Threads)+1, a.Settings.BatchSize)
	return a.spread(ctx, a.node, (groups+step-1)/step, func(ctx context.Context, worker, i int) error {
		return a.into(p.stage)(ctx, worker, grouped.percentiles(p.calls, i*step, min(i*step+step, groups)))
	})
}

// groupedRanks holds the ranks of the floats of group g in ranks[starts[g]:starts[g+1]].
type groupedRanks struct {
	table  *groupTable
	starts []int
	ranks  []int64
}

// load reads blocks of keys and a value twice: to count each group's values, and to put them in their places.
func (g *groupedRanks) load(ctx context.Context, blocks []spill.Block, keys int) error {
	g.table, g.starts = newGroupTable(keys, nil), make([]int, 2)
	var numbers [][]int32
	var flat vector.Vector
	err := eachBlock(ctx, blocks, func(rows *vector.Batch) error {
		ids, v := make([]int32, rows.Len), rows.Columns[keys]
		copy(ids, g.table.number(rows.Columns[:keys], rows.Len))
		numbers, g.starts = append(numbers, ids), append(g.starts, make([]int, g.table.len()+2-len(g.starts))...)
		counts := g.starts[2:]
		for _, id := range ids {
			counts[id]++
		}
		for i, null := range v.Nulls {
			counts[ids[i]] -= vector.Bit(null)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for i := 2; i < len(g.starts); i++ {
		g.starts[i] += g.starts[i-1]
	}
	g.ranks, g.starts = make([]int64, g.starts[len(g.starts)-1]), g.starts[:len(g.starts)-1]
	return eachBlock(ctx, blocks, func(rows *vector.Batch) error {
		v, next := rows.Columns[keys].Flat(&flat), g.starts[1:]
		values := vector.Values[float64](v)
		for i, id := range numbers[0] {
			if !v.IsNull(i) {
				g.ranks[next[id]] = types.FloatKeyRank(values[i])
				next[id]++
			}
		}
		numbers = numbers[1:]
		return nil
	})
}

// percentiles returns the keys of the groups from up to to, and a column for each call.
func (g *groupedRanks) percentiles(calls []aggregate.Call, from, to int) *vector.Batch {
	batch := new(vector.Batch)
	batch.View(&vector.Batch{Columns: g.table.groups.Keys()}, from, to)
	for c, result := range vector.NewVectors(len(calls)) {
		result.Reset(vector.Float64, to-from)
		for i := range to - from {
			if ranks := g.ranks[g.starts[from+i]:g.starts[from+i+1]]; len(ranks) > 0 {
				vector.Values[float64](result)[i] = calls[c].Select(ranks)
			} else {
				result.OwnNulls()[i] = true
			}
		}
		batch.Columns = append(batch.Columns, result)
	}
	return batch
}

// ranking returns a window that adds to each value its position in its group, the group's count, and the next value.
func (p percentileStage) ranking() *plan.Window {
	var columns []plan.Column
	for i, t := range append(slices.Clone(p.types), types.Of(types.BigInt), types.Of(types.BigInt), types.Of(types.Double)) {
		columns = append(columns, plan.Column{ID: expr.ColumnID(i + 1), Type: t})
	}
	input, added := columns[:len(p.types)], columns[len(p.types):]
	value := input[len(input)-1]
	call := func(i int, name string, args ...*expr.Expr) plan.WindowCall {
		whole := plan.Frame{End: plan.Bound{Kind: plan.UnboundedFollowing}}
		return plan.WindowCall{AggregateCall: plan.AggregateCall{Column: added[i], Function: name, Args: args}, Frame: whole}
	}
	return &plan.Window{
		Input: &plan.Values{Output: input}, Partition: input[:len(input)-1], Order: []plan.SortKey{{Column: value}},
		Calls: []plan.WindowCall{call(0, "row_number"), call(1, "count", value.Ref()), call(2, "lead", value.Ref())},
	}
}

// locating returns a sink for the rows of a ranking. It passes on their keys and a column for each call, which is NULL
// but in the row where the call's percentile lies.
func (a *aggregating) locating(calls []aggregate.Call, out sink) sink {
	results := make([][]*vector.Vector, a.Settings.Threads)
	return func(ctx context.Context, worker int, ranked *vector.Batch) error {
		if results[worker] == nil {
			results[worker] = vector.NewVectors(len(calls))
		}
		rest := ranked.Columns[len(a.keys):]
		values, numbers, counts, next := rest[0], vector.Values[int64](rest[1]), vector.Values[int64](rest[2]), rest[3]
		for c, result := range results[worker] {
			result.Reset(vector.Float64, ranked.Len)
			nulls := result.OwnNulls()
			for i, count := range counts {
				below, share := calls[c].Locate(int(count))
				if nulls[i] = count == 0 || int64(below+1) != numbers[i]; !nulls[i] {
					vector.Values[float64](result)[i] = aggregate.Interpolate(values.FloatAt(i), next.FloatAt(i), share)
				}
			}
		}
		return out(ctx, worker, &vector.Batch{Columns: slices.Concat(ranked.Columns[:len(a.keys)], results[worker]), Len: ranked.Len})
	}
}
