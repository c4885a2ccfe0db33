package driver

import (
	"context"
	stdsql "database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql"
)

// ErrCommitted is the error of rolling back a transaction that has written.
var ErrCommitted = errors.New("tarn: nothing was rolled back, because each statement commits by itself")

type conn struct {
	session *sql.Session
	// Of the open transaction.
	readOnly, wrote bool
}

func (c *conn) Close() error { return nil }

func (c *conn) Begin() (driver.Tx, error) { return c.BeginTx(context.Background(), driver.TxOptions{}) }

func (c *conn) BeginTx(_ context.Context, options driver.TxOptions) (driver.Tx, error) {
	if level := stdsql.IsolationLevel(options.Isolation); level > stdsql.LevelReadCommitted {
		return nil, fmt.Errorf("tarn: the isolation level %s is not supported: each statement sees the latest commits", level)
	}
	c.readOnly, c.wrote = options.ReadOnly, false
	return c, nil
}

func (c *conn) Commit() error {
	c.readOnly = false
	return nil
}

func (c *conn) Rollback() error {
	if c.readOnly = false; c.wrote {
		return ErrCommitted
	}
	return nil
}

// CheckNamedValue lets through the arguments that database/sql would change or refuse.
func (c *conn) CheckNamedValue(argument *driver.NamedValue) error {
	if argument.Name != "" {
		return fmt.Errorf("tarn: the named argument %q is not supported; use ?", argument.Name)
	}
	switch argument.Value.(type) {
	case sql.Number, sql.Typed, uint64, float32:
		return nil
	}
	return driver.ErrSkip
}

func (c *conn) run(ctx context.Context, statement *sql.Statement, arguments []any) (*sql.Result, error) {
	if c.readOnly && statement.Writes() {
		return nil, sql.ErrReadOnly
	}
	result, err := c.session.Run(ctx, statement, arguments...)
	c.wrote = c.wrote || statement.Writes() && err == nil
	return result, err
}

func (c *conn) Prepare(query string) (driver.Stmt, error) {
	statement, err := sql.Prepare(query)
	if err != nil {
		return nil, err
	}
	return &stmt{c, statement}, nil
}

type stmt struct {
	conn      *conn
	statement *sql.Statement
}

func (s *stmt) Close() error  { return nil }
func (s *stmt) NumInput() int { return s.statement.Parameters() }

var errNoContext = errors.New("tarn: use the methods that take a context")

func (s *stmt) Exec([]driver.Value) (driver.Result, error) { return nil, errNoContext }
func (s *stmt) Query([]driver.Value) (driver.Rows, error)  { return nil, errNoContext }

func (s *stmt) run(ctx context.Context, named []driver.NamedValue) (*sql.Result, error) {
	arguments := make([]any, len(named))
	for i, argument := range named {
		if arguments[i] = argument.Value; isNilBytes(argument.Value) {
			arguments[i] = nil
		}
	}
	return s.conn.run(ctx, s.statement, arguments)
}

func isNilBytes(value any) bool {
	bytes, ok := value.([]byte)
	return ok && bytes == nil
}

func (s *stmt) ExecContext(ctx context.Context, arguments []driver.NamedValue) (driver.Result, error) {
	result, err := s.run(ctx, arguments)
	if err == nil {
		err = result.Each(ctx, func(int, *vector.Batch) error { return nil })
	}
	if err != nil {
		return nil, err
	} else if affected := result.Stats().RowsAffected; affected != nil {
		return driver.RowsAffected(*affected), nil
	}
	return driver.RowsAffected(0), nil
}

func (s *stmt) QueryContext(ctx context.Context, arguments []driver.NamedValue) (driver.Rows, error) {
	result, err := s.run(ctx, arguments)
	if err != nil {
		return nil, err
	}
	return newRows(ctx, result, s.conn.session.Zone()), nil
}

// Records runs a query on a connection of this driver, and returns its rows as Arrow record batches, as
// [sql.Result.Records] does. The connection is free again at once.
func Records(ctx context.Context, connection *stdsql.Conn, query string, arguments ...any) (records array.RecordReader, err error) {
	statement, err := sql.Prepare(query)
	if err != nil {
		return nil, err
	}
	err = connection.Raw(func(raw any) error {
		c, ok := raw.(*conn)
		if !ok {
			return fmt.Errorf("tarn: a connection of another driver (%T)", raw)
		}
		result, err := c.run(ctx, statement, arguments)
		if err == nil {
			records, err = result.Records(ctx)
		}
		return err
	})
	return records, err
}
