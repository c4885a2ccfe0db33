package spill

import (
	"sync"

	"github.com/tarnlake/tarn/internal/vector"
)

const (
	// Batches are gathered into a block until it has this many rows or bytes.
	blockRows  = 2048
	blockBytes = 256 << 10
	// gatherers is how many stores can gather at once within a share's room.
	gatherers = 64
)

// Store keeps batches in the order that they come: in memory until its file's share is crowded, and then in the file,
// which other stores may use too. Goroutines may add to it at once.
type Store struct {
	file  *File
	eager bool

	mu       sync.Mutex
	blocks   []Block
	written  int // The blocks that are in the file. They come first.
	gathered vector.Store
	resident int64 // The bytes of the other blocks.
	held     int64
}

// NewStore returns an empty store.
func NewStore(file *File) *Store { return &Store{file: file} }

// NewEagerStore returns an empty store that does not wait for memory to be short.
func NewEagerStore(file *File) *Store { return &Store{file: file, eager: true} }

// Add copies a batch. Small batches are joined into one block; none is split.
func (s *Store) Add(batch *vector.Batch) error {
	if batch.Len >= blockRows {
		return s.AddBlock(batch)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gathered.Append(batch.Columns, batch.Len)
	if isLarge := s.gathered.Size() >= min(blockBytes, s.file.share.Room()/gatherers); isLarge || s.gathered.Len() >= blockRows {
		if err := s.seal(); err != nil {
			return err
		} else if isLarge {
			s.gathered = vector.Store{}
		}
	}
	return s.settle()
}

// AddBlock copies a batch as a block of its own. Its columns may be nil.
func (s *Store) AddBlock(batch *vector.Batch) error {
	block, err := s.newBlock(batch)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.seal(); err != nil {
		return err
	}
	s.keep(block)
	return s.settle()
}

func (s *Store) keep(block Block) {
	s.blocks, s.resident = append(s.blocks, block), s.resident+int64(len(block.data))
}

func (s *Store) newBlock(batch *vector.Batch) (Block, error) {
	if s.spills() {
		return s.file.Write(batch)
	}
	return blockInMemory(batch), nil
}

// seal makes a block of the gathered rows.
func (s *Store) seal() error {
	if s.gathered.Len() == 0 {
		return nil
	}
	block, err := s.newBlock(s.gathered.Finish())
	s.keep(block)
	s.gathered.Reset()
	return err
}

// stopGathering is seal for when no more rows are expected.
func (s *Store) stopGathering() {
	if s.gathered.Len() > 0 {
		s.keep(blockInMemory(s.gathered.Finish()))
	}
	s.gathered = vector.Store{}
}

func (s *Store) spills() bool { return s.eager || s.file.share.Crowded() }

func (s *Store) count() { s.file.share.Resize(&s.held, s.resident+s.gathered.Size()) }

func (s *Store) settle() error {
	if s.count(); s.resident == 0 || !s.spills() {
		return nil
	}
	return s.writeOut()
}

func (s *Store) writeOut() (err error) {
	w := writers.Get().(*writer)
	defer writers.Put(w)
	for ; s.written < len(s.blocks) && err == nil; s.written++ {
		if block := &s.blocks[s.written]; block.data != nil {
			*block, err = w.write(s.file, *block)
		}
	}
	s.resident = 0
	s.count()
	return err
}

// Spill moves all rows to the file, to make room for something else.
func (s *Store) Spill() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopGathering()
	return s.writeOut()
}

// Blocks returns all that was added, for any number of [Reader]s to read any number of times.
// The list is valid until the store changes.
func (s *Store) Blocks() []Block {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopGathering()
	s.count()
	return s.blocks
}

// Reset empties the store and frees its memory. Closing the file frees the rest.
func (s *Store) Reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.blocks, s.written, s.gathered, s.resident = nil, 0, vector.Store{}, 0
	s.count()
}

// Measure returns the rows of some blocks, and their bytes in memory.
func Measure(blocks []Block) (rows, bytes int64) {
	for _, block := range blocks {
		rows, bytes = rows+int64(block.rows), bytes+block.Size()
	}
	return rows, bytes
}
