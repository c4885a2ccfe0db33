package schedule

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tarnlake/tarn/internal/memory"
)

const (
	// parsedPart of the limit is for parsed statements, running or prepared.
	parsedPart = 4
	// A statement that does not fit in that looks again after each pause, that many times.
	parsedPause, parsedTries = 250 * time.Millisecond, 40
)

// parsed is the memory of parsed statements. Nothing closes those, so the collector tells when they are gone.
type parsed struct {
	bytes      atomic.Int64
	collecting sync.Mutex
}

// Parse calls parse once there is room for the bytes that its result will take, and counts them for as long as that lives.
func Parse[T any](ctx context.Context, s *Scheduler, bytes int64, parse func() (*T, error)) (*T, error) {
	if err := s.reserveParsed(ctx, bytes); err != nil {
		return nil, err
	}
	memory.HoldBesideQueries(bytes)
	statement, err := parse()
	if statement == nil {
		s.releaseParsed(bytes)
	} else {
		runtime.AddCleanup(statement, s.releaseParsed, bytes)
	}
	return statement, err
}

func (s *Scheduler) releaseParsed(bytes int64) {
	s.parsed.bytes.Add(-bytes)
	memory.HoldBesideQueries(-bytes)
}

// reserveParsed lets one statement overshoot the share, so that any that fits the limit can run.
func (s *Scheduler) reserveParsed(ctx context.Context, bytes int64) error {
	if bytes > s.limit {
		return fmt.Errorf("%w: the statement is too long to parse in %s; split it, or raise --memory", memory.ErrExceeded, memory.FormatSize(s.limit))
	}
	for try := 0; s.parsed.bytes.Add(bytes)-bytes > s.limit/parsedPart; try++ {
		if s.parsed.bytes.Add(-bytes); try == parsedTries {
			return fmt.Errorf("%w: parsed statements take a quarter of --memory; close prepared ones, or try again", memory.ErrExceeded)
		}
		if err := s.awaitCollection(ctx, try); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scheduler) awaitCollection(ctx context.Context, try int) error {
	s.waiting.Add(1)
	defer s.waiting.Add(-1)
	pause := parsedPause
	if s.parsed.collecting.TryLock() {
		defer s.parsed.collecting.Unlock()
		if runtime.GC(); try == 0 {
			pause = time.Millisecond // Enough for the cleanups, if there was garbage.
		}
	}
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
	return ctx.Err()
}
