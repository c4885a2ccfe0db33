package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/tarnlake/tarn/internal/output"
	"github.com/tarnlake/tarn/sql"
)

func runSQL(args []string) error {
	flags, err := parseSQLFlags(args)
	if err != nil {
		return err
	}
	interactive := flags.text == nil && flags.file == "" && flags.output == "" && isTerminal(os.Stdin) && isTerminal(os.Stdout)
	var script string
	if !interactive {
		if script, err = readScript(flags); err != nil {
			return err
		}
	}
	session, err := openSession(context.Background(), flags, script)
	if err != nil {
		return err
	}
	r := &runner{session: session, flags: flags, out: os.Stdout}
	if interactive {
		if err := r.checkTerminal(); err != nil {
			return err
		}
		return runShell(r)
	}
	err = runScript(r, script)
	if errors.As(err, new(*sql.Error)) && flags.file != "" && flags.file != "-" {
		return fmt.Errorf("%s: %w", flags.file, err)
	}
	return err
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// createsDatabase reports whether a script has CREATE DATABASE before any statement with rows.
func createsDatabase(script string) bool {
	for statement, err := range sql.Statements(script) {
		if err != nil || statement.HasRows() || statement.CreatesDatabase() {
			return err == nil && statement.CreatesDatabase()
		}
	}
	return false
}

// queriesAgain reports whether a script has a second query, which a cache could serve.
func queriesAgain(script string) bool {
	const longest = 1 << 20 // Beyond this it is not worth parsing twice to find out.
	if !strings.Contains(strings.TrimRight(script, "; \t\r\n"), ";") || len(script) > longest {
		return len(script) > longest
	}
	queries := 0
	for statement, err := range sql.Statements(script) {
		if err != nil || queries == 2 {
			break
		} else if statement.HasRows() {
			queries++
		}
	}
	return queries == 2
}

func openSession(ctx context.Context, flags sqlFlags, script string) (*sql.Session, error) {
	commit, err := flags.commit.options()
	if err != nil {
		return nil, err
	}
	open := sql.Open
	if createsDatabase(script[:min(len(script), 64<<10)]) { // A long INSERT is not parsed twice.
		open = sql.OpenNew
	}
	warehouse, err := open(ctx, flags.warehouse, flags.options)
	if err != nil {
		return nil, err
	}
	bytes := limitMemory(flags.memory)
	if script == "" || queriesAgain(script) {
		warehouse = warehouse.WithCache(bytes)
	}
	session, err := warehouse.WithCommitOptions(commit).NewSession(ctx, flags.database)
	if err != nil {
		return nil, err
	}
	for _, s := range []struct{ flag, variable, value string }{
		{"--threads", "parallel_pipeline_task_num", flags.threads},
		{"--memory", "exec_mem_limit", flags.memory},
	} {
		if s.value == "" {
			continue
		}
		if err := session.Set(s.variable, s.value); err != nil {
			return nil, usagef("%s: %w", s.flag, err)
		}
	}
	return session, nil
}

// runScript stops at the first statement that fails.
func runScript(r *runner, script string) error {
	if err := checkResults(r.flags, script); err != nil {
		return err
	}
	discard, commit := func() {}, func() error { return nil }
	if r.flags.output != "" && r.flags.output != "-" {
		if sameFile(r.flags.file, r.flags.output) {
			return usagef("-o would overwrite the script %s", r.flags.file)
		}
		file, err := output.Create(r.flags.output)
		if err != nil {
			return err
		}
		r.out, r.atomic, discard, commit = file.File, file.IsAtomic(), file.Discard, file.Commit
	}
	defer discard()
	if err := r.checkTerminal(); err != nil {
		return err
	}
	ctx, stop := cancelOnSignals(context.Background(), discard)
	defer stop()
	if err := r.run(ctx, script); err != nil {
		return err
	}
	return commit()
}

// checkResults refuses, before anything runs, a script whose results the output cannot hold.
func checkResults(flags sqlFlags, script string) error {
	if flags.output == "" && !flags.format.IsBinary() {
		return nil
	}
	results := 0
	for statement, err := range sql.Statements(script) {
		if err != nil {
			return err
		}
		if statement.HasRows() {
			results++
		}
	}
	switch {
	case results == 0:
		return usagef("no statement gives rows to write")
	case results > 1 && flags.format.IsBinary():
		return usagef("the %s format holds one result, but %d statements give rows", flags.format, results)
	default:
		return nil
	}
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && first.Mode().IsRegular() && os.SameFile(first, second)
}
