package function

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
)

func drawArg(r *rand.Rand) Arg {
	t := vectortest.Pick(r, vectortest.Type(r), drawExactType(r), types.Of(types.Varchar), types.Of(types.Date), types.Of(types.Boolean),
		types.Type{Kind: types.Time + types.Kind(r.IntN(3)), Precision: r.IntN(10)}, types.Of(types.Float))
	switch r.IntN(8) {
	case 0:
		t = vectortest.NestedType(r, vectortest.Type)
	case 1:
		t = vectortest.Pick(r, types.ArrayOf(t), types.MapOf(vectortest.Type(r), t))
	}
	if t.IsString() && r.IntN(2) == 0 {
		return Arg{Type: t, Constant: true, Value: types.BytesValue(vectortest.Pick(r, "week", "%Y %D %r %X", "UTC", "(a)|b", "08:00", "2024-01-31", "$[0]", "[1, [2]]"))}
	}
	return Arg{Type: t}
}

// drawColumn returns an argument as the type that its call wants.
func drawColumn(r *rand.Rand, given, wanted Arg, n int) []types.Value {
	if given.Constant && wanted.Type.IsString() {
		return slices.Repeat([]types.Value{given.Value}, n)
	}
	return vectortest.Values(r, wanted.Type, n)
}

func TestEveryKernelTreatsRowsAlone(t *testing.T) {
	all := slices.DeleteFunc(table(), func(d definition) bool {
		return d.run == nil && d.prepare == nil || d.traits&volatile != 0 || d.params == "value, value" && d.traits&infix != 0
	})
	env := &Env{Zone: testEnv.Zone, MemoryLimit: 1}
	vectortest.Seeds(t, 20000, func(r *rand.Rand) {
		args := []Arg{drawArg(r), drawArg(r), drawArg(r)}[:1+r.IntN(3)]
		call, err := Resolve(env, all[r.IntN(len(all))].name(), args)
		if r.IntN(10) == 0 {
			call, err = ResolveCast(&Env{Zone: testEnv.Zone, StrictCast: r.IntN(2) == 0}, args[0], drawArg(r).Type)
		}
		if err != nil {
			return
		}
		var argTypes []types.Type
		var columns [][]types.Value
		for i, arg := range call.Args {
			argTypes, columns = append(argTypes, arg.Type), append(columns, drawColumn(r, args[i], arg, 6))
		}
		checkRowsAlone(t, call, vectortest.Batch(r, argTypes, columns))
	})
}

// checkRowsAlone compares a batch with its rows one by one, and both with what the call's type rule promised.
func checkRowsAlone(t *testing.T, call Call, batch *vector.Batch) {
	t.Helper()
	out, err := NewKernel(call).Run(batch.Columns, batch.Len)
	if IsNoRoom(err) {
		return
	}
	single := NewKernel(call)
	for row := range batch.Len {
		var args []*vector.Vector
		var values []types.Value
		for i, column := range batch.Columns {
			args, values = append(args, vector.FromValues(call.Args[i].Type, column.Value(row))), append(values, column.Value(row))
		}
		alone, failure := single.Run(args, 1)
		if failure != nil {
			if err == nil || !call.Fallible {
				t.Fatalf("%+v of %v: %v; the batch gave %v", call, values, failure, err)
			}
			return
		}
		want, to := alone.Value(0), call.Result
		fits := want.IsNull() || want.Class == to.Class() && (!to.IsNumber() || to.IsFloat() || to.Holds(want.Int))
		if !fits || err == nil && types.Compare(out.Value(row), want) != 0 {
			t.Fatalf("%+v of %v is %v alone", call, values, want)
		}
	}
	if err != nil {
		t.Fatalf("%+v: %v, although no row fails", call, err)
	}
}
