package commit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/snapshot"
)

const (
	// pause is far longer than Java takes between finding a name free and renaming its own file to it.
	pause = 250 * time.Millisecond
	// maxPauses bounds the wait for a latest snapshot that stays so for a whole pause.
	maxPauses = 1000
	// inquiries is how often storage is asked for the outcome of a create whose reply was lost.
	inquiries   = 4
	inquiryWait = 20 * time.Millisecond
)

// errReplaced means that a file was created, but that another engine then put its own in its place.
var errReplaced = fmt.Errorf("another engine replaced the file: %w", fs.ErrExist)

// unconditional keeps this process's commits apart on a store that cannot.
var unconditional sync.Mutex

// Exclusively calls work under the lock, if there is one.
func (c *Committer) Exclusively(ctx context.Context, work func(context.Context) error) error {
	if c.options.Lock == nil {
		return work(ctx)
	}
	return c.options.Lock.Hold(ctx, c.branch.Table(), work)
}

// Settled returns the latest schema and snapshot, once no other engine can be about to replace that snapshot.
func (c *Committer) Settled(ctx context.Context) (*snapshot.Schema, *snapshot.Snapshot, error) {
	return c.settle(ctx, new(streams))
}

func (c *Committer) settle(ctx context.Context, memo *streams) (*snapshot.Schema, *snapshot.Snapshot, error) {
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
		path: path, data: next.Stored, readBack: exposed,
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

// creation is a file to be created by one writer only.
type creation struct {
	path     storage.Path
	data     []byte
	readBack bool
	// These run under the lock, and may be nil.
	before func(context.Context) error
	after  func(context.Context)

	conditional bool
}

// create fails with an error that matches [fs.ErrExist] if a rival has the name.
func (c *Committer) create(ctx context.Context, f creation) (err error) {
	if f.conditional, err = c.branch.Table().RejectsSecondCreate(ctx); err != nil {
		return err
	}
	var outcome *error
	err = c.Exclusively(ctx, func(ctx context.Context) error {
		err := f.try(ctx)
		if errors.Is(err, storage.ErrUncertain) {
			err = f.resolve(ctx, err)
		}
		if outcome = &err; err == nil && f.after != nil {
			f.after(context.WithoutCancel(ctx))
		}
		return err
	})
	if outcome != nil {
		err = *outcome // A failure to release the lock undoes nothing.
	}
	if err == nil && f.readBack {
		time.Sleep(pause)
		return f.confirm(ctx)
	}
	return err
}

func (f *creation) try(ctx context.Context) error {
	if f.before != nil {
		if err := f.before(ctx); err != nil {
			return err
		}
	}
	if f.conditional {
		return f.path.CreateExclusive(ctx, f.data)
	}
	unconditional.Lock()
	defer unconditional.Unlock()
	if _, err := f.path.ReadAll(ctx); err == nil {
		return fmt.Errorf("%s: %w", f.path, fs.ErrExist)
	} else if err = unlessMissing(err); err != nil {
		return err
	}
	return f.path.Replace(ctx, f.data)
}

// resolve finds out what became of a create whose reply was lost. That the file is missing proves nothing, as the
// request may still arrive, so the same bytes are sent again until the name is taken.
func (f *creation) resolve(ctx context.Context, cause error) error {
	for i := range inquiries {
		found, err := f.path.ReadAll(context.WithoutCancel(ctx))
		switch {
		case err == nil && bytes.Equal(found, f.data):
			return nil
		case err == nil:
			return fmt.Errorf("%s: %w", f.path, fs.ErrExist)
		case errors.Is(err, fs.ErrNotExist) && f.try(ctx) == nil:
			return nil
		}
		time.Sleep(inquiryWait << i)
	}
	return unknownOutcome(cause)
}

// confirm reads the file back after the pause.
func (f *creation) confirm(ctx context.Context) (err error) {
	for i := range inquiries {
		var found []byte
		if found, err = f.path.ReadAll(context.WithoutCancel(ctx)); err != nil {
			time.Sleep(inquiryWait << i)
		} else if bytes.Equal(found, f.data) {
			return nil
		} else {
			return fmt.Errorf("%s: %w", f.path, errReplaced)
		}
	}
	return unknownOutcome(err)
}

// unknownOutcome does not wrap its cause, which could be taken for a known outcome.
func unknownOutcome(cause error) error { return fmt.Errorf("%s: %w", cause.Error(), ErrUnknownOutcome) }

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
