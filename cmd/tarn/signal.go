package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// interruption is the error of a statement that a signal cancelled.
type interruption struct{ signal syscall.Signal }

func (interruption) Error() string { return "cancelled" }

// exitGrace is how long a cancelled statement may take to end. One that writes to a stalled pipe never would.
const exitGrace = 2 * time.Second

// cancelOnSignals returns a context that the signals which ask a process to end will cancel. If stop is not called soon
// after that, the process calls cleanUp and exits.
func cancelOnSignals(parent context.Context, cleanUp func()) (ctx context.Context, stop func()) {
	ctx, stop = cancelOn(parent, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, func() {
		if cause, ok := context.Cause(ctx).(interruption); ok { //nolint:errorlint // The cause is never wrapped.
			time.Sleep(exitGrace)
			cleanUp()
			os.Exit(report(cause))
		}
	})
	return ctx, stop
}

// cancelOn returns a context that any of signals cancels, with an [interruption] as the cause.
// A signal that the process was told to ignore, as by nohup, stays ignored.
func cancelOn(parent context.Context, signals ...syscall.Signal) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	received := make(chan os.Signal, 1)
	for _, s := range signals {
		if !signal.Ignored(s) {
			signal.Notify(received, s)
		}
	}
	go func() {
		select {
		case s := <-received:
			cancel(interruption{s.(syscall.Signal)})
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(received)
		cancel(nil)
	}
}
