package expire

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// Rollback is the outcome of [Keeper.Rollback]. Its Expired has the tags that were deleted.
type Rollback struct {
	Result
	From, To int64
}

// Rollback makes a version the latest snapshot, and deletes the later snapshots, changelogs and tags. As in Java,
// their files are left as orphans. Other writers must have stopped.
func (k *Keeper) Rollback(ctx context.Context, version Version) (done Rollback, err error) {
	done.Result, err = k.do(ctx, commit.Tagging, func(p *pass, ctx context.Context) error {
		if err := p.committer.CheckUnmanaged("a rollback"); err != nil {
			return err
		}
		if err := p.committer.CheckNoStream(ctx, p.latest); err != nil {
			return err
		}
		return p.exclusively(ctx, func(ctx context.Context) error {
			target, err := p.resolve(ctx, version)
			if err != nil {
				return err
			}
			if done.To = target.ID; p.latest != nil {
				done.From = p.latest.ID
			}
			return p.rollBack(ctx, target)
		})
	})
	return done, err
}

func (p *pass) rollBack(ctx context.Context, target source) error {
	tags, err := p.readTags(ctx)
	if err == nil {
		err = p.checkReadable(ctx, target)
	}
	if err == nil {
		err = p.restore(ctx, target)
	}
	if err != nil {
		return err
	}
	// Tags go first: once a new commit had reused their ids, nothing would tell them from the new history's.
	for _, t := range slices.Backward(tags) {
		if t.ID > target.ID {
			if err := p.removeInOrder(ctx, t.File); err != nil {
				return err
			}
			p.Expired = append(p.Expired, t.name)
		}
	}
	for _, kind := range []snapshot.Folder{snapshot.Changelogs, snapshot.Snapshots} {
		if err := p.truncate(ctx, kind, target.ID); err != nil {
			return err
		}
	}
	p.noteConsumersAhead(ctx, target.ID)
	return nil
}

// restore brings back a snapshot that lives on only in a tag.
func (p *pass) restore(ctx context.Context, target source) error {
	file, err := p.fileOf(snapshot.Snapshots, target.Snapshot)
	if err == nil {
		err = p.checkInside(file.Path)
	}
	if err != nil {
		return err
	}
	switch stored, err := p.branch.Snapshot(ctx, target.ID); {
	case err == nil && stored.Delta.Name != target.Delta.Name:
		return p.errorf("%s is of another history than the table's snapshot %d", target.path.Base(), target.ID)
	case err == nil || unlessMissing(err) != nil:
		return err
	}
	return p.replace(ctx, file.Path, target.untagged())
}

// truncate deletes the snapshots or changelogs after an id, newest first. Without a hint, readers take the highest
// id, so each step leaves a state that the table once had.
func (p *pass) truncate(ctx context.Context, kind snapshot.Folder, last int64) error {
	ids, err := p.branch.IDs(ctx, kind)
	if err != nil || len(ids) == 0 {
		return err
	}
	folder, err := p.branch.FolderPath(kind)
	hint := folder.Join(string(snapshot.LatestHint))
	if err == nil {
		err = p.checkInside(hint)
	}
	if err == nil && !p.options.DryRun {
		err = hint.Remove(ctx)
	}
	for ; err == nil && len(ids) > 0 && ids[len(ids)-1] > last; ids = ids[:len(ids)-1] {
		var file File
		if file.Path, err = p.branch.PathOfID(kind, ids[len(ids)-1]); err == nil {
			err = p.removeInOrder(ctx, file)
		}
	}
	if err != nil || len(ids) == 0 {
		return err
	}
	if err := p.writeHint(ctx, kind, snapshot.EarliestHint, ids[0]); err != nil {
		return err
	}
	return p.writeHint(ctx, kind, snapshot.LatestHint, ids[len(ids)-1])
}

func (p *pass) noteConsumersAhead(ctx context.Context, latest int64) {
	consumers, _ := p.members(ctx, p.branch, snapshot.Consumers) // The rollback stands without the advice.
	for _, consumer := range consumers {
		if next, err := p.branch.Consumer(ctx, consumer.name); err == nil && next > latest+1 {
			p.notef("the consumer %q waits for snapshot %d, and will miss new ones before it unless it is reset", consumer.name, next)
		}
	}
}
