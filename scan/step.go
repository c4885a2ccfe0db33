package scan

import (
	"cmp"
	"slices"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/vector"
)

const (
	// A runtime filter that passes more than this share of a window rests for a while.
	uselessShare, longestRest = 0.85, 64
	// costlyTest moves a test that costs more than a comparison behind others that remove about as much.
	costlyTest = 0.3
	// reorderEvery is how many windows pass between two sortings of the steps.
	reorderEvery = 8
)

// step is one reader's test of rows by some fields.
type step struct {
	fields  []int
	test    func(*vector.Batch) ([]int32, error)
	rung    rung
	canFail bool
	cost    float64

	conjunct int // Its number among the scan's, or negative.

	slot          *predicate.Slot // Of a live filter, whose test is made from what was last seen there.
	seen          *predicate.Live
	rest, resting int

	in, out float64
}

func predicateStep(p predicate.Predicate, by rung, conjunct int) *step {
	fields := p.Columns()
	filter := predicate.NewFilter(p, func(field int) int { return slices.Index(fields, field) })
	test := func(batch *vector.Batch) ([]int32, error) { return filter.Select(batch), nil }
	return &step{fields: fields, test: test, rung: by, conjunct: conjunct, cost: costlyTest * float64(len(fields)-1)}
}

// newSteps returns a reader's tests, those that can fail in the order in which they must run.
func (s *Scan) newSteps() ([]*step, error) {
	var steps []*step
	for i, conjunct := range s.conjuncts {
		steps = append(steps, predicateStep(conjunct, byFilter, i))
	}
	if s.plan.derived == nil {
		steps[len(steps)-1].rung = byMerge
	}
	for _, live := range s.request.Live {
		steps = append(steps, &step{fields: []int{live.Field}, rung: live.rung(), conjunct: -1, slot: live.Slot})
	}
	for _, condition := range s.request.Conditions {
		test, err := condition.New()
		if err != nil {
			return nil, err
		}
		steps = append(steps, &step{
			fields: condition.Fields, test: test, rung: byFilter, conjunct: -1, canFail: condition.CanFail, cost: costlyTest,
		})
	}
	return steps, nil
}

// applies reports whether it is worth testing a window of f, which is nil for derived rows.
func (t *step) applies(f *fileScan, window rowset.Range) bool {
	if t.slot == nil {
		return t.conjunct < 0 || f == nil || !f.certain[t.conjunct].Covers(window)
	}
	filter := t.slot.Load()
	if filter == nil || t.resting > 0 {
		t.resting = max(t.resting-1, 0)
		return false
	}
	if filter != t.seen {
		selector := filter.Selector()
		t.seen, t.test = filter, func(batch *vector.Batch) ([]int32, error) { return selector(batch.Columns[0]), nil }
		t.cost = costlyTest * float64(vector.Bit(filter.Members != nil)) / 2
	}
	return true
}

// record notes how many rows passed.
func (t *step) record(in, out int) {
	t.in, t.out = t.in+float64(in), t.out+float64(out)
	switch {
	case t.rung != byRuntimeFilter || t.slot == nil:
	case float64(out) > uselessShare*float64(in) && in >= 64:
		t.rest = min(2*t.rest+1, longestRest)
		t.resting = t.rest
	default:
		t.rest = 0
	}
}

// reorder puts first the steps that have lately removed the most.
func reorder(steps []*step) {
	score := func(t *step) float64 { return t.cost + (t.out+1)/(t.in+1) }
	slices.SortStableFunc(steps, func(a, b *step) int { return cmp.Compare(score(a), score(b)) })
	for _, t := range steps {
		t.in, t.out = t.in/2, t.out/2
	}
}
