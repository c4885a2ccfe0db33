package exec

import (
	"context"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/schedule"
	"github.com/tarnlake/tarn/internal/spill"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/plan"
)

// spillSpace is an operator's share of the budget, and the file for what exceeds it.
type spillSpace struct {
	*memory.Share
	file    *spill.File
	profile *Profile
	node    plan.Node
	noted   int64 // The spilled bytes that the profile has.
}

func (e *execution) newSpillSpace(node plan.Node, purpose string) *spillSpace {
	share := e.Budget.Share(purpose)
	return &spillSpace{Share: share, file: spill.NewFile(share), profile: e.Profile, node: node}
}

func (s *spillSpace) newStore() *spill.Store { return spill.NewStore(s.file) }

// close frees the memory and the file of all stores. New ones may be made afterwards.
func (s *spillSpace) close() {
	s.file.Close()
	s.Release()
	if bytes := s.Spilled(); bytes > s.noted && s.profile != nil {
		s.profile.add(spillTally{s.node}, Measure{Rows: bytes - s.noted})
		s.profile.note(s.node, "spilled: "+memory.FormatSize(s.profile.Of(spillTally{s.node}).Rows))
		s.noted = bytes
	}
}

// spillTally is where a profile adds up the bytes of a node's spaces, as if they were rows.
type spillTally struct{ plan.Node }

// replay pushes blocks from all workers, in no order.
func (e *execution) replay(ctx context.Context, node plan.Node, blocks []spill.Block, out sink) error {
	readers := make([]spill.Reader, e.Settings.Threads)
	return e.spread(ctx, node, len(blocks), func(ctx context.Context, worker, i int) error {
		rows, err := readers[worker].Read(blocks[i])
		if err != nil {
			return err
		}
		return inPieces(ctx, rows, e.Settings.BatchSize, func(batch *vector.Batch) error { return out(ctx, worker, batch) })
	})
}

// eachBlock visits the rows of blocks in order.
func eachBlock(ctx context.Context, blocks []spill.Block, visit func(*vector.Batch) error) error {
	var reader spill.Reader
	for _, block := range blocks {
		if err := schedule.Yield(ctx); err != nil {
			return err
		}
		rows, err := reader.Read(block)
		if err == nil {
			err = visit(rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
