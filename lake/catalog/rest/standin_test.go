package rest_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/sql"
)

const secret = "s3cret-token"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fault answers a request in place of the catalog, whose handler it is given.
type fault func(w http.ResponseWriter, r *http.Request, catalog http.Handler)

// standIn is a catalog over a warehouse's folders, whose listings have one name a page. Like Java's 2.0 server, it
// keeps no writerVersion.
type standIn struct {
	t       *testing.T
	url     string
	folders catalog.Catalog
	direct  *sql.Session // Goes behind the catalog's back.

	mu       sync.Mutex
	calls    []string // The method and the last part of the path.
	faults   map[string][]fault
	defaults map[string]string
	record   map[string]any             // Overrides what is said of each table.
	latest   map[string]json.RawMessage // By table.
	commits  []map[string]json.RawMessage
	token    func() any
}

func serve(t *testing.T, location string, options map[string]string) *standIn {
	s := &standIn{
		t: t, folders: must(catalog.Connect(t.Context(), location, options)), faults: map[string][]fault{},
		defaults: map[string]string{"prefix": "p q"}, record: map[string]any{}, latest: map[string]json.RawMessage{},
	}
	s.direct = must(must(sql.OpenNew(t.Context(), location, options)).NewSession(t.Context(), ""))
	run(t, s.direct, "CREATE DATABASE db; CREATE TABLE db.t (k BIGINT, p STRING) PARTITIONED BY (p)")
	routes := http.NewServeMux()
	for pattern, answer := range map[string]func(*http.Request) (any, error){
		"GET /v1/config": func(*http.Request) (any, error) { return map[string]any{"defaults": s.defaults}, nil },
		"GET /v1/p+q/databases": func(r *http.Request) (any, error) {
			return page(r, "databases", must(s.folders.Databases(r.Context()))), nil
		},
		"GET /v1/p+q/databases/{db}/tables": func(r *http.Request) (any, error) {
			tables, err := s.folders.Tables(r.Context(), r.PathValue("db"))
			return page(r, "tables", tables), err
		},
		"GET /v1/p+q/databases/{db}/tables/{table}":          s.table,
		"GET /v1/p+q/databases/{db}/tables/{table}/snapshot": s.snapshot,
		"GET /v1/p+q/databases/{db}/tables/{table}/token":    func(*http.Request) (any, error) { return s.token(), nil },
		"POST /v1/p+q/databases/{db}/tables/{table}/commit":  s.commit,
	} {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			defer s.mu.Unlock()
			reply, err := answer(r)
			if err != nil {
				w.WriteHeader(http.StatusNotFound)
				reply = map[string]any{"code": http.StatusNotFound, "resourceType": err.Error()}
			}
			_ = json.NewEncoder(w).Encode(reply)
		})
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.pick(r)(w, r, routes) }))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *standIn) pick(r *http.Request) fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	call := r.Method + " " + path.Base(r.URL.Path)
	if s.calls = append(s.calls, call); r.Header.Get("Authorization") != "Bearer "+secret {
		return status(http.StatusUnauthorized)
	} else if queue := s.faults[call]; len(queue) > 0 {
		s.faults[call] = queue[1:]
		return queue[0]
	}
	return pass
}

// inject sets the answers to the next calls of a kind.
func (s *standIn) inject(call string, faults ...fault) { s.change(func() { s.faults[call] = faults }) }

func (s *standIn) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
}

// takeCalls returns the calls since it was last called.
func (s *standIn) takeCalls() (calls string) {
	s.change(func() { calls, s.calls = strings.Join(slices.Sorted(slices.Values(s.calls)), ", "), nil })
	return calls
}

func pass(w http.ResponseWriter, r *http.Request, catalog http.Handler) { catalog.ServeHTTP(w, r) }

func reset(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

func stall(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }

// status echoes the request's credentials, as a careless server might.
func status(code int) fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		w.WriteHeader(code)
		_ = json.NewEncoder(w).Encode(map[string]any{"code": code, "message": "no luck,\n" + r.Header.Get("Authorization")})
	}
}

func reply(text string) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { _, _ = w.Write([]byte(text)) }
}

func servedThen(next fault) fault {
	return func(w http.ResponseWriter, r *http.Request, catalog http.Handler) {
		catalog.ServeHTTP(httptest.NewRecorder(), r)
		next(w, r, catalog)
	}
}

func page(r *http.Request, kind string, names []string) any {
	at, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Query().Get("pageToken"), "&="))
	if at+1 >= len(names) {
		return map[string]any{kind: names[at:]}
	}
	return map[string]any{kind: names[at : at+1], "nextPageToken": fmt.Sprint("&=", at+1)}
}

func (s *standIn) branch(r *http.Request) *snapshot.Branch {
	return snapshot.Main(must(s.folders.Locate(r.Context(), r.PathValue("db"), r.PathValue("table"))))
}

func (s *standIn) table(r *http.Request) (any, error) {
	schema, _, err := s.branch(r).Latest(r.Context())
	if err != nil {
		return nil, err
	}
	record := map[string]any{
		"id": fmt.Sprint(schema.TimeMillis), "path": s.branch(r).Table().String(), "schemaId": schema.ID, "schema": json.RawMessage(must(schema.Encode())),
	}
	maps.Copy(record, s.record)
	return record, nil
}

type missing string

func (m missing) Error() string { return string(m) }

func (s *standIn) snapshot(r *http.Request) (any, error) {
	latest, ok := s.latest[r.PathValue("table")]
	if !ok {
		return nil, missing("SNAPSHOT")
	}
	return map[string]any{"snapshot": map[string]any{"snapshot": latest}}, nil
}

func (s *standIn) commit(r *http.Request) (any, error) {
	var request, next map[string]json.RawMessage
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		return nil, err
	} else if err := json.Unmarshal(request["snapshot"], &next); err != nil {
		return nil, err
	}
	delete(next, "writerVersion")
	text, file := must(json.Marshal(next)), must(s.branch(r).Path(snapshot.Snapshots, string(next["id"])))
	success := file.CreateExclusive(r.Context(), text) == nil
	if success {
		s.latest[r.PathValue("table")], s.commits = text, append(s.commits, request)
	}
	return map[string]bool{"success": success}, nil
}

// session takes more options as keys and values in turn.
func (s *standIn) session(more ...string) *sql.Session {
	options := map[string]string{"catalog": s.url, "token": secret}
	for pair := range slices.Chunk(more, 2) {
		options[pair[0]] = pair[1]
	}
	return must(must(sql.Open(s.t.Context(), "wh", options)).NewSession(s.t.Context(), ""))
}

// try runs a script, and returns the rows of its last statement as words.
func try(t *testing.T, session *sql.Session, script string) (string, error) {
	var text bytes.Buffer
	for statement, err := range sql.Statements(script) {
		text.Reset()
		result, err := session.Run(t.Context(), must(statement, err))
		if err == nil && statement.HasRows() {
			err = result.Write(t.Context(), &text, sql.WriteOptions{Format: sql.CSV})
		}
		if err != nil {
			return "", err
		}
	}
	_, rows, _ := strings.Cut(text.String(), "\n")
	return strings.Join(strings.Fields(rows), " "), nil
}

func run(t *testing.T, session *sql.Session, script string) string {
	t.Helper()
	rows, err := try(t, session, script)
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return rows
}

func gives(t *testing.T, session *sql.Session, script, want string) {
	t.Helper()
	if got := run(t, session, script); got != want {
		t.Errorf("%s gives %q, want %q", script, got, want)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") || strings.Contains(err.Error(), "\n") {
		t.Errorf("got the error %v, want one line with %q and no secret", err, want)
	}
}

func fails(t *testing.T, session *sql.Session, script, want string) {
	t.Helper()
	_, err := try(t, session, script)
	refused(t, err, want)
}
