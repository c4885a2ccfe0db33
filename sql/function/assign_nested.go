package function

import (
	"fmt"
	"sort"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// planNested prepares an assignment to a nested column, member by member. Text is first cut into strings.
func (a *Assignment) planNested() error {
	from := a.from
	if from.IsString() {
		from = withTextMembers(a.to)
		a.cast = NewKernel(Call{Env: a.env, Name: CastName, Args: []Arg{{Type: a.from}}, Result: from})
	}
	refusal := fmt.Errorf("a value of type %s cannot be stored as %s without a CAST", a.from, a.to)
	if !everyMember(from, a.to, func(_, _ types.Type) bool { return true }) {
		return refusal
	}
	for i, to := range members(a.to) {
		member, err := NewAssignment(a.env, members(from)[i], to)
		if err != nil {
			return refusal
		}
		a.members = append(a.members, member)
	}
	a.inputs = vector.NewVectors(len(a.members))
	return nil
}

func (a *Assignment) applyNested(given *vector.Vector) (result Assigned, err error) {
	result = Assigned{Values: &a.out, Misfit: -1, Rounded: -1}
	in := given
	if a.cast != nil {
		if in, err = a.parse(given, &result); err != nil {
			return result, err
		}
	}
	rowOf := func(member int) int { return member }
	if a.out.Reset(in.Width, in.Len); in.Width == vector.List {
		in = in.Packed(&a.null)
		spans := vector.Values[vector.Span](&a.out)
		copy(spans, vector.Values[vector.Span](in))
		a.inputs[0].View(in.Children[0], 0, in.Children[0].Len)
		rowOf = func(member int) int {
			return sort.Search(len(spans), func(i int) bool { return spans[i].Offset()+spans[i].Len() > member })
		}
	}
	a.out.Nulls = in.Nulls
	note := func(first *int, member int) {
		if member >= 0 && (*first < 0 || rowOf(member) < *first) {
			*first = rowOf(member)
		}
	}
	for i, child := range a.out.OwnChildren(len(a.members)) {
		if in.Width == vector.Struct {
			a.inputs[i].Field(in, i)
		}
		assigned, err := a.members[i].Apply(a.inputs[i])
		if err != nil {
			return result, err
		}
		child.View(assigned.Values, 0, assigned.Values.Len)
		note(&result.Misfit, assigned.Misfit)
		note(&result.Rounded, assigned.Rounded)
	}
	return result, nil
}

// parse cuts text into its members, and notes the first row that has another shape.
func (a *Assignment) parse(texts *vector.Vector, result *Assigned) (*vector.Vector, error) {
	cut, err := a.cast.Run([]*vector.Vector{texts}, texts.Len)
	for row := 0; err == nil && row < texts.Len && result.Misfit < 0; row++ {
		if cut.IsNull(row) && !texts.IsNull(row) {
			result.Misfit = row
		}
	}
	return cut, err
}
