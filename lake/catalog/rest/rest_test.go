package rest_test

import (
	stdsql "database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/storage/s3test"
	"github.com/tarnlake/tarn/lake"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/snapshot/commit"
	_ "github.com/tarnlake/tarn/sql/driver"
)

const (
	insert = "INSERT INTO db.t VALUES (1, 'a')"
	count  = "SELECT count(*) FROM db.t"
)

func TestAStatementAsksTwiceForEachTableAndOnceForEachCommit(t *testing.T) {
	s := serve(t, t.TempDir(), nil)
	run(t, s.direct, "CREATE TABLE db.u (k BIGINT, v BIGINT, PRIMARY KEY (k)) WITH ('bucket' = '1')")
	session := s.session()
	for _, c := range []struct{ statement, calls string }{
		{"SELECT 1", ""},
		{count, "GET config, GET snapshot, GET t"},
		{insert, "GET snapshot, GET t, POST commit"},
		{"SELECT count(*) FROM db.t a JOIN db.t b ON a.k = b.k, db.`t$files`", "GET snapshot, GET t"},
		{"DESCRIBE db.t", "GET snapshot, GET t"},
		{"INSERT INTO db.u SELECT k, k FROM db.t", "GET snapshot, GET snapshot, GET t, GET u, POST commit"},
		{"UPDATE db.u SET v = 2 WHERE k = 1", "GET snapshot, GET u, POST commit"},
		{"DELETE FROM db.t WHERE k = 1", "GET snapshot, GET t, POST commit"},
		{"CALL sys.compact('db.u')", "GET snapshot, GET u, POST commit"},
		{"CALL sys.create_tag('db.u', 'first')", "GET snapshot, GET u"},
	} {
		run(t, session, c.statement)
		if got := s.takeCalls(); got != c.calls {
			t.Errorf("%s made the calls %q, want %q", c.statement, got, c.calls)
		}
	}
}

func TestListingsFollowTheirPages(t *testing.T) {
	s := serve(t, t.TempDir(), nil)
	run(t, s.direct, "CREATE DATABASE b; CREATE DATABASE c; CREATE TABLE db.u (k INT); CREATE TABLE db.v (k INT)")
	session := s.session()
	gives(t, session, "SHOW TABLES FROM db", "t u v")
	w := must(lake.Open(t.Context(), "wh", map[string]string{"catalog": s.url, "token": secret}))
	if got := must(w.Databases(t.Context())); !slices.Equal(got, []string{"b", "c", "db"}) {
		t.Errorf("the databases are %q", got)
	}
	endless := reply(`{"tables": ["t"], "nextPageToken": "again"}`)
	s.inject("GET tables", endless, endless)
	fails(t, session, "SHOW TABLES FROM db", "does not end")
	fails(t, session, "SELECT * FROM db.tt", `the table "tt" does not exist in the database "db"`)
	fails(t, session, "SELECT * FROM dbb.t", `the database "dbb" does not exist`)
}

func TestTheDriverReachesACatalog(t *testing.T) {
	s := serve(t, t.TempDir(), nil)
	t.Setenv("TARN_CATALOG_TOKEN", secret)
	db := must(stdsql.Open("tarn", "wh?catalog="+url.QueryEscape(s.url)))
	defer db.Close()
	must(db.ExecContext(t.Context(), insert))
	var rows int
	if err := db.QueryRowContext(t.Context(), count).Scan(&rows); err != nil || rows != 1 || len(s.commits) != 1 {
		t.Errorf("%d rows after %d commits, error %v", rows, len(s.commits), err)
	}
}

func TestTheCatalogSaysWhatIsLatestUnlessTheTableIsExternal(t *testing.T) {
	s := serve(t, t.TempDir(), nil)
	session := s.session()
	run(t, session, insert)
	run(t, s.direct, insert)
	gives(t, session, count, "1")
	s.inject("GET snapshot", status(http.StatusNotImplemented))
	gives(t, session, count, "2")
	s.change(func() { s.record["isExternal"] = true })
	s.takeCalls()
	gives(t, session, insert+";"+count, "3")
	if got := s.takeCalls(); got != "GET t, GET t" {
		t.Errorf("an external table made the calls %q", got)
	}
}

func TestTheCatalogSaysWhatIsLatestInABranch(t *testing.T) {
	s := serve(t, t.TempDir(), nil)
	session := s.session()
	run(t, session, insert+"; CALL sys.create_tag('db.t', 'first');"+insert)
	run(t, s.direct, "CALL sys.create_branch('db.t', 'b', 'first')")
	s.change(func() { s.latest["t$branch_b"] = s.commits[0]["snapshot"] })
	s.takeCalls()
	gives(t, session, "SELECT count(*) FROM db.`t$branch_b`", "1")
	if got := s.takeCalls(); got != "GET snapshot, GET t" {
		t.Errorf("a branch made the calls %q", got)
	}
	fails(t, session, "SELECT * FROM db.`t$branch_c`", `"c"`)
}

func TestAStatementAsksAgainOnceARivalIsAhead(t *testing.T) {
	s := serve(t, t.TempDir(), nil)
	run(t, s.direct, "CREATE TABLE db.u (k BIGINT, v BIGINT, PRIMARY KEY (k)) WITH ('bucket' = '1')")
	session, rival := s.session(), s.session()
	run(t, session, "INSERT INTO db.u VALUES (1, 1)")
	s.inject("GET snapshot", func(w http.ResponseWriter, r *http.Request, catalog http.Handler) {
		stale := httptest.NewRecorder()
		catalog.ServeHTTP(stale, r)
		if _, err := try(t, rival, "UPDATE db.u SET v = v + 10 WHERE k = 1"); err != nil {
			t.Error(err)
		}
		_, _ = stale.Body.WriteTo(w)
	})
	gives(t, session, "UPDATE db.u SET v = v + 100 WHERE k = 1; SELECT v FROM db.u", "111")
}

func TestTheCatalogsOptionsAndLocationCount(t *testing.T) {
	s := serve(t, t.TempDir(), nil)
	schema := func(id int, option string) {
		s.change(func() {
			s.record["schemaId"] = id
			s.record["schema"] = json.RawMessage(`{"fields": [{"id": 0, "name": "k", "type": "INT"}], "options": {` + option + `}}`)
		})
	}
	schema(0, `"query-auth.enabled": "true"`)
	fails(t, s.session(), count, "query-auth.enabled")
	schema(7, `"type": "format-table"`)
	fails(t, s.session(), count, "format-table")
	s.change(func() { s.record["path"] = "hdfs://namenode/t" })
	fails(t, s.session(), count, `"hdfs" is not supported`)
}

func TestCommitsCarryTheirBaseAndPartitionStatistics(t *testing.T) {
	s := serve(t, t.TempDir(), nil)
	run(t, s.session(), "INSERT INTO db.t VALUES (1, 'a/b=%'), (2, 'a/b=%'); INSERT OVERWRITE TABLE db.t VALUES (3, 'a/b=%')")
	var first struct{ UUID string }
	var changes []commit.PartitionChange
	if err := errors.Join(json.Unmarshal(s.commits[0]["snapshot"], &first), json.Unmarshal(s.commits[1]["statistics"], &changes)); err != nil {
		t.Fatal(err)
	}
	if got := string(s.commits[1]["baseSnapshotUuid"]); got != `"`+first.UUID+`"` || s.commits[0]["baseSnapshotUuid"] != nil {
		t.Errorf("the second commit's base is %s, and the first is %s", got, first.UUID)
	}
	if len(changes) != 1 || !maps.Equal(changes[0].Spec, map[string]string{"p": "a/b=%"}) || changes[0].Records != -1 || changes[0].Files != 0 {
		t.Errorf("the overwrite's statistics are %+v", changes)
	}
	if _, latest, err := catalog.Definition(t.Context(), s.folders, catalog.Name{Database: "db", Table: "t"}); err != nil || !latest.ByTarn() {
		t.Errorf("Tarn does not know its own snapshot (error %v)", err)
	}
}

func TestTheOutcomeOfACommitIsFoundBeforeAnyCleanUp(t *testing.T) {
	failing := slices.Repeat([]fault{reset}, 20)
	for name, c := range map[string]struct {
		faults        []fault
		error         string
		rows, files   int
		hidesSnapshot bool
	}{
		"lost reply":            {faults: []fault{servedThen(reset)}, rows: 1, files: 1},
		"error after the fact":  {faults: []fault{servedThen(status(http.StatusBadGateway))}, rows: 1, files: 1},
		"garbled reply":         {faults: []fault{servedThen(reply("<html>"))}, rows: 1, files: 1},
		"sent twice by a proxy": {faults: []fault{servedThen(reply(`{"success": false}`))}, rows: 1, files: 1},
		"lost request":          {faults: []fault{reset, status(http.StatusServiceUnavailable)}, rows: 1, files: 1},
		"asked to slow down":    {faults: []fault{status(http.StatusTooManyRequests)}, rows: 1, files: 1},
		"forbidden":             {faults: []fault{status(http.StatusForbidden)}, error: "403 Forbidden"},
		"dropped":               {faults: []fault{status(http.StatusNotFound)}, error: "dropped or renamed"},
		"never answered":        {faults: failing, error: "not known whether", files: 1},
		"done, but unconfirmed": {faults: []fault{servedThen(reset)}, hidesSnapshot: true, error: "not known whether", rows: 1, files: 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			s := serve(t, dir, nil)
			if s.inject("POST commit", c.faults...); c.hidesSnapshot {
				s.inject("GET snapshot", append([]fault{pass}, slices.Repeat([]fault{status(http.StatusForbidden)}, 20)...)...)
			}
			if _, err := try(t, s.session(), insert); c.error != "" {
				refused(t, err, c.error)
			} else if err != nil {
				t.Error(err)
			}
			s.inject("GET snapshot")
			gives(t, s.session(), "SELECT count(*) FROM db.t WHERE k + 1 = 2", fmt.Sprint(c.rows))
			if files := must(filepath.Glob(dir + "/db.db/t/p=a/bucket-0/*")); len(files) != c.files {
				t.Errorf("the data files are %q, want %d", files, c.files)
			}
		})
	}
}

func TestRivalsWhoLoseRepliesLoseAndDoubleNoRow(t *testing.T) {
	const rivals, rounds = 4, 4
	s := serve(t, t.TempDir(), nil)
	s.inject("POST commit", slices.Repeat([]fault{servedThen(reset), pass, reset, pass}, rounds)...)
	var all sync.WaitGroup
	for rival := range rivals {
		session := s.session()
		all.Go(func() {
			for round := range rounds {
				if _, err := try(t, session, fmt.Sprintf("INSERT INTO db.t VALUES (%d, 'a')", rival*rounds+round)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	gives(t, s.session(), "SELECT count(*), count(DISTINCT k) FROM db.t", "16,16")
}

func TestACatalogInTroubleGivesOneMessage(t *testing.T) {
	s := serve(t, t.TempDir(), nil)
	fails(t, s.session("token", "s3cret-but-wrong"), count, "refused the token")
	t.Setenv("TARN_CATALOG_TOKEN", "")
	fails(t, s.session("token", ""), count, "needs a token")
	s.inject("GET config", stall)
	fails(t, s.session("catalog.timeout", "50ms"), count, "did not answer within 50ms")
	session := s.session()
	for want, f := range map[string]fault{
		`403 Forbidden: "no luck, Bearer ******"`: status(http.StatusForbidden),
		"not Paimon's": reply(secret),
		"302 Found": func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			http.Redirect(w, r, "/v1/config", http.StatusFound)
		},
		"404 Not Found": func(w http.ResponseWriter, r *http.Request, _ http.Handler) { http.NotFound(w, r) },
	} {
		s.inject("GET t", f)
		fails(t, session, "DROP TABLE IF EXISTS db.t", want)
	}
	s.inject("GET t", reset, status(http.StatusServiceUnavailable))
	gives(t, session, count, "0")
	closed := httptest.NewServer(http.NotFoundHandler())
	fails(t, s.session("catalog", closed.URL), count, `that it has the warehouse "wh"`)
	closed.Close()
	fails(t, s.session("catalog", closed.URL), count, "cannot reach the REST catalog "+closed.URL)
}

func TestWhatIsNotSupportedIsRefusedByName(t *testing.T) {
	const address = "http://127.0.0.1:1" // Connect makes no request.
	for want, options := range map[string]map[string]string{
		"Hive metastore (thrift://)": {"catalog": "thrift://user:s3cret@127.0.0.1:1"},
		`scheme "hdfs"`:              {"catalog": "hdfs://127.0.0.1:1"},
		"goes in --lock":             {"catalog": "jdbc:mysql://127.0.0.1:1/db?password=s3cret"},
		"starts with http://":        {"catalog": "s3cret"},
		"its token goes in":          {"catalog": "http://user:s3cret@127.0.0.1:1"},
		"DLF's signing":              {"catalog": address, "dlf.access-key-secret": secret},
		`method "oauth2"`:            {"catalog": address, "token.provider": "oauth2"},
		"control character":          {"catalog": address, "token": "s3cret\nHost: x"},
		"unknown storage option":     {"catalog": address, "tokn": secret},
		"none was given":             {"token": secret},
	} {
		_, err := catalog.Connect(t.Context(), "wh", options)
		refused(t, err, want)
	}
	session := serve(t, t.TempDir(), nil).session()
	run(t, session, insert+";"+insert)
	for statement, want := range map[string]string{
		"CALL sys.rollback_to(`table` => 'db.t', snapshot_id => 1)": "a rollback is not supported under a REST catalog",
		"CALL sys.create_branch('db.t', 'b')":                       "creating a branch is not supported",
		"CALL sys.delete_branch('db.t', 'b')":                       "deleting a branch is not supported",
		"CREATE VIEW db.v AS SELECT 1":                              "views are not supported",
		"DROP TABLE db.`..`":                                        "not a valid table name",
	} {
		fails(t, session, statement, want)
	}
}

func TestStorageTokensAreUsedAndRenewed(t *testing.T) {
	bucket := s3test.Serve(t, t.TempDir())
	s := serve(t, bucket.URL, bucket.Options)
	grant := func(key string, life time.Duration) {
		s.change(func() {
			options := maps.Clone(bucket.Options)
			options["s3.access-key"], options["unknown"] = key, secret
			s.token = func() any {
				return map[string]any{"token": options, "expiresAtMillis": time.Now().Add(life).UnixMilli()}
			}
		})
	}
	s.change(func() { s.defaults["data-token.enabled"] = "true" })
	session := s.session("s3.endpoint", bucket.Options["s3.endpoint"], "s3.access-key", "mine", "s3.secret-key", secret)
	grant("revoked", 0)
	fails(t, session, count, "refused the credentials")
	s.inject("GET token", slices.Repeat([]fault{status(http.StatusForbidden)}, 20)...)
	fails(t, session, count, "403 Forbidden")
	s.inject("GET token")
	grant(bucket.Options["s3.access-key"], 30*time.Minute)
	s.takeCalls()
	gives(t, session, insert+";"+insert+";"+count, "2")
	if calls := s.takeCalls(); strings.Count(calls, "GET token") != 1 {
		t.Errorf("a token that lasts should be fetched once: %s", calls)
	}
}
