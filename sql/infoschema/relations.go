package infoschema

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tarnlake/tarn/internal/doris"
	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/tabledef"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/sql/ddl"
)

// All text is UTF-8, and is compared by its bytes.
const (
	CharacterSet = "utf8mb4"
	Collation    = "utf8mb4_bin"
	CollationID  = 46
)

const (
	engine       = "Paimon"
	primary      = "PRIMARY"
	openedAtOnce = 16

	ofTable      = "TABLE_CATALOG TABLE_SCHEMA TABLE_NAME "
	ofConstraint = "CONSTRAINT_CATALOG CONSTRAINT_SCHEMA CONSTRAINT_NAME "
)

func relationTables() map[string]table {
	return map[string]table{
		"SCHEMATA": {"CATALOG_NAME SCHEMA_NAME DEFAULT_CHARACTER_SET_NAME DEFAULT_COLLATION_NAME SQL_PATH", schemata},
		"TABLES": {ofTable + `TABLE_TYPE ENGINE TABLE_COLLATION CREATE_OPTIONS TABLE_COMMENT #VERSION ROW_FORMAT #TABLE_ROWS #AVG_ROW_LENGTH
			#DATA_LENGTH #MAX_DATA_LENGTH #INDEX_LENGTH #DATA_FREE #AUTO_INCREMENT @CREATE_TIME @UPDATE_TIME @CHECK_TIME #CHECKSUM`, eachRelation(tableRows)},
		"VIEWS": {ofTable + "VIEW_DEFINITION CHECK_OPTION IS_UPDATABLE DEFINER SECURITY_TYPE CHARACTER_SET_CLIENT COLLATION_CONNECTION", eachRelation(viewRows)},
		"COLUMNS": {ofTable + `COLUMN_NAME #ORDINAL_POSITION COLUMN_DEFAULT IS_NULLABLE DATA_TYPE #CHARACTER_MAXIMUM_LENGTH #CHARACTER_OCTET_LENGTH
			#NUMERIC_PRECISION #NUMERIC_SCALE #DATETIME_PRECISION CHARACTER_SET_NAME COLLATION_NAME COLUMN_TYPE COLUMN_KEY EXTRA PRIVILEGES
			COLUMN_COMMENT GENERATION_EXPRESSION`, eachSchema(columnRows)},
		"STATISTICS": {ofTable + `#NON_UNIQUE INDEX_SCHEMA INDEX_NAME #SEQ_IN_INDEX COLUMN_NAME COLLATION #CARDINALITY #SUB_PART PACKED NULLABLE
			INDEX_TYPE COMMENT INDEX_COMMENT`, eachSchema(indexRows)},
		"KEY_COLUMN_USAGE": {ofConstraint + ofTable + `COLUMN_NAME #ORDINAL_POSITION #POSITION_IN_UNIQUE_CONSTRAINT REFERENCED_TABLE_SCHEMA
			REFERENCED_TABLE_NAME REFERENCED_COLUMN_NAME`, eachSchema(keyRows)},
		"TABLE_CONSTRAINTS": {ofConstraint + "TABLE_SCHEMA TABLE_NAME CONSTRAINT_TYPE", eachSchema(constraintRows)},
	}
}

func (r request) databaseNames(ctx context.Context) ([]string, error) {
	names, err := r.Databases(ctx)
	names = append([]string{Name}, slices.DeleteFunc(slices.Clone(names), Is)...)
	return slices.DeleteFunc(names, func(name string) bool { return !r.databases.Contains(types.BytesValue(name)) }), err
}

func schemata(ctx context.Context, r request) (rows []Row, _ error) {
	names, err := r.databaseNames(ctx)
	for _, name := range names {
		rows = append(rows, Row{r.Catalog, name, CharacterSet, Collation})
	}
	return rows, err
}

// subject is one table or view that a request describes.
type subject struct {
	request
	Relation
	database string
}

func (r request) subjects(ctx context.Context) (all []subject, _ error) {
	databases, err := r.databaseNames(ctx)
	for _, database := range databases {
		relations, err := r.Relations(ctx, database)
		if err != nil && !errors.Is(err, catalog.ErrMissing) {
			return nil, err
		}
		for _, relation := range relations {
			if r.tables.Contains(types.BytesValue(relation.Name)) {
				all = append(all, subject{r, relation, database})
			}
		}
	}
	return all, err
}

// eachRelation warns of a table or view that does not open, so that it does not hide the others.
func eachRelation(describe func(context.Context, subject) ([]Row, error)) func(context.Context, request) ([]Row, error) {
	return func(ctx context.Context, r request) ([]Row, error) {
		subjects, err := r.subjects(ctx)
		if err != nil {
			return nil, err
		}
		rows, group := make([][]Row, len(subjects)), new(errgroup.Group)
		group.SetLimit(openedAtOnce)
		for i := 0; i < len(subjects) && ctx.Err() == nil; i++ {
			group.Go(func() (err error) {
				defer fault.Recover(&err)
				if rows[i], err = describe(ctx, subjects[i]); err != nil && ctx.Err() == nil {
					r.Warn(fmt.Sprintf("%s.%s cannot be described: %v", subjects[i].database, subjects[i].Name, err))
				}
				return nil
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		return slices.Concat(rows...), ctx.Err()
	}
}

func eachSchema(describe func(subject, *snapshot.Schema) []Row) func(context.Context, request) ([]Row, error) {
	return eachRelation(func(ctx context.Context, s subject) ([]Row, error) {
		schema, err := s.Schema(ctx, s.database, s.Name)
		if err != nil {
			return nil, err
		}
		return describe(s, schema), nil
	})
}

// TableType says in MySQL's words what a relation of a database is.
func TableType(database string, r Relation) string {
	switch {
	case Is(database):
		return "SYSTEM VIEW"
	case r.IsView:
		return "VIEW"
	}
	return "BASE TABLE"
}

func (s subject) view(ctx context.Context) (*catalog.View, error) {
	return s.View(ctx, catalog.Name{Database: s.database, Table: s.Name})
}

func tableRows(ctx context.Context, s subject) ([]Row, error) {
	comment, err := s.comment(ctx)
	return []Row{{s.Catalog, s.database, s.Name, TableType(s.database, s.Relation), when(!s.IsView, engine), Collation, "", comment}}, err
}

func (s subject) comment(ctx context.Context) (string, error) {
	if !s.comments {
		return "", nil
	} else if s.IsView {
		view, err := s.view(ctx)
		if err != nil {
			return "", err
		}
		return view.Comment, nil
	}
	schema, err := s.Schema(ctx, s.database, s.Name)
	if err != nil || schema.Comment == nil {
		return "", err
	}
	return *schema.Comment, nil
}

func viewRows(ctx context.Context, s subject) ([]Row, error) {
	if !s.IsView {
		return nil, nil
	}
	view, err := s.view(ctx)
	if err != nil {
		return nil, err
	}
	return []Row{{s.Catalog, s.database, s.Name, view.Query, "NONE", "NO", "", "INVOKER", CharacterSet, Collation}}, nil
}

// when is NULL unless a condition holds.
func when(condition bool, cell any) any {
	if condition {
		return cell
	}
	return nil
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func columnRows(s subject, schema *snapshot.Schema) (rows []Row) {
	const characterBytes = 4
	digits := map[types.Kind]int{types.Boolean: 3, types.TinyInt: 3, types.SmallInt: 5, types.Int: 10, types.BigInt: 19, types.Float: 12, types.Double: 22}
	for i, field := range schema.Fields {
		t, spelled := field.Type, ddl.MySQLType(field.Type)
		name, _, _ := strings.Cut(spelled, "(")
		isText, bytes := t.IsString() && !t.IsVariant(), int64(t.Length)
		if isText && t.Length < types.Unbounded {
			bytes *= characterBytes
		}
		precision, isNumber := digits[t.Kind]
		if t.Kind == types.Decimal {
			precision, isNumber = t.Precision, true
		}
		rows = append(rows, Row{
			s.Catalog, s.database, s.Name, field.Name, i + 1, defaultOf(field, schema), either(t.NotNull, "NO", "YES"), name,
			when(isText || t.IsBinary(), t.Length), when(isText || t.IsBinary(), bytes), when(isNumber, precision), when(isNumber && !t.IsFloat(), t.Scale),
			when(t.IsTimestamp() || t.Kind == types.Time, min(t.Precision, ddl.MySQLFractionDigits)), when(isText, CharacterSet), when(isText, Collation),
			spelled, either(slices.Contains(schema.PrimaryKeys, field.Name), "PRI", ""), "", either(s.ReadOnly, "select", "select,insert,update"),
			field.Comment, "",
		})
	}
	return rows
}

func defaultOf(field types.Field, schema *snapshot.Schema) any {
	if slices.Contains(schema.Options.List(doris.DefaultNowOption), field.Name) {
		return "CURRENT_TIMESTAMP"
	} else if field.Default == nil {
		return nil
	}
	return tabledef.DefaultText(*field.Default)
}

func indexRows(s subject, schema *snapshot.Schema) (rows []Row) {
	for i, column := range schema.PrimaryKeys {
		rows = append(rows, Row{s.Catalog, s.database, s.Name, 0, s.database, primary, i + 1, column, "A", nil, nil, nil, "", "LSM", "", ""})
	}
	return rows
}

func keyRows(s subject, schema *snapshot.Schema) (rows []Row) {
	for i, column := range schema.PrimaryKeys {
		rows = append(rows, Row{s.Catalog, s.database, primary, s.Catalog, s.database, s.Name, column, i + 1})
	}
	return rows
}

func constraintRows(s subject, schema *snapshot.Schema) []Row {
	if len(schema.PrimaryKeys) == 0 {
		return nil
	}
	return []Row{{s.Catalog, s.database, primary, s.database, s.Name, "PRIMARY KEY"}}
}
