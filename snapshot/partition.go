package snapshot

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/types"
)

// PartitionName returns the path of a partition's folder, such as day=20240131/region=eu.
func (s *Schema) PartitionName(partition []byte) (string, error) {
	names, err := partitionNames(s, partition)
	return strings.Join(names, "/"), err
}

// partitionNames returns the folders of a partition, key=value each, as Java names them.
func partitionNames(schema *Schema, partition []byte) ([]string, error) {
	legacy := schema.Options.Bool("partition.legacy-name", true)
	defaultName, ok := schema.Options["partition.default-name"]
	if !ok {
		defaultName = "__DEFAULT_PARTITION__"
	}
	var names []string
	for i, position := range schema.PartitionFields() {
		field := schema.Fields[position]
		value, err := binaryrow.Field(partition, i, field.Type)
		if err != nil {
			return nil, err
		}
		var text string
		switch {
		case value.IsNull():
		case legacy && field.Type.IsBinary():
			// Java names the folder after the array's address in memory, and cannot find it again either.
			return nil, fmt.Errorf("the binary partition key %q needs partition.legacy-name=false", field.Name)
		case legacy:
			text = string(legacyText(value, field.Type))
		default:
			text = string(castText(value, field.Type))
		}
		if strings.TrimFunc(text, isJavaWhitespace) == "" {
			text = defaultName
		}
		names = append(names, escapeName(field.Name)+"="+escapeName(text))
	}
	return names, nil
}

// legacyText is the toString of the object that Java holds the value in.
func legacyText(v types.Value, t types.Type) []byte {
	switch {
	case t.Kind == types.Date, t.Kind == types.Time:
		return strconv.AppendInt(nil, v.Int64(), 10)
	case t.IsTimestamp():
		text := types.AppendTimestamp(nil, v.Int, types.TimestampOf(t.TickDigits()), time.UTC)
		whole, fraction, _ := bytes.Cut(bytes.Replace(text, []byte(" "), []byte("T"), 1), []byte("."))
		for bytes.HasSuffix(fraction, []byte("000")) {
			fraction = fraction[:len(fraction)-3]
		}
		if len(fraction) == 0 {
			return bytes.TrimSuffix(whole, []byte(":00"))
		}
		return append(append(whole, '.'), fraction...)
	default:
		return castText(v, t)
	}
}

// castText is Paimon's cast to STRING. Like Java, it shows a zoned timestamp in the zone of the process.
func castText(v types.Value, t types.Type) []byte {
	switch {
	case t.IsFloat():
		return types.AppendJavaFloat(nil, v.Float(), t)
	case t.Kind == types.Time && t.Precision > 0:
		// The fraction ends at the precision, or once only zeros are left of the milliseconds.
		text := types.AppendTime(nil, v.Int64(), 3)
		const point = len("00:00:00.")
		return text[:min(point+t.Precision, max(point+1, len(bytes.TrimRight(text, "0"))))]
	case t.IsBinary():
		return []byte(strings.ToValidUTF8(v.Str, string(unicode.ReplacementChar)))
	default:
		return types.AppendText(nil, v, t, time.Local)
	}
}

func isJavaWhitespace(r rune) bool {
	const nextLine, noBreaks = '\u0085', "\u00a0\u2007\u202f"
	return r >= 0x1c && r <= 0x1f || unicode.IsSpace(r) && r != nextLine && !strings.ContainsRune(noBreaks, r)
}

func escapeName(name string) string {
	var escaped []byte
	for _, c := range []byte(name) {
		if c < ' ' || strings.IndexByte("\x7f\"#%'*/:=?\\{}[]^", c) >= 0 {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}
