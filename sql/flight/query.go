package flight

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/arrowbatch"
	"github.com/tarnlake/tarn/sql"
)

const (
	// maxWaiting is how many planned queries a client may leave unfetched.
	maxWaiting = 64
	// messageBytes keeps a batch under the 4 MiB that gRPC's clients take by default.
	messageBytes = 3 << 20
)

// ticket is a query that is planned, and runs when it is fetched.
type ticket struct {
	handle string
	schema *arrow.Schema
	result *sql.Result
}

func (h *handler) GetFlightInfoStatement(
	ctx context.Context, query flightsql.StatementQuery, descriptor *flight.FlightDescriptor,
) (*flight.FlightInfo, error) {
	statement, err := h.config.Warehouse.Prepare(ctx, query.GetQuery())
	if err != nil {
		return nil, err
	}
	return withClient(ctx, func(c *client) (*flight.FlightInfo, error) { return h.plan(ctx, c, descriptor, statement, nil) })
}

func (h *handler) plan(
	ctx context.Context, c *client, descriptor *flight.FlightDescriptor, statement *sql.Statement, arguments []any,
) (*flight.FlightInfo, error) {
	result, err := c.session.Run(ctx, statement, arguments...)
	if err != nil {
		return nil, err
	}
	t := ticket{handle: rand.Text(), result: result}
	if t.schema, err = arrowbatch.Schema(result.Fields()); err != nil {
		return nil, err
	}
	c.waiting = append(c.waiting[max(len(c.waiting)+1-maxWaiting, 0):], t)
	encoded, err := flightsql.CreateStatementQueryTicket([]byte(t.handle))
	return h.info(descriptor, t.schema, encoded), err
}

func (h *handler) info(descriptor *flight.FlightDescriptor, schema *arrow.Schema, ticket []byte) *flight.FlightInfo {
	return &flight.FlightInfo{
		FlightDescriptor: descriptor, Schema: flight.SerializeSchema(schema, h.Alloc), TotalRecords: -1, TotalBytes: -1, Ordered: true,
		Endpoint: []*flight.FlightEndpoint{{Ticket: &flight.Ticket{Ticket: ticket}}},
	}
}

func (h *handler) GetSchemaStatement(ctx context.Context, query flightsql.StatementQuery, _ *flight.FlightDescriptor) (*flight.SchemaResult, error) {
	statement, err := h.config.Warehouse.Prepare(ctx, query.GetQuery())
	if err != nil {
		return nil, err
	}
	return withClient(ctx, func(c *client) (*flight.SchemaResult, error) { return h.schemaResult(c.schemaOf(ctx, statement)) })
}

func (c *client) schemaOf(ctx context.Context, statement *sql.Statement) (*arrow.Schema, error) {
	fields, err := c.session.Fields(ctx, statement)
	if err != nil {
		return nil, err
	}
	return arrowbatch.Schema(fields)
}

func (h *handler) schemaResult(schema *arrow.Schema, err error) (*flight.SchemaResult, error) {
	if err != nil {
		return nil, err
	}
	return &flight.SchemaResult{Schema: flight.SerializeSchema(schema, h.Alloc)}, nil
}

func (h *handler) DoGetStatement(ctx context.Context, request flightsql.StatementQueryTicket) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	t, err := withClient(ctx, func(c *client) (ticket, error) {
		at := slices.IndexFunc(c.waiting, func(t ticket) bool { return t.handle == string(request.GetStatementHandle()) })
		if at < 0 {
			return ticket{}, status.Error(codes.NotFound, "the ticket has been used or has expired; run the statement again")
		}
		t := c.waiting[at]
		c.waiting = slices.Delete(c.waiting, at, at+1)
		return t, nil
	})
	if err != nil {
		return nil, nil, err
	}
	chunks := make(chan flight.StreamChunk, 2)
	go func() {
		defer close(chunks)
		err := t.result.Each(ctx, func(_ int, batch *vector.Batch) error {
			record, err := arrowbatch.Convert(t.schema, t.result.Fields(), batch)
			if err != nil {
				return err
			}
			return h.send(ctx, chunks, record)
		})
		if err != nil {
			chunks <- flight.StreamChunk{Err: err} // The library drains the channel, whatever became of the client.
		}
	}()
	return t.schema, chunks, nil
}

func (h *handler) send(ctx context.Context, chunks chan<- flight.StreamChunk, record arrow.RecordBatch) error {
	rows := record.NumRows()
	step := max(rows/(1+sizeOf(record)/messageBytes), 1)
	patience := time.NewTimer(h.config.DeliveryTime)
	defer patience.Stop()
	for from := int64(0); from < rows; from += step {
		select {
		case chunks <- flight.StreamChunk{Data: record.NewSlice(from, min(from+step, rows))}:
			patience.Reset(h.config.DeliveryTime)
		case <-patience.C:
			return status.Errorf(codes.DeadlineExceeded, "the client left rows unread for %s", h.config.DeliveryTime)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
