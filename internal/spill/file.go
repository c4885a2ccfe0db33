// Package spill keeps batches in memory while a budget allows, and past that in temporary files.
package spill

import (
	"fmt"
	"os"
	"sync"

	"github.com/tarnlake/tarn/internal/memory"
)

// File is a temporary file that only its owner can read. It has no name, so it vanishes however the process ends.
// It is created by the first write. Any goroutine may use it.
type File struct {
	share *memory.Share

	mu    sync.Mutex
	file  *os.File
	named bool // The system keeps the name of an open file.
	size  int64
}

// NewFile returns a file whose bytes count as spilled by share. It must be closed.
func NewFile(share *memory.Share) *File { return &File{share: share} }

func (f *File) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s needs a temporary file; free some space, or set TMPDIR or raise --memory: %w", f.share.Purpose(), err)
}

// reserve returns where size more bytes go.
func (f *File) reserve(size int) (offset int64, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == nil {
		if f.file, err = createUnnamed(os.TempDir()); err != nil {
			if f.file, err = os.CreateTemp("", "tarn-spill-"); err != nil {
				return 0, err
			}
			f.named = os.Remove(f.file.Name()) != nil
		}
	}
	f.size += int64(size)
	return f.size - int64(size), nil
}

// append returns where it wrote data.
func (f *File) append(data []byte) (offset int64, err error) {
	if offset, err = f.reserve(len(data)); err == nil {
		_, err = f.file.WriteAt(data, offset)
	}
	if err == nil {
		f.share.CountSpilled(int64(len(data)))
	}
	return offset, f.explain(err)
}

func (f *File) read(data []byte, offset int64) error {
	_, err := f.file.ReadAt(data, offset)
	return f.explain(err)
}

// Close frees the file's space. A later write starts a new one.
func (f *File) Close() {
	if f.file == nil {
		return
	}
	if _ = f.file.Close(); f.named { // Nothing is lost.
		_ = os.Remove(f.file.Name())
	}
	f.file, f.named, f.size = nil, false, 0
}
