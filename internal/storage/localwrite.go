package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"syscall"
)

type localUpload struct{ file *os.File }

func (localStore) create(_ context.Context, name string) (upload, error) {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	// Java's expiry removes empty folders, so one that was just made can be gone again.
	for tries := 0; errors.Is(err, fs.ErrNotExist) && tries < 3; tries++ {
		if err = makeFolders(path.Dir(name)); err == nil {
			file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		}
	}
	if err != nil {
		return nil, writeCause(err)
	}
	return localUpload{file}, nil
}

func (u localUpload) write(data []byte) error {
	_, err := u.file.Write(data)
	return writeCause(err)
}

func (u localUpload) finish() error {
	return writeCause(cmp.Or(u.file.Sync(), u.file.Close(), syncFolder(path.Dir(u.file.Name()))))
}

func (u localUpload) abort() {
	_ = u.file.Close()
	_ = os.Remove(u.file.Name())
}

func (s localStore) replace(ctx context.Context, name string, data []byte) error {
	return s.publish(ctx, name, data, os.Rename)
}

func (s localStore) createExclusive(ctx context.Context, name string, data []byte) error {
	return s.publish(ctx, name, data, func(temporary, name string) error {
		switch err := os.Link(temporary, name); {
		case err == nil, sameLocalFile(temporary, name): // NFS can fail a link that it made.
			return nil
		case errors.Is(err, errors.ErrUnsupported), errors.Is(err, syscall.EPERM):
			return fmt.Errorf("the file system refused a hard link, which an atomic commit needs: %w", writeCause(err))
		default:
			return err
		}
	})
}

// publish writes a temporary file, and lets place give it its name.
func (s localStore) publish(ctx context.Context, name string, data []byte, place func(temporary, name string) error) error {
	folder := path.Dir(name)
	temporary := path.Join(folder, temporaryName(path.Base(name)))
	created, err := s.create(ctx, temporary)
	if err != nil {
		return err
	}
	defer created.abort()
	if err := cmp.Or(created.write(data), created.(localUpload).file.Sync()); err != nil {
		return writeCause(err)
	}
	if err := place(temporary, name); err != nil {
		return writeCause(err)
	}
	return uncertain(writeCause(syncFolder(folder)))
}

func sameLocalFile(a, b string) bool {
	first, errFirst := os.Lstat(a)
	second, errSecond := os.Lstat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

func (localStore) makeFolder(_ context.Context, name string) error {
	return writeCause(makeFolders(name))
}

// makeFolders is os.MkdirAll that makes each new folder durable.
func makeFolders(name string) error {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return nil
	}
	parent := path.Dir(name)
	if parent != name {
		if err := makeFolders(parent); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(name, 0o777); err != nil {
		return err
	}
	return syncFolder(parent)
}

func syncFolder(name string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	// Some network file systems cannot sync a folder, and need not.
	if err := folder.Sync(); !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}

func (localStore) remove(_ context.Context, name string) error {
	if err := localCause(os.Remove(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (localStore) removeAll(_ context.Context, name string) error {
	return writeCause(os.RemoveAll(name))
}

func (localStore) listDetails(ctx context.Context, name string) ([]Details, error) {
	countRequest(ctx, 0)
	members, err := os.ReadDir(name)
	if err != nil {
		return nil, localCause(err)
	}
	details := make([]Details, 0, len(members))
	for _, member := range members {
		info, err := member.Info()
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, localCause(err)
		}
		details = append(details, Details{Entry{Name: member.Name(), Dir: member.IsDir()}, info.Size(), info.ModTime()})
	}
	return details, nil
}

// writeCause drops the paths, as the caller adds the one that matters.
func writeCause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}
