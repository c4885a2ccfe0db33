package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"
)

type localStore struct{}

type localFile struct{ *os.File }

func openLocal(name string) (localFile, int64, error) {
	// Without O_NONBLOCK, opening a named pipe would wait for a writer.
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return localFile{}, 0, localCause(err)
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("not a regular file")
	}
	if err != nil {
		_ = file.Close()
		return localFile{}, 0, localCause(err)
	}
	return localFile{file}, info.Size(), nil
}

func (localStore) open(name string, recorded int64) (object, error) {
	file, size, err := openLocal(name)
	if err != nil {
		return nil, err
	}
	if err := CheckSize(size, recorded); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

func (f localFile) readAt(ctx context.Context, dst []byte, offset int64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	n, err := f.ReadAt(dst, offset)
	countRequest(ctx, n)
	if errors.Is(err, io.EOF) {
		return errors.New("the file was truncated while it was being read")
	}
	return localCause(err)
}

func (localStore) readAll(ctx context.Context, name string) ([]byte, error) {
	file, size, err := openLocal(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := allocateWhole(size)
	if err != nil {
		return nil, err
	}
	return data, file.readAt(ctx, data, 0)
}

func (localStore) exists(ctx context.Context, name string) (bool, error) {
	countRequest(ctx, 0)
	_, err := os.Stat(name)
	if err = localCause(err); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func (localStore) list(ctx context.Context, name string) ([]Entry, error) {
	countRequest(ctx, 0)
	members, err := os.ReadDir(name)
	if err != nil {
		return nil, localCause(err)
	}
	entries := make([]Entry, len(members))
	for i, member := range members {
		entries[i] = Entry{Name: member.Name(), Dir: member.IsDir()}
		if member.Type() == fs.ModeSymlink {
			target, err := os.Stat(path.Join(name, member.Name()))
			entries[i].Dir = err == nil && target.IsDir()
		}
	}
	return entries, nil
}

// localCause drops the path, which the caller adds. What lies below a plain file is missing.
func localCause(err error) error {
	if errors.Is(err, syscall.ENOTDIR) {
		return syscall.ENOENT
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
