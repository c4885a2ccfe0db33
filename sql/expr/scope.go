package expr

import (
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/function"
)

// value computes a term for the rows of its scope.
type value func() (*vector.Vector, error)

// mode says whether a term on one column may be computed per dictionary entry. Inside one that is, nothing else is.
type mode bool

const (
	byEntry mode = true
	byRow   mode = false
)

// scope is a set of rows: those of the batch, or those of its parent that reach some guarded operand. Every term of a
// scope is wanted for all of its rows, so computing it once for them raises no error that a guard would have prevented.
type scope struct {
	env     *function.Env
	room    *function.Room
	parent  *scope
	columns []*vector.Vector // Of a scope without a parent.
	picked  []int32          // The parent's rows; unused if they are all here.
	rows    int
	round   uint64 // Changes whenever the rows do.
	values  map[use]value

	sequence []int32
}

type use struct {
	*term
	mode
}

func newScope(env *function.Env) *scope { return &scope{env: env, room: function.NewRoom(env)} }

func (s *scope) child() *scope { return &scope{env: s.env, room: s.room, parent: s} }

func (s *scope) startBatch(batch *vector.Batch) { s.start(batch.Columns, batch.Len) }

func (s *scope) start(columns []*vector.Vector, rows int) {
	s.columns, s.rows, s.room.Used = columns, rows, 0
	s.round++
}

// enter narrows s to some rows of its parent, which must stay unchanged while s is in use.
func (s *scope) enter(picked []int32) {
	s.picked, s.rows = picked, len(picked)
	s.round++
}

// everyRow returns the numbers of s's rows, which the caller must not change.
func (s *scope) everyRow() []int32 {
	if len(s.sequence) < s.rows {
		s.sequence = vector.Sequence(s.sequence, 0, s.rows)
	}
	return s.sequence[:s.rows]
}

func (s *scope) knows(u use) bool { return s != nil && (s.values[u] != nil || s.parent.knows(u)) }

// value compiles t, or finds it compiled.
func (s *scope) value(t *term, m mode) value {
	if t.Op == ColumnOp {
		m = byRow
	}
	u := use{t, m}
	compute := s.values[u]
	switch {
	case compute != nil:
		return compute
	case t.Op == LiteralOp:
		return s.literal(t)
	case t.changesNothing():
		return s.value(t.args[0], m)
	case s.parent != nil && (t.Op == ColumnOp || s.parent.knows(u)):
		compute = s.narrowed(s.parent.value(t, m))
	case m == byEntry && t.column == nil && !t.several:
		compute = s.constant(t)
	case m == byEntry && t.onOneColumn():
		compute = s.perEntry(t)
	default:
		compute = s.compile(t, m)
	}
	if s.values == nil {
		s.values = map[use]value{}
	}
	s.values[u] = s.once(compute)
	return s.values[u]
}

func (s *scope) once(compute value) value {
	var round uint64
	var result *vector.Vector
	return func() (_ *vector.Vector, err error) {
		if round != s.round {
			if result, err = compute(); err == nil {
				round = s.round
			}
		}
		return result, err
	}
}

func (s *scope) narrowed(whole value) value {
	var taken vector.Vector
	return func() (*vector.Vector, error) {
		v, err := whole()
		if err != nil || s.rows == s.parent.rows {
			return v, err
		}
		taken.Take(v, s.picked)
		return &taken, nil
	}
}

func (s *scope) literal(t *term) value {
	var repeated *vector.Vector
	return func() (*vector.Vector, error) {
		if repeated == nil {
			repeated = new(vector.Vector)
			repeated.Repeat(vector.FromValues(t.Type, t.Value).Freeze(), s.rows)
		} else if repeated.Len != s.rows {
			repeated.Repeat(repeated.Dict, s.rows)
		}
		return repeated, nil
	}
}

// constant computes once, when a row first needs it, a term that was too large to fold or that fails.
func (s *scope) constant(t *term) value {
	single := &scope{env: s.env, room: s.room, rows: 1, round: 1}
	compute := single.value(t, byRow)
	var frozen *vector.Vector
	var repeated vector.Vector
	return func() (*vector.Vector, error) {
		if frozen == nil {
			v, err := compute()
			if err != nil {
				return nil, err
			}
			frozen = new(vector.Vector)
			frozen.Append(v, &repeated)
			frozen.Freeze()
		} else if err := s.room.ClaimCopy(frozen); err != nil {
			return nil, err
		}
		repeated.Repeat(frozen, s.rows)
		return &repeated, nil
	}
}

func (s *scope) compile(t *term, m mode) value {
	switch {
	case t.Op == ColumnOp:
		return func() (*vector.Vector, error) { return s.columns[t.position], nil }
	case t.Op == AndOp, t.Op == OrOp:
		return s.connective(t, m)
	case t.Op == CaseOp:
		return s.choice(t, m)
	case t.Op == InOp:
		return s.membership(t, m)
	case t.calls("coalesce"):
		return s.coalesce(t, m)
	}
	operands, args := make([]value, len(t.args)), make([]*vector.Vector, len(t.args))
	for i, arg := range t.args {
		operands[i] = s.value(arg, m)
	}
	var kernel *function.Kernel // Made when first needed, which is never if dictionaries always answer.
	return func() (_ *vector.Vector, err error) {
		for i, operand := range operands {
			if args[i], err = operand(); err != nil {
				return nil, err
			}
		}
		if kernel == nil {
			kernel = function.NewKernel(t.call(s.env)).Within(s.room)
		}
		return kernel.Run(args, s.rows)
	}
}
