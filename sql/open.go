package sql

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/sql/infoschema"
	"github.com/tarnlake/tarn/sql/plan"
	"github.com/tarnlake/tarn/sql/syntax"
)

// opener opens the tables and views that one statement names.
type opener struct {
	session   *Session
	variables variables
	result    *Result       // Nil if no rows will be read.
	opened    []*scan.Table // By [plan.Table.Index].
	defining  catalog.Name  // A view that is being made, and so cannot be read.
}

func (o *opener) binding(ctx context.Context, result *Result) plan.Context {
	o.result = result
	binding := o.session.bindContext(o.variables, result.parameters...)
	binding.Open = func(names []syntax.TableName) ([]plan.Table, error) { return o.openAll(ctx, names) }
	return binding
}

// openAll opens all at once, and reports the first that fails in the order written.
func (o *opener) openAll(ctx context.Context, names []syntax.TableName) ([]plan.Table, error) {
	tables, stored, failures := make([]plan.Table, len(names)), make([]*scan.Table, len(names)), make([]error, len(names))
	open := func(i int) {
		defer fault.Recover(&failures[i])
		tables[i], stored[i], failures[i] = o.open(ctx, names[i])
	}
	var others sync.WaitGroup
	for i := 1; i < len(names); i++ {
		others.Go(func() { open(i) })
	}
	open(0)
	others.Wait()
	if i := slices.IndexFunc(failures, func(err error) bool { return err != nil }); i >= 0 {
		return nil, &plan.TableError{Index: i, Err: failures[i]}
	}
	for i, table := range stored {
		if table != nil {
			tables[i].Index, o.opened = len(o.opened), append(o.opened, table)
		}
	}
	return tables, nil
}

// open returns no stored table for a view.
func (o *opener) open(ctx context.Context, name syntax.TableName) (plan.Table, *scan.Table, error) {
	table, err := o.openAny(ctx, name)
	if err == nil {
		return plan.Table{Name: table.Name(), Fields: table.Schema().Fields, Schema: table.Schema(), Hidden: table.Hidden()}, table, nil
	}
	if infoschema.Is(name.Database) {
		return plan.Table{}, nil, err
	}
	full := catalog.Name{Database: name.Database, Table: name.Name}
	view, err := o.session.viewInstead(ctx, name, err)
	if err == nil && full == o.defining {
		err = fmt.Errorf("the view %s cannot read itself", full)
	}
	return plan.Table{Name: full.String(), View: view}, nil, err
}
