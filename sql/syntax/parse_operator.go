package syntax

import "github.com/tarnlake/tarn/internal/types"

// precedence says how tightly an operator binds.
type precedence uint8

const (
	orLevel precedence = iota + 1
	xorLevel
	andLevel
	notLevel
	comparisonLevel
	bitOrLevel
	bitAndLevel
	sumLevel
	productLevel
	bitXorLevel
	signLevel
)

// operators holds what can follow an operand. Those without a function have a grammar of their own.
var operators = map[string]struct {
	level    precedence
	function string
}{
	"OR": {level: orLevel}, "||": {level: orLevel},
	"XOR": {xorLevel, "xor"},
	"AND": {level: andLevel}, "&&": {level: andLevel},
	"=": {comparisonLevel, "="}, "==": {comparisonLevel, "="}, "<=>": {comparisonLevel, "<=>"},
	"<>": {comparisonLevel, "<>"}, "!=": {comparisonLevel, "<>"},
	"<": {comparisonLevel, "<"}, "<=": {comparisonLevel, "<="}, ">": {comparisonLevel, ">"}, ">=": {comparisonLevel, ">="},
	"IS": {level: comparisonLevel}, "NOT": {level: comparisonLevel}, "BETWEEN": {level: comparisonLevel},
	"IN": {level: comparisonLevel}, "LIKE": {level: comparisonLevel},
	"REGEXP": {level: comparisonLevel}, "RLIKE": {level: comparisonLevel},
	"|": {bitOrLevel, "bitor"}, "&": {bitAndLevel, "bitand"}, "^": {bitXorLevel, "bitxor"},
	"+": {sumLevel, "+"}, "-": {sumLevel, "-"},
	"*": {productLevel, "*"}, "/": {productLevel, "/"}, "DIV": {productLevel, "div"},
	"%": {productLevel, "%"}, "MOD": {productLevel, "%"},
}

func call(at Position, name string, args ...Expr) *Call {
	return &Call{Position: at, Name: name, Args: args}
}

func (p *parser) expr() Expr { return p.exprAt(orLevel) }

// value reads an operand of a comparison.
func (p *parser) value() Expr { return p.exprAt(bitOrLevel) }

// exprAt reads an expression whose operators bind at least as tightly as level.
func (p *parser) exprAt(level precedence) Expr {
	outer := p.deepest
	p.deepest = 0
	p.descend()
	left := p.prefixed(level)
	for operators[p.token.key].level >= level {
		// All that was read so far moves one level down, though the parser does not recurse.
		p.reach(p.deepest + 1)
		left = p.infix(left)
	}
	p.ascend()
	p.deepest = max(p.deepest, outer)
	return left
}

func (p *parser) prefixed(level precedence) Expr {
	at := p.token.Position
	switch {
	case p.accept("NOT", "!"):
		return call(at, "not", p.exprAt(max(level, notLevel)))
	case p.accept("~"):
		return call(at, "bitnot", p.exprAt(signLevel))
	case p.accept("+"):
		return p.exprAt(signLevel)
	case p.accept("-"):
		if p.token.kind == numberToken {
			return &Literal{at, NumberLiteral, "-" + p.advance().text}
		}
		return call(at, "negate", p.exprAt(signLevel))
	case p.at("INTERVAL"):
		step := p.interval()
		if level > sumLevel || !p.accept("+") {
			fail(at, strayInterval)
		}
		return step.move(at, p.exprAt(productLevel), "add")
	default:
		return p.operand()
	}
}

func (p *parser) infix(left Expr) Expr {
	at, operator := p.token.Position, operators[p.token.key]
	switch {
	case operator.level == orLevel, operator.level == andLevel:
		logical := &Logical{Position: at, Or: operator.level == orLevel, Parts: []Expr{left}}
		for operators[p.token.key].level == operator.level {
			p.advance()
			logical.Parts = append(logical.Parts, p.exprAt(operator.level+1))
		}
		return logical
	case p.accept("IS"):
		return p.is(at, left)
	case p.accept("NOT"):
		return call(at, "not", p.predicate(left))
	case operator.function == "":
		return p.predicate(left)
	}
	p.advance()
	if operator.level == comparisonLevel && p.at("ANY", "SOME", "ALL") && p.peek().key == "(" {
		return p.quantified(at, left, operator.function)
	}
	if operator.level == sumLevel && p.at("INTERVAL") {
		direction := "add"
		if operator.function == "-" {
			direction = "sub"
		}
		step := p.interval()
		if operators[p.token.key].level > sumLevel {
			fail(p.token, strayInterval)
		}
		return step.move(at, left, direction)
	}
	right := p.exprAt(operator.level + 1)
	if operator.level == comparisonLevel {
		widen(left, right)
		widen(right, left)
	}
	return call(at, operator.function, left, right)
}

// predicate reads one of the tests that NOT may precede.
func (p *parser) predicate(left Expr) Expr {
	at := p.token.Position
	switch {
	case p.accept("BETWEEN"):
		between := &Between{Position: at, Operand: left, Low: p.value()}
		p.expect("AND")
		between.High = p.value()
		return between
	case p.accept("IN"):
		return p.in(at, left)
	case p.accept("LIKE"):
		like := call(at, "like", left, p.value())
		if p.accept("ESCAPE") {
			like.Args = append(like.Args, p.value())
		}
		return like
	case p.accept("REGEXP", "RLIKE"):
		return call(at, "regexp", left, p.value())
	}
	p.expectedAfter("BETWEEN, IN, LIKE or REGEXP")
	return nil
}

// is reads what follows IS.
func (p *parser) is(at Position, left Expr) Expr {
	negated := p.accept("NOT")
	var test Expr
	switch {
	case p.accept("NULL"):
		test = call(at, "is_null", left)
	case p.at("TRUE", "FALSE"):
		test = call(at, "<=>", &Cast{Position: at, Operand: left, Type: types.Of(types.Boolean)}, p.operand())
	case p.accept("DISTINCT"):
		p.expect("FROM")
		test, negated = call(at, "<=>", left, p.value()), !negated
	default:
		p.expected("NULL, TRUE, FALSE or DISTINCT FROM")
	}
	if negated {
		return call(at, "not", test)
	}
	return test
}

// widen tells a scalar subquery if it is compared with a row.
func widen(e, other Expr) {
	subquery, isSubquery := e.(*Subquery)
	if row, isRow := other.(*Tuple); isRow && isSubquery && subquery.Kind == ScalarSubquery {
		subquery.Width = len(row.Items)
	}
}
