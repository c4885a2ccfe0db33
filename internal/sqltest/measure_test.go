package sqltest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// readModes are the tables, in the ladder and events databases alike, that hold the same rows in each read mode.
// Those of $ro are from before the last changes.
var readModes = []string{"append", "cow", "mow", "mor", "mor$ro"}

// measured is what a query gave and read.
type measured struct {
	t         *testing.T
	rows      []string // With spaces between fields.
	plan      string   // From EXPLAIN ANALYZE.
	scan      string   // The part of plan about the table under test.
	dataBytes int64    // Without what planning reads.
}

// eachMode measures a query, in which @ stands for the table, on each of some tables.
func (d database) eachMode(t *testing.T, tables []string, query string, check func(table string, m measured), settings ...string) {
	t.Helper()
	for _, table := range tables {
		t.Run(table, func(t *testing.T) { check(table, d.measure(t, table, query, settings...)) })
	}
}

// measure uses one thread unless told otherwise, since more of them race to read ahead of a LIMIT or a threshold.
func (d database) measure(t *testing.T, table, query string, settings ...string) measured {
	t.Helper()
	query = strings.ReplaceAll(query, "@", table)
	run := func(statement string) ([]string, int64) {
		t.Helper()
		lines, stats, err := d.run(t.Context(), statement, slices.Concat(steadySettings, settings)...)
		if err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
		return lines, stats.BytesRead
	}
	rows, allBytes := run(query)
	for i, row := range rows {
		rows[i] = strings.ReplaceAll(row, "\t", " ")
	}
	_, planningBytes := run("EXPLAIN " + query)
	analysis, _ := run("EXPLAIN ANALYZE " + query)
	m := measured{t: t, rows: rows, plan: query + "\n" + strings.Join(analysis, "\n"), dataBytes: allBytes - planningBytes}
	for _, part := range strings.Split(m.plan, "PAIMON SCAN")[1:] {
		if regexp.MustCompile(`table: \w+\.` + regexp.QuoteMeta(table) + `\s`).MatchString(part) {
			m.scan = part
			return m
		}
	}
	t.Fatalf("no scan of %s in %s", table, m.plan)
	return m
}

// steadySettings keep a busy machine from making a runtime filter late.
var steadySettings = []string{"parallel_pipeline_task_num=1", "runtime_filter_wait_time_ms=60000", "time_zone=UTC"}

// counter returns a number from a line of the scan, such as ("read", "files"). A line that is absent counts nothing.
func (m measured) counter(line, name string) int64 {
	match := regexp.MustCompile(`\s` + line + `: .*?` + name + `=(\d+)`).FindStringSubmatch(m.scan)
	if match == nil {
		return 0
	}
	n, _ := strconv.ParseInt(match[1], 10, 64)
	return n
}

func (m measured) files() int64   { return m.counter("read", "files") }
func (m measured) buckets() int64 { return m.counter("read", "buckets") }
func (m measured) decoded() int64 { return m.counter("read", "rows decoded") }

func (m measured) removedFiles(rung string) int64 { return m.counter("removed by "+rung, "files") }
func (m measured) removedRows(rung string) int64  { return m.counter("removed by "+rung, "rows") }

func (m measured) between(what string, got, least, most int64) {
	m.t.Helper()
	if got < least || got > most {
		m.t.Errorf("%s: got %d, want %d to %d\n%s", what, got, least, most, m.plan)
	}
}

func (m measured) equal(what string, got, want int64) {
	m.t.Helper()
	m.between(what, got, want, want)
}

func (m measured) gave(rows int) {
	m.t.Helper()
	m.equal("rows", int64(len(m.rows)), int64(rows))
}

func (m measured) gaveRows(want ...string) {
	m.t.Helper()
	if !slices.Equal(m.rows, want) {
		m.t.Errorf("got the rows %q, want %q\n%s", m.rows, want, m.plan)
	}
}

func (m measured) shows(text string) {
	m.t.Helper()
	if !strings.Contains(m.plan, text) {
		m.t.Errorf("the plan lacks %q\n%s", text, m.plan)
	}
}
