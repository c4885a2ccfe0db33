package expr

import (
	"slices"

	"github.com/tarnlake/tarn/internal/vector"
)

// entries computes a term on one column once for each entry of the column's dictionary, and once for NULL.
type entries struct {
	owner  *scope
	term   *term
	column value

	inner   *scope // Its rows are the entries, then NULL.
	compute value
	columns []*vector.Vector
	order   []int32
	input   vector.Vector

	dictID  uint64
	seen    int  // Rows met with this dictionary: a large one is computed only once they have paid for it.
	failed  bool // An entry raised an error. No row may use it, so the rows must decide.
	results *vector.Vector
	nulls   []bool // Which results are NULL; nil if only the one for NULL is.

	scratch, unfrozen, out vector.Vector
}

func (s *scope) entries(t *term) *entries {
	return &entries{owner: s, term: t, column: s.value(t.column, byRow)}
}

func (s *scope) perEntry(t *term) value {
	e, perRow := s.entries(t), s.value(t, byRow)
	return func() (*vector.Vector, error) {
		if v := e.lookUp(); v != nil {
			return v, nil
		}
		return perRow()
	}
}

// lookUp returns the term's values as a dictionary vector, or nil if they must be computed row by row.
func (e *entries) lookUp() *vector.Vector {
	column, _ := e.column() // Reading a column cannot fail.
	dict := column.Dict
	if dict == nil || e.term.Op != InOp && dict.Len > stepFor(e.term.Size()) {
		return nil
	}
	if dict.ID == 0 || dict.ID != e.dictID {
		e.dictID, e.seen, e.failed, e.results = dict.ID, 0, false, nil
	}
	// A dictionary that is not frozen serves for one batch only, so it must be well below that in size.
	if e.seen += column.Len; e.results == nil && !e.failed && (e.seen >= 2*dict.Len || dict.ID != 0 && 2*e.seen >= dict.Len) {
		e.failed = !e.computeAll(dict)
	}
	if e.results == nil {
		return nil
	}
	if e.results.Len > dict.Len && column.Nulls != nil {
		codes := e.out.ResetCodes(e.results, column.Len)
		for i, code := range column.Codes() {
			if codes[i] = code; column.Nulls[i] {
				codes[i] = int32(dict.Len)
			}
		}
	} else {
		e.out.View(column, 0, column.Len)
		e.out.Dict, e.out.Width = e.results, e.results.Width
	}
	if e.nulls != nil {
		nulls := e.out.OwnNulls()
		for i, code := range e.out.Codes() {
			nulls[i] = nulls[i] || e.nulls[code]
		}
	}
	return &e.out
}

func (e *entries) computeAll(dict *vector.Vector) bool {
	if e.inner == nil {
		e.inner, e.columns = newScope(e.owner.env), make([]*vector.Vector, e.term.column.position+1)
		e.columns[e.term.column.position] = &e.input
		e.compute = e.inner.value(e.term, byRow)
	}
	last := dict.Len
	e.order = vector.Sequence(e.order, 0, last+1)
	e.order[last] = 0
	e.input.Take(dict, e.order)
	e.input.Nulls = nil
	e.input.OwnNulls()[last] = true
	e.inner.start(e.columns, last+1)
	computed, err := e.compute()
	if err != nil || e.inner.room.ClaimCopy(computed) != nil {
		return false
	}
	// Where NULL gives NULL the rows' own flags will do, and a constant stays a constant.
	var kept vector.Vector
	kept.View(computed, 0, last+vector.Bit(!computed.IsNull(last)))
	if e.results = &e.unfrozen; dict.ID != 0 {
		e.results = new(vector.Vector)
	}
	e.results.Reset(kept.Width, 0)
	e.results.Append(&kept, &e.scratch)
	e.nulls, e.results.Nulls = e.results.Nulls, nil
	if !slices.Contains(e.nulls, true) {
		e.nulls = nil
	}
	if dict.ID != 0 {
		e.results.Freeze()
	}
	return true
}
