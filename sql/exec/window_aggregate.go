package exec

import (
	"cmp"
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/schedule"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/aggregate"
)

// holisticBytesPerRow is about what a slider needs for a holistic call, besides the arguments.
const holisticBytesPerRow = 48

// frameAggregate computes an aggregate function over frames. In a partition of several blocks, a frame is the rest of
// the block where it starts, some whole blocks, and the beginning of the one where it ends.
type frameAggregate struct {
	framer
	own     aggregate.Call // With its arguments as the only columns.
	account *memory.Account

	head, tail    blockSlider
	blocks        *aggregate.Tree // Of the whole blocks' states. Nil until needed.
	states, inner *aggregate.States

	numbers []int32 // Of each row's frame, since neighbours that share one count it once.
	local   aggregate.Frames
	out     vector.Vector
}

type blockSlider struct {
	cursor
	slider *aggregate.Slider
	args   vector.Batch
}

func newFrameAggregate(w *windowWalker, call *windowCall) *frameAggregate {
	f := &frameAggregate{framer: framer{walker: w, call: call}, own: call.Call, account: w.newAccount()}
	f.own.Args = make([]int, len(call.Args))
	for i := range f.own.Args {
		f.own.Args[i] = i
	}
	f.head.slider, f.tail.slider = aggregate.NewSlider(f.own, w.newAccount()), aggregate.NewSlider(f.own, w.newAccount())
	f.states, f.inner = f.newStates(), f.newStates()
	return f
}

func (f *frameAggregate) newStates() *aggregate.States { return aggregate.New([]aggregate.Call{f.own}) }

func (f *frameAggregate) open(rows *partitionRows) {
	f.framer.open(rows)
	f.head.open(rows)
	f.tail.open(rows)
	f.blocks = nil
}

func (f *frameAggregate) next(ctx context.Context) (*vector.Vector, error) {
	if err := f.findFrames(); err != nil {
		return nil, err
	}
	f.dropRepeats()
	values, err := f.values(ctx)
	if err != nil || len(f.from) == len(f.numbers) {
		return values, err
	}
	f.out.Take(values, f.numbers)
	return &f.out, nil
}

func (f *frameAggregate) dropRepeats() {
	from, to, last := f.from, f.to, 0
	f.numbers = vector.Resize(f.numbers, len(from))
	for i := range f.numbers {
		last += vector.Bit(from[i] != from[last]) | vector.Bit(to[i] != to[last])
		from[last], to[last], f.numbers[i] = from[i], to[i], int32(last)
	}
	f.from, f.to = from[:last+1], to[:last+1]
}

func (f *frameAggregate) values(ctx context.Context) (_ *vector.Vector, err error) {
	switch {
	case len(f.head.rows.blocks) <= 1:
		err = f.load(&f.head, 0)
	case !aggregate.IsHolistic(f.own):
		return f.valuesByBlock(ctx)
	default:
		err = f.loadReach(ctx)
	}
	if err != nil {
		return nil, err
	}
	return f.head.slider.Values(f.within(&f.head, 0, len(f.from)))
}

func (f *frameAggregate) load(b *blockSlider, position int) error {
	if b.holds(position) {
		return nil
	}
	if err := b.seek(position); err != nil {
		return err
	}
	b.slider.Load(pick(&b.args, b.Batch, f.call.Args))
	return nil
}

// within returns the parts of some frames that lie in a block.
func (f *frameAggregate) within(b *blockSlider, start, end int) aggregate.Frames {
	f.local = aggregate.Frames{From: vector.Resize(f.local.From, end-start), To: vector.Resize(f.local.To, end-start)}
	for i := range f.local.From {
		f.local.From[i], f.local.To[i] = int32(max(f.from[start+i], b.from)-b.from), int32(min(f.to[start+i], b.to)-b.from)
	}
	return f.local
}

// eachBlock visits the call's arguments in the blocks from first up to end.
func (f *frameAggregate) eachBlock(ctx context.Context, first, end int, visit func(block int, args *vector.Batch) error) error {
	var c cursor
	var args vector.Batch
	c.open(f.head.rows)
	for block := first; block < end; block++ {
		if err := cmp.Or(schedule.Yield(ctx), c.seek(c.rows.starts[block])); err != nil {
			return err
		}
		if err := visit(block, pick(&args, c.Batch, f.call.Args)); err != nil {
			return err
		}
	}
	return nil
}

// loadReach makes the head hold all the frames' arguments, which must fit in memory. It reads ahead as far again,
// so that each row is loaded only a few times.
func (f *frameAggregate) loadReach(ctx context.Context) error {
	from, to, rows := slices.Min(f.from), slices.Max(f.to), f.head.rows
	if f.head.from <= from && to <= f.head.to && f.head.to > 0 {
		return nil
	}
	first, end := rows.blockOf(from), rows.blockOf(to+(to-from))+1
	var store vector.Store
	err := f.eachBlock(ctx, first, end, func(_ int, args *vector.Batch) error {
		store.Append(args.Columns, args.Len)
		return f.account.Hold(store.Size() + holisticBytesPerRow*int64(store.Len()))
	})
	f.head.from, f.head.to = rows.starts[first], rows.starts[end]
	f.head.slider.Load(store.Finish())
	return err
}

func (f *frameAggregate) valuesByBlock(ctx context.Context) (*vector.Vector, error) {
	f.states.Restart(len(f.from))
	for start, end := 0, 0; start < len(f.from); start = end {
		rows := f.head.rows
		head, tail := rows.blockOf(f.from[start]), rows.blockOf(f.to[start])
		reaches := func(position, block int) bool {
			return position >= rows.starts[block] && position <= rows.starts[block+1]
		}
		for end < len(f.from) && reaches(f.from[end], head) && reaches(f.to[end], tail) {
			end++
		}
		err := f.addPart(&f.head, head, start, end)
		if err == nil && head+1 < tail {
			err = f.addBlocks(ctx, head+1, tail, start, end)
		}
		if err == nil && head < tail {
			err = f.addPart(&f.tail, tail, start, end)
		}
		if err != nil {
			return nil, err
		}
	}
	return f.states.Only()
}

func (f *frameAggregate) addPart(b *blockSlider, block, start, end int) error {
	if err := f.load(b, b.rows.starts[block]); err != nil {
		return err
	}
	return b.slider.AddTo(f.states, start, f.within(b, start, end))
}

// addBlocks adds the blocks from up to to to the frames from start up to end.
func (f *frameAggregate) addBlocks(ctx context.Context, from, to, start, end int) error {
	if f.blocks == nil {
		leaves := f.newStates()
		leaves.Grow(len(f.head.rows.blocks))
		err := f.eachBlock(ctx, 0, len(f.head.rows.blocks), func(block int, args *vector.Batch) error {
			f.inner.Restart(1)
			return cmp.Or(f.inner.Update(nil, args.Columns, args.Len), leaves.Spread(block, 1, f.inner))
		})
		if err != nil {
			return err
		}
		f.blocks = aggregate.NewTree(leaves)
	}
	f.inner.Restart(1)
	if err := f.blocks.Add(f.inner, from, to); err != nil {
		return err
	}
	return f.states.Spread(start, end-start, f.inner)
}
