package compact

import (
	"context"
	"errors"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/vector"
)

// lane takes one thread's rows. Until the pieces before its own are written, it encodes them apart.
type lane struct {
	job    *job
	turn   chan struct{}
	direct bool // It has the turn.
	parts  [2]*datafile.Part
	ranges int32
}

func (l *lane) write(ctx context.Context, output int, batch *vector.Batch) error {
	if batch.Len == 0 {
		return nil
	}
	writer, part := l.job.outputs[output].writer, l.parts[output]
	if !l.direct && (l.hasTurn() || part != nil && part.Full()) {
		if err := l.takeTurn(ctx); err != nil {
			return err
		}
	}
	if l.direct {
		return writer.Write(ctx, batch)
	}
	if part == nil {
		l.parts[output] = writer.NewPart()
	}
	if err := l.parts[output].Write(batch); !errors.Is(err, memory.ErrExceeded) {
		return err
	}
	return l.takeTurn(ctx) // The writer can make room.
}

func (l *lane) hasTurn() bool {
	select {
	case <-l.turn:
		return true
	default:
		return false
	}
}

// takeTurn waits for the pieces before, and appends what l has encoded meanwhile.
func (l *lane) takeTurn(ctx context.Context) error {
	if l.direct {
		return nil
	}
	select {
	case <-l.turn:
	case <-ctx.Done():
		return ctx.Err()
	}
	l.direct = true
	if err := l.rollToRanges(ctx); err != nil {
		return err
	}
	for i, part := range l.parts {
		if part != nil {
			if err := l.job.outputs[i].writer.Adopt(ctx, part); err != nil {
				return err
			}
		}
	}
	return nil
}

// enter says that the next rows belong to a RANGE or LIST partition, which shares no file with another.
func (l *lane) enter(ctx context.Context, ranges int32, first bool) error {
	if !first && ranges != l.ranges {
		if err := l.takeTurn(ctx); err != nil {
			return err
		}
	}
	if l.ranges = ranges; !l.direct {
		return nil
	}
	return l.rollToRanges(ctx)
}

func (l *lane) rollToRanges(ctx context.Context) error {
	if l.job.ranges == l.ranges {
		return nil
	}
	l.job.ranges = l.ranges
	return l.job.outputs[data].writer.Roll(ctx)
}

func (l *lane) release() {
	for _, part := range l.parts {
		if part != nil {
			part.Release()
		}
	}
}
