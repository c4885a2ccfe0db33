package optimize

import (
	"slices"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// sharedResult is what is known of a [plan.Shared] and its readers.
type sharedResult struct {
	node          *plan.Shared
	readers       []sharedReader
	countsRepeats bool // Some reader would notice a repeated row.
}

type sharedReader struct {
	node       *plan.SharedScan
	conditions []*condition // Those right above it.
}

func (o *optimizer) findSharedResults() {
	each(o.query.Root, func(n *plan.Shared) { o.shared[n.ID] = &sharedResult{node: n} })
}

func (o *optimizer) noteReader(n *plan.SharedScan, conditions []*condition) {
	result := o.shared[n.ID]
	result.readers = append(result.readers, sharedReader{n, conditions})
}

// wantedByReaders returns the conditions that every row meets which some reader keeps.
func (o *optimizer) wantedByReaders(n *plan.Shared) []*condition {
	var arms []*expr.Expr
	seen := map[string]bool{}
	for _, reader := range o.shared[n.ID].readers {
		columns := producedBy(reader.node)
		var own []*condition
		for _, c := range reader.conditions {
			own = append(own, o.impliedAbout(columns, c)...)
		}
		arm := conjunction(o.restate(own, renamings(reader.node)))
		if arm == nil {
			return nil
		}
		if key := arm.Key(); !seen[key] {
			arms, seen[key] = append(arms, arm), true
		}
	}
	if len(arms) == 0 {
		return nil
	}
	return o.conditionsOf(factorDisjunctions(expr.Or(arms...)))
}

// narrowReader notes that only some values of a reader's column count.
func (in inference) narrowReader(column expr.ColumnID, domain predicate.Domain) {
	if known, ok := in.wanted[column]; ok {
		domain = domain.Intersect(known)
	}
	in.wanted[column] = domain
}

// narrowSharedResults tells the scans of each shared result the values that count for any of its readers.
func (in inference) narrowSharedResults(root plan.Node) {
	n, ok := root.(*plan.Shared)
	if !ok {
		return
	}
	in.narrowSharedResults(n.Body)
	for _, column := range traced(n.Source.Columns()) {
		domain := in.wantedOf(n, column)
		if domain.IsEverything() {
			continue
		}
		targets := in.targets(n.Source, column.ID, true)
		for _, target := range targets.fields {
			target.learn(&fact{domain: domain})
		}
		for _, reader := range targets.readers {
			in.narrowReader(reader, domain)
		}
	}
}

// wantedOf leaves alone a column whose readers have all said their part in conditions of their own.
func (in inference) wantedOf(n *plan.Shared, column plan.Column) predicate.Domain {
	var all predicate.Domain
	inferred := false
	for _, reader := range in.shared[n.ID].readers {
		i := slices.IndexFunc(reader.node.Read, func(read plan.Renamed) bool { return read.From.ID == column.ID })
		if i < 0 || !comparesExactly(column.Type) {
			return predicate.Everything()
		}
		own := reader.node.Read[i].ID
		domain := in.factIn(reader.conditions, own).domain
		if wanted, ok := in.wanted[own]; ok {
			domain, inferred = domain.Intersect(wanted), true
		}
		all = all.Union(domain)
	}
	if !inferred {
		return predicate.Everything()
	}
	return all
}
