// Package mysql serves a warehouse over MySQL's protocol.
//
// Packets, constants and password hashes are go-mysql's. Its server package is not used: it would start a SQL parser's
// tables in every run of the command, and it chooses the connection's id, which KILL needs to be the session's.
package mysql

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tarnlake/tarn/sql/serving"
)

// acceptPause is the wait after a failed accept, as when the process is out of descriptors.
const acceptPause = 50 * time.Millisecond

// Server is a [serving.Server].
type Server struct {
	config   *serving.Config
	log      *slog.Logger
	draining atomic.Bool
	running  sync.WaitGroup

	mu          sync.Mutex
	listeners   []net.Listener
	connections map[*connection]struct{}
}

// New returns a server that is not listening yet.
func New(config *serving.Config) *Server {
	return &Server{config: config, log: cmp.Or(config.Log, slog.New(slog.DiscardHandler)), connections: map[*connection]struct{}{}}
}

// Serve returns nil after [Server.Shutdown].
func (s *Server) Serve(listener net.Listener) error {
	defer listener.Close()
	s.mu.Lock()
	s.listeners = append(s.listeners, listener)
	s.mu.Unlock()
	for !s.draining.Load() {
		switch accepted, err := listener.Accept(); {
		case err == nil:
			s.admit(accepted)
		case s.draining.Load():
		case errors.Is(err, net.ErrClosed):
			return err
		default:
			s.log.Warn("cannot accept a MySQL connection", "error", err)
			time.Sleep(acceptPause)
		}
	}
	return nil
}

func (s *Server) admit(accepted net.Conn) {
	c := newConnection(s, accepted)
	s.mu.Lock()
	admitted := !s.draining.Load() && len(s.connections) < s.config.Connections
	if admitted {
		s.connections[c] = struct{}{}
		s.running.Go(func() {
			defer c.drop()
			defer s.forget(c)
			c.serve()
		})
	}
	s.mu.Unlock()
	if !admitted {
		c.turnAway()
	}
}

func (s *Server) forget(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.connections, c)
}

// Shutdown closes idle connections at once, and the others when their statements end. When ctx ends, it cancels those.
func (s *Server) Shutdown(ctx context.Context) error {
	s.mu.Lock()
	s.draining.Store(true)
	for _, listener := range s.listeners {
		_ = listener.Close()
	}
	for c := range s.connections {
		c.socket.interruptRead()
	}
	s.mu.Unlock()
	stop := context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for c := range s.connections {
			c.drop()
		}
	})
	if s.running.Wait(); stop() {
		return nil
	}
	return ctx.Err()
}
