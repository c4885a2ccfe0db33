package function

import (
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// Kernel computes one call a batch at a time. It belongs to one goroutine.
type Kernel struct {
	call    Call
	routine routine
	strict  bool
	zone    types.Zone
	room    *Room
	ownRoom Room

	args  []*vector.Vector
	rows  int
	nulls []bool // The rows where a strict function has a NULL argument; nil if there are none.
	err   error

	out, narrowed, merged vector.Vector
	scratch               []vector.Vector   // One for each argument.
	split                 [3][]types.Moment // Of the first two arguments, and of the result.
	days                  *dayMemo
	parts                 [2]vector.Vector // A map's keys and values.
	lengths               []int
	heap                  []byte
	picked                []int32
	spans                 []vector.Span
}

// routine fills k.out from k.args. It must raise no error for a row that k.nulls marks.
type routine func(k *Kernel)

// NewKernel returns the kernel of a call whose arguments have the types that [Resolve] asked for.
func NewKernel(call Call) *Kernel {
	k := &Kernel{call: call, strict: IsStrict(call.Name), scratch: make([]vector.Vector, len(call.Args))}
	k.zone.Location, k.ownRoom, k.room = call.Env.Zone, *NewRoom(call.Env), &k.ownRoom
	if call.Name == CastName {
		k.routine = newCast(call)
	} else if d := lookup(call.Name); d.prepare != nil {
		k.routine = d.prepare(call)
	} else {
		k.routine = d.run
	}
	return k
}

// Within makes k share a room, which the caller empties for each batch.
func (k *Kernel) Within(room *Room) *Kernel {
	k.room = room
	return k
}

// Run computes that many rows. The result may view the arguments, and is valid until the next call.
func (k *Kernel) Run(args []*vector.Vector, rows int) (*vector.Vector, error) {
	k.args, k.rows, k.err, k.ownRoom.Used = args, rows, nil, 0
	k.merged.Len, k.merged.Nulls = rows, nil
	if k.strict {
		for _, arg := range args {
			k.merged.AddNulls(arg.Nulls)
		}
	}
	k.nulls = k.merged.Nulls
	if k.routine(k); k.err != nil {
		return nil, k.err
	}
	if k.out.Width == vector.Int128 && k.out.Magnitude() < 64 {
		return k.out.As(vector.Int64, &k.narrowed), nil
	}
	return &k.out, nil
}

// fail makes the batch end with an error, unless it has one already.
func (k *Kernel) fail(format string, args ...any) {
	if k.err == nil {
		k.err = fmt.Errorf(format, args...)
	}
}

// adopt is [Kernel.fail] for an error that may be nil.
func (k *Kernel) adopt(err error) {
	if k.err == nil {
		k.err = err
	}
}

func (k *Kernel) ints(arg int) []int64 {
	return vector.Values[int64](k.args[arg].As(vector.Int64, &k.scratch[arg]))
}

func (k *Kernel) wides(arg int) []types.Int128 {
	return vector.Values[types.Int128](k.args[arg].As(vector.Int128, &k.scratch[arg]))
}

func (k *Kernel) floats(arg int) []float64 {
	return vector.Values[float64](k.args[arg].Flat(&k.scratch[arg]))
}

// intsOr is ints for an optional argument, which is always the last.
func (k *Kernel) intsOr(arg int, absent int64) []int64 {
	if arg < len(k.args) {
		return k.ints(arg)
	}
	k.narrowed.Reset(vector.Int64, k.rows) // Free until the routine returns.
	values := vector.Values[int64](&k.narrowed)
	vector.Fill(values, absent)
	return values
}

// texts is a flat column of strings.
type texts struct {
	spans []vector.Span
	heap  []byte
}

func (t texts) at(row int) []byte { return t.spans[row].In(t.heap) }

func (k *Kernel) texts(arg int) texts {
	flat := k.args[arg].Flat(&k.scratch[arg])
	return texts{vector.Values[vector.Span](flat), flat.Heap}
}

// result starts k.out, with the NULLs of the arguments, and returns its values for the caller to fill.
func result[T vector.Element](k *Kernel, width vector.Width) []T {
	k.out.Reset(width, k.rows)
	k.out.Nulls = k.nulls
	return vector.Values[T](&k.out)
}

// fill computes each row that is not NULL already. A false answer makes the row NULL.
func fill[T vector.Element](k *Kernel, width vector.Width, at func(row int) (T, bool)) {
	values := result[T](k, width)
	clear(values)
	for i := 0; i < len(values) && k.err == nil; i++ {
		if k.nulls != nil && k.nulls[i] {
			continue
		}
		if value, ok := at(i); ok {
			values[i] = value
		} else {
			k.out.OwnNulls()[i] = true
		}
	}
}

func (k *Kernel) fillInts(at func(row int) (int64, bool)) { fill(k, vector.Int64, at) }

func (k *Kernel) fillWides(at func(row int) (types.Int128, bool)) { fill(k, vector.Int128, at) }

func (k *Kernel) fillFloats(at func(row int) (float64, bool)) { fill(k, vector.Float64, at) }

func (k *Kernel) fillBooleans(at func(row int) bool) {
	values := result[int8](k, vector.Int8)
	for i := range values {
		values[i] = int8(vector.Bit((k.nulls == nil || !k.nulls[i]) && at(i)))
	}
}

// fillTexts has each row append its string to dst.
func (k *Kernel) fillTexts(appendRow func(dst []byte, row int) ([]byte, bool)) {
	result[vector.Span](k, vector.Bytes)
	for i := 0; i < k.rows && k.err == nil; i++ {
		if k.nulls != nil && k.nulls[i] {
			continue
		}
		heap, ok := appendRow(k.out.Heap, i)
		switch {
		case len(heap)-len(k.out.Heap) > vector.MaxSpan:
			k.fail("the result of %s is longer than a string can be", k.call.Name)
		case !ok:
			k.out.OwnNulls()[i] = true
		case cap(heap) != cap(k.out.Heap) && i < k.rows-1:
			// Doubling leaves less garbage than append's own small steps.
			if k.adopt(k.room.Check(int64(len(heap)))); k.err == nil {
				k.out.CommitBytes(i, slices.Grow(heap, min(len(heap), int(k.room.Size)-len(heap))))
			}
		default:
			k.out.CommitBytes(i, heap)
		}
	}
	k.adopt(k.room.Claim(int64(len(k.out.Heap))))
}

// fillParts has each row pick a part of its first argument, which is not copied.
func (k *Kernel) fillParts(part func(text []byte, row int) ([]byte, bool)) {
	in, spans := k.texts(0), result[vector.Span](k, vector.Bytes)
	for i := 0; i < len(spans) && k.err == nil; i++ {
		if k.nulls != nil && k.nulls[i] {
			continue
		}
		picked, ok := part(in.at(i), i)
		if spans[i] = spanIn(in.heap, picked); !ok {
			k.out.OwnNulls()[i] = true
		}
	}
	k.out.Heap = in.heap
}

// spanIn locates a slice of heap.
func spanIn(heap, part []byte) vector.Span {
	if len(part) == 0 {
		return 0
	}
	return vector.NewSpan(cap(heap)-cap(part), len(part))
}

// show returns an argument's value for a message.
func (k *Kernel) show(arg, row int) string {
	const shown = 60
	t := k.call.Args[arg].Type
	text := types.AppendText(nil, k.args[arg].Value(row), t, k.call.Env.Zone)
	if t.Class() == types.BytesClass {
		return fmt.Sprintf("%.*q", shown, text)
	}
	return string(text)
}
