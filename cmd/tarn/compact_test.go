package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tarnlake/tarn/internal/tabletest"
	"github.com/tarnlake/tarn/lake/watch"
)

// copyTables returns a new warehouse with some of the Java-written tables, each given as DB.db/TABLE.
func copyTables(t *testing.T, tables ...string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my lake")
	for _, table := range tables {
		if err := os.CopyFS(filepath.Join(dir, table), os.DirFS(filepath.Join(warehouse, table))); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func expectParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestCompactOnce(t *testing.T) {
	lake := copyTables(t, "shop.db/orders", "shop.db/customers", "cases.db/row_tracking", "cases.db/variant")
	if err := os.RemoveAll(filepath.Join(lake, "shop.db/customers/bucket-1")); err != nil {
		t.Fatal(err)
	}
	rows := func() ending { return finish(t, command(t, "sql", "-w", lake, "SELECT * FROM shop.orders ORDER BY 1")) }
	before := rows()
	args := []string{"compact", "-w", lake, "--full", "--table-option", "snapshot.num-retained.min=2", "--table-option", "snapshot.num-retained.max=2"}

	dry := finish(t, command(t, append(args, "--dry-run", "shop.orders")...))
	expectParts(t, dry.stdout, "shop.orders: would rewrite 12 files", "  bucket-3: ", "    rewrite data-", "would expire 1, 2, 3;",
		"    delete "+filepath.Join(lake, "shop.db/orders/snapshot/snapshot-3"), "nothing has changed")

	got := finish(t, command(t, args...))
	expectParts(t, got.stdout, "shop.orders: rewrote 12 files", "(snapshot 5)", "expired 1, 2, 3;", "compacted 1 of 4 tables", "2 tables left alone")
	expectParts(t, got.stderr, "cases.row_tracking: left alone: ", "cases.variant: left alone: ", "shop.customers: failed: ",
		"tarn: 1 of 4 tables failed\n")
	if dry.status != 0 || got.status != 1 || before.status != 0 || rows() != before {
		t.Errorf("got the statuses %d and %d, or other rows", dry.status, got.status)
	}
	if got := finish(t, command(t, append(args, "--exclude", "cust*", "--shard", "1/1")...)); got.status != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestMistakesInCompact(t *testing.T) {
	lake := copyTables(t, "shop.db/orders")
	expectOutput(t, command(t, "help", "compact"), compactUsage)
	for message, args := range map[string][]string{
		"it takes I/N":           {"--shard", "4/3"},
		"cannot go with --watch": {"--watch", "--dry-run"},
		"needs --watch":          {"--http", ":0"},
		"such as 500ms":          {"--watch", "--interval", "0s"},
		"is not a pattern":       {"--include", "["},
		"Europe/Berlin":          {"--time-zone", "Mars"},
		"'target-file-size'":     {"--table-option", "target-file-size=big"},
		"as DB.TABLE":            {"orders"},
	} {
		expectFailure(t, command(t, append([]string{"compact", "-w", lake}, args...)...), 2, message)
	}
	expectFailure(t, command(t, "compact", "-w", lake+"s"), 1, "does not exist")
	expectFailure(t, command(t, "compact", "-w", lake+"s", "--watch"), 1, "does not exist")
	expectFailure(t, command(t, "inspect", "-w", lake, "shop.order"), 1, `did you mean "orders"?`)
}

// watching is a running tarn compact --watch.
type watching struct {
	*exec.Cmd
	log *bufio.Scanner
}

func startWatch(t *testing.T, lake string) watching {
	t.Helper()
	cmd := command(t, "compact", "-w", lake, "--watch", "--assume-write-only", "--interval", "20ms", "--http", ":0", "--log-format", "json",
		"--option", "s3.secret-key=hunter2", "--option", "s3.access-key=me")
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	return watching{cmd, bufio.NewScanner(stderr)}
}

// await returns the next line of the log that has a message.
func (w watching) await(t *testing.T, message string) (line map[string]any) {
	t.Helper()
	for w.log.Scan() {
		if err := json.Unmarshal(w.log.Bytes(), &line); err != nil || strings.Contains(w.log.Text(), "hunter2") {
			t.Fatalf("the log has %q", w.log.Text())
		}
		if line["msg"] == message {
			return line
		}
	}
	t.Fatalf("the log ended without %q", message)
	return nil
}

func fetch(t *testing.T, url string) string {
	t.Helper()
	response, err := http.Get(url) //nolint:noctx,gosec // The command's own port.
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestWatchIsKilledAndThenTerminated(t *testing.T) {
	lake := copyTables(t, "cases.db/dv_level0")
	first := startWatch(t, lake)
	first.await(t, "compacted")
	_ = first.Process.Kill()
	_ = first.Wait()

	// Another table of Java's arrives, whose level 0 is invisible too.
	second := startWatch(t, lake)
	address, _ := second.await(t, "serving metrics and health")["address"].(string)
	second.await(t, "looking after the table")
	if err := os.Rename(filepath.Join(copyTables(t, "cases.db/dv_level0"), "cases.db"), filepath.Join(lake, "new.db")); err != nil {
		t.Fatal(err)
	}
	if table := second.await(t, "compacted")["table"]; table != "new.dv_level0" || !strings.HasPrefix(address, "127.0.0.1:") {
		t.Errorf("it compacted %v, and serves at %s", table, address)
	}
	expectParts(t, fetch(t, "http://"+address+"/metrics"), `tarn_compact_commits_total{database="new",table="dv_level0"} 1`)
	expectParts(t, fetch(t, "http://"+address+"/healthz"), `"status":"ok"`)
	_ = second.Process.Signal(syscall.SIGTERM)
	second.await(t, "stopped")
	if err := second.Wait(); err != nil {
		t.Errorf("after SIGTERM: %v", err)
	}
}

func inspectJSON(t *testing.T, lake, table string) (in watch.Inspection) {
	t.Helper()
	got := finish(t, command(t, "inspect", "-w", lake, table, "--format", "json", "--option", "s3.secret-key=hunter2", "--option", "s3.access-key=me"))
	if err := json.Unmarshal([]byte(got.stdout), &in); err != nil || strings.Contains(got.stdout, "hunter2") {
		t.Fatalf("got %+v", got)
	}
	return in
}

func TestInspectsAdviceCanBePasted(t *testing.T) {
	const name = "-it's.a `b`"
	lake := copyTables(t, "cases.db/dv_level0")
	if err := os.Rename(filepath.Join(lake, "cases.db/dv_level0"), filepath.Join(lake, "cases.db", name)); err != nil {
		t.Fatal(err)
	}
	table := "cases.`-it's.a ``b```"
	expectParts(t, finish(t, command(t, "inspect", "-w", lake, table)).stdout,
		"cases."+name+": merge-on-write", "5 records at level 0", "stale since snapshot 5", "bucket-0     2  L0:1 L5:1", "invisible  ░", "--full")
	for _, advice := range inspectJSON(t, lake, table).Advice {
		cmd := command(t)
		cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-c", `tarn() { "$0" "$@"; }; ` + advice.Command, os.Args[0]}
		if got := finish(t, cmd); got.status != 0 {
			t.Errorf("%s: got %+v", advice.Command, got)
		}
	}
	if in := inspectJSON(t, lake, table); in.InvisibleRecords != 0 || in.ReadOptimized.Since != nil || !in.WriteOnly {
		t.Errorf("got %+v", in)
	}
}

func TestInspectThousandsOfBuckets(t *testing.T) {
	lake := t.TempDir()
	tabletest.ManyFiles(t, filepath.Join(lake, "db.db", "t"), 200, 20, tabletest.ManifestBytes)
	got := finish(t, command(t, "inspect", "-w", lake, "db.t"))
	expectParts(t, got.stdout, "Runs  Buckets", "worst 12 of 2,000 buckets")
	if lines := strings.Count(got.stdout, "\n"); lines > 45 {
		t.Errorf("got %d lines", lines)
	}
	if all := finish(t, command(t, "inspect", "-w", lake, "db.t", "--all")); strings.Count(all.stdout, "/bucket-") != 2000 {
		t.Errorf("got %.2000s", all.stdout)
	}
}
