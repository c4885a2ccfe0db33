package infoschema

import (
	"context"
	"strconv"
	"strings"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// Show returns the rows of a form of SHOW, before any LIKE. database is for TABLE STATUS.
func (s *Source) Show(ctx context.Context, name, database string) (Listing, error) {
	from := func(table, columns string) (Listing, error) {
		r := request{Source: s, databases: predicate.OneOf(types.BytesValue(database)), tables: predicate.Everything(), comments: true}
		listing, err := tables()[table].list(ctx, r)
		return listing.Select(columns), err
	}
	switch name {
	case "CATALOGS":
		return List("#CatalogId CatalogName Type IsCurrent CreateTime LastUpdateTime Comment", Row{1, s.Catalog, "paimon", "Yes", nil, nil, ""}), nil
	case "GRANTS":
		return List("Grants", Row{"GRANT " + strings.Join(s.privileges(), ", ") + " ON *.* TO " + s.grantee()}), nil
	case "PRIVILEGES":
		return from("USER_PRIVILEGES", "Privilege=PRIVILEGE_TYPE Context=TABLE_CATALOG Comment=GRANTEE")
	case "PROCESSLIST":
		return from(name, "Id User Host db Command Time State Info")
	case "STATUS":
		return from("SESSION_STATUS", "Variable_name Value=VARIABLE_VALUE")
	case "CHARSET":
		listing, err := from("CHARACTER_SETS", "Charset=CHARACTER_SET_NAME Description Default=DEFAULT_COLLATE_NAME Maxlen")
		listing.Fields[2].Name = "Default collation"
		return listing, err
	case "COLLATION":
		return from("COLLATIONS", "Collation=COLLATION_NAME Charset=CHARACTER_SET_NAME Id Default=IS_DEFAULT Compiled=IS_COMPILED Sortlen")
	case "ENGINES":
		return from(name, "Engine Support Comment Transactions XA Savepoints")
	case "PLUGINS":
		return List("Name Status Type Library License"), nil
	case "TRIGGERS":
		return List("Trigger Event Table Statement Timing @Created sql_mode Definer"), nil
	case "TABLE STATUS":
		return from("TABLES", `Name=TABLE_NAME Engine Version Row_format Rows=TABLE_ROWS Avg_row_length Data_length Max_data_length Index_length
			Data_free Auto_increment Create_time Update_time Check_time Collation=TABLE_COLLATION Checksum Create_options Comment=TABLE_COMMENT`)
	default: // Events, procedures and functions.
		return List("Db Name Type Definer @Modified @Created Security_type Comment"), nil
	}
}

func status(s *Source) []Row {
	return []Row{{"Threads_connected", strconv.Itoa(len(s.Processes()))}}
}

// Describe returns MySQL's SHOW [FULL] COLUMNS of a schema.
func (s *Source) Describe(schema *snapshot.Schema, full bool) Listing {
	const nullToExtra = " Null=IS_NULLABLE Key=COLUMN_KEY Default=COLUMN_DEFAULT Extra"
	all := List(tables()["COLUMNS"].columns, columnRows(subject{request: request{Source: s}}, schema)...)
	if full {
		return all.Select("Field=COLUMN_NAME Type=COLUMN_TYPE Collation=COLLATION_NAME" + nullToExtra + " Privileges Comment=COLUMN_COMMENT")
	}
	return all.Select("Field=COLUMN_NAME Type=COLUMN_TYPE" + nullToExtra)
}

// Indexes returns SHOW INDEX of a table: its primary key.
func Indexes(table string, schema *snapshot.Schema) Listing {
	return List(tables()["STATISTICS"].columns, indexRows(subject{request: request{Source: new(Source)}, Relation: Relation{Name: table}}, schema)...).Select(
		"Table=TABLE_NAME Non_unique Key_name=INDEX_NAME Seq_in_index Column_name Collation Cardinality Sub_part Packed Null=NULLABLE Index_type Comment Index_comment")
}
