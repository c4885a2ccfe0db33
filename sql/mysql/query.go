package mysql

import (
	"errors"
	"iter"
	"sync"

	wire "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql"
)

func (c *connection) query(text string) error {
	statement, unparsed := c.server.config.Warehouse.Prepare(c.ctx, text)
	if unparsed == nil {
		return c.run(statement, nil, textRows, false)
	} else if errors.Is(unparsed, memory.ErrExceeded) {
		return unparsed
	}
	next, stop := iter.Pull2(sql.Statements(text))
	defer stop()
	statement, err, more := next()
	if !more { // Only comments.
		c.sendOK(outcome{})
		return nil
	} else if c.capabilities&wire.CLIENT_MULTI_STATEMENTS == 0 {
		return notParsed(unparsed)
	}
	for more {
		if err != nil {
			return notParsed(err)
		} else if c.server.draining.Load() {
			return refusal(wire.ER_SERVER_SHUTDOWN, "the server is shutting down")
		}
		current := statement
		statement, err, more = next()
		if err := c.run(current, nil, textRows, more); err != nil {
			return err
		}
	}
	return nil
}

// run answers one statement. The error that it returns may follow some rows.
func (c *connection) run(statement *sql.Statement, arguments []any, form rowForm, more bool) error {
	result, err := c.session.Run(c.ctx, statement, arguments...)
	if err != nil {
		return err
	}
	if len(result.Fields()) > 0 {
		if err = c.sendRows(result, form); err == nil {
			c.sendEOF(outcome{warnings: len(result.Notices()), more: more})
		}
		return err
	}
	done := outcome{warnings: len(result.Notices()), more: more}
	if affected := result.Stats().RowsAffected; affected != nil {
		done.affected = *affected
	}
	c.sendOK(done)
	return nil
}

// sendRows encodes on the query's workers. The header waits for the first row, so that an early failure is a plain error.
func (c *connection) sendRows(result *sql.Result, form rowForm) error {
	var mu sync.Mutex
	header := sync.OnceFunc(func() {
		c.send(wire.AppendLengthEncodedInteger(c.begin(), uint64(len(result.Fields()))))
		c.sendColumns(result.Fields())
	})
	deliver := func(rows []byte, ends []int) error {
		mu.Lock()
		defer mu.Unlock()
		header()
		start := 0
		for _, end := range ends {
			if err := c.packets.WritePacket(rows[start:end]); err != nil {
				return err
			}
			start = end
		}
		return nil
	}
	encoders := make([]*encoder, result.Workers())
	err := result.Each(c.ctx, func(worker int, batch *vector.Batch) error {
		if encoders[worker] == nil {
			encoders[worker] = newEncoder(result.Fields(), form, result.Zone())
		}
		return encoders[worker].encode(batch, deliver)
	})
	if err == nil {
		header()
	}
	return err
}

func (c *connection) sendColumns(fields []types.Field) {
	for _, field := range fields {
		c.send(appendColumn(c.begin(), "", field))
	}
	if len(fields) > 0 {
		c.sendEOF(outcome{})
	}
}

func (c *connection) listFields(table string) error {
	schema, err := c.session.Schema(c.ctx, c.session.Database(), table)
	if err != nil {
		return err
	}
	for _, field := range schema.Fields {
		c.send(append(appendColumn(c.begin(), table, field), nullCell)) // No default.
	}
	c.sendEOF(outcome{})
	return nil
}
