// Package s3test serves a folder as an S3 bucket, in process and on loopback, for tests.
package s3test

import (
	"bytes"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

const (
	bucket    = "test"
	folder    = "lake"
	accessKey = "dummy"
)

// Server is a running bucket, whose changes stay in memory. Requests with another access key are refused.
type Server struct {
	URL     string            // Where the folder's files are: s3://bucket/folder.
	Options map[string]string // The endpoint and credentials, under Paimon's keys.

	s3                http.Handler
	backend           *s3mem.Backend
	ignoresConditions bool
	mu                sync.Mutex
	latency           time.Duration
	inject            func(Request) Fault
	requests          []Request
}

// Request is a request that the server has seen.
type Request struct {
	Name        string // The file or listed folder, relative to URL.
	List        bool
	Range       string // The Range header.
	Method      string
	Conditional bool // It has If-None-Match.
	Multipart   bool // It is a step of a multipart upload.
}

// Fault answers a request in place of the bucket, whose handler it is given.
type Fault func(w http.ResponseWriter, r *http.Request, s3 http.Handler)

// Serve copies the files of dir into a bucket, and serves it until the test ends.
func Serve(t testing.TB, dir string) *Server {
	t.Helper()
	backend, files := s3mem.New(), os.DirFS(dir)
	// Unlike t.Setenv, this suits parallel tests, and no test wants it undone.
	err := os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	if err == nil {
		err = backend.CreateBucket(bucket)
	}
	if err == nil {
		err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(files, name)
			if err == nil {
				_, err = backend.PutObject(bucket, folder+"/"+name, map[string]string{}, bytes.NewReader(data), int64(len(data)), nil)
			}
			return err
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{URL: "s3://" + bucket + "/" + folder, backend: backend, s3: gofakes3.New(backend).Server()}
	listener := httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	listener.Config.ErrorLog = log.New(t.Output(), "", 0) // It remarks on each request that a client cancels.
	listener.Start()
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
	})
	s.Options = map[string]string{"s3.endpoint": listener.URL, "s3.access-key": accessKey, "s3.secret-key": "dummy-secret"}
	return s
}

// SetLatency delays each later request.
func (s *Server) SetLatency(latency time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latency = latency
}

// Inject lets choose pick a fault, or nil, for each later request. Its calls never overlap.
func (s *Server) Inject(choose func(Request) Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inject = choose
}

// Requests returns the requests so far, in the order of their arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	request := Request{Name: strings.TrimPrefix(r.URL.Path, "/"+bucket+"/"), Range: r.Header.Get("Range")}
	if query := r.URL.Query(); query.Has("list-type") {
		request = Request{Name: query.Get("prefix"), List: true}
	}
	request.Name = strings.TrimPrefix(request.Name, folder+"/")
	request.Method, request.Conditional = r.Method, r.Header.Get("If-None-Match") != ""
	request.Multipart = r.URL.Query().Has("uploads") || r.URL.Query().Has("uploadId")
	var fault Fault
	s.mu.Lock()
	s.requests = append(s.requests, request)
	if s.inject != nil {
		fault = s.inject(request)
	}
	if s.ignoresConditions {
		r.Header.Del("If-None-Match")
	}
	latency := s.latency
	s.mu.Unlock()
	time.Sleep(latency)
	if !strings.Contains(r.Header.Get("Authorization"), "Credential="+accessKey+"/") {
		fault = Status(http.StatusForbidden, "InvalidAccessKeyId")
	}
	if fault != nil {
		fault(w, r, s.s3)
	} else {
		s.s3.ServeHTTP(w, r)
	}
}

// Status answers with an S3 error, such as 503 SlowDown.
func Status(status int, code string) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code><Message>injected</Message></Error>", code)
	}
}

// Reset drops the connection without an answer.
func Reset(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// Stall never answers.
func Stall(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }

// HalfThen sends the headers and half of the body, and goes on with [Reset] or [Stall].
func HalfThen(next Fault) Fault {
	return func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
		whole := httptest.NewRecorder()
		s3.ServeHTTP(whole, r)
		maps.Copy(w.Header(), whole.Header())
		w.WriteHeader(whole.Code)
		_, _ = w.Write(whole.Body.Next(whole.Body.Len() / 2))
		_ = http.NewResponseController(w).Flush()
		next(w, r, s3)
	}
}
