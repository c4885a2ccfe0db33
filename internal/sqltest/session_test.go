package sqltest

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/tarnlake/tarn/sql"
)

// hangTimeout turns a deadlock into a failure that names the query.
const hangTimeout = 2 * time.Minute

// database is where queries run.
type database struct {
	warehouse *sql.Warehouse
	name      string
}

func openDatabase(t testing.TB, location string, options map[string]string, name string) database {
	t.Helper()
	warehouse, err := sql.Open(t.Context(), location, options)
	if err != nil {
		t.Fatal(err)
	}
	return database{warehouse, name}
}

// run returns a statement's rows as lines of TSV. Each setting is name=value.
func (d database) run(ctx context.Context, statement string, settings ...string) ([]string, sql.Stats, error) {
	ctx, cancel := context.WithTimeout(ctx, hangTimeout)
	defer cancel()
	session, err := d.warehouse.NewSession(ctx, d.name)
	if err != nil {
		return nil, sql.Stats{}, err
	}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		if err := session.Set(name, value); err != nil {
			return nil, sql.Stats{}, err
		}
	}
	result, err := session.Query(ctx, statement)
	if err != nil {
		return nil, sql.Stats{}, err
	}
	var out strings.Builder
	if err := result.Write(ctx, &out, sql.WriteOptions{Format: sql.TSV, Raw: true}); err != nil {
		return nil, sql.Stats{}, err
	}
	lines := strings.Split(out.String(), "\n")
	return lines[1 : len(lines)-1], result.Stats(), nil
}
