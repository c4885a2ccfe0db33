package snapshot

import (
	"strings"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
)

// Entry is a data file and its place in the table.
type Entry struct {
	Partition            []byte // A serialised BinaryRow.
	Bucket, TotalBuckets int
	File                 DataFile
	Deletions            *DeletionRange // Nil if the file has no deletion vector.
}

// DataFile is what a manifest records of a data file.
type DataFile struct {
	Name                     string
	Size, Rows               int64  // Rows includes retractions and deleted rows.
	MinKey, MaxKey           []byte // Serialised BinaryRows of the trimmed key.
	KeyStats, ValueStats     Stats
	MinSequence, MaxSequence int64
	SchemaID                 int64
	Level                    int
	ExtraFiles               []string
	Retractions              *int64    // Nil if unknown.
	EmbeddedIndex            []byte    // Nil differs from empty.
	ValueStatsColumns        *[]string // The columns of ValueStats, named as in the file's schema. Nil means all.
	WriteColumns             *[]string // The columns that the file holds. Nil means all.
	ExternalPath             string
	FirstRowID               *int64
	WriteColumnSequences     *[]int64
	CreationTime             *int64 // The writer's wall clock, in milliseconds as if in UTC.
	Source                   FileSource

	emptyExternalPath bool // To Java, that is not the same file as one without the path.
}

// FileSource says what wrote a file. Moving a file to another level keeps it.
type FileSource uint8

// The sources. A manifest stores each as one less, and the unknown one as null.
const (
	UnknownSource FileSource = iota
	AppendSource
	CompactSource
)

// BucketID names one bucket of one partition.
type BucketID struct {
	Partition string // A serialised BinaryRow.
	Bucket    int
}

// BucketID returns the bucket that the file belongs to.
func (e *Entry) BucketID() BucketID { return BucketID{string(e.Partition), e.Bucket} }

// DeletionRange locates a deletion vector in an index file.
type DeletionRange struct {
	File, ExternalPath       string
	FileSize, Offset, Length int64
	Cardinality              int64 // -1 if unknown.
}

// Identity is what a DELETE shares with the ADD that it cancels. The name does not settle it: compaction moves a
// file to another level, and rebuilding an index changes its extra files, under the same name.
type Identity struct {
	bucket                                        BucketID
	level                                         int
	name, extraFiles, embeddedIndex, externalPath string
	hasEmbeddedIndex, emptyExternalPath           bool
}

// Identity returns the identity of an entry.
func (e *Entry) Identity() Identity {
	f := &e.File
	return Identity{
		bucket: e.BucketID(), level: f.Level, name: f.Name, extraFiles: strings.Join(f.ExtraFiles, "/"),
		embeddedIndex: string(f.EmbeddedIndex), hasEmbeddedIndex: f.EmbeddedIndex != nil,
		externalPath: f.ExternalPath, emptyExternalPath: f.emptyExternalPath,
	}
}

// Stats bounds the columns of some rows.
type Stats struct {
	Min, Max   []byte  // Serialised BinaryRows.
	NullCounts []int64 // -1 if unknown.

	noCounts bool // The counts are null rather than empty.
}

// Column returns what is known of column i, of type t, among a number of rows that is -1 if unknown.
func (s Stats) Column(i int, t types.Type, rows int64) predicate.Stats {
	// A bound that cannot be decoded comes back as NULL, which means unknown.
	low, _ := binaryrow.Field(s.Min, i, t)
	high, _ := binaryrow.Field(s.Max, i, t)
	nulls := int64(unknown)
	if i >= 0 && i < len(s.NullCounts) {
		nulls = s.NullCounts[i]
	}
	stats := predicate.Recorded(low, high, nulls, rows)
	stats.AllNull = stats.AllNull && rows >= 0
	return stats
}
