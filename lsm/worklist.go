package lsm

import (
	"context"
	"sync"

	"github.com/tarnlake/tarn/internal/rowset"
)

const none = -1

// slice is a piece of a merge: some rows of a file of the largest run, and in the other runs all keys since the
// slice before. The last slice also takes what lies beyond.
type slice struct {
	file int
	rows rowset.Set
}

// worklist hands out slices so that each goroutine goes on where it stopped, with its pages still decoded.
type worklist struct {
	slices []slice
	done   chan struct{}

	mu         sync.Mutex
	claimed    []bool
	unfinished int
	err        error
}

func newWorklist(slices []slice) *worklist {
	l := &worklist{slices: slices, done: make(chan struct{}), claimed: make([]bool, len(slices)), unfinished: len(slices)}
	if len(slices) == 0 {
		close(l.done)
	}
	return l
}

// claim returns the slice after previous if that is free, or else the middle of the longest free stretch.
func (l *worklist) claim(previous int) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := previous + 1
	if l.unfinished == 0 {
		return none
	}
	if next == len(l.claimed) || l.claimed[next] {
		next = none
		for i, free, longest := 0, 0, 0; i < len(l.claimed); i++ {
			if free++; l.claimed[i] {
				free = 0
			} else if free > longest {
				next, longest = i-(free-1)/2, free
			}
		}
	}
	if next != none {
		l.claimed[next] = true
	}
	return next
}

// finish records the outcome of a slice. An error ends the work.
func (l *worklist) finish(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unfinished == 0 {
		return
	}
	if l.unfinished--; err != nil {
		l.unfinished, l.err = 0, err
	}
	if l.unfinished == 0 {
		close(l.done)
	}
}

func (l *worklist) wait(ctx context.Context) error {
	select {
	case <-l.done:
		return l.err
	case <-ctx.Done():
		return ctx.Err()
	}
}
