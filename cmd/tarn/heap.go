package main

import (
	"runtime"
	"runtime/debug"

	"github.com/tarnlake/tarn/internal/memory"
)

const (
	// warmHeap is how much of the heap asks for huge pages.
	warmHeap = 192 << 20
	// ballastSize is never touched, so it takes no memory. It makes the collector wait for that much more garbage.
	ballastSize = 16 << 20
)

// prepareHeap makes fresh memory cheap. A short query otherwise spends much of its time on page faults, one for every
// 4 KiB, and on collecting a tiny heap again and again.
func prepareHeap() (ballast []byte) {
	// A collection in between could leave used pages where the next allocation starts, and all of it would be cleared.
	percent := debug.SetGCPercent(-1)
	ballast = make([]byte, ballastSize)
	advised := adviseHugePages(warmHeap)
	if debug.SetGCPercent(percent); advised {
		runtime.GC() // Hands the advised memory back to the allocator.
	}
	return ballast
}

// limitMemory holds the collector close to a --memory flag, and returns its bytes. A bad flag is reported where it is set.
func limitMemory(flag string) int64 {
	const leastSlack = 64 << 20
	bytes, ok := memory.ParseSize(flag)
	if !ok || bytes <= 0 {
		bytes = memory.DefaultLimit()
	}
	if limit := bytes + max(bytes/4, leastSlack); limit > 0 {
		debug.SetMemoryLimit(min(limit, debug.SetMemoryLimit(-1)))
	}
	return bytes
}
