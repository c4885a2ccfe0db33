package variant

import (
	"bytes"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tarnlake/tarn/internal/types"
)

// appendString escapes as Jackson does, which differs from Go's encoders: only what JSON demands, in upper-case hex.
func appendString(dst, text []byte) []byte {
	const special, letters, hex = "\"\\\b\t\n\f\r", `"\btnfr`, "0123456789ABCDEF"
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte(string(utf8.RuneError)))
	}
	dst = append(dst, '"')
	for _, c := range text {
		if c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if at := strings.IndexByte(special, c); at >= 0 {
			dst = append(dst, '\\', letters[at])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(dst, '"')
}

func appendFloat(dst []byte, f float64, t types.Type) []byte {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return append(types.AppendJavaFloat(append(dst, '"'), f, t), '"')
	}
	return types.AppendJavaFloat(dst, f, t)
}

func appendDecimal(dst []byte, n types.Int128, scale int) []byte {
	if dst = types.AppendDecimal(dst, n, scale); scale > 0 {
		return trimFraction(dst)
	}
	return dst
}

// trimFraction drops the zeros that end a fraction, and then a bare point.
func trimFraction(text []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
}

func appendDate(dst []byte, days int64) []byte {
	return append(types.AppendDate(append(dst, '"'), days), '"')
}

// appendTimestamp shows an instant in UTC.
func appendTimestamp(dst []byte, ticks types.Int128, digits int, isInstant bool) []byte {
	if dst = trimFraction(types.AppendTimestamp(append(dst, '"'), ticks, types.TimestampOf(digits), time.UTC)); isInstant {
		dst = append(dst, "+00:00"...)
	}
	return append(dst, '"')
}
