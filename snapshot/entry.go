package snapshot

import (
	"bytes"
	"slices"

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
	Retractions              *int64 // Nil if unknown.
	EmbeddedIndex            []byte
	ValueStatsColumns        *[]string // The columns of ValueStats, named as in the file's schema. Nil means all.
	WriteColumns             *[]string // The columns that the file holds. Nil means all.
	ExternalPath             string
	FirstRowID               *int64
}

// DeletionRange locates a deletion vector in an index file.
type DeletionRange struct {
	File, ExternalPath       string
	FileSize, Offset, Length int64
	Cardinality              int64 // -1 if unknown.
}

// sameFile reports whether a DELETE of one entry cancels an ADD of the other. The name does not settle it:
// compaction moves a file to another level, and rebuilding an index changes its extra files, under the same name.
func sameFile(a, b *Entry) bool {
	return a.File.Name == b.File.Name && a.File.Level == b.File.Level && a.Bucket == b.Bucket &&
		bytes.Equal(a.Partition, b.Partition) && slices.Equal(a.File.ExtraFiles, b.File.ExtraFiles) &&
		bytes.Equal(a.File.EmbeddedIndex, b.File.EmbeddedIndex) && a.File.ExternalPath == b.File.ExternalPath
}

// Stats bounds the columns of some rows.
type Stats struct {
	Min, Max   []byte  // Serialised BinaryRows.
	NullCounts []int64 // -1 if unknown.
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
