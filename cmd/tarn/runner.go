package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/tarnlake/tarn/sql"
)

// errPipeClosed means that whoever read the results wants no more, which needs no message.
var errPipeClosed = errors.New("the pipe was closed")

// runner runs statements and prints what they give.
type runner struct {
	session *sql.Session
	flags   sqlFlags
	out     *os.File
	atomic  bool // After a failure, nobody sees what was written to out.
	timed   bool // Each statement is followed by its rows and time.
}

func (r *runner) checkTerminal() error {
	if r.flags.format.IsBinary() && isTerminal(r.out) {
		return usagef("the %s format is not for a terminal: use -o FILE, or a pipe", r.flags.format)
	}
	return nil
}

func (r *runner) run(ctx context.Context, script string) error {
	for statement, err := range sql.Statements(script) {
		if err != nil {
			return err
		}
		result, err := r.answer(ctx, statement)
		if err != nil {
			return err
		}
		if err := r.summarise(statement, result); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) answer(ctx context.Context, statement *sql.Statement) (*sql.Result, error) {
	progress := startProgress(func() string { return "planning" })
	defer progress.stop()
	out := &resultWriter{file: r.out, progress: progress}
	result, err := r.session.Run(ctx, statement)
	if err == nil {
		progress.follow(result)
		err = result.Write(ctx, out, sql.WriteOptions{Format: r.flags.format, Terminal: isTerminal(r.out), Raw: r.flags.raw})
	}
	switch {
	case err != nil && ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.Is(out.err, syscall.EPIPE):
		return nil, errPipeClosed
	case out.err != nil:
		err = fmt.Errorf("cannot write the result: %w", out.err)
	}
	if err != nil && out.started && !r.atomic {
		err = fmt.Errorf("%w (the output is incomplete)", err)
	}
	return result, err
}

// summarise prints what follows a result on standard error.
func (r *runner) summarise(statement *sql.Statement, result *sql.Result) error {
	for _, notice := range result.Notices() {
		tell("note: ", notice)
	}
	if r.timed || result.Stats().RowsAffected != nil && isTerminal(os.Stderr) {
		fmt.Fprintf(os.Stderr, "%s (%.3f s)\n\n", outcome(statement, result), result.Stats().ElapsedMillis/1000)
	}
	if r.flags.stats {
		return json.NewEncoder(os.Stderr).Encode(result.Stats())
	}
	return nil
}

func outcome(statement *sql.Statement, result *sql.Result) string {
	switch rows, affected := result.Stats().Rows, result.Stats().RowsAffected; {
	case affected != nil && *affected == 1:
		return "OK, 1 row affected"
	case affected != nil:
		return fmt.Sprintf("OK, %d rows affected", *affected)
	case !statement.HasRows():
		return "OK"
	case rows == 1:
		return "1 row"
	default:
		return fmt.Sprintf("%d rows", rows)
	}
}

// resultWriter passes one result to a file, and remembers how that went.
type resultWriter struct {
	file     *os.File
	progress *progress
	started  bool
	err      error
}

func (w *resultWriter) Write(p []byte) (int, error) {
	if !w.started {
		w.started = true
		// Anything but a file may end up on the terminal that shows the progress line.
		if info, err := w.file.Stat(); err != nil || !info.Mode().IsRegular() {
			w.progress.stop()
		}
	}
	n, err := w.file.Write(p)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		w.err = cause.Err
	}
	return n, err
}
