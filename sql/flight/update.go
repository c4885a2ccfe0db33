package flight

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"

	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql"
)

func (h *handler) DoPutCommandStatementUpdate(ctx context.Context, request flightsql.StatementUpdate) (int64, error) {
	statement, err := h.config.Warehouse.Prepare(ctx, request.GetQuery())
	if err != nil {
		return 0, err
	}
	return withClient(ctx, func(c *client) (int64, error) { return c.update(ctx, statement, nil) })
}

func (c *client) update(ctx context.Context, statement *sql.Statement, arguments []any) (int64, error) {
	result, err := c.session.Run(ctx, statement, arguments...)
	if err != nil {
		return 0, err
	} else if affected := result.Stats().RowsAffected; affected != nil {
		return *affected, nil
	}
	return 0, result.Each(ctx, func(int, *vector.Batch) error { return nil })
}

func (h *handler) DoPutPreparedStatementUpdate(
	ctx context.Context, request flightsql.PreparedStatementUpdate, values flight.MessageReader,
) (int64, error) {
	rows, err := h.argumentRows(values)
	if err != nil {
		return 0, err
	}
	return withPrepared(ctx, request, func(c *client, p *prepared) (total int64, _ error) {
		if len(rows) > 1 && len(rows[0]) == p.statement.Parameters() {
			if all := p.statement.Repeated(len(rows)); all != nil {
				return c.update(ctx, all, slices.Concat(rows...))
			}
		}
		if len(rows) > maxCommits {
			return 0, fmt.Errorf("this statement commits once for each row of arguments, and so takes up to %d", maxCommits)
		}
		for i, arguments := range rows {
			affected, err := c.update(ctx, p.statement, arguments)
			if err != nil && i > 0 {
				return total, fmt.Errorf("row %d of the arguments, after the rows before it were committed: %w", i+1, err)
			} else if err != nil {
				return 0, err
			}
			total += affected
		}
		return total, nil
	})
}

func (h *handler) DoPutCommandStatementIngest(ctx context.Context, request flightsql.StatementIngest, records flight.MessageReader) (int64, error) {
	if request.GetTemporary() || len(request.GetOptions()) > 0 {
		return 0, errors.New("ingestion makes no temporary tables, and takes no options; use CREATE TABLE first")
	}
	mode := request.GetTableDefinitionOptions()
	into := sql.Ingestion{
		Catalog: request.GetCatalog(), Database: request.GetSchema(), Table: request.GetTable(),
		Create:  mode.GetIfNotExist() == flightsql.TableDefinitionOptionsTableNotExistOptionCreate,
		Append:  mode.GetIfExists() == flightsql.TableDefinitionOptionsTableExistsOptionAppend,
		Replace: mode.GetIfExists() == flightsql.TableDefinitionOptionsTableExistsOptionReplace,
	}
	return withClient(ctx, func(c *client) (int64, error) { return c.session.Ingest(ctx, into, records) })
}
