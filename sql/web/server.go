// Package web serves a warehouse's page, metrics and health over HTTP.
package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"embed"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"github.com/tarnlake/tarn/sql/serving"
)

const (
	idleConnection = time.Minute
	headerBytes    = 32 << 10
)

//go:embed page
var embedded embed.FS

// Server is a [serving.Server].
type Server struct {
	config  *serving.Config
	names   []string
	http    http.Server
	working sync.RWMutex // Shared by the requests that have a session.
}

// New returns a server that is not listening yet. Without TLS it answers only to IP addresses, localhost and names.
func New(config *serving.Config, names ...string) *Server {
	s := &Server{config: config, names: names}
	page, _ := fs.Sub(embedded, "page") // The name is valid.
	guarded := http.NewServeMux()
	guarded.Handle("GET /", http.FileServerFS(page))
	guarded.Handle("GET /metrics", s.loggedIn(s.metrics))
	guarded.Handle("POST /api/tables", s.api(tables))
	guarded.Handle("POST /api/inspect", s.api(inspect))
	guarded.Handle("POST /api/query", s.api(query))
	guarded.Handle("POST /api/profile", s.api(profile))
	all := http.NewServeMux()
	all.Handle("/", s.knownHost(http.NewCrossOriginProtection().Handler(guarded)))
	health := &health{warehouse: config.Warehouse, log: cmp.Or(config.Log, slog.New(slog.DiscardHandler))}
	all.Handle("GET /healthz", health)
	all.Handle("GET /health", health)
	all.HandleFunc("GET /livez", alive)
	s.http = http.Server{
		Handler: sealed(all), ErrorLog: slog.NewLogLogger(health.log.Handler(), slog.LevelDebug), MaxHeaderBytes: headerBytes,
		ReadHeaderTimeout: config.LoginTime, ReadTimeout: config.DeliveryTime, WriteTimeout: config.DeliveryTime, IdleTimeout: idleConnection,
	}
	return s
}

// Serve returns nil after [Server.Shutdown].
func (s *Server) Serve(listener net.Listener) error {
	if listener = netutil.LimitListener(listener, s.config.Connections); s.config.TLS != nil {
		listener = tls.NewListener(listener, s.config.TLS)
	}
	if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Shutdown waits for the running requests until ctx ends, and then cancels them.
func (s *Server) Shutdown(ctx context.Context) error {
	err := s.http.Shutdown(ctx)
	if err != nil {
		_ = s.http.Close()
	}
	s.working.Lock() // A cancelled write still has files to remove.
	defer s.working.Unlock()
	return err
}
