// Package servingtest starts servers on loopback, on a small warehouse that has every type.
package servingtest

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"testing"

	"github.com/tarnlake/tarn/sql"
	"github.com/tarnlake/tarn/sql/serving"
)

// The programs in testdata/clients expect these rows.
const script = `CREATE DATABASE d; USE d;
	CREATE TABLE every (id INT NOT NULL COMMENT 'it''s the key', b BOOLEAN, i8 TINYINT, i16 SMALLINT, i64 BIGINT, f FLOAT, g DOUBLE,
		n DECIMAL(10, 2), wide DECIMAL(38, 10), c CHAR(3), v VARCHAR(20), s STRING, fixed BINARY(2), raw BYTES, day DATE, clock TIME(3),
		ts TIMESTAMP(6), nanos TIMESTAMP(9), zoned TIMESTAMP(3) WITH LOCAL TIME ZONE, list ARRAY<INT>, pairs MAP<STRING, INT>,
		rec ROW<x INT, y STRING>, PRIMARY KEY (id) NOT ENFORCED) COMMENT 'all types' WITH ('bucket' = '1');
	SET time_zone = 'UTC';
	INSERT INTO every VALUES (1, true, -128, -32768, -9223372036854775808, 1.5, -2.25e100, -12345678.90,
		1234567890123456789012345678.0123456789, 'abc', 'é湖🙂', 'it''s \\ "x"', X'00FF', X'27005CFE', '2024-02-29', '23:59:58.120',
		'1969-12-31 23:59:59.123456', '2024-01-31 08:00:00.123456789', '2024-01-31 08:00:00.120', [1, NULL], {'k': 1}, named_struct('x', 1, 'y', 'z'));
	INSERT INTO every (id) VALUES (2);
	CREATE TABLE visits (k INT NOT NULL, hits BIGINT SUM DEFAULT "0") AGGREGATE KEY(k) DISTRIBUTED BY HASH(k) BUCKETS 2;
	CREATE VIEW names AS SELECT id, v FROM every`

// The passwords of root and of the read-only user reader.
const (
	RootPassword   = "dummy-root"
	ReaderPassword = "dummy-reader"
)

// Config returns the default limits and a new warehouse.
func Config(t *testing.T) *serving.Config {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	warehouse, err := sql.OpenNew(t.Context(), t.TempDir(), nil)
	check(err)
	session, err := warehouse.NewSession(t.Context(), "")
	check(err)
	for statement, err := range sql.Statements(script) {
		check(err)
		_, err = session.Run(t.Context(), statement)
		check(err)
	}
	return ConfigOf(warehouse)
}

// ConfigOf is [Config] for another warehouse.
func ConfigOf(warehouse *sql.Warehouse) *serving.Config {
	return &serving.Config{Warehouse: warehouse, Limits: serving.DefaultLimits(), Logins: []serving.Login{
		{User: "root", Password: RootPassword, Privileged: true}, {User: "reader", Password: ReaderPassword, ReadOnly: true},
	}}
}

// Start serves until the test ends, and returns the address.
func Start(t testing.TB, server serving.Server) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- server.Serve(listener) }()
	t.Cleanup(func() {
		if err := errors.Join(server.Shutdown(context.Background()), <-ended); err != nil {
			t.Error(err)
		}
	})
	return listener.Addr().String()
}

// RunClient runs a program that checks the server at TARN_TEST_ADDRESS, and fails if that does.
func RunClient(t *testing.T, address string, command ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Env = append(os.Environ(), "TARN_TEST_ADDRESS="+address, "TARN_TEST_PASSWORD="+RootPassword)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
