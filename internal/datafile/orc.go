package datafile

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/format/orc"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
)

// Java does not always read from ORC what it wrote, and Tarn reads what Java does. A CHAR loses its trailing spaces.
// A zoned timestamp, in the legacy form, moves by the difference between the writer's zone and the reader's.
// Manifests and indexes describe the values as they were written.

const legacyInstantsOption = "orc.timestamp-ltz.legacy.type"

func (p *part) isORC() bool { return strings.HasSuffix(p.entry.File.Name, ".orc") }

func (s *Source) legacyInstants() bool { return s.Schema.Options.Bool(legacyInstantsOption, true) }

func isZoned(t types.Type) bool { return t.Kind == types.TimestampLTZ }

// mayReadAsNull reports whether a field may hold a sum that has overflowed its precision, which Avro loses.
func (f *File) mayReadAsNull(from origin) bool {
	p := &f.parts[from.part]
	return from.stored.Type.Kind == types.Decimal && strings.HasSuffix(p.entry.File.Name, ".avro") && p.schema.Options["merge-engine"] != ""
}

// readsAsWritten reports whether the stored values of a scalar field come back as they were written.
func (f *File) readsAsWritten(from origin) bool {
	t := from.stored.Type
	if f.mayReadAsNull(from) {
		return false
	}
	return !f.parts[from.part].isORC() || t.Kind != types.Char && (!isZoned(t) || !f.Source.legacyInstants())
}

// orcBoundsHold reports whether bounds that a manifest took from an ORC footer are right. A group of rows that starts
// with NaN is missing from them, and early dates have been through another calendar.
func orcBoundsHold(t types.Type, stats predicate.Stats) bool {
	if t.Kind == types.Date || t.IsTimestamp() {
		return !stats.Min.IsNull() && types.MomentOf(stats.Min.Int, t).Seconds > types.Midnight(1900, 1, 2).Seconds
	}
	return !t.IsFloat()
}

// trustedStats drops what the manifest says of a field if it need not hold.
func (f *File) trustedStats(from origin, stats predicate.Stats, nulls int64) (predicate.Stats, int64) {
	switch {
	case f.mayReadAsNull(from):
		return predicate.Stats{}, -1
	case !f.parts[from.part].isORC():
	case stats.AllNull: // Without a row index Java counts no values, and so takes every column for NULL.
		return predicate.Stats{}, -1
	case !f.readsAsWritten(from), !orcBoundsHold(from.stored.Type, stats):
		stats.Min, stats.Max = types.Value{}, types.Value{}
	}
	return stats, nulls
}

// trimKeys makes the keys at the ends of an ORC file what its rows give.
func (f *File) trimKeys() {
	for i, t := range f.Source.keyTypes {
		if t.Kind == types.Char && f.parts[0].isORC() {
			f.First[i].Str, f.Last[i].Str = strings.TrimRight(f.First[i].Str, " "), strings.TrimRight(f.Last[i].Str, " ")
		}
	}
}

func (f *File) openORC(ctx context.Context, part int, file *storage.File) (format.File, error) {
	s := f.Source
	source, err := format.NewSource(ctx, file, format.FooterGuess(file))
	if err != nil {
		return nil, err
	}
	options := orc.Options{Rows: f.parts[part].entry.File.Rows}
	if s.legacyInstants() {
		options.LegacyZone = time.Local
	}
	opened, err := orc.Open(ctx, source, options)
	if err != nil {
		return nil, err
	}
	if s.legacyInstants() && (s.Rewriting || slices.ContainsFunc(s.keyTypes, isZoned)) {
		if err := f.checkZone(ctx, part, opened); err != nil {
			opened.Close()
			return nil, err
		}
	}
	return opened, nil
}

// checkZone refuses a file whose zoned timestamps can be seen to move when they are read here. Rewriting it would
// move them for every reader, and moved keys would not be merged.
func (f *File) checkZone(ctx context.Context, part int, file *orc.File) error {
	for field := range f.Source.Schema.Fields {
		from := f.origin(field)
		if _, zoned := from.stored.Type.Find(isZoned); from.part != part || !zoned {
			continue
		}
		zone, err := file.WriterZone(ctx)
		moved := zone != nil && !sameOffsets(zone, time.Local)
		if err == nil && zone == nil && isZoned(from.stored.Type) {
			moved, err = f.boundsMoved(ctx, field, from, file)
		}
		if err != nil {
			return err
		}
		if moved {
			name := "the writer's"
			if zone != nil {
				name = zone.String()
			}
			return fault.Unsupportedf("%s was written in another time zone, on which its column %q depends (%s); set TZ to that zone (%s)",
				f.parts[part].entry.File.Name, from.stored.Name, legacyInstantsOption, name)
		}
	}
	return nil
}

func sameOffsets(a, b *time.Location) bool {
	for month := range 12 {
		at := time.Now().AddDate(0, -month, 0)
		_, inA := at.In(a).Zone()
		if _, inB := at.In(b).Zone(); inA != inB {
			return false
		}
	}
	return true
}

// boundsMoved reports whether a column, as it is read, misses a bound that the manifest has from the writer.
func (f *File) boundsMoved(ctx context.Context, field int, from origin, file *orc.File) (bool, error) {
	recorded, position := f.recorded(field, from)
	if position < 0 {
		return false, nil
	}
	written := recorded.Column(position, from.stored.Type, f.Rows)
	column, err := file.Column(from.stored.Name, from.stored.Type)
	if err != nil || !orcBoundsHold(from.stored.Type, written) || written.Max.IsNull() {
		return false, err
	}
	defer column.Close()
	for _, bound := range [...]types.Value{written.Min, written.Max} {
		rows, err := judge(ctx, column.RowGroups, f.AllRows(), predicate.OneOf(bound), predicate.Some)
		if err != nil || len(rows) == 0 {
			return true, err
		}
	}
	return false, nil
}
