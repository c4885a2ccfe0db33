package storage

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// ErrUncertain is part of the error of a change that may have taken effect, or may still do so.
var ErrUncertain = errors.New("the change may have taken effect")

// writableStore is the half of a store that changes things. Missing folders are made as needed.
type writableStore interface {
	create(ctx context.Context, name string) (upload, error)
	replace(ctx context.Context, name string, data []byte) error
	createExclusive(ctx context.Context, name string, data []byte) error
	makeFolder(ctx context.Context, name string) error
	remove(ctx context.Context, name string) error
	removeAll(ctx context.Context, name string) error
	listDetails(ctx context.Context, name string) ([]Details, error)
}

// upload is a file that is being written.
type upload interface {
	write(data []byte) error
	finish() error
	// abort removes what was written, even after finish.
	abort()
}

// Writer writes a new file from start to end. It belongs to one goroutine.
type Writer struct {
	ctx    context.Context
	path   Path
	upload upload // Nil once the file is closed or aborted.
	size   int64
	err    error
}

// Create starts a file under a name that was never used. Nothing may refer to the file before it is closed.
// On S3, a writer holds at most 16 MiB.
func (p Path) Create(ctx context.Context) (*Writer, error) {
	w := &Writer{ctx: ctx, path: p}
	err := p.change(ctx, OpCreate, func() (err error) {
		w.upload, err = p.store().create(ctx, p.name)
		return err
	})
	if err != nil {
		w.Abort()
		return nil, err
	}
	return w, nil
}

// Write appends data, which it does not keep. Each call is a system call on local disk, so it should not be small.
func (w *Writer) Write(data []byte) (int, error) {
	if w.err == nil {
		w.err = w.path.change(w.ctx, OpWrite, func() error { return w.upload.write(data) })
	}
	if w.err != nil {
		return 0, w.err
	}
	w.size += int64(len(data))
	return len(data), nil
}

// Size returns the number of bytes written so far.
func (w *Writer) Size() int64 { return w.size }

// Close makes the file durable. If that or an earlier write fails, the file is removed.
func (w *Writer) Close() error {
	err := w.err
	if err == nil {
		err = w.path.change(w.ctx, OpClose, w.upload.finish)
	}
	if err == nil {
		w.upload = nil
	}
	w.Abort()
	return err
}

// Abort removes the unfinished file. After Close it does nothing, so it can be deferred.
func (w *Writer) Abort() {
	if w.upload != nil {
		w.upload.abort()
	}
	w.upload, w.err = nil, cmp.Or(w.err, w.path.describe(fs.ErrClosed))
}

// WriteNew is [Path.Create] for a file that is all in memory.
func (p Path) WriteNew(ctx context.Context, data []byte) error {
	w, err := p.Create(ctx)
	if err != nil {
		return err
	}
	_, _ = w.Write(data) // Close reports the error.
	return w.Close()
}

// Replace writes a small file, durably, so that readers see its old or its new content.
func (p Path) Replace(ctx context.Context, data []byte) error {
	return p.change(ctx, OpReplace, func() error { return p.store().replace(ctx, p.name, data) })
}

// CreateExclusive makes a small file appear whole and durably, unless the name is taken: then the error matches
// [fs.ErrExist]. Unless an error matches [ErrUncertain], the file was not created. Some object stores ignore the
// condition; see [Path.RejectsSecondCreate].
func (p Path) CreateExclusive(ctx context.Context, data []byte) error {
	return p.change(ctx, OpCreateExclusive, func() error { return p.store().createExclusive(ctx, p.name, data) })
}

// RejectsSecondCreate reports whether [Path.CreateExclusive] can be trusted in the folder p. It tries an object store
// out with a temporary file, once per bucket.
func (p Path) RejectsSecondCreate(ctx context.Context) (bool, error) {
	if !p.Remote() {
		return true, nil
	}
	if known, ok := p.s3.exclusive.Load(p.bucket); ok {
		return known.(bool), nil
	}
	probe := p.Join(temporaryName("probe"))
	defer func() { _ = probe.Remove(context.WithoutCancel(ctx)) }()
	err := probe.CreateExclusive(ctx, []byte("first"))
	rejects := false
	if err == nil {
		err = probe.CreateExclusive(ctx, []byte("second"))
		rejects = errors.Is(err, fs.ErrExist)
	}
	if err != nil && !rejects && !errors.Is(err, errNotImplemented) {
		return false, err
	}
	p.s3.exclusive.Store(p.bucket, rejects)
	return rejects, nil
}

// temporaryName is spelled as Java's, which no listing of snapshots or schemas takes for one.
func temporaryName(name string) string { return "." + name + "." + uuid.NewString() + ".tmp" }

// MakeFolder makes sure that a folder exists even while it is empty. On S3 it writes Hadoop's marker.
func (p Path) MakeFolder(ctx context.Context) error {
	return p.change(ctx, OpMakeFolder, func() error { return p.store().makeFolder(ctx, p.name) })
}

// Remove deletes a file, or an empty local folder. It is no error if there is none.
func (p Path) Remove(ctx context.Context) error {
	return p.change(ctx, OpRemove, func() error { return p.store().remove(ctx, p.name) })
}

// RemoveAll deletes a folder with all that it holds, and keeps its parent. It follows no symbolic link.
func (p Path) RemoveAll(ctx context.Context) error {
	if p.name == "/" {
		return p.describe(errors.New("the root cannot be removed"))
	}
	return p.change(ctx, OpRemove, func() error { return p.store().removeAll(ctx, p.name) })
}

// Details describes a member of a folder.
type Details struct {
	Entry
	Size     int64     // Of a file.
	Modified time.Time // Zero for a folder in S3.
}

// ListDetails is [Path.List] with sizes and times. A symbolic link is listed as a file, so a walk stays inside p.
func (p Path) ListDetails(ctx context.Context) ([]Details, error) {
	if err := announce(ctx, Call{Op: OpList, Path: p}); err != nil {
		return nil, p.describe(err)
	}
	members, err := p.store().listDetails(ctx, p.name)
	slices.SortFunc(members, func(a, b Details) int { return strings.Compare(a.Name, b.Name) })
	return members, p.describe(err)
}
