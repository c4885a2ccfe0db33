package load

import (
	"math/bits"

	"github.com/tarnlake/tarn/internal/types"
)

// digits is what a type must hold of some numbers.
type digits struct {
	whole, scale int
	scales       uint64 // A bit for some of the scales that occur.
	pointed      bool
	bareExponent bool // As in 12E3, which is a code unless others have a point.
	code         bool // A number would lose something, such as a leading zero.
	loose        bool
	beyondBigInt bool
	beyondDouble bool
}

func (d *digits) observe(n *number) {
	from, to := n.significant()
	scale := max(0, len(n.Fraction)-n.Exponent)
	next := digits{
		scale: scale, scales: 1 << min(scale, 63), pointed: n.HasPoint || n.HasExponent && scale > 0, loose: n.loose,
		bareExponent: n.HasExponent && !n.HasPoint,
		code:         n.currency || len(n.Whole) > 1 && n.Whole[0] == '0' || n.plus && !n.HasPoint,
		beyondDouble: !d.beyondDouble && !n.survivesDouble(),
	}
	if to > 0 {
		next.whole = max(0, len(n.Whole)+n.Exponent-from)
	}
	if next.whole > shortDigits {
		value, fits := n.Unscaled(0, types.TowardZero)
		next.beyondBigInt = !fits || !value.IsInt64()
	}
	d.merge(next)
}

func (d *digits) merge(o digits) {
	*d = digits{
		max(d.whole, o.whole), max(d.scale, o.scale), d.scales | o.scales, d.pointed || o.pointed, d.bareExponent || o.bareExponent,
		d.code || o.code, d.loose || o.loose, d.beyondBigInt || o.beyondBigInt, d.beyondDouble || o.beyondDouble,
	}
}

// numberType returns a type that loses none of the numbers, with room for larger ones.
func (d digits) numberType(nonFinite bool) types.Type {
	const headroom, floatScale = 3, 10
	// Many decimal places, and not always as many, are the mark of printed floats.
	printedFloats := d.scale >= floatScale && bits.OnesCount64(d.scales) > 1
	switch {
	case d.code, !d.pointed && (d.loose || d.bareExponent || d.beyondBigInt):
		return types.Of(types.Varchar)
	case !d.beyondDouble && (nonFinite || printedFloats || d.whole+d.scale > types.MaxPrecision):
		return types.Of(types.Double)
	case nonFinite || d.whole+d.scale > types.MaxPrecision:
		return types.Of(types.Varchar)
	case d.scale == 0 && !d.beyondBigInt:
		return types.Of(types.BigInt)
	case d.whole+d.scale+headroom <= shortDigits:
		return types.DecimalOf(shortDigits, d.scale)
	default:
		return types.DecimalOf(types.MaxPrecision, d.scale)
	}
}

// shape counts a column's values by kind.
type shape struct {
	texts, booleans, numbers, nonFinite, dates, zoned, times int64

	number   digits
	hasClock bool
	fraction int
	text     sighting // The first value that is only text.
}

func (s *shape) merge(o shape) {
	s.texts, s.booleans = s.texts+o.texts, s.booleans+o.booleans
	s.numbers, s.nonFinite = s.numbers+o.numbers, s.nonFinite+o.nonFinite
	s.dates, s.zoned, s.times = s.dates+o.dates, s.zoned+o.zoned, s.times+o.times
	s.number.merge(o.number)
	s.hasClock, s.fraction, s.text = s.hasClock || o.hasClock, max(s.fraction, o.fraction), s.text.or(o.text)
}

func (s *shape) typed() int64 { return s.booleans + s.numbers + s.nonFinite + s.dates + s.times }

// judge returns a type that loses none of the values.
func (s *shape) judge() types.Type {
	precision := (s.fraction + 2) / 3 * 3
	switch all := s.typed(); {
	case all == 0 || s.texts > 0:
	case all == s.booleans:
		return types.Of(types.Boolean)
	case all == s.numbers+s.nonFinite && s.numbers > 0:
		return s.number.numberType(s.nonFinite > 0)
	case all == s.times:
		return types.Type{Kind: types.Time, Precision: precision}
	case all == s.zoned:
		return types.Type{Kind: types.TimestampLTZ, Precision: precision}
	case all == s.dates && s.zoned == 0 && s.hasClock:
		return types.TimestampOf(precision)
	case all == s.dates && s.zoned == 0:
		return types.Of(types.Date)
	}
	return types.Of(types.Varchar)
}
