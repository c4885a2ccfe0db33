package write

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/doris"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/sorter"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/tabledef"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lsm/engine"
	"github.com/tarnlake/tarn/snapshot"
)

// shape is what a schema and a job say about each row. Goroutines share it.
//
// Inside a writer, a row has three columns after the schema's: its kind, its place and its group.
type shape struct {
	schema   *snapshot.Schema
	layout   *snapshot.Layout
	key      []int // Empty in an append table.
	engine   engine.Engine
	sortedBy []int
	order    []sorter.Key // Group, key, sequence fields or sortedBy, place.
	buckets  int          // -1 unless they are fixed.

	zone         *time.Location
	now          time.Time
	amended      []int // If not nil, the only fields with new values.
	defaultNulls bool
	kindField    int // Of rowkind.field, or -1.

	ranges  *doris.Locator // Nil without RANGE or LIST partitions.
	allowed []bool         // Of each of these.
	written []atomic.Bool
}

func (s *shape) kindColumn() int  { return len(s.schema.Fields) }
func (s *shape) placeColumn() int { return len(s.schema.Fields) + 1 }
func (s *shape) groupColumn() int { return len(s.schema.Fields) + 2 }

func (s *shape) keyed() bool   { return len(s.key) > 0 }
func (s *shape) dynamic() bool { return s.keyed() && s.buckets < 0 }

// unordered reports whether rows may reach their files in any order.
func (s *shape) unordered() bool { return !s.keyed() && s.buckets < 0 && len(s.sortedBy) == 0 }

func (s *shape) producer() string {
	if producer := strings.ToLower(s.schema.Options["changelog-producer"]); producer != "none" {
		return producer
	}
	return ""
}

func newShape(table storage.Path, schema *snapshot.Schema, job Job) (s *shape, err error) {
	s = &shape{
		schema: schema, layout: snapshot.NewLayout(table, schema), key: schema.TrimmedKey(), sortedBy: doris.SortKey(schema),
		buckets: schema.Options.Int("bucket", -1), defaultNulls: job.DefaultNulls, kindField: -1,
		zone: cmp.Or(job.Zone, time.Local), now: time.Now(),
	}
	if len(schema.PrimaryKeys) > 0 && !s.keyed() {
		return nil, errors.New("its primary key has only partition columns")
	}
	if s.keyed() {
		if s.engine, err = engine.Of(schema); err != nil {
			return nil, err
		}
		if _, err := s.newFolder(); err != nil {
			return nil, err
		}
	}
	if name := schema.Options["rowkind.field"]; name != "" {
		if s.kindField = schema.Position(name); s.kindField < 0 || !schema.Fields[s.kindField].Type.IsString() {
			return nil, fmt.Errorf("the option rowkind.field names %q, which is not a string column", name)
		}
	}
	_, err = s.newBucketer()
	if _, misnamed := partitionsWith(schema, job.Static); err != nil || misnamed != nil {
		return nil, errors.Join(err, misnamed)
	}
	return s, errors.Join(s.planOrder(), s.planRanges(job.Named))
}

func (s *shape) planOrder() error {
	descending := strings.EqualFold(s.schema.Options["sequence.field.sort-order"], "descending")
	s.order = []sorter.Key{{Column: s.groupColumn()}}
	for i, field := range slices.Concat(s.sortedBy, s.key, s.engine.Sequence) {
		if f := s.schema.Fields[field]; !f.Type.IsScalar() {
			return fmt.Errorf("rows cannot be ordered by the %s column %q", f.Type, f.Name)
		}
		s.order = append(s.order, sorter.Key{
			Column: field, NullsFirst: true, SignedZeros: s.keyed(), Descending: descending && s.keyed() && i >= len(s.key),
		})
	}
	s.order = append(s.order, sorter.Key{Column: s.placeColumn()})
	return nil
}

func (s *shape) planRanges(named []string) error {
	partitioning, err := doris.PartitioningOf(s.schema)
	if err != nil || partitioning == nil && len(named) == 0 {
		return err
	} else if partitioning == nil {
		return errors.New("it has no RANGE or LIST partitions; name a partition as in PARTITION (column = value)")
	}
	count := len(partitioning.Partitions)
	s.ranges, s.allowed, s.written = partitioning.NewLocator(s.schema), make([]bool, count), make([]atomic.Bool, count)
	if len(named) == 0 || named[0] == WrittenPartitions {
		vector.Fill(s.allowed, true)
		return nil
	}
	for _, name := range named {
		position := partitioning.Find(name)
		if position < 0 {
			return fmt.Errorf("it has no partition %q", name)
		}
		s.allowed[position] = true
		s.written[position].Store(true)
	}
	return nil
}

// writtenRanges accepts the rows of the RANGE or LIST partitions that are named, or have got rows.
func (s *shape) writtenRanges() predicate.Predicate {
	var parts []predicate.Predicate
	for i := range s.written {
		if s.written[i].Load() {
			parts = append(parts, s.ranges.Predicate(i))
		}
	}
	return predicate.Or(parts...)
}

// hashedFields returns the fields that choose a row's bucket.
func (s *shape) hashedFields() []int {
	if s.dynamic() {
		return s.key
	}
	return s.schema.BucketKey()
}

// newBucketer returns nil for a table without buckets.
func (s *shape) newBucketer() (*binaryrow.Bucketer, error) {
	if s.buckets < 0 && !s.keyed() {
		return nil, nil
	}
	function := strings.ToLower(s.schema.Options["bucket-function.type"])
	if function == "" || s.dynamic() {
		function = "default"
	}
	bucketer, ok := binaryrow.NewWritersBucketer(function, s.schema.Types(s.hashedFields()))
	if !ok || len(s.hashedFields()) == 0 {
		return nil, fmt.Errorf("the bucket function %q cannot take its bucket-key", function)
	}
	return bucketer, nil
}

func (s *shape) newFolder() (*engine.Folder, error) {
	return s.engine.NewFolder(allFields(s.schema))
}

func allFields(schema *snapshot.Schema) []int {
	fields := make([]int, len(schema.Fields))
	for i := range fields {
		fields[i] = i
	}
	return fields
}

// defaultOf returns a vector whose only row is the default of a field, or NULL.
func (s *shape) defaultOf(position int) (*vector.Vector, error) {
	field := s.schema.Fields[position]
	if t := field.Type; slices.Contains(s.schema.Options.List(doris.DefaultNowOption), field.Name) && (t.IsTimestamp() || t.Kind == types.Date) {
		now := types.Moment{Seconds: s.now.Unix(), Nanos: int64(s.now.Nanosecond())}.Truncate(t.Precision)
		if t.Kind != types.TimestampLTZ {
			now = (&types.Zone{Location: s.zone}).Wall(now)
		}
		return vector.FromValues(t, types.WideValue(now.As(t))).Freeze(), nil
	} else if field.Default == nil {
		return vector.FromValues(field.Type, types.Value{}).Freeze(), nil
	}
	value, ok := types.ParseValue(tabledef.DefaultText(*field.Default), field.Type, s.zone)
	if !ok {
		return nil, fmt.Errorf("the default %s of the column %q cannot be read as %s; give the column a value", *field.Default, field.Name, field.Type)
	}
	return vector.FromValues(field.Type, value).Freeze(), nil
}

// partitionsWith returns the test of partitions that have some values.
func partitionsWith(schema *snapshot.Schema, values map[string]types.Value) (func([]byte) bool, error) {
	for name := range values {
		if !slices.Contains(schema.PartitionKeys, name) {
			return nil, fmt.Errorf("%q is not a partition column", name)
		}
	}
	fields := schema.Types(schema.PartitionFields())
	return func(partition []byte) bool {
		for i, name := range schema.PartitionKeys {
			if want, given := values[name]; given {
				if value, err := binaryrow.Field(partition, i, fields[i]); err != nil || types.Compare(value, want) != 0 {
					return false
				}
			}
		}
		return true
	}, nil
}

func pick(columns []*vector.Vector, fields []int) []*vector.Vector {
	picked := make([]*vector.Vector, len(fields))
	for i, field := range fields {
		picked[i] = columns[field]
	}
	return picked
}
