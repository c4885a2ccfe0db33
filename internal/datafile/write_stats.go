package datafile

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/format/parquet"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// statsMode is the length at which a column's bounds are cut, or one of the constants.
type statsMode int

const (
	noStats    statsMode = -1
	countsOnly statsMode = 0
	keyStats   statsMode = 128
	fullStats  statsMode = math.MaxInt
)

func parseStatsMode(text string) (statsMode, error) {
	switch mode := strings.ToLower(strings.TrimSpace(text)); mode {
	case "none":
		return noStats, nil
	case "counts":
		return countsOnly, nil
	case "full":
		return fullStats, nil
	default:
		digits := strings.TrimSuffix(strings.TrimPrefix(mode, "truncate("), ")")
		if length, err := strconv.Atoi(digits); err == nil && length > 0 && mode == "truncate("+digits+")" {
			return statsMode(length), nil
		}
	}
	return 0, fmt.Errorf("the statistics mode %q is not none, counts, full or truncate(N)", text)
}

// cut returns the bounds that a mode keeps. There are none if no short enough value lies above high, and none
// of binaries, which Paimon compares as signed bytes before 2.0, so that it would skip rows.
func (m statsMode) cut(low, high types.Value, t types.Type) (types.Value, types.Value) {
	if m > countsOnly && !t.IsBinary() {
		low, high = types.CutBounds(low, high, t, int(m))
		if short, _ := types.CutBounds(high, high, t, int(m)); short == high {
			return low, high
		}
	}
	return types.Value{}, types.Value{}
}

// statsModes returns the mode of each of the schema's fields.
func (t *Target) statsModes() ([]statsMode, error) {
	options, key := t.Schema.Options, t.Schema.TrimmedKey()
	usual := t.option("metadata.stats-mode", "changelog-file.stats-mode", "truncate(16)")
	left := options.Int("metadata.stats-keep-first-n-columns", -1)
	modes := make([]statsMode, len(t.Schema.Fields))
	for position, field := range t.Schema.Fields {
		own := options["fields."+field.Name+".stats-mode"]
		if own == "" && options.Bool("data-file.thin-mode", false) && slices.Contains(key, position) {
			modes[position] = keyStats
			continue
		}
		if left == 0 {
			usual = "none"
		}
		left--
		var err error
		if modes[position], err = parseStatsMode(cmp.Or(own, usual)); err != nil {
			return nil, err
		}
	}
	return modes, nil
}

// statsRow collects the statistics of some columns.
type statsRow struct {
	names     []string
	types     []types.Type
	low, high []types.Value
	nulls     []int64
}

func (r *statsRow) add(field types.Field, summary parquet.Summary, mode statsMode) {
	low, high, nulls := summary.Min, summary.Max, summary.Nulls
	if summary.NaN { // Java puts it above all other values.
		high = types.FloatValue(math.NaN())
		low = cmp.Or(low, high)
	}
	low, high = mode.cut(low, high, field.Type)
	if mode == noStats || !field.Type.IsScalar() {
		nulls = -1
	}
	r.names, r.types = append(r.names, field.Name), append(r.types, field.Type)
	r.low, r.high, r.nulls = append(r.low, low), append(r.high, high), append(r.nulls, nulls)
}

func (r *statsRow) encode() snapshot.Stats {
	return snapshot.Stats{Min: binaryrow.Encode(r.low, r.types), Max: binaryrow.Encode(r.high, r.types), NullCounts: r.nulls}
}

// recordStats fills in the statistics of a file, given those of each of the schema's fields.
func (w *Writer) recordStats(file *snapshot.DataFile, summaryOf func(position int) parquet.Summary) {
	fields := w.target.Schema.Fields
	var keys statsRow
	for _, position := range w.key {
		keys.add(fields[position], summaryOf(position), keyStats)
	}
	values, dense := statsRow{names: []string{}}, w.target.Schema.Options.Bool("metadata.stats-dense-store", true)
	for position, field := range fields {
		if !dense || w.modes[position] != noStats {
			values.add(field, summaryOf(position), w.modes[position])
		}
	}
	if file.KeyStats, file.ValueStats = keys.encode(), values.encode(); len(values.names) < len(fields) {
		file.ValueStatsColumns = &values.names
	}
}
