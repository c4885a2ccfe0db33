package ddl

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/tabledef"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/syntax"
)

// Alter makes a statement's changes to a draft, in order.
func Alter(draft *tabledef.Draft, changes []syntax.TableChange, zone *time.Location) error {
	e := editor{draft, zone}
	for _, change := range changes {
		if err := e.apply(change); err != nil {
			return at(change.Pos(), err)
		}
	}
	return nil
}

// OptionsOf returns the options that changes set or reset.
func OptionsOf(changes []syntax.TableChange) (options []syntax.Option) {
	for _, change := range changes {
		if set, ok := change.(*syntax.SetOptions); ok {
			options = append(options, set.Options...)
		}
	}
	return options
}

func (e editor) apply(change syntax.TableChange) error {
	switch change := change.(type) {
	case *syntax.AddColumn:
		return e.addColumn(change)
	case *syntax.ModifyColumn:
		return e.modifyColumn(change)
	case *syntax.DropColumn:
		if change.IfExists && !e.hasColumn(change.Names) {
			return nil
		}
		return e.DropColumn(change.Names)
	case *syntax.SetOptions:
		return e.alterOptions(change)
	case *syntax.SetComment:
		e.setComment(change.Text)
	case *syntax.AddPartition:
		p, err := Partitioning(e.Schema)
		if err != nil {
			return err
		}
		return e.addPartitions(p, []syntax.Partition{change.Partition})
	case *syntax.RenamePartition:
		return e.renamePartition(change)
	case *syntax.MentionPartition:
		return e.mentionPartition(change)
	}
	return nil
}

func (e editor) alterOptions(change *syntax.SetOptions) error {
	options := slices.Clone(change.Options)
	// Flink and Spark change the table's comment as if it were an option.
	if i := slices.IndexFunc(options, func(option syntax.Option) bool { return option.Key == "comment" }); i >= 0 {
		e.setComment(options[i].Value)
		options = slices.Delete(options, i, i+1)
	}
	if !change.Reset {
		return e.setOptions(options)
	}
	for _, option := range options {
		if err := e.resetOption(option); err != nil {
			return at(option.Position, err)
		}
	}
	return nil
}

func (e editor) hasColumn(path tabledef.Path) bool {
	_, err := e.Field(path)
	return err == nil
}

func (e editor) aggregatesRows() bool {
	return len(e.PrimaryKeys) > 0 && strings.EqualFold(e.Options["merge-engine"], "aggregation")
}

func (e editor) addColumn(add *syntax.AddColumn) error {
	column, topLevel := add.Column, len(add.Names) == 1
	switch {
	case add.IfNotExists && e.hasColumn(add.Names):
		return nil
	case column.Default != nil && (column.Default.Now || column.Default.Kind != syntax.NullLiteral) && e.Latest != nil:
		return column.Default.Errorf("the rows so far would read NULL, not the default; add the column, then ALTER COLUMN ... SET DEFAULT, and UPDATE them")
	case column.Aggregate != nil && !e.aggregatesRows():
		return column.Aggregate.Errorf("an aggregate needs a table with AGGREGATE KEY")
	}
	if err := e.AddColumn(add.Names, e.typeOf(column)); err != nil {
		return err
	}
	field, err := e.Field(add.Names)
	if err == nil {
		err = e.describe(field, column, topLevel)
	}
	if err == nil && topLevel && isDoris(e.Schema) && e.aggregatesRows() && !e.isAggregated(field.Name) {
		err = needsAggregate(field.Name)
	}
	if err == nil && add.Place != nil {
		err = e.MoveColumn(add.Names, add.Place.After)
	}
	return err
}

func (e editor) modifyColumn(m *syntax.ModifyColumn) error {
	column, topLevel := m.Column, len(m.Names) == 1
	if column.Type.Kind != types.Null {
		column.Name = syntax.Name{Position: m.Position, Text: m.Names[len(m.Names)-1]}
		if err := e.WidenColumn(m.Names, e.typeOf(column)); err != nil {
			return err
		}
	}
	field, err := e.Field(m.Names)
	if err != nil && column.Type.Kind != types.Null {
		return nil // It was an array's element or a map's value, which has only a type.
	} else if err != nil {
		return err
	}
	function := e.Options[tabledef.FunctionOption(field.Name)]
	if err := e.describe(field, column, topLevel); err != nil {
		return at(m.Position, err)
	}
	if e.Options[tabledef.FunctionOption(field.Name)] != function {
		return fmt.Errorf("the aggregate of the column %q cannot be changed", field.Name)
	}
	// A key stays NOT NULL even if its new definition does not say so.
	restatesKey := topLevel && column.Type.Kind != types.Null && slices.Contains(e.PrimaryKeys, field.Name)
	if m.NotNull != nil && !restatesKey {
		err = e.SetNotNull(m.Names, *m.NotNull)
	}
	if m.Place != nil && err == nil {
		err = e.MoveColumn(m.Names, m.Place.After)
	}
	if m.NewName != "" && err == nil {
		err = e.RenameColumn(m.Names, m.NewName)
	}
	return err
}

func (e editor) mentionPartition(mention *syntax.MentionPartition) error {
	if len(e.PartitionKeys) == 0 {
		return errors.New("the table has no PARTITIONED BY columns")
	}
	names := make([]syntax.Name, len(mention.Values))
	for i, value := range mention.Values {
		names[i] = value.Name
	}
	columns, err := e.resolve(names)
	if err == nil && !slices.Equal(slices.Sorted(slices.Values(columns)), slices.Sorted(slices.Values(e.PartitionKeys))) {
		return fmt.Errorf("a partition needs a value for each of its keys (%s)", strings.Join(e.PartitionKeys, ", "))
	}
	if len(e.Notices) == 0 {
		e.Noticef("nothing needs adding: a partition appears with its first row")
	}
	return err
}
