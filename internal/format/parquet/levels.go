package parquet

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/vector"
)

var errManyEntries = fmt.Errorf("a page of more than %d values %w", maxPageRows, errUnsupported)

// nesting is a leaf's place in a nested column. The leaf's pages have a row for each element of the innermost list.
type nesting struct {
	most   level // Of a value.
	within level // Of that list's elements; zero if there is no list.
}

// entries is the levels of a nested leaf's page.
type entries struct {
	definitions, repetitions []int32
	rowEntries, rowValues    []int32 // Where each top-level row starts, and the last one ends. Empty without lists.
	joined, scratch          vector.Vector
}

func (e *entries) size() int64 {
	return 4*int64(cap(e.definitions)+cap(e.repetitions)+cap(e.rowEntries)+cap(e.rowValues)) + e.joined.Size()
}

// decodeNested is [Reader.decode] for a leaf of a nested column.
func (r *Reader) decodeNested(ctx context.Context, k *chunk, p page) (v *vector.Vector, err error) {
	e, parts := &r.entries, p.parts
	if parts == nil {
		parts = []storage.Range{p.bytes}
	}
	e.definitions, e.repetitions = e.definitions[:0], e.repetitions[:0]
	e.joined.Reset(vector.Int8, 0)
	for _, part := range parts {
		if v, err = r.decodePart(ctx, k, part); err != nil {
			return nil, err
		}
		if len(parts) > 1 {
			e.joined.Append(v, &e.scratch)
			v = &e.joined
		}
	}
	if rows := e.findRows(r.column.nesting); rows != p.rows.Len() {
		return nil, r.column.damaged(fmt.Errorf("a page has %d rows instead of %d", rows, p.rows.Len()))
	}
	return v, nil
}

func (r *Reader) decodePart(ctx context.Context, k *chunk, at storage.Range) (*vector.Vector, error) {
	c, start := r.column, len(r.entries.definitions)
	header, dictionary, err := r.readData(ctx, k, at)
	if err != nil {
		return nil, err
	}
	data, err := r.entries.append(c.nesting.most, k, header, r.body)
	if err != nil {
		return nil, c.blame(err)
	}
	definitions := r.entries.definitions[start:]
	r.nulls = vector.Resize(r.nulls, len(definitions))
	nulls, most, least := r.nulls, c.nesting.most.definition, c.nesting.within.definition
	rows, present := 0, 0
	for _, definition := range definitions {
		isValue := vector.Bit(definition == most)
		nulls[rows] = isValue == 0
		rows, present = rows+vector.Bit(definition >= least), present+isValue
	}
	r.nulls = nulls[:rows]
	v, err := r.decodeValues(header, dictionary, data, present, rows)
	return v, c.blame(err)
}

// append decodes the levels of a page, and returns the rest of its body.
func (e *entries) append(most level, k *chunk, header *format.PageHeader, body []byte) (data []byte, err error) {
	count := pageRows(header)
	if count <= 0 || count > k.meta.MetaData.NumValues || most.repetition == 0 && count > k.rows.Len() {
		return nil, fmt.Errorf("a page claims %d values", count)
	} else if count+int64(len(e.definitions)) > maxPageRows {
		return nil, errManyEntries
	}
	var repetitions, definitions []byte
	if v1 := &header.DataPageHeader.V; header.Type == format.DataPageV2 {
		split := header.DataPageHeaderV2.V.RepetitionLevelsByteLength
		repetitions, definitions, data = body[:split], body[split:levelBytes(header)], body[levelBytes(header):]
	} else if repetitions, data, err = cutLevels(body, most.repetition, v1.RepetitionLevelEncoding); err == nil {
		definitions, data, err = cutLevels(data, most.definition, v1.DefinitionLevelEncoding)
	}
	if err == nil {
		e.repetitions, err = appendLevels(e.repetitions, repetitions, most.repetition, int(count))
	}
	if err == nil {
		e.definitions, err = appendLevels(e.definitions, definitions, most.definition, int(count))
	}
	return data, err
}

func cutLevels(data []byte, most int32, encoding format.Encoding) (levels, rest []byte, err error) {
	switch {
	case most == 0:
		return nil, data, nil
	case encoding != format.RLE:
		return nil, nil, unsupportedEncoding(encoding)
	}
	return cutSized(data)
}

func appendLevels(dst []int32, runs []byte, most int32, count int) ([]int32, error) {
	width := uint(bits.Len32(uint32(most)))
	if most > 0 && !holdsHybrid(runs, width, count) {
		return dst, errShortPage
	}
	dst = slices.Grow(dst, count)[:len(dst)+count]
	added := dst[len(dst)-count:]
	if most == 0 || count == 0 {
		clear(added)
		return dst, nil
	}
	err := decodeHybrid(added, runs, width)
	if _, highest := vector.Bounds(added); err == nil && highest > most {
		err = errors.New("a page has levels deeper than its column")
	}
	return dst, err
}

// findRows counts the top-level rows. The count is negative if the page starts within one.
func (e *entries) findRows(n *nesting) int64 {
	if n.most.repetition == 0 {
		e.rowEntries, e.rowValues = e.rowEntries[:0], e.rowValues[:0]
		return int64(len(e.definitions))
	}
	starts, firsts := vector.Resize(e.rowEntries, len(e.definitions)+1), vector.Resize(e.rowValues, len(e.definitions)+1)
	rows, values := 0, 0
	for i, definition := range e.definitions {
		starts[rows], firsts[rows] = int32(i), int32(values)
		rows, values = rows+vector.Bit(e.repetitions[i] == 0), values+vector.Bit(definition >= n.within.definition)
	}
	starts[rows], firsts[rows] = int32(len(e.definitions)), int32(values)
	if e.rowEntries, e.rowValues = starts[:rows+1], firsts[:rows+1]; starts[0] != 0 {
		return -1
	}
	return int64(rows)
}

// stretch returns where some top-level rows of r's page lie, given where each starts.
func (r *Reader) stretch(rows rowset.Range, starts []int32) (from, to int) {
	from, to = int(rows.From-r.rows.From), int(rows.To-r.rows.From)
	if len(starts) == 0 {
		return from, to
	}
	return int(starts[from]), int(starts[to])
}

func (r *Reader) levelsOf(rows rowset.Range) (definitions, repetitions []int32) {
	from, to := r.stretch(rows, r.entries.rowEntries)
	return r.entries.definitions[from:to], r.entries.repetitions[from:to]
}

func (r *Reader) viewValues(out *vector.Vector, rows rowset.Range) {
	from, to := r.stretch(rows, r.entries.rowValues)
	out.View(r.page, from, to)
}

// addListPage adds a page of lists that no index describes. Only its levels say how many rows it has, and it may
// go on with the last row of the page before, which then becomes one with it.
func (c *Column) addListPage(ctx context.Context, k *chunk, pages []page, at storage.Range, r *Reader) ([]page, error) {
	header, body, err := c.readPage(ctx, k, at, r.body[:0])
	if err != nil {
		return nil, err
	}
	e := &r.entries
	r.body, e.definitions, e.repetitions = body, e.definitions[:0], e.repetitions[:0]
	if _, err := e.append(c.nesting.most, k, header, body); err != nil {
		return nil, c.blame(err)
	}
	if len(pages) == 0 {
		pages = append(pages, page{rows: rowset.Range{From: k.rows.From, To: k.rows.From}, bytes: at})
	} else if end := pages[len(pages)-1].rows.To; e.repetitions[0] == 0 {
		pages = append(pages, page{rows: rowset.Range{From: end, To: end}, bytes: at})
	}
	last := &pages[len(pages)-1]
	last.parts, last.bytes.Length = append(last.parts, at), at.Offset+at.Length-last.bytes.Offset
	for _, repetition := range e.repetitions {
		last.rows.To += int64(vector.Bit(repetition == 0))
	}
	return pages, nil
}
