package expire

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// retention says how much of a history stays.
type retention struct {
	min, max, limit int64
	time            time.Duration
}

func (s *settings) retention(kind snapshot.Folder, fallback retention) retention {
	minKey, maxKey := string(kind)+".num-retained.min", string(kind)+".num-retained.max"
	r := retention{max: s.count(maxKey, fallback.max), limit: s.count("snapshot.expire.limit", 50)}
	r.min = s.count(minKey, min(fallback.min, r.max))
	r.time = s.duration(string(kind)+".time-retained", fallback.time)
	if s.text(maxKey) == "" {
		r.max = max(r.max, r.min)
	}
	s.require(r.min <= r.max, minKey, fmt.Sprintf("at most '%s', which is %d", maxKey, r.max))
	return r
}

// ExpireSnapshots deletes the snapshots and retained changelogs that the table's options no longer keep, with the
// files that only they need. The result's Expired has the ids of the snapshots.
func (k *Keeper) ExpireSnapshots(ctx context.Context) (Result, error) {
	return k.do(ctx, commit.Compacting, (*pass).expireHistory)
}

func (p *pass) expireHistory(ctx context.Context) error {
	if p.latest == nil {
		return nil
	}
	s := settings{p: p}
	snapshots := s.retention(snapshot.Snapshots, retention{min: 10, max: math.MaxInt32, time: time.Hour})
	changelogs := s.retention(snapshot.Changelogs, snapshots)
	writers := s.duration(WriterRetentionOption, day)
	if s.err != nil {
		return s.err
	}
	if err := p.check(ctx, commit.Compacting); err != nil {
		return err
	}
	consumed, err := p.oldestConsumed(ctx)
	if err == nil {
		err = p.finishJournals(ctx)
	}
	if err != nil {
		return err
	}
	decoupled := changelogs.max > snapshots.max || changelogs.min > snapshots.min || changelogs.time > snapshots.time
	floor := consumed
	if decoupled && p.schema.Options.Bool("consumer.changelog-only", false) {
		floor = math.MaxInt64
	}
	run, err := p.overdue(ctx, snapshot.Snapshots, snapshots, floor)
	if err == nil {
		run, err = p.spareWriters(ctx, run, writers)
	}
	if err == nil && len(run) > 1 {
		err = p.expireSnapshots(ctx, run, decoupled)
	}
	if err != nil || !decoupled {
		return err
	}
	if run, err = p.overdue(ctx, snapshot.Changelogs, changelogs, consumed); err != nil || len(run) < 2 {
		return err
	}
	return p.expireChangelogs(ctx, run)
}

// overdue returns the snapshots or retained changelogs that may go, followed by the first that stays.
// Consumers need those from floor on.
func (p *pass) overdue(ctx context.Context, kind snapshot.Folder, r retention, floor int64) ([]*snapshot.Snapshot, error) {
	ids, err := p.listIDs(ctx, p.branch, kind)
	ids = slices.DeleteFunc(ids, func(id int64) bool { return id > p.latest.ID-r.min+1 })
	if err != nil || len(ids) < 2 {
		return nil, err
	}
	first, err := p.readID(ctx, p.branch, kind, ids[0])
	if err != nil {
		return nil, err
	}
	run := []*snapshot.Snapshot{first}
	for _, id := range ids[1:] {
		next, err := p.readID(ctx, p.branch, kind, id)
		if err != nil {
			return nil, err
		}
		// A snapshot is in use until its successor comes.
		oldest, due := run[len(run)-1], timeOf(next)
		if kind == snapshot.Changelogs {
			due = timeOf(oldest)
		}
		switch due = due.Add(r.time).Add(time.Millisecond); {
		case oldest.ID > p.latest.ID-r.max && due.After(p.now):
			p.dueAt(due)
		case oldest.ID >= floor:
			p.notef("%s %d is kept for a consumer", kind, oldest.ID)
			p.dueAt(p.now.Add(consumerWait))
		case int64(len(run)) > r.limit:
			p.dueAt(p.now)
		default:
			run = append(run, next)
			continue
		}
		break
	}
	return run, nil
}

// expireSnapshots expires all but the last of a run. If decoupled, they stay as changelogs.
func (p *pass) expireSnapshots(ctx context.Context, run []*snapshot.Snapshot, decoupled bool) error {
	g := p.newGarbage()
	err := p.inParallel(ctx, len(run), func(i int) (err error) {
		s, inDelta := run[i], false
		if decoupled {
			inDelta, err = deltaIsChangelog(ctx, p.branch, s)
		}
		if err == nil && i > 0 {
			err = g.addRemoved(ctx, s, func(e *snapshot.Entry) bool { return !inDelta || !isAppended(e) })
		}
		if err != nil || i == len(run)-1 {
			return err
		}
		if !inDelta {
			_, err = g.addLists(ctx, s)
		}
		if err == nil && !decoupled {
			err = g.addChangelog(ctx, s)
		}
		if err != nil {
			return err
		}
		return g.addIndexes(ctx, s)
	})
	if err != nil {
		return err
	}
	return p.retire(ctx, snapshot.Snapshots, run, g.files, decoupled)
}

// expireChangelogs expires all but the last of a run.
func (p *pass) expireChangelogs(ctx context.Context, run []*snapshot.Snapshot) error {
	g := p.newGarbage()
	err := p.inParallel(ctx, len(run)-1, func(i int) error {
		inDelta, err := deltaIsChangelog(ctx, p.branch, run[i])
		if err != nil {
			return err
		}
		if !inDelta {
			return g.addChangelog(ctx, run[i])
		}
		if _, err := g.addLists(ctx, run[i]); err != nil {
			return err
		}
		return g.addRemoved(ctx, run[i], isAppended)
	})
	if err != nil {
		return err
	}
	return p.retire(ctx, snapshot.Changelogs, run, g.files, true)
}

// retire deletes all but the last of a run, oldest first, and then their files.
func (p *pass) retire(ctx context.Context, kind snapshot.Folder, run []*snapshot.Snapshot, files []File, decoupled bool) (err error) {
	heads, survivor := make([]File, len(run)-1), run[len(run)-1]
	for i := range heads {
		if heads[i], err = p.fileOf(kind, run[i]); err != nil {
			return err
		}
	}
	return p.sweep(ctx, heads, files, scope{endsOfSnapshots: true, endsOfChangelogs: decoupled}, func(ctx context.Context) error {
		if kind == snapshot.Snapshots && decoupled {
			if err := p.retainChangelogs(ctx, run[:len(heads)]); err != nil {
				return err
			}
		}
		for start := 0; start < len(heads); start += deletionsPerLock {
			end := min(start+deletionsPerLock, len(heads))
			err := p.exclusively(ctx, func(ctx context.Context) error { return p.removeOldest(ctx, kind, heads[start:end], run[start:end+1]) })
			if err != nil {
				return err
			}
		}
		return p.writeHint(ctx, kind, snapshot.EarliestHint, survivor.ID)
	})
}

// deletionsPerLock keeps other writers' waits short.
const deletionsPerLock = 25

// removeOldest deletes the files of all but the last of a run, if that one is still there.
func (p *pass) removeOldest(ctx context.Context, kind snapshot.Folder, files []File, run []*snapshot.Snapshot) error {
	survivor := run[len(files)]
	if stored, err := p.readID(ctx, p.branch, kind, survivor.ID); err != nil {
		return err
	} else if !bytes.Equal(stored.Stored, survivor.Stored) {
		return p.errorf("%w: it was rolled back or created again", commit.ErrConflict)
	}
	for i, file := range files {
		if err := p.removeInOrder(ctx, file); err != nil {
			return err
		}
		if kind == snapshot.Snapshots {
			p.Expired = append(p.Expired, idText(run[i].ID))
		}
	}
	return nil
}

func (p *pass) retainChangelogs(ctx context.Context, snapshots []*snapshot.Snapshot) error {
	for _, s := range snapshots {
		if p.options.DryRun {
			p.plannedChangelogs[s.ID] = s
		}
		file, err := p.fileOf(snapshot.Changelogs, s)
		if err == nil {
			err = p.replace(ctx, file.Path, s.Stored)
		}
		if err != nil {
			return err
		}
	}
	return p.writeHint(ctx, snapshot.Changelogs, snapshot.LatestHint, snapshots[len(snapshots)-1].ID)
}
