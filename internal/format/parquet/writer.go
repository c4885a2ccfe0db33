package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/types"
)

// createdBy has the form without which Java ignores the statistics of strings.
const createdBy = "tarn version 1.0.0 (build go)"

// Field is a column to write.
type Field struct {
	types.Field // Without NOT NULL it is optional. A negative ID is not written.
	// Source is its position in a batch. Fields with one source are encoded once, as the last of them asks.
	Source       int
	Compression  Compression
	NoDictionary bool
	BloomRate    float64 // The false positives of its bloom filters; zero for none.
}

// WriteOptions apply to a whole file. A size of zero is chosen to suit the columns.
type WriteOptions struct {
	GroupBytes, PageBytes, DictionaryBytes, PageRows int
	// Deltas allows DELTA_BINARY_PACKED, which Paimon reads since 1.1.
	Deltas bool
	// Standard asks for the format's own forms where Paimon's differ: 64-bit nanoseconds, and times without a zone.
	Standard bool
}

// Schema is how some columns are written. It serves any number of files.
type Schema struct {
	options  WriteOptions
	elements []schemaElement
	leaves   []leafColumn
	chunks   []chunkColumn
	nested   []nestedField
}

// Writer writes one file. Goroutines may flush their own groups to it at the same time.
type Writer struct {
	schema *Schema

	mu        sync.Mutex
	out       *bufio.Writer
	size      int64
	err       error
	groups    []format.RowGroup
	indexes   []pageIndexes // Of each chunk of each group.
	summaries []Summary     // By leaf.
}

type pageIndexes struct{ column, offset []byte }

// NewWriter starts a file.
func (s *Schema) NewWriter(out io.Writer) *Writer {
	w := &Writer{schema: s, out: bufio.NewWriterSize(out, 32<<10), summaries: make([]Summary, len(s.leaves))}
	w.write([]byte(magic))
	return w
}

// write keeps the first error for later.
func (w *Writer) write(data []byte) {
	if w.size += int64(len(data)); w.err == nil {
		_, w.err = w.out.Write(data)
	}
}

func (w *Writer) encode(value any) []byte {
	data, err := thrift.Marshal(&compact, value)
	w.err = errors.Join(w.err, err)
	return data
}

// Size returns the bytes written so far.
func (w *Writer) Size() int64 { return w.size }

// Summary describes what has been flushed of the scalar field at a position.
func (w *Writer) Summary(field int) Summary {
	for _, c := range w.schema.chunks {
		if c.field == field && !w.schema.leaves[c.leaf].nested {
			return w.summaries[c.leaf]
		}
	}
	return Summary{}
}

// Flush writes g's rows, if it has any, as a row group, and leaves it empty.
func (w *Writer) Flush(g *Group) error {
	if g.rows == 0 {
		return nil
	}
	defer g.reset()
	if err := g.finish(); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	group := format.RowGroup{NumRows: int64(g.rows), FileOffset: w.size, Ordinal: int16(len(w.groups))}
	for _, c := range w.schema.chunks {
		chunk := w.writeChunk(&g.encoders[c.leaf], c.path)
		group.Columns = append(group.Columns, chunk)
		group.TotalByteSize += chunk.MetaData.TotalUncompressedSize
		group.TotalCompressedSize += chunk.MetaData.TotalCompressedSize
	}
	for i, c := range w.schema.chunks {
		w.writeBloomFilter(g.encoders[c.leaf].bloom, &group.Columns[i].MetaData)
	}
	for i := range g.encoders {
		w.summaries[i].merge(g.encoders[i].summary)
	}
	w.groups = append(w.groups, group)
	return w.err
}

func (w *Writer) writeChunk(e *encoder, path []string) format.ColumnChunk {
	start, meta := w.size, e.metadata()
	meta.PathInSchema = path
	if e.dictionaryPage.size > 0 {
		meta.DictionaryPageOffset = start
		w.writePage(&e.dictionaryPage, &meta)
	}
	meta.DataPageOffset = w.size
	var offsets format.OffsetIndex
	var row int64
	for i := range e.pages {
		p := &e.pages[i]
		offsets.PageLocations = append(offsets.PageLocations,
			format.PageLocation{Offset: w.size, CompressedPageSize: int32(p.size), FirstRowIndex: row})
		w.writePage(p, &meta)
		row += int64(p.rows)
	}
	indexes := pageIndexes{offset: w.encode(&offsets)}
	if index := e.columnIndex(); index != nil {
		indexes.column = w.encode(index)
	}
	w.indexes = append(w.indexes, indexes)
	return format.ColumnChunk{MetaData: meta}
}

func (w *Writer) writePage(p *encodedPage, meta *format.ColumnMetaData) {
	for _, piece := range p.pieces {
		w.write(piece)
	}
	meta.TotalCompressedSize += int64(p.size)
	meta.TotalUncompressedSize += int64(p.plainSize)
}

// Close writes the page indexes, and the footer with some metadata. It does not close the destination.
func (w *Writer) Close(metadata map[string]string) error {
	w.writeIndexes()
	meta := footer{Version: 1, Schema: w.schema.elements, RowGroups: w.groups, CreatedBy: createdBy}
	for _, group := range w.groups {
		meta.NumRows += group.NumRows
	}
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		meta.KeyValueMetadata = append(meta.KeyValueMetadata, format.KeyValue{Key: key, Value: metadata[key]})
	}
	meta.ColumnOrders = slices.Repeat([]format.ColumnOrder{{Value: &format.TypeDefinedOrder{}}}, len(w.schema.chunks))
	data := w.encode(&meta)
	w.write(append(binary.LittleEndian.AppendUint32(data, uint32(len(data))), magic...))
	if w.err != nil {
		return w.err
	}
	return w.out.Flush()
}

// writeIndexes writes all column indexes and then all offset indexes, as readers expect.
func (w *Writer) writeIndexes() {
	chunk := func(i int) *format.ColumnChunk {
		return &w.groups[i/len(w.schema.chunks)].Columns[i%len(w.schema.chunks)]
	}
	for i, indexes := range w.indexes {
		if c := chunk(i); indexes.column != nil {
			c.ColumnIndexOffset, c.ColumnIndexLength = w.size, int32(len(indexes.column))
			w.write(indexes.column)
		}
	}
	for i, indexes := range w.indexes {
		chunk(i).OffsetIndexOffset, chunk(i).OffsetIndexLength = w.size, int32(len(indexes.offset))
		w.write(indexes.offset)
	}
}
