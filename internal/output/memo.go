package output

import "github.com/tarnlake/tarn/internal/vector"

// maxRememberedBytes bounds a dictionary whose encoding a worker keeps for one column.
const maxRememberedBytes = 1 << 20

// dictionaryMemo decides when a column's dictionary is encoded instead of its rows: once the rows met with it would
// have paid for that.
type dictionaryMemo struct {
	id      uint64 // Of the last batch's dictionary, if that is frozen.
	rows    int
	encoded bool
}

// meet reports whether to use v's dictionary, and if so whether the last call's encoding of it still holds.
func (m *dictionaryMemo) meet(v *vector.Vector) (use, known bool) {
	dict := v.Dict
	if dict == nil {
		*m = dictionaryMemo{}
		return false, false
	}
	if dict.ID == 0 || dict.ID != m.id {
		*m = dictionaryMemo{id: dict.ID}
	}
	m.rows += v.Len
	known = m.encoded
	m.encoded = known || m.rows >= dict.Len && (dict.Len <= v.Len || len(dict.Heap)+8*dict.Len <= maxRememberedBytes)
	return m.encoded, known
}
