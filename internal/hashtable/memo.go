package hashtable

import (
	"slices"

	"github.com/tarnlake/tarn/internal/vector"
)

// maxCombinations bounds the memo's table, which is cleared whenever a dictionary changes.
const maxCombinations = 1 << 16

// codeMemo numbers keys whose columns are all small dictionaries by their codes, hashing each combination once.
type codeMemo struct {
	dictionaries []uint64
	ids          []int32 // By combination of codes; negative if not met yet.
	combinations []int32
	result       []int32
	missing      []int32
	unseen       vector.Batch
}

func (m *codeMemo) intern(g *Groups, keys []*vector.Vector, n int) ([]int32, bool) {
	size := 1
	for _, key := range keys {
		if key.Dict == nil || key.Dict.ID == 0 {
			return nil, false
		}
		if size *= key.Dict.Len + 1; size > maxCombinations {
			return nil, false
		}
	}
	if len(keys) == 0 {
		return nil, false
	}
	if !slices.EqualFunc(m.dictionaries, keys, func(id uint64, key *vector.Vector) bool { return id == key.Dict.ID }) {
		m.dictionaries = m.dictionaries[:0]
		for _, key := range keys {
			m.dictionaries = append(m.dictionaries, key.Dict.ID)
		}
		m.ids = vector.Resize(m.ids, size)
		vector.Fill(m.ids, -1)
	}
	combinations := m.combine(keys, n)
	m.result, m.missing = vector.Resize(m.result, n), vector.Resize(m.missing, n)
	vector.Gather(m.result, m.ids, combinations)
	if missing := vector.SelectInterval(m.missing, m.result, -1, 1); len(missing) > 0 {
		m.unseen.Take(&vector.Batch{Columns: keys, Len: n}, missing)
		for i, id := range g.internByHash(m.unseen.Columns, len(missing)) {
			m.result[missing[i]], m.ids[combinations[missing[i]]] = id, id
		}
	}
	return m.result, true
}

// combine reads each row's codes as the digits of one number. NULL is one more digit.
func (m *codeMemo) combine(keys []*vector.Vector, n int) []int32 {
	if len(keys) == 1 && keys[0].Nulls == nil {
		return keys[0].Codes()
	}
	m.combinations = vector.Resize(m.combinations, n)
	combinations := m.combinations
	clear(combinations)
	for _, key := range keys {
		codes, null := key.Codes()[:n], int32(key.Dict.Len)
		for i, code := range codes {
			combinations[i] = combinations[i]*(null+1) + code
		}
		for i, isNull := range key.Nulls {
			combinations[i] += (null - codes[i]) * int32(vector.Bit(isNull))
		}
	}
	return combinations
}
