package predicate

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
)

// sample is a few columns, a predicate over them, and the rows that its plain model accepts.
type sample struct {
	types     []types.Type
	columns   [][]types.Value
	predicate Predicate
	accepted  []int32
}

func drawSample(r *rand.Rand) *sample {
	s, n := &sample{}, vectortest.Pick(r, 1, 3, 30)
	for range 3 {
		as := vectortest.Type(r)
		s.types, s.columns = append(s.types, as), append(s.columns, vectortest.Values(r, as, n))
	}
	p, accepts := s.draw(r, r.IntN(4))
	s.predicate, s.accepted = p, vectortest.Rows(n, accepts)
	return s
}

func (s *sample) draw(r *rand.Rand, depth int) (Predicate, func(row int) bool) {
	if depth == 0 {
		column := r.IntN(len(s.types))
		domain, holds := drawDomain(r, s.types[column], r.IntN(2))
		return In(column, domain), func(row int) bool { return holds(s.columns[column][row]) }
	}
	parts, either := make([]Predicate, r.IntN(4)), r.IntN(2) == 0
	models := make([]func(int) bool, len(parts))
	for i := range parts {
		parts[i], models[i] = s.draw(r, r.IntN(depth))
	}
	accepts := func(row int) bool {
		return slices.ContainsFunc(models, func(model func(int) bool) bool { return model(row) == either }) == either
	}
	if either {
		return Or(parts...), accepts
	}
	return And(parts...), accepts
}

func (s *sample) filter(r *rand.Rand, p Predicate) []int32 {
	return NewFilter(p, func(column int) int { return column }).Select(vectortest.Batch(r, s.types, s.columns))
}

func TestPredicatesAcceptWhatTheirModelsAccept(t *testing.T) {
	vectortest.Seeds(t, 2000, func(r *rand.Rand) {
		s := drawSample(r)
		if got := s.filter(r, And(s.predicate.Conjuncts()...)); !slices.Equal(got, s.accepted) {
			t.Fatalf("%v: got %v, want %v", s.predicate, got, s.accepted)
		}
		only := s.predicate.Only(0, 2)
		kept := s.filter(r, only)
		for _, row := range s.accepted {
			if !slices.Contains(kept, row) || slices.Contains(only.Columns(), 1) || !s.predicate.DomainOf(1).Contains(s.columns[1][row]) {
				t.Fatalf("what %v implies loses row %d", s.predicate, row)
			}
		}
	})
}

// record returns statistics as some writer might: perhaps without bounds or a count, and with NaN left out or not.
func record(r *rand.Rand, values []types.Value) Stats {
	if half := len(values) / 2; half > 0 && r.IntN(4) == 0 {
		return record(r, values[:half]).Join(record(r, values[half:]))
	}
	present := slices.DeleteFunc(slices.Clone(values), types.Value.IsNull)
	nulls := vectortest.Pick(r, len(values)-len(present), len(values)-len(present), -1)
	if r.IntN(2) == 0 {
		present = slices.DeleteFunc(present, func(v types.Value) bool { return v.Class == types.FloatClass && math.IsNaN(v.Float()) })
	}
	var low, high types.Value
	if len(present) > 0 {
		least, most := slices.MinFunc(present, types.Compare), slices.MaxFunc(present, types.Compare)
		low, high = vectortest.Pick(r, least, least, low), vectortest.Pick(r, most, most, high)
	}
	return Recorded(low, high, int64(nulls), int64(len(values)))
}

func TestVerdictsAreNeverWrong(t *testing.T) {
	var seen [All + 1]int
	vectortest.Seeds(t, 4000, func(r *rand.Rand) {
		s := drawSample(r)
		stats := []Stats{record(r, s.columns[0]), record(r, s.columns[1]), record(r, s.columns[2])}
		statsOf := func(column int) Stats { return stats[column] }
		verdict := s.predicate.Test(statsOf)
		if verdict == None && len(s.accepted) > 0 || verdict == All && len(s.accepted) < len(s.columns[0]) {
			t.Fatalf("%v on %+v: the verdict is %d, but it accepts %v", s.predicate, stats, verdict, s.accepted)
		}
		if got := s.filter(r, s.predicate.Simplify(statsOf)); !slices.Equal(got, s.accepted) {
			t.Fatalf("%v simplified by %+v: got %v, want %v", s.predicate, stats, got, s.accepted)
		}
		if s.predicate.Op == InOp {
			seen[verdict]++
		}
	})
	if slices.Min(seen[:]) < 100 {
		t.Errorf("the statistics seldom decide: %v", seen)
	}
}

func TestSlotEndsAWait(t *testing.T) {
	slot, later := NewSlot(), time.Now().Add(time.Hour)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	slot.Await(cancelled, later)
	if slot.Await(t.Context(), time.Now()); slot.Load() != nil {
		t.Fatal("an empty slot has a filter")
	}
	first, second := &Live{Domain: NotNull()}, &Live{Domain: OnlyNull()}
	go slot.Publish(first)
	if slot.Await(t.Context(), later); slot.Load() != first {
		t.Fatal("the wait ended without the filter")
	}
	if slot.Publish(second); slot.Load() != second {
		t.Fatal("the filter was not replaced")
	}
}
