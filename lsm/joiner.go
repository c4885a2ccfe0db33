package lsm

import (
	"github.com/tarnlake/tarn/internal/hashtable"
	"github.com/tarnlake/tarn/internal/vector"
)

// joiner lays a column of several blocks end to end. Their small dictionaries become one that lasts from step to
// step, so that a writer looks at each value once and not at each row.
type joiner struct {
	room int // For the entries of all dictionaries. Without it, the result is flat.

	entries      hashtable.Groups
	dictionary   *vector.Vector // A frozen copy of entries.
	translations map[*block]*translation
	result       vector.Vector
}

// translation has the place among a joiner's entries of each entry of a block's dictionary.
type translation struct {
	id    uint64
	codes []int32
}

func (j *joiner) size() int64 {
	size := j.result.Size() + 2*j.entries.Size()
	for _, t := range j.translations {
		size += 4 * int64(cap(t.codes))
	}
	return size
}

// join takes a vector of each of some blocks. The result is valid until the next call, and while they are unchanged.
func (j *joiner) join(blocks []*block, parts []*vector.Vector, scratch *vector.Vector) *vector.Vector {
	if j.room == 0 || !j.translate(blocks, parts, scratch) {
		if j.room > 0 && len(parts) == 1 {
			return parts[0]
		}
		j.result.Reset(vector.Int8, 0)
		for _, part := range parts {
			j.result.Append(part, scratch)
		}
		return &j.result
	}
	rows := 0
	for _, part := range parts {
		rows += part.Len
	}
	codes, at := j.result.ResetCodes(j.dictionary, rows), 0
	for i, part := range parts {
		vector.Gather(codes[at:], j.translations[blocks[i]].codes, part.Codes())
		if part.Nulls != nil {
			copy(j.result.OwnNulls()[at:], part.Nulls)
		}
		at += part.Len
	}
	return &j.result
}

// translate reports whether all parts have dictionaries that fit in one. Floats do not: the table takes -0.0 for 0.0.
func (j *joiner) translate(blocks []*block, parts []*vector.Vector, scratch *vector.Vector) bool {
	const entryBytes = 32
	for _, part := range parts {
		d := part.Dict
		if d == nil || d.ID == 0 || d.Len > j.room || len(d.Heap) > entryBytes*j.room || d.Width > vector.Int128 && d.Width != vector.Bytes {
			return false
		}
	}
	if j.translations == nil {
		j.translations = map[*block]*translation{}
	}
	for i, part := range parts {
		if t := j.translations[blocks[i]]; t != nil && t.id == part.Dict.ID {
			continue
		}
		if j.entries.Len() > j.room {
			j.entries, j.translations, j.dictionary, j.room = hashtable.Groups{}, nil, nil, j.room/2
			return false
		}
		codes := j.entries.Intern([]*vector.Vector{part.Dict}, part.Dict.Len)
		j.translations[blocks[i]] = &translation{part.Dict.ID, append([]int32(nil), codes...)}
	}
	if len(parts) > 0 && (j.dictionary == nil || j.dictionary.Len < j.entries.Len()) {
		j.dictionary = new(vector.Vector)
		j.dictionary.Append(j.entries.Keys()[0], scratch)
		j.dictionary.Freeze()
	}
	return len(parts) > 0
}
