package expire

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tarnlake/tarn/snapshot"
)

// WriterRetentionOption says how long a streaming writer's last snapshot is kept; a day unless set.
const WriterRetentionOption = "tarn.writer.time-retained"

// spareWriters cuts a run short at the last snapshot of a streaming writer. A job that recovers looks for that
// snapshot to learn what it has committed, and commits it again if there is none.
func (p *pass) spareWriters(ctx context.Context, run []*snapshot.Snapshot, period time.Duration) ([]*snapshot.Snapshot, error) {
	if len(run) < 2 || period == 0 {
		return run, nil
	}
	survivor := run[len(run)-1]
	last := map[string]*snapshot.Snapshot{}
	for _, s := range run {
		last[s.User] = s
	}
	maps.DeleteFunc(last, func(user string, s *snapshot.Snapshot) bool {
		streaming := s.Identifier != snapshot.BatchIdentifier && (!s.ByTarn() || s.Kind != snapshot.Compact || slices.ContainsFunc(run,
			func(other *snapshot.Snapshot) bool { return other.User == user && other.Kind != snapshot.Compact }))
		return !streaming || s == survivor || user == p.latest.User || !timeOf(s).Add(period).After(p.now)
	})
	if err := p.dropActive(ctx, last, survivor.ID); err != nil {
		return nil, err
	}
	for i, s := range run {
		if last[s.User] == s {
			until := timeOf(s).Add(period)
			p.notef("snapshot %d is the last of the streaming writer %q, and is kept until %s so that it can recover; see '%s'",
				s.ID, s.User, until.UTC().Format(time.RFC3339), WriterRetentionOption)
			p.Next = until
			return run[:i+1], nil
		}
	}
	return run, nil
}

// dropActive removes the writers that have a snapshot after an id.
func (p *pass) dropActive(ctx context.Context, writers map[string]*snapshot.Snapshot, after int64) error {
	from := p.latest.ID
	for user := range writers {
		from = min(from, max(after, p.silentUntil[user]))
	}
	for id := from + 1; id < p.latest.ID && len(writers) > 0; id++ {
		s, err := p.branch.Snapshot(ctx, id)
		if err == nil {
			delete(writers, s.User)
		} else if unlessMissing(err) != nil {
			return err
		}
	}
	clear(p.silentUntil)
	for user := range writers {
		p.silentUntil[user] = p.latest.ID
	}
	return nil
}
