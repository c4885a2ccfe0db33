// Package predicate describes which rows a scan wants, in a form that statistics and indexes can answer.
package predicate

import (
	"slices"
)

// Op is the kind of a predicate.
type Op uint8

// The kinds. There is no NOT: a negation is pushed into the domains, where NULL is explicit.
const (
	AndOp Op = iota
	OrOp
	InOp
)

// Predicate is a tree of ANDs and ORs over domains of columns. The zero Predicate accepts every row.
type Predicate struct {
	Op       Op
	Children []Predicate // Of AndOp and OrOp.
	Column   int         // Of InOp.
	Domain   Domain      // Of InOp.
}

// True accepts every row.
func True() Predicate { return Predicate{} }

// False accepts no row.
func False() Predicate { return Predicate{Op: OrOp} }

// IsTrue reports whether p is [True].
func (p Predicate) IsTrue() bool { return p.Op == AndOp && len(p.Children) == 0 }

// IsFalse reports whether p is [False].
func (p Predicate) IsFalse() bool { return p.Op == OrOp && len(p.Children) == 0 }

// In accepts the rows whose column is in domain.
func In(column int, domain Domain) Predicate {
	switch {
	case domain.IsEmpty():
		return False()
	case domain.IsEverything():
		return True()
	}
	return Predicate{Op: InOp, Column: column, Domain: domain}
}

// And accepts the rows that all parts accept. Domains of one column are merged.
func And(parts ...Predicate) Predicate { return connect(AndOp, Domain.Intersect, parts) }

// Or accepts the rows that any part accepts. Domains of one column are merged.
func Or(parts ...Predicate) Predicate { return connect(OrOp, Domain.Union, parts) }

func connect(op Op, merge func(a, b Domain) Domain, parts []Predicate) Predicate {
	var columns []int
	var children []Predicate
	domains := map[int][]Domain{}
	for _, part := range parts {
		for _, child := range part.operands(op) {
			if child.Op != InOp {
				children = append(children, child)
				continue
			}
			if domains[child.Column] == nil {
				columns = append(columns, child.Column)
			}
			domains[child.Column] = append(domains[child.Column], child.Domain)
		}
	}
	var leaves []Predicate
	for _, column := range columns {
		leaves = append(leaves, In(column, mergeAll(domains[column], merge)).operands(op)...)
	}
	children = append(leaves, children...)
	for _, child := range children {
		if len(children) == 1 || child.Op != InOp && len(child.Children) == 0 {
			return child
		}
	}
	return Predicate{Op: op, Children: children}
}

// mergeAll works by halves, so that a long chain of ORs is not quadratic.
func mergeAll(domains []Domain, merge func(a, b Domain) Domain) Domain {
	if len(domains) == 1 {
		return domains[0]
	}
	half := len(domains) / 2
	return merge(mergeAll(domains[:half], merge), mergeAll(domains[half:], merge))
}

func (p Predicate) operands(op Op) []Predicate {
	if p.Op == op {
		return p.Children
	}
	return []Predicate{p}
}

// Conjuncts returns the predicates that p is the AND of.
func (p Predicate) Conjuncts() []Predicate { return p.operands(AndOp) }

// Map returns p with each leaf replaced.
func (p Predicate) Map(replace func(column int, domain Domain) Predicate) Predicate {
	if p.Op == InOp {
		return replace(p.Column, p.Domain)
	}
	children := make([]Predicate, len(p.Children))
	for i, child := range p.Children {
		children[i] = child.Map(replace)
	}
	if p.Op == AndOp {
		return And(children...)
	}
	return Or(children...)
}

// Only returns what p implies about the given columns alone. It accepts at least the rows that p does.
func (p Predicate) Only(columns ...int) Predicate {
	return p.Map(func(column int, domain Domain) Predicate {
		if slices.Contains(columns, column) {
			return In(column, domain)
		}
		return True()
	})
}

// DomainOf returns the values that a column can have in an accepted row.
func (p Predicate) DomainOf(column int) Domain {
	switch only := p.Only(column); {
	case only.IsTrue():
		return Everything()
	default:
		return only.Domain
	}
}

// Columns returns the columns that p looks at, in order.
func (p Predicate) Columns() []int {
	if p.Op == InOp {
		return []int{p.Column}
	}
	var columns []int
	for _, child := range p.Children {
		columns = append(columns, child.Columns()...)
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}
