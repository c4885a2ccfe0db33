package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/sql/infoschema"
	"github.com/tarnlake/tarn/sql/plan"
	"github.com/tarnlake/tarn/sql/syntax"
)

// viewInstead returns the view of a name that no table has, or else missing, the error about that.
func (s *Session) viewInstead(ctx context.Context, name syntax.TableName, missing error) (*plan.View, error) {
	if !errors.Is(missing, catalog.ErrMissing) {
		return nil, missing
	}
	stored, err := catalog.ReadView(ctx, s.catalog, catalog.Name{Database: name.Database, Table: name.Name})
	switch {
	case errors.Is(err, catalog.ErrMissing):
		return nil, missing
	case err != nil:
		return nil, err
	case name.Version != "" || name.Travel != (syntax.Travel{}):
		return nil, fmt.Errorf("%s.%s is a view, which has no versions or options", name.Database, name.Name)
	}
	return expandable(stored), nil
}

func expandable(stored *catalog.View) *plan.View {
	view := &plan.View{Text: stored.Query, Database: stored.Database, Selected: stored.Selected}
	for _, column := range stored.Columns {
		view.Columns = append(view.Columns, column.Name)
	}
	return view
}

func (s *Session) createView(ctx context.Context, create *syntax.CreateView, name catalog.Name, result *Result) error {
	if create.Alter {
		if _, err := catalog.ReadView(ctx, s.catalog, name); err != nil {
			return err
		}
	}
	tables := &opener{session: s, variables: result.variables, defining: name}
	query, err := plan.Bind(create.Query, tables.binding(ctx, result))
	if err != nil {
		return err
	}
	view := catalog.View{Query: create.Text, Database: s.database, Comment: *cmp.Or(create.Comment, new(""))}
	for _, column := range query.Output {
		view.Selected = append(view.Selected, column.Name)
	}
	visible := view.Selected
	if create.Columns != nil {
		visible = nil
		for _, column := range create.Columns {
			visible = append(visible, column.Name.Text)
			view.Columns = append(view.Columns, catalog.ViewColumn{Name: column.Name.Text, Comment: *cmp.Or(column.Comment, new(""))})
		}
	}
	if err := checkViewColumns(visible, len(view.Selected)); err != nil {
		return err
	}
	return excuse(catalog.CreateView(ctx, s.catalog, name, view, create.OrReplace || create.Alter), catalog.ErrExists, create.IfNotExists)
}

func checkViewColumns(names []string, selected int) error {
	if len(names) != selected {
		return fmt.Errorf("the view names %d columns, but its query has %d", len(names), selected)
	}
	seen := map[string]bool{}
	for _, name := range names {
		if seen[strings.ToLower(name)] {
			return fmt.Errorf("the view would have two columns named %q; give one an alias", name)
		}
		seen[strings.ToLower(name)] = true
	}
	return nil
}

func (s *Session) showViews(ctx context.Context, show *syntax.ShowViews, result *Result) error {
	database := s.warehouse.bareDatabase(cmp.Or(show.Database, s.database))
	if database == "" {
		return errNoDatabase
	}
	names, err := catalog.Views(ctx, s.catalog, database)
	if err != nil {
		return err
	}
	return s.list(result, textColumns("Views_in_"+database), oneColumn(names), show.Like)
}

// tablesAndViews lists both, sorted. A table that Java has since made under a view's name hides the view.
func (s *Session) tablesAndViews(ctx context.Context, database string) (all, tables []string, err error) {
	if infoschema.Is(database) {
		return infoschema.Tables(), infoschema.Tables(), nil
	}
	if tables, err = s.catalog.Tables(ctx, database); err != nil {
		return nil, nil, err
	}
	views, err := catalog.Views(ctx, s.catalog, database)
	return slices.Compact(slices.Sorted(slices.Values(append(views, tables...)))), tables, err
}

func (s *Session) showCreateView(ctx context.Context, target syntax.Table, result *Result) error {
	return s.onTable(target, false, func(name catalog.Name) error {
		view, err := catalog.ReadView(ctx, s.catalog, name)
		if err != nil {
			return err
		}
		return s.listDefinition(result, "View", name.Table, renderView(name.Table, view))
	})
}

func renderView(name string, view *catalog.View) string {
	comment := func(text string) string { return choose(text == "", "", " COMMENT "+syntax.Quote(text, '\'')) }
	var columns []string
	for _, column := range view.Columns {
		columns = append(columns, syntax.QuoteName(column.Name)+comment(column.Comment))
	}
	list := choose(columns == nil, "", " ("+strings.Join(columns, ", ")+")")
	return "CREATE VIEW " + syntax.QuoteName(name) + list + comment(view.Comment) + " AS " + view.Query
}
