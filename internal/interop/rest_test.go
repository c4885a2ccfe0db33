//go:build external

package interop

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

const restToken = "s3cret-token"

// restCatalog is Java's own REST catalog server, with a Java client of it.
type restCatalog struct {
	t        *testing.T
	dir, url string
	java     *client
}

func TestExternalRESTCatalog(t *testing.T) {
	c := restCatalog{dir: t.TempDir(), java: startClient(t, "2.1.0", "UTC")}
	var log tail
	server := exec.CommandContext(t.Context(), testdata+"/java/rest/server", c.dir, "wh", restToken)
	server.Stderr = &log
	must(server.StdinPipe())
	printed := bufio.NewScanner(must(server.StdoutPipe()))
	check(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	tarnBinary(t)
	for c.url == "" && printed.Scan() {
		if at := strings.Index(printed.Text(), "http://"); at >= 0 {
			c.url = printed.Text()[at:]
		}
	}
	if c.url == "" {
		t.Fatalf("the server did not start:\n%s", &log)
	}
	c.java.do("open", map[string]string{
		"metastore": "rest", "uri": c.url, "warehouse": "wh", "token.provider": "bear", "token": restToken, "cache-enabled": "false",
	})
	c.java.do("create-database", "db")
	for _, part := range []struct {
		name string
		test func(restCatalog)
	}{{"sharing", restCatalog.testSharing}, {"definitions", restCatalog.testDefinitions}, {"race", restCatalog.testRace}} {
		t.Run(part.name, func(t *testing.T) {
			c.t, c.java.t = t, t
			part.test(c)
		})
	}
}

func (c restCatalog) tarn(args ...string) (string, error) {
	command := exec.CommandContext(c.t.Context(), tarnBinary(c.t), append(args, "--catalog", c.url, "-w", "wh")...)
	command.Env = []string{"TARN_CATALOG_TOKEN=" + restToken}
	printed, err := command.CombinedOutput()
	if strings.Contains(string(printed), "s3cret") {
		c.t.Errorf("tarn printed the token: %s", printed)
	}
	return strings.Join(strings.Fields(string(printed)), " "), err
}

func (c restCatalog) prints(want string, args ...string) {
	c.t.Helper()
	if printed, err := c.tarn(args...); err != nil || !strings.Contains(printed, want) {
		c.t.Errorf("tarn %q: error %v, with %q; want %q", args, err, printed, want)
	}
}

func (c restCatalog) runs(script, want string) {
	c.t.Helper()
	c.prints(want, "sql", "--format", "csv", script)
}

func (c restCatalog) fails(want string, args ...string) {
	c.t.Helper()
	if printed, err := c.tarn(args...); err == nil || !strings.Contains(printed, want) {
		c.t.Errorf("tarn %q: error %v, with %q; want %q", args, err, printed, want)
	}
}

func sortedRows(rows []row) string {
	texts := make([]string, len(rows))
	for i, r := range rows {
		texts[i] = fmt.Sprint(r)
	}
	return strings.Join(slices.Sorted(slices.Values(texts)), " ")
}

func (c restCatalog) javaSees(want string, request ...any) {
	c.t.Helper()
	if got := sortedRows(c.java.do(request...)); got != want {
		c.t.Errorf("Java's %v gives %s, want %s", request, got, want)
	}
}

func (c restCatalog) testSharing() {
	c.java.do("create", "db.t", map[string]string{"bucket": "2"})
	c.java.do("write", "db.t", 0, []row{{1, 1, 10}, {2, 1, 20}})
	c.runs("SELECT * FROM db.t ORDER BY k", "1,1,10 2,1,20")
	c.runs("INSERT INTO db.t VALUES (3, 1, 30); UPDATE db.t SET amount = 11 WHERE k = 1; DELETE FROM db.t WHERE k = 2", "")
	file := filepath.Join(c.t.TempDir(), "rows.csv")
	check(c.t, os.WriteFile(file, []byte("k,events,amount\n4,1,40\n"), 0o600))
	c.prints("", "load", "db.t", file)
	c.prints("", "compact", "--full", "db.t")
	c.prints("db.t", "inspect", "db.t")
	c.javaSees("[1 1 11] [3 1 30] [4 1 40]", "read", "db.t")
	c.runs("CALL sys.create_tag('db.t', 'before'); CALL sys.expire_snapshots(`table` => 'db.t', retain_max => 1, retain_min => 1)", "")
	c.java.do("write", "db.t", 0, []row{{1}})
	c.runs("SELECT (SELECT sum(amount) FROM db.t), (SELECT sum(amount) FROM db.t FOR VERSION AS OF 'before')", "70,81")
	c.fails("refused the token", "sql", "SHOW DATABASES", "--option", "token=s3cret-but-wrong")

	elsewhere := c.t.TempDir()
	must(query(c.t.Context(), defaults.session(c.t, open(c.t, elsewhere, nil)),
		"CREATE DATABASE d; CREATE TABLE d.t (k BIGINT, events BIGINT, amount BIGINT, PRIMARY KEY (k)) WITH ('bucket' = '1')"))
	c.java.do("create", "db.outside", map[string]string{"bucket": "1", "path": "file:" + elsewhere + "/d.db/t"})
	c.java.do("write", "db.outside", 0, []row{{1, 1, 10}})
	c.runs("INSERT INTO db.outside SELECT k + 1, events, amount FROM db.outside", "")
	c.javaSees("[1 1 10] [2 1 10]", "read", "db.outside")
}

func (c restCatalog) testDefinitions() {
	c.runs("CREATE DATABASE `a b`; CREATE DATABASE IF NOT EXISTS `a b`;"+
		"CREATE TABLE `a b`.t (k BIGINT, x STRING, e INT, p INT, PRIMARY KEY (k, p)) PARTITIONED BY (p) WITH ('bucket' = '1', 'note' = '1');"+
		"INSERT INTO `a b`.t VALUES (1, 'x', 2, 7); USE `a b`; ALTER TABLE t DROP COLUMN x; ALTER TABLE t RENAME COLUMN e TO events;"+
		"ALTER TABLE t MODIFY COLUMN events BIGINT; ALTER TABLE t ADD COLUMN amount BIGINT COMMENT 'cents' AFTER events;"+
		"ALTER TABLE t SET ('other' = '2'); ALTER TABLE t RESET ('note'); INSERT INTO t VALUES (2, 3, 4, 8); UPDATE t SET amount = 5 WHERE k = 1;"+
		"SELECT * FROM t ORDER BY k", "k,events,amount,p 1,2,5,7 2,3,4,8")
	c.javaSees("[1 2 5] [2 3 4]", "read", "a b.t")
	c.java.do("set", "a b.t", "third", "3")
	c.runs("SELECT `key`, `value` FROM `a b`.`t$options` WHERE `key` IN ('note', 'other', 'third') ORDER BY 1", "key,value other,2 third,3")
	c.runs("USE `a b`; CREATE TABLE u AS SELECT k, events, amount FROM t; CREATE TABLE v (k INT); ALTER TABLE v RENAME TO w; DROP TABLE t; SHOW TABLES", "u w")
	c.javaSees("[1 2 5] [2 3 4]", "read", "a b.u")
	c.javaSees("[a b u w] [db outside t]", "list")
	c.runs("SHOW TABLES FROM db", "outside t")
	c.fails("already exists", "sql", "CREATE TABLE db.t (k INT)")
	c.fails("already exists", "sql", "USE `a b`; ALTER TABLE u RENAME TO w")
	c.fails(`the database "none" does not exist`, "sql", "CREATE TABLE none.t (k INT)")
	c.fails("still has tables", "sql", "DROP DATABASE `a b`")
	c.runs("DROP TABLE IF EXISTS db.none; DROP DATABASE `a b` CASCADE", "")
	c.javaSees("[db outside t]", "list")
}

// testRace sums what Java writes, so a commit that is lost or doubled shows. The companion reaches the catalog through
// a proxy that is down at first and again later, and that loses the reply to every other commit.
func (c restCatalog) testRace() {
	const leastCheckpoints, leastCommits, keys = 30, 5, 20
	var down atomic.Bool
	var commits, refusals atomic.Int64
	forward := httputil.NewSingleHostReverseProxy(must(url.Parse(c.url)))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case down.Load():
			refusals.Add(1)
		case strings.HasSuffix(r.URL.Path, "/commit") && commits.Add(1)%2 == 1:
			forward.ServeHTTP(httptest.NewRecorder(), r)
		default:
			forward.ServeHTTP(w, r)
			return
		}
		panic(http.ErrAbortHandler)
	}))
	defer proxy.Close()
	outage := func() {
		down.Store(true)
		until := refusals.Load() + 6
		await(c.t, "calls to a catalog that is down", func() bool { return refusals.Load() >= until })
		down.Store(false)
	}
	c.java.do("create", "db.race", map[string]string{
		"bucket": "2", "write-only": "true", "merge-engine": "aggregation", "fields.default-aggregate-function": "sum",
		"num-sorted-run.compaction-trigger": "2", "snapshot.num-retained.min": "10", "snapshot.num-retained.max": "20",
	})
	down.Store(true)
	companion := startCompanion(c.t, "wh", []string{"TARN_CATALOG_TOKEN=" + restToken}, "--catalog", proxy.URL, "db.race")
	outage()
	random, sums := rand.New(rand.NewPCG(1, 2)), make([][2]int, keys)
	checkpoint := 0
	await(c.t, "compactions beside Java", func() bool {
		var rows []row
		for k := range keys {
			amount := random.IntN(1000)
			rows, sums[k] = append(rows, row{k, 1, amount}), [2]int{sums[k][0] + 1, sums[k][1] + amount}
		}
		checkpoint++
		if c.java.do("write", "db.race", checkpoint, rows); checkpoint == leastCheckpoints/2 {
			outage()
		}
		return checkpoint >= leastCheckpoints && commits.Load() >= leastCommits
	})
	companion.stop()
	var want []row
	for k, sum := range sums {
		want = append(want, row{k, sum[0], sum[1]})
	}
	c.javaSees(sortedRows(want), "read", "db.race")
	session := defaults.session(c.t, open(c.t, "wh", map[string]string{"catalog": c.url, "token": restToken}))
	if got := sortedRows(must(query(c.t.Context(), session, "SELECT * FROM db.race")).Rows); got != sortedRows(want) {
		c.t.Errorf("Tarn reads %s, want %s", got, sortedRows(want))
	}
	if log := companion.log.String(); strings.Contains(log, "s3cret") || !strings.Contains(log, "msg=compacted") || strings.Contains(log, "leaving the table alone") {
		c.t.Error("the companion should compact all along, and keep the token out of its log")
	}
}
