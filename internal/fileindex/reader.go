package fileindex

import (
	"errors"
	"math"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/bitmap"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// How far a reader reads ahead. The distance doubles with each read, since each may be a round trip.
const (
	headerAhead = 8 << 10
	indexAhead  = 64 << 10
	maxAhead    = 4 << 20
)

var errDamaged = errors.New("truncated or damaged")

// reader reads a part of a container. After its first error it returns zeros.
type reader struct {
	source        Source
	position, end int64
	err           error

	window      []byte
	windowStart int64
	ahead       int64
}

func (r *reader) check(ok bool) bool {
	if !ok && r.err == nil {
		r.err = errDamaged
	}
	return r.err == nil
}

// bytes returns the next n bytes, which stay valid.
func (r *reader) bytes(n int64) []byte {
	if !r.check(n >= 0 && n <= r.end-r.position) || n == 0 {
		return nil
	}
	if r.position < r.windowStart || r.position+n > r.windowStart+int64(len(r.window)) {
		size := min(max(n, r.ahead), r.end-r.position)
		r.windowStart, r.ahead = r.position, min(2*r.ahead, maxAhead)
		if r.window, r.err = r.source(r.position, int(size)); !r.check(int64(len(r.window)) == size) {
			return nil
		}
	}
	r.position += n
	return r.window[r.position-n-r.windowStart:][:n]
}

// integer reads a signed number of width bytes.
func (r *reader) integer(width int64) int64 {
	var n int64
	for _, b := range r.bytes(width) {
		n = n<<8 | int64(b)
	}
	return n << (64 - 8*width) >> (64 - 8*width)
}

func (r *reader) flag() bool { return r.integer(1) != 0 }

// size reads a length or an offset.
func (r *reader) size() int64 {
	if n := r.integer(4); r.check(n >= 0) {
		return n
	}
	return 0
}

// count reads how many items follow, of at least itemSize bytes each.
func (r *reader) count(itemSize int64) int64 {
	if n := r.size(); r.check(n*itemSize <= r.end-r.position) {
		return n
	}
	return 0
}

func (r *reader) name() string { return string(r.bytes(r.integer(2) & math.MaxUint16)) }

// value reads a value of a type for which hasValues holds.
func (r *reader) value(t types.Type) types.Value {
	switch t.Kind {
	case types.Char, types.Varchar:
		return types.BytesValue(string(r.bytes(r.size())))
	case types.Float:
		return types.FloatValue(float64(math.Float32frombits(uint32(r.integer(4)))))
	case types.Double:
		return types.FloatValue(math.Float64frombits(uint64(r.integer(8))))
	default:
		return types.IntValue(r.integer(int64(valueWidth(t))))
	}
}

// valueWidth returns the bytes of a stored value that is not a string.
func valueWidth(t types.Type) int {
	if t.Kind == types.Float {
		return 4
	}
	return min(vector.WidthOf(t).Size(), 8)
}

// hasValues reports whether indexes can store values of a scalar type.
func hasValues(t types.Type) bool {
	return !t.IsBinary() && (t.Kind != types.Decimal || t.Precision <= 18)
}

// bitmap reads a bitmap of at most limit bytes. It is never nil.
func (r *reader) bitmap(limit int64) *roaring.Bitmap {
	start := r.position
	decoded, size, err := bitmap.Decode(r.bytes(limit))
	if !r.check(err == nil) {
		return roaring.New()
	}
	r.position = start + int64(size)
	return decoded
}

// nextBitmap reads a bitmap whose size is not on record.
func (r *reader) nextBitmap() *roaring.Bitmap { return r.bitmap(r.end - r.position) }
