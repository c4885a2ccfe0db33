package web_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tarnlake/tarn/sql"
	"github.com/tarnlake/tarn/sql/serving"
	"github.com/tarnlake/tarn/sql/serving/servingtest"
	"github.com/tarnlake/tarn/sql/web"
)

const samples = "../../testdata/warehouse"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type site struct {
	t      *testing.T
	url    string
	config *serving.Config
}

func serve(t *testing.T, config *serving.Config) site {
	config.Warehouse = config.Warehouse.WithCache(1<<28).WithSharing(1<<28, 2)
	return site{t, "http://" + servingtest.Start(t, web.New(config, "lake.test")), config}
}

func serveFolder(t *testing.T, folder string) site {
	return serve(t, servingtest.ConfigOf(must(sql.Open(t.Context(), folder, nil))))
}

func (s site) request(ctx context.Context, path string, body map[string]string) *http.Request {
	method, text := http.MethodGet, ""
	if body != nil {
		method, text = http.MethodPost, string(must(json.Marshal(body)))
	}
	request := must(http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(text)))
	request.SetBasicAuth("root", servingtest.RootPassword)
	return request
}

func (s site) expect(path string, body map[string]string, change func(*http.Request), status int, parts ...string) *http.Response {
	s.t.Helper()
	request := s.request(s.t.Context(), path, body)
	if change != nil {
		change(request)
	}
	response := must(http.DefaultClient.Do(request))
	defer response.Body.Close()
	text := string(must(io.ReadAll(response.Body)))
	for _, part := range append(parts, "") {
		if response.StatusCode != status || !strings.Contains(text, part) {
			s.t.Errorf("%s %.200v: got %d %.900s, want %d and %q", path, body, response.StatusCode, text, status, part)
		}
	}
	return response
}

func inD(text string) map[string]string { return map[string]string{"Database": "d", "SQL": text} }

func TestValuesArriveAsText(t *testing.T) {
	s := serve(t, servingtest.Config(t))
	s.expect("/api/query", inD("SET time_zone = '+01:00'; SELECT i64, wide, v, zoned, rec, 'null' FROM every ORDER BY id"), nil, 200,
		`[["-9223372036854775808","1234567890123456789012345678.0123456789","é湖🙂","2024-01-31 09:00:00.120","{\"x\":1,\"y\":\"z\"}","null"],`+
			`[null,null,null,null,null,"null"]],"More":false`)
	s.expect("/api/query", inD("SELECT repeat('x', 100000)"), nil, 200, strings.Repeat("x", 16<<10)+"…")
	s.expect("/api/query", inD("INSERT INTO visits VALUES (1, 1), (2, 1)"), nil, 200, `"rows_affected":2`)
	s.expect("/api/query", inD("SELECT nothing FROM every"), nil, 422, "nothing")
	s.expect("/api/profile", inD("DELETE FROM every WHERE id = 1"), nil, 422, "only a query has a profile")
	s.expect("/api/tables", map[string]string{}, nil, 200, `{"Name":"names","IsView":true}`)
	s.expect("/api/inspect", map[string]string{"Database": "d", "Table": "names"}, nil, 200, "A view has no files")
	s.expect("/api/inspect", map[string]string{"Database": "d", "Table": "../../x"}, nil, 422)
	s.expect("/metrics", nil, nil, 200, `tarn_statements_total{outcome="failed"} 1`+"\n", `tarn_statement_seconds_bucket{le="+Inf"} 5`+"\n",
		"tarn_sessions 0\n", `tarn_cache_hits_total{kind="columns"}`)
}

func TestALongResultIsCut(t *testing.T) {
	serveFolder(t, samples).expect("/api/query", map[string]string{"SQL": "SELECT 7 FROM ladder.append a, ladder.append b"}, nil, 200,
		`"Rows":[`+strings.Repeat(`["7"],`, 999)+`["7"]],"More":true`)
}

func TestOnlyThePageItselfAndItsUsersAreServed(t *testing.T) {
	config := servingtest.Config(t)
	config.PacketBytes = 1000
	s, write := serve(t, config), inD("INSERT INTO visits VALUES (1, 1)")
	header := func(name, value string) func(*http.Request) {
		return func(r *http.Request) { r.Header.Set(name, value) }
	}
	host := func(name string) func(*http.Request) {
		return func(r *http.Request) { r.Host = name; r.Header.Set("Origin", "http://"+name) }
	}
	as := func(user, password string) func(*http.Request) {
		return func(r *http.Request) { r.SetBasicAuth(user, password) }
	}
	for _, login := range []func(*http.Request){as("root", "wrong"), as("root", ""), as("reader", servingtest.RootPassword), header("Authorization", "")} {
		s.expect("/metrics", nil, login, 401)
		if challenge := s.expect("/api/query", write, login, 401).Header.Get("WWW-Authenticate"); challenge != "" {
			t.Errorf("a browser would keep the password after %q", challenge)
		}
	}
	s.expect("/api/query", write, as("reader", servingtest.ReaderPassword), 422, "read-only")
	for _, origin := range []string{"http://other.test", "http://127.0.0.1:1", "null"} {
		s.expect("/api/query", write, header("Origin", origin), 403)
	}
	s.expect("/api/query", write, header("Sec-Fetch-Site", "same-site"), 403)
	s.expect("/api/query", write, func(r *http.Request) { r.Method = http.MethodGet }, 404)
	s.expect("/api/query", write, host("rebound.test:8030"), 421)
	s.expect("/", nil, host("localhost.rebound.test"), 421)
	s.expect("/api/query", inD(write["SQL"]+strings.Repeat(" ", 1000)), nil, 413)
	for _, name := range []string{"localhost:8030", "[::1]:8030", "LAKE.test"} {
		s.expect("/api/query", inD("SELECT count(*) FROM visits"), host(name), 200, `[["0"]]`)
	}
	policy := s.expect("/", nil, header("Authorization", ""), 200, "<title>Tarn").Header.Get("Content-Security-Policy")
	if !strings.Contains(policy, "frame-ancestors 'none'") || !strings.Contains(policy, "default-src 'none'") {
		t.Errorf("the policy is %q", policy)
	}
}

func TestHealthFollowsTheWarehouse(t *testing.T) {
	anonymous := func(r *http.Request) { r.Header.Del("Authorization") }
	serveFolder(t, samples).expect("/healthz", nil, anonymous, 200, `"ok"`)
	folder := t.TempDir()
	s := serveFolder(t, folder)
	if err := os.Remove(folder); err != nil {
		t.Fatal(err)
	}
	s.expect("/healthz", nil, anonymous, 503, `{"status":"down"}`)
	s.expect("/livez", nil, anonymous, 200)
}

func TestALeavingBrowserCancelsItsQuery(t *testing.T) {
	s := serveFolder(t, samples)
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	endless := map[string]string{"SQL": "SELECT sum(a.score * b.score + c.score) FROM ladder.append a, ladder.append b, ladder.append c"}
	go func() { _, _ = http.DefaultClient.Do(s.request(ctx, "/api/query", endless)) }()
	await(t, "the query's start", func() bool { return s.config.Warehouse.Totals().Running == 1 })
	leave()
	await(t, "the query's end", func() bool { return s.config.Warehouse.Totals().Cancelled == 1 })
}

func await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}
