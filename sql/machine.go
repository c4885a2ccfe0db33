package sql

import (
	"os"
	"strings"
	"sync"

	"github.com/pbnjay/memory"
)

// defaultMemoryLimit is half of the machine's or container's memory: the rest is room for the garbage collector.
var defaultMemoryLimit = sync.OnceValue(func() int64 {
	const ifUnknown = 4 << 30
	total := int64(memory.TotalMemory())
	if total <= 0 {
		total = ifUnknown
	}
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(path) // Absent outside containers.
		if limit, ok := parseInteger(strings.TrimSpace(string(text))); ok && limit > 0 {
			total = min(total, limit)
		}
	}
	return total / 2
})
