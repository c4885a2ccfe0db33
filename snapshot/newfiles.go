package snapshot

import (
	"strconv"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/tarnlake/tarn/internal/storage"
)

// names makes the file names PREFIXuuid-n, which were never used.
type names struct {
	id    atomic.Pointer[string]
	count atomic.Int64
}

func (n *names) next(prefix string) string {
	if n.id.Load() == nil {
		n.id.CompareAndSwap(nil, new(uuid.NewString()))
	}
	return prefix + *n.id.Load() + "-" + strconv.FormatInt(n.count.Add(1)-1, 10)
}

// NewDataFile returns a path for a data file whose name ends in a dot and an extension, such as "parquet".
func (l *Layout) NewDataFile(partition []byte, bucket int, extension string) (storage.Path, error) {
	return l.newInBucket(partition, bucket, "data-file.prefix", "data-", extension)
}

// NewChangelogFile is [Layout.NewDataFile] for a changelog file.
func (l *Layout) NewChangelogFile(partition []byte, bucket int, extension string) (storage.Path, error) {
	return l.newInBucket(partition, bucket, "changelog-file.prefix", "changelog-", extension)
}

func (l *Layout) newInBucket(partition []byte, bucket int, option, prefix, extension string) (storage.Path, error) {
	if configured, ok := l.schema.Options[option]; ok {
		prefix = configured
	}
	return l.inBucket(&Entry{Partition: partition, Bucket: bucket}, l.names.next(prefix)+"."+extension)
}

// NewIndexFile returns a path for a hash index or a file of deletion vectors.
func (l *Layout) NewIndexFile(partition []byte, bucket int) (storage.Path, error) {
	return l.IndexFile(&IndexEntry{Partition: partition, Bucket: bucket, Name: l.names.next("index-")})
}
