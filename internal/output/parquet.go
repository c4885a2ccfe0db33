package output

import (
	"io"

	"github.com/tarnlake/tarn/internal/format/parquet"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/arrowbatch"
)

// parquetWriter writes a Parquet file, in which each worker fills row groups of its own.
type parquetWriter struct {
	columns []types.Field
	schema  *parquet.Schema
	file    *parquet.Writer
	groups  []*parquet.Group // By worker.
}

func newParquetWriter(w io.Writer, columns []types.Field, options Options) (Writer, error) {
	fields := make([]parquet.Field, len(columns))
	for i, column := range columns {
		column.ID, column.Type = -1, column.Type.Nullable()
		fields[i] = parquet.Field{Field: column, Source: i, Compression: parquet.Snappy}
	}
	schema, err := parquet.NewSchema(fields, parquet.WriteOptions{Standard: true})
	if err != nil {
		return nil, err
	}
	return &parquetWriter{columns, schema, schema.NewWriter(w), make([]*parquet.Group, options.Workers)}, nil
}

func (p *parquetWriter) Write(worker int, batch *vector.Batch) error {
	// Parquet's types have the same ranges as Arrow's.
	for i, column := range p.columns {
		if err := arrowbatch.Check(column, batch.Columns[i]); err != nil {
			return err
		}
	}
	if p.groups[worker] == nil {
		p.groups[worker] = p.schema.NewGroup()
	}
	group := p.groups[worker]
	if err := group.Append(batch); err != nil || !group.Full() {
		return err
	}
	return p.file.Flush(group)
}

func (p *parquetWriter) Finish() ([]string, error) {
	for _, group := range p.groups {
		if group == nil {
			continue
		}
		if err := p.file.Flush(group); err != nil {
			return nil, err
		}
	}
	return nil, p.file.Close(nil)
}

func (p *parquetWriter) Abort() {}
