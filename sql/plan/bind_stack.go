package plan

import "github.com/tarnlake/tarn/sql/expr"

// stack puts the operators from Aggregate to Limit on the query's root, and returns the visible columns.
func (q *selectBinder) stack() ([]Column, error) {
	above, err := q.group()
	if err != nil {
		return nil, err
	}
	if q.query.Having != nil || q.query.OrderBy != nil {
		q.drawOnce()
	}
	for _, item := range q.items {
		above.identical[item.value] = item.lifted
	}
	if q.query.Having != nil {
		condition, err := q.asCondition(q.query.Having, above.lift)
		if err != nil {
			return nil, err
		}
		q.root = &Filter{Input: q.root, Condition: condition}
	}
	project, output := q.project()
	if q.query.Distinct {
		above = q.distinct(output)
		project = nil
	}
	if err := q.sort(above, project, output); err != nil {
		return nil, err
	}
	if limit := q.query.Limit; limit != nil {
		q.root = &Limit{Input: q.root, Offset: limit.Offset, Count: limit.Count}
	}
	return output, nil
}

// group adds the Aggregate, if the query has one, and lifts the items above it.
func (q *selectBinder) group() (*stage, error) {
	if len(q.keys) == 0 && len(q.calls.all) == 0 {
		for _, item := range q.items {
			item.lifted = item.value
		}
		return q.newStage(""), nil
	}
	above := q.newStage("must be in GROUP BY or inside an aggregate function such as any_value")
	node := &Aggregate{Input: q.root, Calls: q.calls.all}
	for _, key := range q.keys {
		// Two random keys differ, however alike they look.
		if above.identical[key] != nil || above.find(key) != nil && !key.Volatile() {
			continue
		}
		column := q.newColumn(key.String(), key.Type)
		node.Keys = append(node.Keys, Computed{column, key})
		above.offer(key, column.Ref())
	}
	for _, call := range node.Calls {
		above.offer(call.Ref(), call.Ref())
	}
	q.root = node
	for _, item := range q.items {
		var err error
		if item.written != nil {
			item.lifted, err = above.lift(item.written)
		} else {
			item.lifted, err = above.liftWhole(item.at, item.name, item.value)
		}
		if err != nil {
			return nil, err
		}
	}
	return above, nil
}

// passThrough returns a Project that keeps all of input's columns.
func passThrough(input Node) *Project {
	project := &Project{Input: input}
	for _, column := range input.Columns() {
		project.pass(column.Name, column.Ref())
	}
	return project
}

// pass adds a column of the input, which keeps its ID.
func (n *Project) pass(name string, ref *expr.Expr) Column {
	column := Column{ID: ref.Column, Name: name, Type: ref.Type}
	n.Outputs = append(n.Outputs, Computed{column, ref})
	return column
}

func (q *selectBinder) compute(project *Project, name string, e *expr.Expr) Column {
	column := q.newColumn(name, e.Type)
	project.Outputs = append(project.Outputs, Computed{column, e})
	return column
}

// drawOnce computes the random items early, so that HAVING and ORDER BY see the values that the user will.
func (q *selectBinder) drawOnce() {
	var project *Project
	for _, item := range q.items {
		if !item.lifted.Volatile() {
			continue
		}
		if project == nil {
			project = passThrough(q.root)
			q.root = project
		}
		item.lifted = q.compute(project, item.name, item.lifted).Ref()
	}
}

// project adds the select list. A column that passes through keeps its ID, unless it is listed again.
func (q *selectBinder) project() (*Project, []Column) {
	project := &Project{Input: q.root}
	output := make([]Column, len(q.items))
	passed := map[expr.ColumnID]bool{}
	for i, item := range q.items {
		if e := item.lifted; e.Op == expr.ColumnOp && !passed[e.Column] {
			passed[e.Column] = true
			output[i] = project.pass(item.name, e)
		} else {
			output[i] = q.compute(project, item.name, e)
		}
	}
	q.root = project
	return project, output
}

// distinct groups by the output, and replaces its columns with the groups' keys.
func (q *selectBinder) distinct(output []Column) *stage {
	above := q.newStage("must be in the select list to order a SELECT DISTINCT by it")
	node := &Aggregate{Input: q.root}
	for i, column := range output {
		output[i] = q.newColumn(column.Name, column.Type)
		node.Keys = append(node.Keys, Computed{output[i], column.Ref()})
		above.offer(q.items[i].value, output[i].Ref())
		q.items[i].lifted = output[i].Ref()
	}
	q.root = node
	return above
}

// sort adds the Sort. Terms that are not in output become hidden columns of project, or of a new one if that is nil.
func (q *selectBinder) sort(above *stage, project *Project, output []Column) error {
	if q.query.OrderBy == nil {
		return nil
	}
	columns := map[string]Column{}
	for i, item := range q.items {
		columns[item.lifted.Key()] = output[i]
	}
	var keys []SortKey
	sorted := map[expr.ColumnID]bool{}
	for _, term := range q.query.OrderBy {
		value, err := above.lift(term.Expr)
		if err != nil {
			return err
		}
		if value.Op == expr.LiteralOp {
			continue
		}
		column, ok := columns[value.Key()]
		if !ok {
			if project == nil {
				project = passThrough(q.root)
				q.root = project
			}
			if value.Op == expr.ColumnOp {
				column = project.pass(value.Name, value)
			} else {
				column = q.compute(project, value.String(), value)
			}
			columns[value.Key()] = column
		}
		if !sorted[column.ID] {
			sorted[column.ID] = true
			keys = append(keys, SortKey{Column: column, Descending: term.Descending, NullsFirst: term.NullsFirst})
		}
	}
	if keys != nil {
		q.root = &Sort{Input: q.root, Keys: keys}
	}
	return nil
}
