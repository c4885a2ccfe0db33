package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/snapshot"
)

// newNestedFunction returns nil if the function does not take the type.
func newNestedFunction(name string, t types.Type, o options) (function, error) {
	isTable := t.Kind == types.Array && t.Element().Kind == types.Row
	switch {
	case name == "collect" && t.Kind == types.Array:
		return newCollect(t, o), nil
	case name == "merge_map" && t.Kind == types.Map:
		return newMergeMap(t), nil
	case name == "merge_map_with_keytime" && t.Kind == types.Map:
		return newMergeMapByTime(t, o)
	case name == "nested_update" && isTable:
		return newNestedUpdate(t.Element(), o)
	case name == "nested_partial_update" && isTable:
		return newNestedPartialUpdate(t.Element(), o)
	}
	return nil, nil
}

// nestedTable is part of the functions on arrays of rows, which may have a key.
type nestedTable struct {
	collection
	key      []int
	nullKeys string // merge, ignore or error.
	hashes   []int32
}

func (n *nestedTable) configure(row types.Type, o options) (err error) {
	if n.key, err = fieldsListed(row, o, "nested-key"); err != nil {
		return err
	}
	n.nullKeys = strings.ToLower(cmp.Or(strings.TrimSpace(o("nested-key-null-strategy")), "merge"))
	if !slices.Contains([]string{"merge", "ignore", "error"}, n.nullKeys) {
		return fmt.Errorf("the nested-key-null-strategy %q is not merge, ignore or error", n.nullKeys)
	}
	if n.identify = func() []*vector.Vector { return slices.Clone(n.fields) }; len(n.key) == 0 {
		return nil
	}
	n.identify = func() []*vector.Vector { return n.pick(n.key) }
	var keyTypes []types.Type
	for _, position := range n.key {
		keyTypes = append(keyTypes, row.Fields[position].Type)
	}
	if hasher, ok := binaryrow.NewWritersBucketer("default", keyTypes); ok {
		n.hash = func(row int32) int32 {
			if len(n.hashes) == 0 {
				n.hashes = vector.Resize(n.hashes, n.elements.Len)
				hasher.Hashes(n.pick(n.key), n.hashes)
			}
			return n.hashes[row]
		}
	}
	return nil
}

func fieldsListed(row types.Type, o options, option string) (positions []int, _ error) {
	for _, name := range (snapshot.Options{option: o(option)}).List(option) {
		position := slices.IndexFunc(row.Fields, func(f types.Field) bool { return f.Name == name })
		if position < 0 {
			return nil, fmt.Errorf("its %s names %q, which is not a field of its rows", option, name)
		}
		positions = append(positions, position)
	}
	return positions, nil
}

func (n *nestedTable) begin(values *vector.Vector) {
	n.collection.begin(values)
	n.hashes = n.hashes[:0]
}

// skips reports whether a row takes no part.
func (n *nestedTable) skips(row int32) bool {
	if n.elements.IsNull(int(row)) {
		return true
	}
	if n.nullKeys == "merge" || !slices.ContainsFunc(n.key, func(field int) bool { return n.fields[field].IsNull(int(row)) }) {
		return false
	}
	if n.nullKeys == "error" {
		n.err = errors.New("a nested key is NULL, which its nested-key-null-strategy does not allow")
	}
	return true
}

// nestedUpdate appends rows or, if they have a key, replaces them.
type nestedUpdate struct {
	nestedTable
	sequence []int
	limit    int
	clean    int32 // A record whose list is known to have no NULL.
}

func newNestedUpdate(row types.Type, o options) (u *nestedUpdate, err error) {
	u = &nestedUpdate{limit: math.MaxInt32}
	if text := strings.TrimSpace(o("count-limit")); text != "" {
		if u.limit, err = strconv.Atoi(text); err != nil {
			return nil, fmt.Errorf("its count-limit %q is not a number", text)
		}
	}
	u.sequence, err = fieldsListed(row, o, "nested-sequence-field")
	return u, cmp.Or(err, u.configure(row, o))
}

func (u *nestedUpdate) begin(values *vector.Vector) {
	u.nestedTable.begin(values)
	u.clean = null
}

func (u *nestedUpdate) add(state, input int32) int32 {
	switch {
	case input == null:
		return state
	case len(u.key) > 0:
		return u.merge(state, input, func(row int32) { u.put(row, math.MaxInt) }, func(row int32) { u.put(row, u.limit) })
	case state != null && len(u.lists[state]) >= u.limit:
		return state
	}
	rows := slices.DeleteFunc(u.lists[input], u.skips)
	if u.lists[input] = nil; state == null {
		state = input
	}
	rows = rows[:min(len(rows), max(u.limit-len(u.lists[state]), 0))]
	if u.clean != state {
		u.lists[state] = slices.DeleteFunc(u.lists[state], u.skips)
	}
	u.lists[state], u.clean = append(u.lists[state], rows...), state
	return state
}

func (u *nestedUpdate) put(row int32, limit int) {
	if u.skips(row) {
		return
	}
	list := u.lists[u.indexed]
	if at := u.placeOf(row); at < 0 && len(list) < limit || at >= 0 && !u.isOlder(row, list[at]) {
		u.upsert(row)
	}
}

func (u *nestedUpdate) isOlder(row, than int32) bool {
	for _, field := range u.sequence {
		if order := compare(u.fields[field], int(row), u.fields[field], int(than)); order != 0 {
			return order < 0
		}
	}
	return false
}

func (u *nestedUpdate) retract(state, input int32) int32 {
	if state == null || input == null {
		return state
	}
	u.lists[input] = slices.DeleteFunc(u.lists[input], u.skips)
	if u.lists[state] = slices.DeleteFunc(u.lists[state], u.skips); len(u.key) > 0 {
		u.rebuild(state, u.upsert)
		u.tables[state] = max(len(u.lists[state]), 1)
	}
	u.remove(state, u.lists[input], true)
	return state
}

// nestedPartialUpdate gives the row of each key the last value of each field that is not NULL.
type nestedPartialUpdate struct {
	nestedTable
	sources [][]int32 // By field, then by row: the row that holds its value.
	rows    vector.Vector
	held    int // How long the list was before the last row came.
}

func newNestedPartialUpdate(row types.Type, o options) (*nestedPartialUpdate, error) {
	u := &nestedPartialUpdate{sources: make([][]int32, len(row.Fields))}
	err := u.configure(row, o)
	if err == nil && len(u.key) == 0 {
		err = errors.New("nested_partial_update needs a nested-key")
	}
	return u, err
}

func (u *nestedPartialUpdate) begin(values *vector.Vector) {
	u.nestedTable.begin(values)
	for field := range u.sources {
		u.sources[field] = vector.Sequence(u.sources[field], 0, u.elements.Len)
	}
}

func (u *nestedPartialUpdate) add(state, input int32) int32 {
	if input == null {
		return state
	}
	state = u.merge(state, input, u.put, u.put)
	// Java's computeIfAbsent puts a new key first in its bucket, and grows the table only before the next.
	if list := u.lists[state]; u.hash != nil {
		slices.Reverse(list)
		u.orderAsJava(list, u.held)
		u.tables[state], u.indexed = 0, null
	}
	return state
}

func (u *nestedPartialUpdate) put(row int32) {
	if u.skips(row) {
		return
	}
	u.held = len(u.lists[u.indexed])
	at := u.placeOf(row)
	if at < 0 {
		u.push(row)
		return
	}
	for field, sources := range u.sources {
		if !u.fields[field].IsNull(int(sources[row])) {
			sources[u.lists[u.indexed][at]] = sources[row]
		}
	}
}

func (u *nestedPartialUpdate) end(values *vector.Vector) (*vector.Vector, error) {
	u.rows.Reset(vector.Struct, u.elements.Len)
	for field, child := range u.rows.OwnChildren(len(u.fields)) {
		child.Take(u.fields[field], u.sources[field])
	}
	u.rows.Nulls, u.elements = u.elements.Nulls, &u.rows
	return u.collection.end(values)
}
