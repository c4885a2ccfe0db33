package exec

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/hashtable"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/plan"
)

// indexBytesPerRow is set aside for a partition's index while its rows come in.
const indexBytesPerRow = 20

// joinPartition is rows of a join's right input, and which of them have each key.
type joinPartition struct {
	sync.Mutex
	store vector.Store
	held  int64

	rows    *vector.Batch
	exact   lookup
	matched []atomic.Uint32 // A bit per row, if the join asks which have a match.

	// An IN is NULL where either side is. These leave its comparison out.
	vague lookup // Of the rows whose side is NULL.
	loose lookup // Of all rows. It is built when a left row's side is first NULL.
}

// lookup finds the rows that have a key. Without key columns, all rows have the one key.
type lookup struct {
	rows   int
	index  hashtable.Index
	starts []int32 // Where the rows of each key start in byKey. Empty if each key has one row.
	byKey  []int32 // Empty if each row's number is its key's.
}

func (l *lookup) size() int64 { return l.index.Size() + 4*int64(cap(l.starts)+cap(l.byKey)) }

// build indexes keys. Unless the rows are listed, it only tells which keys there are.
func (l *lookup) build(keys *vector.Batch, listed bool) {
	count := keys.Len
	if l.rows, l.starts, l.byKey = count, l.starts[:0], l.byKey[:0]; count == 0 {
		return
	}
	if len(keys.Columns) == 0 {
		if count > 1 && listed {
			l.starts, l.byKey = append(l.starts, 0, int32(count)), vector.Sequence(l.byKey, 0, count)
		}
		return
	}
	switch ids := l.index.Build(keys); {
	case !listed:
	case l.index.Len() < count:
		l.starts, l.byKey = groupRows(l.starts, l.byKey, ids, l.index.Len())
	case !slices.IsSorted(ids):
		l.byKey = vector.Resize(l.byKey, count)
		for row, id := range ids {
			l.byKey[id] = int32(row)
		}
	}
}

// renumber makes a lookup of some rows give their numbers among all.
func (l *lookup) renumber(rows []int32) {
	if len(l.byKey) == 0 {
		l.byKey = rows
	} else {
		l.byKey = gathered(new([]int32), rows, l.byKey)
	}
}

func (l *lookup) rowsOf(key int32) []int32 { return l.byKey[l.starts[key]:l.starts[key+1]] }

// emitsRight reports whether some right rows are pushed once the left input has ended.
func (j *joinOperator) emitsRight() bool {
	return j.node.Kind.KeepsRight() || j.node.Kind == plan.RightSemi
}

// needsPairs reports whether it matters which right rows have a key.
func (j *joinOperator) needsPairs() bool { return j.node.Kind.ShowsRight() || j.node.Condition != nil }

// index has some workers make a partition ready to be probed.
func (j *joinOperator) index(p *joinPartition, workers int) {
	p.exact.index.Workers = workers
	p.exact.rows, p.vague, p.loose = 0, lookup{}, lookup{}
	if p.rows.Len == 0 {
		return
	}
	if j.emitsRight() {
		p.matched = make([]atomic.Uint32, p.rows.Len/32+1)
	}
	keys := pick(new(vector.Batch), p.rows, j.rightKeys)
	p.exact.build(keys, j.needsPairs())
	if plain := len(j.node.Keys); j.node.In != nil && keys.Columns[plain].Nulls != nil {
		var vague vector.Batch
		rows := selectEqual(nil, keys.Columns[plain].Nulls, true)
		vague.Take(&vector.Batch{Columns: keys.Columns[:plain]}, rows)
		p.vague.build(&vague, j.needsPairs())
		p.vague.renumber(rows)
	}
	j.space.Resize(&p.held, p.store.Size()+p.exact.size()+p.vague.size())
}

func (j *joinOperator) looseLookup(p *joinPartition) *lookup {
	p.Lock()
	defer p.Unlock()
	if p.loose.rows == 0 {
		p.loose.build(pick(new(vector.Batch), p.rows, j.rightKeys[:len(j.node.Keys)]), j.needsPairs())
		j.space.Resize(&p.held, p.held+p.loose.size())
	}
	return &p.loose
}

func (p *joinPartition) isMatched(row int32) bool { return p.matched[row>>5].Load()>>(row&31)&1 != 0 }

func (p *joinPartition) markMatched(rows []int32) {
	for _, row := range rows {
		if !p.isMatched(row) {
			p.matched[row>>5].Or(1 << (row & 31))
		}
	}
}

// selectEqual lists the positions of a value, in buffer if that is large enough.
func selectEqual[T comparable](buffer []int32, values []T, wanted T) []int32 {
	buffer = vector.Resize(buffer, len(values))
	n := 0
	for i, value := range values {
		buffer[n] = int32(i)
		n += vector.Bit(value == wanted)
	}
	return buffer[:n]
}
