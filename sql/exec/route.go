package exec

import (
	"math/bits"

	"github.com/tarnlake/tarn/internal/vector"
)

// routerLevels is how many times rows can be split by different bits of their hashes.
const routerLevels = 4

// router splits the rows of batches among partitions. It belongs to one goroutine.
type router struct {
	level  int // How many times the rows were split before.
	hasher vector.Hasher
	homes  []int32 // Each row's partition.
	starts []int32
	rows   []int32
}

// byHash gives each of n rows a home by its keys.
func (r *router) byHash(keys []*vector.Vector, n, partitions int) {
	r.homes = vector.Resize(r.homes, n)
	// Hash tables use the upper half of a hash, which must still differ within a partition.
	for i, hash := range r.hasher.Hash(keys, n) {
		r.homes[i] = int32(uint64(bits.RotateLeft32(uint32(hash), 32/routerLevels*r.level)) * uint64(partitions) >> 32)
	}
}

// each visits the partitions that are home to rows, with those rows in order. It starts at the given one.
func (r *router) each(partitions, first int, visit func(partition int, rows []int32) error) error {
	r.starts, r.rows = groupRows(r.starts, r.rows, r.homes, partitions)
	for i := range partitions {
		partition := (first + i) % partitions
		if rows := r.rows[r.starts[partition]:r.starts[partition+1]]; len(rows) > 0 {
			if err := visit(partition, rows); err != nil {
				return err
			}
		}
	}
	return nil
}

// groupRows lists the rows by their number, in the given memory: those of number k are rows[starts[k]:starts[k+1]].
func groupRows(starts, rows, numbers []int32, count int) (_, _ []int32) {
	starts, rows = vector.Resize(starts, count+2), vector.Resize(rows, len(numbers))
	clear(starts)
	for _, number := range numbers {
		starts[number+2]++
	}
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	for row, number := range numbers {
		rows[starts[number+1]] = int32(row)
		starts[number+1]++
	}
	return starts[:count+1], rows
}
