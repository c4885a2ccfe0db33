package output

import (
	"bufio"
	"io"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/arrowbatch"
)

// arrowWriter writes an IPC stream.
type arrowWriter struct {
	columns []types.Field
	schema  *arrow.Schema

	mutex    sync.Mutex
	buffered *bufio.Writer
	stream   *ipc.Writer
	started  bool
}

func newArrowWriter(w io.Writer, columns []types.Field) (Writer, error) {
	schema, err := arrowbatch.Schema(columns)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewWriterSize(w, chunkBytes)
	stream := ipc.NewWriter(buffered, ipc.WithSchema(schema))
	return &arrowWriter{columns: columns, schema: schema, buffered: buffered, stream: stream}, nil
}

func (a *arrowWriter) Write(_ int, batch *vector.Batch) error {
	record, err := arrowbatch.Convert(a.schema, a.columns, batch)
	if err != nil {
		return err
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.started = true
	return a.stream.Write(record)
}

func (a *arrowWriter) Finish() ([]string, error) {
	if err := a.stream.Close(); err != nil {
		return nil, err
	}
	return nil, a.buffered.Flush()
}

// brokenMessage promises eight bytes of metadata and delivers one.
const brokenMessage = "\xff\xff\xff\xff\x08\x00\x00\x00\x00"

// Abort breaks off inside a message, because readers take a stream that stops between two for a whole one.
func (a *arrowWriter) Abort() {
	if a.started {
		_, _ = a.buffered.WriteString(brokenMessage)
		_ = a.buffered.Flush()
	}
}
