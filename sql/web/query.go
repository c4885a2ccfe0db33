package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/tarnlake/tarn/internal/output"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql"
	"github.com/tarnlake/tarn/sql/explain"
)

// The page shows the start of a result.
const (
	mostRows      = 1000
	mostBytes     = 4 << 20
	mostCellBytes = 16 << 10
	// scriptBytes bounds a text of several statements.
	scriptBytes = 256 << 10
)

var errEnough = fmt.Errorf("the page has enough rows: %w", context.Canceled)

// lastStatement runs all but the last statement of the call, so that SET and USE can come first.
func (c *call) lastStatement(ctx context.Context) (last *sql.Statement, err error) {
	if last, err = c.warehouse.Prepare(ctx, c.SQL); err == nil || len(c.SQL) > scriptBytes {
		return last, err
	}
	var script []*sql.Statement
	for statement, err := range sql.Statements(c.SQL) {
		if err != nil {
			return nil, err
		}
		script = append(script, statement)
	}
	if len(script) < 2 {
		return nil, err
	}
	for _, statement := range script[:len(script)-1] {
		result, err := c.session.Run(ctx, statement)
		if err == nil && statement.HasRows() {
			err = result.Each(ctx, func(int, *vector.Batch) error { return nil })
		}
		if err != nil {
			return nil, err
		}
	}
	return script[len(script)-1], nil
}

// answer has every value as text, because JavaScript would round long numbers.
type answer struct {
	Columns []sql.Column
	Rows    [][]*string
	More    bool // Rows were left out.
	Notices []string
	Stats   sql.Stats

	mu    sync.Mutex
	bytes int
}

func query(ctx context.Context, c *call) (any, error) {
	statement, err := c.lastStatement(ctx)
	if err != nil {
		return nil, err
	}
	result, err := c.session.Run(ctx, statement)
	if err != nil {
		return nil, err
	}
	a := &answer{Columns: result.Columns()}
	if statement.HasRows() {
		err = result.Each(ctx, func(_ int, batch *vector.Batch) error { return a.add(result, batch) })
	}
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	a.Notices, a.Stats = result.Notices(), result.Stats()
	return a, nil
}

func (a *answer) add(result *sql.Result, batch *vector.Batch) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	spellers := make([]*output.Speller, len(batch.Columns))
	for i, field := range result.Fields() {
		spellers[i] = output.NewSpeller(field.Type, result.Zone())
	}
	var row vector.Batch
	for i := range batch.Len {
		if a.More = len(a.Rows) == mostRows || a.bytes > mostBytes; a.More {
			return errEnough
		}
		row.View(batch, i, i+1)
		cells := make([]*string, len(spellers))
		for column, speller := range spellers {
			speller.Load(row.Columns[column])
			spelled := speller.At(0)
			cells[column], a.bytes = cell(spelled), a.bytes+min(len(spelled), mostCellBytes)
		}
		a.Rows = append(a.Rows, cells)
	}
	return nil
}

// cell turns a JSON value into text, or nil for NULL.
func cell(spelled []byte) *string {
	var text *string
	if json.Unmarshal(spelled, &text) != nil {
		text = new(string(spelled))
	}
	if text != nil && len(*text) > mostCellBytes {
		*text = (*text)[:mostCellBytes] + "…"
	}
	return text
}

func profile(ctx context.Context, c *call) (any, error) {
	statement, err := c.lastStatement(ctx)
	if err != nil {
		return nil, err
	}
	root, stats, err := c.session.Profile(ctx, statement)
	return struct {
		Root  *explain.Operator
		Stats sql.Stats
	}{root, stats}, err
}
