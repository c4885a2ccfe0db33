package main

import "golang.org/x/sys/unix"

// adviseHugePages grows the heap by size bytes of garbage, backed by huge pages once they are touched.
func adviseHugePages(size int) bool {
	return unix.Madvise(make([]byte, size), unix.MADV_HUGEPAGE) == nil
}
