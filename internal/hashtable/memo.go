package hashtable

import (
	"slices"

	"github.com/tarnlake/tarn/internal/vector"
)

// maxCombinations bounds the memo's table, which is cleared whenever a dictionary changes.
const maxCombinations = 1 << 16

// codeMemo numbers keys whose columns are all small dictionaries by their codes, hashing each combination once.
type codeMemo struct {
	dictionaries  []uint64
	ids           []int32 // By combination of codes; negative if not met yet.
	leading, last []int32
	result        []int32
	missing       []int32
	unseen        vector.Batch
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
	// The last digit is added while looking up, so that one or two keys need no other pass.
	low := combine(&m.last, keys[len(keys)-1:], n)
	high, base := low, int32(0)
	if len(keys) > 1 {
		high, base = combine(&m.leading, keys[:len(keys)-1], n), int32(keys[len(keys)-1].Dict.Len+1)
	}
	m.result, m.missing = vector.Resize(m.result, n), vector.Resize(m.missing, n)
	if lookUp(m.result, m.ids, high, low, base) {
		return m.result, true
	}
	// One row of each new combination is hashed.
	fresh := m.missing[:0]
	for _, row := range vector.SelectInterval(m.missing, m.result, -1, 1) {
		if id := &m.ids[high[row]*base+low[row]]; *id < 0 {
			*id, fresh = 0, append(fresh, row)
		}
	}
	m.unseen.Take(&vector.Batch{Columns: keys, Len: n}, fresh)
	for i, id := range g.internByHash(m.unseen.Columns, len(fresh)) {
		m.ids[high[fresh[i]]*base+low[fresh[i]]] = id
	}
	lookUp(m.result, m.ids, high, low, base)
	return m.result, true
}

// lookUp reports whether every combination had been met.
func lookUp(result, ids, high, low []int32, base int32) bool {
	high, low = high[:len(result)], low[:len(result)]
	var all int32
	for i := range result {
		id := ids[high[i]*base+low[i]]
		result[i], all = id, all|id
	}
	return all >= 0
}

// combine reads each row's codes as the digits of one number. NULL is one more digit.
func combine(buffer *[]int32, keys []*vector.Vector, n int) []int32 {
	if len(keys) == 1 && keys[0].Nulls == nil {
		return keys[0].Codes()
	}
	*buffer = vector.Resize(*buffer, n)
	combinations := *buffer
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
