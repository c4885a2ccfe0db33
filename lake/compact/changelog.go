package compact

import (
	"slices"

	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lsm/engine"
	"github.com/tarnlake/tarn/snapshot"
)

// logger writes down how the rows of some keys have changed.
type logger struct {
	skipsBefore, skipsDelete bool
	keepsKind                bool  // A new row is logged as it was written, and not as an insert.
	deduplicates             bool  // An update that changes none of compared is left out.
	compared                 []int // Fields.

	updates, olds []int32 // The results that update a row, and the records that they replace.
	differs       []bool
	matcher       vector.Matcher
	left, right   vector.Vector

	order, news []int32
	kinds       []int8
	both, out   engine.Records
}

func newLogger(schema *snapshot.Schema, keepsKind bool) *logger {
	const prefix = "changelog-producer."
	options := schema.Options
	l := &logger{
		skipsBefore: options.Bool(prefix+"ignore-update-before", false), skipsDelete: options.Bool(prefix+"ignore-delete", false),
		keepsKind: keepsKind, deduplicates: options.Bool(prefix+"row-deduplicate", false),
	}
	ignored := options.List(prefix + "row-deduplicate-ignore-fields")
	for position, field := range schema.Fields {
		if !slices.Contains(ignored, field.Name) {
			l.compared = append(l.compared, position)
		}
	}
	l.both.Values, l.both.Sequence = vector.NewVectors(len(schema.Fields)), new(vector.Vector)
	return l
}

// changes returns the changelog of some results, given the record of in that each replaces.
func (l *logger) changes(in *engine.Records, before []int32, results *engine.Records) *engine.Records {
	existed := func(g int) bool { return before[g] >= 0 && !engine.Retracts(in.Kinds[before[g]]) }
	if l.deduplicates {
		l.dropIdentical(in, before, results, existed)
	}
	l.order, l.kinds, l.olds, l.news = l.order[:0], l.kinds[:0], l.olds[:0], l.news[:0]
	for g, kind := range results.Kinds {
		switch exists := !engine.Retracts(kind); {
		case before[g] == unchanged || kind == engine.Nothing:
		case exists && existed(g):
			if !l.skipsBefore {
				l.addOld(before[g], engine.UpdateBefore)
			}
			l.addNew(g, engine.UpdateAfter)
		case exists && l.keepsKind:
			l.addNew(g, kind)
		case exists:
			l.addNew(g, engine.Insert)
		case existed(g) && !l.skipsDelete:
			l.addOld(before[g], engine.Delete)
		}
	}
	return l.gather(in, results)
}

// In order, old records are numbered down from -1 and new ones up from 0.
func (l *logger) addOld(record int32, kind int8) {
	l.olds = append(l.olds, record)
	l.order, l.kinds = append(l.order, -int32(len(l.olds))), append(l.kinds, kind)
}

func (l *logger) addNew(result int, kind int8) {
	l.order, l.kinds = append(l.order, int32(len(l.news))), append(l.kinds, kind)
	l.news = append(l.news, int32(result))
}

func (l *logger) gather(in, results *engine.Records) *engine.Records {
	for i, number := range l.order {
		if number < 0 {
			l.order[i] = int32(len(l.news)) - number - 1
		}
	}
	join := func(both, news, olds *vector.Vector) {
		both.Reset(vector.Int8, 0)
		l.left.Take(news, l.news)
		both.Append(&l.left, &l.right)
		l.left.Take(olds, l.olds)
		both.Append(&l.left, &l.right)
	}
	for field, both := range l.both.Values {
		join(both, results.Values[field], in.Values[field])
	}
	join(l.both.Sequence, results.Sequence, in.Sequence)
	l.both.Kinds = l.kinds
	l.out.Take(&l.both, l.order)
	copy(l.out.Kinds, l.kinds)
	return &l.out
}

// dropIdentical marks the updates that change nothing as unchanged.
func (l *logger) dropIdentical(in *engine.Records, before []int32, results *engine.Records, existed func(int) bool) {
	l.updates, l.olds = l.updates[:0], l.olds[:0]
	for g, kind := range results.Kinds {
		if existed(g) && !engine.Retracts(kind) {
			l.updates, l.olds = append(l.updates, int32(g)), append(l.olds, before[g])
		}
	}
	l.differs = vector.Resize(l.differs, len(l.updates))
	clear(l.differs)
	for _, field := range l.compared {
		l.left.Take(in.Values[field], l.olds)
		l.right.Take(results.Values[field], l.updates)
		l.matcher.MarkUnequal(l.differs, &l.left, &l.right)
	}
	for i, g := range l.updates {
		if !l.differs[i] {
			before[g] = unchanged
		}
	}
}
