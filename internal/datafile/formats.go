package datafile

import (
	"context"
	"path"
	"strings"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/format/parquet"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
)

// formatOf returns the format that a data file's name gives.
func formatOf(name string) string { return strings.TrimPrefix(path.Ext(name), ".") }

// CheckFormat refuses a data file in a format that cannot be read.
func CheckFormat(name string) error {
	if formatOf(name) == "parquet" {
		return nil
	}
	return fault.Unsupportedf("data files in the %s format are not supported (%s)", strings.ToUpper(formatOf(name)), name)
}

// openFormat reads the footer of a part.
func (s *Source) openFormat(ctx context.Context, p *part, source *storage.File) (format.File, error) {
	file, err := parquet.Open(ctx, source, p.entry.File.Rows)
	return parquetFile{file}, err
}

type parquetFile struct{ *parquet.File }

func (f parquetFile) Column(name string, t types.Type) (format.Column, error) {
	column, err := f.File.Column(name, t)
	if err != nil {
		return nil, err
	}
	return parquetColumn{column}, nil
}

type parquetColumn struct{ *parquet.Column }

func (c parquetColumn) Reader() format.Reader { return c.Column.Reader() }
