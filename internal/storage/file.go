package storage

import (
	"context"
	"fmt"
	"sync"
)

// object is an open file of a store.
type object interface {
	readAt(ctx context.Context, dst []byte, offset int64) error
	Close() error
}

// File reads ranges of a file that never changes. It is safe for use by several goroutines.
type File struct {
	path   Path
	size   int64
	object object

	mu     sync.Mutex
	pieces []*piece // What is prefetched: ordered, and never overlapping.
}

// Open opens a file whose size is on record. A file of another size is an error: at once on local disk, and at the
// first read on S3, where opening makes no request.
func (p Path) Open(_ context.Context, size int64) (*File, error) {
	object, err := p.store().open(p.name, size)
	if err != nil {
		return nil, p.describe(err)
	}
	return &File{path: p, size: size, object: object}, nil
}

// OpenLocal opens a file on local disk, whatever its size.
func (p Path) OpenLocal() (*File, error) {
	file, size, err := openLocal(p.name)
	if err != nil {
		return nil, p.describe(err)
	}
	return &File{path: p, size: size, object: file}, nil
}

// CheckSize returns an error if a file's size is not the recorded one.
func CheckSize(size, recorded int64) error {
	if size != recorded {
		return fmt.Errorf("the file is truncated or damaged: it has %d bytes, but the table records %d", size, recorded)
	}
	return nil
}

// Size returns the file's length.
func (f *File) Size() int64 { return f.size }

// Path returns the file's path.
func (f *File) Path() Path { return f.path }

// Close closes the file. Prefetched ranges are released by their own function.
func (f *File) Close() error { return f.path.describe(f.object.Close()) }

// Read returns n bytes from offset, in *scratch, which it grows as needed. Prefetched bytes are copied, so that one
// goroutine's release can never take memory from under another.
func (f *File) Read(ctx context.Context, offset int64, n int, scratch *[]byte) ([]byte, error) {
	if offset < 0 || n < 0 || offset > f.size || int64(n) > f.size-offset {
		return nil, fmt.Errorf("%s: the file is damaged: %d bytes at offset %d lie outside its %d bytes", f.path, n, offset, f.size)
	}
	if cap(*scratch) < n {
		*scratch = make([]byte, n, n+n/4)
	}
	dst := (*scratch)[:n]
	err := announce(ctx, Call{Op: OpRead, Path: f.path})
	switch {
	case err != nil:
	case f.path.Remote():
		err = f.readRemote(ctx, dst, offset)
	default:
		err = f.object.readAt(ctx, dst, offset)
	}
	if err != nil {
		return nil, f.path.describe(err)
	}
	return dst, nil
}
