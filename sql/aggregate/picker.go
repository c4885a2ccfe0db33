package aggregate

import (
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// picker keeps for each group the row whose last column is least, or greatest. It serves min_by and max_by, and the
// extremes of nested values.
type picker struct {
	*keptRows // The first is all NULL, and stands for no row. Those that have been replaced stay until they are many.
	types     []types.Type
	flip      int64 // As in [extreme].
	hasRanks  bool  // Whether a key fits 64 bits.

	best  []int32 // Each group's row.
	ranks []int64 // Of those rows' keys, flipped.
	live  int64   // The bytes of the rows when none had been replaced.

	improved, winners []int32
	ranker            extreme
	fields            vector.Vector
}

func newPicker(call Call) *picker {
	width := vector.WidthOf(call.Types[len(call.Types)-1])
	p := &picker{types: call.Types, flip: call.flip(), hasRanks: width <= vector.Int64 || width == vector.Float64}
	p.reset()
	return p
}

func (p *picker) reset() {
	p.keptRows, p.best, p.ranks, p.live = newKeptRows(p.types), p.best[:0], p.ranks[:0], 0
	for i, t := range p.types {
		p.Columns[i].Append(vector.FromValues(t, types.Value{}), &p.scratch)
	}
	p.Len = 1
}

func (p *picker) size() int64 { return p.keptRows.size() + int64(4*cap(p.best)+8*cap(p.ranks)) }

// update first finds each group's winner within the batch, under the complement of its row, and copies only those.
func (p *picker) update(to *targets, args []*vector.Vector) error {
	p.best, p.improved = extend(p.best, to.count, 0), p.improved[:0]
	if key := args[len(args)-1]; p.hasRanks {
		p.compareRanks(to, key, to.present(args...))
	} else {
		p.compareValues(to.each(key.Len), key, to.present(args...))
	}
	p.winners = vector.Resize(p.winners, len(p.improved))
	for i, group := range p.improved {
		p.winners[i], p.best[group] = ^p.best[group], int32(p.Len+i)
	}
	const slack = 1 << 16
	if p.keep(args, p.winners); p.keptRows.size() > 4*p.live+slack && p.Len > 2*len(p.best) {
		p.dropReplaced()
	}
	return nil
}

func (p *picker) improve(group, row int32) {
	if p.best[group] >= 0 {
		p.improved = append(p.improved, group)
	}
	p.best[group] = ^row
}

func (p *picker) compareRanks(to *targets, key *vector.Vector, rows []int32) {
	if key.Width == vector.Float64 {
		key = p.ranker.rank(key.Flat(&to.scratch))
	}
	p.ranks = extend(p.ranks, to.count, 0)
	ranks, groups := vector.Values[int64](key.As(vector.Int64, &to.scratch)), to.each(key.Len)
	for _, row := range rows {
		if group, rank := groups[row], ranks[row]^p.flip; rank < p.ranks[group] || p.best[group] == 0 {
			p.ranks[group] = rank
			p.improve(group, row)
		}
	}
}

func (p *picker) compareValues(groups []int32, key *vector.Vector, rows []int32) {
	for _, row := range rows {
		rival, at := p.Columns[len(p.Columns)-1], p.best[groups[row]]
		if at < 0 {
			rival, at = key, ^at
		}
		if rival.IsNull(int(at)) || vector.Compare(key, int(row), rival, int(at))*int(p.flip|1) < 0 {
			p.improve(groups[row], row)
		}
	}
}

func (p *picker) dropReplaced() {
	old := p.keptRows
	p.winners = append(append(p.winners[:0], 0), p.best...)
	p.keptRows = newKeptRows(p.types)
	p.keep(old.Columns, p.winners)
	for group, row := range p.best {
		p.best[group] = min(row, 1) * int32(group+1)
	}
	p.live = p.keptRows.size()
}

func (p *picker) partial(out *vector.Vector, groups []int32, count int) {
	p.best, p.winners = extend(p.best, count, 0), vector.Resize(p.winners, len(groups))
	vector.Gather(p.winners, p.best, groups)
	p.asStruct(out, p.winners)
}

func (p *picker) merge(to *targets, states *vector.Vector) error {
	return p.update(to, states.Flat(&p.fields).Children)
}

func (p *picker) final(r *result, from, to, count int) error {
	p.best = extend(p.best, count, 0)
	r.out.Take(p.Columns[0], p.best[from:to])
	return nil
}
