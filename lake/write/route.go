package write

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/doris"
	"github.com/tarnlake/tarn/internal/hashtable"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lsm/engine"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// partition is one of Paimon's partitions that gets rows.
type partition struct {
	row    []byte
	hashes *assigner // Nil unless buckets are dynamic.
}

// groupKey says which rows may share a file.
type groupKey struct {
	partition *partition
	bucket    int
	within    int32 // An append table's RANGE or LIST partition.
}

// group is rows that may share a file.
type group struct {
	groupKey
	number int32
	sorted atomic.Int64 // Its rows in the sort.

	streamed int64
	streams  []*stream

	files   commit.Files
	flushed bool
}

func (g *group) bucketID() snapshot.BucketID {
	return snapshot.BucketID{Partition: string(g.partition.row), Bucket: g.bucket}
}

func (s *shape) placeOf(g *group) datafile.Place {
	return datafile.Place{Layout: s.layout, Partition: g.partition.row, Bucket: g.bucket, TotalBuckets: s.buckets}
}

// router numbers the groups that workers meet.
type router struct {
	*shape
	hashFiles func() (hashFiles, error)

	mu         sync.Mutex
	partitions map[string]*partition
	byKey      map[groupKey]*group
	groups     []*group
}

func newRouter(s *shape) *router {
	return &router{shape: s, partitions: map[string]*partition{}, byKey: map[groupKey]*group{}}
}

func (r *router) partition(row []byte) *partition {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.partitions[string(row)]
	if p == nil {
		if p = (&partition{row: row}); r.dynamic() {
			p.hashes = newAssigner(r.shape, row)
		}
		r.partitions[string(row)] = p
	}
	return p
}

func (r *router) group(key groupKey) *group {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byKey[key] == nil {
		r.byKey[key] = &group{groupKey: key, number: int32(len(r.groups))}
		r.groups = append(r.groups, r.byKey[key])
	}
	return r.byKey[key]
}

// routes is one worker's memory of the partitions and groups that it has met, which it numbers for itself.
type routes struct {
	router                     *router
	bucketer                   *binaryrow.Bucketer
	partitionTable, groupTable hashtable.Groups
	partitions                 []*partition
	groups                     []*group
	local                      []int32 // The group of each row of the last batch.

	partitionIDs, buckets, ranges, numbers vector.Vector
}

func zeros(v *vector.Vector, n int) []int32 {
	v.Reset(vector.Int32, n)
	clear(v.Data())
	return vector.Values[int32](v)
}

// route adds the column of groups to admitted rows.
func (r *routes) route(ctx context.Context, rows *vector.Batch) error {
	r.findPartitions(rows)
	if err := r.findRanges(rows); err != nil {
		return err
	}
	if err := r.findBuckets(ctx, rows); err != nil {
		return err
	}
	r.local = r.groupTable.Intern([]*vector.Vector{&r.partitionIDs, &r.buckets, &r.ranges}, rows.Len)
	for keys := r.groupTable.Keys(); len(r.groups) < r.groupTable.Len(); {
		key := func(column int) int32 { return int32(keys[column].IntAt(len(r.groups)).Lo) }
		r.groups = append(r.groups, r.router.group(groupKey{r.partitions[key(0)], int(key(1)), key(2)}))
	}
	numbers := zeros(&r.numbers, rows.Len)
	for row, id := range r.local {
		numbers[row] = r.groups[id].number
	}
	rows.Columns = append(rows.Columns[:r.router.groupColumn()], &r.numbers)
	return nil
}

// countSorted tells the groups of the rows that go to the sort.
func (r *routes) countSorted() {
	const few = 256
	if len(r.groups) > few {
		for _, id := range r.local {
			r.groups[id].sorted.Add(1)
		}
		return
	}
	var counts [few]int64
	for _, id := range r.local {
		counts[uint8(id)]++
	}
	for id, g := range r.groups {
		g.sorted.Add(counts[id])
	}
}

func (r *routes) findPartitions(rows *vector.Batch) {
	schema, ids := r.router.schema, zeros(&r.partitionIDs, rows.Len)
	fields := schema.PartitionFields()
	columns := pick(rows.Columns, fields)
	for i, column := range columns {
		if column.Width == vector.Float64 { // By their bits, to keep the zeros apart.
			columns[i] = new(vector.Vector)
			columns[i].Wrap(vector.Int64, column.Flat(new(vector.Vector)).Data())
			columns[i].Nulls = column.Nulls
		}
	}
	if len(fields) > 0 {
		copy(ids, r.partitionTable.Intern(columns, rows.Len))
	}
	known := len(r.partitions)
	if count := max(r.partitionTable.Len(), 1); known < count {
		r.partitions = append(r.partitions, make([]*partition, count-known)...)
		values := make([]types.Value, len(fields))
		for row, id := range ids {
			if r.partitions[id] == nil {
				for i, field := range fields {
					values[i] = rows.Columns[field].Value(row)
				}
				r.partitions[id] = r.router.partition(binaryrow.Encode(values, schema.Types(fields)))
			}
		}
	}
}

func (r *routes) findRanges(rows *vector.Batch) error {
	s, ranges := r.router.shape, zeros(&r.ranges, rows.Len)
	if s.ranges == nil {
		return nil
	}
	s.ranges.Locate(rows.Columns, ranges)
	for row, position := range ranges {
		switch {
		case position == doris.NoPartition && engine.Retracts(vector.Values[int8](rows.Columns[s.kindColumn()])[row]):
		case position == doris.NoPartition:
			return s.rowError(rows, row, s.ranges.Fields, "fits no partition; add one with ALTER TABLE ... ADD PARTITION")
		case !s.allowed[position]:
			return s.rowError(rows, row, s.ranges.Fields, "fits none of the partitions that the statement names")
		case !s.written[position].Load():
			s.written[position].Store(true)
		}
	}
	if s.keyed() {
		clear(ranges) // A bucket is one tree.
	}
	return nil
}

func (r *routes) findBuckets(ctx context.Context, rows *vector.Batch) (err error) {
	s, buckets := r.router.shape, zeros(&r.buckets, rows.Len)
	if r.bucketer == nil {
		if r.bucketer, err = s.newBucketer(); r.bucketer == nil {
			return err
		}
	}
	key := pick(rows.Columns, s.hashedFields())
	if !s.dynamic() {
		r.bucketer.Buckets(key, s.buckets, buckets)
		return nil
	}
	files, err := r.router.hashFiles()
	r.bucketer.Hashes(key, buckets)
	ids := vector.Values[int32](&r.partitionIDs)
	for from, to := 0, 0; from < rows.Len && err == nil; from = to {
		for to < rows.Len && ids[to] == ids[from] {
			to++
		}
		err = r.partitions[ids[from]].hashes.assign(ctx, files, buckets[from:to])
	}
	return err
}
