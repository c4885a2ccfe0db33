package sorter

import (
	"context"
	"runtime"
	"slices"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/vector"
)

const (
	// The bytes of a block bound the rows that one sample stands for, and so the memory of a slice.
	minBlockBytes = 16 << 10
	maxBlockBytes = 128 << 10
	// fanIn is how many spilled runs of one generation are merged into a longer one.
	fanIn           = 32
	worthCollecting = 32 << 20
)

// Spiller is a [Collector] that moves its runs to private files in the system's temporary folder when memory is short.
// Rows that tie come out in any order. It belongs to one goroutine, and must be closed.
type Spiller struct {
	collector *Collector
	threshold *Threshold
	share     *memory.Share
	hold      func(size int64) (fits bool)
	spilled   []*spilledRun

	blockBytes  int64
	rows, bytes int64 // Of all that was added, for the size of a row.
}

// NewSpiller returns one of some spillers that fill half of a writer's budget between them.
func NewSpiller(keys []Key, budget *memory.Budget, peers int) *Spiller {
	account, half := budget.Account("sorting"), budget.Limit()/2
	return &Spiller{
		collector: NewCollector(keys, nil), share: budget.Share("sorting"), blockBytes: maxBlockBytes,
		hold: func(size int64) bool {
			return account.Hold(size) == nil && (budget.Used() <= half || size < half/int64(2*peers))
		},
	}
}

// NewSharingSpiller returns one of some spillers that fill an operator's share between them. threshold may be nil.
func NewSharingSpiller(keys []Key, threshold *Threshold, share *memory.Share, peers int) *Spiller {
	var held int64
	return &Spiller{
		collector: NewCollector(keys, threshold), threshold: threshold, share: share,
		blockBytes: min(max(share.Room()/int64(4*sliceSamples*peers), minBlockBytes), maxBlockBytes),
		hold: func(size int64) bool {
			share.Resize(&held, size)
			return !share.Crowded() || size < share.Room()/int64(2*peers)
		},
	}
}

// Add copies a batch.
func (s *Spiller) Add(ctx context.Context, batch *vector.Batch) error {
	before := s.collector.Size()
	s.collector.Add(batch)
	size := s.collector.Size()
	s.rows, s.bytes = s.rows+int64(batch.Len), s.bytes+max(size-before, 0)
	if s.hold(size) {
		return nil
	}
	err := s.Spill(ctx)
	if size >= worthCollecting {
		runtime.GC() // Or the heap would grow to twice the budget before these rows' memory is used again.
	}
	return err
}

// Seal sorts the rows that are not yet in a run, which [MergeOf] would otherwise do for all spillers in turn.
func (s *Spiller) Seal() { s.collector.Finish() }

func (s *Spiller) step() int {
	return int(min(max(s.blockBytes*s.rows/max(s.bytes, 1), 1), sampleStep))
}

// Spill moves the rows that are in memory to a file.
func (s *Spiller) Spill(ctx context.Context) error {
	keys, runs := s.collector.keys, s.collector.Finish()
	if len(runs) == 0 {
		return nil
	}
	run, err := writeRun(ctx, s.share, newMerge(keys, runs, nil, s.step()), s.step())
	if err != nil {
		return err
	}
	s.collector, s.spilled = NewCollector(keys, s.threshold), append(s.spilled, run)
	s.hold(0)
	for first := len(s.spilled) - fanIn; first >= 0 && s.spilled[first].generation == run.generation; first = len(s.spilled) - fanIn {
		if run, err = writeRun(ctx, s.share, newMerge(keys, nil, s.spilled[first:], 0), s.step()); err != nil {
			return err
		}
		run.generation = s.spilled[first].generation + 1
		closeRuns(s.spilled[first:])
		s.spilled = append(s.spilled[:first], run)
	}
	return nil
}

// Spilled reports whether any rows are in files.
func (s *Spiller) Spilled() bool { return len(s.spilled) > 0 }

// Close frees the rows, and their files.
func (s *Spiller) Close() {
	closeRuns(s.spilled)
	s.collector, s.spilled = NewCollector(s.collector.keys, nil), nil
	s.hold(0)
}

// MergeOf plans the merge of at least one spiller's rows, for [Slicer.Each]. It is valid while they are unchanged.
func MergeOf(spillers ...*Spiller) *Merge {
	var runs []Run
	var spilled []*spilledRun
	step := sampleStep
	for _, s := range spillers {
		if runs, spilled = append(runs, s.collector.Finish()...), slices.Concat(spilled, s.spilled); s.rows > 0 {
			step = min(step, s.step())
		}
	}
	return newMerge(spillers[0].collector.keys, runs, spilled, step)
}
