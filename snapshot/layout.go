package snapshot

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tarnlake/tarn/internal/storage"
)

const (
	postponeBucket      = -2
	externalPathsOption = "data-file.external-paths"
	dataFolderOption    = "data-file.path-directory"
)

// Layout finds the files that manifests name. It is safe for use by several goroutines.
type Layout struct {
	table      storage.Path
	schema     *Schema
	partitions sync.Map // From a serialised partition to its folder.
	names      names
	admitted   []storage.Path
}

// NewLayout returns the layout of a table, given its current schema.
func NewLayout(table storage.Path, schema *Schema) *Layout {
	return &Layout{table: table, schema: schema}
}

// DataFile returns the path of an entry's data file.
func (l *Layout) DataFile(e *Entry) (storage.Path, error) {
	if e.File.ExternalPath != "" {
		return l.external(e.File.ExternalPath)
	}
	return l.inBucket(e, e.File.Name)
}

// ExtraFile returns the path of one of an entry's extra files, which lie beside the data file.
func (l *Layout) ExtraFile(e *Entry, name string) (storage.Path, error) {
	data, err := l.DataFile(e)
	if err != nil {
		return storage.Path{}, err
	}
	return data.Parent().Child(name)
}

// DeletionFile returns the path of the index file that holds the deletion vector of an entry, which must have one.
func (l *Layout) DeletionFile(e *Entry) (storage.Path, error) {
	return l.IndexFile(&IndexEntry{Partition: e.Partition, Bucket: e.Bucket, Name: e.Deletions.File, ExternalPath: e.Deletions.ExternalPath})
}

// IndexFile returns the path of an index file.
func (l *Layout) IndexFile(e *IndexEntry) (storage.Path, error) {
	switch {
	case e.ExternalPath != "":
		return l.external(e.ExternalPath)
	case l.schema.Options.Bool("index-file-in-data-file-dir", false):
		return l.inBucket(&Entry{Partition: e.Partition, Bucket: e.Bucket}, e.Name)
	default:
		return l.table.Join("index").Child(e.Name)
	}
}

// external keeps a manifest from pointing a reader at any file that it has access to.
func (l *Layout) external(uri string) (storage.Path, error) {
	path, err := l.table.Resolve(uri)
	if err != nil {
		return storage.Path{}, fmt.Errorf("%s: an external file cannot be read: %w", l.table, err)
	}
	inside := func(root storage.Path) bool { return path.Parent().Within(root) }
	if inside(l.table) || slices.ContainsFunc(l.admitted, inside) || slices.ContainsFunc(l.locations(l.schema), inside) {
		return path, nil
	}
	return storage.Path{}, fmt.Errorf("%s: the file %q is outside the table and outside its %s", l.table, path, externalPathsOption)
}

// locations returns where a schema puts files outside the table.
func (l *Layout) locations(schema *Schema) (roots []storage.Path) {
	for _, location := range schema.Options.List(externalPathsOption) {
		if root, err := l.table.Resolve(location); err == nil {
			roots = append(roots, root)
		}
	}
	return roots
}

// Admit also accepts external files in the table's warehouse, and where other schemas of the table put them.
// It is for readers, before they share l.
func (l *Layout) Admit(schemas []*Schema) {
	if database := l.table.Parent(); strings.HasSuffix(database.Base(), ".db") {
		l.admitted = append(l.admitted, database.Parent())
	}
	for _, schema := range schemas {
		l.admitted = append(l.admitted, l.locations(schema)...)
	}
}

func (l *Layout) inBucket(e *Entry, name string) (storage.Path, error) {
	folder, ok := l.partitions.Load(string(e.Partition))
	if !ok {
		computed, err := l.partitionFolder(e.Partition)
		if err != nil {
			return storage.Path{}, err
		}
		folder, _ = l.partitions.LoadOrStore(string(e.Partition), computed)
	}
	bucket := "postpone"
	if e.Bucket != postponeBucket {
		bucket = strconv.Itoa(e.Bucket)
	}
	bucketFolder, err := folder.(storage.Path).Child("bucket-" + bucket)
	if err != nil {
		return storage.Path{}, err
	}
	return bucketFolder.Child(name)
}

func (l *Layout) partitionFolder(partition []byte) (storage.Path, error) {
	folder, err := l.DataFolder()
	if err != nil {
		return folder, err
	}
	names, err := partitionNames(l.schema, partition)
	if err != nil {
		return storage.Path{}, fmt.Errorf("%s: a partition's folder cannot be found: %w", l.table, err)
	}
	return folder.Join(names...), nil
}
