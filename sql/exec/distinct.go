package exec

import (
	"context"
	"sync"

	"github.com/tarnlake/tarn/internal/hashtable"
	"github.com/tarnlake/tarn/internal/vector"
)

// eagerBytesPerGroup is a generous guess, since eagerDistinct cannot spill.
const eagerBytesPerGroup = 1 << 10

// eagerDistinct pushes each group as soon as it is first met, so that a LIMIT above can stop the input.
type eagerDistinct struct{ *aggregateOperator }

func (a eagerDistinct) run(ctx context.Context, _ demand, out sink) error {
	type seen struct {
		hashtable.Groups
		keys, fresh vector.Batch
	}
	add := func(s *seen, keys *vector.Batch) *vector.Batch {
		before := s.Len()
		s.Intern(keys.Columns, keys.Len)
		s.fresh.View(&vector.Batch{Columns: s.Keys()}, before, s.Len())
		return &s.fresh
	}
	var mu sync.Mutex
	var all seen
	own, account := make([]seen, a.Settings.Threads), a.account(groupingPurpose)
	defer account.Release()
	return a.input.run(ctx, demand{}, a.values.before(func(ctx context.Context, worker int, values *vector.Batch) error {
		// A worker's own table keeps it off the lock once its groups start to repeat.
		fresh := add(&own[worker], pick(&own[worker].keys, values, a.keys))
		if fresh.Len == 0 {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		fresh = add(&all, fresh)
		if err := account.Hold(all.Size() * int64(1+len(own))); err != nil || fresh.Len == 0 {
			return err
		}
		return out(ctx, worker, fresh)
	}))
}
