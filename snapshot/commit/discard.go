package commit

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/snapshot"
)

const parallelRemovals = 16

// Discard deletes the new files of a change that will not be committed, even if ctx has ended. Files that only move
// are spared. What cannot be deleted is left as an orphan.
func (c *Committer) Discard(ctx context.Context, change Change) {
	ctx = context.WithoutCancel(ctx)
	layout := snapshot.NewLayout(c.branch.Table(), change.Schema)
	var paths []storage.Path
	add := func(path storage.Path, err error) {
		if err == nil {
			paths = append(paths, path)
		}
	}
	for _, files := range []Files{change.Data, change.Compaction} {
		old := namesOf(files.Removed)
		for _, e := range files.Removed {
			for _, name := range e.File.ExtraFiles {
				old[name] = true
			}
		}
		for _, e := range slices.Concat(files.Added, files.Changelog) {
			if !old[e.File.Name] {
				add(layout.DataFile(e))
			}
			for _, name := range e.File.ExtraFiles {
				if !old[name] {
					add(layout.ExtraFile(e, name))
				}
			}
		}
	}
	for _, e := range c.newIndexes(ctx, change) {
		add(layout.IndexFile(e))
	}
	c.remove(ctx, paths)
}

// newIndexes leaves out an index file that a change lists again although it is live.
func (c *Committer) newIndexes(ctx context.Context, change Change) []*snapshot.IndexEntry {
	added := slices.Concat(change.Data.AddedIndexes, change.Compaction.AddedIndexes)
	if len(added) == 0 {
		return nil
	}
	live, err := c.branch.IndexEntries(ctx, change.Base)
	if err != nil {
		return nil
	}
	return missingFrom(live, added, indexName)
}

// removeUnused deletes the manifests of a step's failed attempts.
func (c *Committer) removeUnused(ctx context.Context, s *step, used []string) {
	if s.keepFiles {
		return
	}
	var paths []storage.Path
	for _, name := range missingFrom(used, s.written, func(name string) string { return name }) {
		if path, err := c.branch.ManifestPath(name); err == nil {
			paths = append(paths, path)
		}
	}
	c.remove(context.WithoutCancel(ctx), paths)
}

// remove gives up at the first failure, as each could take long while storage is down.
func (c *Committer) remove(ctx context.Context, paths []storage.Path) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRemovals)
	for _, path := range paths {
		if path.Parent().Within(c.branch.Table()) {
			group.Go(func() error { return path.Remove(ctx) })
		}
	}
	_ = group.Wait()
}
