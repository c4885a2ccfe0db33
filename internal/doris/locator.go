package doris

import (
	"sort"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/snapshot"
)

// NoPartition is the place of a row that fits no partition.
const NoPartition = -1

// Locator finds the partitions of rows. Goroutines may share it.
type Locator struct {
	*Partitioning
	starts     []start
	from, till []*vector.Vector // A row for each start.
}

// NewLocator returns a locator for a table with a schema.
func (p *Partitioning) NewLocator(schema *snapshot.Schema) *Locator {
	l := &Locator{Partitioning: p, starts: p.starts()}
	for c, t := range schema.Types(p.Fields) {
		from, till := make([]types.Value, len(l.starts)), make([]types.Value, len(l.starts))
		for i, s := range l.starts {
			from[i], till[i] = valueAt(s.tuple, c), valueAt(p.Partitions[s.partition].To, c)
		}
		l.from, l.till = append(l.from, vector.FromValues(t, from...)), append(l.till, vector.FromValues(t, till...))
	}
	return l
}

// Locate sets out[i] to the position of row i's partition, or to [NoPartition]. columns are by position in the schema.
func (l *Locator) Locate(columns []*vector.Vector, out []int32) {
	key := make([]*vector.Vector, len(l.Fields))
	for c, field := range l.Fields {
		key[c] = columns[field]
	}
	at := -1
	for row := range out {
		if !l.holds(at, key, row) {
			at = sort.Search(len(l.starts), func(i int) bool { return vector.CompareRows(key, row, l.from, i) < 0 }) - 1
			if out[row] = NoPartition; !l.holds(at, key, row) {
				continue
			}
		}
		out[row] = int32(l.starts[at].partition)
	}
}

func (l *Locator) holds(at int, key []*vector.Vector, row int) bool {
	if at < 0 {
		return false
	}
	order := vector.CompareRows(key, row, l.from, at)
	if l.List || order < 0 {
		return order == 0
	}
	return len(l.Partitions[l.starts[at].partition].To) == 0 || vector.CompareRows(key, row, l.till, at) < 0
}
