package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/vector"
)

var errLongValue = fmt.Errorf("a value of more than %d bytes %w", vector.MaxSpan, errUnsupported)

// valueDecoder decodes the values of a page that are not NULL. It holds the memory that they end up in.
type valueDecoder struct {
	raw    vector.Vector
	spares [2]vector.Vector
	bytes  []byte

	lengths, prefixes []int32
}

// decode returns n values, which may view data.
func (d *valueDecoder) decode(s storedType, encoding format.Encoding, data []byte, n int) (v *vector.Vector, err error) {
	switch {
	case s.physical == format.Boolean:
		return d.booleans(encoding, data, n)
	case s.physical != format.ByteArray:
		err = d.fixed(s, encoding, data, n)
	case encoding == format.Plain:
		err = d.plainStrings(data, n)
	case encoding == format.DeltaLengthByteArray:
		err = d.lengthStrings(data, n)
	case encoding == format.DeltaByteArray:
		err = d.prefixStrings(data, n)
	default:
		err = unsupportedEncoding(encoding)
	}
	if err != nil {
		return nil, err
	}
	return s.convert(&d.raw, &d.spares)
}

func (d *valueDecoder) codes(dictionary *vector.Vector, data []byte, n int) (*vector.Vector, error) {
	if len(data) == 0 {
		return nil, errShortPage
	}
	codes, width := d.raw.ResetCodes(dictionary, n), uint(data[0])
	if err := decodeHybrid(codes, data[1:], width); err != nil {
		return nil, err
	}
	if least, most := vector.Bounds(codes); least < 0 || int(most) >= dictionary.Len {
		return nil, errors.New("a page refers to an entry that its dictionary lacks")
	}
	return &d.raw, nil
}

func (d *valueDecoder) booleans(encoding format.Encoding, data []byte, n int) (*vector.Vector, error) {
	d.raw.Reset(vector.Int32, n)
	values := vector.Values[int32](&d.raw)
	switch {
	case encoding == format.RLE:
		runs, _, err := cutSized(data)
		if err == nil {
			err = decodeHybrid(values, runs, 1)
		}
		if err != nil {
			return nil, err
		}
	case encoding != format.Plain:
		return nil, unsupportedEncoding(encoding)
	case 8*len(data) < n:
		return nil, errShortPage
	default:
		for i := range values {
			values[i] = int32(data[i>>3] >> (i & 7) & 1)
		}
	}
	return d.raw.As(vector.Int8, &d.spares[0]), nil
}

func (d *valueDecoder) fixed(s storedType, encoding format.Encoding, data []byte, n int) (err error) {
	switch {
	case encoding == format.Plain:
	case encoding == format.ByteStreamSplit && len(data) == n*s.size:
		d.bytes, err = new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(d.bytes, data, s.size)
		data = d.bytes
	case encoding == format.ByteStreamSplit:
		return errShortPage
	case encoding == format.DeltaBinaryPacked && s.physical == format.Int32:
		d.raw.Reset(vector.Int32, n)
		_, err = decodeDeltas(vector.Values[int32](&d.raw), data)
		return err
	case encoding == format.DeltaBinaryPacked && s.physical == format.Int64:
		d.raw.Reset(vector.Int64, n)
		_, err = decodeDeltas(vector.Values[int64](&d.raw), data)
		return err
	case encoding == format.DeltaByteArray:
		err = d.prefixStrings(data, n)
		data = d.bytes
	default:
		return unsupportedEncoding(encoding)
	}
	if err != nil {
		return err
	}
	if len(data) < n*s.size {
		return errShortPage
	}
	s.fromFixed(&d.raw, data[:n*s.size])
	return nil
}

func (d *valueDecoder) plainStrings(data []byte, n int) error {
	if n > len(data)/4 {
		return errShortPage
	}
	d.raw.Reset(vector.Bytes, n)
	d.raw.Heap = data
	spans, offset := vector.Values[vector.Span](&d.raw), 0
	for i := range spans {
		if offset += 4; offset > len(data) {
			return errShortPage
		}
		length := int(binary.LittleEndian.Uint32(data[offset-4 : offset]))
		if length > len(data)-offset {
			return errShortPage
		} else if length > vector.MaxSpan {
			return errLongValue
		}
		spans[i] = vector.NewSpan(offset, length)
		offset += length
	}
	return nil
}

func unsupportedEncoding(encoding format.Encoding) error {
	return fmt.Errorf("the %s encoding of this type %w", encoding, errUnsupported)
}
