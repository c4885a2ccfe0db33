package optimize

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/function"
	"github.com/tarnlake/tarn/sql/plan"
)

// each visits the nodes of type T, parents first.
func each[T plan.Node](node plan.Node, visit func(T)) {
	if wanted, ok := node.(T); ok {
		visit(wanted)
	}
	for _, input := range node.Inputs() {
		each(*input, visit)
	}
}

// rewrite replaces each node by what change makes of it, children first.
func rewrite(place *plan.Node, change func(plan.Node) plan.Node) {
	for _, input := range (*place).Inputs() {
		rewrite(input, change)
	}
	*place = change(*place)
}

// columnSet is a set of columns. The zero value is empty.
type columnSet struct{ bits bitset.BitSet }

func (s *columnSet) add(ids ...expr.ColumnID) {
	for _, id := range ids {
		s.bits.Set(uint(id))
	}
}

func (s *columnSet) remove(id expr.ColumnID) { s.bits.Clear(uint(id)) }

func (s *columnSet) has(id expr.ColumnID) bool { return s.bits.Test(uint(id)) }

func (s *columnSet) isEmpty() bool { return s.bits.None() }

func (s *columnSet) meets(other *columnSet) bool {
	return s.bits.IntersectionCardinality(&other.bits) > 0
}

func (s *columnSet) clone() *columnSet { return &columnSet{*s.bits.Clone()} }

func (s *columnSet) hasAll(ids []expr.ColumnID) bool {
	return !slices.ContainsFunc(ids, func(id expr.ColumnID) bool { return !s.has(id) })
}

func (s *columnSet) addInputsOf(node plan.Node) {
	for _, e := range plan.Expressions(node) {
		s.add(e.Columns()...)
	}
}

// addSourcesOf adds what the outputs in s are computed from.
func (s *columnSet) addSourcesOf(outputs []plan.Computed) {
	for _, output := range outputs {
		if s.has(output.ID) {
			s.add(output.Expr.Columns()...)
		}
	}
}

// producedBy returns a node's columns, as long as no join has been pruned.
func producedBy(node plan.Node) *columnSet {
	columns := &columnSet{}
	eachProduced(node, func(c *plan.Column) { columns.add(c.ID) })
	return columns
}

// eachProduced spares the copies that Columns makes at each level of a tree of joins.
func eachProduced(node plan.Node, visit func(*plan.Column)) {
	switch n := node.(type) {
	case *plan.Filter:
		eachProduced(n.Input, visit)
	case *plan.Join:
		if n.Kind.ShowsLeft() {
			eachProduced(n.Left, visit)
		}
		if n.Kind.ShowsRight() {
			eachProduced(n.Right, visit)
		}
		if n.Kind == plan.LeftMark {
			visit(&n.Mark)
		}
	case *plan.Scan:
		for i := range n.Read {
			visit(&n.Read[i].Column)
		}
	default:
		columns := n.Columns()
		for i := range columns {
			visit(&columns[i])
		}
	}
}

// uncast strips the casts that change no value.
func uncast(e *expr.Expr) *expr.Expr {
	for e.Op == expr.CastOp && e.Args[0].Type.IsScalar() && function.CastChangesNothing(e.Args[0].Type, e.Type) {
		e = e.Args[0]
	}
	return e
}

// plainColumn returns the column whose values e has, or zero.
func plainColumn(e *expr.Expr) expr.ColumnID {
	if e = uncast(e); e.Op != expr.ColumnOp {
		return 0
	}
	return e.Column
}

// computes reports whether an output is more than a column of the input passed along.
func computes(output plan.Computed) bool {
	return output.Expr.Op != expr.ColumnOp || output.Expr.Column != output.ID
}

// copiedFrom returns the input column that one of outputs repeats, or zero.
func copiedFrom(outputs []plan.Computed, id expr.ColumnID) expr.ColumnID {
	for i := range outputs {
		if outputs[i].ID == id {
			return plainColumn(outputs[i].Expr)
		}
	}
	return 0
}

func passing(column plan.Column) plan.Computed {
	return plan.Computed{Column: column, Expr: column.Ref()}
}

func passingAll(columns []plan.Column) []plan.Computed {
	outputs := make([]plan.Computed, len(columns))
	for i, column := range columns {
		outputs[i] = passing(column)
	}
	return outputs
}

// extended returns a node's columns and some more.
func extended(node plan.Node, more ...plan.Computed) *plan.Project {
	project := &plan.Project{Input: node}
	eachProduced(node, func(c *plan.Column) { project.Outputs = append(project.Outputs, passing(*c)) })
	project.Outputs = append(project.Outputs, more...)
	return project
}

// comparesExactly reports whether equal values of a type are the same in every way, unlike the two zeros of a float.
func comparesExactly(t types.Type) bool { return t.IsScalar() && !t.IsFloat() }

func isVolatile(node plan.Node) bool {
	return slices.ContainsFunc(plan.Expressions(node), (*expr.Expr).Volatile)
}
