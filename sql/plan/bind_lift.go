package plan

import (
	"slices"

	"github.com/tarnlake/tarn/sql/aggregate"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/syntax"
)

// stage says what an operator's output still offers of the expressions over its input.
//
// A query's expressions are first bound over its FROM, and then lifted above its grouping. Lifting follows the text,
// not the bound tree: the constructors may have rewritten a tree so that a group's key is no longer a part of it.
type stage struct {
	*binder
	meanings map[syntax.Expr]*expr.Expr
	missing  string // The message about a name that is not offered; empty if the input's columns pass through.

	subqueries *subqueries
	nullsKeys  bool // Whether even a constant key can become NULL, as in a ROLLUP.
	offered    map[expr.ColumnID]bool

	identical map[*expr.Expr]*expr.Expr
	equal     map[string]*expr.Expr
	keySizes  map[int]bool // Spares most parts the cost of a key.
}

func (q *selectBinder) newStage(missing string) *stage {
	return &stage{
		binder: q.binder, meanings: q.meanings, missing: missing, subqueries: q.subqueries, offered: map[expr.ColumnID]bool{},
		identical: map[*expr.Expr]*expr.Expr{}, equal: map[string]*expr.Expr{}, keySizes: map[int]bool{},
	}
}

// offer notes that above holds the value of below, and of any expression equal to it.
func (s *stage) offer(below, above *expr.Expr) {
	s.identical[below], s.equal[below.Key()], s.keySizes[s.size(below)] = above, above, true
	s.offered[above.Column] = true
}

// find returns what holds the value of below, or nil.
func (s *stage) find(below *expr.Expr) *expr.Expr {
	if above := s.identical[below]; above != nil || !s.keySizes[s.size(below)] {
		return above
	}
	return s.equal[below.Key()]
}

// lift rewrites an expression that was bound below the operator to read only what the operator offers.
func (s *stage) lift(e syntax.Expr) (*expr.Expr, error) {
	below := s.meanings[e]
	if below == nil {
		return s.build(e, s.lift)
	}
	switch e := e.(type) {
	case *syntax.Column:
		return s.liftWhole(e.Position, e.Name, below)
	case *syntax.Subquery:
		return s.liftSubquery(e, below)
	case *syntax.Call:
		if e.Over != nil || isGrouping(e.Name) || aggregate.IsAggregate(e.Name) {
			return s.liftWhole(e.Position, below.Name, below)
		}
	}
	if above := s.findUnlessConstant(below); above != nil {
		return above, nil
	}
	return s.build(e, s.lift)
}

// liftWhole lifts a value that has no parts to try in its place.
func (s *stage) liftWhole(at syntax.Position, name string, below *expr.Expr) (*expr.Expr, error) {
	if above := s.findUnlessConstant(below); above != nil {
		return above, nil
	}
	if s.missing == "" {
		return below, nil
	}
	above := below.Replace(s.findPart)
	if slices.ContainsFunc(above.Columns(), s.lacks) {
		return nil, at.Errorf("%q %s", name, s.missing)
	}
	return above, nil
}

func (s *stage) findPart(below *expr.Expr) *expr.Expr {
	if below.Op == expr.LiteralOp {
		return below
	}
	if above := s.find(below); above != nil && !below.Volatile() {
		return above
	}
	return nil
}

func (s *stage) lacks(id expr.ColumnID) bool { return !s.offered[id] && !s.isOuter(id) }

// liftSubquery makes a subquery read what the operator offers, so that it can be joined above it.
func (s *stage) liftSubquery(e *syntax.Subquery, below *expr.Expr) (_ *expr.Expr, err error) {
	if above := s.find(below); above != nil {
		return above, nil
	}
	var a *apply
	if results := below.Columns(); len(results) > 0 {
		a = s.subqueries.waiting[results[0]]
	}
	if a == nil || s.missing == "" {
		return s.liftWhole(e.Position, below.Name, below)
	}
	if a.operands, err = bindFunc(s.lift).all(operandsOf(e)...); err != nil {
		return nil, err
	}
	eachNode(a.query, func(node Node) { replaceIn(node, s.findPart) })
	for _, column := range freeColumns(a.query) {
		if s.lacks(column.ID) {
			return nil, e.Errorf("%q, which this subquery reads, %s", column.Name, s.missing)
		}
	}
	s.offer(below, below)
	s.offered[a.result.ID] = true
	return below, nil
}

// findUnlessConstant leaves a literal as it is, because some functions need to see one.
func (s *stage) findUnlessConstant(below *expr.Expr) *expr.Expr {
	if below.Op == expr.LiteralOp && (!s.nullsKeys || s.identical[below] == nil) {
		return below
	}
	return s.find(below)
}
