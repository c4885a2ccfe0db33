//go:build unix

package main

import (
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// terminal is a user at the command's terminal.
type terminal struct {
	t      *testing.T
	cmd    *exec.Cmd
	pty    *os.File
	unread string
}

func attach(t *testing.T, cmd *exec.Cmd) *terminal {
	t.Helper()
	file, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 200})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return &terminal{t: t, cmd: cmd, pty: file}
}

// press types keys, waits for each text in turn, and returns all that was shown up to the last.
func (u *terminal) press(keys string, texts ...string) (shown string) {
	u.t.Helper()
	if _, err := u.pty.WriteString(keys); err != nil {
		u.t.Fatal(err)
	}
	buffer := make([]byte, 4096)
	for _, text := range texts {
		for !strings.Contains(u.unread, text) {
			n, err := u.pty.Read(buffer)
			if u.unread += string(buffer[:n]); err != nil {
				u.t.Fatalf("after %q, %q never came in %q", keys, text, u.unread)
			}
		}
		before, after, _ := strings.Cut(u.unread, text)
		shown, u.unread = shown+before+text, after
	}
	return shown
}

func (u *terminal) leave(keys string, status int) {
	u.t.Helper()
	u.press(keys)
	if _ = u.cmd.Wait(); u.cmd.ProcessState.ExitCode() != status {
		u.t.Errorf("got %v, want status %d", u.cmd.ProcessState, status)
	}
}

const shopPrompt = "tarn:shop> "

func TestShellRunsStatementsOfSeveralLines(t *testing.T) {
	user := attach(t, command(t, "sql", "-w", warehouse))
	user.press("", "tarn> ")
	user.press("USE shop;\r", "OK (", shopPrompt)
	user.press("SELECT count(*), ';\r", "-> ")
	user.press("'\tFROM orders;\r", "1170", "1 row (", " s)", shopPrompt)
	user.press("SELECT nothing;\r", "error: line 1, column 8", shopPrompt)
	user.press("SELECT 'dropped\r", "-> ")
	user.press("x", "x")
	user.press("\x03", shopPrompt)
	user.press("SELECT 6 * 7;\r", "42", shopPrompt)
	user.leave("exit\r", 0)
}

func TestCtrlCCancelsOnlyTheQuery(t *testing.T) {
	user := attach(t, inShop(t))
	user.press("", shopPrompt)
	user.press(endless+"; USE ladder;\r", "% scanned")
	user.press("\x03", eraseLine+"error: cancelled", shopPrompt)
	user.press("SELECT 6 * 7;\r", "42", shopPrompt)
	user.leave("\x04", 0)
}

func TestCtrlCEndsAScript(t *testing.T) {
	// Tests that run in the background ignore SIGINT, and the command would inherit that.
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, os.Interrupt)
	defer signal.Stop(caught)
	user := attach(t, inShop(t, endless))
	user.press("", "% scanned")
	user.press("\x03", "tarn: cancelled")
	user.leave("", 130)
}

func TestShellCompletes(t *testing.T) {
	user := attach(t, inShop(t, "--format=csv"))
	user.press("", shopPrompt)
	user.press("sele\t count(*) FROM shop.cust\t WHERE customer_\t <= 25;\r", "\n25\r", shopPrompt)
	user.press("DESC order\t\t", "order_items", "orders")
	user.press("s;\r", "6 rows", shopPrompt)
	user.leave("quit;\r", 0)
}

func TestHistoryIsPrivateAndOutlivesTheShell(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history")
	for _, keys := range []string{"SELECT 1 -- one\r;\rSELECT 6\r* 7;\r", "\x1b[A\r"} {
		cmd := inShop(t)
		cmd.Env = append(cmd.Env, "TARN_HISTORY="+path)
		user := attach(t, cmd)
		user.press("", shopPrompt)
		user.press(keys, " 42 |", shopPrompt)
		user.leave("\\q\r", 0)
	}
	text, _ := os.ReadFile(path)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || !strings.HasPrefix(string(text), "SELECT 1 -- one\n;\nSELECT 6 * 7;\n") {
		t.Errorf("got %q in %v, %v", text, info, err)
	}
}

func TestATerminalGetsNoRawControlCharacters(t *testing.T) {
	for _, format := range []string{"table", "csv", "tsv", "json"} {
		user := attach(t, inShop(t, "--format", format, "SELECT 'a\x1b]0;b\x07' AS `c\x1b[2J`, 'END' AS d"))
		if shown := user.press("", "END"); strings.ContainsAny(strings.ReplaceAll(shown, eraseLine, ""), "\x1b\x07") {
			t.Errorf("%s: got %q", format, shown)
		}
		user.leave("", 0)
	}
	user := attach(t, inShop(t, "--format=parquet", "SELECT 1"))
	user.press("", "not for a terminal")
	user.leave("", 2)
}
