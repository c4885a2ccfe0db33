package output

import (
	"encoding/base64"
	"encoding/hex"
	"math"
	"strconv"
	"time"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// style is how a text format spells values.
type style struct {
	format    Format
	null      string
	zone      *time.Location
	delimited *delimitedWriter // Spells the strings of CSV and TSV.
}

// spelling is the way that all values of a vector become text.
type spelling uint8

const (
	asString spelling = iota
	asBinary
	asFloat
	asInteger
	asDecimal
	asDate
	asOther
)

// spellingOf takes the width of a vector whose integers have at least 64 bits.
func spellingOf(t types.Type, width vector.Width) spelling {
	switch {
	case width == vector.Bytes && t.IsString():
		return asString
	case width == vector.Bytes:
		return asBinary
	case width == vector.Float64:
		return asFloat
	case width == vector.Int64 && t.IsInteger():
		return asInteger
	case width == vector.Int64 && t.Kind == types.Decimal:
		return asDecimal
	case width == vector.Int64 && t.Kind == types.Date:
		return asDate
	default:
		return asOther
	}
}

// spell makes entry i+1 the text of row i, and leaves it empty where nulls says so.
func (c *cells) spell(v *vector.Vector, nulls []bool) {
	if v.Width != vector.List {
		v = v.As(max(v.Width, vector.Int64), &c.scratch)
	}
	text := append(append(c.text[:0], c.before...), c.style.null...)
	c.bounds = vector.Resize(c.bounds, v.Len+2)
	c.bounds[0], c.bounds[1] = 0, len(text)
	if c.typ.IsNested() {
		text = c.spellNested(v, nulls, text)
	} else {
		text = c.spellScalars(v, nulls, text)
	}
	c.text, c.ascii = text, c.style.format == Table && types.IsASCII(text)
}

func (c *cells) spellScalars(v *vector.Vector, nulls []bool, text []byte) []byte {
	way, words := spellingOf(c.typ, v.Width), vector.Cast[int64](v.Data())
	// JSON has literals only for booleans, integers and finite floats. Strings and floats see to their own quotes.
	quoted := c.style.format == JSON && way != asString && way != asFloat && c.typ.Kind != types.Boolean && !c.typ.IsInteger()
	before := append(append(make([]byte, 0, shortBytes), c.before...), `"`[:vector.Bit(quoted)]...)
	for row := range v.Len {
		if nulls == nil || !nulls[row] {
			switch text = appendShort(text, before); way {
			case asString:
				text = c.style.appendString(text, vector.Span(words[row]).In(v.Heap))
			case asBinary:
				text = c.style.appendBinary(text, vector.Span(words[row]).In(v.Heap))
			case asFloat:
				text = c.style.appendFloat(text, math.Float64frombits(uint64(words[row])), c.typ)
			case asInteger:
				text = strconv.AppendInt(text, words[row], 10)
			case asDecimal:
				text = types.AppendDecimal(text, types.Wide(words[row]), c.typ.Scale)
			case asDate:
				text = types.AppendDate(text, words[row])
			default:
				text = types.AppendText(text, types.WideValue(v.IntAt(row)), c.typ, c.style.zone)
			}
			if quoted {
				text = append(text, '"')
			}
		}
		c.bounds[row+2] = len(text)
	}
	return text
}

func (s *style) appendString(dst, text []byte) []byte {
	switch {
	case s.delimited != nil:
		return s.delimited.appendText(dst, text)
	case s.format == JSON:
		return appendJSONString(dst, text)
	default:
		return appendPrintable(dst, text)
	}
}

func (s *style) appendBinary(dst, value []byte) []byte {
	if s.format == JSON {
		return base64.StdEncoding.AppendEncode(dst, value)
	}
	return hex.AppendEncode(append(dst, "0x"...), value)
}

func (s *style) appendFloat(dst []byte, f float64, t types.Type) []byte {
	if (math.IsNaN(f) || math.IsInf(f, 0)) && s.format == JSON {
		return append(types.AppendFloat(append(dst, '"'), f, t), '"')
	}
	return types.AppendFloat(dst, f, t)
}
