//go:build external

package interop

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/lake"
	"github.com/tarnlake/tarn/sql"
)

// sharing is a warehouse, with a table db.t, that Java and Tarn use through one JDBC catalog.
type sharing struct {
	*database
	t        *testing.T
	java     *client
	dir, key string
}

var writeOnly = map[string]string{"bucket": "1", "write-only": "true"}

func TestExternalLock(t *testing.T) {
	if url := os.Getenv("HOLD_LOCK"); url != "" {
		holdUntilKilled(t, url)
	}
	tarnBinary(t) // Building it under a lock would take too long.
	clients := map[string]*client{}
	for _, zone := range []string{"Asia/Shanghai", "America/St_Johns"} {
		clients[zone] = startClient(t, "2.1.0", zone)
	}
	for _, start := range []func(*testing.T) *database{startPostgres, startMariaDB} {
		d := start(t)
		run := func(name, zone string, test func(sharing)) {
			t.Run(d.scheme+"/"+name, func(t *testing.T) {
				s := sharing{d, t, clients[zone], t.TempDir(), name}
				d.t, s.java.t = t, t
				s.java.do("open", d.catalogOptions(s.dir, s.key))
				s.java.do("create-database", "db")
				s.java.do("create", "db.t", writeOnly)
				test(s)
			})
			d.t = t
		}
		run("ahead", "Asia/Shanghai", sharing.testExclusion)
		run("behind", "America/St_Johns", sharing.testExclusion)
		run("crashed_jvm", "America/St_Johns", sharing.testExpiry)
		run("definitions", "Asia/Shanghai", sharing.testDefinitions)
		run("rivals", "Asia/Shanghai", sharing.testRivals)
		run("recipe", "Asia/Shanghai", sharing.testRecipe)
		run("killed", "Asia/Shanghai", sharing.testKilled)
		run("cut_off", "Asia/Shanghai", sharing.testCutOff)
		run("new_catalog", "Asia/Shanghai", sharing.testNewCatalog)
		run("down", "Asia/Shanghai", sharing.testDown)
	}
}

func (s sharing) lockURL() string { return s.url() + "?catalog-key=" + s.key }

func (s sharing) tarn(args ...string) (string, error) {
	command := exec.CommandContext(s.t.Context(), tarnBinary(s.t), append(args, "-w", s.dir)...)
	command.Env = []string{"TARN_LOCK=" + s.lockURL()}
	printed, err := command.CombinedOutput()
	if strings.Contains(string(printed), "s3cret") {
		s.t.Errorf("tarn printed the password: %s", printed)
	}
	return string(printed), err
}

func (s sharing) succeeds(args ...string) string {
	s.t.Helper()
	printed, err := s.tarn(args...)
	if err != nil {
		s.t.Fatalf("tarn %v: %v: %s", args, err, printed)
	}
	return printed
}

func (s sharing) fails(want string, args ...string) {
	s.t.Helper()
	if printed, err := s.tarn(args...); err == nil || !strings.Contains(printed, want) {
		s.t.Errorf("tarn %v: error %v, with %q; want %q", args, err, printed, want)
	}
}

func (s sharing) javaSees(want string, request ...any) {
	s.t.Helper()
	if got := fmt.Sprint(s.java.do(request...)); got != want {
		s.t.Errorf("Java's %v gives %s, want %s", request, got, want)
	}
}

func (s sharing) testExclusion() {
	s.java.do("write", "db.t", 0, []row{{1, 1, 1}})
	lock, path := must(lake.OpenLock(s.lockURL())), must(storage.Open(s.t.Context(), s.dir+"/db.db/t", nil))
	defer lock.Close()
	impatient := s.javaURL() + "&lock-acquire-timeout=300ms&catalog-key=" + s.key
	check(s.t, lock.Hold(s.t.Context(), path, func(context.Context) error {
		s.java.send("write", "db.t", 0, []row{{2, 2, 2}})
		s.fails("still holds the lock", "sql", "--lock", impatient, "INSERT INTO db.t VALUES (9, 9, 9)")
		await(s.t, "Java to wait for the lock", func() bool { return len(s.texts(s.waiters)) > 0 || len(s.java.replies) > 0 })
		if len(s.java.replies) > 0 || latestID(s.t, s.dir, "db.t") != 1 {
			s.t.Error("Java committed under Tarn's lock")
		}
		return nil
	}))
	s.java.receive()

	s.java.do("hold", "db.t")
	for _, statement := range []string{"INSERT INTO db.t VALUES (9, 9, 9)", "ALTER TABLE db.t ADD COLUMN c INT", "ALTER TABLE db.t RENAME TO u"} {
		s.fails(`still holds the lock "`+s.key+`.db.t"`, "sql", "--lock", impatient, statement)
	}
	s.fails("still holds the lock", "compact", "--full", "--lock", impatient)
	time.AfterFunc(time.Second, func() { s.java.send() })
	s.succeeds("sql", "INSERT INTO db.t VALUES (3, 3, 3)")
	s.java.receive()
	s.javaSees("[[1 1 1] [2 2 2] [3 3 3]]", "read", "db.t")
}

// testExpiry leaves rows as JVMs in several zones would.
func (s sharing) testExpiry() {
	for _, c := range []struct {
		zoneMinutes, age int
		expired          bool
	}{{-12 * 60, 0, false}, {-210, 400, false}, {345, 0, false}, {14 * 60, 400, false}, {-210, 500, true}, {14 * 60, 500, true}, {0, 30 * 3600, true}} {
		acquired := fmt.Sprintf("NOW() - INTERVAL %d SECOND", c.age)
		if s.scheme == "postgresql" {
			acquired = fmt.Sprintf("(NOW() AT TIME ZONE 'UTC') + INTERVAL '%d s'", c.zoneMinutes*60-c.age)
		}
		s.exec(fmt.Sprintf("INSERT INTO paimon_distributed_locks VALUES ('%s.db.t', %s, 480)", s.key, acquired))
		if printed, err := s.tarn("sql", "--lock", s.lockURL()+"&lock-acquire-timeout=300ms", "INSERT INTO db.t VALUES (1, 1, 1)"); (err == nil) != c.expired {
			s.t.Errorf("%+v: error %v: %s", c, err, printed)
		}
		s.exec("DELETE FROM paimon_distributed_locks")
	}
}

func (s sharing) properties(table string) []string {
	all := s.texts(fmt.Sprintf("SELECT CONCAT(property_key, '=', property_value) FROM paimon_table_properties "+
		"WHERE catalog_key = '%s' AND table_name = '%s'", s.key, table))
	slices.Sort(all)
	return all
}

func (s sharing) testDefinitions() {
	const odd = "`it's; -- 表`"
	s.java.do("create-database", "empty")
	s.java.do("set", "db.t", "note", "it's")
	s.succeeds("sql", "-d", "empty", "CREATE TABLE u "+totalsColumns+" WITH ('bucket' = '1', 'write-only' = 'true', 'gone' = 'soon');"+
		"ALTER TABLE u SET ('note' = 'it''s'); ALTER TABLE u RESET ('gone'); CREATE DATABASE ours; ALTER TABLE u RENAME TO ours.v;"+
		"INSERT INTO ours.v VALUES (1, 2, 3); CREATE TABLE "+odd+" AS SELECT * FROM ours.v")
	s.succeeds("load", "loaded.rows", "--format", "csv", scratch(s.t, []byte("k,events,amount\n1,2,3\n")))
	s.javaSees("[[db t] [empty it's; -- 表] [loaded rows] [ours v]]", "list")
	s.javaSees("[[1 2 3]]", "read", "ours.v")
	if ours, javas := s.properties("v"), s.properties("t"); !slices.Equal(ours, javas) || len(ours) == 0 {
		s.t.Errorf("Tarn's properties are %q, and Java's %q", ours, javas)
	}
	s.fails("already exists", "sql", "CREATE TABLE db.t (k INT)")
	s.fails("already exists", "sql", "CREATE DATABASE empty")
	s.fails("already exists", "sql", "ALTER TABLE ours.v RENAME TO db.t")
	s.fails("does not exist", "sql", "DROP TABLE db.T")
	s.fails("does not exist", "sql", "DROP DATABASE DB CASCADE")
	s.fails("still has tables", "sql", "DROP DATABASE db")
	s.fails("overflow", "sql", "CREATE TABLE db.failed AS SELECT amount * 9223372036854775807 AS k FROM ours.v")

	copied := s
	copied.dir = s.t.TempDir()
	check(s.t, os.CopyFS(copied.dir, os.DirFS(s.dir)))
	for _, statement := range []string{"DROP TABLE db.t", "DROP DATABASE db CASCADE", "ALTER TABLE db.t RENAME TO u"} {
		copied.fails("another warehouse", "sql", statement)
	}

	s.java.do("rename", "ours.v", "db.w")
	s.java.do("drop", "db.t")
	s.java.do("create-database", "unused")
	s.fails("does not exist", "sql", "INSERT INTO db.t VALUES (1, 1, 1)")
	s.succeeds("sql", "INSERT INTO db.w VALUES (4, 5, 6); DROP TABLE empty."+odd+"; DROP TABLE IF EXISTS db.t;"+
		"DROP DATABASE loaded CASCADE; DROP DATABASE ours; DROP DATABASE unused")
	s.javaSees("[[db w] [empty]]", "list")
	s.javaSees("[[1 2 3] [4 5 6]]", "read", "db.w")
	left := s.texts("SELECT DISTINCT table_name FROM paimon_table_properties WHERE catalog_key = '" + s.key + "' UNION SELECT lock_id FROM paimon_distributed_locks")
	if !slices.Equal(left, []string{"w"}) {
		s.t.Errorf("there are properties or locks of %q", left)
	}
}

// testRivals has several Tarns change their own tables, and write Java's table while Java does.
func (s sharing) testRivals() {
	const rivals, rounds = 4, 5
	lock := must(sql.OpenLock(s.lockURL()))
	defer lock.Close()
	var all sync.WaitGroup
	for rival := range rivals {
		session := defaults.session(s.t, open(s.t, s.dir, nil).WithCommitOptions(sql.CommitOptions{Lock: lock}))
		all.Go(func() {
			for round := range rounds {
				_, err := query(s.t.Context(), session, fmt.Sprintf("USE db; CREATE TABLE a%d (k INT) WITH ('x' = '1'); ALTER TABLE a%[1]d SET ('y' = '2');"+
					"ALTER TABLE a%[1]d RENAME TO b%[1]d; DROP TABLE b%[1]d; INSERT INTO t VALUES (%d, 1, 1)", rival, rival*rounds+round))
				if err != nil {
					s.t.Error(err)
				}
			}
		})
	}
	defer all.Wait()
	for round := range rounds {
		s.java.do("write", "db.t", 0, []row{{-1 - round, 1, 1}})
	}
	all.Wait()
	s.javaSees("[[db t]]", "list")
	if rows := s.java.do("read", "db.t"); len(rows) != (rivals+1)*rounds {
		s.t.Errorf("Java reads %v", rows)
	}
}

func (s sharing) testRecipe() {
	s.succeeds("sql", "--lock", "", "CREATE DATABASE old; CREATE TABLE old.t "+totalsColumns+"; INSERT INTO old.t VALUES (1, 1, 1); INSERT INTO old.t VALUES (2, 2, 2)")
	before := must(filepath.Glob(s.dir + "/*/*/*/*"))
	for _, statement := range []string{
		"INSERT INTO old.t VALUES (3, 3, 3)", "DELETE FROM old.t WHERE k = 1", "TRUNCATE TABLE old.t", "ALTER TABLE old.t ADD COLUMN c INT",
		"ALTER TABLE old.t RENAME TO db.u", "DROP TABLE old.t", "CREATE TABLE old.u (k INT)", "DROP DATABASE old CASCADE",
	} {
		s.fails("is not registered", "sql", statement)
	}
	s.fails("docs/lock.md", "compact", "old.t", "--full")
	s.fails("docs/lock.md", "load", "old.t", "--format", "csv", scratch(s.t, []byte("k,events,amount\n3,3,3\n")))
	if after := must(filepath.Glob(s.dir + "/*/*/*/*")); !slices.Equal(before, after) {
		s.t.Errorf("refusals changed the files from %q to %q", before, after)
	}
	whileRunning(s.t, startFlink(s.t, s.dir, "batch", fmt.Sprintf("CREATE CATALOG registered WITH ('type' = 'paimon', 'warehouse' = '%s', "+
		"'metastore' = 'jdbc', 'uri' = '%s', 'catalog-key' = '%s', 'lock.enabled' = 'true')", s.dir, s.javaURL(), s.key),
		"USE CATALOG registered", "CALL sys.repair()"), func() {})
	s.succeeds("sql", "INSERT INTO old.t VALUES (3, 3, 3)")
	s.succeeds("compact", "old.t", "--full")
	s.javaSees("[[1 1 1] [2 2 2] [3 3 3]]", "read", "old.t")
}

// holdUntilKilled is the work of a child process.
func holdUntilKilled(t *testing.T, url string) {
	t.Fatal(must(lake.OpenLock(url)).Hold(t.Context(), must(storage.Open(t.Context(), "db.db/t", nil)), func(context.Context) error {
		fmt.Println("held")
		time.Sleep(time.Minute)
		return nil
	}))
}

func (s sharing) testKilled() {
	holder := exec.CommandContext(s.t.Context(), os.Args[0], "-test.run=^TestExternalLock$")
	holder.Env = []string{"HOLD_LOCK=" + s.lockURL(), "TMPDIR=" + s.t.TempDir()}
	printed := bufio.NewScanner(must(holder.StdoutPipe()))
	check(s.t, holder.Start())
	if printed.Scan(); printed.Text() != "held" {
		s.t.Fatalf("the holder printed %q", printed.Text())
	}
	s.java.send("write", "db.t", 0, []row{{1, 1, 1}})
	await(s.t, "Java to wait for the lock", func() bool { return len(s.texts(s.waiters)) > 0 })
	check(s.t, holder.Process.Kill())
	_ = holder.Wait()
	await(s.t, "Java's commit", func() bool { return len(s.java.replies) > 0 }) // This waits less than a lock takes to expire.
	s.java.receive()
	s.javaSees("[[1 1 1]]", "read", "db.t")
}

// cutOff loses its connection as soon as it has the lock.
type cutOff struct {
	*lake.Lock
	server *database
}

func (c cutOff) Hold(ctx context.Context, table storage.Path, work func(context.Context) error) error {
	return c.Lock.Hold(ctx, table, func(ctx context.Context) error {
		for _, statement := range c.server.texts(c.server.lockHolders) {
			c.server.exec(statement)
		}
		return work(ctx)
	})
}

func (s sharing) testCutOff() {
	lock := must(sql.OpenLock(s.lockURL()))
	defer lock.Close()
	insert := func(options sql.CommitOptions) error {
		_, err := query(s.t.Context(), defaults.session(s.t, open(s.t, s.dir, nil).WithCommitOptions(options)), "INSERT INTO db.t VALUES (1, 1, 1)")
		return err
	}
	if err := insert(sql.CommitOptions{Lock: cutOff{lock, s.database}}); !strings.Contains(fmt.Sprint(err), "was lost") || latestID(s.t, s.dir, "db.t") != 0 {
		s.t.Errorf("an INSERT whose lock was lost: %v", err)
	}
	check(s.t, insert(sql.CommitOptions{Lock: lock}))
	s.javaSees("[[1 1 1]]", "read", "db.t")
}

func (s sharing) testNewCatalog() {
	s.exec("CREATE DATABASE fresh")
	s.fails("is not registered", "sql", "--lock", s.urlOf("fresh"), "INSERT INTO db.t VALUES (1, 1, 1)")
	s.succeeds("sql", "--lock", s.urlOf("fresh"), "CREATE DATABASE first; CREATE TABLE first.t "+totalsColumns+" WITH ('bucket' = '1')")
	options := s.catalogOptions(s.dir, "")
	options["uri"] = strings.Replace(options["uri"], "/paimon", "/fresh", 1)
	s.java.do("open", options)
	s.java.do("write", "first.t", 0, []row{{1, 1, 1}})
	s.javaSees("[[first t]]", "list")
	s.fails("answered: ", "sql", "--lock", strings.Replace(s.url(), "s3cret", "s3cret-mistyped", 1), "INSERT INTO db.t VALUES (1, 1, 1)")
}

func (s sharing) testDown() {
	for k := range 8 {
		s.java.do("write", "db.t", 0, []row{{k, k, k}})
	}
	s.stop()
	if printed, err := s.tarn("sql", "INSERT INTO db.t VALUES (1, 1, 1)"); err == nil || !strings.Contains(printed, "cannot be reached") || strings.Count(printed, "\n") > 1 {
		s.t.Errorf("error %v, with %q; want one line", err, printed)
	}
	s.succeeds("sql", "SELECT count(*) FROM db.t")
	watcher := startCompanion(s.t, s.dir, nil, "--lock", s.lockURL())
	await(s.t, "the companion to notice", func() bool { return strings.Contains(watcher.log.String(), "cannot be reached") })
	s.start()
	await(s.t, "a compaction", func() bool { return shapeOf(s.t, branchOf(s.t, s.dir, "db.t")).sortedRuns < 8 })
	if watcher.stop(); strings.Contains(watcher.log.String(), "s3cret") {
		s.t.Error("the log has the password")
	}
}
