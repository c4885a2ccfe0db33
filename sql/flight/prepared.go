package flight

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector/arrowbatch"
	"github.com/tarnlake/tarn/sql"
)

// The bounds of one execution of a prepared statement.
const (
	maxArguments = 1 << 20
	maxCommits   = 1000 // Each row of arguments is one, unless the statement is a plain INSERT.
)

type prepared struct {
	statement *sql.Statement
	arguments []any
}

func withPrepared[T any](ctx context.Context, request flightsql.PreparedStatementQuery, work func(*client, *prepared) (T, error)) (T, error) {
	return withClient(ctx, func(c *client) (none T, _ error) {
		p := c.prepared[string(request.GetPreparedStatementHandle())]
		if p == nil {
			return none, status.Error(codes.NotFound, "the prepared statement is closed, or is another session's")
		}
		return work(c, p)
	})
}

type preparation = flightsql.ActionCreatePreparedStatementResult

// CreatePreparedStatement names no types for the parameters: each takes that of its argument.
func (h *handler) CreatePreparedStatement(ctx context.Context, request flightsql.ActionCreatePreparedStatementRequest) (preparation, error) {
	statement, err := h.config.Warehouse.Prepare(ctx, request.GetQuery())
	if err != nil {
		return preparation{}, err
	}
	return withClient(ctx, func(c *client) (p preparation, err error) {
		if len(c.prepared) >= h.config.Prepared {
			return p, status.Errorf(codes.ResourceExhausted, "a session may keep %d prepared statements; close some", h.config.Prepared)
		}
		if p.DatasetSchema, err = c.schemaOf(ctx, statement); err != nil && statement.Parameters() == 0 {
			return p, err // With parameters, NULL may be all that is wrong.
		}
		parameters := make([]arrow.Field, statement.Parameters())
		for i := range parameters {
			parameters[i] = arrow.Field{Name: fmt.Sprint(i), Type: arrow.Null, Nullable: true}
		}
		p.Handle, p.ParameterSchema, p.IsUpdate = []byte(rand.Text()), arrow.NewSchema(parameters, nil), new(!statement.HasRows())
		c.prepared[string(p.Handle)] = &prepared{statement: statement}
		return p, nil
	})
}

func (h *handler) ClosePreparedStatement(ctx context.Context, request flightsql.ActionClosePreparedStatementRequest) error {
	_, err := withClient(ctx, func(c *client) (none struct{}, _ error) {
		delete(c.prepared, string(request.GetPreparedStatementHandle()))
		return none, nil
	})
	return err
}

func (h *handler) DoPutPreparedStatementQuery(
	ctx context.Context, request flightsql.PreparedStatementQuery, values flight.MessageReader, _ flight.MetadataWriter,
) ([]byte, error) {
	rows, err := h.argumentRows(values)
	if err != nil {
		return nil, err
	} else if len(rows) != 1 {
		return nil, fmt.Errorf("a query takes one row of arguments, not %d", len(rows))
	}
	return withPrepared(ctx, request, func(_ *client, p *prepared) ([]byte, error) {
		p.arguments = rows[0]
		return request.GetPreparedStatementHandle(), nil
	})
}

func (h *handler) GetFlightInfoPreparedStatement(
	ctx context.Context, request flightsql.PreparedStatementQuery, descriptor *flight.FlightDescriptor,
) (*flight.FlightInfo, error) {
	return withPrepared(ctx, request, func(c *client, p *prepared) (*flight.FlightInfo, error) {
		return h.plan(ctx, c, descriptor, p.statement, p.arguments)
	})
}

func (h *handler) GetSchemaPreparedStatement(
	ctx context.Context, request flightsql.PreparedStatementQuery, _ *flight.FlightDescriptor,
) (*flight.SchemaResult, error) {
	return withPrepared(ctx, request, func(c *client, p *prepared) (*flight.SchemaResult, error) {
		return h.schemaResult(c.schemaOf(ctx, p.statement))
	})
}

// argumentRows reads the arguments of each execution. A batch without columns stands for one.
func (h *handler) argumentRows(values array.RecordReader) (rows [][]any, _ error) {
	if values.Schema().NumFields() == 0 {
		return [][]any{nil}, nil
	}
	for bytes := int64(0); values.Next(); {
		batch, first := values.RecordBatch(), len(rows)
		if bytes += sizeOf(batch); (int64(first)+batch.NumRows())*batch.NumCols() > maxArguments || bytes > int64(h.config.PacketBytes) {
			return nil, fmt.Errorf("a statement takes up to %d arguments, of %d bytes in all; use bulk ingestion", maxArguments, h.config.PacketBytes)
		}
		rows = append(rows, make([][]any, batch.NumRows())...)
		for i, column := range batch.Columns() {
			if err := appendArguments(rows[first:], column); err != nil {
				return nil, fmt.Errorf("argument %d: %w", i+1, err)
			}
		}
	}
	return rows, values.Err()
}

func appendArguments(rows [][]any, column arrow.Array) error {
	t, err := arrowbatch.TypeOf(column.DataType())
	if err != nil {
		return err
	} else if t.IsNested() {
		return fmt.Errorf("a value of type %s cannot be an argument; pass its JSON and CAST that", t)
	}
	v, err := arrowbatch.Import(column, t)
	if err != nil {
		return err
	}
	for row := range rows {
		rows[row] = append(rows[row], argument(v.Value(row), t))
	}
	return nil
}

func argument(value types.Value, t types.Type) any {
	switch {
	case value.IsNull():
		return nil
	case t.IsString():
		return value.Str
	case t.IsBinary():
		return []byte(value.Str)
	case t.IsInteger():
		return value.Int64()
	case t.Kind == types.Double:
		return value.Float()
	case t.Kind == types.TimestampLTZ:
		moment := types.MomentOf(value.Int, t)
		return time.Unix(moment.Seconds, moment.Nanos)
	default:
		return sql.Typed{Type: t.String(), Text: string(types.AppendText(nil, value, t, time.UTC))}
	}
}
