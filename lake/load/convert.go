package load

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/tarnlake/tarn/internal/output"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// spelling is how a file writes the values of a column.
type spelling struct {
	mark    byte // Of decimals; 0 if unknown.
	order   DateOrder
	settled bool // There has been a survey.
	wary    bool // 1.234 may well be a thousand.
	// strictYears refuses years of two digits, since the order was found and not given.
	strictYears bool

	json        bool
	keepsEmpty  bool // An empty field is an empty string.
	emptyQuotes bool // "" is NULL.
	guarded     bool
}

var errNeedsSurvey = errors.New("cannot be read without a look at the other rows")

// converter turns cells into the values of a column. It fails rather than round.
type converter struct {
	*loader
	spelling
	to      types.Type
	zone    types.Zone
	out     vector.Vector
	number  number
	members *members
	spelled []byte
}

func (l *loader) zone() *time.Location { return cmp.Or(l.Reading.Zone, time.Local) }

func hasGuard(text []byte) bool {
	return len(text) > 1 && text[0] == '\'' && output.NeedsGuard(text[1:])
}

// convert returns a column of b, valid until the next call, or notes its first bad value.
func (c *converter) convert(b *block, column int, first *firstFault) *vector.Vector {
	if c.to.IsNested() {
		return c.nested(b, column, first)
	}
	width := vector.WidthOf(c.to)
	if width < vector.Int64 {
		width = vector.Int64
	}
	c.out.Reset(width, b.rows())
	if c.to.IsString() {
		c.strings(b, column)
		return &c.out
	}
	clear(c.out.Data())
	for row := 0; row < b.rows(); row++ {
		if row = c.common(b, column, row); row == b.rows() {
			break
		}
		if err := c.any(b, column, row); err != nil {
			first.note(row, b.sight(row, column).fault("%w", err))
			break
		}
	}
	return &c.out
}

func (c *converter) strings(b *block, column int) {
	spans, stride := vector.Values[vector.Span](&c.out), len(b.names)
	c.out.Heap = b.text
	for row := range spans {
		field := b.cells[row*stride+column]
		span := field.span()
		if span.Len() == 0 {
			if field == 0 || field.kind() == bareCell && !c.keepsEmpty || c.emptyQuotes {
				c.out.OwnNulls()[row] = true
			}
		} else if b.text[span.Offset()] == '\'' && c.guarded && hasGuard(span.In(b.text)) {
			span = vector.NewSpan(span.Offset()+1, span.Len()-1)
		}
		spans[row] = span
	}
}

// common converts rows from one on while they have the plainest spelling, and returns the first that has not.
func (c *converter) common(b *block, column, row int) int {
	if c.out.Width != vector.Int64 {
		return row
	}
	values, stride := vector.Values[int64](&c.out), len(b.names)
	switch {
	case c.to.Kind == types.Date:
		for ; row < len(values); row++ {
			date, ok := isoDate(b.cells[row*stride+column].span().In(b.text))
			if !ok {
				break
			}
			values[row] = date.Seconds / types.SecondsPerDay
		}
	case c.to.IsNumber() && (!c.json || c.mark != ','):
		mark, wary, mostWhole := cmp.Or(c.mark, '.'), c.wary && c.mark == 0, c.to.Precision-c.to.Scale
		if c.to.IsInteger() {
			mostWhole = [...]int{2, 4, 9, shortDigits}[c.to.Kind-types.TinyInt]
		}
		for ; row < len(values); row++ {
			n, whole, scale, ok := shortNumber(b.cells[row*stride+column].span().In(b.text), mark)
			if !ok || whole > mostWhole || scale > c.to.Scale || wary && mayBeThousands(n, whole, scale) {
				break
			}
			values[row] = n * types.Pow10(c.to.Scale-scale)
		}
	}
	return row
}

func (c *converter) any(b *block, column, row int) (err error) {
	text, kind := b.value(row, column), b.cell(row, column).kind()
	var n types.Int128
	switch {
	case len(text) == 0 && (kind != stringCell || !c.to.IsBinary()):
		c.out.OwnNulls()[row] = true
		return nil
	case c.to.IsBinary():
		return c.binary(text, row)
	case c.to.IsFloat():
		vector.Values[float64](&c.out)[row], err = c.float(text, kind)
		return err
	case c.to.IsNumber():
		n, err = c.exact(text, kind)
	case c.to.Kind == types.Boolean:
		value, ok := types.ParseBoolean(text)
		if n = types.Wide(int64(vector.Bit(value))); !ok {
			err = c.mismatch(text, "true or false")
		}
	default:
		n, err = c.moment(text)
	}
	if c.out.Width == vector.Int128 {
		vector.Values[types.Int128](&c.out)[row] = n
	} else if err == nil {
		vector.Values[int64](&c.out)[row] = int64(n.Lo)
	}
	return err
}

func (c *converter) mismatch(text []byte, expected string) error {
	if len(text) <= len("#VALUE!") && !bytes.ContainsAny(text, "123456789") {
		return fmt.Errorf("is not %s; if it means NULL, name it with --null", expected)
	}
	return fmt.Errorf("is not %s", expected)
}

func (c *converter) binary(text []byte, row int) (err error) {
	heap := c.out.Heap
	if c.json {
		if heap, err = base64.StdEncoding.AppendDecode(heap, text); err != nil {
			return errors.New("is not binary in Base64")
		}
	} else {
		digits, ok := bytes.CutPrefix(text, []byte("0x"))
		if !ok {
			digits, ok = bytes.CutPrefix(text, []byte(`\x`))
		}
		if heap, err = hex.AppendDecode(heap, digits); err != nil || !ok {
			return errors.New("is not binary such as 0x00ff")
		}
	}
	c.out.CommitBytes(row, heap)
	return nil
}

// parseNumber leaves the number in c.number.
func (c *converter) parseNumber(text []byte, kind cell) error {
	mark := cmp.Or(c.mark, '.')
	if kind == literalCell {
		mark = '.'
	} else if c.mark == 0 && (c.wary || bytes.IndexByte(text, ',') >= 0) && c.dependsOnMark(text) {
		if !c.settled {
			return errNeedsSurvey
		}
		return errDecimalMark
	}
	switch other := '.' + ',' - mark; {
	case c.number.parse(text, mark):
		return nil
	case isNonFinite(text):
		return fmt.Errorf("is not a number that %s holds; if it means NULL, name it with --null", c.to)
	case !c.number.parse(text, other):
		return c.mismatch(text, "a number")
	case c.mark == 0 && !c.settled:
		return errNeedsSurvey
	default:
		return fmt.Errorf("is not a number with the decimal mark %q, which --decimal or the other rows have", string(mark))
	}
}

// dependsOnMark reports whether text is a number with a decimal comma, and has a mark of either kind.
func (c *converter) dependsOnMark(text []byte) bool {
	return bytes.ContainsAny(text, ".,") && c.number.parse(text, ',')
}

func (c *converter) exact(text []byte, kind cell) (types.Int128, error) {
	if err := c.parseNumber(text, kind); err != nil {
		return types.Int128{}, err
	}
	n, fits := c.number.Unscaled(c.to.Scale, types.TowardZero)
	switch {
	case !fits || !c.to.Holds(n):
		return n, fmt.Errorf("is out of range for %s", c.to)
	case c.number.neededScale() > c.to.Scale:
		return n, fmt.Errorf("has more decimal places than %s keeps", c.to)
	default:
		return n, nil
	}
}

func (c *converter) float(text []byte, kind cell) (float64, error) {
	n, whole, scale, ok := shortNumber(text, '.')
	if ok && n != 0 && whole+scale <= doubleDigits && c.to.Kind == types.Double && c.mark != ',' && (!c.wary || scale != 3) {
		return float64(n) / math.Pow10(scale), nil // Both are exact, so this rounds once.
	}
	if !isNonFinite(text) {
		if err := c.parseNumber(text, kind); err != nil {
			return 0, err
		}
		text = c.number.plain
	}
	f, ok := types.ParseFloat(text, c.to)
	if !ok {
		return 0, fmt.Errorf("is out of range for %s", c.to)
	}
	return f, nil
}
