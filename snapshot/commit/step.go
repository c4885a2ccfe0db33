package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"time"

	"github.com/tarnlake/tarn/snapshot"
)

// errLostRace means that the attempt's snapshot id went to a rival.
var errLostRace = errors.New("other writers kept committing first")

// step is one snapshot to be made, with what its attempts share.
type step struct {
	kind          snapshot.Kind
	user          string
	identifier    int64
	once          bool // The user may have committed the identifier before.
	schema        *snapshot.Schema
	base          *snapshot.Snapshot
	files         Files
	overwrite     func(partition []byte) bool
	guards        guards
	manifestsOnly bool

	searched         int64 // The snapshots up to this id have no commit of the user that matters.
	unsearched       bool  // An earlier call may have committed these very files.
	streams          streams
	baseState        *state
	delta, changelog *staged
	merge            mergeMemo
	written          []string // In the manifest folder, by all attempts.
	keepFiles        bool     // A snapshot may refer to the new files even though the step failed.
}

// avoidFullIdentifier keeps readers from taking a compaction for a full one, which they judge by its identifier.
func (s *step) avoidFullIdentifier() {
	period := int64(s.schema.Options.Int("full-compaction.delta-commits", 0))
	if period < 1 || s.identifier != snapshot.BatchIdentifier && s.identifier%period != 0 {
		return
	}
	s.user, s.identifier = newUser(s.schema), snapshot.BatchIdentifier-1
	if s.identifier%period == 0 {
		s.identifier--
	}
}

// run makes attempts until one settles the matter.
func (c *Committer) run(ctx context.Context, s *step) (*snapshot.Snapshot, error) {
	policy, start := retryPolicyOf(s.schema.Options), time.Now()
	for retries := 0; ; retries++ {
		made, used, err := c.attempt(ctx, s)
		if errors.Is(err, errLostRace) {
			if retries >= policy.retries || time.Since(start) > policy.timeout {
				err = c.describe(fmt.Errorf("%w, %d times; see commit.max-retries and commit.timeout", err, retries+1))
			} else if err = policy.wait(ctx, retries); err == nil {
				continue
			}
		}
		c.removeUnused(ctx, s, used)
		return made, err
	}
}

// attempt also returns which of the written files its snapshot uses.
func (c *Committer) attempt(ctx context.Context, s *step) (made *snapshot.Snapshot, used []string, err error) {
	schema, latest, err := c.settle(ctx, &s.streams)
	if err == nil {
		err = c.admit(ctx, s, schema, latest)
	}
	if err != nil {
		return nil, nil, err
	}
	made, used, err = c.build(ctx, s, latest)
	if errors.Is(err, fs.ErrNotExist) && errors.Is(c.checkLatest(ctx, latest), errLostRace) {
		err = errLostRace // The snapshot expired while it was being read.
	}
	if err == nil && made != nil {
		err = c.publish(ctx, s, latest, made)
	}
	if err != nil {
		return nil, nil, err
	}
	return made, used, nil
}

// admit makes the checks that need no manifest of the latest snapshot.
func (c *Committer) admit(ctx context.Context, s *step, schema *snapshot.Schema, latest *snapshot.Snapshot) error {
	if err := c.checkOnce(ctx, s, latest); err != nil {
		return err
	}
	if schema.ID != s.schema.ID || schema.TimeMillis != s.schema.TimeMillis || !reflect.DeepEqual(schema.Fields, s.schema.Fields) {
		return c.conflictf("it was altered or created again")
	}
	purpose := Writing
	if s.kind == snapshot.Compact {
		purpose = Compacting
	}
	if err := c.Check(ctx, purpose, schema, latest); err != nil {
		return err
	}
	return c.checkStreams(ctx, s, latest)
}
