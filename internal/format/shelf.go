package format

import (
	"slices"
	"sync"
)

// Shelf shares decompressed parts of a file between readers that need them at about the same time.
// It keeps those in use and a few more, and loads new ones into the memory of the rest.
type Shelf[T any] struct {
	// Spare is how many parts that nobody uses are kept.
	Spare int

	mu    sync.Mutex
	parts []*Loan[T] // The most recently returned is last.
}

// Loan is a part on a [Shelf]. Its borrowers must not change it.
type Loan[T any] struct {
	Value T

	key   int64
	users int
	once  sync.Once
	err   error
}

// Borrow returns the part with a key. If it is missing, load fills a value that may hold an older part's memory.
func (s *Shelf[T]) Borrow(key int64, load func(*T) error) (*Loan[T], error) {
	loan := s.reserve(key)
	loan.once.Do(func() { loan.err = load(&loan.Value) })
	if err := loan.err; err != nil {
		s.Return(loan)
		return nil, err
	}
	return loan, nil
}

func (s *Shelf[T]) reserve(key int64) *Loan[T] {
	s.mu.Lock()
	defer s.mu.Unlock()
	oldest, idle := 0, 0
	for i, loan := range slices.Backward(s.parts) {
		if loan.key == key {
			loan.users++
			return loan
		}
		if loan.users == 0 {
			oldest, idle = i, idle+1
		}
	}
	loan := &Loan[T]{key: key, users: 1}
	if idle > s.Spare {
		loan.Value = s.parts[oldest].Value
		s.parts = slices.Delete(s.parts, oldest, oldest+1)
	}
	s.parts = append(s.parts, loan)
	return loan
}

// Return ends a loan. It accepts nil.
func (s *Shelf[T]) Return(loan *Loan[T]) {
	if loan == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	at := slices.Index(s.parts, loan)
	s.parts = slices.Delete(s.parts, at, at+1)
	if loan.users--; loan.users > 0 || loan.err == nil {
		s.parts = append(s.parts, loan)
	}
}

// Idle keeps the closed readers of a column for its next users: a search, a scan and a lookup often want the same
// page in turn.
type Idle[R any] struct {
	mu      sync.Mutex
	readers []*R
}

// Put keeps a reader.
func (i *Idle[R]) Put(reader *R) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.readers = append(i.readers, reader)
}

// Take returns the reader that was kept last, or nil.
func (i *Idle[R]) Take() (reader *R) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if last := len(i.readers) - 1; last >= 0 {
		reader, i.readers = i.readers[last], i.readers[:last]
	}
	return reader
}
