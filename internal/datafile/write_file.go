package datafile

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/fileindex"
	"github.com/tarnlake/tarn/internal/format/parquet"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/snapshot"
)

const (
	// maxWrittenRows ends a file well before Java's indexes and deletion vectors run out of row numbers.
	maxWrittenRows = 1 << 30
	// uploadBytes is what a file on an object store holds back at most.
	uploadBytes = 16 << 20
)

// newFile is a file that is being written.
type newFile struct {
	entry    *snapshot.Entry
	path     storage.Path
	out      *storage.Writer
	parquet  *parquet.Writer
	index    *fileindex.Builder // Nil if no index is configured.
	firstKey []types.Value
}

func (f *newFile) size() (size int64) {
	if f.index != nil {
		size = f.index.Size()
	}
	if f.path.Remote() {
		size += min(f.out.Size(), uploadBytes)
	}
	return size
}

func (w *Writer) startFile(ctx context.Context) (err error) {
	t, f := &w.target, new(newFile)
	newPath := t.Layout.NewDataFile
	if t.Changelog {
		newPath = t.Layout.NewChangelogFile
	}
	if f.path, err = newPath(t.Partition, t.Bucket, "parquet"); err != nil {
		return err
	}
	if f.out, err = f.path.Create(ctx); err != nil {
		return err
	}
	f.entry = &snapshot.Entry{Partition: t.Partition, Bucket: t.Bucket, TotalBuckets: t.TotalBuckets, File: snapshot.DataFile{
		Name: f.path.Base(), SchemaID: t.Schema.ID, Level: t.Level, Source: max(t.Source, snapshot.AppendSource),
		MinSequence: math.MaxInt64, MaxSequence: math.MinInt64, Retractions: new(int64),
	}}
	if f.parquet = w.format.NewWriter(f.out); len(w.indexed) > 0 {
		f.index = fileindex.NewBuilder(w.indexed)
	}
	if w.file = f; w.group == nil {
		w.group = w.format.NewGroup()
	}
	return nil
}

// noteRows adds a batch that is not empty to the current file's entry and indexes.
func (w *Writer) noteRows(batch *vector.Batch) error {
	if w.file.index != nil {
		w.file.index.Append(batch)
	}
	file := &w.file.entry.File
	file.Rows, w.rows = file.Rows+int64(batch.Len), w.rows+int64(batch.Len)
	if !w.target.keyed() {
		file.MinSequence, file.MaxSequence = w.target.FirstSequence+w.rows-file.Rows, w.target.FirstSequence+w.rows-1
		return nil
	}
	system := batch.Columns[len(w.target.Schema.Fields):]
	least, most := vector.Bounds(vector.Values[int64](system[0].As(vector.Int64, &w.scratch)))
	file.MinSequence, file.MaxSequence = min(file.MinSequence, least), max(file.MaxSequence, most)
	retractions := 0
	for _, kind := range vector.Values[int8](system[1].As(vector.Int8, &w.scratch)) {
		retractions += int(kind & 1) // -U and -D are the odd kinds.
	}
	*file.Retractions += int64(retractions)
	return w.noteKeys(batch)
}

// noteKeys keeps the keys at the file's ends. Checking their order where batches meet costs nothing.
func (w *Writer) noteKeys(batch *vector.Batch) error {
	keyAt := func(row int) []types.Value {
		key := make([]types.Value, len(w.key))
		for i, position := range w.key {
			key[i] = batch.Columns[position].Value(row)
		}
		return key
	}
	first, last := keyAt(0), keyAt(batch.Len-1)
	if !w.target.Changelog && len(w.key) > 0 && w.file.firstKey != nil && types.CompareKeys(w.lastKey, first) >= 0 {
		return errors.New("the rows of a data file are not in the order of their keys")
	}
	if w.lastKey = last; w.file.firstKey == nil {
		w.file.firstKey = first
	}
	return nil
}

func (w *Writer) endFile(ctx context.Context) error {
	f, file := w.file, &w.file.entry.File
	if err := f.parquet.Flush(w.group); err != nil {
		return err
	}
	if err := f.parquet.Close(w.target.orderMetadata()); err != nil {
		return err
	}
	if err := f.out.Close(); err != nil {
		return err
	}
	keyTypes := typesOf(w.target.Schema.Fields, w.key)
	file.MinKey, file.MaxKey = binaryrow.Encode(f.firstKey, keyTypes), binaryrow.Encode(w.lastKey, keyTypes)
	now := time.Now()
	_, offset := now.Zone()
	file.Size, file.CreationTime = f.parquet.Size(), new(now.UnixMilli()+1000*int64(offset))
	w.recordStats(file, func(position int) parquet.Summary { return f.parquet.Summary(w.firstField + position) })
	if f.index != nil {
		if err := storeIndex(ctx, f.index, w.target.Layout, w.target.Schema.Options, f.entry, file.Name+indexSuffix); err != nil {
			return err
		}
	}
	w.entries, w.file = append(w.entries, f.entry), nil
	return nil
}
