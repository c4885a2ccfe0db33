// Package scan reads a table's rows. A [Table] is planned into the files that may matter, and a [Plan] is read by
// any number of goroutines, which share its work in morsels of a few pages.
package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// View selects which state of a table to read, and in what form. The zero View is the latest rows.
type View struct {
	Branch  string // "" is main.
	System  string // What follows the $ in the name of a system table.
	Version string // A tag or a snapshot id, as in the option scan.version.
	// Options are Paimon's, for this read alone. One that could change the rows is either honoured or refused.
	Options map[string]string
	Zone    *time.Location // Of times in Options and in system tables. Nil is the local one.

	ReadOptimized  bool // t$ro.
	MergeLevelZero bool // As if deletion-vectors.merge-on-read were set, unless Options has it.
	RowTracking    bool // Adds the hidden columns, if the table has them.
}

// Table is one snapshot of a table. It serves one statement.
type Table struct {
	name   string
	path   storage.Path
	view   View
	main   *state
	hidden int

	unsettled   bool // Level 0 is merged in, even where readers skip it.
	retractions bool // They are rows too.
	within      predicate.Predicate

	// derive is set if the rows are not read as they are stored. Then main has only a schema.
	derive func(context.Context, Pruning) (*derived, error)
}

// state is one snapshot of one branch, and the schema to read it under.
type state struct {
	branch   *snapshot.Branch
	stored   *snapshot.Schema   // The newest.
	schema   *snapshot.Schema   // With the options of this read.
	snapshot *snapshot.Snapshot // Nil if nothing was ever committed.
	span     *span              // Set for an incremental read.
	fault    error              // Why the rows that the table's own options select cannot be read.
}

// Open reads a table's schema and snapshot. name is used in messages. A folder without a table gives
// [snapshot.ErrNoTable]. A table whose rows cannot be read still opens; [Table.Plan] refuses it.
func Open(ctx context.Context, path storage.Path, name string, view View) (*Table, error) {
	t := &Table{name: name, path: path, view: view}
	err := t.view.normalise()
	if err == nil {
		t.main, err = t.openBranch(ctx)
	}
	if err == nil {
		err = t.travel(ctx)
	}
	if err != nil {
		return nil, t.blame(err)
	}
	if t.view.RowTracking {
		t.hidden = t.main.addTracking()
	}
	shown, err := t.shape()
	if err != nil {
		return nil, t.blame(err)
	}
	return shown, nil
}

// Name returns the name given to [Open].
func (t *Table) Name() string { return t.name }

// Schema returns the table's schema. It has a primary key only if no two rows can share one.
func (t *Table) Schema() *snapshot.Schema { return t.main.schema }

// Hidden returns how many of the schema's last fields are read only when they are named.
func (t *Table) Hidden() int { return t.hidden }

func (t *Table) openBranch(ctx context.Context) (*state, error) {
	main := snapshot.Main(t.path)
	s, err := t.latest(ctx, main.Named(cmp.Or(t.view.Branch, main.Name())))
	if !errors.Is(err, snapshot.ErrNoTable) || t.view.Branch == "" {
		return s, err
	}
	if exists, failed := main.Exists(ctx); !exists {
		return nil, cmp.Or(failed, err)
	}
	return nil, missing(ctx, main, snapshot.Branches, t.view.Branch)
}

func (t *Table) latest(ctx context.Context, branch *snapshot.Branch) (s *state, err error) {
	s = &state{branch: branch}
	if s.stored, s.snapshot, err = branch.Latest(ctx); err == nil {
		s.schema = t.view.applyTo(s.stored)
	}
	return s, err
}

// addTracking returns how many columns it has added to the schema.
func (s *state) addTracking() int {
	fields := datafile.TrackingFields()
	taken := slices.ContainsFunc(fields, func(f types.Field) bool { return s.schema.Position(f.Name) >= 0 })
	if taken || !s.schema.Options.Bool("row-tracking.enabled", false) {
		return 0
	}
	s.schema = s.schema.Clone()
	s.schema.Fields = append(s.schema.Fields, fields...)
	return len(fields)
}

// states returns the branches to read. A partition comes from the first that has it.
func (t *Table) states(ctx context.Context) ([]*state, error) {
	options := t.main.schema.Options
	name, primary := options["scan.fallback-branch"], options["scan.primary-branch"]
	switch {
	case t.main.fault != nil:
		return nil, t.main.fault
	case name == "" && primary == "", name+primary == t.main.branch.Name():
		return []*state{t.main}, nil
	case name != "" && primary != "":
		return nil, errors.New("scan.fallback-branch and scan.primary-branch cannot both be set")
	}
	name += primary
	other, err := t.latest(ctx, t.main.branch.Named(name))
	if errors.Is(err, snapshot.ErrNoTable) {
		return []*state{t.main}, nil
	} else if err == nil {
		err = t.follow(ctx, other)
	}
	if err != nil {
		return nil, fmt.Errorf("its branch %q, which supplies some partitions: %w", name, err)
	}
	if t.view.RowTracking {
		other.addTracking()
	}
	same := func(a, b types.Field) bool { return a.Type.Equal(b.Type) }
	if !slices.EqualFunc(other.schema.Fields, t.main.schema.Fields, same) || !slices.Equal(other.schema.PartitionFields(), t.main.schema.PartitionFields()) {
		return nil, fmt.Errorf("its branch %q, which supplies some partitions, has other columns or partition keys", name)
	}
	if primary != "" {
		return []*state{other, t.main}, nil
	}
	return []*state{t.main, other}, nil
}
