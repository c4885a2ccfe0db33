package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/tarnlake/tarn/lake/compact"
	"github.com/tarnlake/tarn/lake/watch"
)

const (
	// compactGCPercent keeps garbage small at no cost, since a compaction's buffers hold no pointers.
	compactGCPercent = 40
	// compactGrace is how long a stop may take: a commit under way must learn its outcome before files are removed.
	// It is under the 30 s that Kubernetes allows.
	compactGrace = 25 * time.Second
)

func runCompact(args []string) error {
	flags, err := parseCompactFlags(args)
	if err != nil {
		return err
	}
	ctx, stop := cancelOn(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, func() {
		stop() // A second signal ends the process at once.
		time.Sleep(compactGrace)
		os.Exit(report(errors.New("storage did not answer in time; unfinished files are left as orphans")))
	})
	warehouse, means, err := flags.open(ctx)
	if err != nil {
		return err
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(compactGCPercent)
	}
	c := &flags.config
	c.Catalog, c.Commit, c.Resources = warehouse, means.Commit, compact.Resources{Threads: means.Threads, Budget: means.Budget}
	if flags.watch {
		return runWatch(ctx, flags)
	}
	for _, notice := range flags.notices {
		tell("note: ", notice)
	}
	printer := newPassPrinter(c.DryRun)
	err = watch.Once(ctx, *c, printer)
	return printer.finish(err)
}

func runWatch(ctx context.Context, flags compactFlags) error {
	options := &slog.HandlerOptions{Level: flags.logLevel}
	var handler slog.Handler = slog.NewTextHandler(os.Stderr, options)
	if flags.logJSON {
		handler = slog.NewJSONHandler(os.Stderr, options)
	}
	log := slog.New(handler)
	for _, notice := range flags.notices {
		log.Warn("check --table-option", "reason", notice)
	}
	flags.config.Log, flags.config.Rest = log, releaseMemory
	watcher := watch.New(flags.config)
	if flags.http != "" {
		listener, err := watch.Listen(flags.http)
		if err != nil {
			return fmt.Errorf("--http: %w", err)
		}
		const patience = 10 * time.Second
		server := &http.Server{
			Handler: watcher.Handler(), ReadTimeout: patience, WriteTimeout: patience, ErrorLog: slog.NewLogLogger(handler, slog.LevelWarn),
		}
		defer server.Close()
		log.Info("serving metrics and health", "address", listener.Addr().String())
		go func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				log.Error("cannot serve metrics and health", "error", err.Error())
			}
		}()
	}
	return watcher.Run(ctx)
}

// releaseMemory collects twice, because pooled buffers outlive one collection.
func releaseMemory() {
	debug.FreeOSMemory()
	debug.FreeOSMemory()
}
