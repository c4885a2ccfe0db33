package commit

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/snapshot"
)

// Arbiter is a catalog's entry for a table whose snapshots only that catalog may create.
type Arbiter interface {
	snapshot.Authority
	// Propose asks for next to follow base, which may be nil. After an error it has not happened, and will not, unless
	// the error matches [storage.ErrUncertain].
	Propose(ctx context.Context, branch string, base, next *snapshot.Snapshot, changes []*PartitionChange) (accepted bool, err error)
	// Patience is how long one call may take.
	Patience() time.Duration
}

// PartitionChange is what a commit adds to a partition's statistics, under Paimon's names.
type PartitionChange struct {
	Spec         map[string]string `json:"spec"`
	Records      int64             `json:"recordCount"`
	Bytes        int64             `json:"fileSizeInBytes"`
	Files        int64             `json:"fileCount"`
	LastCreation int64             `json:"lastFileCreationTime"`
	TotalBuckets int               `json:"totalBuckets"`
}

func (c *Committer) arbiter() Arbiter {
	arbiter, _ := c.branch.Authority().(Arbiter)
	return arbiter
}

// CheckUnmanaged refuses some action on a table whose catalog would not learn of it.
func (c *Committer) CheckUnmanaged(action string) error {
	if c.arbiter() == nil {
		return nil
	}
	return c.describe(fmt.Errorf("%s is not supported under a REST catalog, which keeps its own record of that; use Flink or Spark", action))
}

// propose is [Committer.publish] through a catalog.
func (c *Committer) propose(ctx context.Context, arbiter Arbiter, s *step, latest, next *snapshot.Snapshot) error {
	changes, err := partitionChanges(s.schema, s.delta.removed, s.files.Added)
	if err != nil {
		return c.describe(err)
	} else if err := ctx.Err(); err != nil {
		return err
	}
	next.TimeMillis, next.Properties[snapshot.TarnUserProperty] = time.Now().UnixMilli(), next.User
	next.Stored = next.Encode()
	// Once the request is on its way, only its answer tells what may be cleaned up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*arbiter.Patience())
	defer cancel()
	send := func() (bool, error) { return arbiter.Propose(ctx, c.branch.Name(), latest, next, changes) }
	accepted, err := send()
	if accepted || err != nil && !errors.Is(err, storage.ErrUncertain) {
		return err
	}
	err = c.inquire(ctx, next, err, send)
	s.keepFiles = s.keepFiles || errors.Is(err, ErrUnknownOutcome)
	return err
}

// inquire finds out who got a snapshot's id. Even a refusal is checked, as a proxy may have sent the request twice.
// While a request may still arrive, which doubt says, a free id proves nothing, so it is sent again until the id is taken.
func (c *Committer) inquire(ctx context.Context, next *snapshot.Snapshot, doubt error, send func() (bool, error)) error {
	cause := doubt
	for i := 0; i < inquiries && ctx.Err() == nil; i++ {
		switch holder, err := c.holderOf(ctx, next.ID); {
		case err != nil:
			if cause == nil {
				cause = err
			}
		case next.SameCommit(holder):
			return nil
		case holder != nil || doubt == nil:
			return errLostRace
		default:
			if accepted, _ := send(); accepted {
				return nil
			}
		}
		time.Sleep(inquiryWait << i)
	}
	if cause == nil {
		cause = ctx.Err()
	}
	return c.describe(unknownOutcome(cause))
}

// holderOf asks the catalog for the snapshot that has an id. It is nil if the table has not come that far.
func (c *Committer) holderOf(ctx context.Context, id int64) (*snapshot.Snapshot, error) {
	c.branch.Authority().Forget(ctx)
	switch _, latest, err := c.fresh().Latest(ctx); {
	case err != nil || latest == nil || latest.ID < id:
		return nil, err
	case latest.ID == id:
		return latest, nil
	}
	return c.branch.Snapshot(ctx, id)
}

func partitionChanges(schema *snapshot.Schema, removed, added []*snapshot.Entry) ([]*PartitionChange, error) {
	changes, byPartition := []*PartitionChange{}, map[string]*PartitionChange{}
	_, zoneSeconds := time.Now().Zone()
	for i, entries := range [][]*snapshot.Entry{removed, added} {
		sign := int64(2*i - 1)
		for _, e := range entries {
			change := byPartition[string(e.Partition)]
			if change == nil {
				spec, err := partitionSpec(schema, e.Partition)
				if err != nil {
					return nil, err
				}
				change = &PartitionChange{Spec: spec}
				changes, byPartition[string(e.Partition)] = append(changes, change), change
			}
			change.Records += sign * e.File.Rows
			change.Bytes += sign * e.File.Size
			change.Files += sign
			change.TotalBuckets = e.TotalBuckets
			if wallClock := e.File.CreationTime; wallClock != nil {
				change.LastCreation = max(change.LastCreation, *wallClock-1000*int64(zoneSeconds))
			}
		}
	}
	return changes, nil
}

// partitionSpec spells a partition's values as its folders do, but without their escapes.
func partitionSpec(schema *snapshot.Schema, partition []byte) (map[string]string, error) {
	name, err := schema.PartitionName(partition)
	spec, folders := map[string]string{}, strings.Split(name, "/")
	for i := 0; i < len(schema.PartitionKeys) && err == nil; i++ {
		_, value, _ := strings.Cut(folders[i], "=")
		spec[schema.PartitionKeys[i]], err = url.PathUnescape(value)
	}
	return spec, err
}
