package lsm

import (
	"context"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lsm/engine"
)

// Differ compares two states of a section whose files are merged together. It belongs to one goroutine.
type Differ struct {
	// Engine is the table's. That of the merge must not look keys up, since each state has its own levels.
	Engine engine.Engine
	Folder *engine.Folder // Of every field.
	Before map[*datafile.File]bool
	// Retractions makes a retraction a state of its key, and gives one for each key that has vanished.
	Retractions bool

	sides   engine.Groups
	pairs   []pair
	result  engine.Records
	kinds   []int8
	picks   []int32
	side    []int32
	unequal []bool
	matcher vector.Matcher

	olds, news               []int32
	was, is, wasRank, isRank vector.Vector
}

// pair is a key's folded record in each state, or none.
type pair struct{ before, after int32 }

// Changes returns a record for each key of a sorted stream's step that differs between the states.
// It is valid until the next call.
func (d *Differ) Changes(ctx context.Context, s *Stream) (*engine.Records, error) {
	d.sides.Reset()
	d.pairs = d.pairs[:0]
	for g := range s.Groups.Len() {
		d.pairs = append(d.pairs, pair{d.addSide(s, g, true), d.addSide(s, g, false)})
	}
	records, groups, err := s.Read(ctx, &d.sides)
	if err != nil {
		return nil, err
	}
	folded, err := d.Folder.Fold(records, groups)
	if err != nil {
		return nil, err
	}
	d.picks, d.kinds, d.olds, d.news = d.picks[:0], d.kinds[:0], d.olds[:0], d.news[:0]
	for _, p := range d.pairs {
		d.judge(folded.Kinds, p)
	}
	for i, unequal := range d.compare(folded) {
		if unequal {
			d.pick(d.news[i], folded.Kinds[d.news[i]])
		}
	}
	d.result.Take(folded, d.picks)
	copy(d.result.Kinds, d.kinds)
	return &d.result, nil
}

// addSide makes a group of the records that a key has in one state, and returns its number.
func (d *Differ) addSide(s *Stream, key int, before bool) int32 {
	d.side = d.side[:0]
	for _, record := range s.Groups.Group(key) {
		if file, _ := s.Origin(record); d.Before[file] == before {
			d.side = append(d.side, record)
		}
	}
	if len(d.side) == 0 {
		return none
	}
	if d.Engine.Lookup && d.Engine.Name != engine.FirstRow {
		d.side = s.dropIncluded(d.side)
	}
	d.sides.Add(d.side...)
	return int32(d.sides.Len() - 1)
}

// judge settles a key by its kinds, or leaves it for its values to be compared.
func (d *Differ) judge(kinds []int8, p pair) {
	exists := func(record int32) bool {
		return record != none && kinds[record] != engine.Nothing && (d.Retractions || !engine.Retracts(kinds[record]))
	}
	switch was, is := exists(p.before), exists(p.after); {
	case is && was && engine.Retracts(kinds[p.before]) == engine.Retracts(kinds[p.after]):
		d.olds, d.news = append(d.olds, p.before), append(d.news, p.after)
	case is:
		d.pick(p.after, kinds[p.after])
	case was && d.Retractions && !engine.Retracts(kinds[p.before]):
		d.pick(p.before, engine.Delete)
	}
}

func (d *Differ) pick(record int32, kind int8) {
	d.picks, d.kinds = append(d.picks, record), append(d.kinds, kind)
}

// compare reports which of olds differ from their news.
func (d *Differ) compare(folded *engine.Records) []bool {
	d.unequal = vector.Resize(d.unequal, len(d.olds))
	clear(d.unequal)
	for _, values := range folded.Values {
		if len(d.olds) > 0 {
			d.was.Take(values, d.olds)
			d.is.Take(values, d.news)
			d.matcher.MarkUnequal(d.unequal, InKeyOrder(&d.was, &d.wasRank), InKeyOrder(&d.is, &d.isRank))
		}
	}
	return d.unequal
}
