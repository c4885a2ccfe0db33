package datafile

import (
	"context"
	"errors"
	"fmt"

	"github.com/tarnlake/tarn/internal/fileindex"
	"github.com/tarnlake/tarn/internal/format/parquet"
	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/snapshot"
)

// Place is one bucket of one partition of a table.
type Place struct {
	Layout               *snapshot.Layout
	Partition            []byte // A serialised BinaryRow.
	Bucket, TotalBuckets int
}

// Target says where a [Writer]'s files go, and what they are.
type Target struct {
	Place
	Schema    *snapshot.Schema // Its options choose sizes, compression, statistics and indexes.
	Level     int
	Changelog bool
	Source    snapshot.FileSource
	// FirstSequence numbers the first row of an append table. Each further row takes the next number.
	FirstSequence int64
	// SortedBy promises that the rows of an append table come in the order of these fields, as [vector.Compare] has it.
	// Each file records that.
	SortedBy []int
	Budget   *memory.Budget
}

const (
	// A writer looks at the size of its file, and at its memory, after a step of rows. Small files take small steps.
	stepRows, smallStepRows = 4096, 1000
	smallFile               = 16 << 20
	// worthFreeing is the least memory for whose sake a row group or a file ends early.
	worthFreeing = 4 << 20
)

var errEnded = errors.New("the writer has been closed")

// Writer writes rows to files, and starts another at target-file-size. It belongs to one goroutine.
type Writer struct {
	target     Target
	format     *parquet.Schema
	firstField int // Where the schema's own columns start in a file.
	modes      []statsMode
	indexed    []fileindex.Column
	key        []int
	fileSize   int64

	account memory.Account
	group   *parquet.Group
	file    *newFile // Nil between files.
	step    vector.Batch
	scratch vector.Vector
	lastKey []types.Value
	rows    int64
	entries []*snapshot.Entry
	ended   bool
}

// NewWriter returns a writer, which must be closed or aborted. It creates no file until it is given a row.
// Files are in Parquet whatever file.format says, since readers go by each file's name.
func NewWriter(target Target) (w *Writer, err error) {
	fields := target.storedFields()
	w = &Writer{
		target: target, firstField: len(fields) - len(target.Schema.Fields), key: target.Schema.TrimmedKey(),
		fileSize: TargetFileSize(target.Schema), account: target.Budget.Account("writing a data file"),
	}
	if w.format, err = target.parquetSchema(fields); err != nil {
		return nil, err
	}
	if w.modes, err = target.statsModes(); err != nil {
		return nil, err
	}
	if !target.Changelog {
		if w.indexed, err = fileindex.Configured(target.Schema.Fields, target.Schema.Options); err != nil {
			return nil, err
		}
	}
	return w, nil
}

// Write appends a batch of all of the schema's columns, partition columns included. In a primary-key table the sequence
// numbers and the kinds follow as two more columns, and rows come in key order, each key once unless in a changelog.
// Vectors may have any width that holds their values, and dictionaries. After an error, all files are removed.
func (w *Writer) Write(ctx context.Context, batch *vector.Batch) error {
	if w.ended {
		return errEnded
	}
	if want := len(w.target.Schema.Fields) + 2*vector.Bit(w.target.keyed()); batch.Len > 0 && len(batch.Columns) != want {
		return w.abortIf(ctx, fmt.Errorf("a batch has %d columns instead of %d", len(batch.Columns), want))
	}
	step := stepRows
	if w.fileSize < smallFile {
		step = smallStepRows
	}
	for from := 0; from < batch.Len; from += step {
		w.step.View(batch, from, min(from+step, batch.Len))
		if err := w.writeStep(ctx); err != nil {
			return w.abortIf(ctx, err)
		}
	}
	return nil
}

func (w *Writer) writeStep(ctx context.Context) error {
	if w.file == nil {
		if err := w.startFile(ctx); err != nil {
			return err
		}
	}
	if err := w.group.Append(&w.step); err != nil {
		return err
	}
	if err := w.noteRows(&w.step); err != nil {
		return err
	}
	return w.afterRows(ctx)
}

// afterRows ends the row group or the file if it is full.
func (w *Writer) afterRows(ctx context.Context) error {
	full, err := w.fileIsFull()
	if err == nil && full {
		err = w.endFile(ctx)
	} else if err == nil && w.group.Full() {
		err = w.file.parquet.Flush(w.group)
	}
	if err != nil {
		return err
	}
	return w.holdMemory(ctx)
}

// fileIsFull makes sure of an estimate, since a file that is much too small would be compacted again.
func (w *Writer) fileIsFull() (bool, error) {
	size := func() int64 { return w.file.parquet.Size() + w.group.FileSize() }
	if w.file.entry.File.Rows > maxWrittenRows {
		return true, nil
	} else if size() < w.fileSize {
		return false, nil
	}
	err := w.group.EndPages()
	return size() >= w.fileSize-w.fileSize/16, err
}

// holdMemory charges the budget. If that is spent, the row group ends early, and then the file with its indexes.
func (w *Writer) holdMemory(ctx context.Context) error {
	err := w.account.Hold(w.Size())
	if err != nil && w.group.Size() >= worthFreeing {
		if w.file != nil {
			if err := w.file.parquet.Flush(w.group); err != nil {
				return err
			}
		}
		w.group = w.format.NewGroup()
		err = w.account.Hold(w.Size())
	}
	if err != nil && w.file != nil && w.file.index != nil && w.file.index.Size() >= 4*worthFreeing {
		if err := w.endFile(ctx); err != nil {
			return err
		}
		err = w.account.Hold(w.Size())
	}
	return err
}

// Roll ends the current file, if there is one, and frees w's memory. Later rows go to a new one.
func (w *Writer) Roll(ctx context.Context) error {
	if w.ended {
		return errEnded
	}
	var err error
	if w.file != nil {
		err = w.endFile(ctx)
	}
	w.group = nil
	w.account.Release()
	return w.abortIf(ctx, err)
}

// Size returns the bytes that w holds in memory, which it has charged to its budget.
func (w *Writer) Size() (size int64) {
	if w.group != nil {
		size = w.group.Size()
	}
	if w.file != nil {
		size += w.file.size()
	}
	return size
}

// Close ends the last file, and returns all files in the order of their rows. They are durable. After an error, all
// files are removed.
func (w *Writer) Close(ctx context.Context) ([]*snapshot.Entry, error) {
	if err := w.Roll(ctx); err != nil {
		return nil, err
	}
	w.ended = true
	return w.entries, nil
}

// Abort removes all that w has written, even if ctx has ended. After Close it does nothing, so it can be deferred.
func (w *Writer) Abort(ctx context.Context) {
	if w.ended {
		return
	}
	if w.file != nil {
		w.file.out.Abort()
		w.entries = append(w.entries, w.file.entry)
	}
	_ = Remove(ctx, w.target.Layout, w.entries) // What stays behind is an orphan, which harms no reader.
	w.ended, w.file, w.group, w.entries = true, nil, nil, nil
	w.account.Release()
}

func (w *Writer) abortIf(ctx context.Context, err error) error {
	if err != nil {
		w.Abort(ctx)
	}
	return err
}
