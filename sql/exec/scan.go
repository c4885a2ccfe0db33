package exec

import (
	"context"
	"slices"
	"time"

	"github.com/tarnlake/tarn/internal/schedule"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// serialReadLimit is the largest LIMIT that one worker reads alone, if no rows are filtered out.
const serialReadLimit = 10000

type scanOperator struct {
	*execution
	node    *plan.Scan
	files   fileList
	buckets []int // Of the batch that each worker is pushing.
	routes  bool  // Whether an operator above looks at buckets.
}

func (e *execution) newScan(node *plan.Scan) *scanOperator {
	for _, live := range node.Live {
		e.slot(live.Slot)
	}
	e.scans[node] = &scanOperator{execution: e, node: node, files: e.files[node.Files], buckets: make([]int, e.Settings.Threads)}
	return e.scans[node]
}

// routingScan returns the scan in whose buckets the rows of a compiled node arrive, and has those kept track of.
func (e *execution) routingScan(node plan.Node) *scanOperator {
	source := e.scans[plan.Source(node)]
	source.routes = true
	return source
}

func (s *scanOperator) run(ctx context.Context, d demand, out sink) error {
	if err := d.await(ctx); err != nil {
		return err
	}
	if err := schedule.Admit(ctx, s.node.Limit == 0 && !s.prunes() && s.files.Rows() > schedule.FewRows); err != nil {
		return err
	}
	request := s.request(d)
	// Cancelling the scan's context is what stops the other readers when one worker's push fails.
	ctx, cancel := context.WithCancel(s.sharingPages(ctx))
	defer cancel()
	newReader, stop, err := s.files.start(ctx, request)
	if err != nil {
		return err
	}
	defer stop()
	var failure firstError
	err = s.spread(ctx, s.node, request.Threads, func(_ context.Context, worker, _ int) error {
		if failure.note(guarded(func() error { return s.read(ctx, worker, newReader(), out) })) != nil {
			cancel()
		}
		return nil
	})
	_ = failure.note(err)
	return failure.get()
}

func (s *scanOperator) read(ctx context.Context, worker int, r reader, out sink) error {
	for {
		batch, err := r.Next()
		if batch == nil || err != nil {
			return err
		}
		if err := schedule.Checkpoint(ctx, batch.Len); err != nil {
			return err
		}
		s.buckets[worker] = r.Bucket()
		if err := out(ctx, worker, batch); err != nil {
			return err
		}
	}
}

func (s *scanOperator) request(d demand) scan.Request {
	node, settings := s.node, s.Settings
	request := scan.Request{
		Fields: fieldsOf(node.Read[:len(node.Read)-node.Hidden]),
		Wait:   s.filterWait(), Limit: node.Limit,
		Threads: settings.Threads, BatchSize: settings.BatchSize, Budget: s.Budget,
		WithoutIndexes: !settings.FileIndexes, WithoutLookup: !settings.MergeLookup,
	}
	for _, filter := range node.Filters {
		request.Conditions = append(request.Conditions, s.condition(filter))
	}
	for _, live := range node.Live {
		filter := scan.LiveFilter{Slot: d.slots[live.Slot], Field: live.Field, Threshold: s.thresholds[live.Slot]}
		if filter.Slot == nil {
			filter.Slot = s.slots[live.Slot]
		}
		request.Live = append(request.Live, filter)
	}
	if order := node.Order; order != nil {
		request.Order = &scan.Order{
			Fields: order.Fields, Descending: order.Descending, NullsFirst: order.NullsFirst, Rows: order.Rows,
		}
	}
	if len(d.buckets) > 0 {
		request.Buckets = d.wants
	}
	if node.Limit > 0 && node.Limit <= serialReadLimit && len(node.Filters)+len(node.PartitionFilters) == 0 && !s.prunes() {
		request.Threads = 1
	}
	request.Threads = s.files.readers(request)
	return request
}

// prunes reports whether the scan may skip pages.
func (s *scanOperator) prunes() bool { return len(s.node.Live) > 0 || !s.node.Pruning.IsTrue() }

// filterWait grows with the rows that starting without the runtime filters would waste.
func (s *scanOperator) filterWait() time.Duration {
	const rowsPerWait = 1_000_000
	wait, times := s.Settings.RuntimeFilterWait, 1+s.files.Rows()/rowsPerWait
	return max(wait, time.Duration(min(int64(wait), int64(time.Hour)/times)*times))
}

func (s *scanOperator) condition(filter *expr.Expr) scan.Condition {
	columns := filter.Columns()
	condition := scan.Condition{CanFail: filter.CanFail()}
	for _, id := range columns {
		at := slices.IndexFunc(s.node.Read, func(column plan.ScanColumn) bool { return column.ID == id })
		condition.Fields = append(condition.Fields, s.node.Read[at].Field)
	}
	condition.New = func() (func(*vector.Batch) ([]int32, error), error) {
		compiled, err := expr.CompileFilter(s.Env, filter, columns)
		return compiled.Select, err
	}
	return condition
}

func fieldsOf(columns []plan.ScanColumn) []int {
	fields := make([]int, len(columns))
	for i, column := range columns {
		if fields[i] = column.Field; column.Field == plan.RowID {
			fields[i] = scan.RowID
		}
	}
	return fields
}
