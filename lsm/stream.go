package lsm

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lsm/engine"
)

// Stream hands out a section's records by key, a step at a time. It belongs to one goroutine.
//
// Rows in deletion vectors are left out. So are, in a table that looks keys up, the records that a shallower one above
// level 0 already includes. What a step returns is valid until the next.
type Stream struct {
	// Groups are the step's keys. Their records are numbers for [Stream.Origin] and [Stream.Read].
	Groups engine.Groups
	// Lone are the step's records that are alone with their key, in a stream that is not sorted.
	Lone []Lone

	merger *merger
	sorted bool
	// A stream that is not sorted hands out the rows that were skipped before the step that skipped them.
	pending bool
	grouping
	reading
}

// Lone is some rows of a file.
type Lone struct {
	File    *datafile.File
	Window  rowset.Range
	Rows    []int32            // Counted from the window's start.
	Cursors []*datafile.Cursor // Of [Options.Fields], at or near these rows.
}

// Sorted returns a stream whose Groups are all keys, in order. [Merge.Slices] must have been called.
func (m *Merge) Sorted() *Stream { return &Stream{merger: m.newMerger(false), sorted: true} }

// Split returns a stream whose Groups are only the keys with several records. [Merge.Slices] must have been called.
func (m *Merge) Split() *Stream { return &Stream{merger: m.newMerger(true)} }

// Close lets go of the files.
func (s *Stream) Close() { s.merger.close() }

// Size returns about the bytes that s holds.
func (s *Stream) Size() (size int64) {
	for _, w := range s.merger.all {
		for _, cursor := range w.values {
			size += cursor.Size()
		}
	}
	for i := range s.joiners {
		size += s.joiners[i].size()
	}
	return size
}

// Begin moves to the start of a slice. Slices are in the order of their keys, and cheapest in that order.
func (s *Stream) Begin(ctx context.Context, slice int) error {
	s.pending = false
	return s.merger.begin(ctx, slice)
}

// Next takes a step, which may be empty. It returns false at the end of the slice.
func (s *Stream) Next(ctx context.Context) (bool, error) {
	w := s.merger
	s.Groups.Reset()
	s.Lone = s.Lone[:0]
	if !s.pending {
		if err := w.step(ctx); err != nil {
			return false, err
		}
	}
	if s.pending = len(w.skipped) > 0; s.pending {
		return true, s.nextSkipped(ctx)
	}
	if len(w.blocks) == 0 {
		return false, nil
	}
	if w.skipsLead && slices.Contains(w.blocks, &w.lead.block) {
		// Reading the skipped rows may have moved the cursors of the key.
		if err := w.lead.loadKeys(ctx, w.lead.window, nil); err != nil {
			return false, err
		}
	}
	w.contest.match(w.blocks)
	if err := w.contest.loadOrder(ctx, false); err != nil {
		return false, err
	}
	if s.collect(); s.sorted {
		s.listAll()
	} else {
		s.split()
	}
	return true, nil
}

func (s *Stream) nextSkipped(ctx context.Context) error {
	w := s.merger
	window, err := w.lead.nextWindow(ctx, w.skipped[0], w.limit)
	if err != nil {
		return err
	}
	w.skipped = w.skipped.Clip(rowset.Range{From: window.To, To: w.lead.file.Rows})
	s.lone = vector.Sequence(s.lone, 0, int(window.Len()))
	deleted, err := w.lead.file.Deleted(ctx)
	if deleted != nil {
		s.lone = slices.DeleteFunc(s.lone, func(row int32) bool { return deleted.Contains(uint32(window.From + int64(row))) })
	}
	s.Lone = append(s.Lone, Lone{File: w.lead.file.File, Window: window, Rows: s.lone, Cursors: w.lead.values})
	return err
}

// Origin returns where a record of the step is stored.
func (s *Stream) Origin(record int32) (file *datafile.File, row int64) {
	b, i := s.locate(record)
	return b.file.File, b.window.From + int64(i)
}

// reading is what [Stream.Read] fills.
type reading struct {
	records    engine.Records
	renumbered engine.Groups
	joiners    []joiner // By [Options.Fields].
	places     []int32  // Of each record among those that are read.
	rows       []int32

	// The blocks that are read from, which of their rows, and one column of each.
	sources []*block
	wanted  [][]int32
	parts   []*vector.Vector
	scratch vector.Vector
}

// Read reads the records that groups lists, which may be any of the step's, and returns groups in their new numbers.
// Pages that hold none of them are not decoded.
func (s *Stream) Read(ctx context.Context, groups *engine.Groups) (*engine.Records, *engine.Groups, error) {
	if s.joiners == nil {
		s.prepareReading()
	}
	s.choose(groups)
	for _, b := range s.sources {
		if b.passive && s.merger.remote {
			defer b.fetchValues(ctx, s.merger.options.Fields)()
		}
	}
	for i, field := range s.merger.options.Fields {
		s.parts = s.parts[:0]
		for j, b := range s.sources {
			part, err := b.values[i].Read(ctx, b.window, s.wanted[j])
			if err != nil {
				return nil, nil, err
			}
			s.parts = append(s.parts, part)
		}
		switch column := s.joiners[i].join(s.sources, s.parts, &s.scratch); field {
		case datafile.Kind:
			s.records.Kinds = append(s.records.Kinds[:0], vector.Values[int8](column.As(vector.Int8, &s.scratch))...)
		case datafile.Sequence:
			s.records.Sequence = column
		default:
			s.records.Values[field] = column
		}
	}
	s.renumbered.Order, s.renumbered.Ends = vector.Resize(s.renumbered.Order, len(groups.Order)), groups.Ends
	vector.Gather(s.renumbered.Order, s.places, groups.Order)
	return &s.records, &s.renumbered, nil
}

// fetchValues gets the pages that a block lacks in one round trip. A passive run fetches only its keys ahead.
func (b *block) fetchValues(ctx context.Context, fields []int) (release func()) {
	var lacking []int
	for i, cursor := range b.values {
		if !cursor.Holds(b.window.To - 1) {
			lacking = append(lacking, fields[i])
		}
	}
	return b.file.Prefetch(ctx, lacking, rowset.Set{b.window})
}

func (s *Stream) prepareReading() {
	const allEntries, mostEntries = 1 << 18, 1 << 14
	fields := s.merger.options.Fields
	s.joiners, s.records.Values = make([]joiner, len(fields)), make([]*vector.Vector, len(s.merger.section[0][0].Source.Schema.Fields))
	if s.sorted && !s.merger.options.Engine.Folds() { // Values that are only passed on gain by staying in their dictionary.
		for i := range s.joiners {
			s.joiners[i].room = min(allEntries/len(fields), mostEntries)
		}
	}
}

// choose finds the rows of each block that groups lists, and numbers them.
func (s *Stream) choose(groups *engine.Groups) {
	s.places, s.rows = vector.Resize(s.places, len(s.owners)), vector.Resize(s.rows, len(s.owners))
	clear(s.places)
	for _, record := range groups.Order {
		s.places[record] = 1
	}
	s.sources, s.wanted = s.sources[:0], s.wanted[:0]
	read := int32(0)
	for i, b := range s.merger.blocks {
		places := s.places[s.offsets[i]:][:b.keys.Len]
		rows := vector.SelectInterval(s.rows[s.offsets[i]:], places, 1, 1)
		for _, row := range rows {
			places[row], read = read, read+1
		}
		if len(rows) == b.keys.Len {
			s.sources, s.wanted = append(s.sources, b), append(s.wanted, nil)
		} else if len(rows) > 0 {
			s.sources, s.wanted = append(s.sources, b), append(s.wanted, rows)
		}
	}
}
