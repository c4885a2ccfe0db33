package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/sql/aggregate"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/syntax"
)

// windowSet holds the distinct window functions of one query.
type windowSet struct {
	named   map[string]*syntax.Window // By name in lower case, without a Base.
	uses    []windowUse
	byKey   map[string]Column
	results columnSet
}

// windowUse is a call as written. It is bound once for its type, and again above the grouping.
type windowUse struct {
	Column
	written *syntax.Call
	window  *syntax.Window
}

// boundWindow is a call with the window that it runs over.
type boundWindow struct {
	WindowCall
	partition []*expr.Expr
	order     []OrderTerm
}

func (s *windowSet) readBy(e *expr.Expr) bool { return s.results != nil && s.results.readBy(e) }

func (q *selectBinder) nameWindows() error {
	for _, named := range q.query.Windows {
		window, err := q.windows.complete(named.Window)
		name := strings.ToLower(named.Name.Text)
		switch {
		case err != nil:
			return err
		case q.windows.named[name] != nil:
			return named.Name.Errorf("WINDOW defines %q twice", named.Name.Text)
		case q.windows.named == nil:
			q.windows.named = map[string]*syntax.Window{}
		}
		q.windows.named[name] = window
	}
	return nil
}

// complete returns a window with the clauses of the one that it builds on.
func (s *windowSet) complete(w *syntax.Window) (*syntax.Window, error) {
	if w.Base.Text == "" {
		return w, nil
	}
	base := s.named[strings.ToLower(w.Base.Text)]
	switch {
	case base == nil:
		return nil, w.Base.Errorf("unknown window %q", w.Base.Text)
	case w.Partition != nil, w.OrderBy != nil && base.OrderBy != nil, w.Frame != nil && base.Frame != nil:
		return nil, w.Errorf("only an ORDER BY or a frame that it lacks can be added to the window %q", w.Base.Text)
	}
	whole := *base
	if w.OrderBy != nil {
		whole.OrderBy = w.OrderBy
	}
	if w.Frame != nil {
		whole.Frame = w.Frame
	}
	return &whole, nil
}

// window adds a window function to the query and returns a reference to its result.
func (c clause) window(e *syntax.Call) (*expr.Expr, error) {
	if err := c.checkWindow(e); err != nil {
		return nil, err
	}
	all := c.windows
	window, err := all.complete(e.Over)
	if err != nil {
		return nil, err
	}
	c.name, c.windows = "another window function", nil
	bound, err := c.bindWindow(e, window, func(part syntax.Expr) (*expr.Expr, error) {
		value, err := c.bind(part)
		if err == nil && all.readBy(value) {
			return nil, part.Pos().Errorf("a window function is not allowed in %s", c.name)
		}
		return value, err
	})
	if err != nil {
		return nil, err
	}
	key := bound.key()
	if all.byKey == nil {
		all.byKey, all.results = map[string]Column{}, columnSet{}
	}
	if _, seen := all.byKey[key]; !seen {
		column := c.newColumn(bound.Spell((*expr.Expr).String), bound.Type)
		all.byKey[key], all.results[column.ID], all.uses = column, true, append(all.uses, windowUse{column, e, window})
	}
	return all.byKey[key].Ref(), nil
}

func (c clause) checkWindow(e *syntax.Call) error {
	switch {
	case e.Over == nil:
		return e.Errorf("the window function %s needs OVER", e.Name)
	case c.windows == nil:
		return e.Errorf("a window function is not allowed in %s", c.name)
	case e.IgnoreNulls && !slices.Contains([]string{"first_value", "last_value", "nth_value", "lag", "lead"}, e.Name):
		return e.Errorf("%s does not take IGNORE NULLS", e.Name)
	case e.Distinct && aggregate.IsWindow(e.Name):
		return e.Errorf("%s does not take DISTINCT", e.Name)
	case e.OrderBy != nil:
		return e.Errorf("ORDER BY inside a call with OVER is not supported; order the window")
	}
	return nil
}

func (b *binder) bindWindow(e *syntax.Call, window *syntax.Window, part bindFunc) (w boundWindow, err error) {
	if w.AggregateCall, err = b.bindCall(e, part); err != nil {
		return w, err
	}
	if w.partition, err = part.all(window.Partition...); err != nil {
		return w, err
	}
	if w.order, err = orderTerms(window.OrderBy, part); err != nil {
		return w, err
	}
	w.IgnoreNulls = e.IgnoreNulls
	w.Frame, err = b.bindFrame(window.Frame, w.order)
	return w, err
}

// windowKey is equal for calls that one [Window] can compute.
func (w boundWindow) windowKey() string {
	return spellAll(w.partition, (*expr.Expr).Key) + " ORDER BY " + spellOrder(w.order, (*expr.Expr).Key)
}

func (w boundWindow) key() string {
	key := fmt.Sprint(w.Spell((*expr.Expr).Key), w.IgnoreNulls, w.Frame.Range, w.windowKey())
	for _, bound := range []Bound{w.Frame.Start, w.Frame.End} {
		if key += fmt.Sprint(" ", bound.Kind, bound.Rows); bound.Edge != nil {
			key += bound.Edge.Key()
		}
	}
	return key
}

// stackWindows adds a Window for each distinct partitioning and order.
func (q *selectBinder) stackWindows(above *stage) error {
	var groups [][]boundWindow
	positions := map[string]int{}
	for _, use := range q.windows.uses {
		bound, err := q.bindWindow(use.written, use.window, above.lift)
		if err != nil {
			return err
		}
		bound.Column = use.Column
		key := bound.windowKey()
		if _, seen := positions[key]; !seen {
			if err := q.countJoin(use.written.Position); err != nil {
				return err
			}
			positions[key], groups = len(groups), append(groups, nil)
		}
		groups[positions[key]] = append(groups[positions[key]], bound)
	}
	for _, group := range groups {
		if err := q.stackWindow(group); err != nil {
			return err
		}
	}
	return nil
}

func (q *selectBinder) stackWindow(calls []boundWindow) error {
	node, project := &Window{}, passThrough(q.root)
	passed, computes := len(project.Outputs), false
	columnOf := func(e *expr.Expr) Column {
		if q.subqueries.attachUnder(project, e); q.isInput(e) {
			return Column{e.Column, e.Name, e.Type}
		}
		computes = true
		return q.compute(project, e.String(), e)
	}
	for _, key := range calls[0].partition {
		if key.Op != expr.LiteralOp {
			node.Partition = append(node.Partition, columnOf(key))
		}
	}
	for _, term := range calls[0].order {
		node.Order = append(node.Order, SortKey{columnOf(term.Expr), term.Descending, term.NullsFirst})
	}
	for _, call := range calls {
		node.Calls = append(node.Calls, call.WindowCall)
	}
	if node.Input = project.Input; computes {
		node.Input = project
	}
	node.Input, q.root = q.subqueries.attach(node.Input, Expressions(node)...), node
	return q.spend(q.query.Position, passed)
}
