package main

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestFormats(t *testing.T) {
	const query = "SELECT order_id, shipped_on, total FROM orders WHERE order_id = 17"
	for format, want := range map[string]string{
		"csv":  "order_id,shipped_on,total\n17,2025-01-03,571.38\n",
		"tsv":  "order_id\tshipped_on\ttotal\n17\t2025-01-03\t571.38\n",
		"json": `{"order_id":17,"shipped_on":"2025-01-03","total":"571.38"}` + "\n",
		"table": `+----------+------------+--------+
| order_id | shipped_on | total  |
+----------+------------+--------+
|       17 | 2025-01-03 | 571.38 |
+----------+------------+--------+
`,
	} {
		expectOutput(t, inShop(t, query, "--format", format), want)
	}
	for ending, start := range map[string]string{".CSV": "order_id,", ".jsonl": "{", ".parquet": "PAR1", ".arrow": "\xff\xff\xff\xff", ".txt": "+-"} {
		path := filepath.Join(t.TempDir(), "out"+ending)
		expectOutput(t, inShop(t, "-o", path, query), "")
		if got, _ := os.ReadFile(path); !strings.HasPrefix(string(got), start) {
			t.Errorf("%s: got %q, want it to start with %q", ending, got, start)
		}
	}
}

func TestScriptsAsPeopleSaveThem(t *testing.T) {
	const script, want = "-- A comment.\nUSE shop;\nSELECT 'é\n湖' AS a; SELECT 2 AS b\n", `{"a":"é\n湖"}` + "\n" + `{"b":2}` + "\n"
	expectOutput(t, inShop(t, script, "--format=json"), want)
	windows := strings.ReplaceAll(script, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	for _, saved := range []string{script, windows, "\uFEFF" + script, utf16, strings.ReplaceAll(script, "\n", "\r")} {
		expectOutput(t, inShop(t, "--format=json", "-f", writeFile(t, saved)), want)
		cmd := command(t, "sql", "--format=json")
		cmd.Env, cmd.Stdin = append(cmd.Env, "TARN_WAREHOUSE="+warehouse), strings.NewReader(saved)
		expectOutput(t, cmd, want)
	}
	expectFailure(t, inShop(t, "-f", writeFile(t, "USE shop;\nSELECT 'M\xfcnchen'")), 1, "line 2 is not UTF-8")
	expectFailure(t, inShop(t, "-f", writeFile(t, "USE shop;\n  SELEC 1")), 1, "file: line 2, column 3")
	expectFailure(t, inShop(t, "-f", "absent.sql"), 1, "cannot read absent.sql")
	expectFailure(t, inShop(t, "-f", writeFile(t, strings.Repeat(" ", maxScriptBytes+1))), 1, "limit of 64 MiB")
}

func TestAScriptStopsAtItsFirstFailure(t *testing.T) {
	got := finish(t, inShop(t, "--format=csv", "SELECT 1 AS a; SELECT nothing; SELECT 3"))
	if got.stdout != "a\n1\n" || got.status != 1 || !strings.Contains(got.stderr, "column 23") {
		t.Errorf("got %+v", got)
	}
}

func TestStatsAndNoticesGoToStandardError(t *testing.T) {
	got := finish(t, inShop(t, "--stats", "--format=csv", "USE cases; SELECT max(concat(v, '')) AS v FROM dv_level0"))
	lines := strings.Split(strings.TrimSpace(got.stderr), "\n")
	if got.stdout != "v\na9\n" || len(lines) != 3 || !strings.HasPrefix(lines[1], "note: ") {
		t.Fatalf("got %+v, want the result, two lines of counters and a notice", got)
	}
	var stats map[string]float64
	if err := json.Unmarshal([]byte(lines[2]), &stats); err != nil {
		t.Fatal(err)
	}
	for name := range strings.FieldsSeq("elapsed_ms rows files_total files_read buckets_read bytes_read requests rows_decoded") {
		if stats[name] <= 0 {
			t.Errorf("%s is missing from %s", name, lines[2])
		}
	}
}

func TestMessagesHoldNoControlCharacters(t *testing.T) {
	expectFailure(t, command(t, "sql", "-w", "a\x1b[2J\nb", "SELECT 1"), 1, `a\x1b[2J\nb`)
}

func TestAClosedPipeEndsTheQueryQuietly(t *testing.T) {
	for _, format := range []string{"table", "csv", "json", "arrow", "parquet"} {
		var stderr strings.Builder
		cmd := inShop(t, "--format", format, huge)
		cmd.Stderr = &stderr
		pipe, err := cmd.StdoutPipe()
		if err != nil || cmd.Start() != nil {
			t.Fatal("the command did not start")
		}
		if _, err := io.ReadFull(pipe, make([]byte, 100)); err != nil {
			t.Errorf("%s: %v", format, err)
		}
		pipe.Close()
		_ = cmd.Wait()
		if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGPIPE || stderr.Len() > 0 {
			t.Errorf("%s: got %v and %q, want a quiet end by SIGPIPE", format, cmd.ProcessState, &stderr)
		}
	}
}

func expectUntouched(t *testing.T, path, text string) {
	t.Helper()
	got, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(filepath.Dir(path)); string(got) != text || len(entries) != 1 {
		t.Errorf("got %.40q among %v, want only %q", got, entries, text)
	}
}

func TestAFailureLeavesTheOutputFileAsItWas(t *testing.T) {
	path := writeFile(t, "SELECT 1")
	expectFailure(t, inShop(t, "-o", path, "SELECT * FROM ladder.append; SELECT nothing"), 1, "nothing")
	expectFailure(t, inShop(t, "-o", path, "-f", path), 2, "overwrite the script")
	expectFailure(t, inShop(t, "-o", filepath.Join(path, "below"), "SELECT 1"), 1, "cannot write")
	expectUntouched(t, path, "SELECT 1")
}

func TestASignalLeavesTheOutputFileAsItWas(t *testing.T) {
	path := writeFile(t, "old")
	cmd := inShop(t, "-o", path, "--stats", "SELECT 1; "+endless)
	pipe, err := cmd.StderrPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("the command did not start")
	}
	if _, err := pipe.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Process.Signal(syscall.SIGTERM)
	stderr, _ := io.ReadAll(pipe)
	_ = cmd.Wait()
	if cmd.ProcessState.ExitCode() != 143 || !strings.HasSuffix(string(stderr), "tarn: cancelled\n") {
		t.Errorf("got %v and %q", cmd.ProcessState, stderr)
	}
	expectUntouched(t, path, "old")
}

func TestALateFailureSaysThatTheOutputIsIncomplete(t *testing.T) {
	got := finish(t, inShop(t, "--format=json", "--threads=1", `SET enable_strict_cast = true, batch_size = 100;
		SELECT *, CAST(if(id < 4900, '1', code) AS INT) FROM (SELECT * FROM ladder.append ORDER BY id) t`))
	if got.status != 1 || got.stdout == "" || !strings.HasSuffix(got.stderr, "(the output is incomplete)\n") {
		t.Errorf("got status %d, %d bytes and %q", got.status, len(got.stdout), got.stderr)
	}
}
