package vector

import (
	"math/bits"

	"golang.org/x/sys/cpu"
)

// accelerated says whether the kernels in assembly can run. Each takes a multiple of [lanes] values.
var accelerated = cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT

// setBits lists the positions of the set bits of each byte, a byte each.
//
//nolint:unused // The assembly reads it.
var setBits = func() (table [256]uint64) {
	for b := 1; b < len(table); b++ {
		table[b] = table[b&(b-1)]<<8 | uint64(bits.TrailingZeros(uint(b)))
	}
	return table
}()

//go:noescape
func bounds32(values []int32) (least, most int32)

//go:noescape
func bounds64(values []int64) (least, most int64)

//go:noescape
func spread64(values []int64) uint64

//go:noescape
func selectInterval32(rows []int32, values []byte, start, span uint32, size int) int

//go:noescape
func selectFewMarks(rows, codes []int32, marks *[8]uint32) int

//go:noescape
func selectInterval64(rows []int32, values []int64, start, span uint64) int

//go:noescape
func selectBits(rows []int32, word uint64, first int32) int

//go:noescape
func widen32(dst []int64, src []int32)

//go:noescape
func appendDigits(numbers []uint64, values []int64, low int64, count, limit uint64)
