package infoschema

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/systemtable"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/sql/syntax"
)

// serverTables do not depend on the warehouse. Most list things that Paimon lacks, but that clients ask about.
func serverTables() map[string]table {
	const (
		ofType = `DATA_TYPE #CHARACTER_MAXIMUM_LENGTH #CHARACTER_OCTET_LENGTH #NUMERIC_PRECISION #NUMERIC_SCALE #DATETIME_PRECISION
			CHARACTER_SET_NAME COLLATION_NAME DTD_IDENTIFIER `
		ofProgram = " SQL_MODE DEFINER @CREATED CHARACTER_SET_CLIENT COLLATION_CONNECTION DATABASE_COLLATION"
		granted   = " PRIVILEGE_TYPE IS_GRANTABLE"
	)
	return map[string]table{
		"CHARACTER_SETS": {"CHARACTER_SET_NAME DEFAULT_COLLATE_NAME DESCRIPTION #MAXLEN", fixed(Row{CharacterSet, Collation, "UTF-8 Unicode", 4})},
		"COLLATIONS":     {"COLLATION_NAME CHARACTER_SET_NAME #ID IS_DEFAULT IS_COMPILED #SORTLEN", fixed(Row{Collation, CharacterSet, CollationID, "Yes", "Yes", 1})},
		"ENGINES":        {"ENGINE SUPPORT COMMENT TRANSACTIONS XA SAVEPOINTS", fixed(Row{engine, "DEFAULT", "Apache Paimon tables", "NO", "NO", "NO"})},
		"KEYWORDS":       {"WORD #RESERVED", computed(keywords)},
		"PROCESSLIST":    {"#ID USER HOST DB COMMAND #TIME STATE INFO", computed(func(s *Source) []Row { return s.Processes() })},

		"SESSION_VARIABLES": {"VARIABLE_NAME VARIABLE_VALUE", computed(func(s *Source) []Row { return s.Variables() })},
		"SESSION_STATUS":    {"VARIABLE_NAME VARIABLE_VALUE", computed(status)},
		"USER_PRIVILEGES":   {"GRANTEE TABLE_CATALOG" + granted, computed(userPrivileges)},
		"SCHEMA_PRIVILEGES": {columns: "GRANTEE TABLE_CATALOG TABLE_SCHEMA" + granted},
		"TABLE_PRIVILEGES":  {columns: "GRANTEE " + ofTable + granted},
		"COLUMN_PRIVILEGES": {columns: "GRANTEE " + ofTable + "COLUMN_NAME" + granted},

		"PLUGINS": {columns: "PLUGIN_NAME PLUGIN_VERSION PLUGIN_STATUS PLUGIN_TYPE PLUGIN_LIBRARY PLUGIN_DESCRIPTION PLUGIN_LICENSE"},
		"REFERENTIAL_CONSTRAINTS": {columns: ofConstraint + `UNIQUE_CONSTRAINT_CATALOG UNIQUE_CONSTRAINT_SCHEMA UNIQUE_CONSTRAINT_NAME
			MATCH_OPTION UPDATE_RULE DELETE_RULE TABLE_NAME REFERENCED_TABLE_NAME`},
		"PARTITIONS": {columns: ofTable + `PARTITION_NAME SUBPARTITION_NAME #PARTITION_ORDINAL_POSITION #SUBPARTITION_ORDINAL_POSITION
			PARTITION_METHOD SUBPARTITION_METHOD PARTITION_EXPRESSION SUBPARTITION_EXPRESSION PARTITION_DESCRIPTION #TABLE_ROWS PARTITION_COMMENT`},
		"ROUTINES": {columns: "SPECIFIC_NAME ROUTINE_CATALOG ROUTINE_SCHEMA ROUTINE_NAME ROUTINE_TYPE " + ofType + `ROUTINE_BODY ROUTINE_DEFINITION
			IS_DETERMINISTIC SQL_DATA_ACCESS SECURITY_TYPE @LAST_ALTERED ROUTINE_COMMENT` + ofProgram},
		"PARAMETERS": {columns: "SPECIFIC_CATALOG SPECIFIC_SCHEMA SPECIFIC_NAME #ORDINAL_POSITION PARAMETER_MODE PARAMETER_NAME " + ofType + "ROUTINE_TYPE"},
		"TRIGGERS": {columns: `TRIGGER_CATALOG TRIGGER_SCHEMA TRIGGER_NAME EVENT_MANIPULATION EVENT_OBJECT_CATALOG EVENT_OBJECT_SCHEMA
			EVENT_OBJECT_TABLE #ACTION_ORDER ACTION_CONDITION ACTION_STATEMENT ACTION_ORIENTATION ACTION_TIMING` + ofProgram},
		"EVENTS": {columns: "EVENT_CATALOG EVENT_SCHEMA EVENT_NAME EVENT_DEFINITION EVENT_TYPE STATUS EVENT_COMMENT" + ofProgram},
	}
}

func computed(rows func(*Source) []Row) func(context.Context, request) ([]Row, error) {
	return func(_ context.Context, r request) ([]Row, error) { return rows(r.Source), nil }
}

func fixed(rows ...Row) func(context.Context, request) ([]Row, error) {
	return computed(func(*Source) []Row { return rows })
}

func keywords(*Source) (rows []Row) {
	for _, word := range slices.Compact(syntax.Keywords()) {
		reserved := 0
		if syntax.IsReserved(word) {
			reserved = 1
		}
		rows = append(rows, Row{word, reserved})
	}
	return rows
}

func (s *Source) grantee() string { return syntax.Quote(s.User, '\'') + "@'%'" }

func (s *Source) privileges() []string {
	if s.ReadOnly {
		return []string{"SELECT", "SHOW VIEW"}
	}
	return []string{"SELECT", "SHOW VIEW", "INSERT", "UPDATE", "DELETE", "CREATE", "CREATE VIEW", "ALTER", "DROP", "EXECUTE"}
}

func userPrivileges(s *Source) (rows []Row) {
	for _, privilege := range s.privileges() {
		rows = append(rows, Row{s.grantee(), s.Catalog, privilege, "NO"})
	}
	return rows
}

// Accounts returns a table of the database mysql, or nil. It knows only the session's own user.
func (s *Source) Accounts(table string) *scan.Table {
	switch writes := either(s.ReadOnly, "N", "Y"); table {
	case "user":
		return List("Host User Select_priv Insert_priv Update_priv Delete_priv Create_priv Drop_priv Alter_priv Grant_priv File_priv",
			Row{"%", s.User, "Y", writes, writes, writes, writes, writes, writes, "N", "N"}).Table("mysql.user")
	case "tables_priv", "columns_priv":
		return List("Host Db User Table_name Column_name Grantor Table_priv Column_priv").Table("mysql." + table)
	}
	return nil
}

// Table makes a listing readable by queries.
func (l Listing) Table(name string) *scan.Table {
	return scan.Listed(name, l.Fields, func(context.Context, predicate.Predicate, []int) (systemtable.Rows, error) { return l.Values(), nil })
}
