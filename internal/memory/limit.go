package memory

import (
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	machine "github.com/pbnjay/memory"
)

// DefaultLimit is half of the machine's or container's memory: the rest is room for the garbage collector.
var DefaultLimit = sync.OnceValue(func() int64 {
	const ifUnknown = 4 << 30
	total := int64(machine.TotalMemory())
	if total <= 0 {
		total = ifUnknown
	}
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(path) // Absent outside containers.
		if limit, ok := ParseSize(strings.TrimSpace(string(text))); ok && limit > 0 {
			total = min(total, limit)
		}
	}
	return total / 2
})

// ParseSize reads bytes, or a number and a unit. As in Doris, K, KB and KiB all mean 1024.
func ParseSize(text string) (int64, bool) {
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	unit := strings.ToUpper(text[len(digits):])
	if digits = strings.TrimSpace(digits); unit == "" || unit == "B" {
		n, err := strconv.ParseInt(digits, 10, 64)
		return n, err == nil
	}
	power := strings.IndexByte("KMGT", unit[0]) + 1
	n, err := strconv.ParseFloat(digits, 64)
	n = math.Ldexp(n, 10*power)
	return int64(n), err == nil && power > 0 && slices.Contains([]string{"", "B", "IB"}, unit[1:]) && n >= 0 && n < math.MaxInt64
}
