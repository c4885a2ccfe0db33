package flight

import (
	"context"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql/schema_ref"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector/arrowbatch"
	"github.com/tarnlake/tarn/sql"
)

type (
	descriptor = *flight.FlightDescriptor
	chunks     = <-chan flight.StreamChunk
)

// listing answers a call about the catalog: its ticket is the call itself.
func (h *handler) listing(d descriptor, schema *arrow.Schema) (*flight.FlightInfo, error) {
	return h.info(d, schema, d.GetCmd()), nil
}

// list sends the rows that find returns. Their cells are strings, bytes or int32.
func (h *handler) list(ctx context.Context, schema *arrow.Schema, find func(*sql.Session) ([][]any, error)) (*arrow.Schema, chunks, error) {
	rows, err := withClient(ctx, func(c *client) ([][]any, error) { return find(c.session) })
	if err != nil {
		return nil, nil, err
	}
	const batchRows = 256
	sent, builder := make(chan flight.StreamChunk, len(rows)/batchRows+1), array.NewRecordBuilder(h.Alloc, schema)
	defer builder.Release()
	defer close(sent)
	for batch := range slices.Chunk(rows, batchRows) {
		for _, row := range batch {
			for i, cell := range row {
				switch cell := cell.(type) {
				case string:
					builder.Field(i).(*array.StringBuilder).Append(cell)
				case []byte:
					builder.Field(i).(*array.BinaryBuilder).Append(cell)
				case int32:
					builder.Field(i).(*array.Int32Builder).Append(cell)
				}
			}
		}
		sent <- flight.StreamChunk{Data: builder.NewRecordBatch()}
	}
	return schema, sent, nil
}

func noRows(*sql.Session) ([][]any, error) { return nil, nil }

// matching keeps the names that are LIKE a pattern, if there is one.
func matching[T any](all []T, name func(T) string, pattern *string) ([]T, error) {
	if pattern == nil {
		return all, nil
	}
	wildcards := strings.NewReplacer(`\\_`, "_", `\\%`, "%", "_", ".", "%", ".*")
	like, err := regexp.Compile("(?s)^" + wildcards.Replace(regexp.QuoteMeta(*pattern)) + "$")
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(item T) bool { return !like.MatchString(name(item)) }), nil
}

func databases(ctx context.Context, s *sql.Session, filter flightsql.GetDBSchemas) ([]string, error) {
	names, err := s.Databases(ctx)
	if catalog := filter.GetCatalog(); err != nil || catalog != nil && *catalog != s.CatalogName() {
		return nil, err
	}
	return matching(names, func(name string) string { return name }, filter.GetDBSchemaFilterPattern())
}

func (h *handler) GetFlightInfoCatalogs(_ context.Context, d descriptor) (*flight.FlightInfo, error) {
	return h.listing(d, schema_ref.Catalogs)
}

func (h *handler) DoGetCatalogs(ctx context.Context) (*arrow.Schema, chunks, error) {
	return h.list(ctx, schema_ref.Catalogs, func(s *sql.Session) ([][]any, error) { return [][]any{{s.CatalogName()}}, nil })
}

func (h *handler) GetFlightInfoSchemas(_ context.Context, _ flightsql.GetDBSchemas, d descriptor) (*flight.FlightInfo, error) {
	return h.listing(d, schema_ref.DBSchemas)
}

func (h *handler) DoGetDBSchemas(ctx context.Context, filter flightsql.GetDBSchemas) (*arrow.Schema, chunks, error) {
	return h.list(ctx, schema_ref.DBSchemas, func(s *sql.Session) (rows [][]any, _ error) {
		names, err := databases(ctx, s, filter)
		for _, name := range names {
			rows = append(rows, []any{s.CatalogName(), name})
		}
		return rows, err
	})
}

var tableTypes = map[bool]string{false: "TABLE", true: "VIEW"}

func (h *handler) GetFlightInfoTableTypes(_ context.Context, d descriptor) (*flight.FlightInfo, error) {
	return h.listing(d, schema_ref.TableTypes)
}

func (h *handler) DoGetTableTypes(ctx context.Context) (*arrow.Schema, chunks, error) {
	return h.list(ctx, schema_ref.TableTypes, func(*sql.Session) ([][]any, error) {
		return [][]any{{tableTypes[false]}, {tableTypes[true]}}, nil
	})
}

func tablesSchema(filter flightsql.GetTables) *arrow.Schema {
	if filter.GetIncludeSchema() {
		return schema_ref.TablesWithIncludedSchema
	}
	return schema_ref.Tables
}

func (h *handler) GetFlightInfoTables(_ context.Context, filter flightsql.GetTables, d descriptor) (*flight.FlightInfo, error) {
	return h.listing(d, tablesSchema(filter))
}

func (h *handler) DoGetTables(ctx context.Context, filter flightsql.GetTables) (*arrow.Schema, chunks, error) {
	return h.list(ctx, tablesSchema(filter), func(s *sql.Session) (rows [][]any, _ error) {
		names, err := databases(ctx, s, filter)
		for i := 0; i < len(names) && err == nil; i++ {
			rows, err = h.appendTables(ctx, rows, s, names[i], filter)
		}
		return rows, err
	})
}

func (h *handler) appendTables(ctx context.Context, rows [][]any, s *sql.Session, database string, filter flightsql.GetTables) ([][]any, error) {
	relations, err := s.Relations(ctx, database)
	if err == nil {
		relations, err = matching(relations, func(r sql.Relation) string { return r.Name }, filter.GetTableNameFilterPattern())
	}
	for _, relation := range relations {
		kind := tableTypes[relation.IsView]
		if wanted := filter.GetTableTypes(); len(wanted) > 0 && !slices.Contains(wanted, kind) {
			continue
		}
		row := []any{s.CatalogName(), database, relation.Name, kind}
		if filter.GetIncludeSchema() {
			row = append(row, flight.SerializeSchema(readableColumns(ctx, s, database, relation.Name), h.Alloc))
		}
		rows = append(rows, row)
	}
	return rows, err
}

// readableColumns has none for a table or view that does not open, so that it does not hide the others.
func readableColumns(ctx context.Context, s *sql.Session, database, name string) *arrow.Schema {
	var fields []types.Field
	if schema, err := s.Schema(ctx, database, name); err == nil {
		fields = slices.DeleteFunc(slices.Clone(schema.Fields), func(f types.Field) bool {
			_, unreadable := f.Type.Unreadable()
			return unreadable
		})
	}
	schema, _ := arrowbatch.Schema(fields)
	return schema
}

func (h *handler) GetFlightInfoPrimaryKeys(_ context.Context, _ flightsql.TableRef, d descriptor) (*flight.FlightInfo, error) {
	return h.listing(d, schema_ref.PrimaryKeys)
}

func (h *handler) DoGetPrimaryKeys(ctx context.Context, table flightsql.TableRef) (*arrow.Schema, chunks, error) {
	return h.list(ctx, schema_ref.PrimaryKeys, func(s *sql.Session) (rows [][]any, _ error) {
		database := s.Database()
		if table.DBSchema != nil {
			database = *table.DBSchema
		}
		schema, err := s.Schema(ctx, database, table.Table)
		if err != nil {
			return nil, err
		}
		for i, column := range schema.PrimaryKeys {
			rows = append(rows, []any{s.CatalogName(), database, table.Table, column, int32(i + 1), "PRIMARY"})
		}
		return rows, nil
	})
}

// Paimon has no foreign keys.

func (h *handler) GetFlightInfoImportedKeys(_ context.Context, _ flightsql.TableRef, d descriptor) (*flight.FlightInfo, error) {
	return h.listing(d, schema_ref.ImportedKeys)
}

func (h *handler) DoGetImportedKeys(ctx context.Context, _ flightsql.TableRef) (*arrow.Schema, chunks, error) {
	return h.list(ctx, schema_ref.ImportedKeys, noRows)
}

func (h *handler) GetFlightInfoExportedKeys(_ context.Context, _ flightsql.TableRef, d descriptor) (*flight.FlightInfo, error) {
	return h.listing(d, schema_ref.ExportedKeys)
}

func (h *handler) DoGetExportedKeys(ctx context.Context, _ flightsql.TableRef) (*arrow.Schema, chunks, error) {
	return h.list(ctx, schema_ref.ExportedKeys, noRows)
}

func (h *handler) GetFlightInfoCrossReference(_ context.Context, _ flightsql.CrossTableRef, d descriptor) (*flight.FlightInfo, error) {
	return h.listing(d, schema_ref.CrossReference)
}

func (h *handler) DoGetCrossReference(ctx context.Context, _ flightsql.CrossTableRef) (*arrow.Schema, chunks, error) {
	return h.list(ctx, schema_ref.CrossReference, noRows)
}

func serverFacts() map[flightsql.SqlInfo]any {
	version := "unknown"
	if build, ok := debug.ReadBuildInfo(); ok {
		version = build.Main.Version
	}
	return map[flightsql.SqlInfo]any{
		flightsql.SqlInfoFlightSqlServerName:          "Tarn",
		flightsql.SqlInfoFlightSqlServerVersion:       version,
		flightsql.SqlInfoFlightSqlServerArrowVersion:  arrow.PkgVersion,
		flightsql.SqlInfoFlightSqlServerReadOnly:      false,
		flightsql.SqlInfoFlightSqlServerSql:           true,
		flightsql.SqlInfoFlightSqlServerSubstrait:     false,
		flightsql.SqlInfoFlightSqlServerTransaction:   int32(flightsql.SqlTransactionNone),
		flightsql.SqlInfoFlightSqlServerBulkIngestion: true,
		flightsql.SqlInfoIdentifierQuoteChar:          "`",
	}
}

func (h *handler) describeServer() {
	for id, value := range serverFacts() {
		_ = h.RegisterSqlInfo(id, value) // It refuses only values of other types.
	}
}

// DoGetSqlInfo leaves out the facts that it lacks. The library would fail the call, and drivers ask for many.
//
//nolint:revive // The name is the library's.
func (h *handler) DoGetSqlInfo(ctx context.Context, request flightsql.GetSqlInfo) (*arrow.Schema, chunks, error) {
	facts := serverFacts()
	known := slices.DeleteFunc(slices.Clone(request.GetInfo()), func(id uint32) bool { return facts[flightsql.SqlInfo(id)] == nil })
	if len(known) == 0 && len(request.GetInfo()) > 0 {
		return h.list(ctx, schema_ref.SqlInfo, noRows)
	}
	return h.BaseServer.DoGetSqlInfo(ctx, factIDs(known))
}

type factIDs []uint32

func (ids factIDs) GetInfo() []uint32 { return ids }
