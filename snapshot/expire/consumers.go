package expire

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// consumerWait is how soon expiry looks again at a consumer that holds it up. Consumers move on without a commit.
const consumerWait = 10 * time.Minute

// oldestConsumed returns the id of the first snapshot that a consumer needs.
func (p *pass) oldestConsumed(ctx context.Context) (int64, error) {
	consumers, err := p.members(ctx, p.branch, snapshot.Consumers)
	if err != nil {
		return 0, err
	}
	oldest := int64(math.MaxInt64)
	for _, consumer := range consumers {
		next, err := p.branch.Consumer(ctx, consumer.name)
		if err != nil {
			return 0, fmt.Errorf("nothing is deleted, as a reference cannot be read: %w", err)
		}
		oldest = min(oldest, next)
	}
	// Such a reader retracts the rows that an overwrite removed, from the files of the snapshot before.
	if p.schema.Options.Bool("streaming-read-overwrite", false) {
		oldest = max(oldest, 1) - 1
	}
	return oldest, nil
}

// ExpireConsumers deletes the consumers that have not moved for consumer.expiration-time.
func (k *Keeper) ExpireConsumers(ctx context.Context) (Result, error) {
	return k.do(ctx, commit.Compacting, (*pass).expireConsumers)
}

func (p *pass) expireConsumers(ctx context.Context) error {
	s := settings{p: p}
	period := s.duration("consumer.expiration-time", -1)
	if s.err != nil || period < 0 {
		return s.err
	}
	if err := p.check(ctx, commit.Compacting); err != nil {
		return err
	}
	consumers, err := p.members(ctx, p.branch, snapshot.Consumers)
	for _, consumer := range consumers {
		if due := consumer.modified.Add(period).Add(time.Millisecond); due.After(p.now) {
			p.dueAt(due)
			continue
		}
		if err := p.removeInOrder(ctx, consumer.File); err != nil {
			return err
		}
		p.Expired = append(p.Expired, consumer.name)
	}
	return err
}

// ResetConsumer makes a consumer go on from a snapshot or, if next is nil, deletes it.
func (k *Keeper) ResetConsumer(ctx context.Context, name string, next *int64) (Result, error) {
	return k.do(ctx, commit.Compacting, func(p *pass, ctx context.Context) error {
		if next == nil {
			consumer, err := p.find(ctx, snapshot.Consumers, name)
			if err == nil {
				p.Expired, err = []string{name}, p.removeInOrder(ctx, consumer.File)
			}
			return err
		}
		path, err := p.newPath(snapshot.Consumers, name)
		if err != nil {
			return err
		}
		if _, err := p.branch.Snapshot(ctx, *next); err != nil && (p.latest == nil || *next != p.latest.ID+1) {
			return p.noSnapshot(ctx, *next, err)
		}
		p.Created = []string{name}
		return p.replace(ctx, path, fmt.Appendf(nil, "{\n  \"nextSnapshot\" : %d\n}", *next))
	})
}
