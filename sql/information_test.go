package sql_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/sql"
)

func TestInformationSchemaOpensOnlyTheTablesAskedFor(t *testing.T) {
	dir := t.TempDir()
	session := must(must(sql.Open(t.Context(), dir, nil)).NewSession(t.Context(), ""))
	expect(t, session, "CREATE DATABASE d; CREATE TABLE d.good (a INT); CREATE TABLE d.damaged (a INT)", "")
	must(0, os.WriteFile(filepath.Join(dir, "d.db/damaged/schema/schema-0"), []byte("{"), 0o600))
	const none = "Level,Code,Message\n"
	for _, where := range []string{"table_schema = 'd' AND table_name = 'good'", "table_name LIKE 'go%'", "table_name IN ('good', 'other')"} {
		expect(t, session, "SELECT column_name c FROM INFORMATION_SCHEMA.Columns WHERE "+where+"; SHOW WARNINGS", "c\na\n"+none)
	}
	expect(t, session, "SELECT table_name t FROM information_schema.tables WHERE table_schema = 'd'; SHOW WARNINGS", "t\ndamaged\ngood\n"+none)
	expect(t, session, "SELECT table_name t FROM information_schema.columns WHERE table_schema = 'd'; "+
		"SHOW WARNINGS WHERE message NOT LIKE 'd.damaged cannot be described%'", "t\ngood\n"+none)
	if got := must(run(session, "SHOW WARNINGS")); got == none {
		t.Error("the damaged table was left out without a warning")
	}
	expectError(t, session, "CREATE TABLE information_schema.t (a INT)", "can only be read")
	expectError(t, session, "CREATE DATABASE information_schema", "already exists")
}

func TestShowInMySQLsForms(t *testing.T) {
	session := shop()
	expect(t, session, "SWITCH paimon; REFRESH CATALOG paimon; REFRESH DATABASE paimon.shop; REFRESH TABLE orders; USE paimon.ladder; SELECT database() d", "d\nladder\n")
	expectError(t, session, "REFRESH TABLE nothing", "does not exist")
	expect(t, session, "SHOW FULL TABLES FROM paimon.shop WHERE Table_type = 'BASE TABLE' AND Tables_in_shop LIKE 'p%'", "Tables_in_shop,Table_type\nproducts,BASE TABLE\n")
	expect(t, session, "SHOW DATABASES FROM paimon LIKE 'sh%'", "Database\nshop\n")
	expect(t, session, "SHOW FULL COLUMNS FROM orders FROM shop LIKE 'total'",
		"Field,Type,Collation,Null,Key,Default,Extra,Privileges,Comment\ntotal,\"decimal(10,2)\",,YES,\"\",,\"\",\"select,insert,update\",\"\"\n")
	expect(t, session, "SHOW VARIABLES WHERE Variable_name = 'autocommit'", "Variable_name,Value,Default_Value,Changed\nautocommit,1,1,0\n")
}

func TestMySQLsVariables(t *testing.T) {
	session := shop()
	expect(t, session, "SET NAMES 'utf8' COLLATE utf8_general_ci, character_set_results = NULL, autocommit = OFF; "+
		"SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED, READ ONLY; "+
		"SELECT @@autocommit + 1 a, @@global.autocommit g, @@tx_isolation i, @@tx_read_only r", "a,g,i,r\n1,1,READ-UNCOMMITTED,1\n")
	expectError(t, session, "DROP TABLE nothing", "read-only")
	expect(t, session, "SET sql_select_limit = 1; SELECT 1 a UNION ALL SELECT 1; SET sql_select_limit = DEFAULT; SELECT 1 a UNION ALL SELECT 1", "a\n1\na\n1\n1\n")
	for _, refused := range []string{"NAMES latin1", "sql_mode = 'NO_BACKSLASH_ESCAPES'", "sql_mode = concat(@@sql_mode, ',ansi_quotes')", "version = '8'"} {
		expectError(t, session, "SET "+refused, "takes")
	}
	expect(t, session, `SELECT hex(_binary'a\0') a, hex(_binary X'1F') b, hex(0xF01) c, _utf8mb4 'é' d, N'e' e`, "a,b,c,d,e\n6100,1F,0F01,é,e\n")
}

func TestUserVariablesAndPrepare(t *testing.T) {
	session := shop()
	expect(t, session, "SET @a = 1.50, @B := @a * 2; SELECT @a, @b, @unset", "@a,@b,@unset\n1.50,3.00,\n")
	expect(t, session, "SET @text = 'SELECT ? + ? AS n'; PREPARE s FROM @text; EXECUTE S USING @a, 1; DEALLOCATE PREPARE s", "n\n2.50\n")
	for script, message := range map[string]string{
		"EXECUTE s": "unknown prepared statement", "PREPARE u FROM 'EXECUTE u'": "cannot be prepared", "PREPARE u FROM 'SELEC'": "in the prepared text",
		"PREPARE u FROM 'SELECT ?'; EXECUTE u": "1 parameters", "SET @x = '" + strings.Repeat("x", 6<<20) + "', @y = @x, @z = @x": "16 MiB",
		"PREPARE u FROM 'DROP TABLE nothing'; START TRANSACTION READ ONLY; EXECUTE u; COMMIT": "read-only",
	} {
		expectError(t, session, script, message)
	}
}

func TestRollbackNeverPretends(t *testing.T) {
	session := must(must(sql.Open(t.Context(), t.TempDir(), nil)).NewSession(t.Context(), ""))
	const write = "INSERT INTO d.t VALUES (1); "
	expect(t, session, "CREATE DATABASE d; CREATE TABLE d.t (a INT)", "")
	for script, fails := range map[string]bool{
		write: false, "BEGIN; SELECT 1; ": false, "BEGIN; " + write + "COMMIT; ": false, "SET autocommit = 0; " + write + "SET autocommit = 1; ": false,
		"BEGIN; " + write: true, "START TRANSACTION; DELETE FROM d.t; SELECT 1; ": true, "SET autocommit = 0; COMMIT; " + write: true,
		"BEGIN; " + write + "SET autocommit = 1; ": true,
	} {
		if _, err := run(session, script+"ROLLBACK"); errors.Is(err, sql.ErrNotUndone) != fails || !fails && err != nil {
			t.Errorf("%sROLLBACK gave %v", script, err)
		}
		must(0, session.Reset())
	}
}
