package systemtable

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// commit is a snapshot, or a tag.
type commit struct {
	*snapshot.Snapshot
	tag  string
	time *int64
}

// gather reads an item for each key. Those that are removed meanwhile are left out.
func gather[K, V any](ctx context.Context, s *Subject, keys []K, read func(context.Context, K) (V, error)) ([]*V, error) {
	items, err := snapshot.Gather(ctx, s.Branch, keys, func(ctx context.Context, key K) (*V, error) {
		item, err := read(ctx, key)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		return &item, err
	})
	return slices.DeleteFunc(items, func(item *V) bool { return item == nil }), err
}

// numbered loads an item for each schema or snapshot.
func numbered[V any](folder snapshot.Folder, read func(context.Context, *Subject, int64) (V, error)) func(context.Context, *Subject) ([]*V, error) {
	return func(ctx context.Context, s *Subject) ([]*V, error) {
		ids, err := s.Branch.IDs(ctx, folder)
		if err != nil {
			return nil, err
		}
		return gather(ctx, s, ids, func(ctx context.Context, id int64) (V, error) { return read(ctx, s, id) })
	}
}

// named loads an item for each tag, consumer or branch.
func named[V any](folder snapshot.Folder, read func(context.Context, *Subject, string) (V, error)) func(context.Context, *Subject) ([]*V, error) {
	return func(ctx context.Context, s *Subject) ([]*V, error) {
		names, err := s.Branch.Names(ctx, folder)
		if err != nil {
			return nil, err
		}
		return gather(ctx, s, names, func(ctx context.Context, name string) (V, error) { return read(ctx, s, name) })
	}
}

func (s *Subject) commit(read *snapshot.Snapshot, tag string, err error) (commit, error) {
	if err != nil {
		return commit{}, err
	}
	return commit{read, tag, s.wall(read.TimeMillis)}, nil
}

func snapshots() Table {
	load := numbered(snapshot.Snapshots, func(ctx context.Context, s *Subject, id int64) (commit, error) {
		read, err := s.Branch.Snapshot(ctx, id)
		return s.commit(read, "", err)
	})
	return define(load, []column[*commit]{
		long("snapshot_id", func(c *commit) int64 { return c.ID }),
		long("schema_id", func(c *commit) int64 { return c.SchemaID }),
		text("commit_user", func(c *commit) string { return c.User }),
		long("commit_identifier", func(c *commit) int64 { return c.Identifier }),
		text("commit_kind", func(c *commit) string { return string(c.Kind) }),
		wallClock("commit_time", func(c *commit) *int64 { return c.time }),
		text("base_manifest_list", func(c *commit) string { return c.Base.Name }),
		text("delta_manifest_list", func(c *commit) string { return c.Delta.Name }),
		optionalText("changelog_manifest_list", func(c *commit) string { return c.Changelog.Name }),
		optionalLong("total_record_count", func(c *commit) *int64 { return c.TotalRecords }),
		optionalLong("delta_record_count", func(c *commit) *int64 { return c.DeltaRecords }),
		optionalLong("changelog_record_count", func(c *commit) *int64 { return c.ChangelogRecords }),
		optionalLong("watermark", func(c *commit) *int64 { return c.Watermark }),
		optionalLong("next_row_id", func(c *commit) *int64 { return c.NextRowID }),
		optionalText("operation", func(c *commit) string { return c.Operation }),
		optionalText("writer_version", func(c *commit) string { return c.WriterVersion }),
	})
}

func tags() Table {
	load := named(snapshot.Tags, func(ctx context.Context, s *Subject, name string) (commit, error) {
		read, err := s.Branch.Tag(ctx, name)
		return s.commit(read, name, err)
	})
	return define(load, []column[*commit]{
		text("tag_name", func(c *commit) string { return c.tag }),
		long("snapshot_id", func(c *commit) int64 { return c.ID }),
		long("schema_id", func(c *commit) int64 { return c.SchemaID }),
		wallClock("commit_time", func(c *commit) *int64 { return c.time }),
		optionalLong("record_count", func(c *commit) *int64 { return c.TotalRecords }),
		wallClock("create_time", func(c *commit) *int64 {
			if c.TagCreated == nil {
				return nil
			}
			return new(c.TagCreated.UnixMilli())
		}),
		optionalText("time_retained", func(c *commit) string { return javaDuration(c.TagRetained) }),
	})
}

// javaDuration spells a duration as ISO 8601 does, in hours at most: PT36H0.5S.
func javaDuration(d *time.Duration) string {
	if d == nil {
		return ""
	}
	text, rest := "PT", *d%time.Minute
	if hours := *d / time.Hour; hours != 0 {
		text += fmt.Sprintf("%dH", hours)
	}
	if minutes := *d % time.Hour / time.Minute; minutes != 0 {
		text += fmt.Sprintf("%dM", minutes)
	}
	if rest != 0 || text == "PT" {
		text += strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%d.%09d", rest/time.Second, rest%time.Second), "0"), ".") + "S"
	}
	return text
}

func consumers() Table {
	type consumer struct {
		name string
		next int64
	}
	load := named(snapshot.Consumers, func(ctx context.Context, s *Subject, name string) (consumer, error) {
		next, err := s.Branch.Consumer(ctx, name)
		return consumer{name, next}, err
	})
	return define(load, []column[*consumer]{
		text("consumer_id", func(c *consumer) string { return c.name }),
		long("next_snapshot_id", func(c *consumer) int64 { return c.next }),
	})
}

func branches() Table {
	type branch struct {
		name    string
		created *int64
	}
	load := func(ctx context.Context, s *Subject) (found []branch, err error) {
		folders, err := details(ctx, s.Branch, snapshot.Branches)
		for _, folder := range folders {
			name, ok := strings.CutPrefix(folder.Name, "branch-")
			if ok && folder.Modified.IsZero() {
				// An object store has no times for folders. A branch starts with a copy of the schemas.
				schemas, err := details(ctx, s.Branch.Named(name), snapshot.Schemas)
				if len(schemas) == 0 && err == nil {
					continue
				} else if err != nil {
					return nil, err
				}
				folder = slices.MinFunc(schemas, func(a, b storage.Details) int { return a.Modified.Compare(b.Modified) })
			}
			if ok {
				found = append(found, branch{name, s.wall(folder.Modified.UnixMilli())})
			}
		}
		return found, err
	}
	return define(load, []column[branch]{
		text("branch_name", func(b branch) string { return b.name }),
		wallClock("create_time", func(b branch) *int64 { return b.created }),
	})
}

func details(ctx context.Context, branch *snapshot.Branch, folder snapshot.Folder) ([]storage.Details, error) {
	path, err := branch.FolderPath(folder)
	if err != nil {
		return nil, err
	}
	found, err := path.ListDetails(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return found, err
}

// analysis is what ANALYZE TABLE stored.
type analysis struct {
	SnapshotID, SchemaID                int64
	MergedRecordCount, MergedRecordSize *int64
	ColStats                            json.RawMessage
}

func loadAnalysis(ctx context.Context, s *Subject) ([]analysis, error) {
	if s.Snapshot == nil || s.Snapshot.Statistics == "" {
		return nil, nil
	}
	path, err := s.Branch.Table().Join("statistics").Child(s.Snapshot.Statistics)
	if err != nil {
		return nil, err
	}
	data, err := path.ReadAll(ctx)
	if err != nil {
		return nil, err
	}
	var a analysis
	if err := json.Unmarshal(data, &a); err != nil {
		return nil, fmt.Errorf("%s: the statistics cannot be read: %w", path, err)
	}
	return []analysis{a}, nil
}

func statistics() Table {
	return define(loadAnalysis, []column[analysis]{
		long("snapshot_id", func(a analysis) int64 { return a.SnapshotID }),
		long("schema_id", func(a analysis) int64 { return a.SchemaID }),
		optionalLong("mergedRecordCount", func(a analysis) *int64 { return a.MergedRecordCount }),
		optionalLong("mergedRecordSize", func(a analysis) *int64 { return a.MergedRecordSize }),
		{"colstat", types.Of(types.Varchar), func(a analysis) types.Value {
			// In the file it is indented one level deeper.
			return types.BytesValue(strings.ReplaceAll(string(a.ColStats), "\n  ", "\n"))
		}},
	})
}
