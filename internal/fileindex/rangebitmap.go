package fileindex

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/types"
)

// searchRangeBitmap reads an index that ranks the distinct values in a dictionary and slices the ranks by bit.
// Each of its three parts starts with the size of a header and a version:
//
//	| rows | values | least and greatest, if any | size of the dictionary |
//	| chunks | size of their offsets | size of their descriptors | offsets | descriptors | keys |
//	| slices, in one byte | size of the first bitmap | size of the table | offset and size of each slice | rows with a value | slices |
func searchRangeBitmap(r *reader, q query) *roaring.Bitmap {
	body, known := r.partHeader()
	if !known || !hasValues(q.t) || r.size() != q.rows {
		return nil
	}
	values := r.size()
	if values == 0 {
		return q.addNulls(roaring.New(), roaring.New())
	}
	r.value(q.t)
	r.value(q.t)
	slicesStart := body + r.size()
	r.position = body
	codes, known := ranks(r, q, values)
	if !known {
		return nil
	}
	if codes.isEmpty() && !q.domain.Null {
		return roaring.New()
	}
	r.position, r.ahead = slicesStart, r.end-slicesStart
	withValue, bits := readSlices(r, len(codes.edges) > 0)
	if withValue == nil {
		return nil
	}
	return q.addNulls(codes.rowsOf(withValue, bits), withValue)
}

// partHeader returns where a part's header ends, and whether its version is known.
func (r *reader) partHeader() (body int64, known bool) {
	size := r.size()
	body = r.position + size
	return body, r.integer(1) == 1
}

// chunk is a run of the dictionary: a first value, and further ones among the keys.
type chunk struct {
	first              types.Value
	rank, offset, more int64
}

// ranks returns the ranks of the wanted values. It reads only the chunks that an edge of the domain falls in.
func ranks(r *reader, q query, values int64) (codes codeSet, known bool) {
	chunks, known := readChunks(r, q.t)
	if !known {
		return codes, false
	}
	codes.lowest = q.domain.Lowest
	keysStart, loaded := r.position, -1
	var keys []types.Value
	var previous int64
	for _, edge := range q.domain.Edges {
		var rank int64
		if after, _ := slices.BinarySearchFunc(chunks, edge, compareFirst); after > 0 {
			c := chunks[after-1]
			if after != loaded {
				keys, loaded = c.readKeys(r, keysStart, q.t, keys[:0]), after
			}
			below, _ := slices.BinarySearchFunc(keys, edge, types.Compare)
			rank = c.rank + 1 + int64(below)
		}
		if !r.check(rank >= previous) || rank >= values {
			break
		}
		codes.flipAt(uint64(rank))
		previous = rank
	}
	return codes, true
}

func compareFirst(c chunk, v types.Value) int { return types.Compare(c.first, v) }

// readChunks stops at the keys. A descriptor is
//
//	| version | first value | its rank | offset of its keys | number of keys | two sizes |
func readChunks(r *reader, t types.Type) (chunks []chunk, known bool) {
	body, known := r.partHeader()
	if !known {
		return nil, false
	}
	count, offsetsSize, descriptorsSize := r.size(), r.size(), r.size()
	r.position = body + offsetsSize
	for ; count > 0; count-- {
		if r.integer(1) != 1 {
			return nil, false
		}
		chunks = append(chunks, chunk{first: r.value(t), rank: r.size(), offset: r.size(), more: r.size()})
		r.bytes(4 + 4)
	}
	return chunks, r.check(r.position == body+offsetsSize+descriptorsSize)
}

func (c chunk) readKeys(r *reader, keysStart int64, t types.Type, keys []types.Value) []types.Value {
	r.check(keysStart+c.offset >= r.position)
	if r.position = keysStart + c.offset; t.IsString() {
		r.position += 4 * c.more // The offset of each key.
	}
	for n := c.more; n > 0 && r.err == nil; n-- {
		keys = append(keys, r.value(t))
	}
	return keys
}

// readSlices returns the rows that have a value, or nil for an unknown version, and the slices if they are wanted.
func readSlices(r *reader, wanted bool) (withValue *roaring.Bitmap, bits []*roaring.Bitmap) {
	if !wanted {
		r.ahead = indexAhead
	}
	body, known := r.partHeader()
	if !known {
		return nil, nil
	}
	count, firstSize, _ := r.integer(1), r.size(), r.size()
	if !r.check(count >= 0 && count <= maxSlices) {
		return nil, nil
	}
	var table []extent
	for ; wanted && count > 0; count-- {
		table = append(table, extent{start: r.size(), size: r.size()})
	}
	r.position = body
	withValue = r.bitmap(firstSize)
	for _, e := range table {
		r.position = body + firstSize + e.start
		bits = append(bits, r.bitmap(e.size))
	}
	return withValue, bits
}
