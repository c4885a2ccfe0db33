package optimize

import "github.com/tarnlake/tarn/sql/plan"

// addThreshold has a TopK tell the scan that feeds it which rows to read first, and which can no longer win.
// No other scan would gain: it has finished before the TopK sees a row.
func (o *optimizer) addThreshold(sort *plan.Sort) {
	source := plan.Source(sort.Input)
	if sort.Top == 0 || sort.Top > o.settings.TopKFilterLimit || source == nil {
		return
	}
	first := sort.Keys[0]
	order := &plan.ScanOrder{Descending: first.Descending, NullsFirst: first.NullsFirst}
	for _, key := range traced(sort.Keys) {
		field := sourceField(sort.Input, key.Column.ID, true)
		if field < 0 || !key.Column.Type.IsScalar() || key.Descending != first.Descending || key.NullsFirst != first.NullsFirst {
			break
		}
		order.Fields = append(order.Fields, field)
	}
	if len(order.Fields) == 0 {
		return
	}
	if len(order.Fields) == len(sort.Keys) && belowProjections(sort.Input) == source {
		order.Rows = sort.Top
	}
	sort.Slot = o.newSlot()
	source.Order, source.Live = order, append(source.Live, plan.LiveFilter{Slot: sort.Slot, Field: order.Fields[0]})
}

func belowProjections(node plan.Node) plan.Node {
	for {
		project, ok := node.(*plan.Project)
		if !ok {
			return node
		}
		node = project.Input
	}
}
