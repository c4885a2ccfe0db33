package datafile

import (
	"context"
	"path"
	"strings"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/format/avro"
	"github.com/tarnlake/tarn/internal/format/parquet"
	"github.com/tarnlake/tarn/internal/storage"
)

// formatOf returns the format that a data file's name gives.
func formatOf(name string) string { return strings.TrimPrefix(path.Ext(name), ".") }

// checkFormat refuses a data file in a format that cannot be read.
func checkFormat(name string) error {
	switch formatOf(name) {
	case "parquet", "orc", "avro":
		return nil
	default:
		return fault.Unsupportedf("data files in the %s format are not supported (%s)", strings.ToUpper(formatOf(name)), name)
	}
}

// openFormat opens a part, whose format has been checked.
func (f *File) openFormat(ctx context.Context, part int, file *storage.File) (format.File, error) {
	meta := &f.parts[part].entry.File
	switch formatOf(meta.Name) {
	case "orc":
		return f.openORC(ctx, part, file)
	case "avro":
		return avro.OpenData(ctx, file, meta.Rows)
	default:
		opened, err := parquet.Open(ctx, file, meta.Rows)
		return parquet.DataFile{File: opened}, err
	}
}
