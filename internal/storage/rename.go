package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
)

// OpRename is the call of [Path.RenameFolder].
const OpRename Op = "rename"

// RenameFolder moves a local folder in one step. If the name is taken, the error matches [fs.ErrExist].
func (p Path) RenameFolder(ctx context.Context, to Path) error {
	if p.Remote() || to.Remote() {
		return p.describe(fmt.Errorf("an object store cannot rename a folder in one step: %w", errors.ErrUnsupported))
	}
	return p.change(ctx, OpRename, func() error {
		if _, err := os.Lstat(to.name); err == nil {
			return fs.ErrExist
		}
		if err := os.Rename(p.name, to.name); err != nil {
			return writeCause(err)
		}
		return uncertain(writeCause(cmp.Or(syncFolder(path.Dir(to.name)), syncFolder(path.Dir(p.name)))))
	})
}

// IsLink reports whether p is a symbolic link.
func (p Path) IsLink() bool {
	if p.Remote() {
		return false
	}
	info, err := os.Lstat(p.name)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}
