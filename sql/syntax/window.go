package syntax

import "slices"

// Window is what follows OVER. It adds its clauses to those of the window that Base names, if that has a Text.
type Window struct {
	Position
	Base      Name
	Partition []Expr
	OrderBy   []OrderItem
	Frame     *Frame
}

// NamedWindow is one entry of a WINDOW clause.
type NamedWindow struct {
	Name   Name
	Window *Window
}

// Frame is ROWS or RANGE BETWEEN Start AND End.
type Frame struct {
	Position
	Range      bool
	Start, End Bound
}

// BoundKind says where an end of a frame lies.
type BoundKind uint8

// The kinds, in the order of the rows.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// Bound is an end of a frame.
type Bound struct {
	Kind   BoundKind
	Offset Expr   // For Preceding and Following.
	Unit   string // If Offset is that of an INTERVAL: the stem of functions such as days_add.
}

func (w *Window) exprs() []Expr {
	if w == nil {
		return nil
	}
	return slices.Concat(w.Partition, orderExprs(w.OrderBy))
}

func (p *parser) namedWindows() []NamedWindow {
	if !p.accept("WINDOW") {
		return nil
	}
	return list(p, func() NamedWindow {
		name := p.name("a name for the window")
		p.expect("AS")
		return NamedWindow{name, p.window()}
	})
}

func (p *parser) over() *Window {
	if p.atName() {
		base := p.name("")
		return &Window{Position: base.Position, Base: base}
	}
	return p.window()
}

func (p *parser) window() *Window {
	window := &Window{Position: p.token.Position}
	p.expect("(")
	if p.atName() && !p.at("PARTITION", "ROWS", "RANGE", "GROUPS") {
		window.Base = p.name("")
	}
	if p.accept("PARTITION") {
		p.expect("BY")
		window.Partition = list(p, p.expr)
	}
	window.OrderBy = p.orderBy()
	if p.at("ROWS", "RANGE") {
		window.Frame = p.frame()
	}
	if p.at("GROUPS", "EXCLUDE") {
		p.refuse(p.token.key + " in a window")
	}
	p.expect(")")
	return window
}

func (p *parser) frame() *Frame {
	unit := p.advance()
	frame := &Frame{Position: unit.Position, Range: unit.key == "RANGE", End: Bound{Kind: CurrentRow}}
	between := p.accept("BETWEEN")
	if frame.Start = p.bound(); between {
		p.expect("AND")
		frame.End = p.bound()
	}
	if frame.Start.Kind > frame.End.Kind || frame.Start.Kind == UnboundedFollowing || frame.End.Kind == UnboundedPreceding {
		fail(frame, "the frame ends before it starts")
	}
	return frame
}

func (p *parser) bound() (bound Bound) {
	kinds := map[string]BoundKind{"PRECEDING": Preceding, "FOLLOWING": Following}
	switch {
	case p.acceptPair("CURRENT", "ROW"):
		return Bound{Kind: CurrentRow}
	case p.accept("UNBOUNDED"):
		kinds["PRECEDING"], kinds["FOLLOWING"] = UnboundedPreceding, UnboundedFollowing
	case p.at("INTERVAL"):
		step := p.interval()
		bound.Offset, bound.Unit = step.amount, step.unit
	default:
		bound.Offset = p.value()
	}
	bound.Kind = choose(p, kinds, "PRECEDING or FOLLOWING")
	return bound
}
