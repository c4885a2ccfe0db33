package parquet

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"sync"

	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/vector"
)

// Reader decodes the pages of a column, in any order, and keeps the last one. It belongs to one goroutine.
type Reader struct {
	column *Column
	rows   rowset.Range
	page   *vector.Vector

	body     []byte
	values   valueDecoder
	nulls    []bool
	nullable vector.Vector
	entries  entries
}

var (
	readers = sync.Pool{New: func() any { return new(Reader) }}
	// Compressed bytes are needed only for a moment, so all columns share a buffer that stays in the cache.
	compressedBuffers = sync.Pool{New: func() any { return new([]byte) }}
)

// Reader returns a reader, which must be closed.
func (c *Column) Reader() *Reader {
	if r := c.parked.Swap(nil); r != nil {
		return r
	}
	r, _ := readers.Get().(*Reader)
	r.column = c
	return r
}

// Close leaves r with its column: a search, a scan and a lookup often want the same page in turn.
func (r *Reader) Close() { r.column.parked.Swap(r).recycle() }

func (r *Reader) recycle() {
	if r != nil {
		r.column, r.rows, r.page = nil, rowset.Range{}, nil
		readers.Put(r)
	}
}

// Size returns the bytes that r holds.
func (r *Reader) Size() int64 {
	d := &r.values
	return int64(cap(r.body)+cap(r.nulls)+cap(d.bytes)+4*cap(d.lengths)+4*cap(d.prefixes)) +
		r.entries.size() + r.nullable.Size() + d.raw.Size() + d.spares[0].Size() + d.spares[1].Size()
}

// Page returns the page that holds a row, and its rows. It is valid until another page is read.
func (r *Reader) Page(ctx context.Context, row int64) (*vector.Vector, rowset.Range, error) {
	if row >= r.rows.From && row < r.rows.To {
		return r.page, r.rows, nil
	}
	r.rows = rowset.Range{}
	k, found, err := r.column.locate(ctx, row)
	if err != nil {
		return nil, r.rows, err
	}
	if r.column.file.source.Path().Remote() && !k.dictionary.loaded.Load() {
		extents, _ := r.column.Extents(ctx, nil, rowset.Set{found.rows})
		defer r.column.file.Prefetch(ctx, extents)()
	}
	if r.page, err = r.decode(ctx, k, found); err != nil {
		return nil, r.rows, err
	}
	r.rows = found.rows
	return r.page, r.rows, nil
}

func (r *Reader) decode(ctx context.Context, k *chunk, p page) (*vector.Vector, error) {
	c := r.column
	if c.nesting != nil {
		return r.decodeNested(ctx, k, p)
	}
	header, dictionary, err := r.readData(ctx, k, p.bytes)
	if err != nil {
		return nil, err
	}
	if pageRows(header) != p.rows.Len() {
		return nil, c.damaged(fmt.Errorf("a page has %d rows instead of %d", pageRows(header), p.rows.Len()))
	}
	v, err := r.decodeBody(header, dictionary, int(p.rows.Len()))
	return v, c.blame(err)
}

func (r *Reader) decodeBody(header *format.PageHeader, dictionary *vector.Vector, rows int) (*vector.Vector, error) {
	data, present, err := r.decodeLevels(header, rows)
	if err != nil {
		return nil, err
	}
	return r.decodeValues(header, dictionary, data, present, rows)
}

// readData reads a data page into r.body. It returns the dictionary too, if the page has codes.
func (r *Reader) readData(ctx context.Context, k *chunk, at storage.Range) (*format.PageHeader, *vector.Vector, error) {
	header, body, err := r.column.readPage(ctx, k, at, r.body[:0])
	if err != nil {
		return nil, nil, err
	}
	r.body = body
	if encoding := pageEncoding(header); encoding != plainDictionary && encoding != format.RLEDictionary {
		return header, nil, nil
	}
	dictionary, err := r.column.dictionary(ctx, k)
	return header, dictionary, err
}

func pageEncoding(header *format.PageHeader) format.Encoding {
	if header.Type == format.DataPageV2 {
		return header.DataPageHeaderV2.V.Encoding
	}
	return header.DataPageHeader.V.Encoding
}

// decodeValues returns rows of which some are present in data. If not all are, r.nulls says which.
func (r *Reader) decodeValues(
	header *format.PageHeader, dictionary *vector.Vector, data []byte, present, rows int,
) (v *vector.Vector, err error) {
	switch {
	case present == 0:
		r.nullable.Reset(vector.WidthOf(r.column.stored.logical), rows)
		clear(r.nullable.Data())
		vector.Fill(r.nullable.OwnNulls(), true)
		return &r.nullable, nil
	case dictionary != nil:
		v, err = r.values.codes(dictionary, data, present)
	default:
		v, err = r.values.decode(r.column.stored, pageEncoding(header), data, present)
	}
	if err != nil || present == rows {
		return v, err
	}
	spread(&r.nullable, v, r.nulls)
	return &r.nullable, nil
}

// decodeLevels returns the values' bytes and their count. If some rows are NULL, r.nulls says which.
func (r *Reader) decodeLevels(header *format.PageHeader, rows int) (data []byte, present int, err error) {
	var levels []byte
	switch v2 := &header.DataPageHeaderV2.V; {
	case header.Type == format.DataPageV2:
		levels, data = r.body[v2.RepetitionLevelsByteLength:][:v2.DefinitionLevelsByteLength], r.body[levelBytes(header):]
	case !r.column.optional:
		data = r.body
	case header.DataPageHeader.V.DefinitionLevelEncoding != format.RLE:
		err = unsupportedEncoding(header.DataPageHeader.V.DefinitionLevelEncoding)
	default:
		levels, data, err = cutSized(r.body)
	}
	if err != nil || !r.column.optional || allOnes(levels, rows) {
		return data, rows, err
	}
	r.nulls = vector.Resize(r.nulls, rows+lanes)[:rows]
	present, err = decodeNulls(r.nulls, levels)
	return data, present, err
}

func (c *Column) dictionary(ctx context.Context, k *chunk) (*vector.Vector, error) {
	return k.dictionary.get(func() (*vector.Vector, error) {
		pages, _ := c.pages(ctx, k)
		header, body, err := c.readPage(ctx, k, k.dictionaryBytes(pages), nil)
		if err != nil {
			return nil, err
		}
		count := int(header.DictionaryPageHeader.V.NumValues)
		if header.Type != format.DictionaryPage || count < 0 || count > 8*len(body) {
			return nil, c.damaged(errors.New("its dictionary is missing"))
		}
		entries, err := new(valueDecoder).decode(c.stored, format.Plain, body, count)
		if err != nil {
			return nil, c.blame(err)
		}
		return entries.Freeze(), nil
	})
}

// readPage checks a page and appends its decompressed body to buffer.
func (c *Column) readPage(
	ctx context.Context, k *chunk, at storage.Range, buffer []byte,
) (*format.PageHeader, []byte, error) {
	scratch, _ := compressedBuffers.Get().(*[]byte)
	defer compressedBuffers.Put(scratch)
	data, err := c.file.read(ctx, at.Offset, at.Length, scratch)
	if err != nil {
		return nil, nil, err
	}
	header := new(format.PageHeader)
	used, err := decodeThrift(data, header)
	data = data[min(used, len(data)):]
	levels := levelBytes(header)
	if err != nil || len(data) != int(header.CompressedPageSize) || levels < 0 || levels > len(data) {
		return nil, nil, c.damaged(fmt.Errorf("no page header at offset %d", at.Offset))
	}
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(data) {
		return nil, nil, c.damaged(fmt.Errorf("the page at offset %d fails its checksum", at.Offset))
	}
	codec := k.meta.MetaData.Codec
	if compressed := header.DataPageHeaderV2.V.IsCompressed; compressed.Valid && !compressed.V {
		codec = format.Uncompressed
	}
	body, err := decompress(codec, append(buffer, data[:levels]...), data[levels:], int(header.UncompressedPageSize)-levels)
	return header, body, c.blame(err)
}

// levelBytes returns how much of a page is levels that are never compressed. It is negative if either length is.
func levelBytes(header *format.PageHeader) int {
	v2 := &header.DataPageHeaderV2.V
	if v2.RepetitionLevelsByteLength < 0 || v2.DefinitionLevelsByteLength < 0 {
		return -1
	}
	return int(v2.RepetitionLevelsByteLength) + int(v2.DefinitionLevelsByteLength)
}

// blame names the file and column in an error from decoding.
func (c *Column) blame(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errUnsupported):
		return fmt.Errorf("%s: column %q: %w", c.file.source.Path(), c.name, err)
	default:
		return c.damaged(err)
	}
}
