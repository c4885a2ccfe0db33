package write

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/sorter"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// bucketFiles lists the live files of some buckets.
type bucketFiles map[snapshot.BucketID][]*snapshot.Entry

// planReplacement settles what an overwrite removes, once all rows are known.
func (w *Writer) planReplacement() error {
	if !w.job.Overwrite {
		return nil
	}
	if len(w.job.Named) > 0 {
		w.purged = w.writtenRanges()
		return nil
	}
	static, err := partitionsWith(w.schema, w.job.Static)
	if err != nil {
		return err
	}
	written := map[string]bool{}
	for row, p := range w.router.partitions {
		if written[row] = true; !static(p.row) {
			return fmt.Errorf("table %s: some rows lie outside the partitions to overwrite", w.table.Name)
		}
	}
	if len(w.job.Static) == len(w.schema.PartitionKeys) || !w.schema.Options.Bool("dynamic-partition-overwrite", true) {
		w.replaced = static
	} else if len(written) > 0 {
		w.replaced = func(partition []byte) bool { return written[string(partition)] }
	}
	return nil
}

// planRows brings the groups' files in line with a state of the table, and returns the files that they join.
// round counts the plans before this one.
func (w *Writer) planRows(ctx context.Context, now state, round int) (bucketFiles, error) {
	if w.dynamic() && len(w.router.groups) > 0 {
		if err := w.rebaseHashes(ctx, now); err != nil {
			return nil, err
		}
	}
	live, err := w.liveFiles(ctx, now)
	if err != nil {
		return nil, err
	}
	var pending, outdated []*group
	starts := map[*group]int64{}
	for _, g := range w.router.groups {
		rows, others := g.sorted.Load(), live[g.bucketID()]
		if rows == 0 || g.flushed && (!w.keyed() || !w.outdates(others, g.files.Added)) {
			continue
		}
		if pending, starts[g] = append(pending, g), nextSequence(others)+headStart(rows, round); g.flushed {
			outdated = append(outdated, g)
		}
	}
	w.discard(ctx, outdated)
	if err := w.flush(ctx, pending, starts); err != nil {
		return nil, err
	}
	if !w.keyed() {
		w.freeRows()
		w.numberAppends(live)
	}
	return live, nil
}

// liveFiles lists the files that will stay in the groups' buckets, where their sequence numbers matter.
func (w *Writer) liveFiles(ctx context.Context, now state) (bucketFiles, error) {
	live := bucketFiles{}
	if !w.keyed() && w.buckets < 0 || w.replaced != nil || len(w.router.groups) == 0 {
		return live, nil
	}
	listing, err := snapshot.Main(w.table.Path).LiveFiles(ctx, now.snapshot, snapshot.Filter{
		Entry: func(partition []byte, _, _, _ int) bool { return w.router.partitions[string(partition)] != nil },
	})
	for _, e := range listing.Files {
		if live[e.BucketID()] = append(live[e.BucketID()], e); max(e.TotalBuckets, -1) != w.buckets && len(w.job.Named) == 0 {
			return nil, fmt.Errorf("table %s has 'bucket' = '%d', but a partition that gets rows was written with %d; "+
				"rewrite it with INSERT OVERWRITE, or set the option back", w.table.Name, w.buckets, e.TotalBuckets)
		}
	}
	return live, err
}

func nextSequence(files []*snapshot.Entry) (next int64) {
	for _, e := range files {
		next = max(next, e.File.MaxSequence+1)
	}
	return next
}

// headStart is how many sequence numbers are left to rivals that commit first, so that our files need not be written
// again. A long write leaves more, and so does one that has lost before.
func headStart(rows int64, round int) int64 {
	const short, most = 1 << 12, 1 << 32
	if round == 0 && rows < short {
		return 0
	}
	return min(rows<<min(round, 16), most)
}

// outdates reports whether a record in some of our files could lose to one that was committed before it.
func (w *Writer) outdates(live, ours []*snapshot.Entry) bool {
	key := w.schema.Types(w.key)
	precedes := func(last, first []byte) bool {
		a, damagedA := binaryrow.Decode(last, key)
		b, damagedB := binaryrow.Decode(first, key)
		return damagedA == nil && damagedB == nil && types.CompareKeys(a, b) < 0
	}
	for _, our := range ours {
		for _, their := range live {
			if a, b := &our.File, &their.File; b.MaxSequence >= a.MinSequence && !precedes(a.MaxKey, b.MinKey) && !precedes(b.MaxKey, a.MinKey) {
				return true
			}
		}
	}
	return false
}

// numberAppends continues each bucket's numbering, which an append table keeps in its manifests alone.
func (w *Writer) numberAppends(live bucketFiles) {
	next := map[snapshot.BucketID]int64{}
	for _, g := range w.router.groups {
		bucket := g.bucketID()
		if _, known := next[bucket]; !known {
			next[bucket] = nextSequence(live[bucket])
		}
		for _, e := range g.files.Added {
			e.File.MinSequence, e.File.MaxSequence = next[bucket], next[bucket]+e.File.Rows-1
			next[bucket] += e.File.Rows
		}
	}
}

// rebaseHashes follows the hash indexes of a state. If a rival has sent one of our keys to another bucket, all rows
// are routed again.
func (w *Writer) rebaseHashes(ctx context.Context, now state) error {
	files, err := w.listHashFiles(ctx, now.snapshot)
	fits := true
	for row, p := range w.router.partitions {
		if fits && err == nil {
			fits, err = p.hashes.rebase(ctx, files[row])
		}
	}
	if fits || err != nil {
		return err
	}
	w.discard(ctx, w.router.groups)
	rows, old := w.sortedRows(), Writer{workers: w.workers}
	defer old.freeRows()
	w.router, w.workers, w.merge = newRouter(w.shape), make([]*worker, len(w.workers)), nil
	w.router.hashFiles = func() (hashFiles, error) { return files, nil }
	k := w.worker(0)
	return new(sorter.Slicer).Each(ctx, rows, func(sorted *vector.Batch) error {
		again := &vector.Batch{Columns: slices.Clone(sorted.Columns), Len: sorted.Len}
		if err := k.route(ctx, again); err != nil {
			return err
		}
		k.countSorted()
		return k.spiller.Add(ctx, again)
	})
}

// writeHashes adds the changed hash indexes to files, even after an error.
func (w *Writer) writeHashes(ctx context.Context, files *commit.Files) error {
	if !w.dynamic() {
		return nil
	}
	var mu sync.Mutex
	partitions := slices.Collect(maps.Values(w.router.partitions))
	return inParallel(ctx, remoteFiles, len(partitions), func(ctx context.Context, _, i int) error {
		var written []*snapshot.IndexEntry
		err := partitions[i].hashes.write(ctx, &written)
		mu.Lock()
		defer mu.Unlock()
		files.AddedIndexes = append(files.AddedIndexes, written...)
		return err
	})
}
