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
)

// groupTable holds groups and their states. It belongs to one goroutine at a time.
type groupTable struct {
	keyless bool
	groups  hashtable.Groups
	stages  []*aggregate.States
	lookups int // Rows, or runs of them, since the table was empty.
	account *memory.Account

	dense        denseKeys
	runs         vector.RunFinder
	runsResting  int
	keys, picked vector.Batch
	ids          []int32
}

func (t *groupTable) len() int {
	if t.keyless {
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
	if t.lookups += n; len(keys) == 1 && needsHash(keys[0]) {
		if ids := t.dense.number(&t.groups, keys[0]); ids != nil {
			return t.grown(ids)
		}
	}
	return t.grown(t.intern(keys, n))
}

func (t *groupTable) intern(keys []*vector.Vector, n int) []int32 {
	if t.keyless {
		return nil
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

func (t *groupTable) hold() error {
	size := t.groups.Size() + 4*int64(cap(t.dense.groups))
	for _, states := range t.stages {
		size += states.Size()
	}
	return t.account.Hold(size)
}

// partial is some groups and their states, to merge into a table.
type partial struct {
	keys   vector.Batch
	stages [][]*vector.Vector
}

// partial returns some groups of t. They are valid until t is used again.
func (t *groupTable) partial(groups []int32) partial {
	t.keys.Take(&vector.Batch{Columns: t.groups.Keys()}, groups)
	p := partial{keys: t.keys}
	for _, states := range t.stages {
		p.stages = append(p.stages, states.Partial(groups))
	}
	return p
}

// clone returns a copy of p in memory of its own, and the size of that.
func (p partial) clone() (clone partial, size int64) {
	cloneAll := func(vectors []*vector.Vector) []*vector.Vector {
		clones := make([]*vector.Vector, len(vectors))
		for i, v := range vectors {
			if v != nil {
				clones[i] = new(vector.Vector)
				clones[i].Append(v, nil)
				size += clones[i].Size()
			}
		}
		return clones
	}
	clone.keys = vector.Batch{Columns: cloneAll(p.keys.Columns), Len: p.keys.Len}
	for _, states := range p.stages {
		clone.stages = append(clone.stages, cloneAll(states))
	}
	return clone, size
}

func (t *groupTable) absorb(partials ...partial) error {
	for _, p := range partials {
		ids := t.grown(t.intern(p.keys.Columns, p.keys.Len))
		for i, states := range t.stages {
			if err := states.Merge(ids, p.stages[i]); err != nil {
				return err
			}
		}
	}
	return t.hold()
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
