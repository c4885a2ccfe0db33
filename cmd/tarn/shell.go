package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/peterh/liner"

	"github.com/tarnlake/tarn/sql"
)

const shellHelp = `End each statement with a semicolon. Try SHOW DATABASES, USE db, SHOW TABLES, DESCRIBE t, SELECT or EXPLAIN.
Tab completes, Up and Ctrl-R search the history, Ctrl-C cancels, and exit or Ctrl-D leaves.
`

// completionTimeout keeps a slow warehouse from freezing the prompt.
const completionTimeout = 2 * time.Second

type shell struct {
	*runner
	editor  *liner.State
	history history
	lines   []string // Of the statement being typed.
}

func runShell(r *runner) error {
	if err := checkWarehouse(r.session); err != nil {
		return err
	}
	// Between statements, and on terminals where the editor does not see it as a key, Ctrl-C must not end the shell.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT)
	s := &shell{runner: r, editor: liner.NewLiner()}
	defer s.editor.Close()
	s.restoreTerminalOn(syscall.SIGTERM)
	s.timed = true
	s.editor.SetCtrlCAborts(true)
	s.editor.SetTabCompletionStyle(liner.TabPrints)
	s.editor.SetWordCompleter(s.complete)
	s.history = openHistory(s.editor)
	fmt.Fprint(os.Stderr, shellHelp, "\n")
	for {
		switch err := s.step(); {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, liner.ErrPromptAborted):
			s.lines = nil
		case err != nil:
			return err
		}
	}
}

// checkWarehouse finds a wrong address, key or database on S3 now, instead of at the first statement.
func checkWarehouse(session *sql.Session) error {
	check := "SHOW DATABASES"
	if session.Database() != "" {
		check = "SHOW TABLES"
	}
	_, err := session.Query(context.Background(), check)
	return err
}

func (s *shell) restoreTerminalOn(ending syscall.Signal) {
	ctx, _ := cancelOn(context.Background(), ending)
	context.AfterFunc(ctx, func() {
		_ = s.editor.Close()
		os.Exit(report(context.Cause(ctx)))
	})
}

// step takes one line, and runs the statement if that ends it. It returns io.EOF when the user leaves.
func (s *shell) step() error {
	line, err := s.editor.Prompt(s.prompt())
	if errors.Is(err, io.EOF) {
		fmt.Fprintln(os.Stderr)
		if len(s.lines) > 0 {
			tell("note: ", "the last statement had no semicolon, and was not run")
		}
	}
	if err != nil {
		return err
	}
	if len(s.lines) == 0 {
		switch strings.ToLower(strings.Trim(line, " \t;")) {
		case "exit", "quit", `\q`:
			return io.EOF
		case "help", `\h`, `\?`, "?":
			fmt.Fprint(os.Stderr, shellHelp)
			return nil
		case "":
			return nil
		}
	}
	s.lines = append(s.lines, line)
	if strings.Contains(line, ";") && sql.Terminated(strings.Join(s.lines, "\n")) {
		s.submit()
	}
	return nil
}

func (s *shell) submit() {
	script := strings.Join(s.lines, "\n")
	s.history.add(s.lines)
	s.lines = nil
	ctx, stop := cancelOn(context.Background(), syscall.SIGINT)
	defer stop()
	if err := s.run(ctx, script); err != nil {
		tell("error: ", err.Error())
		fmt.Fprintln(os.Stderr)
	}
}

func (s *shell) prompt() string {
	name := "tarn"
	if database := s.session.Database(); database != "" {
		name += ":" + strings.Map(func(r rune) rune {
			if unicode.IsPrint(r) {
				return r
			}
			return '?'
		}, fmt.Sprintf("%.24s", database))
	}
	if len(s.lines) > 0 {
		return strings.Repeat(" ", utf8.RuneCountInString(name)-1) + "-> "
	}
	return name + "> "
}

// complete makes a tab a space where there is nothing to add, because pasted SQL has tabs too.
func (s *shell) complete(line string, position int) (head string, completions []string, tail string) {
	head = string([]rune(line)[:position])
	tail = line[len(head):]
	if last, _ := utf8.DecodeLastRuneInString(head); head == "" || unicode.IsSpace(last) {
		return head, []string{" "}, tail
	}
	ctx, cancel := context.WithTimeout(context.Background(), completionTimeout)
	defer cancel()
	word, completions := s.session.Complete(ctx, strings.Join(s.lines, "\n")+"\n"+head, tail)
	if len(word) > len(head) || len(completions) == 0 || len(completions) == 1 && completions[0] == word {
		return head, []string{" "}, tail
	}
	return strings.TrimSuffix(head, word), completions, tail
}
