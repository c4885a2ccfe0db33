package format

import (
	"context"
	"fmt"

	"github.com/tarnlake/tarn/internal/storage"
)

// Source is the bytes of a file, whose end may be in memory. It checks every range, since ranges come from the file.
type Source struct {
	name string
	size int64
	file *storage.File
	tail []byte
}

// NewSource reads the last bytes of a file, and keeps them. The caller still owns the file.
func NewSource(ctx context.Context, file *storage.File, tail int64) (s *Source, err error) {
	s = &Source{name: file.Path().String(), size: file.Size(), file: file}
	if tail = min(tail, s.size); tail > 0 {
		s.tail, err = file.Read(ctx, s.size-tail, int(tail), new([]byte))
	}
	return s, err
}

// SourceOf returns a file that is all in memory.
func SourceOf(name string, data []byte) *Source {
	return &Source{name: name, size: int64(len(data)), tail: data}
}

// FooterGuess returns how much to read for a file's footer. On an object store a request costs more than its bytes.
func FooterGuess(file *storage.File) int64 {
	switch size := file.Size(); {
	case !file.Path().Remote():
		return 4 << 10
	case size <= 128<<10:
		return size
	default:
		return min(max(size/256, 32<<10), 1<<20)
	}
}

// Name returns the file's path.
func (s *Source) Name() string { return s.name }

// Size returns the file's length.
func (s *Source) Size() int64 { return s.size }

// Remote reports whether reading may take a request.
func (s *Source) Remote() bool { return s.tailStart() > 0 && s.file.Path().Remote() }

func (s *Source) tailStart() int64 { return s.size - int64(len(s.tail)) }

func (s *Source) holds(offset, length int64) bool {
	return offset >= 0 && length >= 0 && length <= s.size-offset
}

// Read returns bytes that must not be changed. They may lie in *scratch, which it grows as needed.
func (s *Source) Read(ctx context.Context, offset, length int64, scratch *[]byte) ([]byte, error) {
	if !s.holds(offset, length) {
		return nil, s.Damaged("it refers to %d bytes at offset %d, outside the file", length, offset)
	}
	if start := offset - s.tailStart(); start >= 0 {
		return s.tail[start : start+length], nil
	}
	return s.file.Read(ctx, offset, int(length), scratch)
}

// Prefetch starts fetching the ranges that are not at hand. They are held until release.
func (s *Source) Prefetch(ctx context.Context, ranges []storage.Range) (release func()) {
	if !s.Remote() {
		return func() {}
	}
	var missing []storage.Range
	for _, r := range ranges {
		if r.Offset < s.tailStart() && s.holds(r.Offset, r.Length) {
			missing = append(missing, r)
		}
	}
	return s.file.Prefetch(ctx, missing)
}

// Damaged returns an error that names the file.
func (s *Source) Damaged(message string, args ...any) error {
	return fmt.Errorf("%s is damaged: %w", s.name, fmt.Errorf(message, args...))
}
