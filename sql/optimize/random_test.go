package optimize_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/exec"
	"github.com/tarnlake/tarn/sql/explain"
	"github.com/tarnlake/tarn/sql/plan"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first seed of the random queries")
	seeds     = flag.Uint64("seeds", 200, "how many random queries to try")
)

// TestRandomQueries holds each plan to the rows of the query as written, and to raising no error that it does not.
func TestRandomQueries(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		text := g.statement()
		want, err := expectedRows(t, asWritten(t, text))
		if err != nil && (strings.Contains(err.Error(), "overflow") || strings.Contains(err.Error(), "more than one row")) {
			continue
		} else if err != nil {
			t.Fatalf("seed %d: %s\n%v", seed, text, err)
		}
		for _, settings := range []plan.Settings{plan.DefaultSettings(2), g.settings()} {
			statement := optimized(t, text, settings)
			if got, err := rowsOf(t, statement); err != nil || !slices.Equal(got, want) {
				lines := explain.Lines(statement.Query, statement.Files, nil)
				t.Fatalf("seed %d: %s\n%+v\n%s\nerror: %v\n got %.60v\nwant %.60v", seed, text, settings, strings.Join(lines, "\n"), err, got, want)
			}
		}
	}
}

// expectedRows also runs the inputs of each join alone. A join skips one if the other is empty, which hides its errors.
func expectedRows(t *testing.T, statement exec.Statement) ([]string, error) {
	for _, node := range nodesOf(statement.Query.Root) {
		join, ok := node.(*plan.Join)
		if !ok {
			continue
		}
		parts := []plan.Node{join.Left}
		if join.Kind == plan.LeftSingle && len(join.Condition.Conjuncts()) == 0 {
			parts = append(parts, &plan.Join{Kind: plan.LeftSingle, Left: &plan.Single{}, Right: join.Right, Strategy: plan.Broadcast})
		}
		for _, root := range parts {
			part := statement
			part.Query = &plan.Query{Root: withSharedResults(statement.Query.Root, root)}
			if _, err := rowsOf(t, part); err != nil {
				return nil, err
			}
		}
	}
	return rowsOf(t, statement)
}

func withSharedResults(root, body plan.Node) plan.Node {
	if shared, ok := root.(*plan.Shared); ok {
		return &plan.Shared{ID: shared.ID, Source: shared.Source, Body: withSharedResults(shared.Body, body)}
	}
	return body
}

// rowsOf returns a statement's rows as sorted text.
func rowsOf(t *testing.T, statement exec.Statement) ([]string, error) {
	var mu sync.Mutex
	var rows []string
	err := exec.Run(t.Context(), statement, func(_ int, batch *vector.Batch) error {
		mu.Lock()
		defer mu.Unlock()
		for i := range batch.Len {
			row := ""
			for _, column := range batch.Columns {
				if column.IsNull(i) {
					row += "NULL,"
				} else {
					row += fmt.Sprint(column.Value(i).Int64(), ",")
				}
			}
			rows = append(rows, row)
		}
		return nil
	})
	slices.Sort(rows)
	return rows, err
}
