package sql

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/expire"
)

func (c *call) createTag(ctx context.Context) error {
	version, retained := expire.Version{ID: c.count("snapshot_id")}, c.duration("time_retained")
	keeper, err := c.keeper(ctx, nil)
	if err != nil {
		return err
	}
	id, err := keeper.CreateTag(ctx, c.text("tag"), version, retained)
	if err != nil {
		return err
	}
	return c.answer("tag #snapshot_id", cells{types.BytesValue(c.text("tag")), integerCell(id)})
}

// names reads an argument that lists names with commas.
func (c *call) names(argument string) []string {
	return snapshot.Options{argument: c.text(argument)}.List(argument)
}

func (c *call) deleteTag(ctx context.Context) error {
	keeper, err := c.keeper(ctx, nil)
	if err != nil {
		return err
	}
	done, err := keeper.DeleteTags(ctx, c.names("tag")...)
	if err != nil {
		return err
	}
	return c.deleted(done, "#deleted_tags #deleted_files #deleted_bytes", cells{integerCell(len(done.Expired)), integerCell(len(done.Deleted)), integerCell(done.Bytes())})
}

func (c *call) expireTags(ctx context.Context) error {
	olderThan := c.instant("older_than")
	keeper, err := c.keeper(ctx, nil)
	if err != nil {
		return err
	}
	done, err := keeper.ExpireTags(ctx, olderThan)
	if err != nil {
		return err
	}
	return c.deleted(done, "expired_tags", nameRows(done.Expired)...)
}

func (c *call) createBranch(ctx context.Context) error {
	ignore := c.flag("ignoreIfExists")
	keeper, err := c.keeper(ctx, nil)
	if err == nil {
		err = keeper.CreateBranch(ctx, c.text("branch"), c.text("tag"))
	}
	if err != nil && (!ignore || !errors.Is(err, expire.ErrExists)) {
		return err
	}
	return c.answerNames("branch", c.text("branch"))
}

func (c *call) deleteBranch(ctx context.Context) error {
	keeper, err := c.keeper(ctx, nil)
	if err == nil {
		err = keeper.DeleteBranches(ctx, c.names("branch")...)
	}
	if err != nil {
		return err
	}
	return c.answerNames("deleted_branch", c.names("branch")...)
}

func (c *call) rollback(ctx context.Context) error {
	if len(slices.DeleteFunc([]string{"tag", "snapshot_id", "version"}, func(name string) bool { return !c.has(name) })) != 1 {
		return errors.New("a rollback needs either a tag or a snapshot_id")
	}
	version := expire.Version{Tag: c.text("tag") + c.text("version"), ID: c.count("snapshot_id")}
	if c.has("version") && strings.Trim(version.Tag, "0123456789") == "" {
		version = expire.Version{ID: c.count("version")}
	}
	keeper, err := c.keeper(ctx, nil)
	if err != nil {
		return err
	}
	done, err := keeper.Rollback(ctx, version)
	if err != nil {
		return err
	}
	if len(done.Expired) > 0 && !c.flag("dry_run") {
		c.result.notify("these tags of later snapshots were deleted: " + strings.Join(done.Expired, ", "))
	}
	return c.deleted(done.Result, "#previous_snapshot_id #current_snapshot_id", cells{integerCell(done.From), integerCell(done.To)})
}

func (c *call) resetConsumer(ctx context.Context) error {
	next, shown := c.count("next_snapshot_id"), types.Value{}
	keeper, err := c.keeper(ctx, nil)
	if err == nil {
		_, err = keeper.ResetConsumer(ctx, c.text("consumer_id"), next)
	}
	if err != nil {
		return err
	}
	if next != nil {
		shown = integerCell(*next)
	}
	return c.answer("consumer_id #next_snapshot_id", cells{types.BytesValue(c.text("consumer_id")), shown})
}
