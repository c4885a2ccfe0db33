package function

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/vector"
)

// The most bytes of one string that a function lengthens, and the range of a [Room]'s size.
const (
	maxText          = 16 << 20
	minRoom, maxRoom = 8 << 20, 256 << 20
)

// ErrNoRoom marks a batch whose results are too large together. Fewer rows at a time may fit.
var ErrNoRoom = fmt.Errorf("%w: the values that functions make", memory.ErrExceeded)

// Room bounds the bytes of strings and elements that some kernels make for one batch. It belongs to one goroutine.
type Room struct{ Size, Used int64 }

// NewRoom returns a worker's room. It is a small part of that worker's share of the budget, as buffers grow by
// doubling and results are copied on their way.
func NewRoom(env *Env) *Room {
	if env.MemoryLimit <= 0 {
		return &Room{Size: maxRoom}
	}
	return &Room{Size: min(max(env.MemoryLimit/int64(8*runtime.GOMAXPROCS(0)), minRoom), maxRoom)}
}

// Check fails unless that many more bytes fit.
func (r *Room) Check(bytes int64) error {
	if r.Used+bytes <= r.Size {
		return nil
	}
	return r.refusal()
}

func (r *Room) refusal() error {
	return fmt.Errorf("%w take more than %s for one batch; lower batch_size", ErrNoRoom, memory.FormatSize(r.Size))
}

// Claim takes bytes, if they fit.
func (r *Room) Claim(bytes int64) error {
	err := r.Check(bytes)
	r.Used += bytes
	return err
}

// IsNoRoom reports whether err is [ErrNoRoom].
func IsNoRoom(err error) bool { return errors.Is(err, ErrNoRoom) }

// hasRoom reports whether the row being built may be count times size bytes long, and fails the batch if not.
func (k *Kernel) hasRoom(count int64, size int) bool {
	if total := min(count, maxText+1) * int64(size); total > maxText {
		k.fail("the result of %s is longer than the limit of %d MiB", k.call.Name, maxText>>20)
	} else {
		k.adopt(k.room.Check(int64(len(k.out.Heap)) + total))
	}
	return k.err == nil
}

// claimElements takes room for that many elements of lists, and fails the batch if there is none.
func (k *Kernel) claimElements(count int64) bool {
	const elementSize = 16 // With its row number and its NULL flag.
	k.adopt(k.room.Claim(min(count, maxRoom) * elementSize))
	return k.err == nil
}

// claimCopy takes room for a flat copy of v, and fails the batch if there is none.
func (k *Kernel) claimCopy(v *vector.Vector) bool {
	k.adopt(k.room.ClaimCopy(v))
	return k.err == nil
}

// ClaimCopy takes room for what a flat copy of v needs beyond a fixed size for each row.
func (r *Room) ClaimCopy(v *vector.Vector) error {
	return r.Claim(copySize(v, 0, v.Len, r.Size-r.Used))
}

// copySize measures some rows, and stops once it is past limit.
func copySize(v *vector.Vector, from, to int, limit int64) (size int64) {
	for i := from; v.Width >= vector.Bytes && i < to && size <= limit; i++ {
		switch {
		case v.Width == vector.Bytes:
			size += int64(len(v.BytesAt(i)))
		case v.Width == vector.Struct:
			fields, row := v.FieldsAt(i)
			for _, field := range fields {
				size += copySize(field, row, row+1, limit-size)
			}
		case !v.IsNull(i):
			elements, span := v.ListAt(i)
			size += 8*int64(span.Len()) + copySize(elements, span.Offset(), span.Offset()+span.Len(), limit-size)
		}
	}
	return size
}
