package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/sql/syntax"
)

// withClause indexes the queries of one WITH.
type withClause struct {
	queries []*syntax.NamedQuery
	byName  map[string]int
	outer   visibleQueries
}

// visibleQueries are the first count queries of a WITH, and those visible around it.
type visibleQueries struct {
	clause *withClause
	count  int
}

// find returns the query of that name, if any, and the queries that it can see in turn.
func (v visibleQueries) find(name string) (*syntax.NamedQuery, visibleQueries) {
	for ; v.clause != nil; v = v.clause.outer {
		if i, ok := v.clause.byName[name]; ok && i < v.count {
			return v.clause.queries[i], visibleQueries{v.clause, i}
		}
	}
	return nil, v
}

func (v visibleQueries) names() []string {
	var names []string
	for ; v.clause != nil; v = v.clause.outer {
		for _, query := range v.clause.queries[:v.count] {
			names = append(names, query.Name.Text)
		}
	}
	return names
}

// definition is a WITH query or a view.
type definition struct {
	name    string
	query   *syntax.Select
	columns []syntax.Name
	view    *View
	uses    int

	outer  *level // The query around the WITH.
	active bool   // Whether it is being bound.
	shared *Shared
	output []Column // Of shared.
}

// A view is written out at each use, where filters can reach its tables, until the statement has grown this large.
const (
	maxInlinedScans = 64
	maxInlinedTerms = 100_000
)

var errViewsTooDeep = fmt.Errorf("views are nested deeper than the limit of %d levels", MaxViewDepth)

// viewError is a fault in the text of a view.
type viewError struct{ error }

func (e viewError) Unwrap() error { return e.error }

// inView reports a fault where a view is used. Of a chain of views it names only the innermost.
func inView(at syntax.Position, name string, err error) error {
	if inner, ok := errors.AsType[viewError](err); ok {
		return at.Errorf("%w", inner)
	}
	return at.Errorf("%w", viewError{fmt.Errorf("in the view %s: %w", name, err)})
}

func checkPlainUse(use *syntax.Table, what string) error {
	if use.Name.Version != "" || use.Name.Travel != (syntax.Travel{}) {
		return use.Errorf("%q is %s, which has no versions", use.Name.Name, what)
	} else if use.Partitions != nil {
		return use.Errorf("%q is %s, which has no partitions", use.Name.Name, what)
	}
	return nil
}

// bindUse returns the rows of a definition. One that is used again is computed once, unless it reads a query around it.
func (b *binder) bindUse(use *syntax.Table, d *definition) (Node, []Column, error) {
	if err := checkPlainUse(use, "a view"); err != nil {
		return nil, nil, err
	}
	if d.shared == nil {
		inline := d.uses == 1 || d.view != nil && b.scans < maxInlinedScans && b.terms < maxInlinedTerms
		node, columns, err := b.bindDefinition(use.Position, d)
		if err != nil || inline || d.outer != nil && len(freeColumns(node)) > 0 {
			return node, columns, err
		}
		d.shared, d.output = b.share(d.name, b.decorrelate(node)), columns
	}
	columns := b.fresh(d.output)
	return d.shared.reader(d.output, columns), columns, b.spend(use.Position, len(columns))
}

func (b *binder) bindDefinition(at syntax.Position, d *definition) (Node, []Column, error) {
	defer func(outer *level) { b.outer = outer }(b.outer)
	if b.outer = d.outer; d.view == nil {
		return b.bindRenamed(d.query, d.columns)
	}
	if d.active {
		return nil, nil, at.Errorf("the view %s reads itself", d.name)
	} else if b.viewDepth >= MaxViewDepth {
		return nil, nil, at.Errorf("%w", errViewsTooDeep)
	}
	d.active, b.viewDepth = true, b.viewDepth+1
	node, columns, err := b.bindSelect(d.query)
	if d.active, b.viewDepth = false, b.viewDepth-1; err == nil {
		columns, err = d.view.present(columns)
	}
	if err != nil {
		return nil, nil, inView(at, d.name, err)
	}
	return node, columns, nil
}

// present returns the columns of a view, given those that its query has today.
func (v *View) present(columns []Column) ([]Column, error) {
	isNamed := func(column Column, name string) bool { return column.Name == name }
	if v.Selected != nil && !slices.EqualFunc(columns, v.Selected, isNamed) {
		byName := map[string][]Column{}
		for _, column := range columns {
			byName[column.Name] = append(byName[column.Name], column)
		}
		columns = nil
		for _, name := range v.Selected {
			if len(byName[name]) == 0 {
				return nil, fmt.Errorf("its query no longer has the column %q", name)
			}
			columns, byName[name] = append(columns, byName[name][0]), byName[name][1:]
		}
	}
	if v.Columns != nil && len(v.Columns) != len(columns) {
		return nil, fmt.Errorf("it names %d columns, but its query has %d", len(v.Columns), len(columns))
	}
	for i, name := range v.Columns {
		columns[i].Name = name
	}
	return columns, nil
}

// share makes a plan without subqueries or outer columns readable from several places.
func (b *binder) share(name string, source Node) *Shared {
	b.shared = append(b.shared, &Shared{ID: len(b.shared) + 1, Name: name, Source: source})
	return b.shared[len(b.shared)-1]
}

// reader returns a scan that gives columns of the source as others.
func (n *Shared) reader(from, as []Column) *SharedScan {
	scan := &SharedScan{ID: n.ID, Name: n.Name, Read: make([]Renamed, len(from))}
	for i := range from {
		scan.Read[i] = Renamed{as[i], from[i]}
	}
	return scan
}
