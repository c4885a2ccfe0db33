package predicate

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tarnlake/tarn/internal/vector"
)

// SelectFunc returns the rows of a vector that pass a test, in order. They are valid until the next call.
type SelectFunc func(*vector.Vector) []int32

// Live is a filter on one column that a running query has worked out: a join's keys, or a TopK's threshold.
// The rows that it rejects cannot change the answer, so a scan may apply it or not.
type Live struct {
	Domain Domain
	// Members, if set, makes one goroutine's test, which stands in for Domain on rows. It must not fail.
	Members func() SelectFunc
}

// Selector returns one goroutine's test of rows.
func (l *Live) Selector() SelectFunc {
	if l.Members != nil {
		return l.Members()
	}
	return NewSelector(l.Domain).Select
}

// Slot carries a live filter to the scans that apply it.
type Slot struct {
	current atomic.Pointer[Live]
	filled  chan struct{}
	once    sync.Once
}

// NewSlot returns an empty slot.
func NewSlot() *Slot { return &Slot{filled: make(chan struct{})} }

// Publish replaces the slot's filter. Nil says that none is coming.
func (s *Slot) Publish(filter *Live) {
	s.current.Store(filter)
	s.once.Do(func() { close(s.filled) })
}

// Load returns the latest filter, or nil.
func (s *Slot) Load() *Live { return s.current.Load() }

// Await waits until something is published, but not past the deadline.
func (s *Slot) Await(ctx context.Context, deadline time.Time) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	select {
	case <-s.filled:
	case <-ctx.Done():
	}
}
