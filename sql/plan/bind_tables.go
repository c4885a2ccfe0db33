package plan

import (
	"cmp"
	"errors"

	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/sql/syntax"
)

// TableError says which of the tables given to [Context.Open] could not be opened.
type TableError struct {
	Index int
	Err   error
}

// Error implements error.
func (e *TableError) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *TableError) Unwrap() error { return e.Err }

// storedTable is an opened table or view.
type storedTable struct {
	Table
	database string
}

// openTables decides what each name in a FROM means, and opens the tables and views, and those that the views read.
func (b *binder) openTables(query *syntax.Select) error {
	if b.stored == nil {
		b.stored, b.named = map[*syntax.Table]storedTable{}, map[*syntax.Table]*definition{}
		b.definitions = map[*syntax.NamedQuery]*definition{}
	}
	f := tableFinder{binder: b, database: b.Env.Database, byName: map[syntax.TableName]*wanted{}}
	f.query(query, visibleQueries{})
	for depth := 0; f.err == nil && len(f.unopened) > 0; depth++ {
		f.open(depth)
	}
	if f.err != nil {
		return f.err
	}
	for _, table := range f.all {
		for _, use := range table.uses {
			b.stored[use], b.named[use] = storedTable{table.Table, table.name.Database}, table.view
		}
		if table.view != nil {
			table.view.uses = len(table.uses)
		}
	}
	return nil
}

// wanted is a table or a view, and the places that name it.
type wanted struct {
	Table
	name   syntax.TableName
	uses   []*syntax.Table
	within *wanted // The view that names it first; nil for the statement.
	view   *definition
}

// tableFinder walks a statement, and the WITH queries and views that it uses, once each.
type tableFinder struct {
	*binder
	database      string
	within        *wanted
	byName        map[syntax.TableName]*wanted
	all, unopened []*wanted
	nesting       int
	err           error
}

// fail keeps the first error. One in the text of a view is reported where the statement names that view.
func (f *tableFinder) fail(err error) {
	for view := f.within; view != nil; view = view.within {
		err = inView(view.uses[0].Position, view.Name, err)
	}
	f.err = cmp.Or(f.err, err)
}

func (f *tableFinder) open(depth int) {
	round := f.unopened
	f.unopened = nil
	names := make([]syntax.TableName, len(round))
	for i, table := range round {
		names[i] = table.name
	}
	tables, err := f.Open(names)
	if failed, ok := errors.AsType[*TableError](err); ok {
		f.within = round[failed.Index].within
		f.fail(round[failed.Index].uses[0].Errorf("%w", failed.Err))
		return
	} else if f.err = err; err != nil {
		return
	}
	for i, table := range round {
		if table.Table = tables[i]; table.View != nil && f.err == nil {
			f.expand(table, depth)
		}
	}
}

func (f *tableFinder) expand(view *wanted, depth int) {
	f.within, f.database = view, view.View.Database
	statement, err := syntax.Parse(view.View.Text)
	query, ok := statement.(*syntax.Select)
	switch {
	case depth >= MaxViewDepth:
		f.fail(errViewsTooDeep)
	case err != nil:
		f.fail(err)
	case !ok || syntax.CountParameters(view.View.Text) > 0:
		f.fail(errors.New("its text is not a query without parameters"))
	default:
		view.view = &definition{name: view.Name, query: query, view: view.View}
		f.query(query, visibleQueries{})
	}
}

func tooDeep(query *syntax.Select) error {
	return query.Errorf("WITH queries and views are nested deeper than the limit of %d levels", syntax.MaxDepth)
}

func (f *tableFinder) query(query *syntax.Select, visible visibleQueries) {
	if f.nesting++; f.nesting > syntax.MaxDepth {
		f.fail(tooDeep(query))
	}
	if f.err == nil {
		visible = f.with(query.With, visible)
		f.relation(query.From, visible)
		f.exprs(query.Exprs(), visible)
	}
	f.nesting--
}

func (f *tableFinder) exprs(list []syntax.Expr, visible visibleQueries) {
	for _, e := range list {
		syntax.Subqueries(e, func(query *syntax.Select) { f.query(query, visible) })
	}
}

func (f *tableFinder) with(queries []*syntax.NamedQuery, outer visibleQueries) visibleQueries {
	if queries == nil {
		return outer
	}
	clause := &withClause{queries: queries, byName: map[string]int{}, outer: outer}
	for i, named := range queries {
		if _, taken := clause.byName[named.Name.Text]; taken {
			f.fail(named.Name.Errorf("WITH defines %q twice", named.Name.Text))
		}
		if clause.byName[named.Name.Text] = i; f.definitions[named] == nil {
			f.definitions[named] = &definition{name: named.Name.Text, query: named.Query, columns: named.Columns}
		}
	}
	return visibleQueries{clause, len(queries)}
}

func (f *tableFinder) relation(relation syntax.Relation, visible visibleQueries) {
	switch r := relation.(type) {
	case *syntax.Table:
		f.table(r, visible)
	case *syntax.Join:
		f.relation(r.Left, visible)
		f.relation(r.Right, visible)
		f.exprs([]syntax.Expr{r.On}, visible)
	case *syntax.Lateral:
		f.relation(r.Input, visible)
		f.exprs(r.Call.Args, visible)
	case *syntax.Derived:
		f.query(r.Query, visible)
	case *syntax.Compound:
		f.query(r.First, visible)
		for _, step := range r.Steps {
			f.query(step.Query, visible)
		}
	case *syntax.Values:
		for _, row := range r.Rows {
			f.exprs(row.Values, visible)
		}
	}
}

func (f *tableFinder) table(table *syntax.Table, visible visibleQueries) {
	name := table.Name
	if named, itsVisible := visible.find(name.Name); named != nil && name.Database == "" {
		f.named[table] = f.definitions[named]
		if f.definitions[named].uses++; f.definitions[named].uses == 1 {
			f.query(named.Query, itsVisible)
		}
		if err := checkPlainUse(table, "a WITH query"); err != nil {
			f.fail(err)
		}
		return
	}
	name.Catalog, name.Database = "", cmp.Or(name.Database, f.database)
	switch catalog := table.Name.Catalog; {
	case catalog != "" && catalog != f.Catalog:
		f.fail(table.Errorf("unknown catalog %q%s", catalog, suggest.Hint(catalog, []string{f.Catalog})))
	case name.Database == "":
		f.fail(table.Errorf("no database is selected for table %q: write database.%s, or run USE database first%s",
			name.Name, name.Name, suggest.Hint(name.Name, visible.names())))
	case len(f.all) >= MaxScans:
		f.fail(tooManyScans(table.Position))
	}
	if f.byName[name] == nil {
		f.byName[name] = &wanted{name: name, within: f.within}
		f.all, f.unopened = append(f.all, f.byName[name]), append(f.unopened, f.byName[name])
	}
	f.byName[name].uses = append(f.byName[name].uses, table)
}
