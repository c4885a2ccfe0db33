package sql

import (
	"errors"
	"fmt"

	"github.com/tarnlake/tarn/snapshot/commit"
	"github.com/tarnlake/tarn/sql/syntax"
)

// ErrNotUndone is the error of a ROLLBACK after a write.
var ErrNotUndone = errors.New("ROLLBACK has undone nothing: each statement commits by itself, so the writes before it stay")

// transaction is what a client takes for one. It is kept only to tell the client when it is wrong.
type transaction struct{ begun, readOnly, wrote bool }

// Autocommit reports whether the client has left autocommit on. Each statement commits either way.
func (s *Session) Autocommit() bool { return s.variables.clientValue("autocommit") == "1" }

// InTransaction reports whether the client has begun a transaction, or has written with autocommit off.
func (s *Session) InTransaction() bool { return s.transaction.begun || s.transaction.wrote }

func (s *Session) mark(statement *syntax.Transaction) error {
	switch last := s.transaction; statement.Verb {
	case "SET":
		s.transaction.readOnly = statement.ReadOnly
	case "BEGIN":
		s.transaction = transaction{begun: true, readOnly: statement.ReadOnly || last.readOnly && !last.begun}
	default:
		if s.transaction = (transaction{}); last.wrote && statement.Verb == "ROLLBACK" {
			return ErrNotUndone
		}
	}
	return nil
}

func (s *Session) checkWritable() error {
	switch {
	case s.client.ReadOnly:
		return errCannotWrite
	case s.transaction.readOnly:
		return fmt.Errorf("%w until COMMIT or ROLLBACK", ErrReadOnly)
	case s.variables.clientValue("transaction_read_only") == "1":
		return fmt.Errorf("%w while transaction_read_only is set", ErrReadOnly)
	}
	return nil
}

// noteWrite is for changes of rows and procedures. No MySQL client expects to undo CREATE, ALTER or DROP.
func (s *Session) noteWrite(err error) {
	if (err == nil || errors.Is(err, commit.ErrUnknownOutcome)) && (s.transaction.begun || !s.Autocommit()) {
		s.transaction.wrote = true
	}
}

// Reset gives the variables their defaults and keeps the database. As that stands for a ROLLBACK too, it may then
// return [ErrNotUndone].
func (s *Session) Reset() error {
	s.variables, s.diagnostics = s.initialVariables(), diagnostics{}
	return s.mark(&syntax.Transaction{Verb: "ROLLBACK"})
}
