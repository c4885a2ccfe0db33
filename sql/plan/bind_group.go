package plan

import (
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/syntax"
)

// groupingCall is a call of grouping or grouping_id: a bit for each argument, set where the row's set lacks that key.
type groupingCall struct {
	Column
	written *syntax.Call
	args    []*expr.Expr
}

func isGrouping(name string) bool { return name == "grouping" || name == "grouping_id" }

func (c clause) grouping(e *syntax.Call) (*expr.Expr, error) {
	const mostBits = 63
	if c.calls == nil {
		return nil, e.Errorf("%s is not allowed in %s", e.Name, c.name)
	} else if len(e.Args) == 0 || len(e.Args) > mostBits || e.Distinct || e.OrderBy != nil {
		return nil, e.Errorf("%s takes from 1 to %d keys of the GROUP BY", e.Name, mostBits)
	}
	inside := c.inside()
	inside.twins = c.twins
	args, err := bindFunc(inside.bind).all(e.Args...)
	if err != nil {
		return nil, err
	}
	column, isNew := c.calls.columnFor("grouping "+spellAll(args, (*expr.Expr).Key), func() Column {
		return c.newColumn(e.Name+"("+spellAll(args, (*expr.Expr).String)+")", types.Of(types.BigInt))
	})
	if isNew {
		c.calls.groupings = append(c.calls.groupings, groupingCall{column, e, args})
	}
	return column.Ref(), nil
}

func (q *selectBinder) isGrouped() bool {
	return len(q.keys) > 0 || q.query.Sets != nil || q.calls.uses > 0
}

// group adds the grouping, if the query has one, and lifts the items above it.
func (q *selectBinder) group() (*stage, error) {
	if !q.isGrouped() {
		for _, item := range q.items {
			item.lifted = item.value
		}
		return q.newStage(""), nil
	}
	above := q.newStage("must be in GROUP BY or inside an aggregate function such as any_value")
	node := &Aggregate{Calls: q.calls.all}
	positions := map[expr.ColumnID]int{} // In node.Keys.
	for _, key := range q.keys {
		// Two random keys differ, however alike they look.
		if above.identical[key] != nil {
			continue
		} else if earlier := above.find(key); earlier != nil && !key.Volatile() {
			above.identical[key] = earlier
			continue
		}
		column := q.newColumn(key.String(), key.Type.Nullable())
		positions[column.ID], node.Keys = len(node.Keys), append(node.Keys, Computed{column, key})
		above.offer(key, column.Ref())
	}
	node.Input, q.root = q.subqueries.attach(q.root, Expressions(node)...), node
	if err := q.groupInSets(node, above, positions); err != nil {
		return nil, err
	}
	for _, column := range slices.Concat(columnsOf(node.Calls), columnsOf(q.calls.groupings), columnsOf(q.windows.uses)) {
		above.offer(column.Ref(), column.Ref())
	}
	return above, q.liftItems(above)
}

func (q *selectBinder) liftItems(above *stage) (err error) {
	for _, item := range q.items {
		if item.written != nil && item.value.Op != expr.LiteralOp {
			item.lifted, err = above.lift(item.written)
		} else {
			item.lifted, err = above.liftWhole(item.at, item.name, item.value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// groupInSets replaces a plain grouping if the query has grouping sets, and computes the calls of grouping.
func (q *selectBinder) groupInSets(plain *Aggregate, above *stage, positions map[expr.ColumnID]int) error {
	node := &GroupingSets{Input: plain.Input, Keys: plain.Keys, Calls: plain.Calls}
	for _, written := range q.query.Sets {
		set := make([]int, len(written))
		for i, at := range written {
			set[i] = positions[above.identical[q.keys[at]].Column]
		}
		slices.Sort(set)
		node.Sets = append(node.Sets, slices.Compact(set))
	}
	if len(node.Sets) > 1 {
		node.Set, above.nullsKeys, q.root = q.newColumn("grouping set", types.Of(types.Int)), true, node
	}
	if q.calls.groupings == nil {
		return nil
	}
	project := passThrough(q.root)
	for _, call := range q.calls.groupings {
		keys := make([]int, len(call.args))
		for i, arg := range call.args {
			key := above.find(arg)
			if key == nil {
				return call.written.Args[i].Pos().Errorf("an argument of %s must be a key of the GROUP BY", call.written.Name)
			}
			keys[i] = positions[key.Column]
		}
		if err := q.spend(call.written.Position, len(node.Sets)*len(keys)); err != nil {
			return err
		}
		project.Outputs = append(project.Outputs, Computed{call.Column, q.groupingBits(node, keys)})
	}
	q.root = project
	return nil
}

func (b *binder) groupingBits(node *GroupingSets, keys []int) *expr.Expr {
	var values []int64
	sets := map[int64][]*expr.Expr{}
	for position, set := range node.Sets {
		var bits int64
		for _, key := range keys {
			bits <<= 1
			if _, grouped := slices.BinarySearch(set, key); !grouped {
				bits++
			}
		}
		if bits != 0 && sets[bits] == nil {
			values = append(values, bits)
		}
		sets[bits] = append(sets[bits], integer(int64(position), types.Int))
	}
	if values == nil {
		return integer(0, types.BigInt)
	}
	var branches []*expr.Expr
	for _, bits := range values {
		branches = append(branches, b.must(expr.In(b.Env, node.Set.Ref(), sets[bits]...)), integer(bits, types.BigInt))
	}
	return b.choose(append(branches, integer(0, types.BigInt))...)
}
