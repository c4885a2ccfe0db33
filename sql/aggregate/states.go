package aggregate

import (
	"fmt"
	"strings"

	"github.com/tarnlake/tarn/internal/sorter"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// Call is one use of a function. A count with several arguments counts the rows where none is NULL.
type Call struct {
	Function  string
	Args      []int         // Positions among the columns given to [States.Update]. Those of Order come last.
	Types     []types.Type  // Of Args.
	Constants []types.Value // The arguments that [IsConstant] names.
	Order     []sorter.Key  // Their columns are positions in Args.
	Result    types.Type

	// Distinct asks a [Slider], or the states of an ordered function, to skip repeated values.
	Distinct bool
	// GivesStates makes [States.Final] add the partial states to the values, and TakesStates makes [States.Update]
	// merge those, which are the last of its columns. All calls of some states must agree in both.
	GivesStates, TakesStates bool
}

func (c *Call) adds() bool {
	return c.Function == "sum" || c.Function == "avg" || c.Function == "count_if"
}

// flip is -1 if the call keeps the greatest value, and otherwise 0.
func (c *Call) flip() int64 {
	return -int64(vector.Bit(c.Function == "max" || c.Function == "max_by" || c.Function == "bool_or"))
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
	out, args   []*vector.Vector
	numbers     []int32
}

// slot is an accumulator or a compound, and where its input comes from.
type slot struct {
	accumulator
	compound compound
	input    input
	args     []int
	used     bool // A count of NULLs usually never is, and then costs nothing.

	all, taken vector.Vector
}

func (s *slot) holder() interface {
	reset()
	size() int64
} {
	if s.compound != nil {
		return s.compound
	}
	return s.accumulator
}

// partial returns the states of some of count groups.
func (s *slot) partial(groups []int32, count int) *vector.Vector {
	if s.compound != nil {
		s.compound.partial(&s.taken, groups, count)
	} else {
		s.view(&s.all, count)
		s.taken.Take(&s.all, groups)
	}
	return &s.taken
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
		if kind, fresh := compoundFor(call); fresh != nil {
			s.results[i] = result{Call: call, state: slotOf(fmt.Sprint(kind, call.Order, call.Distinct), argument, call.Args, nil)}
			s.results[i].state.compound = fresh
			continue
		}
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
	width, flip := vector.WidthOf(call.Types[0]), call.flip()
	switch adds := call.adds(); {
	case strings.HasPrefix(call.Function, "group_bit"):
		return call.Function, &bitFold{function: call.Function}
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
		slot.holder().reset()
		slot.used = false
	}
	s.count = 0
}

// Size returns the bytes that s holds.
func (s *States) Size() (size int64) {
	for _, slot := range s.slots {
		size += slot.holder().size()
	}
	return size
}

// Update adds n rows to their groups, which may be nil if there is only one.
func (s *States) Update(groups []int32, columns []*vector.Vector, n int) error {
	if len(s.slots) == 0 || n == 0 {
		return nil
	}
	if s.results[0].TakesStates {
		return s.Merge(groups, columns[len(columns)-len(s.slots):])
	}
	s.targets.groups, s.targets.count = groups, s.count
	for _, slot := range s.slots {
		if err := s.update(slot, columns, n); err != nil {
			return err
		}
	}
	return nil
}

func (s *States) update(slot *slot, columns []*vector.Vector, n int) error {
	if slot.compound == nil {
		return s.add(slot, s.inputOf(slot, columns, n))
	}
	s.args, slot.used = s.args[:0], true
	for _, arg := range slot.args {
		s.args = append(s.args, columns[arg])
	}
	return slot.compound.update(&s.targets, s.args)
}

func (s *States) add(slot *slot, v *vector.Vector) error {
	if v == nil {
		return nil
	}
	if slot.used = true; slot.compound != nil {
		return slot.compound.merge(&s.targets, v)
	}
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
			states = slot.partial(groups, s.count)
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
