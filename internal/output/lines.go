package output

import (
	"io"
	"sync"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// chunkBytes is how much text a worker gathers for one write. A result that fails before then prints nothing.
const chunkBytes = 128 << 10

// sink is the output that workers share. It puts a header before the first chunk.
type sink struct {
	mutex   sync.Mutex
	w       io.Writer
	started bool
}

func (s *sink) write(header func() []byte, chunk []byte) (err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.started {
		s.started, chunk = true, append(header(), chunk...)
	}
	if len(chunk) > 0 {
		_, err = s.w.Write(chunk)
	}
	return err
}

// lineWriter writes the formats in which a row is its cells, one after another, and an ending.
type lineWriter struct {
	sink
	header   []byte
	ending   string
	workers  []lineWorker
	newCells func() []cells // Called when a worker gets its first batch: many never do.
}

type lineWorker struct {
	columns []cells
	chunk   []byte
}

func newLineWriter(w io.Writer, columns []types.Field, workers int, s *style, before func(int) string) *lineWriter {
	return &lineWriter{
		sink: sink{w: w}, workers: make([]lineWorker, workers), newCells: func() []cells { return newCells(s, columns, before) },
	}
}

func (l *lineWriter) Write(worker int, batch *vector.Batch) error {
	if l.workers[worker].columns == nil {
		l.workers[worker].columns = l.newCells()
	}
	columns, chunk := l.workers[worker].columns, l.workers[worker].chunk
	for i := range columns {
		columns[i].load(batch.Columns[i])
	}
	for row := range batch.Len {
		for i := range columns {
			chunk = appendShort(chunk, columns[i].at(row))
		}
		if chunk = append(chunk, l.ending...); len(chunk) >= chunkBytes {
			if err := l.flush(chunk); err != nil {
				return err
			}
			chunk = chunk[:0]
		}
	}
	l.workers[worker].chunk = chunk
	return nil
}

func (l *lineWriter) flush(chunk []byte) error {
	return l.write(func() []byte { return l.header }, chunk)
}

func (l *lineWriter) Finish() ([]string, error) {
	for _, worker := range l.workers {
		if err := l.flush(worker.chunk); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (l *lineWriter) Abort() {}
