package plan

import (
	"maps"
	"slices"

	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/syntax"
)

var (
	joinKinds = [...]JoinKind{
		syntax.InnerJoin: Inner, syntax.LeftJoin: LeftOuter, syntax.RightJoin: RightOuter, syntax.FullJoin: FullOuter,
		syntax.LeftSemiJoin: LeftSemi, syntax.RightSemiJoin: RightSemi, syntax.LeftAntiJoin: LeftAnti, syntax.RightAntiJoin: RightAnti,
	}
	joinHints = [...]Strategy{syntax.NoHint: AnyStrategy, syntax.BroadcastHint: Broadcast, syntax.ShuffleHint: Shuffle}
)

func (b *binder) bindJoin(written *syntax.Join) (Node, *scope, error) {
	leftNode, left, err := b.bindFrom(written.Left)
	if err != nil {
		return nil, nil, err
	}
	rightNode, right, err := b.bindFrom(written.Right)
	if err != nil {
		return nil, nil, err
	}
	if err := checkDistinctNames(left.sources, right.sources); err != nil {
		return nil, nil, err
	}
	join := &Join{Kind: joinKinds[written.Kind], Hint: joinHints[written.Hint], Left: leftNode, Right: rightNode}
	both, err := b.joinScopes(join, written, left, right)
	if err != nil {
		return nil, nil, err
	}
	node, err := b.bindOn(join, written.On, both)
	switch {
	case !join.Kind.ShowsLeft():
		return node, right, err
	case !join.Kind.ShowsRight():
		return node, left, err
	}
	return node, both, err
}

// joinScopes returns what both sides offer together. For USING and NATURAL it sets the join's condition.
func (b *binder) joinScopes(join *Join, written *syntax.Join, left, right *scope) (_ *scope, err error) {
	if err := b.countJoin(written.Position); err != nil {
		return nil, err
	}
	using := written.Using
	if written.Natural {
		for _, l := range left.columns.all {
			if r := right.columns.find(l.name); r.binding != nil && !l.hidden && !r.hidden {
				using = append(using, syntax.Name{Position: written.Position, Text: l.name})
			}
		}
	}
	columns := slices.Concat(left.columns.all, right.columns.all)
	if using != nil {
		if columns, err = b.bindUsing(join, using, left.columns, right.columns); err != nil {
			return nil, err
		}
	}
	const columnsPerTerm = 16 // Only pointers are copied.
	both := &scope{sources: slices.Concat(left.sources, right.sources), columns: newNamespace(columns)}
	return both, b.spend(written.Position, 1+len(columns)/columnsPerTerm)
}

func (b *binder) bindOn(join *Join, written syntax.Expr, both *scope) (Node, error) {
	if written == nil {
		return join, nil
	}
	on := b.clauseOver(both, "ON")
	condition, err := on.condition(written)
	switch {
	case err != nil:
		return nil, err
	case len(on.subqueries.waiting) > 0 && join.Kind == Inner:
		return on.subqueries.filter(join, condition), nil
	case b.attachToSides(join, on.subqueries):
		join.Condition = condition
		return join, nil
	case join.Kind == FullOuter:
		return nil, written.Pos().Errorf("a subquery that reads both sides of a FULL JOIN is not supported in its ON")
	}
	// What matches one row of the kept side is itself a correlated query.
	kept, other := join.Left, join.Right
	if join.Kind.KeepsRight() || !join.Kind.ShowsLeft() {
		kept, other = other, kept
	}
	a := &apply{at: written.Pos(), input: kept, query: on.subqueries.filter(other, condition), kind: existsApply}
	switch join.Kind {
	case LeftSemi, RightSemi:
		a.keep = keepTrue
	case LeftAnti, RightAnti:
		a.keep = keepFalse
	default:
		a.kind = outerJoinApply
	}
	return a, nil
}

// attachToSides joins each subquery to the side that it reads, unless one of them reads both.
func (b *binder) attachToSides(join *Join, all *subqueries) bool {
	if len(all.waiting) == 0 {
		return true
	}
	left, right := idsOf(join.Left.Columns()), idsOf(join.Right.Columns())
	var onLeft, onRight []*expr.Expr
	for _, id := range slices.Sorted(maps.Keys(all.waiting)) {
		a := all.waiting[id]
		read := freeColumns(a.query)
		for _, operand := range a.operands {
			read = append(read, columnsIn(operand)...)
		}
		switch {
		case !slices.ContainsFunc(read, right.has):
			left[id], onLeft = true, append(onLeft, a.result.Ref())
		case !slices.ContainsFunc(read, left.has):
			right[id], onRight = true, append(onRight, a.result.Ref())
		default:
			return false
		}
	}
	join.Left, join.Right = all.attach(join.Left, onLeft...), all.attach(join.Right, onRight...)
	return true
}

func checkDistinctNames(left, right []*source) error {
	for _, r := range right {
		for _, l := range left {
			otherDatabase := l.database != r.database && l.database != "" && r.database != ""
			if l.name == r.name && l.name != "" && !otherDatabase {
				return r.Errorf("the table name %q is used twice; give each an alias of its own", r.name)
			}
		}
	}
	return nil
}

// bindUsing sets the join's condition and returns its columns: those in USING once, and then the others.
func (b *binder) bindUsing(join *Join, using []syntax.Name, left, right *namespace) ([]*binding, error) {
	var (
		merged     []*binding
		equalities []*expr.Expr
		used       = map[*binding]bool{}
	)
	for _, name := range using {
		l, err := left.one(name, "on the left of the join")
		if err != nil {
			return nil, err
		}
		r, err := right.one(name, "on the right of the join")
		if err != nil {
			return nil, err
		}
		if used[l] {
			return nil, name.Errorf("USING lists %q twice", name.Text)
		}
		used[l], used[r] = true, true
		equality, err := b.call(name.Position, "=", l.value, r.value)
		if err != nil {
			return nil, err
		}
		column := l
		switch join.Kind {
		case RightOuter:
			column = r
		case FullOuter:
			column = &binding{name: l.name}
			if column.value, err = b.call(name.Position, "coalesce", l.value, r.value); err != nil {
				return nil, err
			}
		}
		merged, equalities = append(merged, column), append(equalities, equality)
	}
	join.Condition = expr.And(equalities...)
	return slices.Concat(merged, without(left.all, used), without(right.all, used)), nil
}
