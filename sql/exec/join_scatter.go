package exec

import (
	"github.com/tarnlake/tarn/internal/spill"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/plan"
)

const (
	fanOut = 32
	// vaguePart has the rows whose side of an IN is NULL, which concern rows of any hash.
	vaguePart = fanOut
)

// scatter writes one input of a join to a file, in parts by the hash of its keys.
type scatter struct {
	keys    []int
	hasIn   bool
	stores  []*spill.Store
	workers perWorker[scatterer]
	parts   [][]spill.Block // Once finished.
}

type scatterer struct {
	router      router
	keys, piece vector.Batch
}

// newScatter is for rows that were split level times before.
func (j *joinOperator) newScatter(file *spill.File, keys []int, level int) *scatter {
	s := &scatter{keys: keys, hasIn: j.node.In != nil, stores: make([]*spill.Store, fanOut+1)}
	for i := range s.stores {
		s.stores[i] = spill.NewEagerStore(file)
	}
	s.workers = newPerWorker(j.execution, func(w *scatterer) error {
		w.router.level = level
		return nil
	})
	return s
}

func (s *scatter) add(worker int, batch *vector.Batch) error {
	if len(s.keys) == 0 {
		return s.stores[0].Add(batch)
	}
	w, _ := s.workers.of(worker)
	keys := pick(&w.keys, batch, s.keys).Columns
	if w.router.byHash(keys, batch.Len, fanOut); s.hasIn {
		for row, null := range keys[len(keys)-1].Nulls {
			if null {
				w.router.homes[row] = vaguePart
			}
		}
	}
	return w.router.each(len(s.stores), worker*fanOut/len(s.workers.states), func(part int, rows []int32) error {
		return s.stores[part].Add(take(&w.piece, batch, rows))
	})
}

func (s *scatter) finish() error {
	for _, store := range s.stores {
		if err := store.Spill(); err != nil {
			return err
		}
		s.parts = append(s.parts, store.Blocks())
	}
	clear(s.workers.states)
	return nil
}

// probeSpill takes the left input of a join whose table is on disk. If operators above look at the buckets of its
// rows, those become one more column.
type probeSpill struct {
	*scatter
	file    *spill.File
	source  *scanOperator
	workers perWorker[bucketed]
}

type bucketed struct {
	buckets vector.Vector
	batch   vector.Batch
}

// bucketSource returns the scan whose buckets the join's rows must go on arriving in, or nil.
func (j *joinOperator) bucketSource() *scanOperator {
	if source := j.scans[plan.Source(j.node)]; source != nil && source.routes {
		return source
	}
	return nil
}

func (j *joinOperator) newProbeSpill() *probeSpill {
	file := spill.NewFile(j.space.Share)
	return &probeSpill{
		j.newScatter(file, j.leftKeys, 0), file, j.bucketSource(), newPerWorker(j.execution, func(*bucketed) error { return nil }),
	}
}

func (s *probeSpill) add(worker int, batch *vector.Batch) error {
	if s.source == nil {
		return s.scatter.add(worker, batch)
	}
	w, _ := s.workers.of(worker)
	w.buckets.Reset(vector.Int32, batch.Len)
	vector.Fill(vector.Values[int32](&w.buckets), int32(s.source.buckets[worker]))
	w.batch = vector.Batch{Columns: append(append(w.batch.Columns[:0], batch.Columns...), &w.buckets), Len: batch.Len}
	return s.scatter.add(worker, &w.batch)
}
