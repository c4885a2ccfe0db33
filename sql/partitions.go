package sql

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/doris"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/tabledef"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/lake/write"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/sql/ddl"
	"github.com/tarnlake/tarn/sql/syntax"
)

func (s *Session) showPartitions(ctx context.Context, show *syntax.ShowPartitions, result *Result) error {
	return s.onTable(show.Table, false, func(name catalog.Name) error {
		schema, _, err := catalog.Definition(ctx, s.catalog, name)
		if err != nil {
			return err
		}
		columns, rows, err := ddl.PartitionRows(name.Table, schema, s.variables.zone)
		if err != nil {
			return err
		} else if columns != nil && show.Values == nil {
			return s.list(result, textColumns(columns...), rows, nil)
		}
		_, found, err := s.livePartitions(ctx, name, show.Values, result)
		if err != nil {
			return err
		}
		return s.list(result, textColumns("partition"), oneColumn(found), nil)
	})
}

// livePartitions returns the values of a PARTITION clause, and in order, the names of the partitions with those that
// have files.
func (s *Session) livePartitions(ctx context.Context, name catalog.Name, clause []syntax.ColumnValue, result *Result) (map[string]types.Value, []string, error) {
	schema, latest, err := catalog.Definition(ctx, s.catalog, name)
	if err != nil {
		return nil, nil, err
	} else if len(schema.PartitionKeys) == 0 {
		return nil, nil, errors.New("the table has no PARTITIONED BY columns")
	}
	wanted, err := s.newStoring(schema, result).partitions(clause)
	if err != nil {
		return nil, nil, err
	} else if len(wanted.static) < len(clause) {
		return nil, nil, clause[0].Name.Errorf("each item of PARTITION needs a partition column and a value")
	}
	path, err := s.catalog.Locate(ctx, name.Database, name.Table)
	if err != nil {
		return nil, nil, err
	}
	listing, err := snapshot.Main(path).LiveFiles(ctx, latest, snapshot.Filter{})
	if err != nil {
		return nil, nil, err
	}
	tuples, err := partitionValues(schema, listing.Files)
	var names []string
	for _, tuple := range tuples {
		if text, ok := s.partitionName(schema, tuple, wanted.static); ok {
			names = append(names, text)
		}
	}
	return wanted.static, names, err
}

// partitionValues returns the distinct partitions of files, in order.
func partitionValues(schema *snapshot.Schema, files []*snapshot.Entry) (tuples [][]types.Value, err error) {
	seen, keyTypes := map[string]bool{}, schema.Types(schema.PartitionFields())
	for _, file := range files {
		if seen[string(file.Partition)] {
			continue
		}
		seen[string(file.Partition)] = true
		tuple := make([]types.Value, len(keyTypes))
		for i, t := range keyTypes {
			if tuple[i], err = binaryrow.Field(file.Partition, i, t); err != nil {
				return nil, err
			}
		}
		tuples = append(tuples, tuple)
	}
	slices.SortFunc(tuples, func(a, b []types.Value) int { return slices.CompareFunc(a, b, types.Compare) })
	return tuples, nil
}

// partitionName spells a partition as key=value/key=value, unless it lacks a wanted value.
func (s *Session) partitionName(schema *snapshot.Schema, tuple []types.Value, wanted map[string]types.Value) (string, bool) {
	pairs := make([]string, len(tuple))
	for i, key := range schema.PartitionKeys {
		if value, ok := wanted[key]; ok && types.Compare(value, tuple[i]) != 0 {
			return "", false
		}
		if pairs[i] = key + "=NULL"; !tuple[i].IsNull() {
			pairs[i] = key + "=" + string(types.AppendText(nil, tuple[i], schema.Fields[schema.Position(key)].Type, s.variables.zone))
		}
	}
	return strings.Join(pairs, "/"), true
}

func (s *Session) dropPartitions(ctx context.Context, name catalog.Name, drop *syntax.DropPartitions, result *Result) error {
	table, schema, err := s.writeTable(ctx, drop.Table.Name, result)
	if err != nil {
		return err
	}
	var doomed []map[string]types.Value
	for _, clause := range drop.Values {
		values, found, err := s.livePartitions(ctx, name, clause, result)
		if err != nil {
			return err
		} else if len(found) > 0 {
			doomed = append(doomed, values)
		} else if !drop.IfExists {
			return clause[0].Name.Errorf("the partition does not exist")
		}
	}
	if drop.Names != nil {
		err = s.dropNamed(ctx, name, table, schema, drop)
	}
	for i := 0; i < len(doomed) && err == nil; i++ {
		var outcome write.Result
		outcome, err = table.Truncate(ctx, doomed[i])
		result.notify(outcome.Notices...)
	}
	return err
}

// dropNamed removes the rows first, so that a failure never leaves rows that no partition holds. Then it removes the
// partitions, and last any rows that were inserted in between.
func (s *Session) dropNamed(ctx context.Context, name catalog.Name, table write.Table, schema *snapshot.Schema, drop *syntax.DropPartitions) error {
	p, err := ddl.Partitioning(schema)
	if err != nil {
		return err
	}
	var doomed []doris.Partition
	for _, partition := range drop.Names {
		if position, err := ddl.FindPartition(p, partition); err == nil {
			doomed = append(doomed, p.Partitions[position])
		} else if !drop.IfExists {
			return err
		}
	}
	if doomed == nil {
		return nil
	}
	if _, err := table.Purge(ctx, rowsOf(doomed, false)); err != nil {
		return err
	}
	_, err = catalog.Alter(ctx, s.catalog, name, s.commit, func(draft *tabledef.Draft) error {
		p, err := ddl.Partitioning(draft.Schema)
		if err == nil {
			p.Partitions = slices.DeleteFunc(p.Partitions, func(part doris.Partition) bool { return slices.ContainsFunc(doomed, part.SameValues) })
			draft.Options[doris.PartitionsOption] = p.Option(draft.Schema)
		}
		return err
	})
	if err == nil {
		_, err = table.Purge(context.WithoutCancel(ctx), rowsOf(doomed, true))
	}
	return err
}

// rowsOf accepts the rows of partitions that a table still has or, if gone is set, whose values no partition has now.
func rowsOf(partitions []doris.Partition, gone bool) func(*snapshot.Schema) (predicate.Predicate, error) {
	return func(schema *snapshot.Schema) (predicate.Predicate, error) {
		p, err := ddl.Partitioning(schema)
		if err != nil {
			return predicate.False(), err
		}
		var rows []predicate.Predicate
		for _, part := range partitions {
			if gone && p.Add(part) != nil {
				continue
			}
			if position := slices.IndexFunc(p.Partitions, part.SameValues); position >= 0 {
				rows = append(rows, p.Predicate(position))
			}
		}
		return predicate.Or(rows...), nil
	}
}
