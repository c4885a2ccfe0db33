package catalog

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/lake/catalog/rest"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// entry is one table of a server, from its creation to its drop. It is the [snapshot.Authority] of the table's path.
type entry struct {
	server       *server
	name         Name
	id, location string
	external     bool
	path         storage.Path
}

// managed is the entry of a table that is not external: a [commit.Arbiter].
type managed struct{ *entry }

var _ commit.Arbiter = managed{}

func (e *entry) matches(record *rest.Table) bool {
	return e.id == record.ID && e.location == record.Path && e.external == record.IsExternal
}

func (e *entry) branchName(branch string) Name {
	if snapshot.Main(e.path).Name() == branch {
		return e.name
	}
	return Name{e.name.Database, e.name.Table + "$branch_" + branch}
}

func (e *entry) Current(ctx context.Context, branch string) (state snapshot.State, err error) {
	name := e.branchName(branch)
	record, err := e.server.recall(ctx, e.name).table(ctx)
	if rest.IsMissing(err) || err == nil && !e.matches(record) {
		return state, e.gone()
	}
	if err == nil && name == e.name {
		state.SchemaID = record.SchemaID
		state.Schema, err = record.SchemaFile()
	}
	if state.InFiles = e.external; err == nil && !e.external {
		state.Snapshot, state.InFiles, err = e.server.recall(ctx, name).latest(ctx)
	}
	if rest.IsMissing(err) {
		return state, e.gone()
	}
	return state, err
}

func (e *entry) gone() error {
	return fmt.Errorf("%s in %s: %w", e.name, e.server.client, snapshot.ErrNoTable)
}

func (e *entry) Remembers(ctx context.Context) bool { return ctx.Value(statementKey{}) != nil }

func (e *entry) Forget(ctx context.Context) { e.server.recall(ctx, e.name).forget() }

func (m managed) Patience() time.Duration { return m.server.client.Timeout() }

func (m managed) Propose(ctx context.Context, branch string, base, next *snapshot.Snapshot, changes []*commit.PartitionChange) (bool, error) {
	name := m.branchName(branch)
	accepted, err := m.server.client.Commit(ctx, rest.Name(name), m.id, base, next, changes)
	if told := m.server.recall(ctx, name); accepted {
		told.advance(next.Stored)
	} else {
		told.forget()
	}
	if rest.IsMissing(err) {
		return false, fmt.Errorf("the table %s was dropped or renamed meanwhile; nothing was written", m.name)
	}
	return accepted, err
}

type statementKey struct{}

// ForStatement returns a context under which a catalog's server is asked about each table once, unless the table
// changes under a commit.
func ForStatement(ctx context.Context) context.Context {
	if ctx.Value(statementKey{}) != nil {
		return ctx
	}
	return context.WithValue(ctx, statementKey{}, new(sync.Map))
}

// subject is a table or branch that a server is asked about.
type subject struct {
	client *rest.Client
	name   rest.Name
}

// answers are what a statement has been told of a subject.
type answers struct {
	subject
	mu          sync.Mutex
	record      *rest.Table
	snapshot    []byte
	asked, kept bool // Of the snapshot.
}

func (s *server) recall(ctx context.Context, name Name) *answers {
	fresh := &answers{subject: subject{s.client, rest.Name(name)}}
	if all, ok := ctx.Value(statementKey{}).(*sync.Map); ok {
		known, _ := all.LoadOrStore(fresh.subject, fresh)
		return known.(*answers)
	}
	return fresh
}

func (a *answers) table(ctx context.Context) (_ *rest.Table, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.record == nil {
		a.record, err = a.client.Table(ctx, a.name)
	}
	return a.record, err
}

func (a *answers) latest(ctx context.Context) (_ []byte, inFiles bool, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.asked {
		a.snapshot, a.kept, err = a.client.Snapshot(ctx, a.name)
		a.asked = err == nil
	}
	return a.snapshot, !a.kept, err
}

func (a *answers) advance(committed []byte) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.snapshot, a.asked, a.kept = committed, true, true
}

func (a *answers) forget() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.record, a.asked = nil, false
}
