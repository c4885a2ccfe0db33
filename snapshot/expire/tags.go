package expire

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

type tag struct {
	member
	*snapshot.Snapshot // Nil if the file is garbled.
}

// readTags returns the branch's tags, those of the oldest snapshots first.
func (p *pass) readTags(ctx context.Context) ([]tag, error) {
	members, err := p.members(ctx, p.branch, snapshot.Tags)
	if err != nil {
		return nil, err
	}
	tags := make([]tag, len(members))
	err = p.inParallel(ctx, len(tags), func(i int) (err error) {
		tags[i].member = members[i]
		tags[i].Snapshot, err = p.branch.Tag(ctx, members[i].name)
		return err
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(tags, func(a, b tag) int { return cmp.Compare(a.ID, b.ID) })
	return tags, nil
}

// CreateTag tags a version, and returns its snapshot's id. The tag expires after retained or, if that is nil, after
// tag.default-time-retained, if that is set.
func (k *Keeper) CreateTag(ctx context.Context, name string, version Version, retained *time.Duration) (id int64, err error) {
	_, err = k.do(ctx, commit.Tagging, func(p *pass, ctx context.Context) error {
		from, err := p.resolve(ctx, version)
		if err != nil {
			return err
		}
		if err := p.checkSecondAutomatic(ctx, name, from.ID); err != nil {
			return err
		}
		id = from.ID
		_, err = p.createTag(ctx, name, from, retained)
		if errors.Is(err, fs.ErrExist) {
			return p.errorf("the tag %q %w", name, ErrExists)
		}
		return err
	})
	return id, err
}

func (p *pass) createTag(ctx context.Context, name string, from source, retained *time.Duration) (tag, error) {
	s := settings{p: p}
	if fallback := s.duration("tag.default-time-retained", -1); retained == nil && fallback >= 0 {
		retained = &fallback
	}
	const successOption = "tag.create-success-file"
	s.require(!p.schema.Options.Bool(successOption, false), successOption, "false: Tarn does not write those files")
	path, err := p.newPath(snapshot.Tags, name)
	if err = cmp.Or(s.err, err); err == nil {
		err = p.checkReadable(ctx, from)
	}
	if err != nil {
		return tag{}, err
	}
	made := *from.Snapshot
	made.Stored, made.TagCreated, made.TagRetained = from.untagged(), nil, retained
	if retained != nil {
		made.TagCreated = new(wallClock(p.now, cmp.Or(p.options.Zone, time.Local)))
		made.Stored = made.Encode()
	}
	if p.options.DryRun {
		p.plannedTags = append(p.plannedTags, &made)
	} else if err = p.committer.CreateFile(ctx, path, made.Stored); err == nil {
		err = p.confirm(ctx, from, func() error { return path.Remove(ctx) })
	}
	if err == nil {
		p.Created = append(p.Created, name)
	}
	return tag{member{File{path, int64(len(made.Stored))}, name, p.now}, &made}, err
}

// DeleteTags deletes tags, with the files that only they need.
func (k *Keeper) DeleteTags(ctx context.Context, names ...string) (Result, error) {
	return k.do(ctx, commit.Tagging, func(p *pass, ctx context.Context) error {
		var tags []tag
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			found, err := p.find(ctx, snapshot.Tags, name)
			if err != nil {
				return err
			}
			// A garbled tag holds up all expiry, so there must be a way to delete it.
			s, err := p.branch.Tag(ctx, name)
			if errors.Is(err, snapshot.ErrGarbled) {
				p.notef("the tag %q cannot be read, so any files that only it needed are left as orphans", name)
			} else if err != nil {
				return err
			}
			tags = append(tags, tag{found, s})
		}
		return p.deleteTags(ctx, tags)
	})
}

func (p *pass) deleteTags(ctx context.Context, tags []tag) error {
	if len(tags) == 0 {
		return nil
	}
	earliest, err := p.branch.EarliestID(ctx)
	if err != nil {
		return err
	}
	g := p.newGarbage()
	var heads []File
	for _, t := range tags {
		heads = append(heads, t.File)
		p.plannedTags = slices.DeleteFunc(p.plannedTags, func(s *snapshot.Snapshot) bool { return s == t.Snapshot })
		if t.Snapshot != nil && t.ID < earliest {
			if err := g.addTagged(ctx, t.Snapshot); err != nil {
				return err
			}
		}
	}
	return p.sweep(ctx, heads, g.files, scope{endsOfSnapshots: true}, func(ctx context.Context) error {
		for _, t := range tags {
			if err := p.removeInOrder(ctx, t.File); err != nil {
				return err
			}
			p.Expired = append(p.Expired, t.name)
		}
		return nil
	})
}

// ExpireTags deletes the tags whose time is up and, unless olderThan is zero, those made before it.
func (k *Keeper) ExpireTags(ctx context.Context, olderThan time.Time) (Result, error) {
	return k.do(ctx, commit.Tagging, func(p *pass, ctx context.Context) error {
		tags, err := p.readTags(ctx)
		if err != nil {
			return err
		}
		return p.deleteTags(ctx, slices.DeleteFunc(tags, func(t tag) bool {
			made := t.modified
			if t.TagCreated != nil {
				made = instantOf(*t.TagCreated, p.lateZone())
			}
			return !p.timeIsUp(t) && !made.Before(olderThan)
		}))
	})
}

func (p *pass) timeIsUp(t tag) bool {
	return t.TagCreated != nil && t.TagRetained != nil && p.passed(t.TagCreated.Add(*t.TagRetained))
}

// keepTags makes the automatic tags that are due, and deletes the surplus and those whose time is up.
func (p *pass) keepTags(ctx context.Context) error {
	plan, err := p.tagSchedule()
	if err != nil {
		return err
	}
	tags, err := p.readTags(ctx)
	if err != nil {
		return err
	}
	var creationErr error
	surplus := map[string]bool{}
	if plan != nil && p.latest != nil {
		var made []tag
		made, creationErr = p.createDueTags(ctx, plan, tags)
		if _, refused := errors.AsType[refusal](creationErr); creationErr != nil && !refused {
			return creationErr
		}
		tags = append(tags, made...)
		surplus = plan.surplus(tags)
	}
	timed := p.schema.Options.Bool("tag.time-expire-enabled", true)
	tags = slices.DeleteFunc(tags, func(t tag) bool { return !surplus[t.name] && (!timed || !p.timeIsUp(t)) })
	if len(tags) > 0 {
		if err = p.check(ctx, commit.Tagging); err == nil {
			err = p.deleteTags(ctx, tags)
		}
	}
	return cmp.Or(err, creationErr)
}
