package expire

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// CreateBranch makes a branch that starts at a tag or, if tag is "", an empty one with the table's schema.
func (k *Keeper) CreateBranch(ctx context.Context, name, tag string) error {
	_, err := k.do(ctx, commit.Compacting, func(p *pass, ctx context.Context) error {
		if err := p.committer.CheckUnmanaged("creating a branch"); err != nil {
			return err
		}
		folder, err := p.newPath(snapshot.Branches, name)
		if err != nil {
			return err
		}
		if name == mainBranch || strings.Trim(name, "0123456789") == "" || strings.Contains(name, "$") {
			return p.errorf("%q cannot name a branch: a name must not be main or a number, or contain $", name)
		}
		var from source
		if tag != "" {
			if from, err = p.resolve(ctx, Version{Tag: tag}); err == nil {
				err = p.checkReadable(ctx, from)
			}
		}
		if err != nil {
			return err
		}
		return p.exclusively(ctx, func(ctx context.Context) error {
			if err := p.writeBranch(ctx, p.branch.Named(name), tag, from); err != nil || tag == "" || p.options.DryRun {
				return err
			}
			return p.confirm(ctx, from, func() error { return folder.RemoveAll(ctx) })
		})
	})
	return err
}

// writeBranch writes the tag first and the snapshot last, by which it knows a branch that it failed to finish.
func (p *pass) writeBranch(ctx context.Context, branch *snapshot.Branch, tag string, from source) error {
	if err := p.checkVacant(ctx, branch, tag, from); err != nil {
		return err
	}
	schemas, err := p.branch.IDs(ctx, snapshot.Schemas)
	write := func(kind snapshot.Folder, name string, data []byte) {
		var path storage.Path
		if err == nil {
			path, err = branch.Path(kind, name)
		}
		if err == nil {
			err = p.replace(ctx, path, data)
		}
	}
	if tag != "" {
		schemas = slices.DeleteFunc(schemas, func(id int64) bool { return id > from.SchemaID })
		write(snapshot.Tags, tag, from.Stored)
	}
	for _, id := range schemas {
		var data []byte
		if err == nil {
			data, err = p.readSchemaFile(ctx, id)
		}
		write(snapshot.Schemas, idText(id), data)
	}
	if tag != "" {
		write(snapshot.Snapshots, idText(from.ID), from.untagged())
	}
	return err
}

func (p *pass) readSchemaFile(ctx context.Context, id int64) ([]byte, error) {
	path, err := p.branch.PathOfID(snapshot.Schemas, id)
	if err != nil {
		return nil, err
	}
	return path.ReadAll(ctx)
}

func (p *pass) checkVacant(ctx context.Context, branch *snapshot.Branch, tag string, from source) error {
	exists, err := branch.Exists(ctx)
	if !exists {
		return err
	}
	if ids, err := branch.IDs(ctx, snapshot.Snapshots); err == nil && len(ids) == 0 && tag != "" {
		if copied, err := branch.Tag(ctx, tag); err == nil && bytes.Equal(copied.Stored, from.Stored) {
			return nil
		}
	}
	return p.errorf("the branch %q %w", branch.Name(), ErrExists)
}

// DeleteBranches deletes branches. As in Java, the files that only they needed are left as orphans.
func (k *Keeper) DeleteBranches(ctx context.Context, names ...string) error {
	_, err := k.do(ctx, commit.Compacting, func(p *pass, ctx context.Context) error {
		if err := p.committer.CheckUnmanaged("deleting a branch"); err != nil {
			return err
		}
		existing, err := p.branch.Names(ctx, snapshot.Branches)
		if err != nil {
			return err
		}
		for _, name := range names {
			if !slices.Contains(existing, name) {
				return p.noSuch(snapshot.Branches, name, existing)
			}
			for _, key := range []string{"scan.fallback-branch", "scan.primary-branch"} {
				if p.schema.Options[key] == name {
					return p.errorf("the branch %q is the table's '%s'; unset that first", name, key)
				}
			}
		}
		for i := 0; i < len(names) && err == nil; i++ {
			err = p.removeBranch(ctx, names[i])
		}
		return err
	})
	return err
}

// removeBranch takes the hint first and the schemas last, so that what a crash leaves can be read.
func (p *pass) removeBranch(ctx context.Context, name string) error {
	root, err := p.branch.Path(snapshot.Branches, name)
	if err == nil {
		err = p.checkInside(root)
	}
	if err != nil || p.options.DryRun {
		return err
	}
	snapshots := root.Join(string(snapshot.Snapshots))
	for _, path := range []storage.Path{snapshots.Join(string(snapshot.LatestHint)), snapshots, root.Join(string(snapshot.Changelogs)), root} {
		if err == nil && p.inside(path.Parent()) {
			err = path.RemoveAll(ctx)
		}
	}
	return err
}
