package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/tarnlake/tarn/internal/doris"
	"github.com/tarnlake/tarn/internal/tabledef"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// Errors about names match these.
var (
	ErrExists  = errors.New("already exists")
	ErrMissing = errors.New("does not exist")
	// ErrNoWarehouse matches ErrMissing too.
	ErrNoWarehouse = fmt.Errorf("%w", ErrMissing)
)

// Name names a table.
type Name struct{ Database, Table string }

func (n Name) String() string { return n.Database + "." + n.Table }

// Definition returns a table's current schema, and its latest snapshot, if any.
func Definition(ctx context.Context, c Catalog, name Name) (*snapshot.Schema, *snapshot.Snapshot, error) {
	ctx = ForStatement(ctx)
	path, err := c.Locate(ctx, name.Database, name.Table)
	if err != nil {
		return nil, nil, err
	}
	schema, latest, err := snapshot.Main(path).Latest(ctx)
	if errors.Is(err, snapshot.ErrNoTable) {
		err = missingTable(ctx, c, name)
	}
	return schema, latest, err
}

// Create checks a definition as Java would, and makes an empty table of it. Only the definition's fields, keys, options
// and comment count; fields need no ids. It returns what the user should be told.
func Create(ctx context.Context, c Catalog, name Name, definition *snapshot.Schema, options commit.Options) (notices []string, err error) {
	draft, err := tabledef.New(definition)
	if err != nil {
		return nil, err
	}
	if err := draft.Finish(); err != nil {
		return nil, err
	}
	if err := cmp.Or(checkNoView(ctx, c, name), checkJoin(ctx, c, name, draft.Schema)); err != nil {
		return nil, err
	}
	if err := c.CreateTable(ctx, name, draft.Schema, options); err != nil {
		return nil, err
	}
	// A rival may have founded the group meanwhile.
	if err := checkJoin(ctx, c, name, draft.Schema); err != nil {
		return nil, errors.Join(err, c.AbandonTable(context.WithoutCancel(ctx), name))
	}
	return draft.Notices, nil
}

// Alter stores what change makes of a table's schema. If a rival is first, change is called again with the rival's.
func Alter(ctx context.Context, c Catalog, name Name, options commit.Options, change func(*tabledef.Draft) error) (notices []string, err error) {
	var draft *tabledef.Draft
	err = commit.Replan(ctx, nil, func() error {
		current, latest, err := Definition(ctx, c, name)
		if err != nil {
			return err
		}
		draft = tabledef.Next(current, latest)
		untouched := draft.Clone()
		if err := change(draft); err != nil || reflect.DeepEqual(draft.Schema, untouched) {
			return err
		}
		if err := draft.Finish(); err != nil {
			return err
		}
		if err := checkAltered(ctx, c, name, draft); err != nil {
			return err
		}
		return c.AlterTable(ctx, name, draft.Schema, options)
	})
	if err == nil && joinsGroup(draft) {
		err = confirmJoin(ctx, c, name, draft.Schema, options)
	}
	if err != nil {
		return nil, err
	}
	return draft.Notices, nil
}

// confirmJoin takes a table out of its new group if a rival has founded that meanwhile, with another placement.
func confirmJoin(ctx context.Context, c Catalog, name Name, schema *snapshot.Schema, options commit.Options) error {
	refusal, refused := errors.AsType[*tabledef.Fault](checkJoin(ctx, c, name, schema))
	if !refused {
		return nil
	}
	_, err := Alter(context.WithoutCancel(ctx), c, name, options, func(d *tabledef.Draft) error { return d.ResetOption(doris.GroupOption) })
	return cmp.Or(err, fmt.Errorf("%w; the table was altered, but is in no group", refusal))
}

// Rename gives a table another name, which may be in another database. It refuses beside a streaming job, which would
// go on committing under the old name.
func Rename(ctx context.Context, c Catalog, from, to Name, options commit.Options) error {
	schema, latest, err := Definition(ctx, c, from)
	if err != nil {
		return err
	}
	path, err := c.Locate(ctx, from.Database, from.Table)
	if err == nil {
		err = commit.New(snapshot.Main(path), options).CheckUnused(ctx, latest)
	}
	if err == nil && from.Database != to.Database {
		err = checkJoin(ctx, c, to, schema)
	}
	if err = cmp.Or(err, checkNoView(ctx, c, to)); err != nil {
		return err
	}
	return c.RenameTable(ctx, from, to)
}

func existingTable(name Name) error {
	return fmt.Errorf("the table %q %w in the database %q", name.Table, ErrExists, name.Database)
}
