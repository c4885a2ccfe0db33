package parquet

import (
	"sync"

	"golang.org/x/sys/cpu"
)

// accelerated says whether the kernels in assembly can run.
var accelerated = cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT

// maxShortWidth is the widest value that lies within four bytes at any bit offset.
const maxShortWidth = 25

// unpacking says, for each value of a bit-packed group, which bytes hold it and how far up. The first four values
// are taken from the group's first 16 bytes, and the others from 16 that start half a group further on.
type unpacking struct {
	bytes  [4 * lanes]byte
	shifts [lanes]uint32
}

type kernelTables struct {
	unpackings [maxShortWidth + 1]unpacking
	ranks      [256][lanes]byte // By the NULLs of a group: how many values come before each row.
}

var tables = sync.OnceValue(func() *kernelTables {
	t := new(kernelTables)
	for width := range t.unpackings {
		for i := range lanes {
			bit := i*width - i/4*8*(width/2)
			t.unpackings[width].shifts[i] = uint32(bit % 8)
			for b := range 4 {
				t.unpackings[width].bytes[4*i+b] = byte(bit/8 + b)
			}
		}
	}
	for nulls := range t.ranks {
		for i := 1; i < lanes; i++ {
			t.ranks[nulls][i] = t.ranks[nulls][i-1] + byte(^nulls>>(i-1)&1)
		}
	}
	return t
})

// decodeShortRuns does what it can of [decodeHybrid]: the first runs whose headers have one byte, and that end well
// before dst does. Calling a function for each of those would take most of the time.
func decodeShortRuns(dst []int32, src []byte, width uint) (filled, used int) {
	if !accelerated || width == 0 || width > maxShortWidth {
		return 0, 0
	}
	return shortRuns(dst, src, int(width), &tables().unpackings[width])
}

// spreadGroups does what it can of [spreadValues], and leaves at least one value.
func spreadGroups(dst, src []int32, nulls []bool) (filled, used int) {
	if !accelerated {
		return 0, 0
	}
	return spread32(dst, src, nulls, &tables().ranks)
}

//go:noescape
func shortRuns(dst []int32, src []byte, width int, how *unpacking) (filled, used int)

//go:noescape
func spread32(dst, src []int32, nulls []bool, ranks *[256][lanes]byte) (filled, used int)
