package main

import (
	"context"
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var (
	soakTime      = flag.Duration("soak.time", 2*time.Second, "how long the clients run")
	soakWarehouse = flag.String("soak.warehouse", warehouse, "the folder from which the table is copied")
	soakTable     = flag.String("soak.table", "ladder.mor", "a table with a primary key")
	soakColumns   = flag.String("soak.columns", "id,score,code", "an integer of its key, an exact number and a string")
)

const (
	soakClients = 64
	accounts    = 100
	// mostProcessBytes is --memory, a quarter for garbage, and what the collector may lag by.
	mostProcessBytes = 1536 << 20
)

// soak is clients that compare answers under load with those of a server at rest, and a ledger with its model.
type soak struct {
	*server
	lookups, others []string
	atRest          [2]map[string]string // For each protocol, by query.
	committed       atomic.Int64         // The ledger's version.
	answers, drops  atomic.Int64
}

func TestSoak(t *testing.T) {
	database, table, _ := strings.Cut(*soakTable, ".")
	folder, path := t.TempDir(), filepath.Join(database+".db", table)
	if err := os.CopyFS(filepath.Join(folder, path), os.DirFS(filepath.Join(*soakWarehouse, path))); err != nil {
		t.Fatal(err)
	}
	s := &soak{server: startServer(t, rootPassword, "-w", folder, "--memory", "1GiB", "--allow-writes", "--sole-writer")}
	idle := s.metrics()["goroutines"]
	s.prepare()
	ctx, stop := context.WithTimeout(t.Context(), *soakTime)
	defer stop()
	var clients sync.WaitGroup
	for i := range soakClients {
		clients.Go(func() { s.query(ctx, i) })
	}
	clients.Go(func() { s.write(ctx) })
	s.watch(ctx)
	clients.Wait()
	s.await("all to be given back", func() bool {
		m := s.metrics()
		return m["statements_running"] == 0 && m["goroutines"] <= idle+8 && m["statement_memory_bytes"] < 64<<20
	})
	t.Logf("%d answers, %d disconnects and %d commits", s.answers.Load(), s.drops.Load(), s.committed.Load())
}

func (s *soak) connect(protocol int) (client, func() error) {
	if protocol == 0 {
		return s.overMySQL("root", rootPassword)
	}
	return s.overFlight("root", rootPassword)
}

func named(query string) string {
	columns := strings.Split(*soakColumns, ",")
	return strings.NewReplacer("$t", *soakTable, "$k", columns[0], "$n", columns[1], "$s", columns[2]).Replace(query)
}

// digest sums up rows in any order.
func digest(ctx context.Context, c client, query string) (string, error) {
	var rows, sum uint32
	err := c(ctx, query, func(row string) { rows, sum = rows+1, sum+crc32.ChecksumIEEE([]byte(row)) })
	return fmt.Sprintf("%d rows with the sum %x", rows, sum), err
}

func (s *soak) prepare() {
	root, disconnect := s.connect(0)
	defer disconnect() //nolint:errcheck // The server's goroutines tell.
	s.run(root, "CREATE DATABASE soak",
		"CREATE TABLE soak.ledger (k INT NOT NULL, amount BIGINT, version BIGINT, PRIMARY KEY (k) NOT ENFORCED) WITH ('bucket' = '2')", ledger(0))
	for key := range strings.FieldsSeq(root.ask(named("SELECT $k FROM $t ORDER BY $k * 7919 % 10007, $k LIMIT 24"))) {
		s.lookups = append(s.lookups, named("SELECT * FROM $t WHERE $k = "+key))
	}
	for query := range strings.SplitSeq(named(`SELECT count(*), sum($n), max($s) FROM $t;
		SELECT $k, $n FROM $t ORDER BY $n DESC, $k LIMIT 10;
		SELECT * FROM $t WHERE $k % 257 = 1;
		SELECT count(DISTINCT $s), count(DISTINCT $k) FROM $t;
		SELECT c, count(*), max(m) FROM (SELECT count(*) c, min($s) m FROM $t GROUP BY $k) g GROUP BY c;
		SELECT count(*), sum(a.$n), max(b.$s) FROM $t a JOIN $t b ON a.$k = b.$k + 1 WHERE b.$k % 4 = 0;
		SELECT sum(r) FROM (SELECT rank() OVER (PARTITION BY $k % 100 ORDER BY $n) r FROM $t WHERE $k % 8 = 1) w`), ";") {
		s.others = append(s.others, query)
	}
	for protocol := range s.atRest {
		c, disconnect := s.connect(protocol)
		s.run(c, "SET enable_cache = false")
		s.atRest[protocol] = map[string]string{}
		for _, query := range slices.Concat(s.lookups, s.others) {
			s.atRest[protocol][query] = sure(digest(s.t.Context(), c, query))
		}
		_ = disconnect()
	}
}

// ledger returns a write after which the amounts add up to zero again.
func ledger(version int64) string {
	var rows []string
	for k := range int64(accounts / 2) {
		rows = append(rows, fmt.Sprintf("(%d, %d, %d), (%d, -%[2]d, %[3]d)", k, version*k, version, accounts-k))
	}
	return "INSERT INTO soak.ledger VALUES " + strings.Join(rows, ", ")
}

// write also puts some rows of the large table in again, which changes its files and none of its answers.
func (s *soak) write(ctx context.Context) {
	c, disconnect := s.connect(0)
	defer disconnect() //nolint:errcheck // The server's goroutines tell.
	for version := int64(1); version == 1 || ctx.Err() == nil; version++ {
		got := c.ask(ledger(version))
		if s.committed.Store(version); version%32 == 1 {
			got += c.ask(named("INSERT INTO $t ") + s.lookups[int(version/32)%len(s.lookups)])
		}
		if got != "" {
			s.t.Errorf("write %d: %s", version, got)
			return
		}
		time.Sleep(*soakTime / 1000)
	}
}

func (s *soak) query(ctx context.Context, number int) {
	random, protocol := rand.New(rand.NewPCG(1, uint64(number))), number%4/3
	c, disconnect := s.connect(protocol)
	defer disconnect() //nolint:errcheck // The server's goroutines tell.
	for first := true; first || ctx.Err() == nil && !s.t.Failed(); first = false {
		switch choice := random.IntN(20); {
		case choice < 2:
			brief, leave := context.WithTimeout(ctx, time.Duration(random.IntN(300))*time.Millisecond)
			_, _ = digest(brief, c, []string{named("SELECT * FROM $t"), s.others[random.IntN(len(s.others))]}[choice])
			leave()
			s.drops.Add(1)
		case choice < 6:
			s.checkLedger(c)
		case choice < 10:
			s.check(c, protocol, s.others[random.IntN(len(s.others))])
		default:
			s.check(c, protocol, s.lookups[random.IntN(len(s.lookups))])
		}
	}
}

func (s *soak) check(c client, protocol int, query string) {
	if got, err := digest(s.t.Context(), c, query); err != nil || got != s.atRest[protocol][query] {
		s.t.Errorf("%s: got %s and %v, want %s", query, got, err, s.atRest[protocol][query])
	}
	s.answers.Add(1)
}

func (s *soak) checkLedger(c client) {
	var rows, sum, oldest, newest int64
	least := s.committed.Load()
	got := c.ask("SELECT count(*), sum(amount), min(version), max(version) FROM soak.ledger")
	if _, err := fmt.Sscan(got, &rows, &sum, &oldest, &newest); err != nil || rows != accounts || sum != 0 || oldest != newest || oldest < least {
		s.t.Errorf("after version %d the ledger has %s", least, got)
	}
	s.answers.Add(1)
}

// watch compares the peaks of the last third of the time with those before it.
func (s *soak) watch(ctx context.Context) {
	names := []string{"process_memory_bytes", "live_heap_bytes", "goroutines", "statement_memory_bytes", "statements_waiting"}
	peaks := map[string][3]float64{}
	for start := time.Now(); ctx.Err() == nil; time.Sleep(*soakTime / 200) {
		third, now := min(3*time.Since(start) / *soakTime, 2), s.metrics()
		for _, name := range names {
			peak := peaks[name]
			peak[third] = max(peak[third], now[name])
			peaks[name] = peak
		}
	}
	for _, name := range names {
		s.t.Logf("peaks of %s by thirds: %.0f", name, peaks[name])
	}
	for name, slack := range map[string]float64{"live_heap_bytes": 256 << 20, "goroutines": 16 * soakClients} {
		if peak := peaks[name]; peak[2] > 1.1*max(peak[0], peak[1])+slack {
			s.t.Errorf("%s is not level: %.0f", name, peak)
		}
	}
	if peak := peaks["process_memory_bytes"]; slices.Max(peak[:]) > mostProcessBytes {
		s.t.Errorf("the process took %.0f bytes", peak)
	}
}
