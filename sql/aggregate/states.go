package aggregate

import (
	"fmt"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// Call is one use of a function, without DISTINCT. A count with several arguments counts the rows where none is NULL.
type Call struct {
	Function string
	Args     []int      // Positions among the columns given to [States.Update].
	Arg      types.Type // Of the first argument.
	Result   types.Type
}

// accumulator folds values into one state per group. States are values too, so add also merges them.
type accumulator interface {
	add(to *targets, v *vector.Vector) error
	// view makes out the states of the first count groups.
	view(out *vector.Vector, count int)
	reset()
	size() int64
}

// States holds some calls' states for groups that are numbered from 0. It belongs to one goroutine.
//
// Calls share what they can: all have one count of rows, and those of one argument its sum and its count of NULLs.
type States struct {
	results []result
	slots   []*slot
	rows    *slot
	count   int
	targets targets

	ones, flags vector.Vector
	counts      []int64
	out         []*vector.Vector
}

// slot is an accumulator and where its input comes from.
type slot struct {
	accumulator
	input input
	args  []int
	used  bool // A count of NULLs usually never is, and then costs nothing.

	all, taken vector.Vector
}

type input uint8

const (
	argument input = iota
	oneEach
	oneIfNull
)

// New returns the states of no groups.
func New(calls []Call) *States {
	s := &States{results: make([]result, len(calls))}
	shared := map[string]*slot{}
	slotOf := func(kind string, input input, args []int, fresh accumulator) *slot {
		key := fmt.Sprint(kind, args)
		if shared[key] == nil {
			shared[key] = &slot{accumulator: fresh, input: input, args: args}
			s.slots = append(s.slots, shared[key])
		}
		return shared[key]
	}
	for i, call := range calls {
		s.rows = slotOf("rows", oneEach, nil, new(exactSum))
		s.results[i] = result{Call: call, nulls: slotOf("nulls", oneIfNull, call.Args, new(exactSum))}
		if call.Function != "count" {
			kind, fresh := accumulatorFor(call)
			s.results[i].state = slotOf(kind, argument, call.Args, fresh)
		}
	}
	return s
}

func accumulatorFor(call Call) (kind string, fresh accumulator) {
	width, flip := vector.WidthOf(call.Arg), -int64(vector.Bit(call.Function == "max"))
	switch adds := call.Function == "sum" || call.Function == "avg"; {
	case adds && width == vector.Float64:
		return "sum", new(floatSum)
	case adds:
		return "sum", new(exactSum)
	case width == vector.Bytes:
		return call.Function, &textExtreme{sign: int(flip | 1), keepsFirst: call.Function == "any_value"}
	case width == vector.Int128:
		return call.Function, &wideExtreme{flip: flip}
	default:
		return call.Function, &extreme{flip: flip}
	}
}

// Grow says how many groups there are now.
func (s *States) Grow(groups int) { s.count = groups }

// Reset forgets all groups.
func (s *States) Reset() {
	for _, slot := range s.slots {
		slot.reset()
		slot.used = false
	}
	s.count = 0
}

// Size returns the bytes that s holds.
func (s *States) Size() (size int64) {
	for _, slot := range s.slots {
		size += slot.size()
	}
	return size
}

// Update adds n rows to their groups, which may be nil if there is only one.
func (s *States) Update(groups []int32, columns []*vector.Vector, n int) error {
	if len(s.slots) == 0 || n == 0 {
		return nil
	}
	s.targets.groups, s.targets.count = groups, s.count
	for _, slot := range s.slots {
		if err := s.add(slot, s.inputOf(slot, columns, n)); err != nil {
			return err
		}
	}
	return nil
}

func (s *States) add(slot *slot, v *vector.Vector) error {
	if v == nil {
		return nil
	}
	slot.used = true
	return slot.add(&s.targets, v)
}

// inputOf returns what a slot adds, or nil if that is nothing.
func (s *States) inputOf(slot *slot, columns []*vector.Vector, n int) *vector.Vector {
	switch slot.input {
	case argument:
		return columns[slot.args[0]]
	case oneEach:
		if s.count == 1 {
			s.flags.Reset(vector.Int64, 1)
			vector.Values[int64](&s.flags)[0] = int64(n)
			return &s.flags
		}
		if s.ones.Len < n {
			s.ones.Reset(vector.Int32, n)
			vector.Fill(vector.Values[int32](&s.ones), 1)
			s.ones.SetMagnitude(1)
		}
		s.flags.View(&s.ones, 0, n)
		return &s.flags
	}
	var flags []int32
	for _, arg := range slot.args {
		if columns[arg].Nulls != nil && flags == nil {
			s.flags.Reset(vector.Int32, n)
			s.flags.SetMagnitude(1)
			flags = vector.Values[int32](&s.flags)
			clear(flags)
		}
		for i, null := range columns[arg].Nulls {
			flags[i] |= int32(vector.Bit(null))
		}
	}
	if flags == nil {
		return nil
	}
	return &s.flags
}

// Partial returns the states of some groups, for [States.Merge]. A nil vector stands for states that nothing was
// added to. They are valid until the next call.
func (s *States) Partial(groups []int32) []*vector.Vector {
	s.out = s.out[:0]
	for _, slot := range s.slots {
		var states *vector.Vector
		if slot.used {
			slot.view(&slot.all, s.count)
			states = &slot.taken
			states.Take(&slot.all, groups)
		}
		s.out = append(s.out, states)
	}
	return s.out
}

// Merge adds partial states of the same calls to groups.
func (s *States) Merge(groups []int32, partial []*vector.Vector) error {
	s.targets.groups, s.targets.count = groups, s.count
	for i, slot := range s.slots {
		if err := s.add(slot, partial[i]); err != nil {
			return err
		}
	}
	return nil
}
