package expire

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

const partitionTimeOption = "partition.expiration-time"

// partitionCheck is the last look at the partitions.
type partitionCheck struct {
	at, next time.Time
	state    string // The delta list of the snapshot that it saw.
}

// checkPartitions expires partitions at most once in each check interval.
func (p *pass) checkPartitions(ctx context.Context) error {
	s := settings{p: p}
	interval := s.duration("partition.expiration-check-interval", time.Hour)
	if s.text(partitionTimeOption) == "" || len(p.schema.PartitionKeys) == 0 || p.latest == nil {
		return nil
	}
	if err := cmp.Or(s.err, p.check(ctx, commit.Compacting)); err != nil {
		return err
	}
	if !p.now.Before(p.partitions.at.Add(interval)) {
		if err := p.expirePartitions(ctx); err != nil {
			return err
		}
		p.partitions = partitionCheck{p.now, p.Next, p.stateName()}
	}
	p.Next = p.partitions.next
	if allowed := p.partitions.at.Add(interval); p.partitions.state != p.stateName() || !p.Next.IsZero() && p.Next.Before(allowed) {
		p.Next = allowed
	}
	return nil
}

func (p *pass) stateName() string { return p.latest.Delta.Name + " " + idText(p.schema.ID) }

// ExpirePartitions drops the partitions that are older than partition.expiration-time, in a commit. Their files go
// when the snapshots before it expire.
func (k *Keeper) ExpirePartitions(ctx context.Context) (Result, error) {
	return k.do(ctx, commit.Compacting, (*pass).expirePartitions)
}

// partitionRule says which partitions expire.
type partitionRule struct {
	after    time.Duration
	limit    int64
	byValues *partitionClock // Nil if they go by their newest file.
}

func (p *pass) partitionRule() (rule partitionRule, err error) {
	s := settings{p: p}
	switch {
	case len(p.schema.PartitionKeys) == 0:
		return rule, p.refusef("the table has no partitions")
	case s.text(partitionTimeOption) == "":
		return rule, p.refusef("no expiration time is given, and the table has no '%s'", partitionTimeOption)
	}
	const metastore = "metastore.partitioned-table"
	s.require(!p.schema.Options.Bool(metastore, false), metastore, "false: the metastore would miss dropped partitions")
	rule.after, rule.limit = s.duration(partitionTimeOption, 0), s.count("partition.expiration-max-num", 100)
	if s.choice("partition.expiration-strategy", "values-time", "update-time") == "values-time" {
		rule.byValues = s.partitionClock()
	}
	return rule, s.err
}

func (p *pass) expirePartitions(ctx context.Context) error {
	again := false
	return commit.Replan(ctx, p.schema.Options, func() error {
		if again {
			if err := p.refresh(ctx); err != nil {
				return err
			}
		}
		again, p.Result = true, Result{}
		rule, err := p.partitionRule()
		if err != nil {
			return err
		}
		old, err := p.oldPartitions(ctx, rule)
		if err != nil || len(old) == 0 {
			return err
		}
		if err := p.drop(ctx, old, rule); err != nil {
			return err
		}
		for _, dropped := range old {
			p.Expired = append(p.Expired, dropped.name)
		}
		return nil
	})
}

type partition struct {
	name   string
	values []*string
	files  []*snapshot.Entry
	time   time.Time // Local; zero if unknown.
}

func (p *pass) oldPartitions(ctx context.Context, rule partitionRule) (old []*partition, err error) {
	all, err := p.readPartitions(ctx, rule)
	unknown, doubtful := 0, 0
	for _, one := range all {
		switch end := one.time.Add(rule.after); {
		case one.time.IsZero():
			unknown++
		case !p.passed(end):
			if p.options.Zone == nil && wallClock(p.now, time.FixedZone("", eastmost)).After(end) {
				doubtful++
			}
		case int64(len(old)) < rule.limit:
			old = append(old, one)
		default:
			p.dueAt(p.now)
		}
	}
	if unknown > 0 {
		p.notef("partitions kept because their time cannot be read: %d", unknown)
	}
	if doubtful > 0 {
		p.notef("partitions kept because no time zone is given, and they have expired only in some: %d", doubtful)
	}
	return old, err
}

// readPartitions returns the partitions that have files, in order.
func (p *pass) readPartitions(ctx context.Context, rule partitionRule) ([]*partition, error) {
	live, err := p.branch.LiveFiles(ctx, p.latest, snapshot.Filter{})
	if err != nil {
		return nil, err
	}
	found := map[string]*partition{}
	for _, e := range live.Files {
		if found[string(e.Partition)] == nil {
			values, err := p.schema.PartitionStrings(e.Partition)
			name, nameErr := p.stored.PartitionName(e.Partition)
			if err = cmp.Or(err, nameErr); err != nil {
				return nil, p.errorf("a partition cannot be read: %w", err)
			}
			found[string(e.Partition)] = &partition{name: name, values: values}
		}
		one := found[string(e.Partition)]
		one.files = append(one.files, e)
	}
	for _, one := range found {
		if rule.byValues != nil {
			one.time = rule.byValues.timeOf(one.values)
		} else {
			one.time = lastCreation(one.files)
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b *partition) int { return strings.Compare(a.name, b.name) }), nil
}

func lastCreation(files []*snapshot.Entry) time.Time {
	var last int64
	for _, e := range files {
		if e.File.CreationTime == nil {
			return time.Time{}
		}
		last = max(last, *e.File.CreationTime)
	}
	return time.UnixMilli(last).UTC()
}

func (p *pass) drop(ctx context.Context, old []*partition, rule partitionRule) error {
	if p.options.DryRun {
		return nil
	}
	var files []*snapshot.Entry
	for _, one := range old {
		files = append(files, one.files...)
	}
	change, dropped := commit.Change{Schema: p.schema, Base: p.latest}, commit.PartitionsOf(files)
	if rule.byValues != nil {
		change.Overwrite = dropped
	} else {
		// A write since the plan makes its partition young again, so only the files that were seen may go.
		indexes, err := p.branch.IndexEntries(ctx, p.latest)
		if err != nil {
			return err
		}
		change.Data.Removed = files
		change.Data.RemovedIndexes = slices.DeleteFunc(indexes, func(e *snapshot.IndexEntry) bool { return !dropped(e.Partition) })
		for _, e := range files {
			change.Unchanged = append(change.Unchanged, e.BucketID())
		}
	}
	result, err := p.committer.Commit(ctx, change)
	p.latest = cmp.Or(result.Snapshot, p.latest)
	return err
}
