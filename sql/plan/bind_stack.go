package plan

import (
	"math"
	"strconv"

	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/syntax"
)

// stack puts the operators from Aggregate to Limit on the query's root, and returns the visible columns.
func (q *selectBinder) stack() ([]Column, error) {
	above, err := q.group()
	if err != nil {
		return nil, err
	}
	q.drawOnce(above, false)
	if err := q.keep(q.query.Having, above); err != nil {
		return nil, err
	}
	if err := q.stackWindows(above); err != nil {
		return nil, err
	}
	q.drawOnce(above, true)
	if err := q.keep(q.query.Qualify, above); err != nil {
		return nil, err
	}
	project, output := q.project()
	if q.query.Distinct {
		above = q.distinct(output)
		project = nil
	}
	if err := q.sort(above, project, output); err != nil {
		return nil, err
	}
	return output, q.limit()
}

// keep adds the filter of a HAVING or a QUALIFY, if there is one.
func (q *selectBinder) keep(written syntax.Expr, above *stage) error {
	if written == nil {
		return nil
	}
	condition, err := q.asCondition(written, above.lift)
	if err == nil {
		q.root = &Filter{Input: q.subqueries.attach(q.root, condition), Condition: condition}
	}
	return err
}

func (q *selectBinder) limit() (err error) {
	written := q.query.Limit
	if written == nil {
		return nil
	}
	limit := &Limit{Input: q.root}
	if limit.Offset, err = q.rowCount(written.Offset, written.OffsetParameter); err != nil {
		return err
	}
	limit.Count, err = q.rowCount(written.Count, written.CountParameter)
	limit.Count, q.root = min(limit.Count, math.MaxInt64-limit.Offset), limit
	return err
}

// rowCount also takes a parameter that is a string of digits, since some drivers send every value as text.
func (b *binder) rowCount(written int64, parameter *syntax.Parameter) (int64, error) {
	if parameter == nil {
		return written, nil
	}
	value, err := b.parameter(parameter)
	if err != nil {
		return 0, err
	}
	digits := value.String()
	if value.Type.IsString() {
		digits = value.Value.Str
	}
	n, err := strconv.ParseUint(digits, 10, 64)
	if err != nil {
		return 0, parameter.Errorf("expected a number of rows for parameter %d (?), found %.40s", parameter.Index+1, value)
	}
	return int64(min(n, math.MaxInt64)), nil
}

// drawOnce computes the random items early, so that later clauses see the values that the user will.
// It takes either the items with window functions or the others.
func (q *selectBinder) drawOnce(above *stage, windowed bool) {
	if q.query.Having == nil && q.query.Qualify == nil && q.query.OrderBy == nil {
		return
	}
	var project *Project
	for _, item := range q.items {
		if item.windowed == windowed && item.lifted.Volatile() {
			if project == nil {
				project = passThrough(q.root)
				q.root = project
			}
			q.subqueries.attachUnder(project, item.lifted)
			item.lifted = q.compute(project, item.name, item.lifted).Ref()
		}
		above.identical[item.value] = item.lifted
	}
}

// project adds the select list. A column that passes through keeps its ID, unless it is listed again.
func (q *selectBinder) project() (*Project, []Column) {
	project := &Project{Input: q.root}
	output := make([]Column, len(q.items))
	passed := map[expr.ColumnID]bool{}
	for i, item := range q.items {
		project.Input = q.subqueries.attach(project.Input, item.lifted)
		if e := item.lifted; q.isInput(e) && !passed[e.Column] {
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
	node, keys := q.distinctRows(q.root, output)
	for i := range output {
		output[i] = keys[i]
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
			project.Input = q.subqueries.attach(project.Input, value)
			if q.isInput(value) {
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
