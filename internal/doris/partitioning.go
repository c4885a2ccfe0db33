package doris

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
)

// Partitioning is a table's RANGE or LIST partitions. They are not Paimon's, and have no folders.
type Partitioning struct {
	List       bool
	Fields     []int
	Partitions []Partition // Ranges are in ascending order.
}

// Tuple has a value for each partition column. A bound may be shorter; the rest then counts as NULL, the lowest value.
type Tuple = []types.Value

// Partition is a range of tuples, or a list of them.
type Partition struct {
	Name string
	// From is included and To is not. An empty From is the lowest, and an empty To is MAXVALUE.
	From, To Tuple
	Values   []Tuple
	// Properties are kept, and have no effect.
	Properties map[string]string
}

// SameValues reports whether two partitions hold the same rows, whatever their names.
func (p Partition) SameValues(other Partition) bool {
	return slices.Equal(p.From, other.From) && slices.Equal(p.To, other.To) && slices.EqualFunc(p.Values, other.Values, slices.Equal)
}

func compareTuples(a, b Tuple) int {
	for i := range max(len(a), len(b)) {
		if order := types.Compare(valueAt(a, i), valueAt(b, i)); order != 0 {
			return order
		}
	}
	return 0
}

func valueAt(t Tuple, i int) types.Value {
	if i < len(t) {
		return t[i]
	}
	return types.Value{}
}

// Find returns the position of the partition with a name, or -1.
func (p *Partitioning) Find(name string) int {
	return slices.IndexFunc(p.Partitions, func(part Partition) bool { return part.Name == name })
}

// LowerBound returns the From of a new partition VALUES LESS THAN (to): the end of the highest range below it.
func (p *Partitioning) LowerBound(to Tuple) (from Tuple) {
	for _, part := range slices.Backward(p.Partitions) {
		if len(part.To) > 0 && (len(to) == 0 || compareTuples(part.To, to) <= 0) {
			return part.To
		}
	}
	return nil
}

// Add adds partitions. If a name repeats, or one is empty or overlaps another, it fails and changes nothing.
func (p *Partitioning) Add(partitions ...Partition) error {
	grown := Partitioning{List: p.List, Fields: p.Fields, Partitions: slices.Concat(p.Partitions, partitions)}
	names := map[string]bool{}
	for _, part := range grown.Partitions {
		if names[part.Name] {
			return fmt.Errorf("there is already a partition %q", part.Name)
		}
		names[part.Name] = true
		if err := p.checkShape(part); err != nil {
			return err
		}
	}
	if !p.List {
		slices.SortStableFunc(grown.Partitions, func(a, b Partition) int { return compareTuples(a.From, b.From) })
	}
	starts := grown.starts()
	for i := 1; i < len(starts); i++ {
		before, after := grown.Partitions[starts[i-1].partition], grown.Partitions[starts[i].partition]
		if p.List && compareTuples(starts[i-1].tuple, starts[i].tuple) == 0 {
			return fmt.Errorf("the partitions %q and %q list the same value", before.Name, after.Name)
		} else if !p.List && (len(before.To) == 0 || compareTuples(before.To, after.From) > 0) {
			return fmt.Errorf("the ranges of the partitions %q and %q overlap", before.Name, after.Name)
		}
	}
	*p = grown
	return nil
}

func (p *Partitioning) checkShape(part Partition) error {
	misfits := func(t Tuple) bool { return len(t) != len(p.Fields) }
	switch {
	case p.List != (len(part.Values) > 0):
		return fmt.Errorf("the partition %q: LIST partitions need VALUES IN, and RANGE partitions a range", part.Name)
	case max(len(part.From), len(part.To)) > len(p.Fields), slices.ContainsFunc(part.Values, misfits):
		return fmt.Errorf("the values of the partition %q do not match the %d partition columns", part.Name, len(p.Fields))
	case len(part.To) > 0 && compareTuples(part.From, part.To) >= 0:
		return fmt.Errorf("the range of the partition %q is empty", part.Name)
	}
	return nil
}

// start is the lowest tuple of a range, or one tuple of a list.
type start struct {
	tuple     Tuple
	partition int
}

// starts returns them in ascending order.
func (p *Partitioning) starts() (starts []start) {
	for i, part := range p.Partitions {
		if !p.List {
			starts = append(starts, start{part.From, i})
		}
		for _, tuple := range part.Values {
			starts = append(starts, start{tuple, i})
		}
	}
	slices.SortFunc(starts, func(a, b start) int { return cmp.Or(compareTuples(a.tuple, b.tuple), a.partition-b.partition) })
	return starts
}

// Predicate accepts exactly the rows of the partition at a position.
func (p *Partitioning) Predicate(position int) predicate.Predicate {
	part := p.Partitions[position]
	if !p.List && len(part.To) == 0 {
		return atLeast(p.Fields, part.From)
	} else if !p.List {
		return predicate.And(atLeast(p.Fields, part.From), below(p.Fields, part.To))
	}
	tuples := make([]predicate.Predicate, len(part.Values))
	for i, tuple := range part.Values {
		for c, value := range tuple {
			tuples[i] = predicate.And(tuples[i], predicate.In(p.Fields[c], predicate.OneOf(value)))
		}
	}
	return predicate.Or(tuples...)
}

func atLeast(fields []int, bound Tuple) predicate.Predicate {
	if len(bound) == 0 {
		return predicate.True()
	}
	above := predicate.NotNull()
	if !bound[0].IsNull() {
		above = predicate.Above(bound[0])
	}
	return decidedBy(fields[0], above, bound[0], atLeast(fields[1:], bound[1:]))
}

func below(fields []int, bound Tuple) predicate.Predicate {
	if len(bound) == 0 {
		return predicate.False()
	}
	var under predicate.Domain
	if !bound[0].IsNull() {
		under = predicate.Below(bound[0]).Union(predicate.OnlyNull())
	}
	return decidedBy(fields[0], under, bound[0], below(fields[1:], bound[1:]))
}

// decidedBy accepts the rows whose field is in a domain, and leaves those that tie with a value to the rest.
func decidedBy(field int, domain predicate.Domain, tie types.Value, rest predicate.Predicate) predicate.Predicate {
	return predicate.Or(predicate.In(field, domain), predicate.And(predicate.In(field, predicate.OneOf(tie)), rest))
}
