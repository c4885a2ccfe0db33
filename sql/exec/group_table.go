package exec

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/hashtable"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/aggregate"
)

const (
	// Looking for runs of equal keys is not worth it for a few rows, nor for keys that are numbered by their codes,
	// nor soon after it failed.
	minRunRows      = 16
	smallDictionary = 256
	runRetryBatches = 16
)

// groupTable holds groups and their states. It belongs to one goroutine at a time.
type groupTable struct {
	keyCount int
	widths   []int // The columns of each stage's partial states.
	groups   hashtable.Groups
	stages   []*aggregate.States
	lookups  int // Rows, or runs of them, since the table was empty.
	// A table that only appends spares the hashing when few keys repeat. It may have a group several times.
	appends bool
	held    int64

	dense        denseKeys
	runs         vector.RunFinder
	runsResting  int
	keys, picked vector.Batch
	ids, fresh   []int32
	taken        vector.Batch
}

func newGroupTable(keys int, stages [][]aggregate.Call) *groupTable {
	t := &groupTable{keyCount: keys}
	for _, calls := range stages {
		states := aggregate.New(calls)
		states.Grow(t.len())
		t.stages, t.widths = append(t.stages, states), append(t.widths, len(states.Partial(nil)))
	}
	return t
}

func (t *groupTable) len() int {
	if t.keyCount == 0 {
		return 1
	}
	return t.groups.Len()
}

// number returns the group of each of n rows, adding those that are new.
func (t *groupTable) number(keys []*vector.Vector, n int) []int32 {
	if starts, runs := t.findRuns(keys, n); starts != nil {
		t.lookups += len(starts)
		t.picked.Take(&vector.Batch{Columns: keys, Len: n}, starts)
		return t.grown(gathered(&t.ids, t.intern(t.picked.Columns, len(starts)), runs))
	}
	if t.lookups += n; len(keys) == 1 && !t.appends && needsHash(keys[0]) {
		if ids := t.dense.number(&t.groups, keys[0]); ids != nil {
			return t.grown(ids)
		}
	}
	return t.grown(t.intern(keys, n))
}

func (t *groupTable) intern(keys []*vector.Vector, n int) []int32 {
	if t.keyCount == 0 {
		return nil
	} else if t.appends {
		t.fresh = vector.Sequence(t.fresh, t.groups.Append(keys, n), n)
		return t.fresh
	}
	return t.groups.Intern(keys, n)
}

// grown makes room for the states of new groups, and returns ids.
func (t *groupTable) grown(ids []int32) []int32 {
	for _, states := range t.stages {
		states.Grow(t.len())
	}
	return ids
}

func needsHash(key *vector.Vector) bool { return key.Dict == nil || key.Dict.Len > smallDictionary }

// findRuns returns nil unless numbering one row of each run saves work.
func (t *groupTable) findRuns(keys []*vector.Vector, n int) (starts, runs []int32) {
	if t.runsResting--; t.runsResting > 0 || n < minRunRows || !slices.ContainsFunc(keys, needsHash) {
		return nil, nil
	}
	if starts, runs = t.runs.Find(keys, n); 4*len(starts) > 3*n {
		t.runsResting = runRetryBatches
		return nil, nil
	}
	return starts, runs
}

func (t *groupTable) size() int64 {
	size := t.groups.Size() + 4*int64(cap(t.dense.groups))
	for _, states := range t.stages {
		size += states.Size()
	}
	return size
}

// partial returns the keys of some groups, and then their states, of which some may be nil.
// They are valid until t is used again.
func (t *groupTable) partial(groups []int32) *vector.Batch {
	t.keys.Take(&vector.Batch{Columns: t.groups.Keys()}, groups)
	t.taken = vector.Batch{Columns: append(t.taken.Columns[:0], t.keys.Columns...), Len: len(groups)}
	for _, states := range t.stages {
		t.taken.Columns = append(t.taken.Columns, states.Partial(groups)...)
	}
	return &t.taken
}

// absorb merges what [groupTable.partial] gave.
func (t *groupTable) absorb(partial *vector.Batch) error {
	ids, rest := t.grown(t.intern(partial.Columns[:t.keyCount], partial.Len)), partial.Columns[t.keyCount:]
	t.lookups += partial.Len
	for i, states := range t.stages {
		if err := states.Merge(ids, rest[:t.widths[i]]); err != nil {
			return err
		}
		rest = rest[t.widths[i]:]
	}
	return nil
}

func (t *groupTable) reset() {
	t.groups.Reset()
	t.dense.reset()
	t.lookups = 0
	for _, states := range t.stages {
		states.Reset()
	}
}

// emit visits the groups a batch at a time: their keys, and then the values of each stage.
func (t *groupTable) emit(ctx context.Context, size int, visit func(*vector.Batch) error) error {
	var batch vector.Batch
	from := 0
	return inPieces(ctx, &vector.Batch{Columns: t.groups.Keys(), Len: t.len()}, size, func(keys *vector.Batch) error {
		batch = vector.Batch{Columns: append(batch.Columns[:0], keys.Columns...), Len: keys.Len}
		for _, states := range t.stages {
			values, err := states.Final(from, from+keys.Len)
			if err != nil {
				return err
			}
			batch.Columns = append(batch.Columns, values...)
		}
		from += keys.Len
		return visit(&batch)
	})
}
