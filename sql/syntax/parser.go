package syntax

import (
	"maps"
	"slices"

	"github.com/tarnlake/tarn/internal/suggest"
)

// parser reads one statement by recursive descent. A method that meets a fault panics with an *Error for run to return.
type parser struct {
	source lexer
	token  token    // The next one to consume.
	recent [3]token // Those consumed last, newest first.
	start  int      // The statement's offset.

	depth   int // Of the node being parsed.
	deepest int // Of any node in the innermost expression.
	tables  int // In the innermost FROM.
	hints   []Assignment

	parameters, subqueries int // How many were read so far.

	mismatched bool // Whether the fault was a token that the grammar has no place for.
	repair     repair
}

func (p *parser) run() (statement Statement, err *Error) {
	if err = p.whole("the end of the statement", func() { statement = p.statement() }); err != nil {
		return nil, err
	}
	return statement, nil
}

// whole calls parse, which must reach the end.
func (p *parser) whole(end string, parse func()) (err *Error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case *Error:
			err = fault
		default:
			panic(fault)
		}
	}()
	p.start = p.peek().start
	p.advance()
	if parse(); !p.atEnd() {
		p.expectedAfter(end)
	}
	return nil
}

// advance consumes a token and returns it.
func (p *parser) advance() token {
	consumed := p.token
	copy(p.recent[1:], p.recent[:])
	p.recent[0] = consumed
	p.token = p.repair.apply(p.source.next())
	if p.token.kind == invalidToken {
		fail(p.token, "%s", p.token.text)
	}
	if !p.atEnd() && p.token.end-p.start > MaxStatementBytes {
		fail(p.token, "the statement is longer than the limit of %d MiB", MaxStatementBytes>>20)
	}
	return consumed
}

// peek returns the token after the next.
func (p *parser) peek() token {
	ahead := p.source
	return p.repair.apply(ahead.next())
}

func (p *parser) atEnd() bool { return p.token.kind == endToken || p.at(";") }

// at reports whether the next token is one of these keywords or symbols.
func (p *parser) at(keys ...string) bool { return slices.Contains(keys, p.token.key) }

// atPair reports whether the next two tokens are these.
func (p *parser) atPair(first, second string) bool { return p.at(first) && p.peek().key == second }

// accept consumes the next token if it is one of these.
func (p *parser) accept(keys ...string) bool {
	found := p.at(keys...)
	if found {
		p.advance()
	}
	return found
}

// expect consumes these tokens in turn.
func (p *parser) expect(keys ...string) {
	for _, key := range keys {
		if p.accept(key) {
			continue
		}
		if !isWordPart(rune(key[0])) {
			key = excerpt(key)
		}
		p.expectedAfter(key)
	}
}

// take consumes a token of the given kind, which what describes.
func (p *parser) take(kind tokenKind, what string) token {
	if p.token.kind != kind {
		p.expected(what)
	}
	return p.advance()
}

func (p *parser) atName() bool {
	return p.token.kind == quotedToken || p.token.kind == wordToken && !isReserved(p.token.key)
}

func (p *parser) name(what string) Name {
	if !p.atName() {
		p.expectedName(what)
	}
	t := p.advance()
	return Name{t.Position, t.text}
}

// nameAfterDot reads a name where even a reserved word can be nothing else.
func (p *parser) nameAfterDot(what string) string {
	if p.token.kind == wordToken {
		return p.advance().text
	}
	return p.name(what).Text
}

// columnNames reads a list in parentheses.
func (p *parser) columnNames() []Name {
	p.expect("(")
	names := list(p, func() Name { return p.name("a column name") })
	p.expect(")")
	return names
}

// list reads one or more items with commas between them.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// choose consumes one of the words in choices, which what describes, and returns its meaning.
func choose[T any](p *parser, choices map[string]T, what string) T {
	meaning, ok := choices[p.token.key]
	if !ok {
		fail(p.token, "expected %s, found %s%s", what, p.found(), suggest.Hint(p.token.key, slices.Sorted(maps.Keys(choices))))
	}
	p.advance()
	return meaning
}

// descend enters a nested construct. The caller leaves it with ascend.
func (p *parser) descend() {
	p.depth++
	p.reach(p.depth)
}

func (p *parser) ascend() { p.depth-- }

// reach notes that the tree has a node at this depth.
func (p *parser) reach(depth int) {
	if depth > MaxDepth {
		fail(p.token, "the statement is nested deeper than the limit of %d levels", MaxDepth)
	}
	p.deepest = max(p.deepest, depth)
}

func fail(at interface{ Pos() Position }, format string, args ...any) {
	panic(at.Pos().Errorf(format, args...))
}

// refuse fails at the next token, which starts a feature that is not there.
func (p *parser) refuse(feature string) { fail(p.token, "%s is not supported", feature) }

// expected fails because the next token is not what the grammar needs.
func (p *parser) expected(what string) {
	if p.token.kind == hintToken {
		p.refuseHint()
	}
	p.mismatched = true
	fail(p.token, "expected %s, found %s", what, p.found())
}

// expectedAfter is expected for a place after a complete expression or table, where other dialects go on.
func (p *parser) expectedAfter(what string) {
	if feature, ok := unsupported[p.token.key]; ok {
		p.refuse(feature)
	}
	p.expected(what)
}

// expectedName is expected for a place where a name would do.
func (p *parser) expectedName(what string) {
	if isReserved(p.token.key) {
		p.mismatched = true
		fail(p.token, "expected %s, found the reserved word %s (as a name, it needs backticks)", what, p.token.key)
	}
	p.expected(what)
}

func (p *parser) found() string {
	switch p.token.kind {
	case endToken:
		return "the end of the text"
	case stringToken:
		return "the string " + excerpt(p.token.text)
	default:
		return excerpt(p.source.text[p.token.start:p.token.end])
	}
}
