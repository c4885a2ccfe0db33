package plan

import "github.com/tarnlake/tarn/sql/syntax"

// bindFrom binds a FROM or a part of one. relation is nil if there is no FROM.
func (b *binder) bindFrom(relation syntax.Relation) (Node, *scope, error) {
	switch r := relation.(type) {
	case *syntax.Join:
		return b.bindJoin(r)
	case *syntax.Lateral:
		return b.bindLateral(r)
	case *syntax.Table:
		return b.bindTable(r)
	case *syntax.Derived:
		return (&source{Position: r.Position, name: r.Alias}).over(b.bindRenamed(r.Query, r.Columns))
	case *syntax.Compound:
		return new(source).over(b.bindCompound(r))
	case *syntax.Values:
		return new(source).over(b.bindValues(r.Rows))
	default:
		return &Single{}, emptyScope(), nil
	}
}

func emptyScope() *scope { return &scope{columns: newNamespace(nil)} }

func (b *binder) bindTable(written *syntax.Table) (Node, *scope, error) {
	if b.scans++; b.scans > MaxScans {
		return nil, nil, tooManyScans(written.Position)
	}
	table := b.stored[written]
	from := &source{Position: written.Position, database: table.database, name: written.Name.Name}
	if written.Alias != "" {
		from.database, from.name, from.original = "", written.Alias, written.Name.Name
	}
	if named := b.named[written]; named != nil {
		return from.over(b.bindUse(written, named))
	}
	scan := b.scanAll(table.Table)
	scan.Alias = from.name
	node, err := b.inPartitions(scan, written.Partitions)
	if err != nil {
		return nil, nil, err
	}
	offered := from.offer(scan.Columns())
	for _, column := range from.columns.all[len(scan.Read)-table.Hidden:] {
		column.hidden = true
	}
	return node, offered, b.spend(written.Position, len(scan.Read))
}

func tooManyScans(at syntax.Position) error {
	return at.Errorf("the statement reads more than the limit of %d tables, views and WITH queries", MaxScans)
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
		bindings[i] = &binding{name: column.Name, value: column.Ref()}
	}
	s.columns = newNamespace(bindings)
	return &scope{sources: []*source{s}, columns: s.columns}
}

// over makes s the source of a query's columns.
func (s *source) over(node Node, columns []Column, err error) (Node, *scope, error) {
	if err != nil {
		return nil, nil, err
	}
	return node, s.offer(columns), nil
}

// bindRenamed binds a query, and gives its columns the names, if there are any.
func (b *binder) bindRenamed(query *syntax.Select, names []syntax.Name) (Node, []Column, error) {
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
	return node, columns, nil
}
