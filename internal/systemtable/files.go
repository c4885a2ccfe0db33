package systemtable

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// file is a data file.
type file struct {
	*snapshot.DataFile
	*origin
	entry *snapshot.Entry
}

// origin is what the files of one branch and schema share.
type origin struct {
	schema, written *snapshot.Schema
	layout          *snapshot.Layout
	byName          []types.Field // The schema's columns.
}

func loadFiles(ctx context.Context, s *Subject) (all []file, _ error) {
	found, err := s.Files(ctx)
	for _, files := range found {
		origins, layout := map[int64]*origin{}, snapshot.NewLayout(s.Branch.Table(), files.Schema)
		byName := slices.SortedFunc(slices.Values(files.Schema.Fields), func(a, b types.Field) int { return cmp.Compare(a.Name, b.Name) })
		for _, entry := range files.Entries {
			id := entry.File.SchemaID
			if origins[id] == nil {
				written, err := files.Branch.Schema(ctx, id)
				if err != nil {
					return nil, err
				}
				origins[id] = &origin{files.Schema, written, layout, byName}
			}
			all = append(all, file{&entry.File, origins[id], entry})
		}
	}
	return all, err
}

// path is where the manifest says that f is, whether or not a read would go there.
func (f file) path() string {
	if found, err := f.layout.DataFile(f.entry); f.ExternalPath == "" && err == nil {
		return found.String()
	}
	return cmp.Or(f.ExternalPath, f.Name)
}

// format is the last extension, or the one before it if that names a compression.
func (f file) format() string {
	name := f.Name
	if extension := path.Ext(name); slices.Contains([]string{".gz", ".bz2", ".deflate", ".snappy", ".lz4", ".zst"}, extension) {
		name = strings.TrimSuffix(name, extension)
	}
	return strings.TrimPrefix(path.Ext(name), ".")
}

// spellRow spells some columns of a serialised row. A value that cannot be decoded shows as null.
func spellRow(row []byte, schema *snapshot.Schema, fields []int, spell func(types.Value, types.Type) string) string {
	texts := make([]string, len(fields))
	for i, t := range schema.Types(fields) {
		value, _ := binaryrow.Field(row, i, t)
		texts[i] = spell(value, t)
	}
	return strings.Join(texts, ", ")
}

func partitionText(schema *snapshot.Schema, partition []byte) string {
	return "{" + spellRow(partition, schema, schema.PartitionFields(), snapshot.CastString) + "}"
}

func (f file) key(row []byte) string {
	if len(f.written.PrimaryKeys) == 0 {
		return ""
	}
	return "[" + spellRow(row, f.written, f.written.TrimmedKey(), snapshot.JavaString) + "]"
}

// statistic spells something of every column, given its position in the statistics and the type that it was written as.
// A column that the file lacks has NULL as its type, and one without statistics a negative position.
func (f file) statistic(spell func(position int, written, current types.Type) string) string {
	return enclose("{", f.byName, func(field types.Field) string {
		position := slices.IndexFunc(f.written.Fields, func(written types.Field) bool { return written.ID == field.ID })
		if position < 0 || f.WriteColumns != nil && !slices.Contains(*f.WriteColumns, f.written.Fields[position].Name) {
			return field.Name + "=" + spell(-1, types.Type{}, field.Type)
		}
		written := f.written.Fields[position]
		if names := cmp.Or(f.ValueStatsColumns, f.WriteColumns); names != nil {
			position = slices.Index(*names, written.Name)
		}
		return field.Name + "=" + spell(position, written.Type, field.Type)
	}, ", ", "}")
}

func (f file) nullCounts() string {
	return f.statistic(func(position int, written, _ types.Type) string {
		switch counts := f.ValueStats.NullCounts; {
		case written.Kind == types.Null:
			return strconv.FormatInt(f.Rows, 10)
		case position < 0 || position >= len(counts) || counts[position] < 0:
			return "null"
		default:
			return strconv.FormatInt(counts[position], 10)
		}
	})
}

func (f file) bounds(row []byte) string {
	return f.statistic(func(position int, written, current types.Type) string {
		var value types.Value
		if position >= 0 && written.IsScalar() {
			value, _ = binaryrow.Field(row, position, written)
		}
		return snapshot.JavaString(datafile.CastValue(value, written, current), current)
	})
}

func placeColumns() []column[file] {
	return []column[file]{
		text("partition", func(f file) string { return partitionText(f.schema, f.entry.Partition) }),
		integer("bucket", func(f file) int { return f.entry.Bucket }),
		text("file_path", file.path),
	}
}

func keyRangeColumns() []column[file] {
	return append(placeColumns(),
		text("file_format", file.format),
		long("schema_id", func(f file) int64 { return f.SchemaID }),
		integer("level", func(f file) int { return f.Level }),
		long("record_count", func(f file) int64 { return f.Rows }),
		long("file_size_in_bytes", func(f file) int64 { return f.Size }),
		optionalText("min_key", func(f file) string { return f.key(f.MinKey) }),
		optionalText("max_key", func(f file) string { return f.key(f.MaxKey) }),
	)
}

func firstRowID() column[file] {
	return optionalLong("first_row_id", func(f file) *int64 { return f.FirstRowID })
}

func fileKeyRanges() Table { return define(loadFiles, append(keyRangeColumns(), firstRowID())) }

func files() Table {
	sources := map[snapshot.FileSource]string{snapshot.AppendSource: "APPEND", snapshot.CompactSource: "COMPACT"}
	return define(loadFiles, append(keyRangeColumns(),
		text("null_value_counts", file.nullCounts),
		text("min_value_stats", func(f file) string { return f.bounds(f.ValueStats.Min) }),
		text("max_value_stats", func(f file) string { return f.bounds(f.ValueStats.Max) }),
		long("min_sequence_number", func(f file) int64 { return f.MinSequence }),
		long("max_sequence_number", func(f file) int64 { return f.MaxSequence }),
		wallClock("creation_time", func(f file) *int64 { return f.CreationTime }),
		optionalLong("deleteRowCount", func(f file) *int64 { return f.Retractions }),
		optionalText("file_source", func(f file) string { return sources[f.Source] }),
		firstRowID(),
		column[file]{"write_cols", types.ArrayOf(types.Of(types.Varchar)), func(f file) types.Value {
			if f.WriteColumns == nil {
				return types.Value{}
			}
			return list(*f.WriteColumns, types.BytesValue)
		}},
	))
}

func list[T any](items []T, value func(T) types.Value) types.Value {
	members := make([]types.Value, len(items))
	for i, item := range items {
		members[i] = value(item)
	}
	return types.NestedValue(members...)
}

func manifests() Table {
	type manifest struct {
		*snapshot.ManifestMeta
		schema *snapshot.Schema
	}
	load := func(ctx context.Context, s *Subject) (all []manifest, _ error) {
		if s.Snapshot == nil {
			return nil, nil
		}
		lists, err := snapshot.Gather(ctx, s.Branch, []snapshot.ManifestList{s.Snapshot.Base, s.Snapshot.Delta, s.Snapshot.Changelog}, s.Branch.Manifests)
		for _, meta := range slices.Concat(lists...) {
			all = append(all, manifest{meta, s.Schema})
		}
		return all, err
	}
	return define(load, []column[manifest]{
		text("file_name", func(m manifest) string { return m.Name }),
		long("file_size", func(m manifest) int64 { return m.Size }),
		long("num_added_files", func(m manifest) int64 { return m.Added }),
		long("num_deleted_files", func(m manifest) int64 { return m.Deleted }),
		long("schema_id", func(m manifest) int64 { return m.SchemaID }),
		text("min_partition_stats", func(m manifest) string { return partitionText(m.schema, m.PartitionStats.Min) }),
		text("max_partition_stats", func(m manifest) string { return partitionText(m.schema, m.PartitionStats.Max) }),
		optionalLong("min_row_id", func(m manifest) *int64 { return m.MinRowID }),
		optionalLong("max_row_id", func(m manifest) *int64 { return m.MaxRowID }),
	})
}
