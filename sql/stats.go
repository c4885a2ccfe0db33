package sql

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/scan"
)

// Stats is what one statement has done. A table that it scans twice counts twice.
type Stats struct {
	ElapsedMillis float64 `json:"elapsed_ms"`        // From parsing to the last row.
	Rows          int64   `json:"rows"`              // Of the result.
	FilesTotal    int64   `json:"files_total"`       // Data files in the tables' snapshots.
	FilesRead     int64   `json:"files_read"`        // Data files opened.
	BucketsRead   int64   `json:"buckets_read"`      // The buckets that those are in.
	BytesRead     int64   `json:"bytes_read"`        // From storage, metadata included.
	Requests      int64   `json:"requests"`          // Reads and listings, local ones too.
	RowsDecoded   int64   `json:"rows_decoded"`      // Stored rows of which any column was decoded.
	PeakMemory    int64   `json:"peak_memory_bytes"` // The most that was held against exec_mem_limit.
	SpilledBytes  int64   `json:"spilled_bytes"`     // Written to temporary files.

	// RowsAffected counts the rows that an INSERT, UPDATE or DELETE has written or removed. It is nil for the others.
	RowsAffected *int64 `json:"rows_affected,omitempty"`

	// Progress is the share, from 0 to 1, of the planned files' rows that have been read or skipped.
	Progress float64 `json:"-"`
}

// String gives the counters under their JSON names, as the last line of EXPLAIN ANALYZE does.
func (s Stats) String() string {
	return fmt.Sprintf("elapsed_ms=%.3f files_total=%d files_read=%d buckets_read=%d bytes_read=%d requests=%d "+
		"rows_decoded=%d peak_memory_bytes=%d spilled_bytes=%d",
		s.ElapsedMillis, s.FilesTotal, s.FilesRead, s.BucketsRead, s.BytesRead, s.Requests, s.RowsDecoded, s.PeakMemory, s.SpilledBytes)
}

// meter gathers a statement's counters from where they are kept.
type meter struct {
	start    time.Time
	elapsed  atomic.Pointer[time.Duration] // Nil while the statement runs.
	rows     atomic.Int64
	affected atomic.Pointer[int64]
	storage  storage.Counters
	files    []*scan.Plan
	budget   *memory.Budget
}

func (m *meter) counted(ctx context.Context) context.Context {
	return storage.WithCounters(ctx, &m.storage)
}

func (m *meter) stop() { m.elapsed.Store(new(time.Since(m.start))) }

func (m *meter) stopped() bool { return m.elapsed.Load() != nil }

func (m *meter) read() Stats {
	elapsed := time.Since(m.start)
	if final := m.elapsed.Load(); final != nil {
		elapsed = *final
	}
	stats := Stats{
		ElapsedMillis: float64(elapsed.Microseconds()) / 1000, Rows: m.rows.Load(), RowsAffected: m.affected.Load(),
		BytesRead: m.storage.Bytes.Load(), Requests: m.storage.Requests.Load(),
	}
	if m.budget != nil {
		stats.PeakMemory, stats.SpilledBytes = m.budget.Peak(), m.budget.Spilled()
	}
	var planned, done int64
	for _, files := range m.files {
		report := files.Report()
		stats.FilesTotal += report.FilesTotal
		stats.FilesRead += report.FilesRead
		stats.BucketsRead += report.BucketsRead
		stats.RowsDecoded += report.RowsDecoded
		planned, done = planned+report.RowsPlanned, done+min(report.RowsDone, report.RowsPlanned)
	}
	if planned > 0 {
		stats.Progress = float64(done) / float64(planned)
	}
	return stats
}
