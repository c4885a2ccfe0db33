package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/snapshot"
)

// CreateSchema stores a schema under its id: 0 for a new table, or one above the schema that it was made from. The
// caller sets its time. If the id is taken, the error matches both [ErrConflict] and [fs.ErrExist].
func (c *Committer) CreateSchema(ctx context.Context, schema *snapshot.Schema) error {
	data, err := schema.Encode()
	if err != nil {
		return c.describe(err)
	}
	path, err := c.branch.PathOfID(snapshot.Schemas, schema.ID)
	if err != nil {
		return err
	}
	current, latest, err := c.fresh().Latest(ctx)
	switch {
	case errors.Is(err, snapshot.ErrNoTable) && schema.ID == 0:
		err = c.createFile(ctx, nil, path, data)
	case err != nil:
	case current.ID >= schema.ID:
		err = fs.ErrExist
	case current.ID != schema.ID-1:
		err = c.conflictf("it was created again")
	default:
		err = c.createFile(ctx, latest, path, data)
	}
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%w: %w", c.conflictf("schema %d is taken", schema.ID), fs.ErrExist)
	}
	return err
}

// CreateFile creates a file of the table, such as a tag, under the rules for a snapshot. If the name is taken, the
// error matches [fs.ErrExist].
func (c *Committer) CreateFile(ctx context.Context, path storage.Path, data []byte) error {
	if !path.Parent().Within(c.branch.Table()) {
		return c.describe(fmt.Errorf("%s is outside the table", path))
	}
	_, latest, err := c.fresh().Latest(ctx)
	if err != nil {
		return err
	}
	return c.createFile(ctx, latest, path, data)
}

func (c *Committer) createFile(ctx context.Context, latest *snapshot.Snapshot, path storage.Path, data []byte) error {
	if err := c.CheckStore(ctx, latest); err != nil {
		return err
	}
	exposed, err := c.exposed(ctx, new(streams), latest)
	if err != nil {
		return err
	}
	return c.create(ctx, creation{path: path, data: data, readBack: exposed})
}
