package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/peterh/liner"

	"github.com/tarnlake/tarn/internal/output"
	"github.com/tarnlake/tarn/sql"
)

// history is the editor's history, kept in a file that only its owner can read. Each entry is appended at once,
// so several shells share the file, and one that is killed loses nothing.
type history struct {
	editor *liner.State
	path   string // Empty if nothing is saved.
}

func historyPath() string {
	if path, set := os.LookupEnv("TARN_HISTORY"); set {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".tarn_history")
}

func openHistory(editor *liner.State) history {
	h := history{editor: editor, path: historyPath()}
	if h.path != "" {
		h.check(h.load())
	}
	return h
}

func (h *history) load() error {
	info, err := os.Stat(h.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil
	}
	text, err := os.ReadFile(h.path)
	if err != nil {
		return err
	}
	entries := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, entry := range entries[max(0, len(entries)-liner.HistoryLimit):] {
		h.editor.AppendHistory(output.Printable(entry))
	}
	return os.Chmod(h.path, 0o600)
}

// add records a statement as one line, unless a line of it ends inside a comment or quotes.
func (h *history) add(lines []string) {
	if !slices.ContainsFunc(lines[:len(lines)-1], func(line string) bool { return !sql.Terminated(line + ";") }) {
		lines = []string{strings.Join(lines, " ")}
	}
	for _, line := range lines {
		h.editor.AppendHistory(line)
	}
	if h.path != "" {
		h.check(appendPrivately(h.path, strings.Join(lines, "\n")+"\n"))
	}
}

func appendPrivately(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// check gives up on the file after a failure, which is no reason to stop working.
func (h *history) check(err error) {
	if err != nil {
		tell("note: ", "the history is not saved: "+err.Error())
		h.path = ""
	}
}
