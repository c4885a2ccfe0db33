package storage

// WithOwner returns p with a mark that every path made from it keeps. owner must be comparable.
func (p Path) WithOwner(owner any) Path {
	p.owner = owner
	return p
}

// Owner returns the mark of [Path.WithOwner], or nil.
func (p Path) Owner() any { return p.owner }
