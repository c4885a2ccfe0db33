// Package scan reads a table's rows. A [Table] is planned into the files that may matter, and a [Plan] is read by
// any number of goroutines, which share its work in morsels of a few pages.
package scan

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// View selects which state of a table to read.
type View struct {
	ReadOptimized bool   // t$ro.
	Version       string // A tag or a snapshot id; "" is the latest.
}

// Table is one snapshot of a table. It serves one statement.
type Table struct {
	name string
	path storage.Path
	view View
	main *state

	unsettled bool // Level 0 is merged in, even where readers skip it.
	within    predicate.Predicate
}

// state is one snapshot of one branch, and the schema to read it under.
type state struct {
	branch   *snapshot.Branch
	schema   *snapshot.Schema
	snapshot *snapshot.Snapshot // Nil if nothing was ever committed.
}

// Open reads a table's schema and snapshot. name is used in messages. A folder without a table gives
// [snapshot.ErrNoTable]. A table whose rows cannot be read still opens; [Table.Plan] refuses it.
func Open(ctx context.Context, path storage.Path, name string, view View) (*Table, error) {
	main, err := latest(ctx, snapshot.Main(path))
	if err != nil {
		return nil, err
	}
	if view.Version != "" {
		if err := main.travel(ctx, view.Version); err != nil {
			return nil, fmt.Errorf("table %s: %w", name, err)
		}
	}
	return &Table{name: name, path: path, view: view, main: main}, nil
}

// Name returns the name given to [Open].
func (t *Table) Name() string { return t.name }

// Schema returns the table's schema.
func (t *Table) Schema() *snapshot.Schema { return t.main.schema }

func latest(ctx context.Context, branch *snapshot.Branch) (s *state, err error) {
	s = &state{branch: branch}
	s.schema, s.snapshot, err = branch.Latest(ctx)
	return s, err
}

// travel moves s to a tag or a snapshot id. As in Java, the columns are those of that time and the options today's.
func (s *state) travel(ctx context.Context, version string) (err error) {
	s.snapshot, err = s.branch.Tag(ctx, version)
	if id, notNumber := strconv.ParseInt(version, 10, 64); errors.Is(err, fs.ErrNotExist) && notNumber == nil {
		s.snapshot, err = s.branch.Snapshot(ctx, id)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no tag or snapshot %q; it may have expired", version)
	} else if err != nil {
		return err
	}
	then, err := s.branch.Schema(ctx, s.snapshot.SchemaID)
	if err != nil {
		return err
	}
	schema := *then
	schema.Options, s.schema = s.schema.Options, &schema
	return nil
}

// states returns the branches to read. A partition comes from the first that has it.
func (t *Table) states(ctx context.Context) ([]*state, error) {
	options := t.main.schema.Options
	name, primary := options["scan.fallback-branch"], options["scan.primary-branch"]
	switch {
	case name == "" && primary == "":
		return []*state{t.main}, nil
	case name != "" && primary != "":
		return nil, errors.New("scan.fallback-branch and scan.primary-branch cannot both be set")
	case t.view.Version != "":
		return nil, errors.New("time travel with scan.fallback-branch or scan.primary-branch is not supported")
	}
	name += primary
	other, err := latest(ctx, t.main.branch.Named(name))
	if errors.Is(err, snapshot.ErrNoTable) {
		return []*state{t.main}, nil
	} else if err != nil {
		return nil, err
	}
	same := func(a, b types.Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) }
	if !slices.EqualFunc(other.schema.Fields, t.main.schema.Fields, same) || !slices.Equal(other.schema.PartitionKeys, t.main.schema.PartitionKeys) {
		return nil, fmt.Errorf("its branch %q, which supplies some partitions, has other columns or partition keys", name)
	}
	if primary != "" {
		return []*state{other, t.main}, nil
	}
	return []*state{t.main, other}, nil
}
