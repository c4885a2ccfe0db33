package write

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lsm/engine"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// deletions is the rows to delete from an append table, by the name of their file.
type deletions struct {
	mu   sync.Mutex
	rows map[string]*roaring.Bitmap
}

// Rows returns the table as it was when w was opened, with the rows that still wait for a compaction to show them.
// It has only the partitions that the job names, if it names any.
func (w *Writer) Rows() *scan.Table {
	schema := w.schema.Clone()
	maps.DeleteFunc(schema.Options, func(key, _ string) bool { return strings.HasPrefix(key, "scan.") })
	if w.engine.Name == engine.FirstRow {
		// Its rows can only be counted, and they are as many.
		schema.Options["merge-engine"] = engine.Deduplicate
	}
	within := predicate.True()
	if len(w.job.Named) > 0 {
		within = w.writtenRanges()
	}
	for name, value := range w.job.Static {
		within = predicate.And(within, predicate.In(schema.Position(name), predicate.OneOf(value)))
	}
	return scan.At(w.table.Path, w.table.Name, schema, w.base, within)
}

// delete deletes the rows of an append table that a vector of [scan.RowID] names, in a plan of [Writer.Rows].
// Goroutines may call it at once.
func (w *Writer) delete(plan *scan.Plan, rowIDs *vector.Vector) {
	ids := vector.Values[int64](rowIDs.As(vector.Int64, new(vector.Vector)))
	w.deleted.mu.Lock()
	defer w.deleted.mu.Unlock()
	if w.deleted.rows == nil {
		w.deleted.rows = map[string]*roaring.Bitmap{}
	}
	var name string
	var rows *roaring.Bitmap
	for from, to := 0, 1; from < len(ids); from, to = to, to+1 {
		for to < len(ids) && ids[to] == ids[to-1]+1 {
			to++
		}
		file, row := plan.Locate(ids[from])
		if file != name {
			if name = file; w.deleted.rows[name] == nil {
				w.deleted.rows[name] = roaring.New()
			}
			rows = w.deleted.rows[name]
		}
		if to-from == 1 {
			rows.Add(uint32(row))
		} else {
			rows.AddRange(uint64(row), uint64(row)+uint64(to-from))
		}
	}
}

// DeletePartitions deletes every partition that has a file in a plan of [Writer.Rows].
func (w *Writer) DeletePartitions(plan *scan.Plan) {
	if entries := plan.Entries(); len(entries) > 0 {
		w.replaced = commit.PartitionsOf(entries)
	}
}

// planRemoval adds to files, even after an error, what deleting and purging rows does to a state of the table.
func (w *Writer) planRemoval(ctx context.Context, now state, files *commit.Files) error {
	if len(w.deleted.rows) == 0 && w.purged.IsFalse() {
		return nil
	}
	for _, field := range w.purged.Columns() {
		if name := w.schema.Fields[field].Name; w.keyed() && !slices.Contains(w.schema.PrimaryKeys, name) {
			return fmt.Errorf("table %s: a partition cannot be removed by %q, which is not in the primary key", w.table.Name, name)
		}
	}
	branch := snapshot.Main(w.table.Path)
	listing, err := branch.LiveFiles(ctx, now.snapshot, snapshot.Filter{})
	if err != nil {
		return err
	}
	r := remover{Writer: w, files: files, vectors: map[string]*roaring.Bitmap{}}
	if r.source, err = datafile.NewSource(ctx, w.table.Path, branch, now.schema, listing.Files); err != nil {
		return err
	}
	r.source.Rewriting = true
	threads, share := fileShares(w.table.Budget, w.table.Threads)
	r.share = share
	err = inParallel(ctx, threads, len(listing.Files), func(ctx context.Context, _, i int) error { return r.thin(ctx, listing.Files[i]) })
	if err != nil || len(r.vectors) == 0 {
		return err
	}
	indexes, err := branch.IndexEntries(ctx, now.snapshot)
	if err != nil {
		return err
	}
	return r.writeVectors(ctx, listing.Files, indexes)
}

// remover takes rows out of files.
type remover struct {
	*Writer
	source *datafile.Source
	share  int64

	mu      sync.Mutex
	files   *commit.Files
	vectors map[string]*roaring.Bitmap // Those that change, by data file. Nil removes one.
}

func (r *remover) describe(e *snapshot.Entry) (*datafile.File, error) {
	partition, err := binaryrow.Decode(e.Partition, r.schema.Types(r.schema.PartitionFields()))
	if err != nil {
		return nil, err
	}
	files, err := r.source.Files([]*snapshot.Entry{e}, partition)
	if err != nil {
		return nil, err
	}
	return files[0], nil
}

// thin removes a file, rewrites it or marks its rows, if it has any to delete.
func (r *remover) thin(ctx context.Context, e *snapshot.Entry) error {
	doomed := r.deleted.rows[e.File.Name]
	if doomed == nil && r.purged.IsFalse() {
		return nil
	}
	file, err := r.describe(e)
	if err != nil {
		return err
	}
	h := file.Open()
	defer h.Close()
	switch verdict := r.purged.Test(file.Stats); {
	case verdict == predicate.All || doomed != nil && int64(doomed.GetCardinality()) == file.Rows:
		r.replace(e, nil)
		return nil
	case verdict == predicate.Some:
		if doomed, err = findRows(ctx, h, r.purged); err != nil {
			return err
		}
	}
	if doomed == nil || doomed.IsEmpty() {
		return nil
	}
	return r.deleteRows(ctx, e, h, doomed)
}

func (r *remover) deleteRows(ctx context.Context, e *snapshot.Entry, h *datafile.Handle, doomed *roaring.Bitmap) error {
	before, err := h.Deleted(ctx)
	if err != nil {
		return err
	} else if before != nil {
		doomed = roaring.Or(doomed, before)
	}
	var rest []*snapshot.Entry
	switch {
	case int64(doomed.GetCardinality()) == h.Rows:
	case !r.keyed() && r.schema.Options.Bool("deletion-vectors.enabled", false):
		r.mu.Lock()
		defer r.mu.Unlock()
		r.vectors[e.File.Name] = doomed
		return nil
	default:
		if rest, err = r.rewrite(ctx, e, h, doomed); err != nil {
			return err
		}
	}
	r.replace(e, rest)
	return nil
}

func (r *remover) replace(old *snapshot.Entry, with []*snapshot.Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.files.Include(commit.Files{Added: with, Removed: []*snapshot.Entry{old}})
	if old.Deletions != nil {
		r.vectors[old.File.Name] = nil
	}
}

// writeVectors replaces each index file that has a changed vector, and in a table with buckets all those of its bucket.
func (r *remover) writeVectors(ctx context.Context, live []*snapshot.Entry, indexes []*snapshot.IndexEntry) error {
	places, retired := map[snapshot.BucketID]datafile.Place{}, map[string]bool{}
	for _, e := range live {
		if _, changed := r.vectors[e.File.Name]; changed {
			places[e.BucketID()] = datafile.Place{Layout: r.layout, Partition: e.Partition, Bucket: e.Bucket}
			if e.Deletions != nil {
				retired[e.Deletions.File] = true
			}
		}
	}
	for _, e := range indexes {
		_, touched := places[e.BucketID()]
		if e.Type == snapshot.DeletionIndex && (retired[e.Name] || touched && (r.keyed() || r.buckets > 0)) {
			retired[e.Name], r.files.RemovedIndexes = true, append(r.files.RemovedIndexes, e)
		}
	}
	kept := map[snapshot.BucketID]map[string]*roaring.Bitmap{}
	for _, e := range live {
		rows, err := r.vectorOf(ctx, e, retired)
		if err != nil {
			return err
		} else if rows == nil {
			continue
		} else if kept[e.BucketID()] == nil {
			kept[e.BucketID()] = map[string]*roaring.Bitmap{}
		}
		kept[e.BucketID()][e.File.Name] = rows
	}
	for bucket, vectors := range kept {
		index, err := places[bucket].WriteDeletions(ctx, r.schema.Options, vectors)
		if err != nil {
			return err
		}
		r.files.AddedIndexes = append(r.files.AddedIndexes, index)
	}
	return nil
}

// vectorOf returns the vector that a new index file must have for a data file, or nil.
func (r *remover) vectorOf(ctx context.Context, e *snapshot.Entry, retired map[string]bool) (*roaring.Bitmap, error) {
	if rows, changed := r.vectors[e.File.Name]; changed || e.Deletions == nil || !retired[e.Deletions.File] {
		return rows, nil
	}
	file, err := r.describe(e)
	if err != nil {
		return nil, err
	}
	h := file.Open()
	defer h.Close()
	return h.Deleted(ctx)
}
