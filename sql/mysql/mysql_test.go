package mysql_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	driver "github.com/go-sql-driver/mysql"

	"github.com/tarnlake/tarn/sql/mysql"
	"github.com/tarnlake/tarn/sql/serving"
	"github.com/tarnlake/tarn/sql/serving/servingtest"
)

// everyText is the first row of d.every at +01:00.
const everyText = "1|1|-128|-32768|-9223372036854775808|1.5|-2.25e+100|-12345678.90|1234567890123456789012345678.0123456789|abc|é湖🙂|" +
	"it's \\ \"x\"|\x00\xff|'\x00\\\xfe|2024-02-29|23:59:58.120|1969-12-31 23:59:59.123456|2024-01-31 08:00:00.123456|" +
	`2024-01-31 09:00:00.120|[1,null]|{"k":1}|{"x":1,"y":"z"}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t *testing.T, config *serving.Config) string {
	return servingtest.Start(t, mysql.New(config))
}

// open takes the rest of a DSN from its database on.
func open(t testing.TB, login, address, rest string) *sql.DB {
	config := must(driver.ParseDSN(login + "@tcp(" + address + ")/" + rest))
	config.Logger = new(driver.NopLogger)
	db := sql.OpenDB(must(driver.NewConnector(config)))
	t.Cleanup(func() { _ = db.Close() })
	return db
}

const root, reader = "root:" + servingtest.RootPassword, "reader:" + servingtest.ReaderPassword

type client struct {
	*sql.Conn
	t *testing.T
}

func connect(t *testing.T, login, address, rest string) client {
	conn := must(open(t, login, address, rest).Conn(t.Context()))
	t.Cleanup(func() { _ = conn.Close() })
	return client{conn, t}
}

func describe(err error) string {
	if refused, ok := errors.AsType[*driver.MySQLError](err); ok {
		return fmt.Sprint("error ", refused.Number)
	}
	return fmt.Sprint(err)
}

// text returns the rows of all results with a space between them, or an error's code.
func (c client) text(query string, arguments ...any) string {
	rows, err := c.QueryContext(context.Background(), query, arguments...)
	if err != nil {
		return describe(err)
	}
	defer rows.Close()
	var lines []string
	for more := true; more; more = rows.NextResultSet() {
		for rows.Next() {
			cells, targets := make([]string, len(must(rows.Columns()))), []any{}
			for range cells {
				targets = append(targets, new(sql.NullString))
			}
			must(0, rows.Scan(targets...))
			for i, target := range targets {
				if cells[i] = "NULL"; target.(*sql.NullString).Valid {
					cells[i] = target.(*sql.NullString).String
				}
			}
			lines = append(lines, strings.Join(cells, "|"))
		}
	}
	if rows.Err() != nil {
		return describe(rows.Err())
	}
	return strings.Join(lines, " ")
}

func (c client) expect(query, want string, arguments ...any) {
	c.t.Helper()
	if got := c.text(query, arguments...); got != want {
		c.t.Errorf("%.200s: got %.300q, want %.300q", query, got, want)
	}
}

func TestEveryTypeInTextAndBinaryRows(t *testing.T) {
	t.Parallel()
	c := connect(t, root, start(t, servingtest.Config(t)), "paimon.d?time_zone=%27%2B01%3A00%27")
	want := everyText + " 2" + strings.Repeat("|NULL", 21)
	c.expect("SELECT * FROM every ORDER BY id", want)
	c.expect("SELECT * FROM every WHERE id > ? ORDER BY id", want, 0)
	c.expect("SELECT NULL, CAST('NaN' AS DOUBLE), '', id = 1 FROM every WHERE id = 1", "NULL|NaN||1")
	c.expect("SELECT NULL, CAST('NaN' AS DOUBLE), '', id = 1 FROM every WHERE id = ?", "NULL|NaN||1", 1)

	rows := must(c.QueryContext(t.Context(), "SELECT * FROM every LIMIT 0"))
	defer rows.Close()
	var names []string
	columns := must(rows.ColumnTypes())
	for _, column := range columns {
		names = append(names, column.DatabaseTypeName())
	}
	const types = "INT TINYINT TINYINT SMALLINT BIGINT FLOAT DOUBLE DECIMAL DECIMAL CHAR VARCHAR TEXT BINARY BLOB DATE TIME DATETIME DATETIME DATETIME JSON JSON JSON"
	if precision, scale, _ := columns[7].DecimalSize(); strings.Join(names, " ") != types || precision != 10 || scale != 2 {
		t.Errorf("got the types %v, and DECIMAL(%d, %d)", names, precision, scale)
	}
}

func TestArguments(t *testing.T) {
	t.Parallel()
	address := start(t, servingtest.Config(t))
	for _, options := range []string{"", "?interpolateParams=true"} {
		c := connect(t, root, address, "d"+options)
		for column, value := range map[string]any{
			"b": true, "i8": -128, "i64": int64(math.MinInt64), "f": 1.5, "g": -2.25e100, "n": "-12345678.90", "v": "é湖🙂", "s": `it's \ "x"`,
			"raw": []byte("'\x00\\\xfe"), "day": "2024-02-29", "clock": "23:59:58.12", "ts": time.UnixMicro(-876544).UTC(),
		} {
			c.expect("SELECT id FROM every WHERE "+column+" = ?", "1", value)
		}
		c.expect("SELECT ?, ? FROM every LIMIT ?", "NULL|18446744073709551615", nil, uint64(math.MaxUint64), 1)
	}
	long := strings.Repeat("湖", 100_000)
	connect(t, root, address, "d?maxAllowedPacket=4096").expect("SELECT ?, ?", long+"|x", long, "x")
}

func TestManyRowsAndLargeOnes(t *testing.T) {
	t.Parallel()
	c := connect(t, reader, start(t, javas(t)), "ladder")
	count := c.text("SELECT count(*) FROM append")
	for _, query := range []string{"SELECT id FROM append", "SELECT /*+ SET_VAR(parallel_pipeline_task_num = 7, batch_size = 100) */ id FROM append"} {
		if got := strings.Count(c.text(query), " ") + 1; fmt.Sprint(got) != count {
			t.Errorf("%s gave %d rows of %s", query, got, count)
		}
	}
	for _, size := range []int{1<<24 - 5, 1 << 24} { // The first fills a packet exactly.
		c.expect(fmt.Sprintf("SELECT repeat('x', %d)", size), strings.Repeat("x", size))
	}
}

func TestErrorCodes(t *testing.T) {
	t.Parallel()
	address := start(t, servingtest.Config(t))
	c := connect(t, root, address, "")
	for query, code := range map[string]int{
		"SELEC 1": 1064, "SELECT 1; SELECT 2": 1064, "SELECT $$": 1054, "SHOW TABLES": 1046, "USE nothing": 1049, "SWITCH nothing": 1049,
		"SELECT * FROM d.nothing": 1146, "DESCRIBE d.nothing": 1146, "SHOW CREATE TABLE d.nothing": 1146, "SELECT * FROM information_schema.nothing": 1146,
		"SELECT id FROM d.every, d.names": 1052, "SELECT nothing()": 1305, "SELECT @@nothing": 1193, "KILL 999": 1094, "SET NAMES latin1": 1231,
		"CREATE DATABASE d": 1007, "CREATE TABLE d.every (a INT)": 1050, "INSERT INTO d.visits VALUES (1)": 1136,
		"LOAD DATA INFILE 'f' INTO TABLE d.visits": 1235, "SELECT 1 INTO OUTFILE 'f'": 1235, "SELECT load_file('f')": 1305,
	} {
		c.expect(query, fmt.Sprint("error ", code))
	}
	c.expect("SELECT * FROM d.nothing WHERE 1 = ?", "error 1146", 1)
	connect(t, reader, address, "d").expect("DELETE FROM every", "error 1290")
	for login, want := range map[string]string{"root:wrong": "error 1045", "root": "error 1045", "nobody:" + servingtest.RootPassword: "error 1045", root: "error 1049"} {
		if got := describe(open(t, login, address, "nothing").PingContext(t.Context())); got != want {
			t.Errorf("logging in as %s gave %s", login, got)
		}
	}
}

func TestSeveralStatements(t *testing.T) {
	t.Parallel()
	c := connect(t, root, start(t, servingtest.Config(t)), "?multiStatements=true")
	c.expect("USE d; SELECT 1; INSERT INTO visits VALUES (1, 1); SELECT k, ';' FROM visits;", "1 1|;")
	c.expect("SELECT 1; SELECT nothing; DELETE FROM visits", "error 1054")
	c.expect("SELECT 1; SELEC", "error 1064")
	c.expect("/* nothing */", "")
	c.expect("SELECT count(*) FROM visits", "1")
}

func TestRollbackOfAWriteFails(t *testing.T) {
	t.Parallel()
	db := open(t, root, start(t, servingtest.Config(t)), "d")
	tx := must(db.BeginTx(t.Context(), nil))
	if affected := must(must(tx.ExecContext(t.Context(), "INSERT INTO visits VALUES (?, 1), (2, 1)", 1)).RowsAffected()); affected != 2 {
		t.Errorf("%d rows were affected", affected)
	}
	if got := describe(tx.Rollback()); got != "error 1196" {
		t.Error("ROLLBACK gave", got)
	}
	tx = must(db.BeginTx(t.Context(), &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelReadCommitted}))
	if _, err := tx.ExecContext(t.Context(), "DELETE FROM visits"); describe(err) != "error 1290" || tx.Rollback() != nil {
		t.Error("a read-only transaction gave", err)
	}
}

func TestWhatDashboardsSend(t *testing.T) {
	t.Parallel()
	c := connect(t, reader, start(t, servingtest.Config(t)), "d?charset=utf8mb4&collation=utf8mb4_general_ci&maxAllowedPacket=0")
	for _, q := range [][2]string{
		{"select @@version_comment limit 1", "Tarn"},
		{"SELECT VERSION(), DATABASE(), @@max_allowed_packet, @@tx_isolation, @@tx_read_only", "5.7.99|d|16777216|READ-COMMITTED|0"},
		{"SELECT @@GLOBAL.character_set_server, @@GLOBAL.collation_server", "utf8mb4|utf8mb4_bin"},
		{"SHOW CREATE TABLE visits", "visits|CREATE TABLE `visits` (\n  `k` int NOT NULL,\n  `hits` bigint DEFAULT '0' SUM,\n  PRIMARY KEY (`k`)\n" +
			") ENGINE=OLAP AGGREGATE KEY(`k`) DISTRIBUTED BY HASH(`k`) BUCKETS 2"},
		{"SHOW CATALOGS", "1|paimon|paimon|Yes|NULL|NULL|"},
		{"SHOW GRANTS FOR CURRENT_USER()", "GRANT SELECT, SHOW VIEW ON *.* TO 'reader'@'%'"},
		{"SHOW VARIABLES LIKE 'partial_revokes'", ""},
		{"SELECT user, insert_priv FROM mysql.user", "reader|N"},
		{"SELECT * FROM information_schema.TABLES t WHERE t.TABLE_SCHEMA = 'information_schema' AND t.TABLE_NAME = 'CHECK_CONSTRAINTS'", ""},
		{`SELECT table_name, column_name, ordinal_position, data_type, column_type, column_key, column_default, is_nullable, extra, generation_expression,
			column_comment FROM information_schema.columns WHERE table_schema = database() AND column_name IN ('id', 'n') ORDER BY 1, 3`,
			"every|id|1|int|int|PRI|NULL|NO|||it's the key every|n|8|decimal|decimal(10,2)||NULL|YES||| names|id|1|int|int||NULL|YES|||"},
		{`SELECT a.table_name, a.column_name FROM information_schema.key_column_usage a JOIN information_schema.table_constraints b
			USING (constraint_schema, constraint_name, table_name) WHERE b.constraint_type = 'PRIMARY KEY' ORDER BY 1`, "every|id visits|k"},
		{`SELECT @@GLOBAL.time_zone AS global_tz, time_format(timediff(now(), convert_tz(now(), @@GLOBAL.time_zone, '+00:00')), '%H:%i') IS NOT NULL AS 'offset'`, "SYSTEM|1"},
		{`SELECT UNIX_TIMESTAMP(zoned) DIV 60 * 60 AS "time" FROM every WHERE zoned BETWEEN '2024-01-31T00:00:00Z' AND '2024-02-01T00:00:00Z'`, "1706688000"},
		{"SELECT DATE(DATE_SUB(day, INTERVAL DAYOFWEEK(day) - 1 DAY)), MAKEDATE(YEAR(day), 1) + INTERVAL QUARTER(day) QUARTER - INTERVAL 1 QUARTER FROM every WHERE id = 1",
			"2024-02-25|2024-01-01"},
	} {
		c.expect(q[0], q[1])
	}
	for show := range strings.SplitSeq("ENGINES,CHARSET,COLLATION,PLUGINS,TABLE STATUS FROM d,FULL PROCESSLIST,PRIVILEGES,GLOBAL STATUS,GLOBAL VARIABLES,WARNINGS,TRIGGERS", ",") {
		if got := c.text("SHOW " + show); strings.HasPrefix(got, "error") {
			t.Errorf("SHOW %s gave %s", show, got)
		}
	}
}
