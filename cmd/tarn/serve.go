package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/tarnlake/tarn/sql"
	"github.com/tarnlake/tarn/sql/flight"
	"github.com/tarnlake/tarn/sql/mysql"
	"github.com/tarnlake/tarn/sql/serving"
	"github.com/tarnlake/tarn/sql/web"
)

// cancelGrace is how long the statements that outlast a drain may take to stop.
const cancelGrace = 8 * time.Second

// endpoint is a server on its open port.
type endpoint struct {
	serving.Server
	protocol string
	listener net.Listener
}

func runServe(args []string) error {
	flags, err := parseServeFlags(args)
	if err != nil {
		return err
	}
	ctx, stop := cancelOn(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Ignore(syscall.SIGPIPE) // A log that nobody reads any more must not end the server.
	users := flags.users()
	config := &serving.Config{Log: slog.New(slog.NewTextHandler(os.Stderr, nil)), Limits: flags.limits}
	for _, u := range users {
		config.Logins = append(config.Logins, u.Login)
	}
	if config.TLS, err = flags.encryption(); err != nil {
		return err
	}
	if config.Warehouse, err = flags.openShared(ctx); err != nil {
		return err
	}
	endpoints, err := flags.listen(config)
	if err != nil {
		return err
	}
	if err := show(flags.welcome(endpoints, users)); err != nil {
		return err
	}
	failed := make(chan error, len(endpoints))
	for _, e := range endpoints {
		config.Log.Info("listening", "protocol", e.protocol, "address", e.listener.Addr().String(), "tls", config.TLS != nil)
		go func() { failed <- e.Serve(e.listener) }()
	}
	select {
	case <-ctx.Done():
	case err = <-failed:
	}
	stop() // A second signal ends the process at once.
	return errors.Join(err, drain(endpoints, flags.drain, config.Log))
}

func (f *serveFlags) openShared(ctx context.Context) (*sql.Warehouse, error) {
	_, options, commit, err := f.check()
	if err != nil {
		return nil, err
	}
	open := sql.Open
	if f.allowWrites {
		open = sql.OpenNew
	}
	warehouse, err := open(ctx, f.warehouse, options)
	if err != nil {
		return nil, err
	}
	bytes := limitMemory(f.memory)
	return warehouse.WithCatalogName(f.catalogName).WithCommitOptions(commit).WithCache(bytes).WithSharing(bytes, f.threads), nil
}

func (f *serveFlags) listen(config *serving.Config) (endpoints []endpoint, _ error) {
	servers := map[string]serving.Server{"mysql": mysql.New(config), "flight": flight.New(config), "http": web.New(config, f.httpNames...)}
	for _, p := range f.ports {
		listener, err := net.ListenTCP("tcp", p.address)
		if err != nil {
			return nil, fmt.Errorf("--%s: %w", p.protocol, err)
		}
		endpoints = append(endpoints, endpoint{servers[p.protocol], p.protocol, listener})
	}
	return endpoints, nil
}

// drain stops accepting, and lets the running statements end.
func drain(endpoints []endpoint, limit time.Duration, log *slog.Logger) error {
	log.Info("draining", "timeout", limit.String())
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	var draining sync.WaitGroup
	for _, e := range endpoints {
		draining.Go(func() {
			if e.Shutdown(ctx) != nil {
				log.Warn("cancelled what was still running", "protocol", e.protocol)
			}
		})
	}
	done := make(chan struct{})
	go func() {
		draining.Wait()
		close(done)
	}()
	select {
	case <-done:
		log.Info("stopped")
		return nil
	case <-time.After(limit + cancelGrace):
		return errors.New("cancelled statements did not stop in time; unfinished files are left as orphans")
	}
}
