package exec

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
	"github.com/tarnlake/tarn/sql/plan"
)

// joinBuilder makes random trees of joins over tables of one shape, whose rows come from one pool.
type joinBuilder struct {
	*query
	types   []types.Type
	pool    []row
	buckets int
}

func (b *joinBuilder) input(depth int) plan.Node {
	r := b.random
	if depth > 0 && r.IntN(3) > 0 {
		return b.join(depth - 1)
	}
	rows := make([]row, vectortest.Pick(r, 0, 1, 8, 8, 20, 20, 20))
	for i := range rows {
		rows[i] = b.pool[r.IntN(len(b.pool))]
	}
	node := b.scan(b.buckets, b.types, rows)
	switch condition := b.less(node.Read[1].Column, node.Read[2].Column); r.IntN(8) {
	case 0:
		node.Filters = append(node.Filters, condition)
	case 1:
		return &plan.Filter{Input: node, Condition: condition}
	case 2:
		return &plan.Project{Input: node, Outputs: computed(node.Columns()...)}
	case 3:
		return &plan.Aggregate{Input: node, Keys: computed(node.Columns()...)}
	}
	return node
}

// join keeps the columns of the leftmost table first, so that the bucket key stays column 0.
func (b *joinBuilder) join(depth int) *plan.Join {
	r := b.random
	n := &plan.Join{Left: b.input(depth), Right: b.input(depth / 2), Kind: plan.JoinKind(r.IntN(14) % int(plan.LeftSingle))}
	left, right := n.Left.Columns(), n.Right.Columns()
	keys := vectortest.Pick(r, nil, []int{0}, []int{0}, []int{0}, []int{1}, []int{1, 0}, []int{0, 2})
	for i, key := range keys {
		n.Keys = append(n.Keys, plan.JoinKey{Left: left[key].Ref(), Right: right[key].Ref(), NullSafe: r.IntN(4) == 0})
		if source := plan.Source(n.Left); source != nil && !n.Kind.KeepsLeft() && r.IntN(3) > 0 {
			b.filterBy(n, i, source, key, plan.FilterKind(1+r.IntN(15)))
		}
	}
	if keys == nil && depth > 0 || r.IntN(3) == 0 {
		n.Condition = b.less(left[2], right[1])
	}
	if n.Kind == plan.NullAwareAnti || n.Kind == plan.LeftMark && r.IntN(3) > 0 {
		n.In = &plan.JoinKey{Left: left[2].Ref(), Right: right[2].Ref()}
	}
	if n.Kind == plan.LeftMark {
		n.Mark = b.column(types.Of(types.Boolean))
	}
	if r.IntN(2) == 0 && n.Kind <= plan.FullOuter {
		n.Output = slices.Concat(left[:3], right[r.IntN(4):3])
	}
	strategies, bucketKey := []plan.Strategy{plan.Shuffle, plan.Broadcast}, slices.Index(keys, 0)
	if bucketKey >= 0 && plan.Source(n.Left) != nil && !b.types[0].IsFloat() {
		n.Buckets = plan.Bucketing{Count: b.buckets, Function: "default", Keys: []int{bucketKey}}
		if strategies = append(strategies, plan.BucketShuffle); plan.Source(n.Right) != nil {
			strategies = append(strategies, plan.Colocate, plan.Colocate)
		}
	}
	if n.Strategy = vectortest.Pick(r, strategies...); keys == nil {
		n.Strategy = plan.Broadcast
	}
	return n
}

func (q *query) filterBy(n *plan.Join, key int, target *plan.Scan, field int, kind plan.FilterKind) {
	q.slots++
	n.Filters = append(n.Filters, plan.RuntimeFilter{Slot: q.slots, Kind: kind, Key: key})
	target.Live = append(target.Live, plan.LiveFilter{Slot: q.slots, Field: field})
}

func TestJoinsMatchTheModel(t *testing.T) {
	vectortest.Seeds(t, 900, func(r *rand.Rand) {
		b := &joinBuilder{query: newQuery(t, r), buckets: vectortest.Pick(r, 1, 4, 7)}
		other := vectortest.Type(r)
		b.types = []types.Type{vectortest.Type(r), other, other}
		b.pool = randomRows(r, b.types, 30)
		b.check(b.join(r.IntN(3)))
	})
}

func equiJoin(left, right plan.Node, strategy plan.Strategy, buckets int) *plan.Join {
	return &plan.Join{
		Left: left, Right: right, Strategy: strategy,
		Keys:    []plan.JoinKey{{Left: left.Columns()[0].Ref(), Right: right.Columns()[0].Ref()}},
		Buckets: plan.Bucketing{Count: buckets, Function: "default", Keys: []int{0}},
	}
}

func TestEmptyBuildSideReadsNothingOfTheLeft(t *testing.T) {
	for strategy := plan.Colocate; strategy <= plan.Shuffle; strategy++ {
		for _, threads := range []int{1, 3} {
			q := fixedQuery(t, threads)
			q.check(equiJoin(q.numbers(4, 100, identity), q.numbers(4, 0, identity), strategy, 4))
			if starts := q.tables[0].starts.Load(); starts != 0 {
				t.Errorf("strategy %d started the left scan %d times", strategy, starts)
			}
		}
	}
}

func TestBucketsWithoutBuildRowsAreNotRead(t *testing.T) {
	for _, strategy := range []plan.Strategy{plan.Colocate, plan.BucketShuffle} {
		q := fixedQuery(t, 2)
		q.check(equiJoin(q.numbers(8, 800, identity), q.numbers(8, 1, identity), strategy, 8))
		table, want := q.tables[0], int64(0)
		for _, r := range table.rows {
			if table.bucketOf(r) == table.bucketOf(table.rows[0]) {
				want++
			}
		}
		if got := table.rowsRead.Load(); got != want {
			t.Errorf("strategy %d read %d rows, want %d", strategy, got, want)
		}
	}
}

func TestWavesBuildOtherJoinsOnce(t *testing.T) {
	q := fixedQuery(t, 2)
	below := equiJoin(q.numbers(8, 300, identity), q.numbers(1, 200, identity), plan.Broadcast, 0)
	root := equiJoin(below, q.numbers(8, 300, identity), plan.Colocate, 8)
	q.tables[2].seed = 1
	q.check(root)
	if waves, builds := q.tables[0].starts.Load(), q.tables[1].starts.Load(); waves != 4 || builds != 1 {
		t.Errorf("got %d waves and %d builds, want 4 and 1", waves, builds)
	}
}

func TestRuntimeFilterKinds(t *testing.T) {
	const probeRows, buildRows = 1000, 100
	for _, c := range []struct {
		kind             plan.FilterKind
		step             int
		maxIn, maxBlooms int64
		note             string
		rows             int64
	}{
		{plan.InFilter, 1, 100, 1, "in, values=100", 100},
		{plan.InFilter, 1 << 30, 100, 1, "in, values=100", 100},
		{plan.InFilter, 1, 99, 1, "abandoned", 1000},
		{plan.MinMaxFilter, 1, 100, 1, "min_max", 199},
		{plan.BloomFilter, 1, 100, 1, "bloom, 4 KiB", 100},
		{plan.BloomFilter, 1, 100, 0, "abandoned", 1000},
		{plan.InOrBloomFilter, 1, 100, 1, "in, values=100", 100},
		{plan.InOrBloomFilter, 1, 99, 1, "bitmap", 100},
		{plan.InOrBloomFilter, 1 << 30, 99, 1, "bloom", 100},
	} {
		q := fixedQuery(t, 2)
		q.Settings.MaxInValues, q.Settings.MaxBloomFilters = c.maxIn, c.maxBlooms
		left := q.numbers(1, probeRows, func(i int) int { return i * c.step })
		root := equiJoin(left, q.numbers(1, buildRows, func(i int) int { return 2 * i * c.step }), plan.Shuffle, 0)
		q.filterBy(root, 0, left, 0, c.kind)
		q.check(root)
		const falsePositives = 5
		notes, extra := strings.Join(q.Profile.Of(root).Notes, "; "), q.tables[0].rowsRead.Load()-c.rows
		if !strings.HasPrefix(notes, "RF000: "+c.note) || extra < 0 || extra > falsePositives {
			t.Errorf("%+v: became %q and let %d rows pass", c, notes, c.rows+extra)
		}
	}
}
