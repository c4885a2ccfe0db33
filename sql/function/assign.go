package function

import (
	"bytes"
	"fmt"
	"math"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// Assignment converts values to the type of the column that stores them. Unlike a cast, it tells what does not fit.
// It leaves the lengths of strings to the writer, and belongs to one goroutine.
type Assignment struct {
	env        *Env
	from, to   types.Type
	cast, back *Kernel // Nil where there is nothing to do.
	null, out  vector.Vector
	matcher    vector.Matcher
	changed    []bool

	members []*Assignment // Of a nested column.
	inputs  []*vector.Vector
}

// Assigned is the outcome of an [Assignment]. Each row is the first of its sort, or -1.
type Assigned struct {
	Values  *vector.Vector // Valid until the next call.
	Misfit  int            // A row that the column cannot hold.
	Rounded int            // A row that has lost digits at its end.
}

// NewAssignment refuses types whose values have nothing in common.
func NewAssignment(env *Env, from, to types.Type) (*Assignment, error) {
	a := &Assignment{env: env, from: from, to: to.Nullable()}
	if to.IsScalar() && to.Class() == types.BytesClass {
		a.to.Length = types.Unbounded
	}
	isText := func(t types.Type) bool { return t.Class() == types.BytesClass }
	switch {
	case from.Kind == types.Null:
		a.null.Append(vector.FromValues(to, types.Value{}), new(vector.Vector))
		return a, nil
	case from.Equal(to), CastChangesNothing(from, a.to):
		return a, nil
	case to.IsNested():
		return a, a.planNested()
	case !from.IsScalar(), !to.IsScalar(), from.Kind == types.Time && IsTemporal(to) && to.Kind != types.Time,
		IsTemporal(from) != IsTemporal(to) && !isText(from) && !isText(to) && !from.IsInteger():
		return nil, fmt.Errorf("a value of type %s cannot be stored as %s without a CAST", from, to)
	}
	kernel := func(from, to types.Type) *Kernel {
		return NewKernel(Call{Env: env, Name: CastName, Args: []Arg{{Type: from}}, Result: to})
	}
	a.cast = kernel(from, a.to)
	keepsDigits := IsExact(from) && IsExact(to) && to.Scale >= from.Scale && to.Kind != types.Boolean
	if !isText(from) && !isText(to) && !keepsDigits && IsTemporal(from) == IsTemporal(to) && (!to.IsFloat() || from.IsInteger()) {
		a.back = kernel(a.to, from.Nullable())
	}
	return a, nil
}

// Apply converts a vector.
func (a *Assignment) Apply(in *vector.Vector) (Assigned, error) {
	if a.members != nil {
		return a.applyNested(in)
	}
	result := Assigned{Values: in, Misfit: -1, Rounded: -1}
	if a.from.Kind == types.Null {
		a.out.Repeat(&a.null, in.Len)
		result.Values = &a.out
	}
	if a.cast == nil {
		return result, nil
	}
	out, err := a.cast.Run([]*vector.Vector{in}, in.Len)
	if err == nil {
		err = a.markChanged(in, out)
	}
	if err != nil {
		return result, err
	}
	result.Values = out
	rounds := !a.to.IsInteger() && a.to.Kind != types.Boolean && a.to.Kind != types.Date && (a.to.Kind != types.Time || !a.from.IsTimestamp())
	for row, changed := range a.changed {
		switch {
		case in.IsNull(row):
		case out.IsNull(row), changed && !rounds, a.to.IsFloat() && a.from.IsFloat() && overflows(in.FloatAt(row), out.FloatAt(row)):
			result.Misfit = row
			return result, nil
		case changed && result.Rounded < 0:
			result.Rounded = row
		}
	}
	return result, nil
}

func overflows(in, out float64) bool { return math.IsInf(out, 0) && !math.IsInf(in, 0) }

// markChanged finds the rows whose value is no longer the same.
func (a *Assignment) markChanged(in, out *vector.Vector) error {
	a.changed = vector.Resize(a.changed, in.Len)
	clear(a.changed)
	if a.back != nil {
		back, err := a.back.Run([]*vector.Vector{out}, in.Len)
		if err == nil {
			a.matcher.MarkUnequal(a.changed, in, back)
		}
		return err
	}
	if a.from.Class() == types.BytesClass && a.to.Class() == types.IntClass {
		for row := range a.changed {
			_, exact := types.ParseValue(string(bytes.TrimSpace(in.BytesAt(row))), a.to, a.env.Zone)
			a.changed[row] = !exact
		}
	}
	return nil
}
