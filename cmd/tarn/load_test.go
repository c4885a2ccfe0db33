package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestLoad(t *testing.T) {
	lake := filepath.Join(t.TempDir(), "lake")
	load := func(input string, args ...string) ending {
		cmd := command(t, append([]string{"load", "-w", lake}, args...)...)
		cmd.Stdin = strings.NewReader(input)
		return finish(t, cmd)
	}
	const text = "id;day;name;price\n1;03/04/2025;Zo\xeb;1.234\n1;04/04/2025;Zo\xeb;2.345\n2;05/04/2025;NA;7\n"
	flags := []string{"d.t", "--key", "id", "--bucket", "2", "--type", "price=DECIMAL(9, 1)", "--null", "NA", "--encoding", "latin1", "--decimal", "comma"}
	if got := load(text, flags...); got.status != 1 || !strings.Contains(got.stderr, `line 2, column day: "03/04/2025"`) {
		t.Errorf("got %+v", got)
	}
	if got := load("id,v\n,1", "d.t", "--key", "id"); got.status != 1 {
		t.Errorf("got %+v", got)
	} else if _, err := os.Stat(lake); err == nil {
		t.Error("a failed load left the warehouse behind")
	}
	got := load(text, append(flags, "--date-order", "dmy")...)
	const summary = "Created d.t (id BIGINT, day DATE, name STRING, price DECIMAL(9, 1), PRIMARY KEY (id))\nLoaded 3 rows into d.t"
	if got.status != 0 || got.stdout != "" || !strings.HasPrefix(got.stderr, summary) {
		t.Errorf("got %+v", got)
	}
	expectOutput(t, command(t, "sql", "-w", lake, "--format", "csv", "SELECT * FROM d.t ORDER BY id"),
		"id,day,name,price\n1,2025-04-04,Zoë,2345.0\n2,2025-04-05,,7.0\n")
	for _, args := range [][]string{
		{}, {"t"}, {"load.go"}, {"d.t", "-", "-"}, {"d.t", "--format", "xml"}, {"d.t", "--type", "a=WORD"}, {"d.t", "--delimiter", "||"},
		{"d.t", "--memory", "much"}, {"d.t", "--encoding", "runes"},
	} {
		if got := load("", args...); got.status != 2 {
			t.Errorf("%q: got %+v", args, got)
		}
	}
}

func TestDemo(t *testing.T) {
	folder := t.TempDir()
	cmd := command(t, "demo")
	cmd.Env = append(cmd.Env, "TMPDIR="+folder, "TARN_WAREHOUSE="+warehouse)
	got := finish(t, cmd)
	lakes, _ := filepath.Glob(filepath.Join(folder, "*"))
	if got.status != 0 || got.stderr != "" || len(lakes) != 1 {
		t.Fatalf("got %+v, and the folders %q", got, lakes)
	}
	// What the text says of the tables must stay true.
	for _, line := range []string{
		`append .* 2998700.00 `, `copy-on-write .* 2998700.00 `, `merge-on-write .* 2998700.00 `, `merge-on-read .* 2998700.00 `,
		`read-optimized .* 0.00 `, `nothing .* 281.53 .* 240,000 `, `file index .* 281.53 +[1-4] of `, `key .* 281.53 +[12] of 8 `,
		`colocate +payments`, `bucket shuffle +complaints`, `broadcast +customers`, `partitioned +\[shuffle`,
		"sql -w " + regexp.QuoteMeta(lakes[0]),
	} {
		if !regexp.MustCompile(line).MatchString(got.stdout) {
			t.Errorf("no line matches %q in\n%s", line, got.stdout)
		}
	}
	if again := finish(t, command(t, "demo", "-w", lakes[0])); again.status != 1 || !strings.Contains(again.stderr, "already has") {
		t.Errorf("a second demo gave %+v", again)
	}
	_, suggested, _ := strings.Cut(got.stdout, "--stats\n")
	suggested = suggested[:strings.LastIndex(suggested, ";")]
	if explored := finish(t, command(t, "sql", "-w", lakes[0], "-d", "demo", suggested)); explored.status != 0 {
		t.Errorf("the suggested SQL gave %+v", explored)
	}
}
