package plan

import (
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

// openTables decides what each name in a FROM means, and opens the stored tables.
func (b *binder) openTables(query *syntax.Select) error {
	finder := tableFinder{
		database: b.Env.Database,
		indexes:  map[syntax.TableName]int{},
		stored:   map[*syntax.Table]int{},
		named:    map[*syntax.Table]*syntax.NamedQuery{},
		clauses:  map[*syntax.Select]*withClause{},
	}
	if err := finder.query(query, visibleQueries{}, 1); err != nil {
		return err
	}
	b.named, b.stored = finder.named, map[*syntax.Table]Table{}
	if len(finder.names) == 0 {
		return nil
	}
	tables, err := b.Open(finder.names)
	if failed, ok := errors.AsType[*TableError](err); ok {
		return finder.positions[failed.Index].Errorf("%w", failed.Err)
	} else if err != nil {
		return err
	}
	for table, index := range finder.stored {
		b.stored[table] = tables[index]
	}
	return nil
}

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

// tableFinder walks a statement as if each use of a WITH query were written out, and holds that to the parser's limits.
type tableFinder struct {
	database  string
	names     []syntax.TableName
	positions []syntax.Position // Where each of names first stands.
	indexes   map[syntax.TableName]int
	stored    map[*syntax.Table]int
	named     map[*syntax.Table]*syntax.NamedQuery
	clauses   map[*syntax.Select]*withClause
	leaves    int
}

func (f *tableFinder) query(query *syntax.Select, visible visibleQueries, depth int) error {
	if depth > syntax.MaxDepth {
		return query.Errorf("WITH queries are nested deeper than the limit of %d levels", syntax.MaxDepth)
	}
	if query.With != nil {
		clause, err := f.with(query, visible)
		if err != nil {
			return err
		}
		visible = visibleQueries{clause, len(query.With)}
	}
	if query.From == nil {
		return f.countLeaf(query.Position)
	}
	return f.relation(query.From, visible, depth)
}

func (f *tableFinder) with(query *syntax.Select, outer visibleQueries) (*withClause, error) {
	if clause := f.clauses[query]; clause != nil {
		return clause, nil
	}
	clause := &withClause{queries: query.With, byName: map[string]int{}, outer: outer}
	for i, named := range query.With {
		if _, taken := clause.byName[named.Name.Text]; taken {
			return nil, named.Name.Errorf("WITH defines %q twice", named.Name.Text)
		}
		clause.byName[named.Name.Text] = i
	}
	f.clauses[query] = clause
	return clause, nil
}

func (f *tableFinder) relation(relation syntax.Relation, visible visibleQueries, depth int) error {
	switch r := relation.(type) {
	case *syntax.Join:
		if err := f.relation(r.Left, visible, depth); err != nil {
			return err
		}
		return f.relation(r.Right, visible, depth)
	case *syntax.Derived:
		return f.query(r.Query, visible, depth+1)
	default:
		return f.table(r.(*syntax.Table), visible, depth)
	}
}

func (f *tableFinder) table(table *syntax.Table, visible visibleQueries, depth int) error {
	name := table.Name
	if name.Database == "" {
		if named, itsVisible := visible.find(name.Name); named != nil {
			if name.Version != "" {
				return table.Errorf("%q is a WITH query, which has no versions", name.Name)
			}
			if table.Partitions != nil {
				return table.Errorf("%q is a WITH query, which has no partitions", name.Name)
			}
			f.named[table] = named
			return f.query(named.Query, itsVisible, depth+1)
		}
		if name.Database = f.database; name.Database == "" {
			return table.Errorf("no database is selected for table %q: write database.%s, or run USE database first%s",
				name.Name, name.Name, suggest.Hint(name.Name, visible.names()))
		}
	}
	if _, seen := f.indexes[name]; !seen {
		f.indexes[name] = len(f.names)
		f.names, f.positions = append(f.names, name), append(f.positions, table.Position)
	}
	f.stored[table] = f.indexes[name]
	return f.countLeaf(table.Position)
}

func (f *tableFinder) countLeaf(at syntax.Position) error {
	if f.leaves++; f.leaves > syntax.MaxTables {
		return at.Errorf("the statement joins more than the limit of %d tables, counting each use of a WITH query", syntax.MaxTables)
	}
	return nil
}
