package systemtable

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/fileindex"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// index is a file that the index manifest lists.
type index struct {
	*snapshot.IndexEntry
	schema *snapshot.Schema
}

func loadIndexes(ctx context.Context, s *Subject) (all []index, _ error) {
	entries, err := s.Branch.IndexEntries(ctx, s.Snapshot)
	for _, entry := range entries {
		all = append(all, index{entry, s.Schema})
	}
	return all, err
}

func (x index) vectors() types.Value {
	if x.Vectors == nil && x.Type != snapshot.DeletionIndex {
		return types.Value{}
	}
	return list(x.Vectors, func(v snapshot.Vector) types.Value {
		var cardinality types.Value
		if v.Cardinality >= 0 {
			cardinality = types.IntValue(v.Cardinality)
		}
		return types.NestedValue(types.BytesValue(v.DataFile), types.IntValue(v.Offset), types.IntValue(v.Length), cardinality)
	})
}

// fieldNames returns the columns of a global index, or nothing if one has been dropped.
func (x index) fieldNames() string {
	if x.Global == nil {
		return ""
	}
	ids := []int64{x.Global.FieldID}
	if extra := x.Global.ExtraFieldIDs; extra != nil {
		ids = append(ids, *extra...)
	}
	var names []string
	for _, id := range ids {
		at := slices.IndexFunc(x.schema.Fields, func(f types.Field) bool { return int64(f.ID) == id })
		if at < 0 {
			return ""
		}
		names = append(names, x.schema.Fields[at].Name)
	}
	return strings.Join(names, ",")
}

func global(name string, kind types.Kind, value func(*snapshot.GlobalIndex) int64) column[index] {
	return optional(name, types.Of(kind), func(x index) *int64 {
		if x.Global == nil {
			return nil
		}
		return new(value(x.Global))
	})
}

func tableIndexes() Table {
	vector := types.RowOf(
		types.Field{ID: 0, Name: "f0", Type: notNull(types.Of(types.Varchar))}, types.Field{ID: 1, Name: "f1", Type: notNull(types.Of(types.Int))},
		types.Field{ID: 2, Name: "f2", Type: notNull(types.Of(types.Int))}, types.Field{ID: 3, Name: "_CARDINALITY", Type: types.Of(types.BigInt)})
	return define(loadIndexes, []column[index]{
		text("partition", func(x index) string { return partitionText(x.schema, x.Partition) }),
		integer("bucket", func(x index) int { return x.Bucket }),
		text("index_type", func(x index) string { return x.Type }),
		text("file_name", func(x index) string { return x.Name }),
		long("file_size", func(x index) int64 { return x.Size }),
		long("row_count", func(x index) int64 { return x.Rows }),
		{"dv_ranges", types.ArrayOf(vector), index.vectors},
		global("row_range_start", types.BigInt, func(g *snapshot.GlobalIndex) int64 { return g.FirstRow }),
		global("row_range_end", types.BigInt, func(g *snapshot.GlobalIndex) int64 { return g.LastRow }),
		global("index_field_id", types.Int, func(g *snapshot.GlobalIndex) int64 { return g.FieldID }),
		optionalText("index_field_name", index.fieldNames),
	})
}

// fileIndex is one index of a data file.
type fileIndex struct {
	fileindex.Member
	of            file
	path          string // Empty if it lies in the manifest.
	containerSize int64
}

func indexesOf(ctx context.Context, f file) (all []fileIndex, _ error) {
	container, where := f.EmbeddedIndex, ""
	if container == nil {
		beside := slices.IndexFunc(f.ExtraFiles, func(name string) bool { return strings.HasSuffix(name, ".index") })
		if beside < 0 {
			return nil, nil
		}
		path, err := f.layout.ExtraFile(f.entry, f.ExtraFiles[beside])
		if err != nil {
			return nil, err
		}
		if container, err = path.ReadAll(ctx); err != nil {
			return nil, err
		}
		where = path.String()
	}
	size := int64(len(container))
	index, err := fileindex.Open(func(offset int64, n int) ([]byte, error) { return bytes.Clone(container[offset:][:n]), nil }, size)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.path(), err)
	}
	for _, member := range index.Members() {
		all = append(all, fileIndex{member, f, where, size})
	}
	return all, nil
}

func fileIndexes() Table {
	load := func(ctx context.Context, s *Subject) ([]fileIndex, error) {
		files, err := loadFiles(ctx, s)
		if err != nil {
			return nil, err
		}
		indexes, err := snapshot.Gather(ctx, s.Branch, files, indexesOf)
		return slices.Concat(indexes...), err
	}
	return define(load, append(embed(func(x fileIndex) file { return x.of }, placeColumns()...),
		long("file_size_in_bytes", func(x fileIndex) int64 { return x.of.Size }),
		long("record_count", func(x fileIndex) int64 { return x.of.Rows }),
		long("schema_id", func(x fileIndex) int64 { return x.of.SchemaID }),
		text("column_name", func(x fileIndex) string { return x.Column }),
		text("index_type", func(x fileIndex) string { return x.Kind }),
		text("storage_type", func(x fileIndex) string {
			if x.path == "" {
				return "EMBEDDED"
			}
			return "FILE"
		}),
		optionalText("index_file_path", func(x fileIndex) string { return x.path }),
		long("index_size_in_bytes", func(x fileIndex) int64 { return x.Size }),
		long("index_container_size_in_bytes", func(x fileIndex) int64 { return x.containerSize }),
		boolean("is_empty", func(x fileIndex) bool { return x.Empty }),
	))
}
