package flight_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowflight "github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/tarnlake/tarn/sql"
	"github.com/tarnlake/tarn/sql/flight"
	"github.com/tarnlake/tarn/sql/serving"
)

const warehouse = "../../testdata/warehouse"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type served struct {
	*flightsql.Client
	t      *testing.T
	config *serving.Config
	root   context.Context
}

func serve(t *testing.T, location string, change ...func(*serving.Limits)) served {
	config := &serving.Config{
		Warehouse: must(sql.Open(t.Context(), location, nil)), Limits: serving.DefaultLimits(),
		Logins: []serving.Login{{User: "root", Password: "dummy", Privileged: true}, {User: "reader", Password: "other", ReadOnly: true}},
	}
	for _, change := range change {
		change(&config.Limits)
	}
	server, listener := flight.New(config), must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	ended := make(chan error)
	go func() { ended <- server.Serve(listener) }()
	client := must(flightsql.NewClient(listener.Addr().String(), nil, nil, grpc.WithTransportCredentials(insecure.NewCredentials())))
	t.Cleanup(func() {
		if err := errors.Join(client.Close(), server.Shutdown(context.Background()), <-ended); err != nil {
			t.Error(err)
		}
	})
	return served{client, t, config, must(client.Client.AuthenticateBasicToken(t.Context(), "root", "dummy"))}
}

// rows fetches a result as text, a line a row.
func (s served) rows(info *arrowflight.FlightInfo, err error) string {
	var reader *arrowflight.Reader
	if err == nil {
		reader, err = s.DoGet(s.root, info.GetEndpoint()[0].GetTicket())
	}
	if err != nil {
		return status.Code(err).String() + ": " + err.Error()
	}
	defer reader.Release()
	var lines []string
	for reader.Next() {
		for row := range int(reader.RecordBatch().NumRows()) {
			var cells []string
			for _, column := range reader.RecordBatch().Columns() {
				cells = append(cells, column.ValueStr(row))
			}
			lines = append(lines, strings.Join(cells, " "))
		}
	}
	if err := reader.Err(); err != nil {
		return err.Error()
	}
	return strings.Join(lines, "\n")
}

func (s served) expect(got, want string) {
	s.t.Helper()
	if prefix, isPrefix := strings.CutSuffix(want, "..."); got != want && (!isPrefix || !strings.HasPrefix(got, prefix)) {
		s.t.Errorf("got %.300q, want %q", got, want)
	}
}

func batch(rows string, fields ...arrow.Field) arrow.RecordBatch {
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(rows))
	return must(record, err)
}

func column(name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true}
}

func TestNothingIsServedWithoutThePassword(t *testing.T) {
	t.Parallel()
	s := serve(t, warehouse)
	for _, login := range [][2]string{{"root", "other"}, {"root", ""}, {"nobody", "dummy"}} {
		if _, err := s.Client.Client.AuthenticateBasicToken(t.Context(), login[0], login[1]); status.Code(err) != codes.Unauthenticated {
			t.Errorf("%v gave %v", login, err)
		}
	}
	s.expect(s.rows(s.Execute(t.Context(), "SELECT 1")), "Unauthenticated...")
	reader := must(s.Client.Client.AuthenticateBasicToken(t.Context(), "reader", "other"))
	s.expect(s.rows(s.Execute(reader, "DROP TABLE shop.orders")), "PermissionDenied...")
	s.expect(s.rows(s.Execute(reader, "SELECT 1")), "NotFound...") // The ticket is the reader's, and root fetches it.
	must(s.CloseSession(reader, &arrowflight.CloseSessionRequest{}))
	s.expect(s.rows(s.Execute(reader, "SELECT 1")), "Unauthenticated...")
}

func TestBrowsing(t *testing.T) {
	t.Parallel()
	s := serve(t, warehouse)
	s.expect(s.rows(s.GetCatalogs(s.root)), "paimon")
	s.expect(s.rows(s.GetDBSchemas(s.root, &flightsql.GetDBSchemasOpts{DbSchemaFilterPattern: new("s_o%")})), "paimon shop")
	s.expect(s.rows(s.GetDBSchemas(s.root, &flightsql.GetDBSchemasOpts{Catalog: new("hive")})), "")
	s.expect(s.rows(s.GetTables(s.root, &flightsql.GetTablesOpts{DbSchemaFilterPattern: new("shop"), TableNameFilterPattern: new(`order\_%`)})),
		"paimon shop order_items TABLE")
	s.expect(s.rows(s.GetPrimaryKeys(s.root, flightsql.TableRef{DBSchema: new("shop"), Table: "order_items"})),
		"paimon shop order_items order_id 1 PRIMARY\npaimon shop order_items line 2 PRIMARY")
	s.expect(s.rows(s.GetImportedKeys(s.root, flightsql.TableRef{Table: "orders"})), "")
	s.expect(s.rows(s.Execute(s.root, "SELECT FROM shop.orders")), "InvalidArgument...")
	s.expect(s.rows(s.Execute(s.root, "SELECT * FROM shop.nothing")), "NotFound...")
}

func TestPreparedStatements(t *testing.T) {
	t.Parallel()
	s := serve(t, t.TempDir(), func(l *serving.Limits) { l.Prepared = 2 })
	for _, statement := range []string{"CREATE DATABASE d", "USE d", "SET time_zone = '+01:00'", "CREATE TABLE t (n INT, s STRING)"} {
		must(s.ExecuteUpdate(s.root, statement))
	}
	insert := must(s.Prepare(s.root, "INSERT INTO t VALUES (?, ?)"))
	insert.SetParameters(batch(`[{"a": 1, "b": "it's"}, {"a": 2}]`, column("a", arrow.PrimitiveTypes.Int64), column("b", arrow.BinaryTypes.String)))
	s.expect(fmt.Sprint(insert.ExecuteUpdate(s.root)), "2 <nil>")
	query := must(s.Prepare(s.root, "SELECT s, ?, ?, CAST(? AS STRING), ? FROM t WHERE n = ?"))
	query.SetParameters(batch(`[{"a": "1.50", "b": "2024-01-31", "c": "2024-01-31 08:00:00.120Z", "d": true, "e": 1}]`,
		column("a", &arrow.Decimal128Type{Precision: 5, Scale: 2}), column("b", arrow.FixedWidthTypes.Date32),
		column("c", arrow.FixedWidthTypes.Timestamp_ms), column("d", arrow.FixedWidthTypes.Boolean), column("e", arrow.PrimitiveTypes.Uint8)))
	s.expect(s.rows(query.Execute(s.root)), "it's 1.5 2024-01-31 2024-01-31 09:00:00.120 true")
	if _, err := s.Prepare(s.root, "SELECT 1"); status.Code(err) != codes.ResourceExhausted || query.Close(s.root) != nil {
		t.Error("a third statement gave", err)
	}
	s.expect(must(s.Prepare(s.root, "SELECT n FROM t")).DatasetSchema().Field(0).Type.Name(), "int32")
}

func TestIngestion(t *testing.T) {
	t.Parallel()
	s := serve(t, t.TempDir())
	must(s.ExecuteUpdate(s.root, "CREATE DATABASE d"))
	ingest := func(table string, exists flightsql.TableDefinitionOptionsTableExistsOption, record arrow.RecordBatch) string {
		rows, err := s.ExecuteIngest(s.root, must(array.NewRecordReader(record.Schema(), []arrow.RecordBatch{record})), &flightsql.ExecuteIngestOpts{
			Schema: new("d"), Table: table,
			TableDefinitionOptions: &flightsql.TableDefinitionOptions{IfNotExist: flightsql.TableDefinitionOptionsTableNotExistOptionCreate, IfExists: exists},
		})
		return fmt.Sprint(rows, " ", status.Code(err))
	}
	const fail, add, replace = flightsql.TableDefinitionOptionsTableExistsOptionFail,
		flightsql.TableDefinitionOptionsTableExistsOptionAppend, flightsql.TableDefinitionOptionsTableExistsOptionReplace
	n, list := column("n", arrow.PrimitiveTypes.Int8), column("l", arrow.ListOf(arrow.BinaryTypes.String))
	s.expect(ingest("t", fail, batch(`[{"n": 1, "l": ["a"]}, {"n": 2}]`, n, list)), "2 OK")
	s.expect(ingest("t", fail, batch(`[{"n": 3}]`, n)), "0 AlreadyExists")
	s.expect(ingest("t", add, batch(`[{"n": 4}]`, n)), "1 OK")
	s.expect(ingest("t", replace, batch(`[{"n": 5}]`, n)), "0 InvalidArgument")
	s.expect(ingest("t", replace, batch(`[{"n": 999}]`, column("n", arrow.PrimitiveTypes.Int64), list)), "0 InvalidArgument")
	s.expect(s.rows(s.Execute(s.root, "SELECT * FROM d.t ORDER BY n")), "1 [\"a\"]\n2 (null)\n4 (null)")
	s.expect(ingest("t", replace, batch(`[{"n": 6, "l": []}]`, n, list)), "1 OK")
	s.expect(s.rows(s.Execute(s.root, "SELECT * FROM d.t")), "6 []")
	s.expect(ingest("t", replace, batch(`[]`, n, list)), "0 OK")
	s.expect(s.rows(s.Execute(s.root, "SELECT * FROM d.t")), "")
	s.expect(ingest("u", fail, batch(`[{"n": "00:00:00.000001"}]`, column("n", arrow.FixedWidthTypes.Time64us))), "0 InvalidArgument")
	s.expect(s.rows(s.Execute(s.root, "SHOW TABLES FROM d")), "t")
}

func TestWideRowsFitAClientsDefaults(t *testing.T) {
	t.Parallel()
	s := serve(t, warehouse)
	got := s.rows(s.Execute(s.root, "SELECT repeat('x', 3000 + id % 1) FROM ladder.append LIMIT 3000"))
	if len(got) != 3001*3000-1 {
		t.Errorf("got %d bytes: %.200s", len(got), got)
	}
}

func TestAClientThatLeavesOrStallsEndsItsQuery(t *testing.T) {
	t.Parallel()
	s := serve(t, warehouse, func(l *serving.Limits) { l.DeliveryTime = time.Second })
	watcher := must(s.config.Warehouse.Connect(t.Context(), sql.Client{Privileged: true}, ""))
	for _, leaves := range []bool{true, false} {
		ctx, cancel := context.WithCancel(s.root)
		info := must(s.Execute(ctx, "SELECT a.id FROM ladder.append a, ladder.append b"))
		if must(s.DoGet(ctx, info.GetEndpoint()[0].GetTicket())); leaves {
			cancel()
		}
		for deadline := time.Now().Add(time.Minute); watcher.Processes()[1].Statement != ""; time.Sleep(5 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("the query is still running")
			}
		}
		cancel()
	}
}
