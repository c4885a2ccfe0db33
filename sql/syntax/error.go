package syntax

import (
	"errors"
	"fmt"
)

// Position is a place in a script. Both counts start at 1, and Column counts characters.
type Position struct{ Line, Column int }

// Pos returns p, so that a node gets the method by embedding its position.
func (p Position) Pos() Position { return p }

// Errorf returns an error at p. A %w in format sets its Cause.
func (p Position) Errorf(format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Line: p.Line, Column: p.Column, Message: err.Error(), Cause: errors.Unwrap(err)}
}

// Error is a fault at a place in a script.
type Error struct {
	Line, Column int
	Message      string
	Cause        error // May be nil.
}

// Error implements error.
func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }
