package optimize_test

import (
	"sync"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/sql/exec"
	"github.com/tarnlake/tarn/sql/function"
	"github.com/tarnlake/tarn/sql/optimize"
	"github.com/tarnlake/tarn/sql/plan"
	"github.com/tarnlake/tarn/sql/syntax"
)

const warehouse = "../../testdata/warehouse"

var openedTables sync.Map

func openTable(t testing.TB, name syntax.TableName) *scan.Table {
	t.Helper()
	if table, ok := openedTables.Load(name); ok {
		return table.(*scan.Table)
	}
	root, err := storage.Open(t.Context(), warehouse, nil)
	if err != nil {
		t.Fatal(err)
	}
	table, err := catalog.OpenTable(t.Context(), catalog.Filesystem(root), name.Database, name.Name, name.Version)
	if err != nil {
		t.Fatal(err)
	}
	openedTables.Store(name, table)
	return table
}

// bind returns a statement without its files, and its tables.
func bind(t testing.TB, text string, settings plan.Settings) (exec.Statement, []*scan.Table) {
	t.Helper()
	parsed, err := syntax.Parse(text)
	if err != nil {
		t.Fatalf("%.500s: %v", text, err)
	}
	env := &function.Env{Zone: time.UTC, Database: "cases"}
	var opened []*scan.Table
	query, err := plan.Bind(parsed.(*syntax.Select), plan.Context{Env: env, Open: func(names []syntax.TableName) (tables []plan.Table, _ error) {
		for i, name := range names {
			opened = append(opened, openTable(t, name))
			tables = append(tables, plan.Table{Index: i, Name: opened[i].Name(), Fields: opened[i].Schema().Fields})
		}
		return tables, nil
	}})
	if err != nil {
		t.Fatalf("%.500s: %v", text, err)
	}
	return exec.Statement{Query: query, Env: env, Settings: settings, Budget: memory.NewBudget(1 << 30)}, opened
}

func optimized(t testing.TB, text string, settings plan.Settings) exec.Statement {
	t.Helper()
	statement, tables := bind(t, text, settings)
	var err error
	if statement.Files, err = optimize.Optimize(t.Context(), statement.Query, tables, statement.Env, settings); err != nil {
		t.Fatalf("%.500s: %v", text, err)
	}
	return statement
}

// asWritten makes a bound plan run without the optimiser: whole tables are read, and each join is a nested loop.
func asWritten(t testing.TB, text string) exec.Statement {
	t.Helper()
	statement, tables := bind(t, text, plan.DefaultSettings(1))
	for _, node := range nodesOf(statement.Query.Root) {
		switch n := node.(type) {
		case *plan.Join:
			n.Strategy = plan.Broadcast
		case *plan.Scan:
			files, err := tables[n.Table.Index].Plan(t.Context(), scan.Pruning{})
			if err != nil {
				t.Fatal(err)
			}
			n.Files, statement.Files = len(statement.Files), append(statement.Files, files)
		}
	}
	return statement
}

func nodesOf(root plan.Node) []plan.Node {
	nodes := []plan.Node{root}
	for _, input := range root.Inputs() {
		nodes = append(nodes, nodesOf(*input)...)
	}
	return nodes
}
