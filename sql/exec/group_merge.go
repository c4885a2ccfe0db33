package exec

import (
	"context"
	"time"

	"github.com/tarnlake/tarn/internal/schedule"
	"github.com/tarnlake/tarn/internal/spill"
	"github.com/tarnlake/tarn/internal/vector"
)

const (
	// serialMergeGroups is the most groups that one worker merges alone.
	serialMergeGroups = 1 << 13
	groupSplitParts   = 16
)

// finish pushes every group: its keys, and then the values of each stage.
func (g *grouping) finish(ctx context.Context, out sink) error {
	if g.keys == 0 {
		_, _ = g.workers.of(0)
	} else if g.ordered != nil {
		if err := g.finishOrdered(ctx, out); err != nil {
			return err
		}
	}
	workers, groups := g.workers.made(), 0
	for _, w := range workers {
		groups += w.table.len()
	}
	fewGroups := groups <= serialMergeGroups && g.space.Held() < g.space.Room()/2
	if g.keys == 0 || !g.flushed.Load() && (len(workers) <= 1 || fewGroups) {
		return g.finishAlone(ctx, workers, out)
	}
	err := g.spread(ctx, g.node, len(workers), func(_ context.Context, _, i int) error {
		defer g.renew(workers[i])
		_, err := g.flush(workers[i])
		return err
	})
	if err == nil && (g.space.Spilled() > 0 || g.space.Crowded()) {
		err = g.spread(ctx, g.node, len(g.partitions), func(_ context.Context, _, i int) error {
			if err := g.evict(&g.partitions[i]); err != nil {
				return err
			}
			return g.partitions[i].pending.Spill()
		})
	}
	if err != nil {
		return err
	}
	return g.spread(ctx, g.node, len(g.partitions), func(ctx context.Context, worker, i int) error {
		p := &g.partitions[i]
		w, _ := g.workers.of(worker)
		if p.table != nil {
			g.space.Resize(&w.table.held, 0)
			w.table, p.table = p.table, nil
		}
		defer p.pending.Reset()
		return g.merge(ctx, worker, p.pending.Blocks(), 1, out)
	})
}

func (g *grouping) finishAlone(ctx context.Context, workers []*groupWorker, out sink) error {
	if len(workers) == 0 {
		return nil
	}
	defer g.Profile.spent(g.node, time.Now())
	for _, w := range workers[1:] {
		if w.table.len() == 0 {
			continue
		}
		if err := workers[0].table.absorb(w.table.partial(vector.Sequence(nil, 0, w.table.len()))); err != nil {
			return err
		}
		g.renew(w)
	}
	return g.emit(ctx, workers[0].table, 0, out)
}

// merge adds partial groups, which were split level times, to a worker's table. It pushes the table and empties it.
func (g *grouping) merge(ctx context.Context, worker int, blocks []spill.Block, level int, out sink) error {
	w, _ := g.workers.of(worker)
	for i, block := range blocks {
		partial, err := w.reader.Read(block)
		if err == nil {
			err = w.table.absorb(partial)
		}
		switch {
		case err != nil:
		case !g.outgrown(w.table) || i == len(blocks)-1:
			err = schedule.Yield(ctx)
		case w.table.len() > 1 && level < routerLevels:
			return g.split(ctx, worker, blocks[i+1:], level, out)
		default:
			err = g.pin(w)
		}
		if err != nil {
			return err
		}
		w.pinned.Release()
	}
	err := g.emit(ctx, w.table, worker, out)
	if w.table.reset(); g.outgrown(w.table) {
		g.renew(w)
	}
	return err
}

// split is [grouping.merge] for more groups than fit in memory.
func (g *grouping) split(ctx context.Context, worker int, blocks []spill.Block, level int, out sink) error {
	w, _ := g.workers.of(worker)
	file, parts := spill.NewFile(g.space.Share), make([][]spill.Block, groupSplitParts)
	defer file.Close()
	route := router{level: level}
	flush := func() error {
		defer g.renew(w)
		route.byHash(w.table.groups.Keys(), w.table.len(), len(parts))
		return route.each(len(parts), 0, func(part int, groups []int32) error {
			block, err := file.Write(w.table.partial(groups))
			parts[part] = append(parts[part], block)
			return err
		})
	}
	if err := flush(); err != nil {
		return err
	}
	err := eachBlock(ctx, blocks, func(partial *vector.Batch) error {
		w.table.appends = true
		if err := w.table.absorb(partial); err != nil || w.table.len() < firstFlushGroups && !g.outgrown(w.table) {
			return err
		}
		return flush()
	})
	if err == nil && w.table.len() > 0 {
		err = flush()
	}
	for part := 0; part < len(parts) && err == nil; part++ {
		err = g.merge(ctx, worker, parts[part], level+1, out)
	}
	return err
}

func (g *grouping) emit(ctx context.Context, table *groupTable, worker int, out sink) error {
	return table.emit(ctx, g.Settings.BatchSize, func(batch *vector.Batch) error { return out(ctx, worker, batch) })
}
