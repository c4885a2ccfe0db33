package compact

import (
	"context"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lsm/engine"
)

// These stand in for a key's record.
const (
	none      = -1
	unchanged = -2
)

// step is the records of some keys, as an [lsm.Stream] has them.
type step interface {
	Origin(record int32) (file *datafile.File, row int64)
	Read(ctx context.Context, groups *engine.Groups) (*engine.Records, *engine.Groups, error)
}

// folder turns the records of each key into a new record, its changelog, and marks in deletion vectors.
type folder struct {
	table  *table
	task   *task
	engine *engine.Folder
	log    *logger // Nil without a changelog.
	marks  marks

	groups  engine.Groups
	members []member
	before  []int32 // For each group, the record that readers of the changelog know.
	kept    []int32
	adds    engine.Records
	batch   vector.Batch
	kinds   vector.Vector
}

func (r *run) newFolder(k *task) (f *folder, err error) {
	f = &folder{table: r.table, task: k, marks: marks{}}
	if f.engine, err = r.engine.NewFolder(r.storedFields()[:len(r.schema.Fields)]); err != nil {
		return nil, r.describe(err)
	}
	if f.engine.FoldLone = k.looksUp; k.logs {
		f.log = newLogger(r.schema, r.engine.Name == engine.FirstRow)
	}
	return f, nil
}

func (f *folder) fold(ctx context.Context, from step, keys *engine.Groups, out *lane) error {
	if keys.Len() == 0 {
		return nil
	}
	if !f.task.rewrites && !f.task.logs {
		f.pickWinners(from, keys)
		return nil
	}
	in, groups, err := f.read(ctx, from, keys)
	if err != nil || groups.Len() == 0 {
		return err
	}
	results, err := f.engine.Fold(in, groups)
	if err != nil {
		return f.table.describe(err)
	}
	if f.log != nil {
		if err := out.write(ctx, changelog, asBatch(&f.batch, &f.kinds, f.log.changes(in, f.before, results))); err != nil {
			return err
		}
	}
	if !f.task.rewrites {
		return nil
	}
	return out.write(ctx, data, asBatch(&f.batch, &f.kinds, f.survivors(results)))
}

// isDeeper reports whether a file only answers lookups.
func (f *folder) isDeeper(file *datafile.File) bool { return file.Level > f.task.plan.Level }

// read returns the records that count, and groups them.
func (f *folder) read(ctx context.Context, from step, keys *engine.Groups) (*engine.Records, *engine.Groups, error) {
	e := &f.table.engine
	if e.Name == engine.Deduplicate && !e.IgnoreDeletes && f.log == nil && f.table.expiry == nil {
		f.pickWinners(from, keys)
		return from.Read(ctx, &f.groups)
	}
	in, read, err := from.Read(ctx, keys)
	if err != nil || !e.Lookup && f.log == nil && f.table.expiry == nil {
		return in, read, err
	}
	f.groups.Reset()
	f.before = f.before[:0]
	for g := range keys.Ends {
		f.addKey(from, in, keys.Group(g), read.Group(g))
	}
	return in, &f.groups, nil
}

// survivors leaves out the results that are not stored.
func (f *folder) survivors(results *engine.Records) *engine.Records {
	f.kept = vector.Resize(f.kept, results.Len())
	count, drops := 0, f.task.dropsRetractions
	for i, kind := range results.Kinds {
		f.kept[count] = int32(i)
		count += vector.Bit(kind != engine.Nothing) &^ vector.Bit(drops && engine.Retracts(kind))
	}
	if count == results.Len() {
		return results
	}
	f.adds.Take(results, f.kept[:count])
	return &f.adds
}

// asBatch lays out records as a writer takes them.
func asBatch(batch *vector.Batch, kinds *vector.Vector, records *engine.Records) *vector.Batch {
	kinds.Wrap(vector.Int8, vector.AsBytes(records.Kinds))
	batch.Columns, batch.Len = append(append(batch.Columns[:0], records.Values...), records.Sequence, kinds), records.Len()
	return batch
}
