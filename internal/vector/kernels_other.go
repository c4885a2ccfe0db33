//go:build !amd64

package vector

import "unsafe"

// accelerated says whether there are kernels in assembly. Here there are none, and these are never called.
var accelerated = false

func bounds32([]int32) (least, most int32)                         { panic("unreachable") }
func bounds64([]int64) (least, most int64)                         { panic("unreachable") }
func spread64([]int64) uint64                                      { panic("unreachable") }
func selectFewMarks(_, _ []int32, _ *[8]uint32) int                { panic("unreachable") }
func selectSetBits(_, _ []int32, _ []uint64, _, _ uint32) int      { panic("unreachable") }
func selectInterval32(_ []int32, _ []byte, _, _ uint32, _ int) int { panic("unreachable") }
func selectInterval64(_ []int32, _ []int64, _, _ uint64) int       { panic("unreachable") }
func selectBits([]int32, uint64, int32) int                        { panic("unreachable") }
func gatherNear(_, _ unsafe.Pointer, _ int, _ []int32, _ int) int  { panic("unreachable") }
func sum64([]int64) int64                                          { panic("unreachable") }
func widen(_, _ []byte, _, _ int)                                  { panic("unreachable") }
func appendDigits([]uint64, []int64, int64, uint64, uint64)        { panic("unreachable") }
