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

// percentileBytesPerValue is about what the states of exact percentiles need at their peak.
const percentileBytesPerValue = 48

// percentileStage is the exact percentiles of one argument. Their states hold all values of a group, so the values
// are stored first. If they turn out too many for memory they are sorted, and another stage takes just the results.
type percentileStage struct {
	values       []int // The keys and then the argument.
	types        []types.Type
	stage, spare int
}

func isExactPercentile(call aggregate.Call) bool {
	return !call.Distinct && (call.Function == "median" || call.Function == "percentile")
}

// addPercentile returns the stage of a call.
func (a *aggregation) addPercentile(call aggregate.Call, values *exprList) int {
	read := append(slices.Clone(a.keys), call.Args[0])
	at := slices.IndexFunc(a.percentiles, func(p percentileStage) bool { return slices.Equal(p.values, read) })
	if at < 0 {
		p := percentileStage{values: read, stage: len(a.stages), spare: len(a.stages) + 1}
		for _, value := range read {
			p.types = append(p.types, values.exprs[value].Type)
		}
		at, a.percentiles, a.stages = len(a.percentiles), append(a.percentiles, p), append(a.stages, nil, nil)
	}
	p := a.percentiles[at]
	result := aggregate.Call{Function: "max", Args: []int{len(a.keys) + len(a.stages[p.spare])}, Types: call.Types, Result: call.Result}
	call.Args = []int{len(a.keys)}
	a.stages[p.stage], a.stages[p.spare] = append(a.stages[p.stage], call), append(a.stages[p.spare], result)
	return p.stage
}

// feedPercentiles feeds one of p's stages with the stored values. It returns the sink that the groups must go to.
func (a *aggregating) feedPercentiles(ctx context.Context, p percentileStage, store *spill.Store, out sink) (sink, error) {
	defer store.Reset()
	blocks := store.Blocks()
	replay := func(in sink) error { return a.replay(ctx, a.node, blocks, in) }
	if rows, _ := spill.Measure(blocks); percentileBytesPerValue*rows <= a.space.Room() {
		return out, replay(a.into(p.stage))
	}
	first, count := a.firstOutput(p.stage), len(a.stages[p.stage])
	fromSpare := func(ctx context.Context, worker int, groups *vector.Batch) error {
		copy(groups.Columns[first:first+count], groups.Columns[first+count:])
		return out(ctx, worker, groups)
	}
	return fromSpare, a.newSortedWindow(p.ranking()).runOn(ctx, replay, a.locating(a.stages[p.stage], a.into(p.spare)))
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
