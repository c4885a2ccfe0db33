// Package variant prints VARIANT values, whole or shredded, as the JSON text that Java Paimon gives them.
//
// A value starts with a byte whose low two bits say whether it is a primitive, a short string, an object or an array.
// Objects name their keys by number, in a dictionary that is kept apart as the metadata.
package variant

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"

	"github.com/google/uuid"

	"github.com/tarnlake/tarn/internal/types"
)

// maxDepth is as deep as Java's JSON parser goes.
const maxDepth = 1000

var errMalformed = errors.New("a VARIANT is malformed")

// The basic types.
const (
	primitive = iota
	shortString
	object
	array
)

// The primitives.
const (
	null = iota
	isTrue
	isFalse
	int8Bits
	int16Bits
	int32Bits
	int64Bits
	double
	decimal4
	decimal8
	decimal16
	date
	instant
	timestamp
	float
	longBinary
	longString
	uuidBytes = 20
)

// fixedSizes has the bytes that follow the first of each primitive, apart from the text of a long one.
var fixedSizes = [...]int{0, 0, 0, 1, 2, 4, 8, 8, 5, 9, 17, 4, 8, 8, 4, 4, 4, uuidBytes: 16}

func unsigned(b []byte) (n int) {
	for i, c := range b {
		n |= int(c) << (8 * i)
	}
	return n
}

func signed(b []byte) int64 {
	unused := 64 - 8*len(b)
	return int64(unsigned(b)) << unused >> unused
}

// key looks a key up in the metadata.
func (p *Printer) key(id int) ([]byte, error) {
	m := p.metadata
	size := int(m[0]>>6) + 1
	if len(m) < 1+size {
		return nil, errMalformed
	}
	count := unsigned(m[1:][:size])
	text := 1 + (count+2)*size
	if id >= count || text > len(m) {
		return nil, errMalformed
	}
	from, to := unsigned(m[1+(id+1)*size:][:size]), unsigned(m[1+(id+2)*size:][:size])
	if from > to || to > len(m)-text {
		return nil, errMalformed
	}
	return m[text+from : text+to], nil
}

// container is an object or an array. An array has no ids.
type container struct {
	count, idSize, offsetSize int
	ids, offsets, data        []byte
}

func openContainer(value []byte) (c container, err error) {
	info, countSize := int(value[0]>>2), 1
	large := info>>2&1 == 1
	if c.offsetSize = info&3 + 1; value[0]&3 == object {
		c.idSize, large = info>>2&3+1, info>>4&1 == 1
	}
	if large {
		countSize = 4
	}
	if len(value) <= countSize {
		return c, errMalformed
	}
	c.count, c.ids = unsigned(value[1:][:countSize]), value[1+countSize:]
	if c.count*c.idSize+(c.count+1)*c.offsetSize > len(c.ids) {
		return c, errMalformed
	}
	c.offsets = c.ids[c.count*c.idSize:]
	c.data = c.offsets[(c.count+1)*c.offsetSize:]
	return c, nil
}

func (c *container) id(i int) int { return unsigned(c.ids[i*c.idSize:][:c.idSize]) }

// member returns the bytes that start with a member, if any.
func (c *container) member(i int) []byte {
	return c.data[min(unsigned(c.offsets[i*c.offsetSize:][:c.offsetSize]), len(c.data)):]
}

// whole prints a value that is not shredded.
func (p *Printer) whole(value []byte) error {
	p.unread = len(value)
	return p.value(value, 0)
}

// value charges what it reads to p.unread. Members that overlap could otherwise spell endless text in a few bytes.
func (p *Printer) value(value []byte, depth int) error {
	if p.unread--; len(value) == 0 || p.unread < 0 {
		return errMalformed
	}
	switch info := int(value[0] >> 2); value[0] & 3 {
	case primitive:
		return p.primitive(info, value[1:])
	case shortString:
		return p.sized(longString, value[1:], info)
	}
	if depth >= maxDepth {
		return fmt.Errorf("a VARIANT is nested more than %d deep", maxDepth)
	}
	c, err := openContainer(value)
	brackets := "[]"
	if c.idSize > 0 {
		brackets = "{}"
	}
	p.text = append(p.text, brackets[0])
	for i := 0; i < c.count && err == nil; i++ {
		if i > 0 {
			p.text = append(p.text, ',')
		}
		if c.idSize > 0 {
			var key []byte
			if key, err = p.key(c.id(i)); err != nil {
				return err
			}
			p.text = append(appendString(p.text, key), ':')
		}
		if err = p.value(c.member(i), depth+1); len(p.text) > p.limit {
			return errLong
		}
	}
	p.text = append(p.text, brackets[1])
	return err
}

func (p *Printer) sized(kind int, data []byte, size int) error {
	if p.unread -= size; size > len(data) || p.unread < 0 {
		return errMalformed
	}
	if kind == longString {
		p.text = appendString(p.text, data[:size])
	} else {
		p.text = appendBinary(p.text, data[:size])
	}
	return nil
}

func appendBinary(dst, data []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), data), '"')
}

func (p *Printer) primitive(kind int, data []byte) error {
	if kind > longString && kind != uuidBytes {
		return fmt.Errorf("a VARIANT holds a value of the unknown type %d", kind)
	}
	if len(data) < fixedSizes[kind] {
		return errMalformed
	}
	switch fixed := data[:fixedSizes[kind]]; kind {
	case null, isTrue, isFalse:
		p.text = append(p.text, [...]string{"null", "true", "false"}[kind]...)
	case double:
		p.text = appendFloat(p.text, math.Float64frombits(uint64(signed(fixed))), types.Of(types.Double))
	case float:
		p.text = appendFloat(p.text, float64(math.Float32frombits(uint32(signed(fixed)))), types.Of(types.Float))
	case decimal4, decimal8, decimal16:
		return p.decimal(fixed[1:], int(fixed[0]))
	case date:
		p.text = appendDate(p.text, signed(fixed))
	case instant, timestamp:
		p.text = appendTimestamp(p.text, types.Wide(signed(fixed)), 6, kind == instant)
	case longBinary, longString:
		return p.sized(kind, data[len(fixed):], unsigned(fixed))
	case uuidBytes:
		p.text = appendString(p.text, []byte(uuid.UUID(fixed).String()))
	default:
		p.text = appendDecimal(p.text, types.Wide(signed(fixed)), 0)
	}
	return nil
}

func (p *Printer) decimal(digits []byte, scale int) error {
	n := types.Wide(signed(digits[:min(8, len(digits))]))
	if len(digits) > 8 {
		n.Hi = signed(digits[8:])
	}
	if scale > types.MaxPrecision || !n.FitsPrecision(types.MaxPrecision) {
		return errMalformed
	}
	p.text = appendDecimal(p.text, n, scale)
	return nil
}
