package plan

import (
	"cmp"
	"slices"

	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/syntax"
)

// bindFrom binds a FROM or a part of one. relation is nil if there is no FROM.
func (b *binder) bindFrom(relation syntax.Relation) (Node, *scope, error) {
	switch r := relation.(type) {
	case *syntax.Join:
		return b.bindJoin(r)
	case *syntax.Derived:
		return b.bindDerived(r.Query, r.Columns, &source{Position: r.Position, name: r.Alias})
	case *syntax.Table:
		from := &source{Position: r.Position, name: r.Name.Name}
		if r.Alias != "" {
			from.name, from.original = r.Alias, r.Name.Name
		}
		if named := b.named[r]; named != nil {
			return b.bindDerived(named.Query, named.Columns, from)
		}
		if r.Alias == "" {
			from.database = cmp.Or(r.Name.Database, b.Env.Database)
		}
		scan := b.scanAll(b.stored[r])
		scan.Alias = from.name
		node, err := b.inPartitions(scan, r.Partitions)
		if err != nil {
			return nil, nil, err
		}
		return node, from.offer(scan.Columns()), b.spend(r.Position, len(scan.Read))
	default:
		return &Single{}, &scope{columns: newNamespace(nil)}, nil
	}
}

// scanAll drops NOT NULL, which an outer join above would make untrue.
func (b *binder) scanAll(table Table) *Scan {
	scan := &Scan{Table: table, Read: make([]ScanColumn, len(table.Fields))}
	for i, field := range table.Fields {
		scan.Read[i] = ScanColumn{Column: b.newColumn(field.Name, field.Type.Nullable()), Field: i}
	}
	return scan
}

// offer gives s its columns, and returns the scope that holds it alone.
func (s *source) offer(columns []Column) *scope {
	bindings := make([]*binding, len(columns))
	for i, column := range columns {
		column.Type = column.Type.Nullable()
		bindings[i] = &binding{column.Name, column.Ref()}
	}
	s.columns = newNamespace(bindings)
	return &scope{sources: []*source{s}, columns: s.columns}
}

func (b *binder) bindDerived(query *syntax.Select, names []syntax.Name, from *source) (Node, *scope, error) {
	node, columns, err := b.bindSelect(query)
	if err != nil {
		return nil, nil, err
	}
	if names != nil && len(names) != len(columns) {
		return nil, nil, names[0].Errorf("expected as many names as the query has columns, %d, found %d", len(columns), len(names))
	}
	for i, name := range names {
		columns[i].Name = name.Text
	}
	return node, from.offer(columns), nil
}

var (
	joinKinds = [...]JoinKind{syntax.InnerJoin: Inner, syntax.LeftJoin: LeftOuter, syntax.RightJoin: RightOuter, syntax.FullJoin: FullOuter}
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
	columns := slices.Concat(left.columns.all, right.columns.all)
	if written.Using != nil {
		if columns, err = b.bindUsing(join, written.Using, left.columns, right.columns); err != nil {
			return nil, nil, err
		}
	}
	both := &scope{sources: slices.Concat(left.sources, right.sources), columns: newNamespace(columns)}
	if written.On != nil {
		if join.Condition, err = b.clauseOver(both, "ON").condition(written.On); err != nil {
			return nil, nil, err
		}
	}
	return join, both, b.spend(written.Position, len(columns))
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
