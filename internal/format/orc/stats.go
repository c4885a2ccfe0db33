package orc

import (
	"bytes"
	"context"
	"math"
	"unicode/utf8"

	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/types"
)

// The fields of a column's statistics.
const (
	valueCount     = 1
	integerStats   = 2
	floatStats     = 3
	stringStats    = 4
	booleanStats   = 5
	decimalStats   = 6
	dateStats      = 7
	binaryStats    = 8
	timestampStats = 9
	hasNull        = 10
)

// The versions of Java's writer from which its bounds are right. Other writers start at the first.
const (
	soundBounds        = 6
	soundDecimalBounds = 7
)

func (c *column) RowGroups(ctx context.Context, rows rowset.Set, visit format.Visit) error {
	return c.file.eachStripe(rows, func(s *stripe, _ rowset.Set) error {
		stats, err := c.stripeStats(ctx, s)
		if err == nil {
			visit(s.rows, stats)
		}
		return err
	})
}

func (c *column) stripeStats(ctx context.Context, s *stripe) (predicate.Stats, error) {
	f := c.file
	all, err := f.stripeStats.Get(func() (all [][][]byte, _ error) {
		if len(f.stripes) == 1 {
			return append(all, f.stats), nil
		}
		var p parser
		message, err := f.readMessage(ctx, f.stripeStatsAt)
		for _, stripe := range p.repeated(message, 1) {
			all = append(all, p.repeated(stripe, 1))
		}
		if p.failed {
			return nil, f.Damaged("the statistics of its stripes are malformed")
		}
		return all, err
	})
	if len(all) != len(f.stripes) || len(all[s.number]) != len(f.types) {
		return predicate.Stats{}, err
	}
	return c.parseStats(all[s.number][c.id], s.rows.Len()), nil
}

// Pages gives each page the statistics of its group.
func (c *column) Pages(ctx context.Context, rows rowset.Set, visit format.Visit) error {
	return c.file.eachStripe(rows, func(s *stripe, rows rowset.Set) error {
		stats, err := c.stripes[s.number].stats.Get(func() ([]predicate.Stats, error) { return c.groupStats(ctx, s) })
		for span := rows.Span(); err == nil && span.From < span.To; {
			page := s.pageAround(span.From)
			if span.From = page.To; rows.Overlaps(page) {
				visit(page, stats[s.groupOf(page.From)])
			}
		}
		return err
	})
}

func (c *column) groupStats(ctx context.Context, s *stripe) ([]predicate.Stats, error) {
	if s.groups() == 1 {
		stats, err := c.stripeStats(ctx, s)
		return []predicate.Stats{stats}, err
	}
	index, err := c.index(ctx, s)
	if err != nil {
		return nil, err
	}
	stats := make([]predicate.Stats, len(index.stats))
	for g, message := range index.stats {
		stats[g] = c.parseStats(message, s.group(g).Len())
	}
	return stats, nil
}

func (c *column) parseStats(message []byte, rows int64) predicate.Stats {
	var p parser
	var low, high types.Value
	fields := p.record(message)
	nulls := rows - fields[valueCount].count()
	if !fields.has(valueCount) || nulls < 0 || (nulls > 0) != (fields[hasNull].n != 0) {
		return predicate.Stats{}
	}
	if c.file.writerVersion >= soundBounds && nulls < rows {
		low, high = c.bounds(&p, &fields)
	}
	if p.failed {
		return predicate.Stats{}
	}
	return predicate.Recorded(low, high, nulls, rows)
}

// bounds returns NULL for those that cannot be trusted. A CHAR has none, since they were taken with its padding.
func (c *column) bounds(p *parser, fields *record) (low, high types.Value) {
	switch c.stored.kind {
	case byteKind, shortKind, intKind, longKind:
		return integerBounds(p.record(fields[integerStats].data), 1)
	case dateKind:
		return integerBounds(p.record(fields[dateStats].data), 1)
	case timestampKind, instantKind:
		return c.timestampBounds(integerBounds(p.record(fields[timestampStats].data), 3))
	case booleanKind:
		if trues := p.counts(nil, fields[booleanStats].data, 1); len(trues) == 1 {
			return types.BoolValue(trues[0] == fields[valueCount].count()), types.BoolValue(trues[0] > 0)
		}
	case floatKind, doubleKind:
		// A group that starts with NaN is left out of its stripe's bounds. Only the sum shows it.
		if r := p.record(fields[floatStats].data); r.has(1) && r.has(2) && r.has(3) && !math.IsNaN(r[3].float()) {
			return types.FloatValue(r[1].float()), types.FloatValue(r[2].float())
		}
	case stringKind, varcharKind:
		r := p.record(fields[stringStats].data)
		return stringBound(r[1], r[4]), stringBound(r[2], r[5])
	case decimalKind:
		if r := p.record(fields[decimalStats].data); c.file.writer != javaWriter || c.file.writerVersion >= soundDecimalBounds {
			low, _ = types.ParseValue(string(r[1].data), c.want, nil)
			high, _ = types.ParseValue(string(r[2].data), c.want, nil)
		}
	}
	return low, high
}

// integerBounds reads the minimum in a field, and the maximum in the next.
func integerBounds(r record, number int) (low, high types.Value) {
	if r.has(number) && r.has(number+1) {
		return types.IntValue(r[number].signed()), types.IntValue(r[number+1].signed())
	}
	return low, high
}

// stringBound takes an exact bound, or else the cut one. Java replaces bytes that are not UTF-8, which spoils both.
func stringBound(exact, cut field) types.Value {
	if !exact.sized {
		exact = cut
	}
	if !exact.sized || bytes.ContainsRune(exact.data, utf8.RuneError) {
		return types.Value{}
	}
	return types.BytesValue(string(exact.data))
}

// timestampBounds widens bounds in milliseconds. Times in the last second of 1969 are read a second late.
func (c *column) timestampBounds(low, high types.Value) (types.Value, types.Value) {
	if low.IsNull() {
		return low, high
	}
	from, _ := types.FloorDiv(low.Int64(), 1000)
	to, _ := types.FloorDiv(high.Int64(), 1000)
	if c.stored.kind == instantKind {
		var zone javaZone
		zone.set(c.file.options.LegacyZone)
		first, last := zone.wall(from), zone.wall(to)
		// Clocks that are set back put times out of order, by a day at most.
		from = min(first, zone.wall(from+types.SecondsPerDay)-types.SecondsPerDay)
		to = max(last, zone.wall(to-types.SecondsPerDay)+types.SecondsPerDay)
	}
	return types.WideValue(types.Moment{Seconds: from}.As(c.want)), types.WideValue(types.Moment{Seconds: to + 2}.As(c.want))
}

// RowBytes returns what a row's strings take in a top-level column, on average.
func (f *File) RowBytes(name string) int64 {
	id, ok := f.types[0].member(name)
	if !ok || len(f.stats) != len(f.types) {
		return 0
	}
	return f.textBytes(int64(id)) / max(f.rows, 1)
}

func (f *File) textBytes(id int64) int64 {
	var p parser
	fields := p.record(f.stats[id])
	total := (p.record(fields[stringStats].data)[3].count() + p.record(fields[binaryStats].data)[1].count()) / 2 // Zigzag.
	for _, member := range f.types[id].members {
		total += f.textBytes(member)
	}
	return total
}
