package optimize

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// repeats finds the aggregates that a statement has more than once.
type repeats struct {
	*optimizer
	numbers map[string]int    // Of each shape.
	shapes  map[plan.Node]int // Zero for a node that is like no other.
	groups  map[string]*repeated
	found   []*repeated // Each after those inside it.
}

// repeated is aggregates that can be computed as one.
type repeated struct{ places []*plan.Node }

// shareRepeatedAggregates makes a shared result of the subqueries that group the same rows in the same way.
func (o *optimizer) shareRepeatedAggregates() {
	aggregates, lastID := 0, 0
	each(o.query.Root, func(*plan.Aggregate) { aggregates++ })
	if aggregates < 2 {
		return
	}
	each(o.query.Root, func(n *plan.Shared) { lastID = max(lastID, n.ID) })
	r := &repeats{optimizer: o, numbers: map[string]int{}, shapes: map[plan.Node]int{}, groups: map[string]*repeated{}}
	// A new result goes right before the first part of the statement that reads it.
	type addition struct {
		before *plan.Node
		group  *repeated
	}
	var additions []addition
	for place := &o.query.Root; place != nil; {
		part, next := place, (*plan.Node)(nil)
		if shared, ok := (*place).(*plan.Shared); ok {
			part, next = &shared.Source, &shared.Body
		}
		r.found = nil
		r.search(part, false)
		for _, group := range r.found {
			additions = append(additions, addition{place, group})
		}
		place = next
	}
	additions = slices.DeleteFunc(additions, func(a addition) bool { return len(a.group.places) < 2 })
	results := make([]*plan.Shared, len(additions))
	for i, a := range additions {
		results[i] = o.share(a.group, lastID+1+i)
	}
	for i, a := range slices.Backward(additions) {
		results[i].Body, *a.before = *a.before, results[i]
	}
}

// search is told by correlated whether a join above asks for only some keys. A shared result would compute them all.
func (r *repeats) search(place *plan.Node, correlated bool) {
	node := *place
	var group *repeated
	if n, ok := node.(*plan.Aggregate); ok && r.shapeOf(n) != 0 && (len(n.Keys) == 0 || !correlated) {
		// Without keys there is one row, so different calls might as well be computed together.
		key := fmt.Sprint("input ", r.shapeOf(n.Input))
		if len(n.Keys) > 0 {
			key = fmt.Sprint(r.shapeOf(n))
		}
		if earlier := r.groups[key]; earlier != nil {
			earlier.places = append(earlier.places, place)
			return
		}
		group = &repeated{[]*plan.Node{place}}
		r.groups[key] = group
	}
	join, _ := node.(*plan.Join)
	for i, input := range node.Inputs() {
		r.search(input, correlated || i == 1 && join != nil && join.Kind != plan.Inner && len(join.Condition.Conjuncts()) > 0)
	}
	if group != nil {
		r.found = append(r.found, group)
	}
}

// shapeOf returns the same number for nodes that produce the same rows, column by column.
func (r *repeats) shapeOf(node plan.Node) int {
	shape, known := r.shapes[node]
	if known {
		return shape
	}
	if text := r.describe(node); text != "" {
		if shape = r.numbers[text]; shape == 0 {
			shape = len(r.numbers) + 1
			r.numbers[text] = shape
		}
	}
	r.shapes[node] = shape
	return shape
}

// describe returns nothing for a node that is never shared.
func (r *repeats) describe(node plan.Node) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%T", node)
	switch n := node.(type) {
	case *plan.Scan:
		fmt.Fprint(&text, n.Table.Index, len(n.Read))
	case *plan.SharedScan:
		for _, column := range n.Read {
			fmt.Fprint(&text, n.ID, column.From.ID, ",")
		}
	case *plan.Join:
		fmt.Fprint(&text, n.Kind, n.Hint, n.In != nil)
	case *plan.Aggregate:
		for _, call := range n.Calls {
			if len(call.OrderBy) > 0 {
				return ""
			}
			fmt.Fprint(&text, call.Function, call.Distinct, len(call.Args), ",")
		}
	case *plan.Filter, *plan.Project, *plan.Union:
	default:
		return ""
	}
	var places []plan.Computed
	for _, input := range node.Inputs() {
		if r.shapeOf(*input) == 0 {
			return ""
		}
		fmt.Fprint(&text, " ", r.shapeOf(*input))
		eachProduced(*input, func(c *plan.Column) {
			places = append(places, plan.Computed{Column: *c, Expr: expr.Column(-1-expr.ColumnID(len(places)), "", c.Type)})
		})
	}
	byPlace := r.substituting(places)
	for _, e := range plan.Expressions(node) {
		if e.Volatile() || !r.spend(e.Size()) {
			return ""
		}
		text.WriteString(";" + byPlace.in(e).Key())
	}
	if !r.spend(len(places)) {
		return ""
	}
	return text.String()
}

// share puts a reader in each place, and returns the result that they read, without its body.
func (o *optimizer) share(g *repeated, id int) *plan.Shared {
	first := (*g.places[0]).(*plan.Aggregate)
	source := &plan.Aggregate{Input: first.Input}
	for _, key := range first.Keys {
		source.Keys = append(source.Keys, plan.Computed{Column: o.newColumn(key.Name, key.Type), Expr: key.Expr})
	}
	shared := &plan.Shared{ID: id, Name: fmt.Sprint("subquery ", id), Source: source}
	inputs, calls := first.Input.Columns(), map[string]plan.Column{}
	for _, place := range g.places {
		n := (*place).(*plan.Aggregate)
		reader := &plan.SharedScan{ID: id, Name: shared.Name}
		for i, key := range n.Keys {
			reader.Read = append(reader.Read, plan.Renamed{Column: key.Column, From: source.Keys[i].Column})
		}
		own := passingAll(inputs)
		for i, column := range n.Input.Columns() {
			own[i].Column = column
		}
		overFirst := o.substituting(own)
		plan.EachExpression(n, func(e **expr.Expr) { *e = overFirst.in(*e) })
		for _, call := range n.Calls {
			key, column := call.Spell((*expr.Expr).Key), call.Column
			if _, known := calls[key]; !known {
				call.Column = o.newColumn(call.Name, call.Type)
				source.Calls, calls[key] = append(source.Calls, call), call.Column
			}
			reader.Read = append(reader.Read, plan.Renamed{Column: column, From: calls[key]})
		}
		*place = reader
	}
	return shared
}
