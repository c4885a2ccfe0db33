package parquet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// Paimon numbers an element, key or value by the field that it lies in, and its depth there.
const memberIDBase, memberIDsPerField = 1<<29 - 1, 1024

// member is a nested column, or a part of one.
type member struct {
	name     string // From the column down.
	optional bool
	above    level
	children []*member
	leaf     int // If it has no children.
}

// nestedWriter lays out one nested column.
type nestedWriter struct {
	*Schema
	column   Field
	position int
}

// add lays out a field that lies depth lists and maps below the named field with the id owner.
func (w nestedWriter) add(field types.Field, path []string, above level, owner, depth int) (*member, error) {
	t := field.Type
	if path = append(slices.Clip(path), field.Name); w.column.ID < 0 {
		field.ID = -1
	}
	m, at := &member{name: strings.Join(path, "."), optional: !t.NotNull, above: above, leaf: len(w.leaves)}, above
	at.definition += int32(vector.Bit(m.optional))
	if t.IsScalar() {
		w.addLeaf(field, path, at)
		return m, nil
	}
	if len(t.Fields) == 0 {
		return nil, fmt.Errorf("column %q: writing the type %s %w", w.column.Name, t, errUnsupported)
	}
	group, members, parent := namedElement(field), t.Fields, m
	if group.NumChildren = some(int32(len(members))); t.Kind == types.Row {
		w.elements = append(w.elements, group)
	} else {
		at.definition, at.repetition, depth = at.definition+1, at.repetition+1, depth+1
		var repeated string
		repeated, members = w.addList(group, t, memberIDsPerField*owner+depth)
		if path = append(path, repeated); t.IsMap() {
			parent = &member{name: m.name, above: at}
			m.children = []*member{parent}
		}
	}
	for _, field := range members {
		if t.Kind == types.Row {
			owner, depth = field.ID, 0
		}
		child, err := w.add(field, path, at, owner, depth)
		if err != nil {
			return nil, err
		}
		parent.children = append(parent.children, child)
	}
	return m, nil
}

// addList adds the two groups of a list or map, and returns the name and the members of the inner one.
func (w nestedWriter) addList(group schemaElement, t types.Type, id int) (string, []types.Field) {
	name, members := "list", []types.Field{{ID: memberIDBase + id, Name: "element", Type: t.Element()}}
	if group.annotate(&format.ListType{}, deprecated.List); t.IsMap() {
		group.annotate(&format.MapType{}, deprecated.Map)
		key, value := t.Element().Fields[0].Type, t.Element().Fields[1].Type
		key.NotNull = true
		name, members = "key_value", []types.Field{{ID: memberIDBase - id, Name: "key", Type: key}, {ID: memberIDBase + id, Name: "value", Type: value}}
	}
	group.NumChildren = some(int32(1))
	w.elements = append(w.elements, group,
		schemaElement{Name: name, RepetitionType: some(format.Repeated), NumChildren: some(int32(len(members)))})
	return name, members
}

func (w nestedWriter) addLeaf(field types.Field, path []string, at level) {
	element, stored := scalarElement(field, w.options.Standard)
	leaf := leafColumn{Field: w.column, stored: stored, maxDefinition: at.definition, maxRepetition: at.repetition, nested: true}
	leaf.BloomRate = 0
	w.chunks = append(w.chunks, chunkColumn{field: w.position, leaf: len(w.leaves), path: path})
	w.elements, w.leaves = append(w.elements, element), append(w.leaves, leaf)
}

// trails follows entries down a nested vector. Each is at a row of it or, once a NULL or an empty list has ended it,
// at the complement of its definition level.
type trails struct{ rows, repetitions []int32 }

// trailsAt returns the memory for one depth.
func (w *workspace) trailsAt(depth int) *trails {
	for len(w.trails) <= depth {
		w.trails = append(w.trails, new(trails))
	}
	return w.trails[depth]
}

func (g *Group) appendNested(m *member, v *vector.Vector) error {
	top := g.work.trailsAt(0)
	top.rows, top.repetitions = vector.Sequence(top.rows, 0, v.Len), vector.Resize(top.repetitions, v.Len)
	clear(top.repetitions)
	return g.descend(m, v, *top, 1)
}

// descend hands each leaf below m its values and levels.
func (g *Group) descend(m *member, v *vector.Vector, in trails, depth int) error {
	own := g.work.trailsAt(2 * depth)
	own.rows = append(own.rows[:0], in.rows...)
	if in.rows = own.rows; !m.endAtNulls(in.rows, v.Nulls) {
		return fmt.Errorf("column %q cannot be NULL", m.name)
	}
	if m.children == nil {
		return g.appendLeaf(&g.encoders[m.leaf], v, in)
	}
	if v.Dict != nil {
		codes := v.Codes()
		for i, row := range in.rows {
			if row >= 0 {
				in.rows[i] = codes[row]
			}
		}
		v = v.Dict
	}
	if v.Width == vector.List {
		elements := g.work.trailsAt(2*depth + 1)
		elements.enter(in, vector.Values[vector.Span](v), m.children[0].above)
		in = *elements
	}
	for i, child := range m.children {
		if err := g.descend(child, v.Children[i], in, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// endAtNulls reports whether m may be NULL wherever it is.
func (m *member) endAtNulls(rows []int32, nulls []bool) bool {
	if nulls == nil {
		return true
	}
	for i, row := range rows {
		if row >= 0 && nulls[row] {
			if rows[i] = ^m.above.definition; !m.optional {
				return false
			}
		}
	}
	return true
}

// enter makes t the entries of the elements of some lists.
func (t *trails) enter(lists trails, spans []vector.Span, elements level) {
	rows, repetitions := t.rows[:0], t.repetitions[:0]
	for i, row := range lists.rows {
		repetitions = append(repetitions, lists.repetitions[i])
		switch {
		case row < 0:
			rows = append(rows, row)
		case spans[row].Len() == 0:
			rows = append(rows, ^(elements.definition - 1))
		default:
			first := int32(spans[row].Offset())
			rows = append(rows, first)
			for k := int32(1); k < int32(spans[row].Len()); k++ {
				rows, repetitions = append(rows, first+k), append(repetitions, elements.repetition)
			}
		}
	}
	t.rows, t.repetitions = rows, repetitions
}

func (g *Group) appendLeaf(e *encoder, v *vector.Vector, in trails) error {
	w, count := &g.work, 0
	w.definitions = vector.Resize(w.definitions, len(in.rows))
	for i, row := range in.rows {
		if w.definitions[i] = ^row; row >= 0 {
			w.definitions[i], in.rows[count] = e.maxDefinition, row
			count++
		}
	}
	if w.present.Take(v, in.rows[:count]); e.maxRepetition == 0 {
		in.repetitions = nil
	}
	return e.append(&w.present, w.definitions, in.repetitions)
}

// finishRow goes on from the entries already taken to the end of their last row, since a page holds whole rows.
// It returns the new counts of entries and values.
func (e *encoder) finishRow(definitions, repetitions []int32, entries, values int) (int, int) {
	for ; entries < len(repetitions) && repetitions[entries] != 0; entries++ {
		e.definitions = append(e.definitions, definitions[entries])
		values += vector.Bit(definitions[entries] == e.maxDefinition)
	}
	e.repetitions = append(e.repetitions, repetitions[:entries]...)
	return entries, values
}

// openRows counts the top-level rows of the open page.
func (e *encoder) openRows() int {
	rows := e.entries
	for _, repetition := range e.repetitions {
		rows -= vector.Bit(repetition != 0)
	}
	return rows
}
