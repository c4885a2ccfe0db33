// Package syntax parses the Doris dialect of SQL. docs/sql.md gives the grammar.
package syntax

import (
	"iter"

	"github.com/tarnlake/tarn/internal/types"
)

// The limits of one statement.
const (
	// MaxStatementBytes bounds the text from a statement's first token to its last.
	MaxStatementBytes = 8 << 20
	// MaxDepth bounds the nesting of parentheses, calls, queries and operators. A chain such as a + b + c nests once
	// per operator; AND, OR and lists do not.
	MaxDepth = 3000
	// MaxTables bounds the tables of one FROM.
	MaxTables = 256
	// MaxGroupingSets bounds the grouping sets of one GROUP BY, with ROLLUP and CUBE written out.
	MaxGroupingSets = 4096
)

// Parse parses exactly one statement, with or without a semicolon. Its errors are [*Error].
func Parse(text string) (Statement, error) {
	source := newLexer(text)
	skipSemicolons(&source)
	statement, err := parseNext(&source)
	if err != nil {
		return nil, err
	}
	if next := skipSemicolons(&source); next.kind != endToken {
		return nil, next.Errorf("expected one statement, found a second")
	}
	return statement, nil
}

// CountParameters returns how many ? a statement's text has outside quotes and comments.
func CountParameters(text string) (count int) {
	source := newLexer(text)
	for t := source.next(); t.kind != endToken; t = source.next() {
		if t.key == "?" {
			count++
		}
	}
	return count
}

// ParseType parses a scalar type, as CAST spells it.
func ParseType(text string) (t types.Type, _ error) {
	p := parser{source: newLexer(text)}
	if err := p.whole("the end of the type", func() { t = p.scalarType() }); err != nil {
		return t, err
	}
	return t, nil
}

// Script yields a script's statements one at a time, with positions counted from the script's start.
// It skips empty statements, and ends after the first error.
func Script(text string) iter.Seq2[Statement, error] {
	return func(yield func(Statement, error) bool) {
		source := newLexer(text)
		for skipSemicolons(&source).kind != endToken {
			if statement, err := parseNext(&source); !yield(statement, err) || err != nil {
				return
			}
		}
	}
}

// Complete reports whether text ends with a semicolon outside quotes and comments.
func Complete(text string) bool {
	source, complete := newLexer(text), false
	for t := source.next(); t.kind != endToken; t = source.next() {
		complete = t.key == ";"
	}
	return complete
}

// skipSemicolons leaves source before the next other token, and returns that.
func skipSemicolons(source *lexer) token {
	for {
		ahead := *source
		if t := ahead.next(); t.key != ";" {
			return t
		}
		*source = ahead
	}
}

// parseNext parses one statement and moves source past it.
func parseNext(source *lexer) (Statement, error) {
	p := parser{source: *source}
	statement, err := p.run()
	if err != nil {
		return nil, p.withSuggestion(*source, err)
	}
	*source = p.source
	return statement, nil
}
