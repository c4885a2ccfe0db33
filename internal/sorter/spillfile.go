package sorter

import (
	"context"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/spill"
	"github.com/tarnlake/tarn/internal/vector"
)

// spilledRun is a run in a file of its own.
type spilledRun struct {
	file       *spill.File
	blocks     []block
	firstKeys  *vector.Batch // A row for each block.
	generation int
}

// block is the rows of a run from first on.
type block struct {
	spill.Block
	first int
}

func closeRuns(runs []*spilledRun) {
	for _, run := range runs {
		run.file.Close()
	}
}

// writeRun writes the rows of a merge in blocks of step rows.
func writeRun(ctx context.Context, share *memory.Share, m *Merge, step int) (*spilledRun, error) {
	run, written := &spilledRun{file: spill.NewFile(share)}, 0
	var view, first vector.Batch
	var firstKeys vector.Store
	err := new(Slicer).Each(ctx, m, func(rows *vector.Batch) error {
		for from := 0; from < rows.Len; from += step {
			view.View(rows, from, min(from+step, rows.Len))
			first.View(keyColumns(m.keys, &view), 0, 1)
			firstKeys.Append(first.Columns, 1)
			stored, err := run.file.Write(&view)
			if err != nil {
				return err
			}
			run.blocks, written = append(run.blocks, block{stored, written}), written+view.Len
		}
		return nil
	})
	if err != nil {
		run.file.Close()
		return nil, err
	}
	run.firstKeys = firstKeys.Finish()
	return run, nil
}
