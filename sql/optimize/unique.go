package optimize

import (
	"slices"

	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// uniquenessCost is what a step of the search for a proof takes from rewriteAllowance.
const uniquenessCost = 64

// uniqueFields returns fields in which no two rows of the table agree, or nil.
func (s *tableScan) uniqueFields() []int {
	schema := s.table.Schema()
	// Another branch that supplies partitions may have other keys.
	if len(schema.PrimaryKeys) == 0 || schema.Options["scan.fallback-branch"]+schema.Options["scan.primary-branch"] != "" {
		return nil
	}
	fields := slices.Concat(schema.TrimmedKey(), schema.PartitionFields())
	if slices.ContainsFunc(fields, func(field int) bool { return !comparesExactly(schema.Fields[field].Type) }) {
		return nil
	}
	return fields
}

// isPinned reports whether the scan's predicate leaves a field only one value.
func (s *tableScan) isPinned(field int) bool {
	domain := s.node.Pruning.DomainOf(field)
	_, few := domain.Points(1)
	return few && !domain.Null
}

func (o *optimizer) hasOneRowAtMost(node plan.Node) bool { return o.isUnique(node, &columnSet{}) }

// isUnique reports whether surely no two rows of a node agree in some columns, taking NULL as a value.
func (o *optimizer) isUnique(node plan.Node, columns *columnSet) bool {
	if !o.spend(uniquenessCost) {
		return false
	}
	switch n := node.(type) {
	case *plan.Single:
		return true
	case *plan.Values:
		return len(n.Rows) <= 1
	case *plan.Scan:
		s := o.scans[n.Files]
		key := s.uniqueFields()
		return key != nil && !slices.ContainsFunc(key, func(field int) bool { return !columns.has(n.Read[field].ID) && !s.isPinned(field) })
	case *plan.Aggregate:
		return !slices.ContainsFunc(n.Keys, func(key plan.Computed) bool { return !columns.has(key.ID) && key.Expr.Op != expr.LiteralOp })
	case *plan.Project:
		return o.isUnique(n.Input, repeatedBy(n.Outputs, columns))
	case *plan.SharedScan:
		return o.isUnique(o.shared[n.ID].node.Source, repeatedBy(renamings(n), columns))
	case *plan.Limit:
		return n.Count <= 1 || o.isUnique(n.Input, columns)
	case *plan.Filter, *plan.Sort, *plan.Window:
		return o.isUnique(*n.Inputs()[0], columns)
	case *plan.Join:
		return o.isUniqueJoin(n, columns)
	}
	return false
}

// repeatedBy returns the input columns that some of outputs repeat.
func repeatedBy(outputs []plan.Computed, some *columnSet) *columnSet {
	below := &columnSet{}
	for _, output := range outputs {
		if some.has(output.ID) {
			below.add(plainColumn(output.Expr))
		}
	}
	return below
}

func (o *optimizer) isUniqueJoin(n *plan.Join, columns *columnSet) bool {
	switch {
	case !n.Kind.ShowsLeft():
		return o.isUnique(n.Right, columns)
	case !n.Kind.ShowsRight(), n.Kind == plan.LeftSingle:
		return o.isUnique(n.Left, columns)
	}
	return !n.Kind.KeepsRight() && o.isUnique(n.Right, o.withKeys(n, n.Right, columns)) && o.isUnique(n.Left, columns) ||
		!n.Kind.KeepsLeft() && o.isUnique(n.Left, o.withKeys(n, n.Left, columns)) && o.isUnique(n.Right, columns)
}

// matchesOnce reports whether no row has more than one match in one side of a join.
func (o *optimizer) matchesOnce(n *plan.Join, side plan.Node) bool {
	return o.isUnique(side, o.withKeys(n, side, &columnSet{}))
}

// withKeys adds the columns of one side of a join that a row of the other fixes.
func (o *optimizer) withKeys(n *plan.Join, side plan.Node, columns *columnSet) *columnSet {
	columns = columns.clone()
	for _, key := range o.keysOf(n) {
		if side == n.Left {
			columns.add(plainColumn(key.Left))
		} else {
			columns.add(plainColumn(key.Right))
		}
	}
	return columns
}

// neverNull reports whether e is a column of node that its table declares NOT NULL, and that nothing pads.
func (o *optimizer) neverNull(node plan.Node, e *expr.Expr) bool {
	for column := plainColumn(e); column != 0; {
		switch n := node.(type) {
		case *plan.Scan:
			field := sourceField(n, column, false)
			return field >= 0 && n.Table.Fields[field].Type.NotNull
		case *plan.Project:
			column, node = copiedFrom(n.Outputs, column), n.Input
		case *plan.Aggregate:
			column, node = copiedFrom(n.Keys, column), n.Input
		case *plan.Filter, *plan.Sort, *plan.Limit, *plan.Window:
			node = *n.Inputs()[0]
		case *plan.Join:
			padded := n.Kind.KeepsRight()
			if node = n.Left; !producedBy(n.Left).has(column) {
				padded, node = n.Kind.KeepsLeft(), n.Right
			}
			if padded {
				return false
			}
		default:
			return false
		}
	}
	return false
}
