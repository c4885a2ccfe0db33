// Package commit is Paimon's commit protocol, for every writer and the compactor.
//
// New files are durable before a commit starts. It writes manifests under new names, and then creates
// snapshot/snapshot-N, which fails if a rival was first. Then it checks for conflicts again, and tries N+1.
//
// Java does not create its snapshots exclusively, so it can replace one of ours. Beside it, a commit needs a shared
// [Lock] on an object store, and is read back after a pause on local disk.
package commit

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/snapshot"
)

// Options say how commits are kept apart from those of other engines.
type Options struct {
	// SoleWriter is the user's word that nothing else is writing the table.
	SoleWriter bool
	// Lock, if not nil, is shared with every other writer.
	Lock Lock
}

// Lock keeps out the other writers of a table.
type Lock interface {
	// Hold calls work at most once, while it holds the lock of the table in a folder, and returns work's error.
	Hold(ctx context.Context, table storage.Path, work func(context.Context) error) error
}

// Committer commits to one branch of a table. It is safe for use by several goroutines.
type Committer struct {
	branch  *snapshot.Branch
	options Options
	settled atomic.Pointer[snapshot.Snapshot] // The last snapshot that has outlasted the pause.
}

// New returns a committer. It reads nothing.
func New(branch *snapshot.Branch, options Options) *Committer {
	return &Committer{branch: branch, options: options}
}

// Check refuses what [Committer.Commit] would refuse of any change, given the table's latest schema and snapshot.
// Writers call it before they write anything.
func (c *Committer) Check(ctx context.Context, purpose Purpose, schema *snapshot.Schema, latest *snapshot.Snapshot) error {
	if err := CheckSchema(purpose, schema); err != nil {
		return c.describe(err)
	}
	return c.CheckStore(ctx, latest)
}

// Commit makes a change take effect. After an error it has not, and its new files are deleted, unless the error is
// [ErrUnknownOutcome]. Only a change with a User may be committed again after that.
func (c *Committer) Commit(ctx context.Context, change Change) (Result, error) {
	steps := change.steps()
	if err := change.checkPartitions(); err != nil {
		return Result{}, c.describe(err)
	}
	var result Result
	for i, s := range steps {
		if i > 0 {
			s.base = result.Snapshot
		}
		made, err := c.run(ctx, s)
		switch {
		case err == nil:
			result.Snapshot = made
			continue
		case s.keepFiles, s.unsearched, i == 0 && change.KeepOnConflict && errors.Is(err, ErrConflict):
		case i == 0:
			c.Discard(ctx, change)
		default:
			c.Discard(ctx, Change{Schema: change.Schema, Base: s.base, Compaction: change.Compaction})
		}
		switch {
		case errors.Is(err, errRepeated):
			return Result{Repeated: true}, nil
		case i == 0:
			return Result{}, err
		}
		result.CompactionErr = err
	}
	return result, nil
}

// steps returns the snapshots to be made, in order.
func (c *Change) steps() (steps []*step) {
	user, identifier := c.User, c.Identifier
	if user == "" {
		user, identifier = newUser(c.Schema), snapshot.BatchIdentifier
	}
	if c.hasData() {
		steps = append(steps, &step{
			kind: c.dataKind(), user: user, identifier: identifier, schema: c.Schema, base: c.Base,
			files: c.Data, overwrite: c.Overwrite, guards: c.dataGuards(),
		})
	}
	if !c.Compaction.Empty() {
		s := &step{
			kind: snapshot.Compact, user: user, identifier: identifier, schema: c.Schema, base: c.Base,
			files: c.Compaction, guards: c.compactionGuards(),
		}
		if !c.FullCompaction {
			s.avoidFullIdentifier()
		}
		steps = append(steps, s)
	}
	if len(steps) > 0 {
		steps[0].once = c.User != "" && steps[0].user == c.User
		steps[0].unsearched = steps[0].once
	}
	return steps
}

func newUser(schema *snapshot.Schema) string {
	if prefix := schema.Options["commit.user-prefix"]; prefix != "" {
		return prefix + "_" + uuid.NewString()
	}
	return uuid.NewString()
}

// CompactManifests rewrites the manifests without their DELETE entries. It returns nil if that gains nothing.
func (c *Committer) CompactManifests(ctx context.Context, schema *snapshot.Schema) (*snapshot.Snapshot, error) {
	s := &step{kind: snapshot.Compact, user: newUser(schema), identifier: snapshot.BatchIdentifier, schema: schema, manifestsOnly: true}
	s.avoidFullIdentifier()
	return c.run(ctx, s)
}

// fresh returns the branch without the schemas that it remembers, as the table may have been created again.
func (c *Committer) fresh() *snapshot.Branch { return c.branch.Named(c.branch.Name()) }

func (c *Committer) describe(err error) error { return fmt.Errorf("%s: %w", c.branch.Table(), err) }

func (c *Committer) conflictf(format string, args ...any) error {
	return c.describe(fmt.Errorf("%w: %s", ErrConflict, fmt.Sprintf(format, args...)))
}
