package function

import (
	"golang.org/x/sys/cpu"

	"github.com/tarnlake/tarn/internal/vector"
)

// useAVX2 is a variable so that tests can run the portable loops too.
var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI2

// The first three kernels do whole blocks of rows and return how many rows that was, leaving the rest to the portable
// loop. No input may be shorter than out.

//go:noescape
func affineAVX2(out, values []int64, factor, term int64) int

//go:noescape
func multiplyAVX2(out, a, b []int64) int

//go:noescape
func compareAVX2(out []int8, a, b []int32, ordered bool, flip int8) int

// sieveAVX2 drops rows whose string cannot contain part, which must not be empty, and returns how many are left.
// It looks at three of part's bytes, and keeps the rows too near the heap's end to be read 64 bytes at a time.
//
//go:noescape
func sieveAVX2(rows []int32, spans []vector.Span, heap, part []byte) int
