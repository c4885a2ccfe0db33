package driver_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	tarn "github.com/tarnlake/tarn/sql"
	"github.com/tarnlake/tarn/sql/driver"
)

const warehouse = "../../testdata/warehouse"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, name string) *sql.DB {
	db := must(sql.Open("tarn", name))
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func scratch(t *testing.T, parameters string) *sql.DB {
	db := open(t, t.TempDir()+parameters)
	must(db.ExecContext(t.Context(), "CREATE DATABASE d"))
	return db
}

func Example() {
	db := must(sql.Open("tarn", warehouse+"?database=shop"))
	defer func() { _ = db.Close() }()
	var name string
	if err := db.QueryRowContext(context.Background(), "SELECT upper(?) FROM customers LIMIT ?", "tarn", 1).Scan(&name); err != nil {
		panic(err)
	}
	fmt.Println(name)
	// Output: TARN
}

func TestEveryTypeComesBackAsItWent(t *testing.T) {
	t.Parallel()
	moment := time.Date(2024, 3, 31, 2, 30, 0, 120_000, time.UTC)
	db := scratch(t, "")
	for i, c := range []struct {
		definition, name string
		in, out          any
	}{
		{"BOOLEAN", "BOOLEAN", true, true},
		{"TINYINT", "TINYINT", -128, int64(-128)},
		{"BIGINT", "BIGINT", uint64(1<<63 - 1), int64(1<<63 - 1)},
		{"FLOAT", "FLOAT", float32(0.5), 0.5},
		{"DOUBLE", "DOUBLE", 0.1, 0.1},
		{"DECIMAL(30, 2)", "DECIMAL", tarn.Number("-1234567890123456789012.5"), "-1234567890123456789012.50"},
		{"VARCHAR(20)", "VARCHAR", "'); -- 湖", "'); -- 湖"},
		{"BYTES", "BYTES", []byte{0, 255}, []byte{0, 255}},
		{"BYTES", "BYTES", []byte{}, []byte{}},
		{"DATE", "DATE", moment.Truncate(24 * time.Hour), moment.Truncate(24 * time.Hour)},
		{"TIME(3)", "TIME", "08:00:00.12", "08:00:00.120"},
		{"TIMESTAMP(6)", "TIMESTAMP", moment.In(time.FixedZone("", 3600)), moment},
		{"TIMESTAMP(6) WITH LOCAL TIME ZONE", "TIMESTAMP_LTZ", moment, moment},
		{"ARRAY<INT>", "ARRAY", "[1, null]", "[1,null]"},
	} {
		table := fmt.Sprint("d.t", i)
		must(db.ExecContext(t.Context(), fmt.Sprintf("CREATE TABLE %s (n INT, v %s)", table, c.definition)))
		outcome, err := db.ExecContext(t.Context(), "INSERT INTO "+table+" VALUES (1, ?), (2, ?)", c.in, nil)
		if err != nil || must(outcome.RowsAffected()) != 2 {
			t.Errorf("%s: %v", c.definition, err)
			continue
		}
		rows := must(db.QueryContext(t.Context(), "SELECT v FROM "+table+" ORDER BY n"))
		column := must(rows.ColumnTypes())[0]
		var got []any
		for rows.Next() {
			var value any
			if err := errors.Join(rows.Scan(&value), rows.Scan(reflect.New(column.ScanType()).Interface())); err != nil {
				t.Error(c.definition, err)
			}
			got = append(got, value)
		}
		if err := errors.Join(rows.Err(), rows.Close()); err != nil || !reflect.DeepEqual(got, []any{c.out, nil}) || column.DatabaseTypeName() != c.name {
			t.Errorf("%s came back as %s %#v (%v)", c.definition, column.DatabaseTypeName(), got, err)
		}
	}
}

func TestARollbackNeverPretends(t *testing.T) {
	t.Parallel()
	db, ctx := scratch(t, ""), t.Context()
	must(db.ExecContext(ctx, "CREATE TABLE d.t (n INT)"))
	tx := must(db.BeginTx(ctx, nil))
	must(tx.ExecContext(ctx, "INSERT INTO d.t VALUES (1)"))
	if err := tx.Rollback(); !errors.Is(err, driver.ErrCommitted) {
		t.Error("rolling back a write gave", err)
	}
	tx = must(db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true}))
	if _, err := tx.ExecContext(ctx, "DELETE FROM d.t"); !errors.Is(err, tarn.ErrReadOnly) || tx.Rollback() != nil {
		t.Error("a read-only transaction gave", err)
	}
	if _, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelSnapshot}); err == nil {
		t.Error("snapshot isolation was promised")
	}
}

func TestStoppingAQueryLeavesNoGoroutine(t *testing.T) {
	const huge = "SELECT a.id FROM append a, append b"
	db := open(t, warehouse+"?database=ladder")
	must(db.ExecContext(t.Context(), "SELECT 1"))
	before := runtime.NumGoroutine()
	for _, byContext := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		rows := must(db.QueryContext(ctx, huge))
		if rows.Next(); byContext {
			for cancel(); rows.Next(); {
			}
			if !errors.Is(rows.Err(), context.Canceled) {
				t.Error("a cancelled query ended with", rows.Err())
			}
		}
		_ = rows.Close()
		cancel()
	}
	for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > before; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines became %d", before, runtime.NumGoroutine())
		}
	}
}

func TestRecords(t *testing.T) {
	t.Parallel()
	connection := must(open(t, warehouse+"?time_zone=+02:00").Conn(t.Context()))
	records := must(driver.Records(t.Context(), connection, "SELECT ? + 1 AS n, @@time_zone AS z", 41))
	defer records.Release()
	if err := connection.Close(); err != nil || !records.Next() {
		t.Fatal(err, records.Err())
	}
	if got := fmt.Sprint(records.RecordBatch().Columns()); got != `[[42] ["+02:00"]]` {
		t.Error("got", got)
	}
}

func TestBadNamesAreRefusedWithoutTheirSecrets(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		warehouse + "?databse=shop":                       "databse",
		warehouse + "?database=shap":                      `did you mean "shop"`,
		warehouse + "?memory=lots":                        "such as 2GiB",
		warehouse + "?s3.secret-key=hush%zz":              "escaped as in a URL",
		warehouse + "?s3.secret-key=hush&s3.secret-key=b": "twice",
		warehouse + "/missing":                            "does not exist",
	} {
		db, err := sql.Open("tarn", name)
		if err == nil {
			err = errors.Join(db.PingContext(t.Context()), db.Close())
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s gave %v, want %q", name, err, want)
		}
	}
}
