package predicate

import (
	"math"

	"github.com/tarnlake/tarn/internal/types"
)

// Stats bounds the values of one column in some rows. The zero Stats knows nothing.
type Stats struct {
	Min, Max types.Value // Both included; NULL if unknown.
	NoNulls  bool
	AllNull  bool
	MaybeNaN bool // NaN may occur although it lies above Max.
}

// Exactly describes rows that all hold v.
func Exactly(v types.Value) Stats {
	return Stats{Min: v, Max: v, NoNulls: !v.IsNull(), AllNull: v.IsNull()}
}

// Recorded returns what can be trusted of the statistics that a writer recorded. nulls is negative if unknown.
func Recorded(low, high types.Value, nulls, rows int64) Stats {
	stats := Stats{Min: low, Max: high, NoNulls: nulls == 0, AllNull: nulls >= 0 && nulls == rows}
	// Writers leave NaN out of their bounds, or let it spoil them.
	if stats.MaybeNaN = low.Class == types.FloatClass || high.Class == types.FloatClass; stats.MaybeNaN {
		if math.IsNaN(low.Float()) || math.IsNaN(high.Float()) {
			stats.Min, stats.Max = types.Value{}, types.Value{}
		}
	}
	return stats
}

// Verdict says how many of some rows a predicate accepts.
type Verdict uint8

// The verdicts. Some also stands for not knowing.
const (
	None Verdict = iota
	Some
	All
)

// Test judges rows by their statistics.
func (d Domain) Test(stats Stats) Verdict {
	nulls := None
	if d.Null {
		nulls = All
	}
	if stats.AllNull {
		return nulls
	}
	first, last := 0, len(d.Edges)
	if !stats.Min.IsNull() {
		first = d.edgesUpTo(stats.Min)
	}
	if !stats.Max.IsNull() {
		last = d.edgesUpTo(stats.Max)
	}
	values := None
	if d.insideAfter(first) {
		values = All
	}
	nanDiffers := stats.MaybeNaN && d.insideAfter(len(d.Edges)) != d.insideAfter(first)
	if first != last || nanDiffers || !stats.NoNulls && values != nulls {
		return Some
	}
	return values
}

// Test judges rows by the statistics of their columns.
func (p Predicate) Test(statsOf func(column int) Stats) Verdict {
	if p.Op == InOp {
		return p.Domain.Test(statsOf(p.Column))
	}
	verdict, decisive := All, None
	if p.Op == OrOp {
		verdict, decisive = None, All
	}
	for _, child := range p.Children {
		switch child.Test(statsOf) {
		case decisive:
			return decisive
		case Some:
			verdict = Some
		}
	}
	return verdict
}

// Simplify drops the parts of p that the statistics already decide.
func (p Predicate) Simplify(statsOf func(column int) Stats) Predicate {
	return p.Map(func(column int, domain Domain) Predicate {
		switch domain.Test(statsOf(column)) {
		case None:
			return False()
		case All:
			return True()
		default:
			return In(column, domain)
		}
	})
}

// Join describes the rows of both.
func (s Stats) Join(t Stats) Stats {
	joined := Stats{NoNulls: s.NoNulls && t.NoNulls, AllNull: s.AllNull && t.AllNull, MaybeNaN: s.MaybeNaN || t.MaybeNaN}
	if s.AllNull {
		s = t
	} else if t.AllNull {
		t = s
	}
	if joined.Min = s.Min; types.Compare(t.Min, s.Min) < 0 {
		joined.Min = t.Min
	}
	if joined.Max = s.Max; t.Max.IsNull() || !s.Max.IsNull() && types.Compare(t.Max, s.Max) > 0 {
		joined.Max = t.Max
	}
	return joined
}
