// Package output writes results as text, Arrow or Parquet, in bounded memory.
//
// Each worker encodes its own batches, and takes a lock only to write a finished chunk.
package output

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/arrowbatch"
)

// Format names a way to write results.
type Format string

// The formats.
const (
	Table   Format = "table"
	CSV     Format = "csv"
	TSV     Format = "tsv"
	JSON    Format = "json"
	Arrow   Format = "arrow"
	Parquet Format = "parquet"
)

var formatNames = []string{string(Table), string(CSV), string(TSV), string(JSON), string(Arrow), string(Parquet)}

// ParseFormat returns the format of that name.
func ParseFormat(name string) (Format, error) {
	if lower := strings.ToLower(name); slices.Contains(formatNames, lower) {
		return Format(lower), nil
	}
	return "", fmt.Errorf("unknown format %q (the formats are %s)%s",
		name, strings.Join(formatNames, ", "), suggest.Hint(name, formatNames))
}

// IsBinary reports whether f is unfit for a terminal, and holds only one result.
func (f Format) IsBinary() bool { return f == Arrow || f == Parquet }

// Options say how to write one result.
type Options struct {
	Format   Format
	Zone     *time.Location // Where zoned timestamps are shown.
	Workers  int
	Terminal bool // CSV and TSV show control characters as escapes.
	Raw      bool // CSV and TSV leave text that looks like a formula as it is.
}

// Writer writes one result. It ends with either Finish or Abort, once no Write is running.
type Writer interface {
	// Write takes a batch. Calls for different workers may be concurrent.
	Write(worker int, batch *vector.Batch) error
	// Finish completes the output, and returns what its reader should be told.
	Finish() (notices []string, err error)
	// Abort drops what is still buffered, and leaves the output visibly incomplete if the format can show that.
	Abort()
}

// New returns a writer of columns. Nothing is written yet.
func New(w io.Writer, columns []types.Field, options Options) (Writer, error) {
	if err := arrowbatch.CheckReadable(columns); err != nil {
		return nil, err
	}
	switch options.Format {
	case Table:
		return newTableWriter(w, columns, options), nil
	case JSON:
		return newJSONWriter(w, distinctNames(columns), options), nil
	case Arrow:
		return newArrowWriter(w, columns)
	case Parquet:
		return newParquetWriter(w, distinctNames(columns), options)
	default:
		return newDelimitedWriter(w, columns, options), nil
	}
}

// distinctNames renames repeats to a_1, a_2 and so on, for the formats whose readers find columns by name.
func distinctNames(columns []types.Field) []types.Field {
	columns = slices.Clone(columns)
	taken := map[string]bool{}
	for i := range columns {
		columns[i].Name = strings.ToValidUTF8(columns[i].Name, "\uFFFD")
		taken[columns[i].Name] = true
	}
	next := map[string]int{}
	for i, column := range columns {
		suffix := next[column.Name]
		for suffix > 0 && taken[columns[i].Name] {
			columns[i].Name = column.Name + "_" + strconv.Itoa(suffix)
			suffix++
		}
		next[column.Name], taken[columns[i].Name] = max(suffix, 1), true
	}
	return columns
}
