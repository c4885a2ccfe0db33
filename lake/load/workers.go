package load

import (
	"context"
	"iter"
	"math"
	"sync"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/vector"
)

// task is the work on one piece of a file. Once given, it is run, so it may hold resources.
type task func(*worker) error

// tasks come in the order of the rows, and end after an error.
type tasks = iter.Seq2[task, error]

// worker holds the memory that one goroutine's tasks use in turn.
type worker struct {
	id         int
	place      int64 // Of the next row, for the writer.
	block      block
	batch      vector.Batch
	converters []converter // By column of the table.
}

// perform runs the tasks of all sources. Of several errors it returns the one that is first in the files.
func (l *loader) perform(ctx context.Context, stage Stage, tasksOf func(source) tasks) error {
	l.Progress.begin(stage)
	type numbered struct {
		task
		number int64
	}
	var (
		queue   = make(chan numbered, 1)
		failure earliest
		group   sync.WaitGroup
	)
	failure.number.Store(math.MaxInt64)
	for id := range l.Means.Threads {
		group.Go(func() {
			w := &worker{id: id}
			for next := range queue {
				w.place = next.number << 32
				failure.note(next.number, guarded(func() error { return next.task(w) }))
			}
		})
	}
	var number int64
	err := guarded(func() error {
		for _, s := range l.sources {
			for next, err := range tasksOf(s) {
				if err != nil {
					return err
				}
				queue <- numbered{next, number}
				if number++; ctx.Err() != nil || failure.number.Load() < number {
					return nil
				}
			}
		}
		return nil
	})
	failure.note(number, err)
	close(queue)
	group.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return failure.err
}

func guarded(work func() error) (err error) {
	defer fault.Recover(&err)
	return work()
}

// earliest keeps the error of the task with the lowest number.
type earliest struct {
	mutex  sync.Mutex
	number atomic.Int64
	err    error
}

func (e *earliest) note(number int64, err error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if err != nil && number < e.number.Load() {
		e.number.Store(number)
		e.err = err
	}
}
