package load

import (
	"bytes"
	"cmp"

	"github.com/tarnlake/tarn/internal/types"
)

// decimalMarks and dateOrders are the readings that a column's values vote on.
var (
	decimalMarks = [2]byte{'.', ','}
	dateOrders   = [2]DateOrder{DMY, MDY}
)

// vote counts the values that make sense under each of two readings.
type vote struct {
	fit   [2]int64
	doubt sighting // A value that the readings disagree on.
}

func (v *vote) merge(other vote) {
	v.fit[0], v.fit[1], v.doubt = v.fit[0]+other.fit[0], v.fit[1]+other.fit[1], v.doubt.or(other.doubt)
}

func (v *vote) winner() (reading int, decided bool) {
	if v.fit[1] > v.fit[0] {
		return 1, true
	}
	return 0, v.fit[0] > v.fit[1] || v.doubt.line == 0
}

// profile is what a survey learns about a column of one file.
type profile struct {
	name  string
	first [2]int64 // Its line and position, which order the keys of JSON.
	fixed *types.Type

	shape
	digits      [2]digits // By decimal mark.
	mark, order vote
	numeric     int64 // The values that voted on the mark.
	unordered   int64 // And on the order.
	comma       sighting
	shortYear   sighting
}

func newProfile(name string, line int64, position int, typeOf func(string) (types.Type, bool)) *profile {
	p := &profile{name: name, first: [2]int64{line, int64(position)}}
	if t, ok := typeOf(name); ok {
		p.fixed = &t
	}
	return p
}

func (p *profile) merge(other *profile) {
	if cmp.Or(cmp.Compare(other.first[0], p.first[0]), cmp.Compare(other.first[1], p.first[1])) < 0 {
		p.first = other.first
	}
	p.shape.merge(other.shape)
	p.digits[0].merge(other.digits[0])
	p.digits[1].merge(other.digits[1])
	p.mark.merge(other.mark)
	p.order.merge(other.order)
	p.numeric, p.unordered = p.numeric+other.numeric, p.unordered+other.unordered
	p.comma, p.shortYear = p.comma.or(other.comma), p.shortYear.or(other.shortYear)
}

// observe looks at a column of a block.
func (p *profile) observe(b *block, column int, s spelling) {
	const enoughTexts = 32
	if p.fixed != nil && p.fixed.Class() >= types.BytesClass {
		return
	}
	var n number
	for row := 0; row < b.rows() && (p.texts < enoughTexts || p.fixed != nil); row++ {
		if row = p.observeCommon(b, column, row, s); row == b.rows() {
			break
		}
		text, kind := b.value(row, column), b.cell(row, column).kind()
		switch {
		case len(text) == 0:
		case isNonFinite(text):
			p.nonFinite++
		case kind != stringCell && (bytes.EqualFold(text, []byte("true")) || bytes.EqualFold(text, []byte("false"))):
			p.booleans++
		case (kind != stringCell || p.fixed != nil) && p.observeNumber(b, column, row, &n):
		case p.observeMoment(b, column, row, s.order):
		default:
			if p.texts++; p.text.line == 0 {
				p.text = b.sight(row, column)
			}
		}
	}
}

// observeCommon looks at rows from one on while they are plain numbers or dates, and returns the first that is not.
func (p *profile) observeCommon(b *block, column, row int, s spelling) int {
	stride, start := len(b.names), row
	for ; row < b.rows(); row++ {
		if _, ok := isoDate(b.cells[row*stride+column].span().In(b.text)); !ok {
			break
		}
	}
	if p.dates += int64(row - start); row > start {
		return row
	}
	var mostWhole, mostScale, fractions int
	leastScale := shortDigits
	for ; row < b.rows(); row++ {
		c := b.cells[row*stride+column]
		text := c.span().In(b.text)
		n, whole, scale, ok := shortNumber(text, '.')
		if !ok || c.kind() == stringCell || whole > 1 && text[len(text)-whole-scale-min(scale, 1)] == '0' ||
			whole+scale > doubleDigits || mayBeThousands(n, whole, scale) && p.mark.doubt.line == 0 && !s.json {
			break
		}
		mostWhole, mostScale, leastScale = max(mostWhole, whole), max(mostScale, scale), min(leastScale, scale)
		if scale > 0 && (s.json || !mayBeThousands(n, whole, scale)) {
			fractions++
		} else if scale > 0 {
			p.digits[1].whole = max(p.digits[1].whole, whole+scale)
		}
	}
	if count := int64(row - start); count > 0 {
		p.numeric += count
		p.mark.merge(vote{fit: [2]int64{count, count - int64(fractions)}})
		p.digits[0].merge(digits{whole: mostWhole, scale: mostScale, scales: 1<<mostScale | 1<<leastScale, pointed: mostScale > 0})
		p.digits[1].merge(digits{whole: mostWhole, scales: 1})
	}
	return row
}

func (p *profile) observeNumber(b *block, column, row int, n *number) bool {
	text := b.value(row, column)
	var fit [2]int64
	for i, mark := range decimalMarks {
		if n.parse(text, mark) {
			fit[i] = 1
			p.digits[i].observe(n)
		}
		if b.cell(row, column).kind() == literalCell {
			break
		}
	}
	if fit[0]+fit[1] == 0 {
		return false
	}
	p.numeric++
	p.mark.merge(vote{fit: fit})
	if p.comma.line == 0 && bytes.IndexByte(text, ',') >= 0 {
		p.comma = b.sight(row, column)
	}
	if p.mark.doubt.line == 0 && fit[0]+fit[1] == 2 && bytes.ContainsAny(text, ".,") {
		p.mark.doubt = b.sight(row, column)
	}
	return true
}

func (p *profile) observeMoment(b *block, column, row int, order DateOrder) bool {
	text := b.value(row, column)
	w, ok := parseWritten(text)
	if !ok {
		d, ok := parseClock(text)
		// 12:30 may be a score or a duration.
		if ok = ok && !d.HasOffset && d.Digits <= 3 && bytes.Count(text, []byte{':'}) == 2; ok {
			p.times, p.fraction = p.times+1, max(p.fraction, d.Digits)
		}
		return ok
	}
	if _, ok := w.in(order); !ok && (order != "" || !p.voteOnOrder(w, b, column, row)) || w.Digits > maxFractionDigits {
		return false
	}
	p.dates, p.fraction, p.hasClock = p.dates+1, max(p.fraction, w.Digits), p.hasClock || w.HasClock
	if w.HasOffset {
		p.zoned++
	}
	return true
}

func (p *profile) voteOnOrder(w written, b *block, column, row int) bool {
	if w.shortYear {
		// 1.2.10 and 12-34-56 are more often codes.
		isDate := w.slashed && w.needsOrder()
		if isDate && p.shortYear.line == 0 {
			p.shortYear = b.sight(row, column)
		}
		return isDate
	}
	var fit [2]int64
	for i, order := range dateOrders {
		if _, ok := w.in(order); ok {
			fit[i] = 1
		}
	}
	if fit[0]+fit[1] == 0 {
		return false
	}
	p.unordered++
	p.order.merge(vote{fit: fit})
	if p.order.doubt.line == 0 && fit[0]+fit[1] == 2 && w.parts[0] != w.parts[1] {
		p.order.doubt = b.sight(row, column)
	}
	return true
}
