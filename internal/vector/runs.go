package vector

import (
	"github.com/tarnlake/tarn/internal/types"
)

// RunFinder finds runs of neighbouring rows that are stored alike, and so are equal. It only holds scratch memory.
type RunFinder struct {
	changes      []uint8
	starts, runs []int32
}

// Find returns the first row of each run among n rows, and the run of each row. They are valid until the next call.
// Equal rows may still be in different runs.
func (f *RunFinder) Find(columns []*Vector, n int) (starts, runs []int32) {
	f.changes, f.starts, f.runs = Resize(f.changes, n), Resize(f.starts, n), Resize(f.runs, n)
	clear(f.changes)
	for _, v := range columns {
		markChanges(f.changes, v.Nulls)
		switch v.stride() {
		case 1:
			markChanges(f.changes, v.data)
		case 2:
			markChanges(f.changes, Cast[int16](v.data))
		case 4:
			markChanges(f.changes, Cast[int32](v.data))
		case 8:
			markChanges(f.changes, Cast[int64](v.data))
		case 16:
			markChanges(f.changes, Cast[types.Int128](v.data))
		default:
			Fill(f.changes, 1)
		}
	}
	f.changes[0] = 1
	starts, runs, count := f.starts, f.runs[:n], int32(0)
	for i, change := range f.changes {
		starts[count] = int32(i)
		count += int32(change)
		runs[i] = count - 1
	}
	return starts[:count], runs
}

func markChanges[T comparable](changes []uint8, values []T) {
	if len(values) == 0 {
		return
	}
	changes = changes[:len(values)]
	last := values[0]
	for i, value := range values {
		changes[i] |= uint8(Bit(value != last))
		last = value
	}
}
