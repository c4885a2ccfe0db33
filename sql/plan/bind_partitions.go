package plan

import (
	"github.com/tarnlake/tarn/internal/doris"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/syntax"
)

// inPartitions keeps the rows of some RANGE or LIST partitions. It goes by value, since other engines mix them in a file.
func (b *binder) inPartitions(scan *Scan, names []syntax.Name) (Node, error) {
	if names == nil {
		return scan, nil
	}
	partitioning, err := doris.PartitioningOf(scan.Table.Schema)
	if err != nil {
		return nil, names[0].Errorf("%w", err)
	} else if partitioning == nil {
		return nil, names[0].Errorf("table %s has no RANGE or LIST partitions; use WHERE", scan.Table.Name)
	}
	parts, seen := make([]*expr.Expr, 0, len(names)), map[int]bool{}
	for _, name := range names {
		position := partitioning.Find(name.Text)
		if position < 0 {
			var known []string
			for _, partition := range partitioning.Partitions {
				known = append(known, partition.Name)
			}
			return nil, name.Errorf("table %s has no partition %q%s", scan.Table.Name, name.Text, suggest.Hint(name.Text, known))
		} else if seen[position] {
			continue
		}
		part, err := b.fromPredicate(scan, partitioning.Predicate(position))
		if err == nil {
			err = b.spend(name.Position, part.Size())
		}
		if err != nil {
			return nil, err
		}
		parts, seen[position] = append(parts, part), true
	}
	return &Filter{Input: scan, Condition: expr.Or(parts...)}, nil
}

func (b *binder) fromPredicate(scan *Scan, p predicate.Predicate) (_ *expr.Expr, err error) {
	if p.Op == predicate.InOp {
		return b.fromDomain(scan.Read[p.Column].Ref(), p.Domain)
	}
	parts := make([]*expr.Expr, len(p.Children))
	for i, child := range p.Children {
		if parts[i], err = b.fromPredicate(scan, child); err != nil {
			return nil, err
		}
	}
	if p.Op == predicate.AndOp {
		return expr.And(parts...), nil
	}
	return expr.Or(parts...), nil
}

func (b *binder) fromDomain(column *expr.Expr, d predicate.Domain) (_ *expr.Expr, err error) {
	call := func(name string, values ...types.Value) *expr.Expr {
		args := []*expr.Expr{column}
		for _, value := range values {
			args = append(args, expr.Literal(value, column.Type))
		}
		e, failure := expr.Call(b.Env, name, args...)
		if failure != nil {
			e, err = column, failure
		}
		return e
	}
	// The edge after a type's greatest number is not of that type, so a positive one is given by its predecessor.
	compare := func(operator, toPredecessor string, edge types.Value) *expr.Expr {
		if edge.Class == types.IntClass && edge.Int.Cmp(types.Wide(0)) > 0 {
			return call(toPredecessor, types.WideValue(edge.Int.Sub(types.Wide(1))))
		}
		return call(operator, edge)
	}
	var parts []*expr.Expr
	if d.Null {
		parts = append(parts, call("is_null"))
	}
	if d.Lowest && len(d.Edges) == 0 {
		notNull, failure := expr.Call(b.Env, "not", call("is_null"))
		if failure != nil {
			return nil, failure
		}
		parts = append(parts, notNull)
	}
	edges := d.Edges
	if d.Lowest && len(edges) > 0 {
		parts, edges = append(parts, compare("<", "<=", edges[0])), edges[1:]
	}
	for i := 0; i < len(edges); i += 2 {
		interval := compare(">=", ">", edges[i])
		if i+1 < len(edges) {
			interval = expr.And(interval, compare("<", "<=", edges[i+1]))
		}
		parts = append(parts, interval)
	}
	return expr.Or(parts...), err
}
