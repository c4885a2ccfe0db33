package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
)

// newestSchemaVersion is the version of schema files since Paimon 0.9.
const newestSchemaVersion = 3

// Schema is one version of a table's columns, keys and options.
type Schema struct {
	ID                         int64
	Fields                     []types.Field
	PartitionKeys, PrimaryKeys []string
	Options                    Options // With the defaults of old schema versions filled in.
	HighestFieldID             int     // Of any field so far, nested and dropped ones included.
	Comment                    *string
	TimeMillis                 int64
}

// Position returns the position in Fields of the column with exactly this name, or -1.
func (s *Schema) Position(name string) int {
	return slices.IndexFunc(s.Fields, func(f types.Field) bool { return f.Name == name })
}

func (s *Schema) positions(names []string) []int {
	positions := make([]int, len(names))
	for i, name := range names {
		positions[i] = s.Position(name)
	}
	return positions
}

// PartitionFields returns the positions of the partition keys.
func (s *Schema) PartitionFields() []int { return s.positions(s.PartitionKeys) }

// TrimmedKey returns the positions of the primary key without partition columns, by which files are sorted.
func (s *Schema) TrimmedKey() []int {
	return s.positions(slices.DeleteFunc(slices.Clone(s.PrimaryKeys), func(name string) bool {
		return slices.Contains(s.PartitionKeys, name)
	}))
}

// BucketKey returns the positions of the columns that choose a row's bucket. An append table may have none.
func (s *Schema) BucketKey() []int {
	if names := s.Options.List("bucket-key"); len(names) > 0 {
		return s.positions(names)
	}
	return s.TrimmedKey()
}

// Options are a table's options.
type Options map[string]string

// Bool returns an option that is true or false in any letter case, or else fallback.
func (o Options) Bool(key string, fallback bool) bool {
	return strings.EqualFold(o[key], "true") || fallback && !strings.EqualFold(o[key], "false")
}

// Int returns an option that is a decimal integer, or else fallback.
func (o Options) Int(key string, fallback int) int {
	if n, err := strconv.Atoi(strings.TrimSpace(o[key])); err == nil {
		return n
	}
	return fallback
}

// List returns the items of an option that is separated by commas, without the spaces around them.
func (o Options) List(key string) (items []string) {
	for item := range strings.SplitSeq(o[key], ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func parseSchema(data []byte, id int64) (*Schema, error) {
	o, err := parseObject(data)
	if err != nil {
		return nil, err
	}
	schema := &Schema{
		ID: id, Fields: parseFields(o, 0), Options: Options{},
		PartitionKeys: o.texts("partitionKeys"), PrimaryKeys: o.texts("primaryKeys"),
		HighestFieldID: int(o.integer("highestFieldId", 0)), Comment: o.optionalText("comment"), TimeMillis: o.integer("timeMillis", 0),
	}
	o.require("partitionKeys", "primaryKeys", "options")
	for key, value := range o.nested("options", o.members["options"]).members {
		switch value.(type) {
		case nil:
		case map[string]any, []any:
			o.failf("the option %q has the wrong JSON type", key)
		default:
			schema.Options[key] = fmt.Sprint(value)
		}
	}
	version := o.integer("version", 1)
	if version > newestSchemaVersion {
		return nil, fmt.Errorf("its version %d is not supported", version)
	}
	if version <= 1 {
		schema.Options["bucket"] = cmp.Or(schema.Options["bucket"], "1")
	}
	if version <= 2 {
		schema.Options["file.format"] = cmp.Or(schema.Options["file.format"], "orc")
	}
	if err := cmp.Or(*o.err, schema.check()); err != nil {
		return nil, err
	}
	return schema, nil
}

func (s *Schema) check() error {
	if len(s.Fields) == 0 {
		return errors.New("it has no columns")
	}
	names := make(map[string]bool, len(s.Fields))
	for _, field := range s.Fields {
		names[field.Name] = true
	}
	for _, name := range slices.Concat(s.PartitionKeys, s.PrimaryKeys, s.Options.List("bucket-key")) {
		if !names[name] {
			return fmt.Errorf("its key %q is not a column", name)
		}
	}
	return nil
}
