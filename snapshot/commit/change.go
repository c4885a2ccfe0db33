package commit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/snapshot"
)

var (
	// ErrConflict means that the table has changed in a way that the plan did not foresee. Nothing was committed;
	// plan again, as [Replan] does.
	ErrConflict = errors.New("another writer changed the table")
	// ErrUnknownOutcome means that storage failed at the moment of the commit, and could not tell whether it took
	// effect. Every file is kept.
	ErrUnknownOutcome = errors.New("it is not known whether the commit took effect; look at the table before trying again")
)

// Files is what one snapshot does. Its new files must be closed.
type Files struct {
	// Removed has copies of live entries. A file that moves to another level is in both lists.
	Added, Removed []*snapshot.Entry
	Changelog      []*snapshot.Entry
	// An added hash index replaces that of its bucket, and so does a file of deletion vectors, except in an append
	// table without buckets. Any other index file goes only if it is in RemovedIndexes.
	AddedIndexes, RemovedIndexes []*snapshot.IndexEntry
}

// Empty reports whether f changes nothing.
func (f *Files) Empty() bool {
	return len(f.Added)+len(f.Removed)+len(f.Changelog)+len(f.AddedIndexes)+len(f.RemovedIndexes) == 0
}

// Include adds the files of other to f.
func (f *Files) Include(other Files) {
	f.Added, f.Removed = append(f.Added, other.Added...), append(f.Removed, other.Removed...)
	f.Changelog = append(f.Changelog, other.Changelog...)
	f.AddedIndexes, f.RemovedIndexes = append(f.AddedIndexes, other.AddedIndexes...), append(f.RemovedIndexes, other.RemovedIndexes...)
}

// Change is what one call commits: data, a compaction, or data and then its compaction, as two snapshots.
//
// It conflicts if the schema has changed since it was planned, or if a file or index that it removes or replaces is
// no longer live. In a primary-key table, the buckets that get data must be unchanged since Base, as must the hash
// indexes of their partitions, and compacted buckets may only have gained level-0 files.
type Change struct {
	// The change was planned against these. Base is nil if the table had no snapshot. Schema's options may
	// carry overrides.
	Schema *snapshot.Schema
	Base   *snapshot.Snapshot

	// Data becomes an APPEND, or an OVERWRITE if it removes files, changes deletion vectors or overwrites.
	Data Files
	// Overwrite, if set, picks the partitions whose files and indexes all go, whoever wrote them and whenever.
	// It is called from several goroutines.
	Overwrite func(partition []byte) bool
	// Unchanged names more buckets whose files and indexes must be as in Base.
	Unchanged []snapshot.BucketID

	// Compaction becomes a COMPACT. It may remove files that Data adds.
	Compaction Files
	// FullCompaction says that it leaves its buckets wholly at the top level, which readers may rely on.
	FullCompaction bool

	// With a User, the change takes effect only if that user has not committed this or a higher Identifier.
	User       string
	Identifier int64

	// KeepOnConflict spares the new files after [ErrConflict]. The caller then commits or discards them.
	KeepOnConflict bool
}

// Result is the outcome of a change that took effect.
type Result struct {
	// Snapshot is the last one that the change made, or nil if it was empty or repeated.
	Snapshot *snapshot.Snapshot
	// Repeated means that the user had committed the identifier before.
	Repeated bool
	// CompactionErr says why the data was committed without its compaction. The data must not be written again.
	CompactionErr error
}

// AllPartitions is the [Change.Overwrite] of a whole table.
func AllPartitions([]byte) bool { return true }

// PartitionsOf is the [Change.Overwrite] of the partitions that have one of some files.
func PartitionsOf(files []*snapshot.Entry) func(partition []byte) bool {
	partitions := map[string]bool{}
	for _, e := range files {
		partitions[string(e.Partition)] = true
	}
	return func(partition []byte) bool { return partitions[string(partition)] }
}

func (c *Change) hasData() bool { return !c.Data.Empty() || c.Overwrite != nil }

func (c *Change) dataKind() snapshot.Kind {
	isVectors := func(e *snapshot.IndexEntry) bool { return e.Type == snapshot.DeletionIndex }
	if c.Overwrite != nil || len(c.Data.Removed) > 0 || slices.ContainsFunc(slices.Concat(c.Data.AddedIndexes, c.Data.RemovedIndexes), isVectors) {
		return snapshot.Overwrite
	}
	return snapshot.Append
}

// checkPartitions makes sure of what every comparison of partitions relies on.
func (c *Change) checkPartitions() error {
	fields := c.Schema.Types(c.Schema.PartitionFields())
	for _, e := range slices.Concat(c.Data.Added, c.Data.Changelog, c.Compaction.Added, c.Compaction.Changelog) {
		if _, err := binaryrow.Decode(e.Partition, fields); err != nil {
			return fmt.Errorf("internal error: the partition of %s is not valid: %w", e.File.Name, err)
		}
	}
	return nil
}
