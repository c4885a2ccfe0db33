package exec

import (
	"errors"
	"strings"
	"syscall"
	"testing"
)

// A limit on the size of files stands in for a full disk.
func TestAFullDiskFailsTheQueryCleanly(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	var usual syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual); err != nil {
		t.Fatal(err)
	}
	for purpose, above := range spillers {
		q := tightQuery(t, 2)
		root := above(q, q.numbers(1, 4000, identity, identity))
		limited := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 10, Max: usual.Max})
		err := q.runInto(t.Context(), root, discard)
		if failure := errors.Join(limited, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)); failure != nil {
			t.Fatal(failure)
		}
		if !errors.Is(err, syscall.EFBIG) || !strings.HasPrefix(err.Error(), purpose+" needs a temporary file") {
			t.Errorf("%s: got %v", purpose, err)
		}
		if open := filesOpenIn(t, folder); open > 0 || q.Budget.Used() != 0 {
			t.Errorf("%s left %d files and %d bytes", purpose, open, q.Budget.Used())
		}
	}
}
