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
//
// What can move to disk is held through a [Share], and never fails the query. What cannot is held through an [Account].
type Budget struct {
	pool
	pinned, peak, spilled atomic.Int64
	expected              atomic.Int64
	running               atomic.Bool // Whether it counts towards the process's pool.
}

// NewBudget returns a budget of limit bytes.
func NewBudget(limit int64) *Budget {
	b := new(Budget)
	b.limit.Store(limit)
	return b
}

// Peak returns the most bytes that were held at once.
func (b *Budget) Peak() int64 { return b.peak.Load() }

// Spilled returns the bytes that were written to temporary files.
func (b *Budget) Spilled() int64 { return b.spilled.Load() }

// Expect changes the bytes that accounts are about to hold, and returns them. It lets scans that start together
// know of each other.
func (b *Budget) Expect(change int64) int64 {
	if b == nil {
		return 0
	}
	return b.expected.Add(change)
}

func (b *Budget) add(bytes, holders int64) {
	used := b.pool.add(bytes, holders)
	for peak := b.peak.Load(); used > peak && !b.peak.CompareAndSwap(peak, used); {
		peak = b.peak.Load()
	}
	if b.running.Load() {
		process.add(bytes, holders)
	}
}

// Account is one owner's part of a budget. It belongs to one goroutine at a time.
type Account struct {
	budget  *Budget
	purpose string
	held    int64
}

// Account opens an account. purpose completes the sentence "... needs more memory".
func (b *Budget) Account(purpose string) Account { return Account{budget: b, purpose: purpose} }

// Hold sets the bytes that the owner holds, and fails if all accounts together now hold too much.
func (a *Account) Hold(bytes int64) error {
	b, change := a.budget, bytes-a.held
	if b == nil || change == 0 {
		return nil
	}
	a.held = bytes
	b.add(change, 0)
	if pinned := b.pinned.Add(change); change > 0 && pinned > b.Limit() {
		return fmt.Errorf("%w: %s needs more than the query's %s; raise --memory or exec_mem_limit",
			ErrExceeded, a.purpose, FormatSize(b.Limit()))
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
	return b.limit.Load()
}

// Used returns the bytes that all owners hold now.
func (b *Budget) Used() int64 {
	if b == nil {
		return 0
	}
	return b.used.Load()
}
