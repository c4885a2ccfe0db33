package syntax

// insideHint returns a parser for the text between the marks of the next token, which is a hint.
func (p *parser) insideHint() *parser {
	source := lexer{text: p.source.text[:p.token.end-len("*/")], offset: p.token.start, at: p.token.Position}
	source.skip(len("/*+"))
	inner := &parser{source: source, start: p.start, depth: p.depth}
	inner.advance()
	return inner
}

// selectHints reads the hints after SELECT. Each holds for the whole statement.
func (p *parser) selectHints() {
	for p.token.kind == hintToken {
		for inner := p.insideHint(); inner.token.kind != endToken; inner.accept(",") {
			p.hints = append(p.hints, inner.hint()...)
		}
		p.advance()
	}
}

func (p *parser) hint() []Assignment {
	at := p.token.Position
	switch {
	case p.accept("ORDERED"):
		return []Assignment{{at, "disable_join_reorder", &Literal{at, BooleanLiteral, "TRUE"}}}
	case p.accept("SET_VAR"):
		p.expect("(")
		assignments := list(p, p.assignment)
		p.expect(")")
		return assignments
	}
	fail(at, "the hint %s is not supported; SET_VAR and ORDERED are", p.found())
	return nil
}

// refuseHint fails at a hint that does not follow SELECT.
func (p *parser) refuseHint() {
	inner := p.insideHint()
	if inner.token.kind != endToken {
		inner.hint()
	}
	fail(p.token, "a hint must directly follow SELECT")
}
