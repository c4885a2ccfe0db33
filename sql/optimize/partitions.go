package optimize

import (
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/function"
)

// absorbIntoPartitions tests per partition what c implies about partition columns, and reports whether that enforces c.
func (o *optimizer) absorbIntoPartitions(s *tableScan, c *condition) bool {
	if !slices.ContainsFunc(c.columns, s.partitionColumns.has) {
		return false
	}
	onPartitions := func(c *condition) bool { return s.partitionColumns.hasAll(c.columns) }
	if e := o.implied(c.expr, onPartitions); e != nil {
		s.node.PartitionFilters = append(s.node.PartitionFilters, e)
	}
	return !c.expr.CanFail() && onPartitions(c)
}

// partitionTest returns nil if there is nothing to test.
func (s *tableScan) partitionTest(env *function.Env) (func([]types.Value) (bool, error), error) {
	if len(s.node.PartitionFilters) == 0 {
		return nil, nil
	}
	var layout []expr.ColumnID
	var columnTypes []types.Type
	for _, field := range s.table.Schema().PartitionFields() {
		layout, columnTypes = append(layout, s.node.Read[field].ID), append(columnTypes, s.node.Read[field].Type)
	}
	safe, err := expr.CompileFilter(env, s.partitionFilters(false), layout)
	if err != nil {
		return nil, err
	}
	fallible, err := expr.CompileFilter(env, s.partitionFilters(true), layout)
	if err != nil {
		return nil, err
	}
	return func(values []types.Value) (bool, error) {
		row := &vector.Batch{Len: 1, Columns: make([]*vector.Vector, len(values))}
		for i, value := range values {
			row.Columns[i] = vector.FromValues(columnTypes[i], value)
		}
		if passed, err := safe.Select(row); err != nil || len(passed) == 0 {
			return false, err
		}
		// These are among the scan's filters too, which raise the error if a row gets that far.
		passed, err := fallible.Select(row)
		return err != nil || len(passed) > 0, nil
	}, nil
}

func (s *tableScan) partitionFilters(canFail bool) *expr.Expr {
	return expr.And(slices.DeleteFunc(slices.Clone(s.node.PartitionFilters), func(e *expr.Expr) bool { return e.CanFail() != canFail })...)
}
