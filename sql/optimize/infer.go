package optimize

import (
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// fact is what is known of the values of one column.
type fact struct {
	domain predicate.Domain
	others []*expr.Expr // Safe conditions that no domain expresses.
}

// inference carries what is known of one side of a join key to the scans on the other side.
type inference struct {
	*optimizer
	facts   map[scanField]*fact
	carried map[[2]scanField]bool
	wanted  map[expr.ColumnID]predicate.Domain // Of the columns of shared results' readers.
}

func (o *optimizer) inferPredicates() {
	in := inference{o, map[scanField]*fact{}, map[[2]scanField]bool{}, map[expr.ColumnID]predicate.Domain{}}
	// The keys are provisional: ordering the joins needs their whole conditions.
	each(o.query.Root, func(join *plan.Join) { join.Keys = o.keysOf(join) })
	each(o.query.Root, func(join *plan.Join) {
		for _, key := range traced(join.Keys) {
			left, right := plainColumn(key.Left), plainColumn(key.Right)
			if key.NullSafe || left == 0 || right == 0 {
				continue
			}
			if !join.Kind.KeepsRight() {
				in.carry(join, o.origins(join.Left, left), left, o.targets(join.Right, right, false))
			}
			if !join.Kind.KeepsLeft() {
				in.carry(join, o.origins(join.Right, right), right, o.targets(join.Left, left, false))
			}
		}
	})
	in.narrowSharedResults(o.query.Root)
	each(o.query.Root, func(join *plan.Join) { join.Keys = nil })
}

func (in inference) carry(join *plan.Join, origins reached, column expr.ColumnID, targets reached) {
	var on *fact
	if join.Kind != plan.Inner {
		// An outer join holds on to its conditions about the side that it keeps.
		on = in.factIn(in.conditionsOf(join.Condition), column)
	}
	for _, reader := range targets.readers {
		for _, origin := range origins.fields {
			in.narrowReader(reader, in.factOf(origin).domain)
		}
	}
	for _, target := range targets.fields {
		if on != nil {
			target.learn(on)
		}
		for _, origin := range origins.fields {
			if pair := [2]scanField{origin, target}; !in.carried[pair] {
				in.carried[pair] = true
				target.learn(in.factOf(origin))
			}
		}
	}
}

func (in inference) factOf(origin scanField) *fact {
	if in.facts[origin] == nil {
		known := in.factIn(origin.inexact, origin.node.Read[origin.field].ID)
		known.domain = origin.node.Pruning.DomainOf(origin.field)
		in.facts[origin] = known
	}
	return in.facts[origin]
}

func (in inference) factIn(conditions []*condition, column expr.ColumnID) *fact {
	known := &fact{}
	var parts []predicate.Predicate
	for _, c := range conditions {
		if !c.safe() || len(c.columns) != 1 || c.columns[0] != column {
			continue
		}
		part, exact := expr.ToPredicate(in.env, c.expr, func(expr.ColumnID) int { return 0 })
		if parts = append(parts, part); !exact {
			known.others = append(known.others, c.expr)
		}
	}
	known.domain = predicate.And(parts...).DomainOf(0)
	return known
}

// learn takes from a fact what lets the scan read less. The join enforces it anyway.
func (f scanField) learn(known *fact) {
	f.inferred = append(f.inferred, predicate.In(f.field, known.domain))
	column := f.node.Read[f.field]
	if !f.partitionColumns.has(column.ID) {
		return
	}
	for _, e := range known.others {
		fits := true
		e = e.Replace(func(part *expr.Expr) *expr.Expr {
			if part.Op != expr.ColumnOp {
				return nil
			}
			// An expression is made for its column's type, and can tell apart floats that are equal.
			fits = part.Type.Equal(column.Type) && !part.Type.IsFloat() || part.Type.IsString() && column.Type.IsString()
			return column.Ref()
		})
		if fits {
			f.node.PartitionFilters = append(f.node.PartitionFilters, e)
		}
	}
}
