// Package driver registers the database/sql driver "tarn", which runs SQL in this process.
//
//	db, err := sql.Open("tarn", "/data/lake?database=shop&memory=2GiB")
//
// The connections of one DB share a cache. docs/library.md lists the parameters, and the Go type of each SQL type.
package driver

import (
	"context"
	stdsql "database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/sql"
)

func init() { stdsql.Register("tarn", tarn{}) }

type tarn struct{}

func (d tarn) Open(name string) (driver.Conn, error) {
	c, err := d.OpenConnector(name)
	if err != nil {
		return nil, err
	}
	return c.Connect(context.Background())
}

// OpenConnector quotes no value in its errors, since some are secrets.
func (tarn) OpenConnector(name string) (driver.Connector, error) {
	location, query, _ := strings.Cut(name, "?")
	values, err := url.ParseQuery(query)
	if err != nil {
		return nil, errors.New("tarn: what follows ? must be NAME=VALUE pairs, joined by & and escaped as in a URL")
	}
	c, options, bytes := &connector{variables: map[string]string{}}, map[string]string{}, memory.DefaultLimit()
	for key, given := range values {
		var ok bool
		switch value := given[0]; {
		case len(given) > 1:
			return nil, fmt.Errorf("tarn: the parameter %q is given twice", key)
		case key == "database":
			c.database = value
		case key == "memory":
			if bytes, ok = memory.ParseSize(value); !ok || bytes <= 0 {
				return nil, errors.New("tarn: memory must be a size, such as 2GiB")
			}
		case key == "time_zone": // An offset's plus sign reads as a space unless it is escaped.
			c.variables[key] = strings.ReplaceAll(value, " ", "+")
		case strings.Contains(key, "."), key == "catalog", key == "token":
			options[key] = value
		default:
			c.variables[key] = value
		}
	}
	c.open = func(ctx context.Context) (*sql.Warehouse, error) {
		w, err := sql.Open(ctx, location, options)
		if err != nil {
			return nil, err
		}
		return w.WithMemoryLimit(bytes).WithCache(bytes), nil
	}
	return c, nil
}

// NewConnector is for [database/sql.OpenDB]. It serves a warehouse as it is, with its commit options and its cache, if
// it has one. database may be "".
func NewConnector(w *sql.Warehouse, database string) driver.Connector {
	return &connector{warehouse: w, database: database}
}

type connector struct {
	database  string
	variables map[string]string
	open      func(context.Context) (*sql.Warehouse, error)

	mu        sync.Mutex
	warehouse *sql.Warehouse
}

func (c *connector) Driver() driver.Driver { return tarn{} }

func (c *connector) opened(ctx context.Context) (_ *sql.Warehouse, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.warehouse == nil {
		c.warehouse, err = c.open(ctx)
	}
	return c.warehouse, err
}

func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	w, err := c.opened(ctx)
	if err != nil {
		return nil, err
	}
	session, err := w.NewSession(ctx, c.database)
	if err == nil {
		// In UTC every wall clock exists, so a TIMESTAMP survives being a time.Time.
		err = session.Set("time_zone", "UTC")
	}
	for _, name := range slices.Sorted(maps.Keys(c.variables)) {
		if err == nil {
			err = session.Set(name, c.variables[name])
		}
	}
	if err != nil {
		return nil, err
	}
	return &conn{session: session}, nil
}
