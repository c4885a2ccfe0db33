package commit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/snapshot"
)

var errRepeated = errors.New("the identifier was committed before")

// Committed reports whether a user has committed an identifier, or a higher one, in latest or a snapshot before it.
// It cannot tell once all of the user's snapshots have expired.
func (c *Committer) Committed(ctx context.Context, latest *snapshot.Snapshot, user string, identifier int64) (bool, error) {
	last, err := c.lastOf(ctx, user, latest, 0)
	return last != nil && last.Identifier >= identifier, err
}

// lastOf returns the user's newest snapshot whose id is above a floor, or nil.
func (c *Committer) lastOf(ctx context.Context, user string, latest *snapshot.Snapshot, floor int64) (*snapshot.Snapshot, error) {
	for found, err := range c.branch.Back(ctx, latest) {
		switch {
		case err != nil || found.ID <= floor:
			return nil, err
		case found.User != user:
		case !found.ByTarn():
			return nil, c.describe(fmt.Errorf("the commit user %q belongs to another engine's job, which would then discard its own commits", user))
		default:
			return found, nil
		}
	}
	return nil, nil
}

func (c *Committer) checkOnce(ctx context.Context, s *step, latest *snapshot.Snapshot) error {
	if !s.once || latest == nil {
		s.unsearched = false
		return nil
	}
	last, err := c.lastOf(ctx, s.user, latest, s.searched)
	if err != nil {
		return err
	}
	if last == nil || last.Identifier < s.identifier {
		s.searched, s.unsearched = latest.ID, false
		return nil
	}
	s.unsearched = !c.committedOtherFiles(ctx, s, last)
	return errRepeated
}

// committedOtherFiles reports whether the earlier commit of the step's identifier is known not to have been made
// of the same files. last is its user's newest snapshot.
func (c *Committer) committedOtherFiles(ctx context.Context, s *step, last *snapshot.Snapshot) bool {
	for found, err := range c.branch.Back(ctx, last) {
		if err != nil || found.User == s.user && found.Identifier < s.identifier {
			break
		}
		if found.User != s.user || found.Identifier != s.identifier || found.Kind != s.kind {
			continue
		}
		entries, err := c.branch.ListEntries(ctx, found.Delta, snapshot.Filter{})
		ours := namesOf(s.files.Added)
		return err == nil && len(ours) > 0 && !slices.ContainsFunc(entries, func(e snapshot.ManifestEntry) bool { return ours[e.File.Name] })
	}
	return false
}

func namesOf(entries []*snapshot.Entry) map[string]bool {
	names := make(map[string]bool, len(entries))
	for _, e := range entries {
		names[e.File.Name] = true
	}
	return names
}
