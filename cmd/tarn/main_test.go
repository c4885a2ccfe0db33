package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	warehouse = "../../testdata/warehouse"
	// endless has 20,000 to the third rows to add up.
	endless = "SELECT sum(a.score * b.score + c.score) FROM ladder.append a, ladder.append b, ladder.append c"
	// huge has 400 million rows to print.
	huge = "SELECT * FROM ladder.append a, ladder.append b"
	// patience only keeps a broken test from hanging.
	patience = time.Minute
)

// TestMain makes the test binary the command when a test starts it, so that tests see real streams, signals and exits.
func TestMain(m *testing.M) {
	if os.Getenv("TARN_TEST_AS_COMMAND") != "" {
		main()
	}
	os.Exit(m.Run())
}

func command(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, os.Args[0], args...)
	cmd.Env = []string{
		"TARN_TEST_AS_COMMAND=1", "HOME=" + t.TempDir(), "TZ=UTC", "TERM=xterm", "AWS_EC2_METADATA_DISABLED=true",
		"GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + t.TempDir(),
	}
	return cmd
}

// inShop returns tarn sql in the shop database.
func inShop(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	return command(t, append([]string{"sql", "-w", warehouse, "-d", "shop"}, args...)...)
}

type ending struct {
	stdout, stderr string
	status         int
}

func finish(t *testing.T, cmd *exec.Cmd) ending {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return ending{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func expectOutput(t *testing.T, cmd *exec.Cmd, want string) {
	t.Helper()
	if got := finish(t, cmd); got != (ending{stdout: want}) {
		t.Errorf("%q: got %+v, want only %q", cmd.Args[1:], got, want)
	}
}

func expectFailure(t *testing.T, cmd *exec.Cmd, status int, parts ...string) {
	t.Helper()
	finish(t, cmd).checkFailure(t, status, parts...)
}

// checkFailure wants no result, and one line that holds all parts.
func (got ending) checkFailure(t *testing.T, status int, parts ...string) {
	t.Helper()
	ok := got.status == status && got.stdout == "" && strings.HasPrefix(got.stderr, "tarn: ") &&
		strings.Count(got.stderr, "\n") == 1 && !strings.Contains(got.stderr, "internal error")
	for _, part := range parts {
		ok = ok && strings.Contains(got.stderr, part)
	}
	if !ok {
		t.Errorf("got status %d, %.80q and %q; want status %d and one line with %q", got.status, got.stdout, got.stderr, status, parts)
	}
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestHelpAndVersion(t *testing.T) {
	expectOutput(t, command(t, "help"), usage)
	expectOutput(t, command(t, "--help", "-h"), usage)
	expectOutput(t, command(t, "help", "sql"), sqlUsage)
	expectOutput(t, command(t, "sql", "-h"), sqlUsage)
	if got := finish(t, command(t, "version")); got.status != 0 || !strings.HasPrefix(got.stdout, "tarn ") {
		t.Errorf("got %+v", got)
	}
	if got := finish(t, command(t)); got.status != 2 || got.stdout != "" || !strings.Contains(got.stderr, usage) {
		t.Errorf("got %+v", got)
	}
}

func TestMistakesInTheCommandLine(t *testing.T) {
	expectFailure(t, command(t, "sqll"), 2, `did you mean "sql"?`)
	expectFailure(t, command(t, "sql", "SELECT 1"), 2, "TARN_WAREHOUSE")
	for message, args := range map[string][]string{
		`did you mean "--format"?`: {"--fromat", "csv"},
		`did you mean "json"?`:     {"--format", "jsno"},
		"needs an argument":        {"--format"},
		"--threads: ":              {"--threads", "257"},
		"--memory: ":               {"--memory", "lots"},
		"put it in quotes":         {"SELECT", "1"},
		"not both":                 {"-f", "a.sql", "SELECT 1"},
		"holds one result":         {"--format", "parquet", "SELECT 1; SELECT 2"},
		"no statement gives rows":  {"--format", "arrow", "USE shop"},
	} {
		expectFailure(t, inShop(t, args...), 2, message)
	}
	if got := finish(t, inShop(t, "--option", "s3.secret-key:hunter2")); got.status != 2 || strings.Contains(got.stderr, "hunter2") {
		t.Errorf("got %+v, want a message without the secret", got)
	}
}

func TestCPUProfile(t *testing.T) {
	cmd, path := inShop(t, "USE shop"), writeFile(t, "")
	cmd.Env = append(cmd.Env, "TARN_CPU_PROFILE="+path)
	expectOutput(t, cmd, "")
	if profile, _ := os.ReadFile(path); !strings.HasPrefix(string(profile), "\x1f\x8b") {
		t.Errorf("got %q, want a gzipped profile", profile)
	}
}
