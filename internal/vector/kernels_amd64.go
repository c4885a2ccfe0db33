package vector

import (
	"math/bits"
	"unsafe"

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
func selectSetBits(rows, values []int32, words []uint64, low, count uint32) int

//go:noescape
func selectInterval64(rows []int32, values []int64, start, span uint64) int

//go:noescape
func selectBits(rows []int32, word uint64, first int32) int

// widen converts integers of from bytes to wider ones, of 4 or 8.
//
//go:noescape
func widen(dst, src []byte, from, to int)

// gatherNear gathers values of up to 4 bytes until eight rows lie too far apart, and counts the rows done.
//
//go:noescape
func gatherNear(dst, src unsafe.Pointer, values int, rows []int32, size int) int

//go:noescape
func sum64(values []int64) int64

//go:noescape
func appendDigits(numbers []uint64, values []int64, low int64, count, limit uint64)
