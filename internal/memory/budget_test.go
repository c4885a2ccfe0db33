package memory

import (
	"errors"
	"strings"
	"sync"
	"testing"
)

func TestAccountsShareTheLimit(t *testing.T) {
	budget := NewBudget(1024)
	join, sort := budget.Account("the join"), budget.Account("the sort")
	if err := errors.Join(join.Hold(1000), join.Hold(600), sort.Hold(424)); err != nil {
		t.Fatal(err)
	}
	if err := sort.Hold(500); !errors.Is(err, ErrExceeded) || !strings.Contains(err.Error(), "the sort needs more than the query's 1 KiB") {
		t.Fatal(err)
	}
	if err := join.Hold(599); err != nil {
		t.Fatal("giving memory back failed:", err)
	}
	join.Release()
	if err := sort.Hold(1024); err != nil || budget.Peak() != 1100 {
		t.Fatal(err, budget.Peak())
	}
}

func TestWorkersGiveBackAllThatTheyHeld(t *testing.T) {
	const workers, most = 4, 1000
	budget := NewBudget(workers * most)
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			account := budget.Account("a worker")
			defer account.Release()
			for bytes := range int64(most + 1) {
				if err := account.Hold(bytes); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	last := budget.Account("the rest")
	if peak := budget.Peak(); peak < most || last.Hold(workers*most) != nil || last.Hold(workers*most+1) == nil {
		t.Fatal("the budget lost count; its peak was", peak)
	}
}

func TestNilBudgetHasNoLimit(t *testing.T) {
	account := (*Budget)(nil).Account("anything")
	if err := account.Hold(1 << 60); err != nil {
		t.Fatal(err)
	}
}

func TestFormatSize(t *testing.T) {
	for bytes, want := range map[int64]string{0: "0 B", 1023: "1023 B", 1536: "1.5 KiB", 2 << 30: "2 GiB", 1 << 50: "1024 TiB"} {
		if got := FormatSize(bytes); got != want {
			t.Errorf("%d is %q, want %q", bytes, got, want)
		}
	}
}
