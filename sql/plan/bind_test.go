package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/function"
	"github.com/tarnlake/tarn/sql/syntax"
)

var (
	intType    = types.Of(types.Int)
	testTables = map[string][]types.Field{
		"t": {
			{Name: "id", Type: types.Type{Kind: types.Int, NotNull: true}}, {Name: "a", Type: intType},
			{Name: "Name", Type: types.Of(types.Varchar)},
		},
		"u":     {{Name: "b", Type: intType}, {Name: "id", Type: intType}},
		"cased": {{Name: "key", Type: intType}, {Name: "KEY", Type: intType}},
		"deep":  {{Name: "id", Type: intType}, {Name: "r", Type: types.Type{Kind: types.Row, Fields: []types.Field{{Name: "f", Type: intType}}}}},
	}
)

func testView(name string) *View {
	var n int
	if _, err := fmt.Sscanf(name, "doubled%d", &n); err == nil && n > 0 {
		return &View{Text: fmt.Sprintf("SELECT x.a FROM doubled%d x, doubled%[1]d y", n-1), Database: "db"}
	}
	return map[string]*View{
		"doubled0": {Text: "SELECT a FROM t", Database: "db"},
		"foreign":  {Text: "SELECT * FROM u", Database: "other", Columns: []string{"key"}, Selected: []string{"id"}},
		"stale":    {Text: "SELECT * FROM u", Database: "db", Selected: []string{"gone"}},
		"ping":     {Text: "SELECT * FROM pong", Database: "db"},
		"pong":     {Text: "SELECT (SELECT 1 FROM ping)", Database: "db"},
		"orphan":   {Text: "SELECT 1\nFROM missing", Database: "db"},
		"curious":  {Text: "SELECT b", Database: "db"},
		"garbled":  {Text: "DROP TABLE t", Database: "db"},
	}[name]
}

func testContext() Context {
	return Context{
		Env: &function.Env{Zone: time.UTC, Database: "db"}, Catalog: "lake",
		Open: func(names []syntax.TableName) ([]Table, error) {
			tables := make([]Table, len(names))
			for i, name := range names {
				tables[i] = Table{Index: i, Name: name.Database + "." + name.Name, Fields: testTables[name.Name]}
				if tables[i].View = testView(name.Name); tables[i].Fields == nil && tables[i].View == nil {
					return nil, &TableError{Index: i, Err: fmt.Errorf("table %s: %w", tables[i].Name, fs.ErrNotExist)}
				}
			}
			return tables, nil
		},
		Variable: func(name string) (*expr.Expr, error) {
			if name != "seven" {
				return nil, errors.New("no such variable")
			}
			return expr.Number("7")
		},
	}
}

// bindText also checks that the plan is sound.
func bindText(t *testing.T, text string, context Context) (*Query, error) {
	t.Helper()
	statement, err := syntax.Parse(text)
	if err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	query, err := Bind(statement.(*syntax.Select), context)
	if err == nil {
		if err := checkQuery(query); err != nil {
			t.Fatalf("%.200s: %v", text, err)
		}
	}
	return query, err
}

func mustBind(t *testing.T, text string) *Query {
	t.Helper()
	query, err := bindText(t, text, testContext())
	if err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	return query
}

// checkQuery verifies that each node reads only its inputs' columns, and that no two nodes make the same one.
func checkQuery(query *Query) (err error) {
	top := &Project{Input: query.Root}
	for _, column := range query.Output {
		top.Outputs = append(top.Outputs, Computed{column, column.Ref()})
	}
	made, shared := columnSet{}, map[int]columnSet{}
	eachNode(top, func(node Node) {
		available := columnSet{}
		for _, input := range node.Inputs() {
			maps.Copy(available, idsOf((*input).Columns()))
		}
		eachDefinition(node, func(c *Column) {
			_, passes := node.(*Project)
			if c.ID == 0 || passes && available.has(*c) {
				return
			} else if made.has(*c) || c.ID >= query.NextColumn {
				err = fmt.Errorf("%T makes the bad column %d", node, c.ID)
			}
			made[c.ID] = true
		})
		read := Expressions(node)
		switch n := node.(type) {
		case *apply:
			err = errors.New("a subquery is left")
		case *Shared:
			shared[n.ID] = idsOf(n.Source.Columns())
		case *SharedScan:
			available = shared[n.ID]
			for _, column := range n.Read {
				read = append(read, column.From.Ref())
			}
		}
		for _, e := range read {
			if slices.ContainsFunc(e.Columns(), func(id expr.ColumnID) bool { return !available[id] }) {
				err = fmt.Errorf("%T cannot evaluate %s", node, e)
			}
		}
	})
	return err
}

// show prints an expression with its columns as #id.
func show(e *expr.Expr) string {
	return e.Replace(func(part *expr.Expr) *expr.Expr {
		if part.Op != expr.ColumnOp {
			return nil
		}
		return expr.Column(part.Column, fmt.Sprint("#", part.Column), part.Type)
	}).String()
}

var joinNames = [...]string{"inner", "left", "right", "full", "semi", "right semi", "anti", "right anti", "null-aware anti", "mark", "single"}

func showNode(out *strings.Builder, node Node, indent string) {
	var parts []string
	add := func(format string, args ...any) { parts = append(parts, fmt.Sprintf(format, args...)) }
	switch n := node.(type) {
	case *Scan:
		for _, column := range n.Read {
			add("#%d=%s.%s", column.ID, n.Table.Name, n.Table.Fields[column.Field].Name)
		}
	case *Filter:
		add("%s", show(n.Condition))
	case *Join:
		add("%s%s", joinNames[n.Kind], map[Strategy]string{Broadcast: " broadcast", Shuffle: " shuffle"}[n.Hint])
		if n.Condition != nil {
			add("%s", show(n.Condition))
		}
		if n.In != nil {
			add("%s IN %s", show(n.In.Left), show(n.In.Right))
		}
	case *SharedScan:
		for _, column := range n.Read {
			add("#%d=#%d", column.ID, column.From.ID)
		}
	case *Project:
		for _, output := range n.Outputs {
			add("%s", strings.TrimSuffix(fmt.Sprintf("#%d=%s", output.ID, show(output.Expr)), fmt.Sprint("=#", output.ID)))
		}
	case *Aggregate:
		for _, key := range n.Keys {
			add("#%d=%s", key.ID, show(key.Expr))
		}
		for _, call := range n.Calls {
			add("#%d=%s", call.ID, call.Spell(show))
		}
	case *Sort:
		for _, key := range n.Keys {
			add("#%d descending=%t nullsFirst=%t", key.Column.ID, key.Descending, key.NullsFirst)
		}
	case *Limit:
		add("%d after %d", n.Count, n.Offset)
	}
	fmt.Fprintln(out, indent+strings.TrimSpace(strings.TrimPrefix(fmt.Sprintf("%T ", node), "*plan.")+strings.Join(parts, ", ")))
	for _, input := range node.Inputs() {
		showNode(out, *input, indent+"  ")
	}
}

// TestBindCases prints the plan of a query, or under "error" the error of each line.
func TestBindCases(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			var out strings.Builder
			if d.Cmd == "error" {
				for _, line := range strings.Split(d.Input, "\n") {
					_, err := bindText(t, line, testContext())
					if _, ok := errors.AsType[*syntax.Error](err); !ok {
						t.Fatalf("%s: %s: error = %v", d.Pos, line, err)
					}
					fmt.Fprintln(&out, err)
				}
				return out.String()
			}
			query := mustBind(t, d.Input)
			out.WriteString("Output")
			for _, column := range query.Output {
				fmt.Fprintf(&out, " #%d=%q", column.ID, column.Name)
			}
			out.WriteString("\n")
			showNode(&out, query.Root, "")
			return out.String()
		})
	})
}
