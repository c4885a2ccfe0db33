package plan

import "slices"

func columnsOf[T interface{ column() Column }](items []T) []Column {
	columns := make([]Column, len(items))
	for i, item := range items {
		columns[i] = item.column()
	}
	return columns
}

func (c Column) column() Column { return c }

// Columns implements [Node].
func (n *Scan) Columns() []Column { return columnsOf(n.Read[:len(n.Read)-n.Hidden]) }

// Columns implements [Node].
func (*Single) Columns() []Column { return nil }

// Columns implements [Node].
func (n *Filter) Columns() []Column { return n.Input.Columns() }

// Columns implements [Node].
func (n *Project) Columns() []Column { return columnsOf(n.Outputs) }

// Columns implements [Node].
func (n *Aggregate) Columns() []Column { return append(columnsOf(n.Keys), columnsOf(n.Calls)...) }

// Columns implements [Node].
func (n *Sort) Columns() []Column { return n.Input.Columns() }

// Columns implements [Node].
func (n *Limit) Columns() []Column { return n.Input.Columns() }

// Columns implements [Node].
func (n *Fetch) Columns() []Column { return slices.Concat(n.Input.Columns(), columnsOf(n.Read)) }

// Columns implements [Node].
func (n *Join) Columns() []Column {
	if n.Output != nil {
		return n.Output
	}
	switch {
	case n.Kind == LeftMark:
		return slices.Concat(n.Left.Columns(), []Column{n.Mark})
	case !n.Kind.ShowsLeft():
		return n.Right.Columns()
	case !n.Kind.ShowsRight():
		return n.Left.Columns()
	}
	return slices.Concat(n.Left.Columns(), n.Right.Columns())
}

// Columns implements [Node].
func (n *Values) Columns() []Column { return n.Output }

// Columns implements [Node].
func (n *Union) Columns() []Column { return n.Output }

// Columns implements [Node].
func (n *Shared) Columns() []Column { return n.Body.Columns() }

// Columns implements [Node].
func (n *SharedScan) Columns() []Column { return columnsOf(n.Read) }

// Columns implements [Node].
func (n *GroupingSets) Columns() []Column {
	return slices.Concat(columnsOf(n.Keys), columnsOf(n.Calls), []Column{n.Set})
}

// Columns implements [Node].
func (n *Window) Columns() []Column { return slices.Concat(n.Input.Columns(), columnsOf(n.Calls)) }

// Columns implements [Node].
func (n *Explode) Columns() []Column {
	columns := slices.Concat(n.Input.Columns(), n.Elements)
	if n.Position.ID != 0 {
		columns = append(columns, n.Position)
	}
	return columns
}

// Inputs implements [Node].
func (*Scan) Inputs() []*Node { return nil }

// Inputs implements [Node].
func (*Single) Inputs() []*Node { return nil }

// Inputs implements [Node].
func (n *Filter) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements [Node].
func (n *Project) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements [Node].
func (n *Aggregate) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements [Node].
func (n *Sort) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements [Node].
func (n *Limit) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements [Node].
func (n *Fetch) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements [Node].
func (n *Join) Inputs() []*Node { return []*Node{&n.Left, &n.Right} }

// Inputs implements [Node].
func (*Values) Inputs() []*Node { return nil }

// Inputs implements [Node].
func (*SharedScan) Inputs() []*Node { return nil }

// Inputs implements [Node].
func (n *Shared) Inputs() []*Node { return []*Node{&n.Source, &n.Body} }

// Inputs implements [Node].
func (n *GroupingSets) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements [Node].
func (n *Window) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements [Node].
func (n *Explode) Inputs() []*Node { return []*Node{&n.Input} }

// Inputs implements [Node].
func (n *Union) Inputs() []*Node {
	inputs := make([]*Node, len(n.Branches))
	for i := range n.Branches {
		inputs[i] = &n.Branches[i].Input
	}
	return inputs
}
