package rowset

import (
	"slices"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/vector"
)

// Mask has a bit for each row of a file, set if the row is dead: deleted, or replaced by a newer version.
type Mask struct{ words []uint64 }

// NewMask returns a mask of that many rows, those in dead being dead. dead may be nil.
func NewMask(rows int64, dead *roaring.Bitmap) *Mask {
	m := &Mask{words: make([]uint64, rows/64+2)}
	if dead != nil {
		dead.WriteDenseTo(m.words)
	}
	return m
}

// Size returns the bytes that m holds.
func (m *Mask) Size() int64 { return int64(8 * len(m.words)) }

// Kill marks a row dead. Goroutines may do so at once, but not while the mask is read.
func (m *Mask) Kill(row int64) { atomic.OrUint64(&m.words[row>>6], 1<<(row&63)) }

// Clone returns a copy, which may be changed while others read m.
func (m *Mask) Clone() *Mask { return &Mask{words: slices.Clone(m.words)} }

// IsDead reports whether a row is dead.
func (m *Mask) IsDead(row int64) bool { return m.words[row>>6]>>(row&63)&1 == 1 }

// Alive returns the living rows of window, counted from its start, in buffer if that is large enough.
func (m *Mask) Alive(buffer []int32, window Range) []int32 {
	n := int(window.Len())
	buffer = vector.Resize(buffer, n+64)
	kept := 0
	for offset := 0; offset < n; offset += 64 {
		row := window.From + int64(offset)
		dead := m.words[row>>6]>>(row&63) | m.words[row>>6+1]<<1<<(63-row&63)
		kept += vector.SelectBits(buffer[kept:], ^dead&(1<<min(n-offset, 64)-1), int32(offset))
	}
	return buffer[:kept]
}

// KeepAlive removes the dead from rows, which are counted from first.
func (m *Mask) KeepAlive(rows []int32, first int64) []int32 {
	kept := 0
	for _, row := range rows {
		rows[kept] = row
		kept += vector.Bit(!m.IsDead(first + int64(row)))
	}
	return rows[:kept]
}
