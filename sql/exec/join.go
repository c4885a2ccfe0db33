package exec

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

const (
	// maxJoinPartitions keeps the pieces of a batch from getting too small.
	maxJoinPartitions = 32
	// minWaveRows is the fewest rows per worker that pay for starting the scans of a wave.
	minWaveRows  = 1 << 16
	minScanBytes = 8 << 20
)

type joinOperator struct {
	*execution
	node        *plan.Join
	left, right operator

	// What is used of each input, and where its keys are among that. The comparison of an IN is the last key.
	carried, stored     evaluation
	leftKeys, rightKeys []int
	output              []joinColumn
	tested              []joinColumn // What the condition reads.
	testedLayout        layout

	space               *spillSpace
	leftScan, rightScan *scanOperator // Those whose buckets route rows, if any.
	probers             perWorker[prober]
	shared              *build // Unless the join is colocated.
}

// build is a table that is being built.
type build struct {
	table *joinTable
	err   error
	done  chan struct{}
}

func (e *execution) newJoin(node *plan.Join) operator {
	j := &joinOperator{execution: e, node: node, left: e.compile(node.Left, node), right: e.compile(node.Right, node)}
	j.locateColumns()
	j.probers, j.space = newPerWorker(e, j.prepareProber), e.newSpillSpace(node, joinPurpose)
	e.atEnd(j.space.close)
	for _, filter := range node.Filters {
		e.slot(filter.Slot)
	}
	if node.Strategy == plan.Colocate || node.Strategy == plan.BucketShuffle {
		j.leftScan = e.routingScan(node.Left)
	}
	if node.Strategy == plan.Colocate {
		j.rightScan = e.routingScan(node.Right)
	}
	return j
}

func (j *joinOperator) locateColumns() {
	var carried, stored exprList
	node, keys := j.node, j.node.Keys
	if node.In != nil {
		keys = append(slices.Clip(keys), *node.In)
	}
	for _, key := range keys {
		j.leftKeys, j.rightKeys = append(j.leftKeys, carried.add(key.Left)), append(j.rightKeys, stored.add(key.Right))
	}
	left, inputs := layoutOf(node.Left), slices.Concat(node.Left.Columns(), node.Right.Columns())
	locate := func(id expr.ColumnID) joinColumn {
		switch at := slices.IndexFunc(inputs, func(column plan.Column) bool { return column.ID == id }); {
		case node.Kind == plan.LeftMark && id == node.Mark.ID:
			return joinColumn{origin: fromMark}
		case at < len(left):
			return joinColumn{inputs[at].Type, fromLeft, carried.add(inputs[at].Ref())}
		default:
			return joinColumn{inputs[at].Type, fromRight, stored.add(inputs[at].Ref())}
		}
	}
	for _, id := range layoutOf(node) {
		j.output = append(j.output, locate(id))
	}
	if node.Condition != nil {
		j.testedLayout = node.Condition.Columns()
	}
	for _, id := range j.testedLayout {
		j.tested = append(j.tested, locate(id))
	}
	j.carried, j.stored = j.newEvaluation(carried.exprs, left), j.newEvaluation(stored.exprs, layoutOf(node.Right))
}

func (j *joinOperator) run(ctx context.Context, d demand, out sink) error {
	if j.node.Strategy == plan.Colocate {
		return j.runWaves(ctx, d, out)
	}
	if j.shared == nil {
		j.startBuild()
	}
	b := j.shared
	err := j.probeAll(ctx, b, d, out)
	if err == nil && !d.repeats {
		j.shared = nil
		b.table.release()
	}
	return err
}

// startBuild builds the table for as long as the statement runs, since later waves of a join above may need it.
func (j *joinOperator) startBuild() {
	b := &build{table: j.newTable(j.node.Buckets.Count), done: make(chan struct{})}
	j.shared = b
	work := func() {
		defer close(b.done)
		b.err = guarded(func() error { return b.table.build(j.lifetime, demand{}, j.slots) })
	}
	// Under a small budget, the pages of many scans at once would leave no room.
	if scans := int64(len(j.scans)); j.Settings.Threads == 1 || scans > 2 && j.Budget.Limit() < scans*minScanBytes {
		work()
	} else {
		j.background.Go(work)
	}
}

// probeAll pushes the join of the left input with a table. The input starts at once, so that its own builds and
// aggregations run beside this one.
func (j *joinOperator) probeAll(ctx context.Context, b *build, d demand, out sink) error {
	noMatches := errors.New("the join's table is empty")
	ready := func(ctx context.Context) error {
		if !isClosed(b.done) {
			select {
			case <-b.done:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		if b.err == nil && b.table.isEmpty() && !j.node.Kind.KeepsLeft() {
			return noMatches
		}
		return b.err
	}
	if d = d.after(ready); j.leftScan != nil && !j.node.Kind.KeepsLeft() {
		d = d.only(b.table.hasBucket)
	}
	aside := j.newProbeSpill()
	defer aside.file.Close()
	probeLeft := func(ctx context.Context) error {
		return j.left.run(ctx, d, j.carried.before(func(ctx context.Context, worker int, batch *vector.Batch) error {
			if err := ready(ctx); err != nil {
				return err
			} else if b.table.spilled.Load() != nil {
				return aside.add(worker, batch)
			}
			return j.probe(ctx, b.table.partitions, worker, batch, out)
		}))
	}
	var err error
	if !isClosed(b.done) {
		jobs := [...]func(context.Context) error{probeLeft, ready}
		err = together(ctx, len(jobs), func(ctx context.Context, i int) error { return jobs[i](ctx) })
	} else if err = ready(ctx); err == nil {
		err = probeLeft(ctx)
	}
	if err != nil && !errors.Is(err, noMatches) {
		return err
	}
	if right := b.table.spilled.Load(); right != nil {
		err = j.joinSpilled(ctx, aside.scatter, right, out)
	} else {
		err = j.emitRight(ctx, b.table.partitions, out)
	}
	if err != nil {
		return err
	}
	return j.emitStrays(ctx, b.table.strays.Blocks(), out)
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// runWaves joins a few buckets at a time, so that only their rows are held.
func (j *joinOperator) runWaves(ctx context.Context, d demand, out sink) error {
	if err := d.await(ctx); err != nil {
		return err
	}
	count, size := j.node.Buckets.Count, j.waveSize()
	j.Profile.note(j.node, fmt.Sprintf("buckets per wave: %d", size))
	if d.repeats = d.repeats || size < count; d.repeats {
		for _, filter := range j.node.Filters {
			j.slots[filter.Slot].Publish(nil)
		}
	}
	b := &build{table: j.newTable(size), done: make(chan struct{})}
	close(b.done)
	defer b.table.release()
	for first := 0; first < count; first += size {
		wave := d.only(func(bucket int) bool { return bucket >= first && bucket < first+size })
		if !wantsAny(wave, first, min(first+size, count)) {
			continue
		}
		slots := j.slots
		if d.repeats {
			slots = map[int]*predicate.Slot{}
			for _, filter := range j.node.Filters {
				slots[filter.Slot] = predicate.NewSlot()
			}
			maps.Copy(slots, d.slots)
			wave.slots = slots
		}
		if err := b.table.build(ctx, demand{buckets: wave.buckets, repeats: d.repeats}, slots); err != nil {
			return err
		}
		if err := j.probeAll(ctx, b, wave, out); err != nil {
			return err
		}
	}
	return nil
}

func wantsAny(d demand, from, to int) bool {
	for bucket := from; bucket < to; bucket++ {
		if d.wants(bucket) {
			return true
		}
	}
	return false
}

// waveSize returns enough buckets to give each worker a table to build, and enough rows.
func (j *joinOperator) waveSize() int {
	count, threads := int64(j.node.Buckets.Count), int64(j.Settings.Threads)
	bucketRows := j.rightScan.files.Rows()/count + 1
	return int(min(count, threads*(minWaveRows/bucketRows+1)))
}
