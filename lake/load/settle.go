package load

import (
	"errors"
	"maps"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
)

// finding is a column of one file: its values' shape, or the type that the file states.
type finding struct {
	name   string
	shape  shape
	stated *types.Type
}

var errDecimalMark = errors.New("could be thousands or a fraction; name the decimal mark with --decimal point or --decimal comma")

// findings settles each column's spelling by the votes of its values.
func (f *textFile) findings() ([]finding, error) {
	profiles := slices.SortedFunc(maps.Values(f.profiles), func(a, b *profile) int { return slices.Compare(a.first[:], b.first[:]) })
	var shown [2]bool // The marks that some column cannot do without.
	for _, p := range profiles {
		if reading, _ := p.mark.winner(); p.mark.fit[0] != p.mark.fit[1] && p.isNumeric() && p.digits[reading].pointed {
			shown[reading] = true
		}
	}
	found, spellings := make([]finding, len(profiles)), map[string]spelling{}
	for i, p := range profiles {
		s := f.spelling(p.name)
		if err := errors.Join(f.settleMark(p, &s, shown), p.settleOrder(&s)); err != nil {
			return nil, err
		}
		s.settled = true
		found[i], spellings[p.name] = finding{name: p.name, shape: p.shape}, s
	}
	f.spellings = spellings
	return found, nil
}

func (p *profile) isNumeric() bool {
	if p.fixed != nil {
		return p.fixed.IsNumber()
	}
	return p.texts+p.booleans+p.dates+p.times == 0
}

func (f *textFile) settleMark(p *profile, s *spelling, shown [2]bool) error {
	reading, decided := p.mark.winner()
	switch {
	case s.mark != 0:
		reading = slices.Index(decimalMarks[:], s.mark)
		p.digits[1].loose = false // Points between thousands are to be expected.
	case decided || !p.isNumeric() || p.fixed == nil && p.digits[0].code:
	case p.comma.line != 0 || shown[1] || s.wary && !shown[0]:
		return p.mark.doubt.fault("%w", errDecimalMark)
	}
	if s.mark == 0 && reading == 1 && p.fixed == nil && p.comma.line != 0 && f.marks.delimiter == ',' && p.isNumeric() {
		// Among commas, 1,2 is as often a list.
		p.texts++
		f.notify("%s was kept as text; --decimal comma reads it as a number", p.comma)
	}
	s.mark, p.number, p.numbers = decimalMarks[reading], p.digits[reading], p.mark.fit[reading]
	p.texts += p.numeric - p.numbers
	return nil
}

func (p *profile) settleOrder(s *spelling) error {
	temporal := p.dates == p.typed() && p.texts == 0
	if p.fixed != nil {
		temporal = p.fixed.Kind == types.Date || p.fixed.IsTimestamp()
	}
	reading, decided := p.order.winner()
	switch {
	case !temporal || s.order != "":
	case p.shortYear.line != 0:
		return p.shortYear.fault("%w", errShortYear)
	case p.order.fit[reading] < p.unordered && p.fixed == nil:
		p.texts++
	case !decided:
		return p.order.doubt.fault("%w", errDateOrder)
	case p.unordered > 0:
		s.order, s.strictYears = dateOrders[reading], true
	}
	return nil
}
