package engine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/internal/vector"
)

// Folder turns groups of records into one record each. It belongs to one goroutine.
//
// It first decides what each record does, from its kind and the sequence groups alone, and then folds a column at a
// time. A column's state is the number of the record that holds its value, so most functions never touch a value.
type Folder struct {
	// FoldLone sends a key's only record through the engine too, as Java's compaction does when it looks keys up.
	FoldLone bool

	engine  Engine
	inputs  []int
	columns []column
	tracks  []*track // The first is for the columns outside any sequence group.
	removes bool     // Whether -D removes the whole row.

	last           []int32 // Of each group: the record whose sequence number the result takes.
	picks, missing []int32
	result         Records
}

// NewFolder returns a folder that computes some fields, or an error that names what cannot be folded.
func (e Engine) NewFolder(fields []int) (*Folder, error) {
	f := &Folder{engine: e, inputs: slices.Clone(fields), tracks: []*track{{}}}
	f.result.Values = make([]*vector.Vector, len(e.schema.Fields))
	if !e.Folds() {
		return f, nil
	}
	f.removes = e.schema.Options.Bool(e.Name+".remove-record-on-delete", false)
	groups, err := e.sequenceGroups()
	if err != nil {
		return nil, err
	}
	for _, group := range groups {
		if group.removes || slices.ContainsFunc(fields, group.covers) {
			f.tracks, f.inputs = append(f.tracks, group), append(f.inputs, group.order...)
		}
	}
	f.tracks[0].besideGroups = len(groups) > 0
	slices.Sort(f.inputs)
	f.inputs = slices.Compact(f.inputs)
	for _, field := range fields {
		c, err := f.newColumn(field)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", e.schema.Fields[field].Name, err)
		}
		f.columns = append(f.columns, c)
	}
	return f, nil
}

// Inputs returns the fields that records must have.
func (f *Folder) Inputs() []int { return f.inputs }

// Fold returns a record for each group. It is valid until the next call, and while in is unchanged.
func (f *Folder) Fold(in *Records, groups *Groups) (*Records, error) {
	f.last, f.result.Kinds = vector.Resize(f.last, groups.Len()), vector.Resize(f.result.Kinds, groups.Len())
	if !f.engine.Folds() {
		return f.pick(in, groups)
	}
	if err := f.decide(in, groups); err != nil {
		return nil, err
	}
	for i := range f.columns {
		c := &f.columns[i]
		if err := f.foldColumn(c, in.Values[c.field], groups); err != nil {
			return nil, fmt.Errorf("column %q: %w", f.engine.schema.Fields[c.field].Name, err)
		}
	}
	take(&f.result.Sequence, in.Sequence, f.last)
	return &f.result, nil
}

// pick serves the engines whose row is one of the records.
func (f *Folder) pick(in *Records, groups *Groups) (*Records, error) {
	f.picks = f.picks[:0]
	ignores, first := f.engine.IgnoreDeletes, f.engine.Name == FirstRow
	for g := range f.last {
		group := groups.Group(g)
		if f.last[g] = group[len(group)-1]; len(group) == 1 && !f.FoldLone || !ignores && !first {
			continue
		}
		found := false
		for _, record := range group {
			switch retracts := Retracts(in.Kinds[record]); {
			case retracts && !ignores:
				return nil, errors.New("merge-engine=first-row cannot take a retraction; set ignore-delete")
			case !retracts && (!first || !found):
				f.last[g], found = record, true
			}
		}
		if !found {
			f.picks = append(f.picks, int32(g))
		}
	}
	f.result.Take(in, f.last)
	for _, g := range f.picks {
		f.result.Kinds[g] = Nothing
	}
	return &f.result, nil
}
