package compact

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// AfterWrite sets change.Compaction and change.FullCompaction to what a writer owes the buckets of change.Data, whose
// files are closed but not committed: a full compaction under full-compaction.delta-commits, an empty level 0 in a
// lookup table, and otherwise what the compaction options ask for. It does nothing to a write-only table or, like
// Java's writer, to an append table without buckets. After an error it leaves no file of its own, and change as it was.
func AfterWrite(ctx context.Context, branch *snapshot.Branch, change *commit.Change, resources Resources) error {
	schema := change.Schema
	if len(change.Data.Added) == 0 || IsWriteOnly(schema) || unaware(schema) {
		return nil
	}
	if len(schema.PrimaryKeys) == 0 && changesVectors(change.Data) {
		return nil // The small files can wait for a commit whose vectors are settled.
	}
	mode, everyBucket := modeAfter(change)
	files, err := filesAfter(ctx, branch, change, everyBucket)
	if err != nil {
		return err
	}
	t, err := newTable(ctx, branch, schema, files)
	if err != nil {
		return err
	}
	if t.refusal != nil {
		return t.refusal
	}
	var plans []*Plan
	for _, files := range byBucket(files) {
		p, err := t.plan(files, mode)
		if err != nil {
			return err
		}
		for _, k := range p.tasks { // As in Java, an overwrite has no changelog.
			k.logs = k.logs && !overwrites(change, files[0])
		}
		plans = append(plans, p)
	}
	compaction, err := t.carryOut(ctx, plans, resources, func(int64) {})
	if err == nil {
		change.Compaction, change.FullCompaction = compaction, mode == Full
	}
	return err
}

// IsWriteOnly reports whether writers leave all compaction of a table to a companion.
func IsWriteOnly(schema *snapshot.Schema) bool {
	return schema.Options.Bool("write-only", schema.Options.Bool("write.compaction-skip", false))
}

func changesVectors(files commit.Files) bool {
	return slices.ContainsFunc(slices.Concat(files.AddedIndexes, files.RemovedIndexes), func(e *snapshot.IndexEntry) bool {
		return e.Type == snapshot.DeletionIndex
	})
}

func overwrites(change *commit.Change, e *snapshot.Entry) bool {
	return change.Overwrite != nil && change.Overwrite(e.Partition)
}

// modeAfter also reports whether the commits before may have left other buckets for this one to compact.
func modeAfter(change *commit.Change) (mode Mode, everyBucket bool) {
	period := change.Schema.Options.Int(deltaCommitsOption, 0)
	if period < 1 && producerOf(change.Schema) == fullProducer {
		period = 1
	}
	if period < 1 || change.User != "" && !isFull(change.Identifier, period) {
		return Minor, false
	}
	return Full, period > 1
}

// filesAfter returns the files that a change's buckets, or all buckets, will have once its data is committed.
func filesAfter(ctx context.Context, branch *snapshot.Branch, change *commit.Change, everyBucket bool) ([]*snapshot.Entry, error) {
	written, removed := map[snapshot.BucketID]bool{}, map[snapshot.Identity]bool{}
	for _, e := range change.Data.Added {
		written[e.BucketID()] = true
	}
	for _, e := range change.Data.Removed {
		removed[e.Identity()] = true
	}
	listing, err := branch.LiveFiles(ctx, change.Base, snapshot.Filter{Entry: func(partition []byte, bucket, _, _ int) bool {
		return everyBucket || written[snapshot.BucketID{Partition: string(partition), Bucket: bucket}]
	}})
	files := slices.DeleteFunc(listing.Files, func(e *snapshot.Entry) bool { return overwrites(change, e) || removed[e.Identity()] })
	return append(files, change.Data.Added...), err
}
