package scan

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/predicate"
)

// Scan is a running read. Its callers bring the goroutines, with a [Reader] each; it starts some only to read ahead.
type Scan struct {
	plan    *Plan
	request Request
	ctx     context.Context
	cancel  context.CancelFunc

	conjuncts []predicate.Predicate // Of the plan's predicate, and last, for stored rows, the one that drops retractions.
	fields    []int                 // All that are read.
	slots     map[int]int           // Where each stands among them.
	queue     queue
	producers producers // Of derived rows.

	begin       sync.Once
	mergeKeys   predicate.Predicate // What the runtime filters that came in time say; see [Scan.awaitFilters].
	liveBuckets liveBuckets
	// Windows of rows that were filtered, and those in which a row survived.
	windows, hits atomic.Int64

	mu      sync.Mutex
	readers []*Reader
}

// Start waits for nothing: the first [Reader.Next] waits for the runtime filters. The scan must be closed.
func (p *Plan) Start(ctx context.Context, request Request) (*Scan, error) {
	s := &Scan{plan: p, request: request, slots: map[int]int{}}
	s.conjuncts = slices.Clip(p.predicate.Conjuncts())
	s.need(p.predicate.Columns()...)
	for _, live := range request.Live {
		s.need(live.Field)
	}
	for _, condition := range request.Conditions {
		s.need(condition.Fields...)
	}
	if p.derived == nil {
		s.conjuncts = append(s.conjuncts, predicate.In(datafile.Kind, p.table.kinds()))
		s.need(datafile.Kind)
	}
	s.need(request.Fields...)
	if err := p.table.checkFields(s.fields); err != nil {
		return nil, err
	}
	if err := s.checkFolds(); err != nil {
		return nil, err
	}
	s.ctx, s.cancel = context.WithCancel(ctx)
	if s.queue.fill(s); p.derived != nil {
		return s.startDerived()
	}
	return s, nil
}

func (s *Scan) startDerived() (_ *Scan, err error) {
	unfiltered := s.request
	unfiltered.Fields, unfiltered.Conditions, unfiltered.Live, unfiltered.Order = s.fields, nil, nil, nil
	if s.producers, err = s.plan.derived.start(s.ctx, unfiltered); err != nil {
		s.cancel()
		return nil, err
	}
	return s, nil
}

func (s *Scan) need(fields ...int) {
	for _, field := range fields {
		if _, known := s.slots[field]; field != RowID && !known {
			s.slots[field], s.fields = len(s.fields), append(s.fields, field)
		}
	}
}

func (s *Scan) wantsBucket(bucket int) bool {
	if s.request.Buckets == nil {
		return true
	}
	wanted := s.request.Buckets(bucket)
	if s.plan.tally.limited.Store(true); wanted {
		s.plan.tally.asked.LoadOrStore(bucket, nil)
	}
	return wanted
}

// Close frees all that the scan holds. No Next may be running.
func (s *Scan) Close() {
	s.cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, reader := range s.readers {
		reader.close()
	}
	s.readers = nil
	if s.queue.close(); s.producers != nil {
		s.producers.Close()
	}
}

// awaitFilters gives the runtime filters time to arrive. Those that do also limit the keys that are merged.
func (s *Scan) awaitFilters() {
	deadline := time.Now().Add(s.request.Wait)
	for _, live := range s.request.Live {
		if !live.Threshold && len(s.plan.files) > 0 {
			live.Slot.Await(s.ctx, deadline)
		}
	}
	if s.plan.pruning {
		s.mergeKeys = s.runtimePredicate(s.published())
	}
}

// mayStopEarly reports whether reading far ahead is likely to be wasted.
func (s *Scan) mayStopEarly() bool { return s.request.Limit > 0 || s.request.Order != nil }
