package exec

import (
	"context"
	"slices"
	"sync"

	"github.com/tarnlake/tarn/internal/sorter"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/aggregate"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

const (
	windowPurpose = "the window"
	// rangesPerWorker evens out the work when partitions differ in size.
	rangesPerWorker = 4
)

// windowOperator sorts its input by partition and order, and has each worker walk through a range of partitions.
type windowOperator struct {
	*execution
	node  *plan.Window
	input operator

	values  evaluation // The input's columns, and then what else the calls read.
	passed  []int      // The positions of the input's columns.
	width   int        // The number of values.
	keys    []sorter.Key
	calls   []windowCall
	byPeers bool // Whether any call needs to know which rows tie.
}

// windowCall is a call with the positions of what it reads.
type windowCall struct {
	aggregate.Call
	frame       plan.Frame
	edges       [2]int // Of the frame's start and end, if they are values.
	ignoreNulls bool
}

func (e *execution) newWindow(node *plan.Window) operator {
	w := e.newSortedWindow(node)
	if !slices.ContainsFunc(node.Calls, w.needsOrder) {
		return e.newPartitionTotals(w)
	}
	return w
}

func (e *execution) newSortedWindow(node *plan.Window) *windowOperator {
	w, input := &windowOperator{execution: e, node: node, input: e.compile(node.Input, node)}, layoutOf(node.Input)
	var values exprList
	for _, column := range node.Input.Columns() {
		w.passed = append(w.passed, values.add(column.Ref()))
	}
	for _, column := range node.Partition {
		w.keys = append(w.keys, sorter.Key{Column: values.add(column.Ref())})
	}
	for _, key := range node.Order {
		w.keys = append(w.keys, sorter.Key{Column: values.add(key.Column.Ref()), Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	for _, planned := range node.Calls {
		call := newWindowCall(planned, &values)
		w.calls, w.byPeers = append(w.calls, call), w.byPeers || call.needsPeers()
	}
	w.width, w.values = len(values.exprs), e.newEvaluation(values.exprs, input)
	return w
}

func newWindowCall(planned plan.WindowCall, values *exprList) windowCall {
	if isShift(planned.Function) && len(planned.Args) == 3 && planned.Args[2].Op == expr.LiteralOp && planned.Args[2].Value.IsNull() {
		planned.Args = planned.Args[:2]
	}
	call := windowCall{Call: callOf(planned.AggregateCall, values), frame: planned.Frame, ignoreNulls: planned.IgnoreNulls}
	for i, bound := range [...]plan.Bound{call.frame.Start, call.frame.End} {
		if bound.Edge != nil {
			call.edges[i] = values.add(bound.Edge)
		}
	}
	if name := call.Function; name == "first_value" || name == "last_value" {
		call.ignoreNulls = call.ignoreNulls || slices.Contains(call.Constants, types.BoolValue(true))
	}
	return call
}

func (c *windowCall) needsPeers() bool {
	if isRanking(c.Function) {
		return c.Function != "row_number" && c.Function != "ntile"
	}
	return c.frame.Range && !isShift(c.Function)
}

// needsOrder reports whether a call is more than an aggregate of each whole partition.
func (w *windowOperator) needsOrder(call plan.WindowCall) bool {
	unordered := len(w.node.Order) == 0
	whole := call.Frame.Start.Kind == plan.UnboundedPreceding && call.Frame.End.Kind == plan.UnboundedFollowing
	return aggregate.IsWindow(call.Function) || !unordered && aggregate.IsOrdered(call.Function) ||
		!whole && (!unordered || !call.Frame.Range)
}

func (w *windowOperator) run(ctx context.Context, _ demand, out sink) error {
	return w.runOn(ctx, func(in sink) error { return w.input.run(ctx, demand{}, in) }, out)
}

// runOn takes the input's rows from feed.
func (w *windowOperator) runOn(ctx context.Context, feed func(sink) error, out sink) error {
	space := w.newSpillSpace(w.node, windowPurpose)
	defer space.close()
	if len(w.keys) == 0 {
		return w.walk(ctx, space, 0, out, func(add orderedSink) error { return feed(w.values.before(oneAtATime(add))) })
	}
	feedValues := func(in sink) error { return feed(w.keepingTop(w.values.before(in))) }
	if len(w.node.Partition) > 0 {
		feedValues = w.hashing(ctx, space, feedValues, out)
	}
	return w.sortAll(ctx, w.node, w.keys, nil, space.Share, feedValues, func(merge *sorter.Merge) error {
		if len(w.node.Partition) > 0 {
			return w.walkRanges(ctx, space, merge, out)
		}
		return w.walk(ctx, space, 0, out, func(add orderedSink) error { return w.inOrder(ctx, w.node, merge, space.Share, add) })
	})
}

func (w *windowOperator) walkRanges(ctx context.Context, space *spillSpace, merge *sorter.Merge, out sink) error {
	inner := merge.Divide(rangesPerWorker*w.Settings.Threads, len(w.node.Partition))
	bounds := slices.Concat([]sorter.Bound{{}}, inner, []sorter.Bound{{}})
	slicers, held := make([]sorter.Slicer, w.Settings.Threads), make([]int64, w.Settings.Threads)
	return w.spread(ctx, w.node, len(bounds)-1, func(ctx context.Context, worker, i int) error {
		return w.walk(ctx, space, worker, out, func(add orderedSink) error {
			return slicers[worker].Each(ctx, merge.Between(bounds[i], bounds[i+1]), func(rows *vector.Batch) error {
				space.Resize(&held[worker], slicers[worker].Size())
				return add(ctx, rows)
			})
		})
	})
}

// orderedSink takes rows in order, any number at a time.
type orderedSink = func(ctx context.Context, rows *vector.Batch) error

// walk pushes as one worker the results for the whole partitions that source gives.
func (w *windowOperator) walk(ctx context.Context, space *spillSpace, worker int, out sink, source func(orderedSink) error) error {
	walker := newWindowWalker(w, func(ctx context.Context, batch *vector.Batch) error { return out(ctx, worker, batch) })
	defer walker.release()
	cutter := &partitionCutter{windowOperator: w, open: space.newStore(), visit: walker.walk}
	defer cutter.open.Reset()
	if err := source(cutter.add); err != nil {
		return err
	}
	return cutter.closePartition(ctx)
}

func oneAtATime(visit orderedSink) sink {
	var mu sync.Mutex
	return func(ctx context.Context, _ int, batch *vector.Batch) error {
		mu.Lock()
		defer mu.Unlock()
		return visit(ctx, batch)
	}
}
