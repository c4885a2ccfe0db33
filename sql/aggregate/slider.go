package aggregate

import (
	"slices"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/vector"
)

// Frames is ranges of rows: the i-th is From[i] up to To[i]. They are fastest if both ends only move forwards.
type Frames struct{ From, To []int32 }

func (f Frames) slice(from, to int) Frames { return Frames{f.From[from:to], f.To[from:to]} }

// Slider computes a call over frames of some rows, at a cost that does not grow with their width unless the result
// does. It belongs to one goroutine.
type Slider struct {
	call Call
	rows *vector.Batch // The call's arguments.

	results, lone *States
	adder         frameAdder  // Nil if the call is holistic.
	holistic      frameValuer // Nil if it is not, or has no better way than visiting each frame's rows.
	prepared      bool
	feeder        feeder
}

// frameAdder adds each frame to one group of some states, from the first on.
type frameAdder interface {
	prepare(rows *vector.Batch) error
	addTo(states *States, first int, frames Frames) error
}

// frameValuer gives the value of each frame.
type frameValuer interface {
	prepare(rows *vector.Batch) error
	values(frames Frames) (*vector.Vector, error)
}

// NewSlider returns a slider for a call whose Args are 0, 1 and so on. Results that grow with frames are held in account.
func NewSlider(call Call, account *memory.Account) *Slider {
	plain := call
	plain.Distinct = call.Distinct && len(call.Order) > 0
	s := &Slider{call: call, results: New([]Call{plain}), lone: New([]Call{plain})}
	s.feeder.account = account
	if IsHolistic(call) {
		s.holistic = s.valuerFor(call)
	} else {
		s.adder = adderFor(call)
	}
	return s
}

// IsHolistic reports whether a call's value over a frame cannot cheaply be made from the states of its parts.
func IsHolistic(call Call) bool { return call.Distinct || has(call.Function, holistic) }

func adderFor(call Call) frameAdder {
	switch {
	case call.adds() && call.Types[0].IsFloat():
		return new(floatTotals)
	case call.adds(), call.Function == "count":
		return &exactTotals{adds: call.adds()}
	case isSpread(call.Function):
		return new(movingSpread)
	case has(call.Function, picks) && !call.Types[len(call.Types)-1].IsNested():
		return &winners{flip: call.flip()}
	}
	return &Tree{call: call}
}

func (s *Slider) valuerFor(call Call) frameValuer {
	switch name := call.Function; {
	case name == "approx_count_distinct", call.Distinct && len(call.Order) == 0:
		return &distinctValues{slider: s}
	case name == "median", name == "percentile", name == "percentile_approx":
		return &orderStatistics{result: result{Call: call}}
	case name != "map_agg" && len(call.Order) == 0:
		return &stretches{call: call}
	}
	return nil
}

// Load gives the slider the call's arguments, which must stay valid while it is used.
func (s *Slider) Load(rows *vector.Batch) { s.rows, s.prepared = rows, false }

// Values returns the value of each frame. They are valid until the next call.
func (s *Slider) Values(frames Frames) (_ *vector.Vector, err error) {
	if s.holistic != nil {
		if !s.prepared {
			s.prepared, err = true, s.holistic.prepare(s.rows)
		}
		if err != nil {
			return nil, err
		}
		return s.holistic.values(frames)
	}
	s.results.Restart(len(frames.From))
	if err := s.addEach(s.results, 0, frames); err != nil {
		return nil, err
	}
	return s.results.Only()
}

// AddTo adds each frame to a group of some states of the same call, from the first on. The call must not be holistic.
func (s *Slider) AddTo(states *States, first int, frames Frames) error {
	n := len(frames.From)
	if n == 1 || slices.Min(frames.From) != slices.Max(frames.From) || slices.Min(frames.To) != slices.Max(frames.To) {
		return s.addEach(states, first, frames)
	}
	s.lone.Restart(1)
	if err := s.addEach(s.lone, 0, frames.slice(0, 1)); err != nil {
		return err
	}
	return states.Spread(first, n, s.lone)
}

func (s *Slider) addEach(states *States, first int, frames Frames) error {
	total, last := 0, len(frames.From)-1
	for i, from := range frames.From {
		total += int(frames.To[i] - from)
	}
	if s.adder != nil && total > int(frames.To[last]-frames.From[0])+last {
		if !s.prepared {
			if err := s.adder.prepare(s.rows); err != nil {
				return err
			}
			s.prepared = true
		}
		return s.adder.addTo(states, first, frames)
	}
	s.feeder.start(states, s.rows)
	for i, from := range frames.From {
		for row := from; row < frames.To[i] && s.feeder.err == nil; row++ {
			s.feeder.add(first+i, row)
		}
	}
	return s.feeder.finish()
}

// Restart forgets all groups, and makes that many new ones.
func (s *States) Restart(groups int) {
	s.Reset()
	s.Grow(groups)
}

// Only returns the values of all groups, for states of one call.
func (s *States) Only() (*vector.Vector, error) {
	values, err := s.Final(0, s.count)
	if err != nil {
		return nil, err
	}
	return values[0], nil
}

// Spread adds the only group of lone to each of n groups, from the first on.
func (s *States) Spread(first, n int, lone *States) error {
	lone.numbers, s.numbers = vector.Resize(lone.numbers, n), vector.Sequence(s.numbers, first, n)
	clear(lone.numbers)
	return s.Merge(s.numbers, lone.Partial(lone.numbers))
}

// feeder adds single rows to groups, a batch at a time.
type feeder struct {
	account *memory.Account // Nil if the states do not grow.
	states  *States
	source  *vector.Batch
	err     error

	groups, rows []int32
	taken        vector.Batch
}

func (f *feeder) start(states *States, source *vector.Batch) {
	f.states, f.source, f.err = states, source, nil
}

func (f *feeder) add(group int, row int32) {
	const batchRows = 4096
	if f.groups, f.rows = append(f.groups, int32(group)), append(f.rows, row); len(f.rows) == batchRows {
		f.flush()
	}
}

func (f *feeder) flush() {
	if f.err == nil {
		f.taken.Take(f.source, f.rows)
		f.err = f.states.Update(f.groups, f.taken.Columns, len(f.rows))
	}
	if f.err == nil && f.account != nil {
		f.err = f.account.Hold(f.states.Size())
	}
	f.groups, f.rows = f.groups[:0], f.rows[:0]
}

func (f *feeder) finish() error {
	f.flush()
	return f.err
}
