package catalog

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/snapshot"
)

// removeTable deletes the schemas first, so that no reader sees part of the rows, and the snapshots last, so that a
// drop that is cut short can be repeated.
func removeTable(ctx context.Context, table storage.Path) error {
	if table.IsLink() {
		return table.Remove(ctx)
	}
	if err := table.Join(string(snapshot.Schemas)).RemoveAll(ctx); err != nil {
		return err
	}
	members, err := table.List(ctx)
	if unlessMissing(err) != nil {
		return err
	}
	for _, member := range members {
		if path, invalid := table.Child(member.Name); invalid == nil && member.Dir && member.Name != string(snapshot.Snapshots) {
			if err := path.RemoveAll(ctx); err != nil {
				return err
			}
		}
	}
	return table.RemoveAll(ctx)
}

// removeSchema takes back a schema file, with the folders that were made for it.
func removeSchema(ctx context.Context, branch *snapshot.Branch, id int64) error {
	ctx = context.WithoutCancel(ctx)
	path, err := branch.PathOfID(snapshot.Schemas, id)
	if err != nil {
		return err
	}
	if err := path.Remove(ctx); err != nil || path.Remote() || branch.Table().IsLink() {
		return err
	}
	_ = removeEmptyFolders(ctx, branch.Table()) // Files that were there before keep their folders.
	return nil
}

// removeEmptyFolders deletes a local folder if there is no file below it.
func removeEmptyFolders(ctx context.Context, folder storage.Path) error {
	members, err := folder.ListDetails(ctx)
	for _, member := range members {
		if member.Dir {
			err = errors.Join(err, removeEmptyFolders(ctx, folder.Join(member.Name)))
		}
	}
	if err != nil {
		return err
	}
	return folder.Remove(ctx)
}

// firstFile returns the path of a file below a folder, or "" if there is none.
func firstFile(ctx context.Context, folder storage.Path) (string, error) {
	members, err := folder.ListDetails(ctx)
	if i := slices.IndexFunc(members, func(member storage.Details) bool { return !member.Dir }); i >= 0 {
		return folder.String() + "/" + members[i].Name, nil
	}
	for _, member := range members {
		if found, err := firstFile(ctx, folder.Join(member.Name)); found != "" || err != nil {
			return found, err
		}
	}
	return "", unlessMissing(err)
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
