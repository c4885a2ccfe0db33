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

// tracer follows a column down to the scans, taking in the columns that joins make equal to it.
type tracer struct {
	*optimizer
	// dropping is set to find where rows may be dropped, and not where values come from.
	dropping bool
	equal    columnSet
	found    []scanField
}

// origins returns fields that each hold every value of a column of node, apart from NULL.
func (o *optimizer) origins(node plan.Node, column expr.ColumnID) []scanField {
	return (&tracer{optimizer: o}).trace(node, column)
}

// targets returns the fields by which scans may drop rows, if only some values of a column of node count and NULL is
// not among them. Dropping any of those rows changes only rows of node that do not count.
func (o *optimizer) targets(node plan.Node, column expr.ColumnID) []scanField {
	return (&tracer{optimizer: o, dropping: true}).trace(node, column)
}

func (t *tracer) trace(node plan.Node, column expr.ColumnID) []scanField {
	if column != 0 {
		t.equal.add(column)
		t.visit(node, false)
	}
	return t.found
}

// visit is told by fragile whether an expression on the way down can fail.
func (t *tracer) visit(node plan.Node, fragile bool) {
	fragile = fragile || t.dropping && t.canFail(node)
	switch n := node.(type) {
	case *plan.Scan:
		for i := range n.Read {
			if t.equal.has(n.Read[i].ID) {
				t.found = append(t.found, scanField{t.scans[n.Files], n.Read[i].Field})
			}
		}
	case *plan.Filter:
		t.visit(n.Input, fragile)
	case *plan.Project:
		t.visitThrough(n.Outputs, n.Input, fragile)
	case *plan.Aggregate:
		t.visitThrough(n.Keys, n.Input, fragile)
	case *plan.Sort:
		if n.Top == 0 || !t.dropping {
			t.visit(n.Input, fragile)
		}
	case *plan.Limit:
		if !t.dropping {
			t.visit(n.Input, fragile)
		}
	case *plan.Join:
		t.visitJoin(n, fragile)
	}
}

func (t *tracer) visitThrough(outputs []plan.Computed, input plan.Node, fragile bool) {
	reached := false
	for i := range outputs {
		if !t.equal.has(outputs[i].ID) {
			continue
		}
		if column := plainColumn(outputs[i].Expr); column != 0 {
			t.equal.add(column)
			reached = true
		}
	}
	if reached {
		t.visit(input, fragile)
	}
}

func (t *tracer) visitJoin(n *plan.Join, fragile bool) {
	for _, key := range n.Keys {
		left, right := plainColumn(key.Left), plainColumn(key.Right)
		switch {
		case key.NullSafe || left == 0 || right == 0:
		case t.equal.has(left) && (t.dropping || !n.Kind.KeepsLeft()):
			t.equal.add(right)
		case t.equal.has(right) && (t.dropping || !n.Kind.KeepsRight()):
			t.equal.add(left)
		}
	}
	// A row that loses its partner is padded with NULLs. It does not count, but on its way up it could raise an error.
	if !fragile || !n.Kind.KeepsRight() {
		t.visit(n.Left, fragile)
	}
	if !fragile || !n.Kind.KeepsLeft() {
		t.visit(n.Right, fragile)
	}
}

func (o *optimizer) canFail(node plan.Node) bool {
	fails, known := o.fallible[node]
	if !known {
		if o.fallible == nil {
			o.fallible = map[plan.Node]bool{}
		}
		fails = slices.ContainsFunc(plan.Expressions(node), (*expr.Expr).CanFail)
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
