package output

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// File is an output file that takes its name only once it is whole. A device or a pipe is written directly.
type File struct {
	*os.File
	target string // Empty if there is nothing to rename.
}

// Create starts to write the file at path. What is there stays as it is until [File.Commit].
func Create(path string) (*File, error) {
	f, err := create(path)
	if cause := (*fs.PathError)(nil); errors.As(err, &cause) {
		err = fmt.Errorf("cannot write %s: %w", path, cause.Err)
	}
	return f, err
}

func create(path string) (*File, error) {
	// Opening first refuses a read-only file, which a rename would replace.
	existing, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return createBeside(path, 0o666)
	}
	if err != nil {
		return nil, err
	}
	info, err := existing.Stat()
	if err == nil && !info.Mode().IsRegular() {
		return &File{File: existing}, nil
	}
	if err = errors.Join(err, existing.Close()); err != nil {
		return nil, err
	}
	if isStandardOutput(info) {
		return &File{File: os.Stdout}, nil
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	f, err := createBeside(path, 0o600)
	if err != nil {
		return nil, err
	}
	if err := f.Chmod(info.Mode().Perm()); err != nil {
		f.Discard()
		return nil, err
	}
	return f, nil
}

// isStandardOutput recognises /dev/stdout when the caller's shell has redirected it to a file.
func isStandardOutput(info fs.FileInfo) bool {
	stdout, err := os.Stdout.Stat()
	return err == nil && os.SameFile(info, stdout)
}

func createBeside(target string, mode fs.FileMode) (*File, error) {
	folder, _ := filepath.Split(target)
	temporary, err := os.OpenFile(folder+".tarn-"+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	return &File{File: temporary, target: target}, nil
}

// IsAtomic reports whether what is written stays unseen until [File.Commit].
func (f *File) IsAtomic() bool { return f.target != "" }

// Commit closes the file and gives it its name.
func (f *File) Commit() error {
	if err := f.Close(); err != nil || f.target == "" {
		return err
	}
	return os.Rename(f.Name(), f.target)
}

// Discard closes the file and removes what was written. After [File.Commit] it has no effect.
func (f *File) Discard() {
	_ = f.Close()
	if f.target != "" {
		_ = os.Remove(f.Name())
	}
}
