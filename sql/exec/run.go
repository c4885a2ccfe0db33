// Package exec runs optimised plans.
//
// Each node becomes an operator that pushes batches to the one above. Workers carry a batch from a scan up to the next
// operator that must see all rows, with private state in each operator on the way. The build sides of joins run beside
// them.
package exec

import (
	"context"
	"fmt"
	"sync"

	"github.com/tarnlake/tarn/internal/cache"
	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/sql/function"
	"github.com/tarnlake/tarn/sql/plan"
)

// Statement is an optimised query and all that it runs with.
type Statement struct {
	Query    *plan.Query
	Files    []*scan.Plan
	Env      *function.Env
	Settings plan.Settings
	Budget   *memory.Budget
	Profile  *Profile // Nil if nothing is measured.
}

// Run pushes batches of Query.Output, of 1 to BatchSize rows, from workers 0 to Threads-1 at once. An ordered result
// comes from worker 0 alone. An error of sink stops the query. Run leaves no goroutine behind.
func Run(ctx context.Context, statement Statement, sink func(worker int, batch *vector.Batch) error) error {
	files := make([]fileList, len(statement.Files))
	for i, planned := range statement.Files {
		files[i] = plannedFiles{planned}
	}
	return run(ctx, statement, files, sink)
}

// execution is what the operators of a running statement share.
type execution struct {
	Statement
	files  []fileList
	slots  map[int]*predicate.Slot
	scans  map[*plan.Scan]*scanOperator
	shared map[int]*sharedResult

	thresholds map[int]bool // The slots that sorts publish.

	lifetime   context.Context // Ends with the statement.
	background sync.WaitGroup

	mu       sync.Mutex
	cleanups []func()
	blooms   []int        // The slots that have had a bloom filter.
	pages    *cache.Cache // Of the columns that several scans read.
}

func run(ctx context.Context, statement Statement, files []fileList, out func(int, *vector.Batch) error) (err error) {
	defer fault.Recover(&err)
	defer statement.Budget.Enter()()
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	e := &execution{
		Statement: statement, files: files, lifetime: ctx,
		slots: map[int]*predicate.Slot{}, scans: map[*plan.Scan]*scanOperator{}, thresholds: map[int]bool{},
		shared: map[int]*sharedResult{},
	}
	defer func() {
		cancel()
		e.background.Wait()
		for _, cleanup := range e.cleanups {
			cleanup()
		}
	}()
	root := statement.Query.Root
	push := func(_ context.Context, worker int, batch *vector.Batch) error { return out(worker, batch) }
	return e.compile(root, nil).run(ctx, demand{}, e.picking(layoutOf(root).positions(statement.Query.Output), push))
}

// compile returns the operator of a node, whose rows go to that of parent.
func (e *execution) compile(node, parent plan.Node) operator {
	if e.Profile != nil {
		return measured{e.operatorOf(node), e.Profile, node, parent}
	}
	return e.operatorOf(node)
}

func (e *execution) operatorOf(node plan.Node) operator {
	switch n := node.(type) {
	case *plan.Single:
		return single{}
	case *plan.Scan:
		return e.newScan(n)
	case *plan.Filter:
		return e.newFilter(n)
	case *plan.Project:
		return e.newProject(n)
	case *plan.Limit:
		return &limitOperator{e, n, e.compile(n.Input, n)}
	case *plan.Sort:
		return e.newSort(n)
	case *plan.Fetch:
		return &fetchOperator{e, n, e.compile(n.Input, n)}
	case *plan.Aggregate:
		return e.newAggregate(n)
	case *plan.Join:
		return e.newJoin(n)
	case *plan.Values:
		return valuesOperator{e, n}
	case *plan.Union:
		return e.newUnion(n)
	case *plan.Shared:
		return e.newShared(n)
	case *plan.SharedScan:
		return e.newSharedScan(n)
	case *plan.GroupingSets:
		return e.newGroupingSets(n)
	case *plan.Window:
		return e.newWindow(n)
	case *plan.Explode:
		return e.newExplode(n)
	}
	panic(fmt.Sprintf("no operator for %T", node))
}

// slot may be called only while compiling.
func (e *execution) slot(number int) *predicate.Slot {
	if e.slots[number] == nil {
		e.slots[number] = predicate.NewSlot()
	}
	return e.slots[number]
}

// account opens an account that is released when the statement ends, if not before.
func (e *execution) account(purpose string) *memory.Account {
	account := e.Budget.Account(purpose)
	e.atEnd(account.Release)
	return &account
}

// atEnd has cleanup called when the statement ends, once nothing runs any more.
func (e *execution) atEnd(cleanup func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.cleanups = append(e.cleanups, cleanup)
}
