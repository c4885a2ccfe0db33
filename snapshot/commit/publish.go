package commit

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/tarnlake/tarn/snapshot"
)

const (
	// pause is far longer than Java takes between finding a name free and renaming its own file to it.
	pause = 250 * time.Millisecond
	// maxPauses bounds the wait for a latest snapshot that stays so for a whole pause.
	maxPauses = 1000
)

// Settled returns the latest schema and snapshot, once no other engine can be about to replace that snapshot.
func (c *Committer) Settled(ctx context.Context) (*snapshot.Schema, *snapshot.Snapshot, error) {
	return c.settle(ctx, new(streams))
}

func (c *Committer) settle(ctx context.Context, memo *streams) (*snapshot.Schema, *snapshot.Snapshot, error) {
	c.branch.Recheck(ctx)
	for range maxPauses {
		schema, latest, err := c.fresh().Latest(ctx)
		if err != nil || latest == nil || !latest.ByTarn() || same(latest, c.settled.Load()) {
			return schema, latest, err
		}
		// A snapshot's time is from a little before its creation.
		wait := min(pause, time.Until(time.UnixMilli(latest.TimeMillis).Add(2*pause)))
		if wait <= 0 {
			return schema, latest, nil
		}
		if exposed, err := c.exposed(ctx, memo, latest); !exposed {
			return schema, latest, err
		}
		if err := sleep(ctx, wait); err != nil {
			return nil, nil, err
		}
		c.settled.Store(latest)
	}
	return nil, nil, c.describe(errors.New("other writers left no time to commit"))
}

func same(a, b *snapshot.Snapshot) bool {
	return a == b || a != nil && b != nil && bytes.Equal(a.Stored, b.Stored)
}

// publish creates the snapshot that follows latest.
func (c *Committer) publish(ctx context.Context, s *step, latest, next *snapshot.Snapshot) error {
	if arbiter := c.arbiter(); arbiter != nil {
		return c.propose(ctx, arbiter, s, latest, next)
	}
	path, err := c.branch.PathOfID(snapshot.Snapshots, next.ID)
	if err != nil {
		return err
	}
	exposed, err := c.exposed(ctx, &s.streams, latest)
	if err != nil {
		return err
	}
	next.TimeMillis = time.Now().UnixMilli()
	next.Stored = next.Encode()
	err = c.create(ctx, creation{
		path: path, data: next.Stored, readBack: exposed, unique: true,
		before: func(ctx context.Context) error { return c.checkLatest(ctx, latest) },
		// The commit stands without its hint, which readers check.
		after: func(ctx context.Context) { _ = c.branch.WriteHint(ctx, snapshot.LatestHint, next.ID) },
	})
	s.keepFiles = s.keepFiles || errors.Is(err, errReplaced) || errors.Is(err, ErrUnknownOutcome)
	if errors.Is(err, fs.ErrExist) {
		return errLostRace
	}
	if err == nil && exposed {
		c.settled.Store(next)
	}
	return err
}

// checkLatest makes sure that the id after latest is not free merely because it has expired or was rolled back.
// Snapshots expire oldest first.
func (c *Committer) checkLatest(ctx context.Context, latest *snapshot.Snapshot) error {
	if latest == nil {
		ids, err := c.branch.IDs(ctx, snapshot.Snapshots)
		if len(ids) > 0 {
			return errLostRace
		}
		return err
	}
	stored, err := c.branch.Snapshot(ctx, latest.ID)
	if err = unlessMissing(err); err == nil && !same(stored, latest) {
		return errLostRace
	}
	return err
}
