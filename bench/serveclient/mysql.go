package main

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/sync/errgroup"
)

// reported is how many of the first queries have their rows reported.
const reported = 16

type load struct {
	address     string
	connections int
	duration    time.Duration
	beside      string
}

type loaded struct {
	PerSecond float64               `json:"per_second"`
	Median    float64               `json:"median_ms"`
	P99       float64               `json:"p99_ms"`
	Beside    int                   `json:"beside_runs"`
	Rows      [reported][][]*string `json:"rows"`
}

func (l load) run(ctx context.Context, input io.Reader) (result loaded, _ error) {
	text, err := io.ReadAll(input)
	if err != nil {
		return result, err
	}
	db, err := l.connect(ctx)
	if err != nil {
		return result, err
	}
	defer db.Close()
	queries, times := strings.Split(strings.TrimSpace(string(text)), "\n"), make([][]time.Duration, l.connections)
	var clients, others errgroup.Group
	var next atomic.Int64
	start := time.Now()
	others.Go(func() (err error) {
		for ; l.beside != "" && err == nil && time.Since(start) < l.duration; result.Beside++ {
			_, err = ask(ctx, db, l.beside)
		}
		return err
	})
	for c := range times {
		clients.Go(func() error {
			for i := int(next.Add(1) - 1); time.Since(start) < l.duration || l.duration == 0 && i < len(queries); i = int(next.Add(1) - 1) {
				asked := time.Now()
				rows, err := ask(ctx, db, queries[i%len(queries)])
				if times[c] = append(times[c], time.Since(asked)); err != nil {
					return err
				} else if i < reported {
					result.Rows[i] = rows
				}
			}
			return nil
		})
	}
	err = clients.Wait()
	all := slices.Sorted(slices.Values(slices.Concat(times...)))
	result.PerSecond = float64(len(all)) / time.Since(start).Seconds()
	result.Median, result.P99 = milliseconds(all[len(all)/2]), milliseconds(all[len(all)*99/100])
	err = errors.Join(err, others.Wait())
	return result, err
}

func (l load) connect(ctx context.Context) (*sql.DB, error) {
	config := mysql.NewConfig()
	config.User, config.Passwd, config.Addr = "root", os.Getenv("TARN_PASSWORD"), l.address
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	db.SetMaxIdleConns(l.connections + 1)
	return db, db.PingContext(ctx)
}

func ask(ctx context.Context, db *sql.DB, query string) (all [][]*string, _ error) {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	targets := make([]any, len(names))
	for err == nil && rows.Next() {
		cells := make([]*string, len(names))
		for i := range cells {
			targets[i] = &cells[i]
		}
		all, err = append(all, cells), rows.Scan(targets...)
	}
	return all, errors.Join(err, rows.Err())
}
