package engine

import (
	"errors"
	"slices"
	"unicode/utf16"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// collect joins arrays.
type collect struct {
	collection
	distinct bool
}

func newCollect(t types.Type, o options) *collect {
	c := &collect{distinct: o.isTrue("distinct")}
	c.identify = func() []*vector.Vector { return []*vector.Vector{c.elements} }
	if element := t.Element(); element.IsScalar() && !element.IsBinary() {
		c.hash = func(e int32) int32 { return binaryrow.HashCode(c.elements, int(e), element) }
	}
	return c
}

func (c *collect) add(state, input int32) int32 {
	switch {
	case state == null && input == null, !c.distinct && (state == null || input == null):
		return max(state, input)
	case !c.distinct:
		c.lists[state], c.lists[input] = append(c.lists[state], c.lists[input]...), nil
		return state
	case c.hash == nil: // Java keeps these in a list, and lets the repeats that it starts with stay.
		return c.merge(state, input, c.push, c.pushNew)
	}
	return c.merge(state, input, c.pushNew, c.pushNew)
}

func (c *collect) pushNew(element int32) {
	if c.placeOf(element) < 0 {
		c.push(element)
	}
}

func (c *collect) retract(state, input int32) int32 {
	if state != null && input != null {
		c.remove(state, c.lists[input], false)
	}
	return state
}

// keyedEntries is part of the functions on maps.
type keyedEntries struct{ collection }

func (m *keyedEntries) keyBy(t types.Type) {
	m.identify = func() []*vector.Vector { return m.pick([]int{0}) }
	m.hash = func(entry int32) int32 { return binaryrow.HashCode(m.fields[0], int(entry), t.Fields[0].Type) }
}

// mergeMap lets the later value of a key win.
type mergeMap struct{ keyedEntries }

func newMergeMap(t types.Type) *mergeMap {
	m := new(mergeMap)
	m.keyBy(t)
	return m
}

func (m *mergeMap) add(state, input int32) int32 {
	if state == null || input == null {
		return max(state, input)
	}
	return m.merge(state, input, m.upsert, m.upsert)
}

func (m *mergeMap) retract(state, input int32) int32 {
	if state != null && input != null && len(m.lists[input]) > 0 {
		m.remove(state, m.lists[input], true)
		m.tables[state] = max(len(m.lists[state]), 1)
	}
	return state
}

// mergeMapByTime lets the value with the greater text in one of its fields win. A NULL value removes its key.
type mergeMapByTime struct {
	keyedEntries
	timeField int
	times     vector.Vector
	removed   []int32
}

func newMergeMapByTime(t types.Type, o options) (*mergeMapByTime, error) {
	value := t.Fields[1].Type
	m := &mergeMapByTime{timeField: len(value.Fields) - 1}
	if name := o("ts-field"); name != "" {
		m.timeField = slices.IndexFunc(value.Fields, func(f types.Field) bool { return f.Name == name })
	}
	if value.Kind != types.Row || m.timeField < 0 || !value.Fields[m.timeField].Type.IsString() {
		return nil, errors.New("merge_map_with_keytime needs a MAP of ROWs, with a string as their ts-field or last field")
	}
	m.keyBy(t)
	return m, nil
}

func (m *mergeMapByTime) begin(values *vector.Vector) {
	m.collection.begin(values)
	m.times.Field(m.fields[1], m.timeField)
}

func (m *mergeMapByTime) add(state, input int32) int32 {
	if state == null || input == null {
		return max(state, input)
	}
	m.removed = m.removed[:0]
	if m.merge(state, input, m.upsert, m.put); len(m.removed) > 0 {
		m.remove(state, m.removed, true)
	}
	return state
}

func (m *mergeMapByTime) put(entry int32) {
	switch at := m.placeOf(entry); {
	case m.fields[1].IsNull(int(entry)):
		m.removed = append(m.removed, entry)
	case m.times.IsNull(int(entry)):
	case at < 0 || m.isLater(int(entry), int(m.lists[m.indexed][at])):
		m.upsert(entry)
	}
}

// isLater compares as Java's strings do, by UTF-16.
func (m *mergeMapByTime) isLater(entry, than int) bool {
	if m.times.IsNull(than) {
		return true
	}
	a, b := m.times.BytesAt(entry), m.times.BytesAt(than)
	if types.IsASCII(a) {
		return string(a) > string(b)
	}
	return slices.Compare(utf16.Encode([]rune(string(a))), utf16.Encode([]rune(string(b)))) > 0
}
