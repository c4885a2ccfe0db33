package expr

import (
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/function"
)

// maxCells bounds terms times rows, as every term keeps buffers for the rows that it has seen at once.
const maxCells = 1 << 22

// stepFor returns how many rows to take at once. Only an expression of thousands of terms makes that less than a batch.
func stepFor(terms int) int { return max(maxCells/max(terms, 1), 8) }

// stepper takes a batch a few rows at a time, where an expression has very many terms or makes very long values.
type stepper struct {
	step int
	part vector.Batch
}

// retries shortens the step if that many rows have failed for lack of room.
func (s *stepper) retries(err error, rows int) bool {
	if err == nil || rows <= 1 || !function.IsNoRoom(err) {
		return false
	}
	s.step = max(rows/4, 1)
	return true
}

func (s *stepper) inSteps(batch *vector.Batch, run func(part *vector.Batch, from int) error) error {
	for from := 0; from < batch.Len; {
		s.part.View(batch, from, min(from+s.step, batch.Len))
		if err := run(&s.part, from); err == nil {
			from += s.part.Len
		} else if !s.retries(err, s.part.Len) {
			return err
		}
	}
	return nil
}
