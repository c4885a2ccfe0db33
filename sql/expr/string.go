package expr

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/function"
)

// Key is equal for the same expression over the same columns. It is not meant to be read.
func (e *Expr) Key() string { return string(e.appendKey(nil)) }

func (e *Expr) appendKey(key []byte) []byte {
	key = e.appendOwnKey(key)
	for _, arg := range e.Args {
		key = arg.appendKey(key)
	}
	return key
}

// appendOwnKey describes e without its arguments.
func (e *Expr) appendOwnKey(key []byte) []byte {
	key = append(key, byte(e.Op))
	if e.Op == ColumnOp {
		return binary.AppendVarint(key, int64(e.Column))
	}
	key = append(key, byte(e.Type.Kind), byte(e.Type.Precision), byte(e.Type.Scale), byte(e.Value.Class))
	if e.Type.IsNested() {
		key = append(append(key, e.Type.String()...), 0)
	}
	v := e.Value
	for _, n := range [...]int64{int64(e.Type.Length), int64(len(e.Args)), v.Int64(), v.Int.Hi, int64(len(e.Name)), int64(len(v.Str))} {
		key = binary.AppendVarint(key, n)
	}
	return append(append(key, e.Name...), v.Str...)
}

// String returns e as SQL. Long IN lists are cut short, and zoned timestamps are shown in UTC.
func (e *Expr) String() string {
	var p printer
	p.print(e)
	return p.String()
}

type printer struct{ strings.Builder }

// How tightly operators bind.
const (
	orLevel = iota
	andLevel
	notLevel
	testLevel
	sumLevel
	productLevel
	atomLevel
)

func (e *Expr) level() int {
	switch {
	case e.Op == OrOp, e.calls("xor"):
		return orLevel
	case e.Op == AndOp:
		return andLevel
	case e.Op == InOp, e.calls("is_null"):
		return testLevel
	case e.Op != CallOp:
		return atomLevel
	}
	switch e.Name {
	case "not":
		return notLevel
	case "+", "-", "negate":
		return sumLevel
	case "*", "/", "%", "div":
		return productLevel
	}
	if _, infix := function.Infix(e.Name); infix {
		return testLevel
	}
	return atomLevel
}

// operand prints text, then e, in parentheses unless it binds tighter than level.
func (p *printer) operand(text string, e *Expr, level int) {
	p.WriteString(text)
	if e.level() > level {
		p.print(e)
		return
	}
	p.list("(", ", ", []*Expr{e}, ")")
}

func (p *printer) list(open, separator string, items []*Expr, end string) {
	p.WriteString(open)
	for i, item := range items {
		if i > 0 {
			p.WriteString(separator)
		}
		p.print(item)
	}
	p.WriteString(end)
}

func (p *printer) print(e *Expr) {
	switch e.Op {
	case ColumnOp:
		p.WriteString(e.Name)
	case LiteralOp:
		p.literal(e.Value, e.Type)
	case CastOp:
		p.list("CAST(", "", e.Args, " AS "+e.Type.String()+")")
	case AndOp, OrOp:
		word := " AND "
		if e.Op == OrOp {
			word = " OR "
		}
		p.operand("", e.Args[0], andLevel)
		for _, arg := range e.Args[1:] {
			p.operand(word, arg, andLevel)
		}
	case CaseOp:
		p.WriteString("CASE")
		for args := e.Args; len(args) > 1; args = args[2:] {
			p.list(" WHEN ", " THEN ", args[:2], "")
		}
		p.list(" ELSE ", "", e.Args[len(e.Args)-1:], " END")
	case InOp:
		const shown = 20
		items, end := e.Args[1:], ")"
		if len(items) > shown {
			items, end = items[:shown], fmt.Sprintf(", ... %d more)", len(items)-shown)
		}
		p.operand("", e.Args[0], testLevel)
		p.list(" IN (", ", ", items, end)
	default:
		p.call(e)
	}
}

func (p *printer) call(e *Expr) {
	switch operator, infix := function.Infix(e.Name); {
	case e.Name == "is_null":
		p.operand("", e.Args[0], testLevel)
		p.WriteString(" IS NULL")
	case e.Name == "not" && e.Args[0].calls("is_null"):
		p.operand("", e.Args[0].Args[0], testLevel)
		p.WriteString(" IS NOT NULL")
	case e.Name == "not":
		p.operand("NOT ", e.Args[0], testLevel)
	case e.Name == function.FieldName:
		p.operand("", e.Args[0], productLevel)
		p.WriteString("." + e.Args[1].Value.Str)
	case e.Name == "element_at":
		p.operand("", e.Args[0], productLevel)
		p.list("[", "", e.Args[1:], "]")
	case e.Name == "negate":
		p.operand("-", e.Args[0], productLevel)
	case infix:
		level := max(e.level(), testLevel)
		p.operand("", e.Args[0], max(level-1, testLevel))
		p.operand(" "+operator+" ", e.Args[1], level)
		if len(e.Args) > 2 {
			p.operand(" ESCAPE ", e.Args[2], level)
		}
	default:
		p.list(e.Name+"(", ", ", e.Args, ")")
	}
}

func (p *printer) literal(v types.Value, t types.Type) {
	if v.IsNull() {
		p.WriteString("NULL")
		return
	}
	switch text := string(types.AppendText(nil, v, t, time.UTC)); {
	case t.Kind == types.Boolean:
		p.WriteString(strings.ToUpper(text))
	case t.IsBinary():
		fmt.Fprintf(p, "X'%X'", text)
	case t.IsString():
		quoted := strconv.Quote(text)
		p.WriteString("'" + strings.ReplaceAll(quoted[1:len(quoted)-1], "'", "''") + "'")
	case t.Kind == types.TimestampLTZ:
		p.WriteString("'" + text + "Z'")
	case function.IsTemporal(t):
		p.WriteString("'" + text + "'")
	default:
		p.WriteString(text)
	}
}
