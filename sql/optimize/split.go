package optimize

import (
	"math"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/aggregate"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// The largest values whose sums are taken in two steps. Within these, a part overflows only after billions of rows.
const (
	maxSplitInteger   = 1 << 32
	maxSplitDecimal   = 1e24 // Unscaled.
	maxSplitPrecision = 18   // Of an average.
)

// splitCalls is aggregate calls taken apart into those over some rows of each group, and those over the results.
type splitCalls struct {
	*optimizer
	below  *columnSet // What the partial calls can read.
	padded bool       // Whether rows of NULLs come in between the steps.
	failed bool

	partial, final []plan.AggregateCall
	results        []plan.Computed // What has to be computed from the final calls.
	needed         columnSet       // What else the final calls read.
	partials       map[string]*expr.Expr
}

// splitCalls returns nil unless all calls can be split.
func (o *optimizer) splitCalls(calls []plan.AggregateCall, below *columnSet, padded bool) *splitCalls {
	s := &splitCalls{optimizer: o, below: below, padded: padded, partials: map[string]*expr.Expr{}}
	for _, call := range calls {
		if !o.used.has(call.ID) {
			continue
		}
		if s.add(call); s.failed || !o.spend(uniquenessCost) {
			return nil
		}
	}
	return s
}

// finish puts the computations over the node that has the final calls.
func (s *splitCalls) finish(node plan.Node) plan.Node {
	if len(s.results) > 0 {
		node = extended(node, s.results...)
	}
	return node
}

func (s *splitCalls) add(call plan.AggregateCall) {
	outside := !slices.ContainsFunc(call.Args, func(arg *expr.Expr) bool { return slices.ContainsFunc(arg.Columns(), s.below.has) })
	switch {
	case len(call.OrderBy) > 0:
		s.failed = true
	case outside && (call.Distinct || !aggregate.CountsDuplicates(call.Function)):
		s.final = append(s.final, call)
	case call.Function == "min", call.Function == "max", call.Function == "any_value":
		s.finalCall(call.Column, call.Function, s.partialCall(call.Function, call.Args...))
	case call.Distinct:
		s.failed = true
	case call.Function == "sum":
		s.finalCall(call.Column, "sum", s.partialSum(call.Args[0]))
	case call.Function == "count":
		s.results = append(s.results, plan.Computed{Column: call.Column, Expr: s.total(call.Args...)})
	case call.Function == "avg":
		s.results = append(s.results, plan.Computed{Column: call.Column, Expr: s.average(call)})
	default:
		s.failed = true
	}
}

// built notes a failure to make an expression, and then returns a stand-in.
func (s *splitCalls) built(e *expr.Expr, err error) *expr.Expr {
	if err != nil {
		return s.fail()
	}
	return e
}

func (s *splitCalls) fail() *expr.Expr {
	s.failed = true
	return bigint(0)
}

func (s *splitCalls) call(name string, args ...*expr.Expr) *expr.Expr {
	return s.built(expr.Call(s.env, name, args...))
}

func bigint(n int64) *expr.Expr { return expr.Literal(types.IntValue(n), types.Of(types.BigInt)) }

func (s *splitCalls) newCall(function string, args ...*expr.Expr) plan.AggregateCall {
	have := make([]types.Type, len(args))
	for i, arg := range args {
		have[i] = arg.Type
	}
	result, _, err := aggregate.Resolve(function, have)
	call := plan.AggregateCall{Function: function, Args: args}
	call.Column, s.failed = s.newColumn(call.Spell((*expr.Expr).String), result), s.failed || err != nil
	s.used.add(call.ID)
	return call
}

// partialCall refuses an argument that can fail, since it would see rows that a join drops. Where rows are padded it
// takes only columns, which are NULL there as the partial result is.
func (s *splitCalls) partialCall(function string, args ...*expr.Expr) *expr.Expr {
	for _, arg := range args {
		if !s.below.hasAll(arg.Columns()) || s.canFail(arg) || s.padded && plainColumn(arg) == 0 {
			return s.fail()
		}
	}
	key := plan.AggregateCall{Function: function, Args: args}.Spell((*expr.Expr).Key)
	if s.partials[key] == nil {
		call := s.newCall(function, args...)
		s.partial, s.partials[key] = append(s.partial, call), call.Ref()
	}
	return s.partials[key]
}

func (s *splitCalls) finalCall(column plan.Column, function string, arg *expr.Expr) {
	s.final = append(s.final, plan.AggregateCall{Column: column, Function: function, Args: []*expr.Expr{arg}})
}

func (s *splitCalls) finalSum(arg *expr.Expr) *expr.Expr {
	call := s.newCall("sum", arg)
	s.final = append(s.final, call)
	return call.Ref()
}

// partialSum takes a CASE that chooses by other tables' columns to choose among sums.
func (s *splitCalls) partialSum(arg *expr.Expr) *expr.Expr {
	if arg.Op == expr.CaseOp && !s.below.hasAll(arg.Columns()) {
		args := slices.Clone(arg.Args)
		for i, part := range args {
			if i%2 == 1 || i == len(args)-1 {
				args[i] = s.partialSum(part)
			} else {
				s.needed.add(part.Columns()...)
			}
		}
		return s.built(expr.Case(s.env, args...))
	}
	if arg.Op == expr.LiteralOp && arg.Value.IsNull() {
		return arg
	}
	magnitude, _ := s.magnitudeOf(arg)
	switch {
	case arg.Type.IsFloat(), arg.Type.IsInteger() && magnitude <= maxSplitInteger:
	case arg.Type.Kind == types.Decimal && magnitude*math.Pow10(arg.Type.Scale) <= maxSplitDecimal:
	default:
		return s.fail()
	}
	return s.partialCall("sum", arg)
}

// total counts rows. One that a join has padded counts once for count(*), and no rows at all count as 0.
func (s *splitCalls) total(args ...*expr.Expr) *expr.Expr {
	counts := s.partialCall("count", args...)
	if s.padded && len(args) == 0 {
		counts = s.call("coalesce", counts, bigint(1))
	}
	return s.call("coalesce", s.finalSum(counts), bigint(0))
}

// average divides so that a decimal is rounded once, as avg does it. A quotient has four more digits than its dividend,
// so that is made a whole number.
func (s *splitCalls) average(call plan.AggregateCall) *expr.Expr {
	arg := call.Args[0]
	sum, count := s.finalSum(s.partialSum(arg)), s.total(arg)
	if arg.Type.Kind == types.Decimal {
		if arg.Type.Precision > maxSplitPrecision {
			return s.fail()
		}
		factor := bigint(types.Pow10(arg.Type.Scale))
		sum = s.built(expr.Cast(s.env, s.call("*", sum, factor), types.DecimalOf(types.MaxPrecision, 0)))
		count = s.call("*", count, factor)
	}
	quotient := s.call("/", sum, count)
	if !quotient.Type.Nullable().Equal(call.Type.Nullable()) {
		return s.fail()
	}
	return quotient
}
