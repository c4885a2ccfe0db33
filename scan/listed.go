package scan

import (
	"context"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/systemtable"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// listedRows is the optimiser's guess at the size of a table from [Listed].
const listedRows = 100

// Listed returns a table whose rows are made when a scan starts. load may leave out the rows that the predicate
// rejects, and the values of fields that are not read.
func Listed(name string, fields []types.Field, load func(_ context.Context, _ predicate.Predicate, read []int) (systemtable.Rows, error)) *Table {
	return (&Table{name: name}).derivedAs(&snapshot.Schema{Fields: fields}, func(_ context.Context, pruning Pruning) (*derived, error) {
		if pruning.Off {
			pruning.Predicate = predicate.True()
		}
		return &derived{rows: listedRows, start: func(ctx context.Context, request Request) (producers, error) {
			rows, err := load(ctx, pruning.Predicate, request.Fields)
			return &listing{Rows: rows, fields: fields, request: request}, err
		}}, nil
	})
}
