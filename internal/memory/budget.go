// Package memory keeps a query within its budget.
package memory

import (
	"errors"
	"fmt"
	"math"
	"sync/atomic"
)

// ErrExceeded marks a query that needs more memory than it may have.
var ErrExceeded = errors.New("memory limit exceeded")

// Budget is the bytes that one query's workers share. A nil Budget has no limit.
type Budget struct {
	limit      int64
	used, peak atomic.Int64
}

// NewBudget returns a budget of limit bytes.
func NewBudget(limit int64) *Budget { return &Budget{limit: limit} }

// Peak returns the most bytes that were held at once.
func (b *Budget) Peak() int64 { return b.peak.Load() }

// Account is one owner's share of a budget. It belongs to one goroutine at a time.
type Account struct {
	budget  *Budget
	purpose string
	held    int64
}

// Account opens an account. purpose completes the sentence "... needs more memory".
func (b *Budget) Account(purpose string) Account { return Account{budget: b, purpose: purpose} }

// Hold sets the bytes that the owner holds, and fails if all owners together now hold too much.
func (a *Account) Hold(bytes int64) error {
	b, change := a.budget, bytes-a.held
	if b == nil || change == 0 {
		return nil
	}
	a.held = bytes
	used := b.used.Add(change)
	for peak := b.peak.Load(); used > peak && !b.peak.CompareAndSwap(peak, used); {
		peak = b.peak.Load()
	}
	if change > 0 && used > b.limit {
		return fmt.Errorf("%w: %s needs more than the query's %s; raise --memory or exec_mem_limit",
			ErrExceeded, a.purpose, FormatSize(b.limit))
	}
	return nil
}

// Release gives back all that the owner holds.
func (a *Account) Release() { _ = a.Hold(0) }

// FormatSize writes a number of bytes for people to read.
func FormatSize(bytes int64) string {
	size, unit := float64(bytes), 0
	for ; size >= 1024 && unit < 4; unit++ {
		size /= 1024
	}
	return fmt.Sprintf("%.4g %s", size, [...]string{"B", "KiB", "MiB", "GiB", "TiB"}[unit])
}

// Limit returns the bytes that all owners together may hold.
func (b *Budget) Limit() int64 {
	if b == nil {
		return math.MaxInt64
	}
	return b.limit
}

// Used returns the bytes that all owners hold now.
func (b *Budget) Used() int64 {
	if b == nil {
		return 0
	}
	return b.used.Load()
}
