package expire

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

const (
	day = 24 * time.Hour
	// remoteRequests is how many requests one step has under way on an object store.
	remoteRequests = 16
)

// pass is one call's view of the table.
type pass struct {
	*Keeper
	Result
	branch    *snapshot.Branch
	committer *commit.Committer
	stored    *snapshot.Schema
	schema    *snapshot.Schema // With the overrides.
	latest    *snapshot.Snapshot
	layout    *snapshot.Layout
	now       time.Time
	links     map[storage.Path]bool
	gone      map[storage.Path]bool // The files that are deleted, or about to be.
	// With gone, these let a dry run see its own effect.
	plannedTags       []*snapshot.Snapshot
	plannedChangelogs map[int64]*snapshot.Snapshot
}

func (k *Keeper) begin(ctx context.Context) (*pass, error) {
	branch := k.branch.Named(k.branch.Name())
	p := &pass{
		Keeper: k, branch: branch, committer: commit.New(branch, k.options.Commit), now: k.options.Now(),
		gone: map[storage.Path]bool{}, links: map[storage.Path]bool{}, plannedChangelogs: map[int64]*snapshot.Snapshot{},
	}
	return p, p.refresh(ctx)
}

func (p *pass) refresh(ctx context.Context) error {
	schema, latest, err := p.committer.Settled(ctx)
	if err != nil {
		return err
	}
	p.stored, p.schema, p.latest = schema, schema.Clone(), latest
	if p.schema.Options == nil {
		p.schema.Options = snapshot.Options{}
	}
	maps.Copy(p.schema.Options, p.options.Overrides)
	p.layout = snapshot.NewLayout(p.branch.Table(), schema)
	return nil
}

// do runs one job on a table that may be changed for a purpose.
func (k *Keeper) do(ctx context.Context, purpose commit.Purpose, job func(*pass, context.Context) error) (Result, error) {
	p, err := k.begin(ctx)
	if err == nil {
		err = p.check(ctx, purpose)
	}
	if err == nil {
		err = job(p, ctx)
	}
	return p.Result, err
}

// refusal is an error that trying again will not mend.
type refusal struct{ error }

func (p *pass) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", p.branch.Table(), fmt.Errorf(format, args...))
}

func (p *pass) refusef(format string, args ...any) error { return refusal{p.errorf(format, args...)} }

func (p *pass) notef(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

func (p *pass) dueAt(t time.Time) { p.Next = sooner(p.Next, t) }

func (p *pass) check(ctx context.Context, purpose commit.Purpose) error {
	if err := commit.CheckSchema(purpose, p.stored); err != nil {
		return p.refusef("%w", err)
	}
	if p.options.DryRun {
		return nil // Checking a store writes to it.
	}
	err := p.committer.CheckStore(ctx, p.latest)
	if _, unsafe := errors.AsType[*commit.UnsafeStoreError](err); unsafe {
		return refusal{err}
	}
	return err
}

// inParallel runs n jobs until one fails: several at once on an object store, and else in turn.
func (p *pass) inParallel(ctx context.Context, n int, job func(i int) error) error {
	group, stopped := errgroup.WithContext(ctx)
	group.SetLimit(1)
	if p.branch.Table().Remote() {
		group.SetLimit(remoteRequests)
	}
	for i := 0; i < n && stopped.Err() == nil; i++ {
		group.Go(func() (err error) {
			defer fault.Recover(&err)
			if stopped.Err() != nil {
				return nil
			}
			return job(i)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// member is a tag or a consumer.
type member struct {
	File
	name     string
	modified time.Time
}

// members lists a branch's tags or consumers. Java keeps the folder tag-success-file among the tags.
func (p *pass) members(ctx context.Context, branch *snapshot.Branch, kind snapshot.Folder) (members []member, err error) {
	folder, err := branch.FolderPath(kind)
	if err != nil {
		return nil, err
	}
	listed, err := folder.ListDetails(ctx)
	for _, file := range listed {
		name, ok := strings.CutPrefix(file.Name, string(kind)+"-")
		if path := folder.Join(file.Name); ok && !file.Dir && !p.gone[path] {
			members = append(members, member{File{path, file.Size}, name, file.Modified})
		}
	}
	return members, unlessMissing(err)
}

// listIDs lists a branch's snapshots or retained changelogs.
func (p *pass) listIDs(ctx context.Context, branch *snapshot.Branch, kind snapshot.Folder) ([]int64, error) {
	ids, err := branch.IDs(ctx, kind)
	if kind == snapshot.Changelogs && branch == p.branch {
		ids = slices.AppendSeq(ids, maps.Keys(p.plannedChangelogs))
		slices.Sort(ids)
	}
	return slices.DeleteFunc(slices.Compact(ids), func(id int64) bool {
		path, err := branch.PathOfID(kind, id)
		return err == nil && p.gone[path]
	}), err
}

// readID reads one of those.
func (p *pass) readID(ctx context.Context, branch *snapshot.Branch, kind snapshot.Folder, id int64) (*snapshot.Snapshot, error) {
	if kind == snapshot.Snapshots {
		return branch.Snapshot(ctx, id)
	} else if planned := p.plannedChangelogs[id]; planned != nil && branch == p.branch {
		return planned, nil
	}
	return branch.RetainedChangelog(ctx, id)
}

func (p *pass) fileOf(kind snapshot.Folder, s *snapshot.Snapshot) (File, error) {
	path, err := p.branch.PathOfID(kind, s.ID)
	return File{path, int64(len(s.Stored))}, err
}

func timeOf(s *snapshot.Snapshot) time.Time { return time.UnixMilli(s.TimeMillis) }

func idText(id int64) string { return strconv.FormatInt(id, 10) }

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
