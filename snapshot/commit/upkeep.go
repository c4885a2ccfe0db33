package commit

import (
	"context"
	"fmt"
	"time"

	"github.com/tarnlake/tarn/snapshot"
)

// CommitEmpty makes a snapshot that changes nothing, as Java's compactor does when an idle table is due a tag.
func (c *Committer) CommitEmpty(ctx context.Context, schema *snapshot.Schema) (*snapshot.Snapshot, error) {
	s := &step{kind: snapshot.Compact, user: newUser(schema), identifier: snapshot.BatchIdentifier, schema: schema}
	s.avoidFullIdentifier()
	return c.run(ctx, s)
}

// CheckNoStream refuses a table that another engine's streaming job seems to be writing.
func (c *Committer) CheckNoStream(ctx context.Context, latest *snapshot.Snapshot) error {
	if c.options.SoleWriter {
		return nil
	}
	commits, err := c.LiveStreams(ctx, latest)
	if len(commits) == 0 {
		return err
	}
	return c.describe(fmt.Errorf("the streaming job %q committed %v ago, and may still be running; stop it and pass --sole-writer",
		commits[0].User, time.Since(time.UnixMilli(commits[0].TimeMillis)).Round(time.Second)))
}
