package datafile

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tarnlake/tarn/internal/format/parquet"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// defaultWriterVersion keeps to the encodings that every release of Paimon reads. Version 2 allows deltas.
const defaultWriterVersion = "v1"

// The field ids of the columns that come before the table's own.
const (
	firstKeyID = math.MaxInt32 / 2
	sequenceID = math.MaxInt32 - 1
	kindID     = math.MaxInt32 - 2
)

func (t *Target) keyed() bool { return len(t.Schema.PrimaryKeys) > 0 }

// option returns an option that changelog files and each level may override.
func (t *Target) option(key, forChangelog, fallback string) string {
	options := t.Schema.Options
	if value := options[forChangelog]; t.Changelog && value != "" {
		return value
	}
	for _, item := range options.List(key + ".per.level") {
		if level, value, _ := strings.Cut(item, ":"); t.keyed() && strings.TrimSpace(level) == strconv.Itoa(t.Level) {
			return strings.TrimSpace(value)
		}
	}
	return cmp.Or(options[key], fallback)
}

// TargetFileSize returns the size at which a table's files end.
func TargetFileSize(schema *snapshot.Schema) int64 {
	if len(schema.PrimaryKeys) > 0 {
		return schema.Options.Bytes("target-file-size", 128<<20)
	}
	return schema.Options.Bytes("target-file-size", 256<<20)
}

// storedFields returns a file's columns. The table's own come last.
func (t *Target) storedFields() (fields []parquet.Field) {
	schema := t.Schema
	if t.keyed() {
		if !schema.Options.Bool("data-file.thin-mode", false) {
			for _, position := range schema.TrimmedKey() {
				key := schema.Fields[position]
				key.Name, key.ID = "_KEY_"+key.Name, firstKeyID+key.ID
				fields = append(fields, parquet.Field{Field: key, Source: position})
			}
		}
		sequence, kind := systemFields[Sequence], systemFields[Kind]
		sequence.ID, sequence.Type.NotNull, kind.ID, kind.Type.NotNull = sequenceID, true, kindID, true
		fields = append(fields,
			parquet.Field{Field: sequence, Source: len(schema.Fields)}, parquet.Field{Field: kind, Source: len(schema.Fields) + 1})
	}
	for position, field := range schema.Fields {
		field.Type.NotNull = field.Type.NotNull && !deleteMayOmit(schema, field.Name)
		fields = append(fields, parquet.Field{Field: field, Source: position})
	}
	return fields
}

// deleteMayOmit reports whether a -D may hold NULL in a column even if that is NOT NULL.
func deleteMayOmit(schema *snapshot.Schema, column string) bool {
	isKey := func(name string) bool { return slices.Contains(schema.PrimaryKeys, name) }
	crossPartition := slices.ContainsFunc(schema.PartitionKeys, func(name string) bool { return !isKey(name) })
	return len(schema.PrimaryKeys) > 0 && !crossPartition && !isKey(column) &&
		strings.EqualFold(cmp.Or(schema.Options["merge-engine"], "deduplicate"), "deduplicate") &&
		!slices.Contains(schema.Options.List("sequence.field"), column)
}

func (t *Target) parquetSchema(fields []parquet.Field) (*parquet.Schema, error) {
	options := t.Schema.Options
	for i := range fields {
		if err := t.configure(&fields[i]); err != nil {
			return nil, err
		}
	}
	version := cmp.Or(options["parquet.writer.version"], defaultWriterVersion)
	return parquet.NewSchema(fields, parquet.WriteOptions{
		GroupBytes:      int(options.Bytes("file.block-size", options.Bytes("parquet.block.size", 0))),
		PageBytes:       options.Int("parquet.page.size", 0),
		PageRows:        options.Int("parquet.page.row.count.limit", 0),
		DictionaryBytes: options.Int("parquet.dictionary.page.size", 0),
		Deltas:          strings.EqualFold(version, "v2") || strings.EqualFold(version, "PARQUET_2_0"),
	})
}

// configure applies the options that a column may override, as KEY#column.
func (t *Target) configure(field *parquet.Field) (err error) {
	options := t.Schema.Options
	option := func(key, fallback string) string { return cmp.Or(options[key+"#"+field.Name], options[key], fallback) }
	codec := option("parquet.compression", t.option("file.compression", "changelog-file.compression", "zstd"))
	level := options.Int("parquet.compression.codec.zstd.level", options.Int("file.compression.zstd-level", 1))
	if field.Compression, err = parquet.ParseCompression(codec, level); err != nil {
		return fmt.Errorf("%w; set file.compression to one that Parquet has, such as zstd", err)
	}
	field.NoDictionary = strings.EqualFold(option("parquet.enable.dictionary", ""), "false")
	if strings.EqualFold(option("parquet.bloom.filter.enabled", ""), "true") {
		field.BloomRate, _ = strconv.ParseFloat(option("parquet.bloom.filter.fpp", "0.01"), 64)
		if valid := field.BloomRate > 0 && field.BloomRate < 1; !valid {
			return fmt.Errorf("parquet.bloom.filter.fpp of the column %q must lie between 0 and 1", field.Name)
		}
	}
	return nil
}

func typesOf(fields []types.Field, positions []int) []types.Type {
	list := make([]types.Type, len(positions))
	for i, position := range positions {
		list[i] = fields[position].Type
	}
	return list
}
