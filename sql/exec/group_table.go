package exec

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/hashtable"
	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/aggregate"
)

const (
	// Looking for runs of equal keys is not worth it for a few rows, nor for keys that are numbered by their codes,
	// nor soon after it failed.
	minRunRows      = 16
	smallDictionary = 256
	runRetryBatches = 16

	mergeRows = 4096
)

// groupTable holds groups and their states. It belongs to one goroutine at a time.
type groupTable struct {
	keyless bool
	groups  hashtable.Groups
	stages  []*aggregate.States
	account *memory.Account

	runs         vector.RunFinder
	runsResting  int
	keys, picked vector.Batch
	ids, rows    []int32
}

func (t *groupTable) len() int {
	if t.keyless {
		return 1
	}
	return t.groups.Len()
}

// number returns the group of each of n rows, adding those that are new.
func (t *groupTable) number(keys []*vector.Vector, n int) (ids []int32) {
	if t.keyless {
		return nil
	}
	if starts, runs := t.findRuns(keys, n); starts != nil {
		t.picked.Take(&vector.Batch{Columns: keys, Len: n}, starts)
		t.ids = vector.Resize(t.ids, n)
		vector.Gather(t.ids, t.groups.Intern(t.picked.Columns, len(starts)), runs)
		ids = t.ids
	} else {
		ids = t.groups.Intern(keys, n)
	}
	for _, states := range t.stages {
		states.Grow(t.groups.Len())
	}
	return ids
}

// findRuns returns nil unless numbering one row of each run saves work.
func (t *groupTable) findRuns(keys []*vector.Vector, n int) (starts, runs []int32) {
	needsHash := func(key *vector.Vector) bool { return key.Dict == nil || key.Dict.Len > smallDictionary }
	if t.runsResting--; t.runsResting > 0 || n < minRunRows || !slices.ContainsFunc(keys, needsHash) {
		return nil, nil
	}
	if starts, runs = t.runs.Find(keys, n); 4*len(starts) > 3*n {
		t.runsResting = runRetryBatches
		return nil, nil
	}
	return starts, runs
}

func (t *groupTable) hold() error {
	size := t.groups.Size()
	for _, states := range t.stages {
		size += states.Size()
	}
	return t.account.Hold(size)
}

// absorb merges some groups of another table into t.
func (t *groupTable) absorb(other *groupTable, groups []int32) error {
	other.keys.Take(&vector.Batch{Columns: other.groups.Keys()}, groups)
	ids := t.number(other.keys.Columns, len(groups))
	for i, states := range t.stages {
		if err := states.Merge(ids, other.stages[i].Partial(groups)); err != nil {
			return err
		}
	}
	return t.hold()
}

func (t *groupTable) absorbAll(other *groupTable) error {
	for from := 0; from < other.len(); from += mergeRows {
		t.rows = vector.Sequence(t.rows, from, min(mergeRows, other.len()-from))
		if err := t.absorb(other, t.rows); err != nil {
			return err
		}
	}
	return nil
}

func (t *groupTable) reset() {
	t.groups.Reset()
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
