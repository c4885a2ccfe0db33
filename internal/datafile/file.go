package datafile

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// MaxRows is the most rows that a file may have. Deletion vectors and file indexes count them in 32 bits.
const MaxRows = 1<<32 - 1

// File is some rows of a table: one data file or, under data evolution, several that each hold some columns.
type File struct {
	*snapshot.DataFile
	Source      *Source
	Bucket      int
	First, Last []types.Value           // The keys at its ends, in a primary-key table.
	Deletions   *snapshot.DeletionRange // Nil if no vector applies.

	parts     []part // Newest first.
	partition []types.Value
	merged    *merger // Nil for a file that is stored.
	supplied  []int   // In a remainder, the ids of the members that newer parts hold.

	identity format.Lazy[string]

	mu     sync.Mutex
	handle *Handle
}

type part struct {
	entry  *snapshot.Entry
	schema *storedSchema
	opened atomic.Bool
}

// origin says where a field's values come from.
type origin struct {
	part     int         // Negative for a constant.
	constant types.Value // A partition's value, or the NULL of a column that was added later.
	stored   types.Field
	retyped  bool // Whether values change on their way to the type that is read.
	partial  bool // Whether older parts may hold other members of a ROW.
}

var systemFields = map[int]types.Field{
	Sequence: {Name: "_SEQUENCE_NUMBER", Type: types.Of(types.BigInt)},
	Kind:     {Name: "_VALUE_KIND", Type: types.Of(types.TinyInt)},
}

// The row kinds are +I, -U, +U and -D.
var (
	// Adds holds the kinds that are not retractions.
	Adds   = predicate.OneOf(types.IntValue(0), types.IntValue(2))
	insert = types.IntValue(0)
	remove = types.IntValue(3)
)

func (f *File) origin(field int) origin {
	if field < 0 {
		return origin{stored: systemFields[field]}
	}
	if tracked := f.Source.Schema.Fields[field]; isTracking(tracked) {
		return origin{stored: tracked}
	}
	if at := slices.Index(f.Source.partition, field); at >= 0 {
		return origin{part: -1, constant: f.partition[at]}
	}
	for i := range f.parts {
		p := &f.parts[i]
		if position := p.schema.positions[field]; position >= 0 {
			read := f.Source.Schema.Fields[field].Type
			stored, held, partial := p.piece(p.schema.Fields[position])
			if !held || f.supplied != nil && !f.addsMembers(stored.Type) {
				continue
			} else if !partial && f.supplied == nil && !survives(stored.Type, read) {
				break
			}
			retyped := partial || p.schema.ID != f.Source.Schema.ID && !keepsValues(stored.Type, read)
			return origin{part: i, stored: stored, retyped: retyped, partial: partial}
		}
	}
	return origin{part: -1}
}

// decodedType returns what to ask the file for, of a field that it stores.
func (f *File) decodedType(field int, from origin) types.Type {
	if !from.stored.Type.IsNested() {
		return from.stored.Type
	}
	paths, narrowed := f.Source.Members[field]
	if !narrowed || from.stored.Type.Kind != f.Source.Schema.Fields[field].Type.Kind {
		paths = wholeValue
	}
	return wantedPart(from.stored.Type, f.Source.Schema.Fields[field].Type, paths)
}

// AllRows returns every row of f.
func (f *File) AllRows() rowset.Set { return rowset.Of(0, f.Rows) }

// Stores reports whether reading a field takes reading the file.
func (f *File) Stores(field int) bool { return f.origin(field).part >= 0 }

// Casts reports whether a field's stored values are cast when they are read, which can fail.
func (f *File) Casts(field int) bool { return f.origin(field).retyped }

// WrittenWith reports whether a boolean option was on in the schema that f was written under.
func (f *File) WrittenWith(option string) bool { return f.parts[0].schema.Options.Bool(option, false) }

// MayRetract reports whether f may hold retractions.
func (f *File) MayRetract() bool {
	return len(f.Source.Key) > 0 && (f.Retractions == nil || *f.Retractions > 0)
}

// Parts returns how many data files f consists of, and how many of them have been opened.
func (f *File) Parts() (all, opened int64) {
	for i := range f.parts {
		if f.parts[i].opened.Load() {
			opened++
		}
	}
	if f.merged != nil {
		return int64(len(f.merged.files)), opened * int64(len(f.merged.files))
	}
	return int64(len(f.parts)), opened
}

// Stats returns what the manifest says of a field, dead rows included.
func (f *File) Stats(field int) predicate.Stats {
	stats, _ := f.CountedStats(field)
	return stats
}

// CountedStats is [File.Stats] with the number of NULLs, which is negative if unknown.
func (f *File) CountedStats(field int) (stats predicate.Stats, nulls int64) {
	switch {
	case field == Kind && !f.MayRetract():
		return predicate.Exactly(insert), 0 // Any add stands for all.
	case field == Kind && f.Retractions != nil && *f.Retractions == f.Rows:
		return predicate.Exactly(remove), 0
	case field < 0:
		return predicate.Stats{NoNulls: true}, 0
	}
	from := f.origin(field)
	switch {
	case from.part < 0 && from.constant.IsNull():
		return predicate.Exactly(from.constant), f.Rows
	case from.part < 0:
		return predicate.Exactly(from.constant), 0
	case f.merged != nil:
		return f.merged.stats(field), -1
	case isTracking(from.stored):
		c, _ := f.implication(field, from)
		return c.stats(rowset.Range{To: f.Rows}), -1
	case from.retyped, from.stored.Type.IsNested(), from.stored.Type.IsVariant():
		return stats, -1
	}
	recorded, position := f.recorded(field, from)
	if position < 0 {
		return stats, -1
	}
	if nulls = -1; position < len(recorded.NullCounts) {
		nulls = recorded.NullCounts[position]
	}
	return f.trustedStats(from, recorded.Column(position, from.stored.Type, f.Rows), nulls)
}

// recorded returns the statistics that cover a stored field, and its position in them.
func (f *File) recorded(field int, from origin) (*snapshot.Stats, int) {
	p := &f.parts[from.part]
	meta := &p.entry.File
	switch key := slices.Index(f.Source.Key, field); {
	case key >= 0:
		return &meta.KeyStats, key
	case meta.ValueStatsColumns != nil:
		return &meta.ValueStats, slices.Index(*meta.ValueStatsColumns, from.stored.Name)
	case meta.WriteColumns != nil && slices.ContainsFunc(*meta.WriteColumns, func(name string) bool { return strings.Contains(name, ".") }):
		return nil, -1 // The list has members, and the statistics have columns.
	case meta.WriteColumns != nil:
		return &meta.ValueStats, slices.Index(*meta.WriteColumns, from.stored.Name)
	case p.schema.Options.Bool("data-evolution.write-cols-optimization.enabled", false):
		return nil, -1 // Columns kept in other files may have been left out.
	default:
		return &meta.ValueStats, p.schema.positions[field]
	}
}

// Entry returns the manifest's entry of f, or of its oldest part.
func (f *File) Entry() *snapshot.Entry { return f.parts[len(f.parts)-1].entry }
