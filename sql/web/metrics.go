package web

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"runtime"
	runtimemetrics "runtime/metrics"
	"sync"
	"time"

	"github.com/tarnlake/tarn/internal/metrics"
	"github.com/tarnlake/tarn/sql"
	"github.com/tarnlake/tarn/sql/serving"
)

func (s *Server) metrics(out http.ResponseWriter, _ *http.Request, _ serving.Login) {
	e, t := &metrics.Exposition{Prefix: "tarn_"}, s.config.Warehouse.Totals()
	add := func(name, help string, value int64, labels ...string) { e.Add(name, help, float64(value), labels...) }
	ended := func(outcome string, count int64) {
		add("statements_total", "Statements that have ended.", count, metrics.Label("outcome", outcome))
	}
	ended("succeeded", t.Succeeded)
	ended("failed", t.Failed)
	ended("cancelled", t.Cancelled)
	e.AddHistogram("statement_seconds", "Time from parsing to the last row.", sql.DurationBounds[:], t.Durations[:], t.Seconds)
	add("statements_running", "Statements that are being planned or run.", t.Running)
	add("statements_waiting", "Statements that queue for memory.", t.Waiting)
	add("sessions", "Clients that are logged in.", t.Sessions)
	add("result_rows_total", "Rows of results.", t.Rows)
	add("read_bytes_total", "Bytes read from storage.", t.BytesRead)
	add("spilled_bytes_total", "Bytes written to temporary files.", t.SpilledBytes)
	add("statement_memory_bytes", "What statements hold.", t.Memory)
	add("memory_limit_bytes", "The limit of statements and cache together.", t.MemoryLimit)
	for _, usage := range s.config.Warehouse.CacheUsage() {
		kind := metrics.Label("kind", usage.Kind)
		add("cache_bytes", "What the cache holds.", usage.Bytes, kind)
		add("cache_hits_total", "Values that were found in the cache.", usage.Hits, kind)
		add("cache_misses_total", "Values that were not.", usage.Misses, kind)
		add("cache_evictions_total", "Values that were dropped to make room.", usage.Evictions, kind)
	}
	samples := []runtimemetrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	runtimemetrics.Read(samples)
	add("live_heap_bytes", "What the last garbage collection kept.", int64(samples[0].Value.Uint64()))
	add("process_memory_bytes", "What the process has from the system.", int64(samples[1].Value.Uint64()-samples[2].Value.Uint64()))
	add("goroutines", "Goroutines of the process.", int64(runtime.NumGoroutine()))
	e.Send(out)
}

// health tells whether the warehouse can be listed. Anyone may ask, so it gives no cause and seldom asks the storage.
type health struct {
	warehouse *sql.Warehouse
	log       *slog.Logger

	mu      sync.Mutex
	checked time.Time
	err     error
}

func (h *health) ServeHTTP(out http.ResponseWriter, _ *http.Request) {
	status := "ok"
	if out.Header().Set("Content-Type", "application/json"); h.check() != nil {
		status = "down"
		out.WriteHeader(http.StatusServiceUnavailable)
	}
	_, _ = io.WriteString(out, `{"status":"`+status+"\"}\n")
}

func (h *health) check() error {
	const fresh, patience = time.Second, 5 * time.Second
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.checked) < fresh {
		return h.err
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	session, err := h.warehouse.NewSession(ctx, "")
	if err == nil {
		_, err = session.Databases(ctx)
	}
	if err != nil && h.err == nil {
		h.log.Error("cannot list the warehouse", "error", err.Error())
	}
	h.checked, h.err = time.Now(), err
	return err
}

func alive(out http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(out, "ok\n") }
