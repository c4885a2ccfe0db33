package datafile

import (
	"context"

	"github.com/tarnlake/tarn/internal/format/parquet"
	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/vector"
)

// Part encodes a row group for a [Writer] that is still busy with earlier rows, so that one file can use every core.
// It belongs to one goroutine, and must be released.
type Part struct {
	writer  *Writer // Only what never changes is read.
	account memory.Account
	group   *parquet.Group
	// kept has the columns that a file's entry and indexes are made from. The others are empty.
	kept    vector.Batch
	keeps   []int
	scratch vector.Vector
}

// NewPart returns an empty part.
func (w *Writer) NewPart() *Part {
	p := &Part{writer: w, account: w.target.Budget.Account("writing a data file")}
	columns := len(w.target.Schema.Fields)
	wanted := map[int]bool{columns: w.target.keyed(), columns + 1: w.target.keyed()}
	for _, field := range w.key {
		wanted[field] = true
	}
	for _, column := range w.indexed {
		wanted[column.Field] = true
	}
	for column, keeps := range wanted {
		if keeps {
			p.keeps = append(p.keeps, column)
		}
	}
	p.kept.Columns = vector.NewVectors(columns + 2)
	return p
}

// Write is [Writer.Write] for a part. If the budget is exceeded, the rows are taken all the same.
func (p *Part) Write(batch *vector.Batch) error {
	if p.group == nil {
		p.group = p.writer.format.NewGroup()
	}
	if err := p.group.Append(batch); err != nil {
		return err
	}
	size := p.group.Size()
	for _, column := range p.keeps {
		p.kept.Columns[column].Append(batch.Columns[column], &p.scratch)
		size += p.kept.Columns[column].Size()
	}
	p.kept.Len += batch.Len
	return p.account.Hold(size)
}

// Full reports whether p should take no more rows.
func (p *Part) Full() bool {
	return p.group != nil && (p.group.Full() || p.group.FileSize() > p.writer.fileSize/2)
}

// Release frees p's memory.
func (p *Part) Release() { p.account.Release() }

// Adopt appends the rows of one of w's parts, which it leaves empty. After an error, all files are removed.
func (w *Writer) Adopt(ctx context.Context, p *Part) error {
	if w.ended {
		return errEnded
	}
	if p.kept.Len == 0 {
		return nil
	}
	return w.abortIf(ctx, w.adopt(ctx, p))
}

func (w *Writer) adopt(ctx context.Context, p *Part) (err error) {
	if w.file != nil {
		err = w.file.parquet.Flush(w.group)
	}
	if err == nil && w.file != nil && w.file.parquet.Size() > max(w.fileSize-p.group.FileSize()/2, w.fileSize-w.fileSize/4) {
		err = w.endFile(ctx)
	}
	if err == nil && w.file == nil {
		err = w.startFile(ctx)
	}
	if err != nil {
		return err
	}
	w.group, p.group = p.group, w.group
	if err := w.noteRows(&p.kept); err != nil {
		return err
	}
	for _, column := range p.keeps {
		p.kept.Columns[column].Reset(vector.Int8, 0)
	}
	p.kept.Len = 0
	p.account.Release()
	return w.afterRows(ctx)
}
