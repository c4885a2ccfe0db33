package expire

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/tarnlake/tarn/snapshot"
)

const (
	// nearby is how many of the oldest survivors are read, beside the newest, where they can speak for the rest.
	nearby = 16
	// readAttempts allows for references that others delete while they are being read.
	readAttempts = 3
)

// scope says which references count.
type scope struct {
	// A file that has left a branch's history does not come back, so the ends of what remains speak for all of it.
	// That does not hold between branches, which can be merged and fast-forwarded.
	endsOfSnapshots, endsOfChangelogs bool
	mentions                          bool
}

// unreferenced returns those of some files that no snapshot, tag or retained changelog of any branch needs. It
// also returns a function that narrows them by the tags and branches that have been made since.
func (p *pass) unreferenced(ctx context.Context, files []File, within scope) (rest []File, recheck func() ([]File, error), err error) {
	for range readAttempts {
		w := &walk{sieve: p.newSieve(files, within.mentions), scope: within, visited: map[visit]bool{}}
		if err = w.all(ctx); err == nil {
			return w.unneeded(files), func() ([]File, error) {
				err := w.all(ctx)
				return w.unneeded(files), err
			}, nil
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return nil, nil, fmt.Errorf("nothing is deleted, as a reference cannot be read: %w", err)
}

// walk shows a sieve the references of a table.
type walk struct {
	*sieve
	scope   scope
	visited map[visit]bool
}

// visit is a branch's history, or one version of one of its tags.
type visit struct {
	branch string
	tag    member
}

// all visits what it has not visited before. Snapshots become changelogs and tags, and tags become branches, so in
// this order nothing slips past.
func (w *walk) all(ctx context.Context) error {
	for _, tag := range w.p.plannedTags {
		if err := w.keepState(ctx, tag); err != nil {
			return err
		}
	}
	own := w.p.branch
	if err := w.branch(ctx, own, w.scope); err != nil {
		return err
	}
	names, err := own.Names(ctx, snapshot.Branches)
	for _, name := range append(names, mainBranch) {
		if err == nil && name != own.Name() {
			err = w.branch(ctx, own.Named(name), scope{})
		}
	}
	return err
}

func (w *walk) branch(ctx context.Context, branch *snapshot.Branch, within scope) error {
	if history := (visit{branch: branch.Name()}); !w.visited[history] {
		w.visited[history] = true
		if err := w.snapshots(ctx, branch, within.endsOfSnapshots); err != nil {
			return err
		}
		err := w.history(ctx, branch, snapshot.Changelogs, within.endsOfChangelogs, func(s *snapshot.Snapshot, _ bool) error {
			return w.keepRetained(ctx, branch, s)
		})
		if err != nil {
			return err
		}
	}
	tags, err := w.p.members(ctx, branch, snapshot.Tags)
	if err != nil {
		return err
	}
	tags = slices.DeleteFunc(tags, func(tag member) bool { return w.visited[visit{branch.Name(), tag}] })
	for _, tag := range tags {
		w.visited[visit{branch.Name(), tag}] = true
	}
	return w.p.inParallel(ctx, len(tags), func(i int) error {
		tag, err := branch.Tag(ctx, tags[i].name)
		if err != nil {
			return err
		}
		return w.keepState(ctx, tag)
	})
}

func (w *walk) snapshots(ctx context.Context, branch *snapshot.Branch, endsOnly bool) error {
	// A listing would not show that the newest snapshot is lost.
	if _, _, err := branch.Latest(ctx); err != nil && !errors.Is(err, snapshot.ErrNoTable) {
		return err
	}
	return w.history(ctx, branch, snapshot.Snapshots, endsOnly, func(s *snapshot.Snapshot, first bool) error {
		if err := w.keepState(ctx, s); err != nil {
			return err
		}
		err := w.keepChangelog(ctx, s)
		if first { // It may have been made from a tag, which keeps no changelog.
			return unlessMissing(err)
		}
		return err
	})
}

// history visits a branch's snapshots or retained changelogs. Any but the newest may expire meanwhile.
func (w *walk) history(ctx context.Context, branch *snapshot.Branch, kind snapshot.Folder, endsOnly bool,
	keep func(s *snapshot.Snapshot, first bool) error,
) error {
	ids, err := w.p.listIDs(ctx, branch, kind)
	if err != nil {
		return err
	}
	if endsOnly && len(ids) > nearby {
		ids = append(ids[:nearby], ids[len(ids)-1])
	}
	return w.p.inParallel(ctx, len(ids), func(i int) error {
		s, err := w.p.readID(ctx, branch, kind, ids[i])
		if err == nil {
			err = keep(s, i == 0)
		}
		if !errors.Is(err, fs.ErrNotExist) || endsOnly || i == len(ids)-1 {
			return err
		}
		if remaining, listErr := branch.IDs(ctx, kind); listErr == nil && len(remaining) > 0 && remaining[0] > ids[i] {
			return nil
		}
		return err
	})
}
