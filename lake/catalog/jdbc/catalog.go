// Package jdbc shares the lock and the rows of Paimon's JDBC catalog, on PostgreSQL, MySQL or MariaDB.
//
// Java takes a table's lock by committing a row, and frees it by deleting that. Tarn inserts the same row but does not
// commit it. Java's insert waits for it all the same, no JVM can take it for expired, and it ends with the connection.
package jdbc

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"
)

const (
	// replyLimit bounds connecting, and each statement.
	replyLimit = 10 * time.Second
	// rowWait is the seconds for which a statement waits for another's transaction.
	rowWait = "2"
	// holdLimit ends the work under a lock before MySQL, after 50 s, fails a statement of Java's that waits for it.
	holdLimit = 30 * time.Second
	// idleLimit is the seconds after which the server frees the lock of a Tarn that is frozen or cut off.
	idleLimit = "45"
	// usualWait outlasts any other Tarn's hold.
	usualWait = time.Minute
)

// Catalog is the database of a JDBC catalog. It is safe for use by several goroutines.
type Catalog struct {
	dialect *dialect
	key     string
	name    string
	wait    time.Duration
	pool    func() (*sql.DB, error) // It alone knows the password, so that no way of printing a Catalog shows that.
}

// Open checks a URL such as postgresql://user:password@host/database?catalog-key=jdbc. It does not connect.
func Open(url string) (*Catalog, error) {
	a, err := parseAddress(url)
	if err != nil {
		return nil, err
	}
	c := &Catalog{dialect: a.dialect, key: cmp.Or(a.parameters.take("catalog-key"), "jdbc"), name: a.String()}
	if c.wait, err = a.parameters.positive("lock-acquire-timeout", usualWait); err != nil {
		return nil, err
	}
	setUp, err := a.dialect.prepare(a)
	if err = cmp.Or(err, a.parameters.refuseRest()); err != nil {
		return nil, err
	}
	c.pool = sync.OnceValues(func() (*sql.DB, error) {
		connector, err := setUp()
		if err != nil {
			return nil, err
		}
		pool := sql.OpenDB(connector)
		pool.SetConnMaxIdleTime(holdLimit)
		return pool, nil
	})
	return c, nil
}

// String names the catalog, without any secret.
func (c *Catalog) String() string { return "the JDBC catalog " + c.name }

// Close ends the connections at once. Without it they end when they have been idle for half a minute.
func (c *Catalog) Close() error {
	if pool, _ := c.pool(); pool != nil {
		return pool.Close()
	}
	return nil
}

// failure is an error of the database's. It hides its cause, which callers could take for one of storage's.
type failure struct {
	kind errorKind
	text string
}

func (f *failure) Error() string { return f.text }

func isKind(err error, kind errorKind) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.kind == kind
}

// bounded makes a request within replyLimit, and puts its error in one line.
func (c *Catalog) bounded(ctx context.Context, request func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, replyLimit)
	defer cancel()
	err := request(limited)
	if err == nil {
		return nil
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	kind, words := c.dialect.classify(err)
	if kind != unreachable {
		return &failure{kind, fmt.Sprintf("%s answered: %s", c, words)}
	}
	if cause, ok := errors.AsType[*net.OpError](err); limited.Err() != nil {
		words = fmt.Sprint("no answer within ", replyLimit)
	} else if ok {
		words = cause.Err.Error()
	} else {
		words = strings.Join(strings.Fields(err.Error()), " ")
	}
	return &failure{kind, fmt.Sprintf("%s cannot be reached: %s", c, words)}
}

// session is one connection.
type session struct {
	*Catalog
	conn *sql.Conn
}

// connect calls work with a connection that has just answered.
func (c *Catalog) connect(ctx context.Context, work func(session) error) error {
	s := session{Catalog: c}
	err := c.bounded(ctx, func(ctx context.Context) error {
		pool, err := c.pool()
		// A restart of the server leaves the pool's two idle connections dead.
		for tries := 3; pool != nil && tries > 0; tries-- {
			if s.conn, err = pool.Conn(ctx); err != nil {
				break
			}
			if err = s.conn.PingContext(ctx); err == nil {
				break
			}
			s.discard()
		}
		return err
	})
	if s.conn != nil {
		defer s.conn.Close()
	}
	if err != nil {
		return err
	}
	return work(s)
}

// discard closes the connection for good, which ends its transaction.
func (s session) discard() { _ = s.conn.Raw(func(any) error { return driver.ErrBadConn }) }

func (s session) exec(ctx context.Context, statement string, args ...any) error {
	return s.bounded(ctx, func(ctx context.Context) error {
		_, err := s.conn.ExecContext(ctx, s.dialect.bind(statement), args...)
		return err
	})
}

// texts returns the one column of a query.
func (s session) texts(ctx context.Context, query string, args ...any) (texts []string, err error) {
	err = s.bounded(ctx, func(ctx context.Context) error {
		rows, err := s.conn.QueryContext(ctx, s.dialect.bind(query), args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var text string
			if err := rows.Scan(&text); err != nil {
				return err
			}
			texts = append(texts, text)
		}
		return rows.Err()
	})
	return texts, err
}

func (s session) rollBack(ctx context.Context) {
	if s.exec(context.WithoutCancel(ctx), "ROLLBACK") != nil {
		s.discard()
	}
}
