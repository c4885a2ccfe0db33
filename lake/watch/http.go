package watch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
)

// Listen opens an [Address].
func Listen(address string) (net.Listener, error) {
	address, err := Address(address)
	if err != nil {
		return nil, err
	}
	return net.Listen("tcp", address) //nolint:noctx // It does not block.
}

// Address completes an address such as 9090, :9090 or 0.0.0.0:9090. Without a host, it is on loopback.
func Address(address string) (string, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil || port == "" {
		return "", fmt.Errorf("%q is not an address such as :9090 or 0.0.0.0:9090", address)
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), nil
}

// Handler serves /metrics, /healthz, and /livez, which only shows that the process answers.
func (w *Watcher) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", func(out http.ResponseWriter, _ *http.Request) { w.metrics().Send(out) })
	health := func(out http.ResponseWriter, _ *http.Request) {
		health := w.health()
		if out.Header().Set("Content-Type", "application/json"); health.Status == "down" {
			out.WriteHeader(http.StatusServiceUnavailable)
		}
		_ = json.NewEncoder(out).Encode(health) //nolint:errchkjson // Only a client that has left can fail it.
	}
	mux.HandleFunc("GET /healthz", health)
	mux.HandleFunc("GET /health", health)
	mux.HandleFunc("GET /livez", func(out http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(out, "ok\n") })
	return mux
}

type health struct {
	// Status is ok, degraded if some table fails, or down if the warehouse cannot be listed.
	Status string        `json:"status"`
	Error  string        `json:"error,omitempty"`
	Tables []tableHealth `json:"tables"`
}

type tableHealth struct {
	Table  string `json:"table"`
	State  string `json:"state"`
	Reason string `json:"reason,omitempty"`
}

func (w *Watcher) health() health {
	w.mu.Lock()
	defer w.mu.Unlock()
	h := health{Status: "ok", Tables: []tableHealth{}}
	for _, t := range w.sortedTables() {
		state := tableHealth{Table: t.name.String(), State: "ok"}
		if err := t.failure(); err != nil {
			h.Status, state.State, state.Reason = "degraded", "failing", err.Error()
		} else if t.view != nil && t.view.refusal != nil {
			state.State, state.Reason = "left alone", t.view.refusal.Reason
		}
		h.Tables = append(h.Tables, state)
	}
	if w.listErr != nil {
		h.Status, h.Error = "down", w.listErr.Error()
	}
	return h
}

func (t *table) failure() error { return cmp.Or(t.checking.err, t.compacting.err) }

func (w *Watcher) sortedTables() []*table {
	return slices.SortedFunc(maps.Values(w.tables), func(a, b *table) int {
		return cmp.Or(cmp.Compare(a.name.Database, b.name.Database), cmp.Compare(a.name.Table, b.name.Table))
	})
}
