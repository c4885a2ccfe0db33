// Package fileindex reads and builds the indexes that Paimon keeps for one data file, in its manifest entry or beside it.
//
//	| magic | version | header size | columns | per column: name, indexes, per index: kind, start, size | indexes |
//
// Numbers are big-endian. Indexes only save work, so one of an unknown kind or version is ignored.
package fileindex

import (
	"errors"
	"fmt"
	"unicode/utf16"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
)

const (
	magic = 1493475289347502
	// noValues is the start of an index that was given no value.
	noValues = -1
)

// Source returns n bytes of a container from offset. The result is the caller's to keep.
type Source func(offset int64, n int) ([]byte, error)

// Index is the indexes of one data file. It is safe for use by several goroutines if its Source is.
type Index struct {
	header  reader
	columns map[string]map[string]extent // By the column's name as stored, and then by kind.
}

type extent struct{ start, size int64 }

// query asks which of a file's rows have a value in a domain, whose edges are in the units of the index.
type query struct {
	domain predicate.Domain
	t      types.Type
	rows   int64
}

// kinds lists the exact ones first. A search returns nil if it cannot tell. Its reader holds any error.
var kinds = []struct {
	name   string
	search func(*reader, query) *roaring.Bitmap
}{
	{bitmapKind, searchBitmap}, {rangeBitmapKind, searchRangeBitmap}, {bitSlicedKind, searchBitSliced}, {bloomKind, searchBloomFilter},
}

// Open reads the header of a container of size bytes.
func Open(source Source, size int64) (*Index, error) {
	r := reader{source: source, end: size, ahead: headerAhead}
	if found := r.integer(8); r.err == nil && found != magic {
		return nil, errors.New("the file index is damaged: its magic number is wrong")
	}
	x := &Index{columns: map[string]map[string]extent{}}
	if version := r.integer(4); r.err == nil && version != 1 {
		return x, nil
	}
	r.size()
	for range r.count(2 + 4) {
		column, indexes := r.name(), map[string]extent{}
		for range r.count(2 + 4 + 4) {
			kind, e := r.name(), extent{start: r.integer(4), size: r.size()}
			r.check(e.start == noValues || e.start >= 0 && e.start+e.size <= size)
			indexes[kind] = e
		}
		x.columns[column] = indexes
	}
	if r.err != nil {
		return nil, describe("file index", r.err)
	}
	x.header = r
	return x, nil
}

// Has reports whether a column, named as in the file's schema, has an index of a known kind.
func (x *Index) Has(column string) bool {
	indexes := x.columns[storedName(column)]
	for _, kind := range kinds {
		if _, ok := indexes[kind.name]; ok {
			return true
		}
	}
	return false
}

// Rows returns a superset of the rows whose column, named and typed as in the file's schema, is in domain, or nil if
// no index can tell. rows is the file's row count.
func (x *Index) Rows(column string, t types.Type, domain predicate.Domain, rows int64) (*roaring.Bitmap, error) {
	indexes := x.columns[storedName(column)]
	if len(indexes) == 0 || !t.IsScalar() {
		return nil, nil
	}
	q := query{domain: indexedDomain(domain, t), t: t, rows: rows}
	for _, kind := range kinds {
		e, ok := indexes[kind.name]
		switch {
		case !ok, e.start == noValues && domain.Null:
			continue
		case e.start == noValues:
			return roaring.New(), nil
		}
		r := x.header
		r.position, r.end, r.ahead = e.start, e.start+e.size, indexAhead
		found := kind.search(&r, q)
		r.check(found == nil || found.IsEmpty() || int64(found.Maximum()) < rows)
		if r.err != nil {
			return nil, describe(fmt.Sprintf("%s index of the column %q", kind.name, column), r.err)
		}
		if found != nil {
			return found, nil
		}
	}
	return nil, nil
}

func describe(what string, err error) error {
	if errors.Is(err, errDamaged) {
		return fmt.Errorf("the %s is %w", what, err)
	}
	return err
}

// indexedDomain widens a domain of nanoseconds to the microseconds that indexes keep of them.
func indexedDomain(domain predicate.Domain, t types.Type) predicate.Domain {
	if !t.IsTimestamp() || t.TickDigits() <= 6 {
		return domain
	}
	wide := predicate.Domain{Null: domain.Null, Lowest: domain.Lowest}
	for i, edge := range domain.Edges {
		micros, nanos := edge.Int.FloorDiv(1000)
		if isEnd := domain.Lowest == (i%2 == 0); isEnd && nanos > 0 {
			micros = micros.Add(types.Wide(1))
		}
		if last := len(wide.Edges) - 1; last >= 0 && wide.Edges[last].Int.Cmp(micros) >= 0 {
			wide.Edges = wide.Edges[:last] // Two intervals now meet.
		} else {
			wide.Edges = append(wide.Edges, types.WideValue(micros))
		}
	}
	return wide
}

// storedName is Java's modified UTF-8, which encodes each half of a surrogate pair, and takes two bytes for NUL.
func storedName(name string) string {
	var stored []byte
	for _, c := range utf16.Encode([]rune(name)) {
		switch {
		case c > 0 && c < 0x80:
			stored = append(stored, byte(c))
		case c < 0x800:
			stored = append(stored, 0xC0|byte(c>>6), 0x80|byte(c&0x3F))
		default:
			stored = append(stored, 0xE0|byte(c>>12), 0x80|byte(c>>6&0x3F), 0x80|byte(c&0x3F))
		}
	}
	return string(stored)
}
