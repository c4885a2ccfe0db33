package orc

import "golang.org/x/sys/cpu"

var accelerated = cpu.X86.HasAVX2 && cpu.X86.HasBMI1

// smallDecimals decodes and rescales eight values at a time. It stops near the end of dst or src, and at any eight
// among which one takes more than four bytes or lacks more than seven digits.
//
//go:noescape
func smallDecimals(dst []int64, src []byte, scales []int8, scale int, powers *[8]int32) (values, bytes int)
