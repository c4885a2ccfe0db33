package commit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/tarnlake/tarn/snapshot"
)

// retryPolicy waits a random time below a limit that doubles, so that rivals spread out.
type retryPolicy struct {
	retries                   int
	minWait, maxWait, timeout time.Duration
}

// retryPolicyOf has defaults with more and shorter waits than Java's, under which the unluckiest of many writers
// would sleep longest and then give up.
func retryPolicyOf(options snapshot.Options) retryPolicy {
	return retryPolicy{
		retries: options.Int("commit.max-retries", 200),
		minWait: options.Duration("commit.min-retry-wait", 10*time.Millisecond),
		maxWait: options.Duration("commit.max-retry-wait", time.Second),
		timeout: options.Duration("commit.timeout", math.MaxInt64),
	}
}

func (p retryPolicy) wait(ctx context.Context, retries int) error {
	limit := min(float64(p.minWait)*math.Exp2(float64(min(retries, 62))), float64(p.maxWait))
	return sleep(ctx, time.Duration(rand.Float64()*limit))
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Replan calls planAndCommit again after each [ErrConflict], as often as the table's options allow retries.
func Replan(ctx context.Context, options snapshot.Options, planAndCommit func() error) error {
	policy, start := retryPolicyOf(options), time.Now()
	for retries := 0; ; retries++ {
		began := time.Now()
		err := planAndCommit()
		if !errors.Is(err, ErrConflict) {
			return err
		}
		if retries >= policy.retries || time.Since(start) > policy.timeout {
			return fmt.Errorf("%w (planned %d times)", err, retries+1)
		}
		// Rivals get out of each other's way only if they wait about as long as they work.
		policy.minWait = max(policy.minWait, time.Since(began))
		if err := policy.wait(ctx, retries); err != nil {
			return err
		}
	}
}
