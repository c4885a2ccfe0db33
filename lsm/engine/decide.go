package engine

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/vector"
)

// action is what a record does to some columns.
type action uint8

const (
	skip action = iota
	add
	retract
	addLate     // Its sequence group has already seen a later record.
	retractLate // Likewise.

	// overwrite comes before the action that it is combined with: the columns take the record's values.
	overwrite action = 8
)

// null stands in for a record whose value is NULL, or for no record.
const null = -1

// track is columns that each record acts on alike: a sequence group, or all columns outside the groups.
type track struct {
	order, members []int // Of a sequence group.
	removes        bool  // Whether its -D removes the whole row.
	besideGroups   bool

	actions []action // By place in [Groups.Order].
	current int32    // The record that holds the row's values of order.
}

func (t *track) covers(field int) bool {
	return slices.Contains(t.order, field) || slices.Contains(t.members, field)
}

func (e Engine) sequenceGroups() (groups []*track, err error) {
	if e.Name != PartialUpdate {
		return nil, nil
	}
	const removalOption = "partial-update.remove-record-on-sequence-group"
	options := e.schema.Options
	removing, err := e.positions(removalOption, options[removalOption])
	for _, key := range slices.Sorted(maps.Keys(options)) {
		names, isField := strings.CutPrefix(key, "fields.")
		names, isGroup := strings.CutSuffix(names, ".sequence-group")
		if !isField || !isGroup || err != nil {
			continue
		}
		group := new(track)
		if group.order, err = e.positions(key, names); err == nil {
			group.members, err = e.positions(key, options[key])
		}
		group.removes = slices.ContainsFunc(group.order, func(field int) bool { return slices.Contains(removing, field) })
		groups = append(groups, group)
	}
	return groups, err
}

// decide fills in each track's actions, and the kind and last record of each result.
func (f *Folder) decide(in *Records, groups *Groups) error {
	for _, t := range f.tracks {
		t.actions = vector.Resize(t.actions, len(groups.Order))
		clear(t.actions)
	}
	at := 0
	for g := range f.last {
		group := groups.Group(g)
		f.last[g] = group[len(group)-1]
		switch {
		case len(group) == 1 && !f.FoldLone:
			f.overwriteAll(at, group[0])
			f.result.Kinds[g] = in.Kinds[group[0]]
		case f.engine.Name == Aggregation:
			f.result.Kinds[g] = f.decideAggregation(in.Kinds, group, f.tracks[0].actions[at:])
		default:
			if err := f.decideUpdate(in, g, group, at); err != nil {
				return err
			}
		}
		at += len(group)
	}
	return nil
}

func (f *Folder) overwriteAll(at int, record int32) {
	for _, t := range f.tracks {
		t.actions[at], t.current = overwrite, record
	}
}

func (f *Folder) decideAggregation(kinds []int8, group []int32, actions []action) (result int8) {
	for i, record := range group {
		result, actions[i] = Insert, add
		if kind := kinds[record]; kind == Delete && f.removes {
			result, actions[i] = Delete, overwrite
		} else if Retracts(kind) {
			actions[i] = retract
		}
	}
	return result
}

var errRetraction = errors.New("merge-engine=partial-update cannot take a retraction; " +
	"set ignore-delete or partial-update.remove-record-on-delete, or use sequence groups")

func (f *Folder) decideUpdate(in *Records, g int, group []int32, start int) error {
	plain := f.tracks[0]
	for _, t := range f.tracks {
		t.current = null
	}
	added, removed := false, false
	for i, record := range group {
		at, kind := start+i, in.Kinds[record]
		if i == 0 && Retracts(kind) {
			f.overwriteAll(at, record)
		}
		switch {
		case !Retracts(kind):
			plain.actions[at], added = add, true
			removed = !f.decideGroups(in, at, record, add, addLate) && removed && plain.besideGroups
		case f.engine.IgnoreDeletes:
			continue
		case plain.besideGroups:
			if f.decideGroups(in, at, record, retract, retractLate) && kind == Delete {
				f.overwriteAll(at, record)
				removed = true
			}
		case !f.removes:
			return errRetraction
		case kind == Delete:
			plain.actions[at], removed = overwrite, true
		}
		f.last[g] = record
	}
	if f.result.Kinds[g] = Insert; removed || !added {
		f.result.Kinds[g] = Delete
	}
	return nil
}

// decideGroups gives each sequence group one of two actions, and reports whether the record is the latest of a group
// that removes rows.
func (f *Folder) decideGroups(in *Records, at int, record int32, inOrder, late action) (latest bool) {
	for _, t := range f.tracks[1:] {
		empty, order := true, 0
		for _, field := range t.order {
			values := in.Values[field]
			if empty = empty && values.IsNull(int(record)); order == 0 && t.current != null {
				order = compare(values, int(record), values, int(t.current))
			}
		}
		switch {
		case empty:
		case order < 0:
			t.actions[at] |= late
		default:
			t.actions[at] |= inOrder
			t.current, latest = record, latest || t.removes
		}
	}
	return latest
}
