package expr

import (
	"slices"

	"github.com/tarnlake/tarn/internal/vector"
)

// guarded returns the scope of the operand at some place in AND, OR, CASE or COALESCE. Only the first sees every row.
func (s *scope) guarded(place int) *scope {
	if place == 0 {
		return s
	}
	return s.child()
}

// pending is the rows of a scope that its operands have not settled yet.
type pending struct {
	owner *scope
	rows  []int32
	spare []int32
}

func (p *pending) reset() { p.rows = append(p.rows[:0], p.owner.everyRow()...) }

// admit starts an operand's scope, and reports whether any row reaches it.
func (p *pending) admit(operand *scope) bool {
	if operand != p.owner {
		operand.enter(p.rows)
	}
	return len(p.rows) > 0
}

// pick returns the rows at the given places. They are valid until the next call.
func (p *pending) pick(places []int32) []int32 {
	if len(p.rows) == p.owner.rows {
		return places
	}
	p.spare = vector.Resize(p.spare, len(places))
	vector.Gather(p.spare, p.rows, places)
	return p.spare
}

// remove drops the rows at the given places.
func (p *pending) remove(places []int32) {
	rows, n := p.rows, 0
	put(rows, places, -1)
	for _, row := range rows {
		rows[n] = row
		n += vector.Bit(row >= 0)
	}
	p.rows = rows[:n]
}

// connective computes AND or OR in three-valued logic.
func (s *scope) connective(t *term, m mode) value {
	scopes, operands := guardedOperands(s, t, m, (*scope).value)
	decisive := int8(vector.Bit(t.Op == OrOp))
	open := pending{owner: s}
	var out, flat vector.Vector
	return func() (*vector.Vector, error) {
		out.Reset(vector.Int8, s.rows)
		truths := vector.Values[int8](&out)
		vector.Fill(truths, 1-decisive)
		open.reset()
		for i := 0; i < len(operands) && open.admit(scopes[i]); i++ {
			v, err := operands[i]()
			if err != nil {
				return nil, err
			}
			if v.Nulls != nil {
				out.OwnNulls()
			}
			n := 0
			for place, truth := range vector.Values[int8](v.As(vector.Int8, &flat)) {
				row, null := open.rows[place], v.IsNull(place)
				settles := vector.Bit(truth == decisive) &^ vector.Bit(null)
				truths[row] ^= int8(settles)
				if out.Nulls != nil {
					out.Nulls[row] = null || out.Nulls[row] && settles == 0
				}
				open.rows[n] = row
				n += 1 - settles
			}
			open.rows = open.rows[:n]
		}
		return &out, nil
	}
}

// guardedOperands compiles each of t's operands in its own scope.
func guardedOperands[T any](s *scope, t *term, m mode, compile func(*scope, *term, mode) T) ([]*scope, []T) {
	scopes, operands := make([]*scope, len(t.args)), make([]T, len(t.args))
	for i, arg := range t.args {
		scopes[i] = s.guarded(i)
		operands[i] = compile(scopes[i], arg, m)
	}
	return scopes, operands
}

func (s *scope) coalesce(t *term, m mode) value {
	scopes, operands := guardedOperands(s, t, m, (*scope).value)
	open := pending{owner: s}
	whole := assembly{room: s.room}
	return func() (*vector.Vector, error) {
		whole.reset(t.Type, s.rows)
		open.reset()
		for i := 0; i < len(operands) && open.admit(scopes[i]); i++ {
			v, err := operands[i]()
			if err != nil || i == 0 && v.Nulls == nil {
				return v, err
			}
			if err := whole.put(v, open.rows); err != nil {
				return nil, err
			}
			n := 0
			for place, null := range v.Nulls {
				open.rows[n] = open.rows[place]
				n += vector.Bit(null)
			}
			open.rows = open.rows[:n]
		}
		return whole.finish(), nil
	}
}

// membership computes IN.
func (s *scope) membership(t *term, m mode) value {
	operand, members := s.value(t.args[0], m), lazySelector(t.Expr)
	listHasNull := slices.ContainsFunc(t.Args[1:], (*Expr).isNull)
	var out vector.Vector
	return func() (*vector.Vector, error) {
		v, err := operand()
		if err != nil {
			return nil, err
		}
		rows := members().Select(v)
		out.Reset(vector.Int8, s.rows)
		clear(out.Data())
		put(vector.Values[int8](&out), rows, 1)
		if out.Nulls = v.Nulls; listHasNull {
			vector.Fill(out.OwnNulls(), true)
			put(out.Nulls, rows, false)
		}
		return &out, nil
	}
}
