// Package datafile reads a table's data files as the table's schema sees them: columns are matched by field id,
// cast if their type has changed, and NULL if the file is older than they are.
//
// A [Writer] makes new files.
//
// A field is a position in the schema that is being read, or one of [Sequence] and [Kind].
package datafile

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// The fields that every file of a primary-key table has besides the table's own.
const (
	Sequence = -2
	Kind     = -3
)

// Source is the data files of one branch, read under one schema.
type Source struct {
	Schema *snapshot.Schema
	Key    []int // The fields by which files are sorted.
	Remote bool
	// Rewriting says that what is read will replace the files.
	Rewriting bool
	// Members may name, for a nested field, the parts of it that are needed; the others are then NULL. A path lists
	// positions in [types.Type.Fields], from the field down. It must be set before any file is read.
	Members map[int][][]int

	branch    *snapshot.Branch
	layout    *snapshot.Layout
	keyTypes  []types.Type
	partition []int
	stored    map[int64]*storedSchema
}

// storedSchema is a schema that files were written under.
type storedSchema struct {
	*snapshot.Schema
	positions []int // Of each field that is read; negative if this schema lacks it.
}

// NewSource prepares to read entries, whose own schemas it fetches.
func NewSource(
	ctx context.Context, table storage.Path, branch *snapshot.Branch, schema *snapshot.Schema, entries []*snapshot.Entry,
) (*Source, error) {
	s := &Source{
		Schema: schema, Key: schema.TrimmedKey(), Remote: table.Remote(),
		branch: branch, layout: snapshot.NewLayout(table, schema), partition: schema.PartitionFields(),
		stored: map[int64]*storedSchema{},
	}
	for _, field := range s.Key {
		s.keyTypes = append(s.keyTypes, schema.Fields[field].Type)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for _, entry := range entries {
		id := entry.File.SchemaID
		if s.stored[id] != nil {
			continue
		}
		stored := new(storedSchema)
		s.stored[id] = stored
		group.Go(func() error {
			old, err := branch.Schema(ctx, id)
			if err == nil {
				stored.match(old, schema)
			}
			return err
		})
	}
	return s, group.Wait()
}

func (s *storedSchema) match(stored, read *snapshot.Schema) {
	byID := make(map[int]int, len(stored.Fields))
	for position, field := range stored.Fields {
		byID[field.ID] = position + 1
	}
	s.Schema, s.positions = stored, make([]int, len(read.Fields))
	for position, field := range read.Fields {
		s.positions[position] = byID[field.ID] - 1
	}
}

// Files returns the files of entries that share a partition, given that partition's values.
func (s *Source) Files(entries []*snapshot.Entry, partition []types.Value) ([]*File, error) {
	if s.Schema.Options.Bool("data-evolution.enabled", false) {
		return s.evolvedFiles(entries, partition)
	}
	files, backing, parts := make([]*File, len(entries)), make([]File, len(entries)), make([]part, len(entries))
	for i := range entries {
		files[i] = &backing[i]
		if err := s.describe(files[i], parts[i:i+1], entries[i:i+1], partition); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// describe fills f from entries, newest first.
func (s *Source) describe(f *File, parts []part, entries []*snapshot.Entry, partition []types.Value) (err error) {
	for i, entry := range entries {
		if err := checkFormat(entry.File.Name); err != nil {
			return err
		}
		parts[i].entry, parts[i].schema = entry, s.stored[entry.File.SchemaID]
	}
	oldest := entries[len(entries)-1]
	f.Source, f.DataFile, f.Bucket, f.parts, f.partition = s, &oldest.File, oldest.Bucket, parts, partition
	if f.Rows < 0 || f.Rows > MaxRows {
		return fmt.Errorf("the manifest is damaged: it gives %s %d rows", f.Name, f.Rows)
	}
	if s.Schema.Options.Bool("deletion-vectors.enabled", false) {
		f.Deletions = oldest.Deletions
	}
	if len(s.Key) == 0 {
		return nil
	}
	if f.First, err = binaryrow.Decode(f.MinKey, s.keyTypes); err == nil {
		f.Last, err = binaryrow.Decode(f.MaxKey, s.keyTypes)
	}
	if err != nil {
		return fmt.Errorf("the manifest is damaged: the key range of %s: %w", f.Name, err)
	}
	f.trimKeys()
	return nil
}

// mayIndex reports whether it is worth reading an index file for a field.
func (s *Source) mayIndex(field int) bool {
	configured := false
	for key := range s.Schema.Options {
		if strings.HasPrefix(key, "file-index.") && strings.HasSuffix(key, ".columns") {
			if configured = true; slices.Contains(s.Schema.Options.List(key), s.Schema.Fields[field].Name) {
				return true
			}
		}
	}
	// A writer can be given such options without storing them.
	return !configured
}
