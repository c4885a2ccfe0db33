package exec

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/internal/hashtable"
	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/aggregate"
	"github.com/tarnlake/tarn/sql/plan"
)

const (
	// maxPoints is the most values that a filter lists in its domain, where they prune files and probe indexes.
	maxPoints = 4096
	// An exact bitmap of integers stands in for a set or a bloom filter if it has at most this many bits per key.
	maxBitsPerKey    = 1024
	freeBitmapBits   = 1 << 18
	bloomBytesPerKey = 2
	maxFilterBytes   = 1 << 30
)

// keyFilter sums up the values of one key of a join's table.
type keyFilter struct {
	*execution
	plan.RuntimeFilter
	table     *joinTable
	maxBytes  int64
	rows      int64
	null      bool
	low, high types.Value // NULL if there are no other values.
	size      int64
}

// publishFilter returns the bytes that the filter holds.
func (t *joinTable) publishFilter(ctx context.Context, filter plan.RuntimeFilter, slot *predicate.Slot) (int64, error) {
	if filter.Bounded != 0 {
		return 0, t.publishBound(ctx, filter, slot)
	}
	f := &keyFilter{execution: t.execution, RuntimeFilter: filter, table: t}
	f.maxBytes = min(t.Settings.MaxBloomBytes, maxFilterBytes, t.space.Room()/int64(2*len(t.node.Filters)))
	if err := f.measure(ctx, t.node.Keys[filter.Key].Right.Type); err != nil {
		return 0, err
	}
	live, became, err := f.build(ctx)
	if err != nil {
		return 0, err
	}
	slot.Publish(live)
	t.Profile.note(t.node, fmt.Sprintf("RF%03d: %s", filter.Slot-1, became))
	return f.size, nil
}

func (f *keyFilter) eachPiece(ctx context.Context, visit func(keys *vector.Batch) error) error {
	var keys vector.Batch
	return f.table.each(ctx, func(rows *vector.Batch) error {
		return visit(pick(&keys, rows, f.table.rightKeys[f.Key:][:1]))
	})
}

func (f *keyFilter) measure(ctx context.Context, t types.Type) error {
	states := aggregate.New([]aggregate.Call{
		{Function: "min", Args: []int{0}, Types: []types.Type{t}, Result: t},
		{Function: "max", Args: []int{0}, Types: []types.Type{t}, Result: t},
	})
	states.Grow(1)
	err := f.eachPiece(ctx, func(keys *vector.Batch) error {
		f.rows, f.null = f.rows+int64(keys.Len), f.null || slices.Contains(keys.Columns[0].Nulls, true)
		return states.Update(nil, keys.Columns, keys.Len)
	})
	if err != nil {
		return err
	}
	bounds, err := states.Final(0, 1)
	if err == nil {
		f.low, f.high = bounds[0].Value(0), bounds[1].Value(0)
	}
	return err
}

func (f *keyFilter) allows(kinds plan.FilterKind) bool { return f.Kind&kinds != 0 }

// build returns the most telling filter that is allowed, or nil, and what it is.
func (f *keyFilter) build(ctx context.Context) (live *predicate.Live, became string, err error) {
	if f.low.IsNull() {
		return &predicate.Live{Domain: predicate.Domain{Null: f.null}}, "no values", nil
	}
	live = &predicate.Live{Domain: predicate.NotNull()}
	if f.allows(plan.MinMaxFilter) {
		live.Domain, became = predicate.Between(f.low, f.high), "min_max"
	}
	live.Domain.Null = f.null
	anyExact := f.allows(plan.InOrBloomFilter) && f.fitsBitmap()
	values, err := f.fewValues(ctx, anyExact)
	if err != nil {
		return nil, "", err
	}
	var test memberTest
	var kind string
	switch {
	case values != nil:
		if values.Len <= maxPoints {
			live.Domain = pointsOf(values)
		}
		test, err = f.exactTest(ctx, values)
		kind = fmt.Sprintf("in, values=%d", values.Len)
	case anyExact:
		test, err = f.bitmapTest(ctx)
		kind = "bitmap, " + memory.FormatSize(f.size)
	case f.allows(plan.BloomFilter|plan.InOrBloomFilter) && f.claimBloom():
		test, err = f.bloomTest(ctx)
		kind = "bloom, " + memory.FormatSize(f.size)
	case became == "":
		return nil, "abandoned", nil
	default:
		return live, became, nil
	}
	live.Members = f.byEntry(test)
	return live, kind, err
}

// fewValues returns the distinct values, or nil if there are too many for IN, or to list beside a bitmap.
func (f *keyFilter) fewValues(ctx context.Context, hasBitmap bool) (*vector.Vector, error) {
	if !f.allows(plan.InFilter | plan.InOrBloomFilter) {
		return nil, nil
	}
	limit, tooMany := f.Settings.MaxInValues, errors.New("too many values")
	if hasBitmap {
		limit = min(limit, maxPoints)
	}
	var distinct hashtable.Groups
	err := f.eachPiece(ctx, func(keys *vector.Batch) error {
		if distinct.Intern(keys.Columns, keys.Len); int64(distinct.Len()) > limit {
			return tooMany
		}
		return nil
	})
	if errors.Is(err, tooMany) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return distinct.Keys()[0], nil
}

func pointsOf(values *vector.Vector) predicate.Domain {
	points := make([]types.Value, values.Len)
	for i := range points {
		points[i] = values.Value(i)
	}
	return predicate.OneOf(points...)
}

// claimBloom reports whether the statement may have this bloom filter too.
func (f *keyFilter) claimBloom() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Contains(f.blooms, f.Slot) && int64(len(f.blooms)) < f.Settings.MaxBloomFilters {
		f.blooms = append(f.blooms, f.Slot)
	}
	return slices.Contains(f.blooms, f.Slot)
}
