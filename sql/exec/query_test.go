package exec

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
	"github.com/tarnlake/tarn/sql/aggregate"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/function"
	"github.com/tarnlake/tarn/sql/plan"
)

var bigint = types.Of(types.BigInt)

// query builds a plan over fake tables, and runs it.
type query struct {
	model
	Statement
	t       *testing.T
	random  *rand.Rand
	columns expr.ColumnID
	slots   int
}

// newQuery has random settings.
func newQuery(t *testing.T, r *rand.Rand) *query {
	q := &query{t: t, random: r}
	q.Env, q.Settings = &function.Env{Zone: time.UTC}, plan.DefaultSettings(vectortest.Pick(r, 1, 2, 3, 5))
	q.Settings.BatchSize, q.Settings.MaxInValues = vectortest.Pick(r, 1, 7, 64, 4096), vectortest.Pick[int64](r, 0, 5, 40960)
	q.Settings.RuntimeFilterWait = vectortest.Pick(r, 0, time.Minute, time.Minute)
	q.Budget, q.Profile = memory.NewBudget(vectortest.Pick[int64](r, 1<<30, 1<<30, 1, 2<<10, 16<<10)), vectortest.Pick(r, nil, NewProfile())
	return q
}

// fixedQuery has the default settings, but for small batches.
func fixedQuery(t *testing.T, threads int) *query {
	q := newQuery(t, rand.New(rand.NewPCG(1, 2)))
	q.Settings, q.Profile, q.Budget = plan.DefaultSettings(threads), NewProfile(), memory.NewBudget(1<<30)
	q.Settings.BatchSize, q.Settings.RuntimeFilterWait = 500, time.Minute
	return q
}

func (q *query) column(t types.Type) plan.Column {
	q.columns++
	return plan.Column{ID: q.columns, Name: fmt.Sprint("c", q.columns), Type: t}
}

func (q *query) scan(buckets int, columnTypes []types.Type, rows []row) *plan.Scan {
	node := &plan.Scan{Files: len(q.tables)}
	for field, t := range columnTypes {
		node.Table.Fields = append(node.Table.Fields, types.Field{Type: t})
		node.Read = append(node.Read, plan.ScanColumn{Column: q.column(t), Field: field})
	}
	q.tables = append(q.tables, &fakeTable{types: columnTypes, rows: rows, buckets: buckets, seed: q.random.Uint64()})
	return node
}

// numbers scans n rows of a BIGINT per function of the row's number.
func (q *query) numbers(buckets, n int, columns ...func(i int) int) *plan.Scan {
	rows := make([]row, n)
	for i := range rows {
		for _, column := range columns {
			rows[i] = append(rows[i], types.IntValue(int64(column(i))))
		}
	}
	return q.scan(buckets, slices.Repeat([]types.Type{bigint}, len(columns)), rows)
}

func identity(i int) int { return i }

func randomRows(r *rand.Rand, columnTypes []types.Type, n int) []row {
	rows := make([]row, n)
	for _, t := range columnTypes {
		for i, value := range vectortest.Values(r, t, n) {
			rows[i] = append(rows[i], value)
		}
	}
	return rows
}

func (q *query) less(a, b plan.Column) *expr.Expr {
	condition, err := expr.Call(q.Env, "<", a.Ref(), b.Ref())
	if err != nil {
		q.t.Fatal(err)
	}
	return condition
}

func (q *query) call(name string, distinct bool, args ...plan.Column) plan.AggregateCall {
	call := plan.AggregateCall{Function: name, Distinct: distinct}
	var argTypes []types.Type
	for _, arg := range args {
		call.Args, argTypes = append(call.Args, arg.Ref()), append(argTypes, arg.Type)
	}
	result, _, err := aggregate.Resolve(name, argTypes)
	if err != nil {
		q.t.Fatal(err)
	}
	call.Column = q.column(result)
	return call
}

func computed(columns ...plan.Column) (outputs []plan.Computed) {
	for _, column := range columns {
		outputs = append(outputs, plan.Computed{Column: column, Expr: column.Ref()})
	}
	return outputs
}

func (q *query) runInto(ctx context.Context, root plan.Node, out func(int, *vector.Batch) error) error {
	q.Query = &plan.Query{Root: root, Output: root.Columns()}
	var files []fileList
	for _, table := range q.tables {
		files = append(files, table)
	}
	err := run(ctx, q.Statement, files, out)
	if held := q.Budget.Used(); held != 0 && err == nil {
		q.t.Errorf("%d bytes are still held", held)
	}
	return err
}

// run returns the rows of a plan, and the highest worker that pushed any.
func (q *query) run(root plan.Node) (rows []row, lastWorker int) {
	q.t.Helper()
	var mu sync.Mutex
	err := q.runInto(q.t.Context(), root, func(worker int, batch *vector.Batch) error {
		if batch.Len < 1 || batch.Len > q.Settings.BatchSize {
			return fmt.Errorf("a batch has %d rows", batch.Len)
		}
		mu.Lock()
		defer mu.Unlock()
		for i := range batch.Len {
			values := make(row, len(batch.Columns))
			for c, column := range batch.Columns {
				values[c] = column.Value(i)
			}
			rows, lastWorker = append(rows, values), max(lastWorker, worker)
		}
		return nil
	})
	if err != nil {
		q.t.Fatal(err)
	}
	return rows, lastWorker
}

func spellAll(rows []row) []string {
	texts := make([]string, len(rows))
	for i, r := range rows {
		texts[i] = spell(r)
	}
	return texts
}

func (q *query) compare(got, want []string) {
	q.t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			q.t.Fatalf("row %d of %d is %s, want %s of %d", i, len(got), got[i], want[i], len(want))
		}
	}
	if len(got) != len(want) {
		q.t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
}

// check compares a plan's rows with the model's, in any order.
func (q *query) check(root plan.Node) {
	q.t.Helper()
	got, _ := q.run(root)
	q.compare(slices.Sorted(slices.Values(spellAll(got))), slices.Sorted(slices.Values(spellAll(q.rows(root)))))
	if q.Profile != nil && q.Profile.Of(root).Rows != int64(len(got)) {
		q.t.Fatalf("measured %d rows, want %d", q.Profile.Of(root).Rows, len(got))
	}
}
