package avro

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"sort"
	"sync"

	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
)

const (
	// smallFile is the size up to which a data file is best read at once.
	smallFile = 1 << 20
	// A page ends at the first block that reaches any of these.
	pageRows, pageBlocks, pageBytes = 8192, 16, 1 << 20
	// frameSize is the most bytes between two blocks' records: a sync marker, a count and a size.
	frameSize = syncSize + 2*binary.MaxVarintLen64
	// remoteWindow is how much is read at a time from an object store to find the blocks.
	remoteWindow = 8 << 20
)

// DataFile reads a container file by columns. It has neither statistics nor an index, so opening it walks its blocks.
// A page is a few blocks, which are decompressed and taken apart once for all the columns that are read.
type DataFile struct {
	*format.Source
	header
	pages  []page
	rows   int64
	blocks int64
	loaded format.Shelf[records]
}

type page struct {
	rows   rowset.Range
	bytes  storage.Range
	blocks []storedBlock
}

type storedBlock struct{ offset, size, records int64 }

// records is a decompressed page.
type records struct {
	data   []byte
	starts []uint32 // Of each field of each record, field by field.
}

// OpenData finds the blocks of a file that should hold that many rows. The caller still owns the file.
func OpenData(ctx context.Context, file *storage.File, rows int64) (*DataFile, error) {
	var kept int64
	if file.Size() <= smallFile {
		kept = file.Size()
	}
	source, err := format.NewSource(ctx, file, kept)
	if err != nil {
		return nil, err
	}
	return openData(ctx, source, rows)
}

func openData(ctx context.Context, source *format.Source, rows int64) (*DataFile, error) {
	f := &DataFile{Source: source}
	f.loaded.Spare = 2
	offset, err := f.readHeader(ctx)
	if err == nil {
		err = f.findBlocks(ctx, offset-syncSize)
	}
	if err == nil && f.rows != rows {
		err = f.Damaged("it has %d rows, but the manifest says %d", f.rows, rows)
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// readHeader returns where the header ends.
func (f *DataFile) readHeader(ctx context.Context) (int64, error) {
	for length := int64(16 << 10); ; length *= 8 {
		data, err := f.Read(ctx, 0, min(length, f.Size()), new([]byte))
		if err != nil {
			return 0, err
		}
		d := &decoder{data: data}
		if f.header, err = d.header(); d.failed && length < min(f.Size(), 2*maxSchemaSize) {
			continue
		}
		if err != nil {
			return 0, fmt.Errorf("%s: %w", f.Name(), err)
		}
		if f.schema.kind != recordKind {
			return 0, f.Damaged("it does not hold records")
		}
		return int64(d.pos), nil
	}
}

// findBlocks hops from one sync marker to the next.
func (f *DataFile) findBlocks(ctx context.Context, offset int64) (err error) {
	var window, scratch []byte // The window starts at offset.
	size := int64(frameSize)
	if f.Remote() {
		size = remoteWindow
	}
	for {
		if left := f.Size() - offset; int64(len(window)) < min(frameSize, left) {
			if window, err = f.Read(ctx, offset, min(size, left), &scratch); err != nil {
				return err
			}
		}
		d := decoder{data: window}
		if !bytes.Equal(d.take(syncSize), f.marker) {
			return f.Damaged("no block ends at offset %d", offset)
		}
		if offset+syncSize == f.Size() {
			return nil
		}
		block := storedBlock{records: d.long(), size: d.long()}
		block.offset = offset + int64(d.pos)
		if d.failed || uint64(block.records) > maxBlockSize || uint64(block.size) > uint64(min(f.Size()-block.offset, 2*maxBlockSize)) {
			return f.Damaged("no block starts at offset %d", offset+syncSize)
		}
		f.add(block)
		offset, window = block.offset+block.size, window[min(int64(d.pos)+block.size, int64(len(window))):]
	}
}

func (f *DataFile) add(block storedBlock) {
	if block.records == 0 {
		return
	}
	if len(f.pages) == 0 || f.pages[len(f.pages)-1].full() {
		f.pages = append(f.pages, page{rows: rowset.Range{From: f.rows}, bytes: storage.Range{Offset: block.offset}})
	}
	f.rows, f.blocks = f.rows+block.records, f.blocks+1
	p := &f.pages[len(f.pages)-1]
	p.rows.To, p.bytes.Length, p.blocks = f.rows, block.offset+block.size-p.bytes.Offset, append(p.blocks, block)
}

func (p *page) full() bool {
	return p.rows.Len() >= pageRows || len(p.blocks) == pageBlocks || p.bytes.Length >= pageBytes
}

func (f *DataFile) pageOf(row int64) int {
	return sort.Search(len(f.pages), func(i int) bool { return f.pages[i].rows.To > row })
}

var compressedBuffers = sync.Pool{New: func() any { return new([]byte) }}

// load decompresses a page, and finds its fields.
func (f *DataFile) load(ctx context.Context, p *page, r *records) error {
	scratch, buffer := compressedBuffers.Get().(*[]byte), blockBuffers.Get().(*[]byte)
	defer compressedBuffers.Put(scratch)
	defer blockBuffers.Put(buffer)
	data, err := f.Read(ctx, p.bytes.Offset, p.bytes.Length, scratch)
	if err != nil {
		return err
	}
	r.data = r.data[:0]
	for _, block := range p.blocks {
		if *buffer, err = f.decompress(*buffer, data[block.offset-p.bytes.Offset:][:block.size], maxBlockSize); err != nil {
			return f.Damaged("the block at offset %d: %w", block.offset, err)
		}
		r.data = append(r.data, *buffer...)
	}
	if !r.findFields(f.schema, int(p.rows.Len())) {
		return f.Damaged("the blocks from offset %d do not hold the %d records that they claim", p.bytes.Offset, p.rows.Len())
	}
	return nil
}

func (r *records) findFields(record *schema, rows int) bool {
	count := rows * len(record.members)
	if count > len(r.data) {
		return false
	}
	r.starts = slices.Grow(r.starts[:0], count)[:count]
	d := decoder{data: r.data}
	for row := 0; row < rows && !d.failed; row++ {
		if !d.present(record.nullBranch) {
			return false
		}
		for i, member := range record.members {
			if r.starts[i*rows+row] = uint32(d.pos); d.present(member.nullBranch) {
				d.skip(member)
			}
		}
	}
	return !d.failed && d.pos == len(d.data)
}

// RowBytes estimates a whole record, whatever the column: writers end a block once it is [targetBlockSize].
func (f *DataFile) RowBytes(string) int64 {
	return max((f.blocks-1)*targetBlockSize, f.Size()) / max(f.rows, 1)
}

// Metadata returns nothing: Paimon keeps none in Avro files.
func (f *DataFile) Metadata(string) string { return "" }

// Close has nothing to do: all that f holds is memory.
func (f *DataFile) Close() {}
