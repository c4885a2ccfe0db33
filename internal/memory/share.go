package memory

import (
	"math"
	"sync"
	"sync/atomic"
)

// guaranteedPart of a limit is divided among the shares whatever others hold, so that none waits or starves.
const guaranteedPart = 8

// pool is a limit and what is held against it.
type pool struct{ limit, used, holders atomic.Int64 }

func (p *pool) add(bytes, holders int64) (used int64) {
	if holders != 0 {
		p.holders.Add(holders)
	}
	return p.used.Add(bytes)
}

// room returns what a share may hold: half of what the others leave, since a table doubles when it grows.
func (p *pool) room(held int64) int64 {
	limit := p.limit.Load()
	return max((limit-max(p.used.Load()-held, 0))/2, limit/guaranteedPart/max(p.holders.Load(), 1))
}

// process is the pool of all running queries.
var process struct {
	pool
	sync.Mutex
	budgets map[*Budget]bool
}

// Enter adds b to the running queries, which together keep to the largest of their limits. Nobody may use b during
// this call, nor during that of leave.
func (b *Budget) Enter() (leave func()) {
	if b == nil || b.running.Load() {
		return func() {}
	}
	b.setRunning(true)
	return func() { b.setRunning(false) }
}

func (b *Budget) setRunning(running bool) {
	process.Lock()
	defer process.Unlock()
	if process.budgets == nil {
		process.budgets = map[*Budget]bool{}
	}
	sign := int64(1)
	if process.budgets[b] = true; !running {
		sign = -1
		delete(process.budgets, b)
	}
	b.running.Store(running)
	process.add(sign*b.used.Load(), sign*b.holders.Load())
	var largest int64
	for other := range process.budgets {
		largest = max(largest, other.Limit())
	}
	process.limit.Store(largest)
}

// Share is the memory of one operator that can move its rows to disk. Any goroutine may use it.
type Share struct {
	budget        *Budget
	purpose       string
	held, spilled atomic.Int64
}

// Share opens a share. purpose completes the sentence "... needs a temporary file".
func (b *Budget) Share(purpose string) *Share { return &Share{budget: b, purpose: purpose} }

// Purpose returns what the share is for.
func (s *Share) Purpose() string { return s.purpose }

// Resize sets *held, the bytes of one part of the share, to size.
func (s *Share) Resize(held *int64, size int64) {
	s.add(size - *held)
	*held = size
}

func (s *Share) add(change int64) {
	if s.budget == nil || change == 0 {
		return
	}
	var holders int64
	if held := s.held.Add(change); held == 0 {
		holders = -1
	} else if held == change {
		holders = 1
	}
	s.budget.add(change, holders)
}

// Held returns the bytes of all parts.
func (s *Share) Held() int64 { return s.held.Load() }

// Room returns the bytes that all parts may hold at present.
func (s *Share) Room() int64 {
	if s.budget == nil {
		return math.MaxInt64
	}
	room := s.budget.room(s.Held())
	if s.budget.running.Load() {
		room = min(room, process.room(s.Held()))
	}
	return room
}

// Crowded reports whether the operator should move rows to disk.
func (s *Share) Crowded() bool { return s.Held() > s.Room() }

// Release gives back all that is held. No part may be resized afterwards.
func (s *Share) Release() { s.add(-s.Held()) }

// CountSpilled adds to the bytes that were written to temporary files.
func (s *Share) CountSpilled(bytes int64) {
	if s.spilled.Add(bytes); s.budget != nil {
		s.budget.spilled.Add(bytes)
	}
}

// Spilled returns the bytes that were written to temporary files.
func (s *Share) Spilled() int64 { return s.spilled.Load() }

// InUse returns the bytes that all running queries hold.
func InUse() int64 { return process.used.Load() }
