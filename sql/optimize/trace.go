package optimize

import (
	"slices"

	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// traced returns the keys of a join or sort that are followed to their scans, each of which takes a walk of the plan.
func traced[K any](keys []K) []K { return keys[:min(len(keys), 32)] }

// scanField is a field of one of the statement's scans.
type scanField struct {
	*tableScan
	field int
}

// reached is where a column was followed to.
type reached struct {
	fields  []scanField
	readers []expr.ColumnID // Columns of the readers of shared results.
}

// tracer follows a column down to the scans, taking in the columns that joins make equal to it.
type tracer struct {
	*optimizer
	// dropping is set to find where rows may be dropped, and not where values come from.
	dropping bool
	found    reached
}

// trail is the columns that are equal in the rows that count.
type trail struct {
	columns []expr.ColumnID
	// fragile says that a row which gains a NULL must not come up: it could count, or raise an error on its way.
	fragile bool
}

func (t trail) has(id expr.ColumnID) bool { return slices.Contains(t.columns, id) }

func (t trail) with(id expr.ColumnID) trail {
	if id != 0 && !t.has(id) {
		t.columns = append(slices.Clip(t.columns), id)
	}
	return t
}

// through returns the trail among the columns that outputs repeat.
func (t trail) through(outputs []plan.Computed) trail {
	below := trail{fragile: t.fragile}
	for i := range outputs {
		if t.has(outputs[i].ID) {
			below = below.with(plainColumn(outputs[i].Expr))
		}
	}
	return below
}

// origins returns fields that each hold every value of a column of node, apart from NULL.
func (o *optimizer) origins(node plan.Node, column expr.ColumnID) reached {
	t := &tracer{optimizer: o}
	t.visit(node, trail{}.with(column))
	return t.found
}

// targets returns the fields by which scans may drop rows, if only some values of a column of node count.
// Dropping any of those rows changes only rows of node that do not count.
func (o *optimizer) targets(node plan.Node, column expr.ColumnID, nullCounts bool) reached {
	t := &tracer{optimizer: o, dropping: true}
	t.visit(node, trail{fragile: nullCounts}.with(column))
	return t.found
}

func (t *tracer) visit(node plan.Node, equal trail) {
	if len(equal.columns) == 0 {
		return
	}
	equal.fragile = equal.fragile || t.dropping && t.mayRaise(node)
	switch n := node.(type) {
	case *plan.Scan:
		for i := range n.Read {
			if equal.has(n.Read[i].ID) && n.Read[i].Type.IsScalar() {
				t.found.fields = append(t.found.fields, scanField{t.scans[n.Files], n.Read[i].Field})
			}
		}
	case *plan.SharedScan:
		for _, column := range n.Read {
			if equal.has(column.ID) {
				t.found.readers = append(t.found.readers, column.ID)
			}
		}
	case *plan.Filter:
		t.visit(n.Input, equal)
	case *plan.Explode:
		t.visit(n.Input, equal)
	case *plan.Project:
		t.visit(n.Input, equal.through(n.Outputs))
	case *plan.Aggregate:
		t.visit(n.Input, equal.through(n.Keys))
	case *plan.Join:
		t.visitJoin(n, equal)
	default:
		if t.dropping {
			t.visitDropping(node, equal)
		} else if _, isUnion := node.(*plan.Union); !isUnion && len(node.Inputs()) == 1 {
			t.visitOrigins(node, equal)
		}
	}
}

func (t *tracer) visitOrigins(node plan.Node, equal trail) {
	if sets, ok := node.(*plan.GroupingSets); ok {
		equal = equal.through(sets.Keys)
	}
	t.visit(*node.Inputs()[0], equal)
}

func (t *tracer) visitDropping(node plan.Node, equal trail) {
	switch n := node.(type) {
	case *plan.Sort:
		if n.Top == 0 {
			t.visit(n.Input, equal)
		}
	case *plan.Window:
		t.visit(n.Input, equal.through(passingAll(n.Partition)))
	case *plan.Union:
		for _, branch := range n.Branches {
			t.visit(branch.Input, equal.through(takenFrom(n, branch)))
		}
	case *plan.GroupingSets:
		// The sets without a key have NULL there, and their totals change.
		var keys []plan.Computed
		for i, key := range n.Keys {
			if !equal.fragile || !slices.ContainsFunc(n.Sets, func(set []int) bool { return !slices.Contains(set, i) }) {
				keys = append(keys, key)
			}
		}
		t.visit(n.Input, equal.through(keys))
	}
}

func (t *tracer) visitJoin(n *plan.Join, equal trail) {
	for _, key := range traced(n.Keys) {
		left, right := plainColumn(key.Left), plainColumn(key.Right)
		switch {
		case key.NullSafe || left == 0 || right == 0:
		case equal.has(left) && t.crosses(equal, n.Kind.KeepsLeft(), n.Kind.KeepsRight()):
			equal = equal.with(right)
		case equal.has(right) && t.crosses(equal, n.Kind.KeepsRight(), n.Kind.KeepsLeft()):
			equal = equal.with(left)
		}
	}
	// A row that loses its partner is padded with NULLs, or passes an anti join.
	if !equal.fragile || !n.Kind.KeepsRight() {
		t.visit(n.Left, equal)
	}
	if !equal.fragile || !n.Kind.KeepsLeft() {
		t.visit(n.Right, equal)
	}
}

// crosses reports whether a trail goes on from one side of a join key to the other.
func (t *tracer) crosses(equal trail, keepsOwn, keepsOther bool) bool {
	if t.dropping {
		return !equal.fragile || !keepsOther
	}
	return !keepsOwn
}

// mayRaise reports whether a node can fail on some row.
func (o *optimizer) mayRaise(node plan.Node) bool {
	fails, known := o.fallible[node]
	if !known {
		join, isJoin := node.(*plan.Join)
		fails = isJoin && join.Kind == plan.LeftSingle || slices.ContainsFunc(plan.Expressions(node), o.canFail)
		o.fallible[node] = fails
	}
	return fails
}

// sourceField returns the field of [plan.Source] that a column of node repeats, or -1.
// With viaKeys, a field that an inner join makes equal to the column will do.
func sourceField(node plan.Node, column expr.ColumnID, viaKeys bool) int {
	for column != 0 {
		switch n := node.(type) {
		case *plan.Scan:
			if i := slices.IndexFunc(n.Read, func(c plan.ScanColumn) bool { return c.ID == column }); i >= 0 {
				return n.Read[i].Field
			}
			return -1
		case *plan.Project:
			column = copiedFrom(n.Outputs, column)
		case *plan.Join:
			for _, key := range n.Keys {
				if viaKeys && n.Kind == plan.Inner && plainColumn(key.Right) == column && plainColumn(key.Left) != 0 {
					column = plainColumn(key.Left)
				}
			}
		}
		node = *node.Inputs()[0]
	}
	return -1
}
