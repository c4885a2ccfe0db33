package exec

import (
	"context"
	"sync"
	"time"

	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/plan"
)

type fetchOperator struct {
	*execution
	node  *plan.Fetch
	input operator
}

func (f *fetchOperator) run(ctx context.Context, _ demand, out sink) error {
	var mu sync.Mutex
	var store vector.Store
	account := f.account("fetching the first rows")
	defer account.Release()
	err := f.input.run(ctx, demand{}, func(_ context.Context, _ int, batch *vector.Batch) error {
		mu.Lock()
		defer mu.Unlock()
		store.Append(batch.Columns, batch.Len)
		return account.Hold(store.Size())
	})
	if err != nil || store.Len() == 0 {
		return err
	}
	defer f.Profile.spent(f.node, time.Now())
	rows, size := store.Finish(), store.Size()
	locator := rows.Columns[layoutOf(f.node.Input).position(f.node.Locator)]
	fetched, err := f.files[f.node.Files].Fetch(ctx, locator, fieldsOf(f.node.Read), f.Settings.Threads)
	if err != nil {
		return err
	}
	for _, column := range fetched {
		rows.Columns, size = append(rows.Columns, column), size+column.Size()
	}
	if err := account.Hold(size); err != nil {
		return err
	}
	return inPieces(ctx, rows, f.Settings.BatchSize, func(batch *vector.Batch) error { return out(ctx, 0, batch) })
}
