package output

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/mattn/go-runewidth"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

const (
	// pendingBytes is how much a worker measures before it prints. Later rows can only widen a column from there on.
	pendingBytes = 1 << 20
	// maxColumnWidth keeps one huge value from padding all others. A wider value sticks out; none is cut.
	maxColumnWidth = 256
)

// tableWriter draws a box around aligned columns.
type tableWriter struct {
	sink
	columns []types.Field
	style   style
	workers []tableWorker
	numeric []bool // Such columns are aligned to the right.
	blanks  []byte

	widthsMutex sync.Mutex
	widths      []int
}

type tableWorker struct {
	columns []cells
	pending tableRows
	chunk   []byte
}

// tableRows is cells that wait for their columns' widths, row by row.
type tableRows struct {
	text  []byte
	cells []tableCell
}

type tableCell struct{ end, width int }

func (r *tableRows) add(text []byte, knownASCII bool) {
	width := len(text)
	if !knownASCII && !types.IsASCII(text) {
		width = runewidth.StringWidth(string(text))
	}
	r.text = appendShort(r.text, text)
	r.cells = append(r.cells, tableCell{end: len(r.text), width: width})
}

func newTableWriter(w io.Writer, columns []types.Field, options Options) Writer {
	t := &tableWriter{
		sink: sink{w: w}, columns: columns, workers: make([]tableWorker, options.Workers),
		blanks: bytes.Repeat([]byte{' '}, maxColumnWidth), widths: make([]int, len(columns)),
		style: style{format: Table, null: "NULL", zone: options.Zone},
	}
	for _, column := range columns {
		t.numeric = append(t.numeric, column.Type.IsNumber())
	}
	t.widen(t.names())
	return t
}

func (t *tableWriter) names() *tableRows {
	var names tableRows
	for _, column := range t.columns {
		names.add([]byte(Printable(column.Name)), false)
	}
	return &names
}

// widen makes room for rows, and returns the widths.
func (t *tableWriter) widen(rows *tableRows) []int {
	t.widthsMutex.Lock()
	defer t.widthsMutex.Unlock()
	for row := range slices.Chunk(rows.cells, len(t.widths)) {
		for i, cell := range row {
			t.widths[i] = max(t.widths[i], min(cell.width, maxColumnWidth))
		}
	}
	return slices.Clone(t.widths)
}

func (t *tableWriter) Write(worker int, batch *vector.Batch) error {
	w := &t.workers[worker]
	if w.columns == nil {
		w.columns = newCells(&t.style, t.columns, func(int) string { return "" })
	}
	for i := range w.columns {
		w.columns[i].load(batch.Columns[i])
	}
	for row := range batch.Len {
		for i := range w.columns {
			w.pending.add(w.columns[i].at(row), w.columns[i].ascii)
		}
		if len(w.pending.text)+16*len(w.pending.cells) >= pendingBytes {
			if err := t.flush(w, t.widen(&w.pending)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *tableWriter) flush(w *tableWorker, widths []int) error {
	w.chunk = t.appendRows(w.chunk[:0], &w.pending, widths, true)
	w.pending = tableRows{text: w.pending.text[:0], cells: w.pending.cells[:0]}
	return t.write(func() []byte {
		return appendBorder(t.appendRows(appendBorder(nil, widths), t.names(), widths, false), widths)
	}, w.chunk)
}

func (t *tableWriter) appendRows(dst []byte, rows *tableRows, widths []int, alignNumbers bool) []byte {
	start := 0
	for row := range slices.Chunk(rows.cells, len(widths)) {
		dst = append(dst, '|')
		for i, cell := range row {
			text, padding := rows.text[start:cell.end], t.blanks[:max(0, widths[i]-cell.width)]
			if dst = append(dst, ' '); alignNumbers && t.numeric[i] {
				dst = appendShort(appendShort(dst, padding), text)
			} else {
				dst = appendShort(appendShort(dst, text), padding)
			}
			dst, start = append(dst, " |"...), cell.end
		}
		dst = append(dst, '\n')
	}
	return dst
}

func appendBorder(dst []byte, widths []int) []byte {
	for _, width := range widths {
		dst = append(append(dst, '+'), strings.Repeat("-", width+2)...)
	}
	return append(dst, "+\n"...)
}

func (t *tableWriter) Finish() ([]string, error) {
	for i := range t.workers {
		t.widen(&t.workers[i].pending)
	}
	for i := range t.workers {
		if err := t.flush(&t.workers[i], t.widths); err != nil {
			return nil, err
		}
	}
	_, err := t.w.Write(appendBorder(nil, t.widths))
	return nil, err
}

func (t *tableWriter) Abort() {}
