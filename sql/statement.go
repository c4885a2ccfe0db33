package sql

import (
	"iter"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/sql/syntax"
)

// Error is a fault at a line and column of the SQL text. Use errors.As to find it.
type Error = syntax.Error

// Statement is a parsed statement, for [Session.Run].
type Statement struct {
	parsed     syntax.Statement
	text       string
	parameters int
	parsing    time.Duration // Counts towards the elapsed time.
}

// Prepare parses exactly one statement, which any session may run any number of times.
func Prepare(text string) (*Statement, error) {
	statement, err := parse(func() (syntax.Statement, error) { return syntax.Parse(text) })
	if err != nil {
		return nil, err
	}
	if statement.text = text; strings.Contains(text, "?") {
		statement.parameters = syntax.CountParameters(text)
	}
	return statement, nil
}

// Parameters returns how many arguments the statement takes.
func (s *Statement) Parameters() int { return s.parameters }

// Writes reports whether the statement may change rows, tables or files.
func (s *Statement) Writes() bool {
	_, calls := s.parsed.(*syntax.CallProcedure)
	_, executes := s.parsed.(*syntax.Execute)
	return calls || executes || changesRows(s.parsed) || changesDefinitions(s.parsed)
}

// HasRows reports whether the statement gives a table of rows. SET and USE do not.
func (s *Statement) HasRows() bool {
	return !steers(s.parsed) && !changesRows(s.parsed) && !changesDefinitions(s.parsed)
}

// CreatesDatabase reports whether the statement is CREATE DATABASE, which can start a warehouse.
func (s *Statement) CreatesDatabase() bool {
	_, ok := s.parsed.(*syntax.CreateDatabase)
	return ok
}

// Statements parses a script's statements one at a time, and ends after the first error.
// Positions in errors count from the script's start.
func Statements(script string) iter.Seq2[*Statement, error] {
	return func(yield func(*Statement, error) bool) {
		next, stop := iter.Pull2(syntax.Script(script))
		defer stop()
		for {
			statement, err := parse(func() (syntax.Statement, error) {
				parsed, err, _ := next()
				return parsed, err
			})
			if statement != nil {
				statement.text = script
			}
			if statement == nil && err == nil || !yield(statement, err) || err != nil {
				return
			}
		}
	}
}

// parse returns nil if next finds no statement.
func parse(next func() (syntax.Statement, error)) (_ *Statement, err error) {
	defer fault.Recover(&err)
	start := time.Now()
	parsed, err := next()
	if parsed == nil || err != nil {
		return nil, err
	}
	return &Statement{parsed: parsed, parsing: time.Since(start)}, nil
}
