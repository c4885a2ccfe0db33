// Package parquet reads and writes Parquet files a page at a time, straight into and from vectors.
//
//	"PAR1" | row group: a chunk per column: [dictionary page] data pages | ... | bloom filters | page indexes |
//	footer | footer length (LE i32) | "PAR1"
package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerSize    = 8
)

// File is an open Parquet file. Goroutines may share it.
type File struct {
	source *storage.File
	meta   format.FileMetaData
	groups []rowset.Range
	leaves map[string]leaf
	tail   []byte // The end of the file, which often holds the page indexes too.

	indexes        sync.Once
	releaseIndexes func()
}

// leaf is a top-level column.
type leaf struct {
	position int // In the schema.
	chunk    int
	element  *format.SchemaElement
}

// Open reads the footer of a file that should hold that many rows, or [AnyRows]. The caller still owns source.
func Open(ctx context.Context, source *storage.File, rows int64) (*File, error) {
	f := &File{source: source}
	size := source.Size()
	if size < int64(len(magic))+trailerSize {
		return nil, f.damaged("it has only %d bytes", size)
	}
	var err error
	length := min(size, tailSize(source))
	if f.tail, err = source.Read(ctx, size-length, int(length), new([]byte)); err != nil {
		return nil, err
	}
	trailer := f.tail[len(f.tail)-trailerSize:]
	if string(trailer[4:]) == encryptedMagic {
		return nil, fmt.Errorf("%s: encrypted Parquet files are not supported", source.Path())
	} else if string(trailer[4:]) != magic {
		return nil, f.damaged("it does not end as a Parquet file does")
	}
	footerSize := int64(binary.LittleEndian.Uint32(trailer))
	footer, err := f.read(ctx, size-trailerSize-footerSize, footerSize, new([]byte))
	if err != nil {
		return nil, err
	}
	if _, err := decodeThrift(footer, &f.meta); err != nil {
		return nil, f.damaged("footer: %w", err)
	}
	if err := f.layOut(rows); err != nil {
		return nil, f.damaged("%w", err)
	}
	return f, nil
}

// tailSize guesses how much to read for the footer. On an object store a request costs more than its bytes.
func tailSize(source *storage.File) int64 {
	switch size := source.Size(); {
	case !source.Path().Remote():
		return 4 << 10
	case size <= 128<<10:
		return size
	default:
		return min(max(size/256, 32<<10), 1<<20)
	}
}

func (f *File) layOut(rows int64) error {
	if len(f.meta.Schema) == 0 {
		return errors.New("it has no schema")
	}
	f.leaves = make(map[string]leaf, len(f.meta.Schema))
	chunks, descendants := 0, 0
	for i := 1; i < len(f.meta.Schema); i++ {
		element := &f.meta.Schema[i]
		if descendants == 0 {
			f.leaves[element.Name] = leaf{i, chunks, element}
			descendants++
		}
		descendants += int(element.NumChildren.V) - 1
		if element.Type.Valid {
			chunks++
		}
	}
	if rows == AnyRows {
		rows = f.meta.NumRows
	}
	var first int64
	for _, group := range f.meta.RowGroups {
		if len(group.Columns) != chunks || group.NumRows < 0 || group.NumRows > rows {
			return errors.New("a row group does not match the schema")
		}
		f.groups = append(f.groups, rowset.Range{From: first, To: first + group.NumRows})
		first += group.NumRows
	}
	if first != rows {
		return fmt.Errorf("it has %d rows, but the manifest says %d", first, rows)
	}
	return nil
}

// Metadata returns the footer's value for a key, if it has one.
func (f *File) Metadata(key string) string {
	for _, pair := range f.meta.KeyValueMetadata {
		if pair.Key == key {
			return pair.Value
		}
	}
	return ""
}

// Close lets go of what was fetched ahead.
func (f *File) Close() {
	if f.releaseIndexes != nil {
		f.releaseIndexes()
	}
}

// Prefetch starts fetching the ranges that are not at hand.
func (f *File) Prefetch(ctx context.Context, ranges []storage.Range) (release func()) {
	var missing []storage.Range
	for _, r := range ranges {
		if r.Offset >= 0 && r.Offset < f.tailStart() && r.Length > 0 && r.Length <= f.source.Size()-r.Offset {
			missing = append(missing, r)
		}
	}
	return f.source.Prefetch(ctx, missing)
}

// readIndex reads a page index. The first use fetches all of them, since they lie together.
func (f *File) readIndex(ctx context.Context, offset int64, length int32, index any) error {
	f.indexes.Do(func() {
		start := f.source.Size()
		for _, group := range f.meta.RowGroups {
			for c := range group.Columns {
				for _, at := range [...]int64{group.Columns[c].ColumnIndexOffset, group.Columns[c].OffsetIndexOffset} {
					if at > 0 {
						start = min(start, at)
					}
				}
			}
		}
		f.releaseIndexes = f.Prefetch(ctx, []storage.Range{{Offset: start, Length: f.source.Size() - start}})
	})
	data, err := f.read(ctx, offset, int64(length), new([]byte))
	if err != nil {
		return err
	}
	if _, err := decodeThrift(data, index); err != nil {
		return f.damaged("page index: %w", err)
	}
	return nil
}

func (f *File) tailStart() int64 { return f.source.Size() - int64(len(f.tail)) }

func (f *File) read(ctx context.Context, offset, length int64, scratch *[]byte) ([]byte, error) {
	if offset < 0 || length < 0 || length > f.source.Size()-offset {
		return nil, f.damaged("it refers to %d bytes at offset %d, outside the file", length, offset)
	}
	if start := offset - f.tailStart(); start >= 0 {
		return f.tail[start : start+length], nil
	}
	return f.source.Read(ctx, offset, int(length), scratch)
}

func (f *File) damaged(message string, args ...any) error {
	return fmt.Errorf("%s is damaged: %w", f.source.Path(), fmt.Errorf(message, args...))
}
