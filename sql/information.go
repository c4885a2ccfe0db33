package sql

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/sql/infoschema"
	"github.com/tarnlake/tarn/sql/syntax"
)

// shownTable is the name under which the WHERE of a SHOW finds its rows.
const shownTable = "shown"

// information describes the session as it is now, since its result may be read after it has moved on.
func (s *Session) information(result *Result) *infoschema.Source {
	frozen := &Session{warehouse: s.warehouse, catalog: s.catalog, database: s.database, variables: s.variables, client: s.client, id: s.id}
	return &infoschema.Source{
		Catalog: s.warehouse.name, User: cmp.Or(s.client.User, "root"), ReadOnly: s.client.ReadOnly,
		Databases: frozen.Databases, Relations: frozen.Relations, Schema: frozen.Schema, Processes: frozen.processRows, Warn: result.notify,
		View: func(ctx context.Context, name catalog.Name) (*catalog.View, error) {
			return catalog.ReadView(ctx, frozen.catalog, name)
		},
		Variables: func() []infoschema.Row { return frozen.variables.rows() },
	}
}

func (s *Session) processRows() (rows []infoschema.Row) {
	for _, p := range s.Processes() {
		row := infoschema.Row{p.ID, p.User, p.Host, nil, "Sleep", int64(p.Elapsed.Seconds()), "", nil}
		if p.Database != "" {
			row[3] = p.Database
		}
		if p.Statement != "" {
			row[4], row[6], row[7] = "Query", "executing", p.Statement
		}
		rows = append(rows, row)
	}
	return rows
}

// openAny opens a stored table, or one that describes the warehouse.
func (o *opener) openAny(ctx context.Context, name syntax.TableName) (*scan.Table, error) {
	result := cmp.Or(o.result, new(Result))
	switch informs := infoschema.Is(name.Database); {
	case informs && (name.Version != "" || name.Travel != syntax.Travel{}):
		return nil, errors.New("the tables of information_schema have no versions or options")
	case informs && name.Name == shownTable && result.shown != nil:
		return result.shown, nil
	case informs:
		return o.session.information(result).Open(name.Name)
	}
	table, err := o.session.openTable(ctx, name, o.variables)
	if name.Database == "mysql" && errors.Is(err, catalog.ErrMissing) {
		if accounts := o.session.information(result).Accounts(name.Name); accounts != nil {
			return accounts, nil
		}
	}
	return table, err
}

func (s *Session) showListing(ctx context.Context, show *syntax.ShowListing, result *Result) (err error) {
	var listing infoschema.Listing
	var database string
	switch show.Name {
	case "WARNINGS", "ERRORS":
		listing = s.diagnostics.list(show.Name == "ERRORS")
	case "INDEX":
		schema, err := s.namedSchema(ctx, show.Of, result)
		if err != nil {
			return err
		}
		listing = infoschema.Indexes(show.Of.Name, schema)
	case "TABLE STATUS":
		if database, err = s.existingDatabase(ctx, cmp.Or(show.Of.Database, s.database)); err != nil {
			return err
		}
		fallthrough
	default:
		if listing, err = s.information(result).Show(ctx, show.Name, database); err != nil {
			return err
		}
	}
	return s.listLike(result, listing, show.Like)
}

// listLike makes result the rows whose first text is LIKE pattern, if there is one.
func (s *Session) listLike(result *Result, listing infoschema.Listing, pattern *string) error {
	name := slices.IndexFunc(listing.Fields, func(f types.Field) bool { return f.Type.IsString() })
	var kept []int
	for row := range listing.Rows {
		if matches, err := s.like(listing.Value(row, name).Str, pattern); err != nil {
			return err
		} else if matches {
			kept = append(kept, row)
		}
	}
	result.columns = listing.Fields
	result.source = func(_ context.Context, push func(int, *vector.Batch) error) error {
		if kept == nil {
			return nil
		}
		batch, values := &vector.Batch{Len: len(kept)}, make([]types.Value, len(kept))
		for field, f := range listing.Fields {
			for i, row := range kept {
				values[i] = listing.Value(row, field)
			}
			batch.Columns = append(batch.Columns, vector.FromValues(f.Type, values...))
		}
		return push(0, batch)
	}
	return nil
}

// showWhere runs a query over the rows of a SHOW.
func (s *Session) showWhere(ctx context.Context, filtered *syntax.Filtered, result *Result) error {
	if err := s.start(ctx, filtered.Show, result); err != nil {
		return err
	}
	listing := infoschema.Listing{Fields: result.columns}
	err := result.source(ctx, func(_ int, batch *vector.Batch) error {
		for i := range batch.Len {
			var row infoschema.Row
			for _, column := range batch.Columns {
				row = append(row, column.Value(i))
			}
			listing.Rows = append(listing.Rows, row)
		}
		return nil
	})
	if err != nil {
		return err
	}
	result.shown = listing.Table(shownTable)
	at := filtered.Where.Pos()
	return s.query(ctx, &syntax.Select{
		Position: at, Items: []syntax.SelectItem{{Star: &syntax.Star{Position: at}}}, Where: filtered.Where,
		From: &syntax.Table{Position: at, Name: syntax.TableName{Database: infoschema.Name, Name: shownTable}},
	}, result)
}

// diagnostics are those of a session's last statement, for SHOW WARNINGS.
type diagnostics struct {
	result  *Result
	failure error
}

func (d diagnostics) list(errorsOnly bool) infoschema.Listing {
	const otherError = 1105
	listing := infoschema.List("Level #Code Message")
	if d.result != nil && !errorsOnly {
		for _, notice := range d.result.Notices() {
			listing.Rows = append(listing.Rows, infoschema.Row{"Warning", otherError, notice})
		}
	}
	if d.failure != nil {
		listing.Rows = append(listing.Rows, infoschema.Row{"Error", otherError, d.failure.Error()})
	}
	return listing
}

func showsDiagnostics(statement syntax.Statement) bool {
	if filtered, ok := statement.(*syntax.Filtered); ok {
		statement = filtered.Show
	}
	show, ok := statement.(*syntax.ShowListing)
	return ok && (show.Name == "WARNINGS" || show.Name == "ERRORS")
}
