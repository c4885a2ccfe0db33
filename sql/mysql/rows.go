package mysql

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	wire "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/tarnlake/tarn/internal/output"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/ddl"
)

// rowForm is text for COM_QUERY, and binary for prepared statements.
type rowForm bool

const (
	textRows   rowForm = false
	binaryRows rowForm = true

	nullCell = 0xfb
	// nullBitsSkipped lead the NULL bitmap of a binary row.
	nullBitsSkipped = 2
	lastYear        = 9999
)

// encoding is how all values of a column are sent.
type encoding uint8

const (
	asBytes   encoding = iota
	asJSON             // Nested values.
	asSpelled          // Scalars as in JSON, without the quotes.
	asWord             // The low bytes of an integer or a DOUBLE.
	asFloat
	asMoment
	asClock
)

// encoder makes the packets of rows on one worker.
type encoder struct {
	form    rowForm
	columns []column
	rows    []byte
	ends    []int
}

type column struct {
	types.Field
	zone     *time.Location
	encoding encoding
	size     int // Of a word.
	cut      int // The digits of a spelled fraction that MySQL has no room for.
	speller  *output.Speller

	values  *vector.Vector
	words   []int64
	scratch vector.Vector
}

func newEncoder(fields []types.Field, form rowForm, zone *time.Location) *encoder {
	e := &encoder{form: form, columns: make([]column, len(fields))}
	for i, field := range fields {
		c := &e.columns[i]
		if c.Field, c.zone = field, zone; field.Type.Kind == types.Boolean {
			c.Type.Kind = types.TinyInt
		}
		if c.choose(form); c.encoding == asJSON || c.encoding == asSpelled {
			c.speller = output.NewSpeller(c.Type, zone)
		}
	}
	return e
}

func (c *column) choose(form rowForm) {
	switch t := c.Type; {
	case t.IsNested():
		c.encoding = asJSON
	case t.Class() == types.BytesClass, t.Kind == types.Null:
		c.encoding = asBytes
	case form == textRows && t.IsTimestamp():
		c.encoding, c.cut = asSpelled, max(t.Precision-ddl.MySQLFractionDigits, 0)
	case form == textRows && t.Kind == types.Time:
		c.Type.Precision, c.encoding = min(t.Precision, ddl.MySQLFractionDigits), asSpelled
	case form == textRows, t.Kind == types.Decimal:
		c.encoding = asSpelled
	case t.IsInteger():
		c.encoding, c.size = asWord, t.IntegerBits()/8
	case t.Kind == types.Double:
		c.encoding, c.size = asWord, 8
	case t.Kind == types.Float:
		c.encoding = asFloat
	case t.Kind == types.Time:
		c.encoding = asClock
	default:
		c.encoding = asMoment
	}
}

func (c *column) load(v *vector.Vector) {
	switch c.values = v; c.encoding {
	case asJSON, asSpelled:
		c.speller.Load(v)
	case asWord, asFloat:
		c.values = v.As(max(v.Width, vector.Int64), &c.scratch)
		c.words = vector.Cast[int64](c.values.Data())
	}
}

// encode delivers a batch's rows, in parts of about the size of a write.
func (e *encoder) encode(batch *vector.Batch, deliver func(rows []byte, ends []int) error) (err error) {
	for i := range e.columns {
		e.columns[i].load(batch.Columns[i])
	}
	for row := 0; row < batch.Len && err == nil; {
		for e.rows, e.ends = e.rows[:0], e.ends[:0]; row < batch.Len && len(e.rows) < writeBytes; row++ {
			if e.rows, err = e.appendRow(e.rows, row); err != nil {
				return err
			}
			e.ends = append(e.ends, len(e.rows))
		}
		err = deliver(e.rows, e.ends)
	}
	return err
}

func (e *encoder) appendRow(data []byte, row int) (_ []byte, err error) {
	data = append(data, make([]byte, headerBytes)...)
	bitmap := len(data) + 1
	if e.form == binaryRows {
		data = append(data, make([]byte, 1+(len(e.columns)+nullBitsSkipped+7)/8)...)
	}
	for i := range e.columns {
		switch c := &e.columns[i]; {
		case c.values.IsNull(row) && e.form == textRows:
			data = append(data, nullCell)
		case c.values.IsNull(row):
			data[bitmap+(i+nullBitsSkipped)/8] |= 1 << ((i + nullBitsSkipped) % 8)
		case c.encoding == asSpelled:
			text := c.speller.At(row)
			if text[0] == '"' {
				text = text[1 : len(text)-1-c.cut]
			}
			data = appendCounted(data, text)
		case c.encoding == asBytes:
			data = appendCounted(data, c.values.BytesAt(row))
		case c.encoding == asWord:
			data = binary.LittleEndian.AppendUint64(data, uint64(c.words[row]))[:len(data)+c.size]
		case c.encoding == asJSON:
			data = appendCounted(data, c.speller.At(row))
		case c.encoding == asFloat:
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(math.Float64frombits(uint64(c.words[row])))))
		case c.encoding == asClock:
			const length, positive = 12, 0
			data = appendClock(append(data, length, positive, 0, 0, 0, 0), types.MomentOf(c.values.IntAt(row), c.Type).Truncate(c.Type.Precision))
		default:
			if data, err = c.appendMoment(data, row); err != nil {
				return nil, err
			}
		}
	}
	return data, nil
}

func appendCounted(data, value []byte) []byte {
	if len(value) < nullCell {
		return append(append(data, byte(len(value))), value...)
	}
	return append(wire.AppendLengthEncodedInteger(data, uint64(len(value))), value...)
}

func (c *column) appendMoment(data []byte, row int) ([]byte, error) {
	const dateBytes, timestampBytes = 4, 11
	moment := types.MomentOf(c.values.IntAt(row), c.Type)
	if c.Type.Kind == types.TimestampLTZ {
		_, offset := time.Unix(moment.Seconds, 0).In(c.zone).Zone()
		moment.Seconds += int64(offset)
	}
	year, month, day := moment.Date()
	switch {
	case year < 0 || year > lastYear:
		return nil, fmt.Errorf("column %q has the year %d, which MySQL's binary rows cannot hold; cast it to STRING", c.Name, year)
	case c.Type.Kind == types.Date:
		return append(data, dateBytes, byte(year), byte(year>>8), byte(month), byte(day)), nil
	default:
		return appendClock(append(data, timestampBytes, byte(year), byte(year>>8), byte(month), byte(day)), moment.Truncate(c.Type.Precision)), nil
	}
}

func appendClock(data []byte, moment types.Moment) []byte {
	seconds := moment.Clock()
	data = append(data, byte(seconds/3600), byte(seconds/60%60), byte(seconds%60))
	return binary.LittleEndian.AppendUint32(data, uint32(moment.Nanos/1000))
}
