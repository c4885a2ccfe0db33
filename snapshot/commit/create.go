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
)

const (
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

// creation is a file to be created by one writer only.
type creation struct {
	path     storage.Path
	data     []byte
	readBack bool
	unique   bool // No rival can have the same data.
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
	var lockLost bool
	err = c.Exclusively(ctx, func(ctx context.Context) error {
		err := f.try(ctx)
		if errors.Is(err, storage.ErrUncertain) {
			err = f.resolve(ctx, err)
		}
		lockLost = err == nil && confirmLease(ctx) != nil
		if outcome = &err; err == nil && !lockLost && f.after != nil {
			f.after(context.WithoutCancel(ctx))
		}
		return err
	})
	if outcome != nil {
		err = *outcome // A failure to release the lock undoes nothing.
	}
	if lockLost {
		return c.confirmUnderLock(ctx, f)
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
	if err := confirmLease(ctx); err != nil {
		return err
	}
	err := f.write(ctx)
	if err == nil || errors.Is(err, storage.ErrUncertain) || !f.unique || !f.path.Remote() {
		return err
	}
	// Even a refusal is checked: a proxy may have sent the request twice, or garbled the reply.
	switch found, readErr := f.path.ReadAll(context.WithoutCancel(ctx)); {
	case unlessMissing(readErr) != nil:
		return fmt.Errorf("%w; %w", readErr, storage.ErrUncertain)
	case bytes.Equal(found, f.data):
		return nil
	default:
		return err
	}
}

func (f *creation) write(ctx context.Context) error {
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
