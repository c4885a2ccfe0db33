package engine

import "github.com/tarnlake/tarn/internal/vector"

// The kinds of record.
const (
	Insert       = 0
	UpdateBefore = 1
	UpdateAfter  = 2
	Delete       = 3
	// Nothing is the kind of a result when all of a key's records were ignored. It must not be stored.
	Nothing = -1
)

// Retracts reports whether a kind yields no row.
func Retracts(kind int8) bool { return kind&1 == 1 }

// Records are rows of a primary-key table's files, as columns.
type Records struct {
	Values   []*vector.Vector // By position in the schema; nil where not needed.
	Sequence *vector.Vector   // Nil if not needed.
	Kinds    []int8
}

// Len returns the number of records.
func (r *Records) Len() int { return len(r.Kinds) }

// Take makes r the given records of src. r owns its vectors, but strings stay where they are.
func (r *Records) Take(src *Records, rows []int32) {
	if len(r.Values) != len(src.Values) {
		r.Values = make([]*vector.Vector, len(src.Values))
	}
	for field, values := range src.Values {
		take(&r.Values[field], values, rows)
	}
	take(&r.Sequence, src.Sequence, rows)
	r.Kinds = vector.Resize(r.Kinds, len(rows))
	vector.Gather(r.Kinds, src.Kinds, rows)
}

func take(into **vector.Vector, from *vector.Vector, rows []int32) {
	if from == nil {
		*into = nil
		return
	}
	if *into == nil {
		*into = new(vector.Vector)
	}
	(*into).Take(from, rows)
}

// Groups lists records by key, the oldest of each key first. No record is listed twice.
type Groups struct {
	Order []int32
	Ends  []int32 // Where in Order each group ends. None is empty.
}

// Len returns the number of groups.
func (g *Groups) Len() int { return len(g.Ends) }

// Group returns the records of a group.
func (g *Groups) Group(i int) []int32 {
	if i == 0 {
		return g.Order[:g.Ends[0]]
	}
	return g.Order[g.Ends[i-1]:g.Ends[i]]
}

// Reset empties g and keeps its memory.
func (g *Groups) Reset() { g.Order, g.Ends = g.Order[:0], g.Ends[:0] }

// Add appends a group, unless it is empty.
func (g *Groups) Add(records ...int32) {
	if len(records) > 0 {
		g.Order = append(g.Order, records...)
		g.Ends = append(g.Ends, int32(len(g.Order)))
	}
}
