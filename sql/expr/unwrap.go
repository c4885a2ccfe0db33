package expr

import (
	"math"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/function"
)

// maxUnwrappedEdges bounds the work of one unwrapping, which takes up to 128 evaluations an edge.
const maxUnwrappedEdges = 4096

// unwrap turns a set of results of a function that keeps order into the set of its operand's values that give them.
// It needs no rule for any function: it bisects for the least operand that reaches each edge, with the function's own
// kernel.
func unwrap(env *function.Env, e *Expr, wanted predicate.Domain) (operand *Expr, domain predicate.Domain, ok bool) {
	s := search{args: make([]*vector.Vector, len(e.Args))}
	for i, arg := range e.Args {
		if arg.Op != LiteralOp {
			if operand != nil {
				return nil, domain, false
			}
			operand, s.operand = arg, i
		}
	}
	call := e.call(env)
	if operand == nil || len(wanted.Edges) > maxUnwrappedEdges || !function.KeepsOrder(call, s.operand, wanted.Edges) {
		return nil, domain, false
	}
	// Two more targets find where results start and stop being NULL, which zero must lie between.
	s.kernel, s.targets = function.NewKernel(call), append([]types.Value{{}}, wanted.Edges...)
	s.prepare(e.Args)
	if s.results(make([]types.Int128, s.rows())).IsNull(0) {
		return nil, domain, false
	}
	low, high := valueRange(operand.Type)
	cuts := s.bisect(low, high)
	valid := fromEdges(false, []types.Int128{cuts[0], cuts[len(cuts)-1]}, low, high)
	domain = fromEdges(wanted.Lowest, cuts[1:len(cuts)-1], low, high).Intersect(valid)
	if wanted.Null {
		domain = domain.Union(valid.Others()).Union(predicate.OnlyNull())
	}
	return operand, domain, true
}

// valueRange returns the least value of an exact or temporal type, and one past the greatest.
func valueRange(t types.Type) (low, high types.Int128) {
	switch {
	case t.Kind == types.Boolean:
		return types.Wide(0), types.Wide(2)
	case t.Kind == types.Decimal:
		return types.Wide(1).Sub(types.WidePow10(t.Precision)), types.WidePow10(t.Precision)
	case vector.WidthOf(t) == vector.Int128:
		high, _ = types.Wide(math.MaxInt64).Mul(types.Wide(1e6)) // Java counts milliseconds in 64 bits.
	default:
		high = types.Int128{Lo: 1 << (8*vector.WidthOf(t).Size() - 1)}
	}
	return high.Neg(), high
}

// fromEdges builds a domain from edges that may repeat, leaving out those that no value from low up to high can tell.
func fromEdges(lowest bool, edges []types.Int128, low, high types.Int128) predicate.Domain {
	domain := predicate.Domain{Lowest: lowest}
	for _, edge := range edges {
		switch last := len(domain.Edges) - 1; {
		case edge == high:
		case edge == low:
			domain.Lowest = !domain.Lowest
		case last >= 0 && domain.Edges[last].Int == edge:
			domain.Edges = domain.Edges[:last]
		default:
			domain.Edges = append(domain.Edges, types.WideValue(edge))
		}
	}
	return domain
}

// search bisects for several targets at once, one in each row. The first target is below every result, and the row
// after the last target stands for one above them all.
type search struct {
	kernel  *function.Kernel
	args    []*vector.Vector
	operand int
	targets []types.Value
}

func (s *search) rows() int { return len(s.targets) + 1 }

func (s *search) prepare(args []*Expr) {
	for i, arg := range args {
		if s.args[i] = new(vector.Vector); i != s.operand {
			s.args[i].Repeat(vector.FromValues(arg.Type, arg.Value), s.rows())
		}
	}
}

func (s *search) results(operands []types.Int128) *vector.Vector {
	s.args[s.operand].Wrap(vector.Int128, vector.AsBytes(operands))
	results, _ := s.kernel.Run(s.args, len(operands)) // A function that keeps order cannot fail on values of its type.
	return results
}

// bisect returns for each row the least operand that reaches its target, or high if none does.
func (s *search) bisect(low, high types.Int128) []types.Int128 {
	lows, highs, middles := make([]types.Int128, s.rows()), make([]types.Int128, s.rows()), make([]types.Int128, s.rows())
	vector.Fill(lows, low)
	vector.Fill(highs, high)
	for open := true; open; {
		for i := range middles {
			// The gap has no sign, as it may need all 128 bits. A settled row may stand at high, which no kernel may see.
			if gap := highs[i].Sub(lows[i]); gap != (types.Int128{}) {
				middles[i] = lows[i].Add(types.Int128{Lo: gap.Lo>>1 | uint64(gap.Hi)<<63, Hi: int64(uint64(gap.Hi) >> 1)})
			}
		}
		results := s.results(middles)
		open = false
		for i, middle := range middles {
			if lows[i] == highs[i] {
				continue
			}
			reached := middle.Hi >= 0 // A NULL lies beyond all results, on its operand's side of zero.
			if !results.IsNull(i) {
				reached = i < len(s.targets) && types.Compare(results.Value(i), s.targets[i]) >= 0
			}
			if reached {
				highs[i] = middle
			} else {
				lows[i] = middle.Add(types.Wide(1))
			}
			open = open || lows[i] != highs[i]
		}
	}
	return lows
}
