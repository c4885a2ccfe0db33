package parquet

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// The most characters of a bound in the column index, and the most bytes of one in the footer.
const pageBoundLength, chunkBoundBytes = 64, 2048

// Summary describes some values. Of floats, a least zero is -0.0 and a greatest one is 0.0, which holds in any order.
type Summary struct {
	Min, Max types.Value // NULL if there is no value but NaN.
	Nulls    int64
	NaN      bool
}

func (s *Summary) merge(other Summary) {
	s.Nulls, s.NaN = s.Nulls+other.Nulls, s.NaN || other.NaN
	if s.Min.IsNull() || !other.Min.IsNull() && types.Compare(other.Min, s.Min) < 0 {
		s.Min = other.Min
	}
	if types.Compare(other.Max, s.Max) > 0 {
		s.Max = other.Max
	}
}

// cut shortens the bounds, and lets go of the long ones.
func (s Summary) cut(t types.Type, length int) Summary {
	s.Min, s.Max = types.CutBounds(s.Min, s.Max, t, length)
	s.Min.Str, s.Max.Str = strings.Clone(s.Min.Str), strings.Clone(s.Max.Str)
	return s
}

// summarise describes a flat vector without NULLs.
func summarise(v *vector.Vector) Summary {
	if v.Len == 0 {
		return Summary{}
	}
	switch v.Width {
	case vector.Int8:
		return summariseIntegers(vector.Values[int8](v))
	case vector.Int16:
		return summariseIntegers(vector.Values[int16](v))
	case vector.Int32:
		return summariseIntegers(vector.Values[int32](v))
	case vector.Int64:
		return summariseIntegers(vector.Values[int64](v))
	case vector.Int128:
		values := vector.Values[types.Int128](v)
		low, high := slices.MinFunc(values, types.Int128.Cmp), slices.MaxFunc(values, types.Int128.Cmp)
		return Summary{Min: types.WideValue(low), Max: types.WideValue(high)}
	case vector.Float64:
		return summariseFloats(vector.Values[float64](v))
	default:
		return summariseStrings(vector.Values[vector.Span](v), v.Heap)
	}
}

func summariseIntegers[T vector.Integer](values []T) Summary {
	low, high := vector.Bounds(values)
	return Summary{Min: types.IntValue(int64(low)), Max: types.IntValue(int64(high))}
}

func summariseFloats(values []float64) (s Summary) {
	low, high := math.Inf(1), math.Inf(-1)
	for _, f := range values {
		if f < low {
			low = f
		}
		if f > high {
			high = f
		}
		s.NaN = s.NaN || math.IsNaN(f)
	}
	if low > high {
		return s
	}
	if low == 0 {
		low = math.Copysign(0, -1)
	}
	if high == 0 {
		high = 0
	}
	s.Min, s.Max = types.FloatValue(low), types.FloatValue(high)
	return s
}

func summariseStrings(spans []vector.Span, heap []byte) Summary {
	low, high := spans[0].In(heap), spans[0].In(heap)
	// Most strings lie between the bounds by their first byte alone.
	first := func(s []byte) int {
		if len(s) == 0 {
			return -1
		}
		return int(s[0])
	}
	for _, span := range spans {
		s := span.In(heap)
		if first(s) <= first(low) && bytes.Compare(s, low) < 0 {
			low = s
		}
		if first(s) >= first(high) && bytes.Compare(s, high) > 0 {
			high = s
		}
	}
	return Summary{Min: types.BytesValue(string(low)), Max: types.BytesValue(string(high))}
}

// hasBounds reports whether readers may trust bounds of the chunk. They cannot order INT96, and would overlook NaN.
func (e *encoder) hasBounds() bool { return e.stored.physical != format.Int96 && !e.summary.NaN }

// encodeBound returns no bytes for NULL.
func (e *encoder) encodeBound(v types.Value) []byte {
	if v.IsNull() || v.Class == types.BytesClass {
		return append([]byte{}, v.Str...)
	}
	return e.stored.appendPlain(nil, vector.FromValues(e.stored.logical, v), &e.work.converted)
}

// metadata returns what a chunk's pages say of it, apart from their sizes and places.
func (e *encoder) metadata() format.ColumnMetaData {
	meta := format.ColumnMetaData{Type: e.stored.physical, Codec: e.Compression.codec, Encoding: []format.Encoding{format.RLE}}
	count := func(kind format.PageType, encoding format.Encoding) {
		if !slices.Contains(meta.Encoding, encoding) {
			meta.Encoding = append(meta.Encoding, encoding)
		}
		at := slices.IndexFunc(meta.EncodingStats, func(s format.PageEncodingStats) bool { return s.PageType == kind && s.Encoding == encoding })
		if at < 0 {
			at, meta.EncodingStats = len(meta.EncodingStats), append(meta.EncodingStats, format.PageEncodingStats{PageType: kind, Encoding: encoding})
		}
		meta.EncodingStats[at].Count++
	}
	if e.dictionaryPage.size > 0 {
		count(format.DictionaryPage, plainDictionary)
	}
	for i := range e.pages {
		count(format.DataPage, e.pages[i].encoding)
		meta.NumValues += int64(e.pages[i].entries)
	}
	s := e.summary
	if meta.Statistics.NullCount = s.Nulls; e.hasBounds() && !s.Min.IsNull() && max(len(s.Min.Str), len(s.Max.Str)) <= chunkBoundBytes {
		meta.Statistics.MinValue, meta.Statistics.MaxValue = e.encodeBound(s.Min), e.encodeBound(s.Max)
	}
	return meta
}

// columnIndex returns nil if the chunk can have none.
func (e *encoder) columnIndex() *format.ColumnIndex {
	if !e.hasBounds() {
		return nil
	}
	index := new(format.ColumnIndex)
	var last Summary
	ascending := true
	for i := range e.pages {
		s := e.pages[i].summary
		index.NullPages, index.NullCounts = append(index.NullPages, s.Min.IsNull()), append(index.NullCounts, s.Nulls)
		index.MinValues, index.MaxValues = append(index.MinValues, e.encodeBound(s.Min)), append(index.MaxValues, e.encodeBound(s.Max))
		if !s.Min.IsNull() {
			ascending = ascending && types.Compare(last.Min, s.Min) <= 0 && types.Compare(last.Max, s.Max) <= 0
			last = s
		}
	}
	if ascending {
		index.BoundaryOrder = format.Ascending
	}
	return index
}
