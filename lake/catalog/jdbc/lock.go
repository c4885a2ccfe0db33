package jdbc

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/snapshot/commit"
)

const (
	firstPoll, slowestPoll = 10 * time.Millisecond, 250 * time.Millisecond

	insertLock = "INSERT INTO paimon_distributed_locks (lock_id, expire_time_seconds) VALUES (?, 480)"
	selectLock = "SELECT lock_id FROM paimon_distributed_locks WHERE lock_id = ?"
	deleteLock = "DELETE FROM paimon_distributed_locks WHERE lock_id = ?"
)

// Name names a table.
type Name struct{ Database, Table string }

func nameOf(table storage.Path) Name {
	return Name{strings.TrimSuffix(table.Parent().Base(), ".db"), table.Base()}
}

func (c *Catalog) lockID(name Name) string { return c.key + "." + name.Database + "." + name.Table }

// heldKey marks a context under a lock, which work may then ask for again.
type heldKey struct {
	catalog *Catalog
	id      string
}

func (c *Catalog) holds(ctx context.Context, name Name) bool {
	return ctx.Value(heldKey{c, c.lockID(name)}) != nil
}

// Admit refuses a table that the catalog does not have, and whose other writers therefore take no lock.
func (c *Catalog) Admit(ctx context.Context, table storage.Path) error {
	if c.holds(ctx, nameOf(table)) {
		return nil
	}
	return c.RequireTable(ctx, nameOf(table))
}

// Hold implements [commit.Lock].
func (c *Catalog) Hold(ctx context.Context, table storage.Path, work func(context.Context) error) error {
	name := nameOf(table)
	if c.holds(ctx, name) {
		return work(ctx)
	}
	return c.connect(ctx, func(s session) error {
		return s.locked(ctx, []Name{name}, func(ctx context.Context) error {
			if err := s.requireTable(ctx, name); err != nil {
				return err
			}
			return work(ctx)
		})
	})
}

// locked calls work in a transaction that holds the locks of some tables, and undoes what work has not committed.
func (s session) locked(ctx context.Context, names []Name, work func(context.Context) error) error {
	ids := make([]string, len(names))
	for i, name := range names {
		ids[i] = s.lockID(name)
		ctx = context.WithValue(ctx, heldKey{s.Catalog, ids[i]}, true)
	}
	slices.Sort(ids) // As Java does, against deadlock.
	defer s.rollBack(ctx)
	if err := s.acquire(ctx, slices.Compact(ids)); err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, holdLimit)
	defer cancel()
	err := work(commit.WithLease(limited, func(ctx context.Context) error { return s.confirm(ctx, ids[0]) }))
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return fmt.Errorf("gave up the lock %q after %v, so that other writers can go on: %w", ids[0], holdLimit, err)
	}
	return err
}

// confirm makes sure that the transaction, and so the lock, still stands.
func (s session) confirm(ctx context.Context, id string) error {
	rows, err := s.texts(context.WithoutCancel(ctx), selectLock, id)
	if err == nil && len(rows) == 0 {
		err = errors.New("its row is gone")
	}
	if err != nil {
		return fmt.Errorf("the lock %q was lost: %w", id, err)
	}
	return nil
}

// acquire leaves a transaction open that has the locks' rows.
func (s session) acquire(ctx context.Context, ids []string) error {
	start := time.Now()
	for poll := firstPoll; ; poll = min(2*poll, slowestPoll) {
		id, err := s.insertLocks(ctx, ids)
		switch {
		case isKind(err, missingTable):
			return commit.Unsafe(fmt.Sprintf("%s has no table paimon_distributed_locks, so Java takes no lock there; "+
				"open the catalog from Java with 'lock.enabled' = 'true'", s.Catalog))
		case !isKind(err, duplicate) && !isKind(err, contended):
			return err
		}
		s.rollBack(ctx)
		if isKind(err, duplicate) {
			if err := s.clearExpired(ctx, id); err != nil {
				return err
			}
		}
		if time.Since(start) > s.wait {
			return fmt.Errorf("another writer still holds the lock %q of %s after %v; add lock-acquire-timeout=10min to the "+
				"lock's URL to wait longer, or until the lock of a crashed job expires", id, s.Catalog, s.wait)
		}
		select {
		case <-time.After(poll/2 + rand.N(poll/2)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s session) insertLocks(ctx context.Context, ids []string) (failed string, err error) {
	if err := s.exec(ctx, s.dialect.begin); err != nil {
		return "", err
	}
	for _, id := range ids {
		if err := s.exec(ctx, insertLock, id); err != nil {
			return id, err
		}
	}
	return "", nil
}

// clearExpired deletes the row of a JVM that has crashed. It looks first, as a DELETE would hold up a live one's.
func (s session) clearExpired(ctx context.Context, id string) error {
	rows, err := s.texts(ctx, selectLock+" AND "+s.dialect.expired, id)
	if len(rows) > 0 {
		err = s.exec(ctx, deleteLock+" AND "+s.dialect.expired, id)
	}
	if isKind(err, contended) {
		return nil
	}
	return err
}
