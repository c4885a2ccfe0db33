package tabletest

// The Avro records of manifests. Their schemas are inferred: a pointer is a union with null.

const (
	added   = 0
	deleted = 1
)

type stats struct {
	Min   []byte    `avro:"_MIN_VALUES"`
	Max   []byte    `avro:"_MAX_VALUES"`
	Nulls *[]*int64 `avro:"_NULL_COUNTS"`
}

type fileMeta struct {
	Name          string    `avro:"_FILE_NAME"`
	Size          int64     `avro:"_FILE_SIZE"`
	Rows          int64     `avro:"_ROW_COUNT"`
	MinKey        []byte    `avro:"_MIN_KEY"`
	MaxKey        []byte    `avro:"_MAX_KEY"`
	KeyStats      stats     `avro:"_KEY_STATS"`
	ValueStats    stats     `avro:"_VALUE_STATS"`
	MinSequence   int64     `avro:"_MIN_SEQUENCE_NUMBER"`
	MaxSequence   int64     `avro:"_MAX_SEQUENCE_NUMBER"`
	SchemaID      int64     `avro:"_SCHEMA_ID"`
	Level         int32     `avro:"_LEVEL"`
	ExtraFiles    []string  `avro:"_EXTRA_FILES"`
	Retractions   *int64    `avro:"_DELETE_ROW_COUNT"`
	EmbeddedIndex *[]byte   `avro:"_EMBEDDED_FILE_INDEX"`
	Source        *int32    `avro:"_FILE_SOURCE"`
	StatsColumns  *[]string `avro:"_VALUE_STATS_COLS"`
}

type manifestEntry struct {
	Version      int32    `avro:"_VERSION"`
	Kind         int32    `avro:"_KIND"`
	Partition    []byte   `avro:"_PARTITION"`
	Bucket       int32    `avro:"_BUCKET"`
	TotalBuckets int32    `avro:"_TOTAL_BUCKETS"`
	File         fileMeta `avro:"_FILE"`

	partition Row
}

type manifestMeta struct {
	Version        int32  `avro:"_VERSION"`
	Name           string `avro:"_FILE_NAME"`
	Size           int64  `avro:"_FILE_SIZE"`
	Added          int64  `avro:"_NUM_ADDED_FILES"`
	Deleted        int64  `avro:"_NUM_DELETED_FILES"`
	PartitionStats stats  `avro:"_PARTITION_STATS"`
	SchemaID       int64  `avro:"_SCHEMA_ID"`
	MinBucket      *int32 `avro:"_MIN_BUCKET"`
	MaxBucket      *int32 `avro:"_MAX_BUCKET"`
	MinLevel       *int32 `avro:"_MIN_LEVEL"`
	MaxLevel       *int32 `avro:"_MAX_LEVEL"`
}

type indexEntry struct {
	Version   int32           `avro:"_VERSION"`
	Kind      int32           `avro:"_KIND"`
	Partition []byte          `avro:"_PARTITION"`
	Bucket    int32           `avro:"_BUCKET"`
	Type      string          `avro:"_INDEX_TYPE"`
	Name      string          `avro:"_FILE_NAME"`
	Size      int64           `avro:"_FILE_SIZE"`
	Vectors   int64           `avro:"_ROW_COUNT"`
	Ranges    *[]*vectorRange `avro:"_DELETIONS_VECTORS_RANGES"`
}

type vectorRange struct {
	File        string `avro:"f0"`
	Offset      int32  `avro:"f1"`
	Length      int32  `avro:"f2"`
	Cardinality *int64 `avro:"_CARDINALITY"`
}
