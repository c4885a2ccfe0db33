package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/storage/s3test"
)

// failFirst makes the next n requests meet a fault.
func failFirst(server *s3test.Server, n int, fault s3test.Fault) {
	server.Inject(func(s3test.Request) s3test.Fault {
		if n--; n >= 0 {
			return fault
		}
		return nil
	})
}

func TestPassingFaultsAreRetriedWithinBounds(t *testing.T) {
	for name, c := range map[string]struct {
		fault s3test.Fault
		want  string
	}{
		"slow down":      {s3test.Status(http.StatusServiceUnavailable, "SlowDown"), "503 SlowDown"},
		"internal error": {s3test.Status(http.StatusInternalServerError, "InternalError"), "500 InternalError"},
		"too many":       {s3test.Status(http.StatusTooManyRequests, "TooManyRequests"), "429"},
		"reset":          {s3test.Reset, "cannot reach the S3 endpoint"},
		"broken body":    {s3test.HalfThen(s3test.Reset), "unexpected EOF"},
	} {
		t.Run(name, func(t *testing.T) {
			server, root := serve(t, pairs{"f": "0123456789"})
			failFirst(server, 1000, c.fault)
			wantError(t, errorOf(root.Join("f").ReadAll(t.Context())), "/f: ", c.want, "tried 6 times")
			if n := len(server.Requests()); n != defaultPatience.attempts {
				t.Errorf("sent %d requests", n)
			}
			failFirst(server, 2, c.fault)
			if got, err := root.Join("f").ReadAll(t.Context()); string(got) != "0123456789" {
				t.Errorf("read %q, %v", got, err)
			}
			failFirst(server, 2, c.fault)
			if got, err := root.List(t.Context()); len(got) != 1 {
				t.Errorf("listed %v, %v", got, err)
			}
		})
	}
}

func TestStalls(t *testing.T) {
	for _, fault := range []s3test.Fault{s3test.Stall, s3test.HalfThen(s3test.Stall)} {
		server, root := serve(t, pairs{"f": "0123456789"})
		root.s3.patience.stall = 100 * time.Millisecond
		failFirst(server, 1, fault)
		if got, err := root.Join("f").ReadAll(t.Context()); string(got) != "0123456789" {
			t.Errorf("read %q, %v", got, err)
		}
		root.s3.patience.total = root.s3.patience.stall / 2
		failFirst(server, 1000, fault)
		wantError(t, errorOf(root.Join("f").ReadAll(t.Context())), "did not answer for 100ms")
	}
}

func TestCancellingEndsAStall(t *testing.T) {
	server, root := serve(t, pairs{"f": "text"})
	ctx, cancel := context.WithCancel(t.Context())
	server.Inject(func(s3test.Request) s3test.Fault {
		cancel()
		return s3test.Stall
	})
	if _, err := root.Join("f").ReadAll(ctx); !errors.Is(err, context.Canceled) || len(server.Requests()) != 1 {
		t.Errorf("got %v after %v", err, server.Requests())
	}
}

func TestFinalAnswersAreNotRetried(t *testing.T) {
	for want, fault := range map[string]s3test.Fault{
		"refused the credentials (SignatureDoesNotMatch)": s3test.Status(http.StatusForbidden, "SignatureDoesNotMatch"),
		"refused the credentials (ExpiredToken)":          s3test.Status(http.StatusBadRequest, "ExpiredToken"),
		`the bucket "test" does not exist`:                s3test.Status(http.StatusNotFound, "NoSuchBucket"),
		"answered 400 InvalidRequest":                     s3test.Status(http.StatusBadRequest, "InvalidRequest"),
		`set s3.region or AWS_REGION to "eu-west-1"`: func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
			w.WriteHeader(http.StatusMovedPermanently)
		},
	} {
		server, root := serve(t, pairs{"f": "text"})
		failFirst(server, 1000, fault)
		for _, err := range []error{
			errorOf(root.Join("f").ReadAll(t.Context())), errorOf(root.Join("f").Exists(t.Context())), errorOf(root.List(t.Context())),
		} {
			if wantError(t, err, want); errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%v passes for a missing file", err)
			}
		}
		if len(server.Requests()) != 3 {
			t.Errorf("%s: sent %v", want, server.Requests())
		}
	}
}

func TestRefusedCredentialsAreNotShown(t *testing.T) {
	server, _ := serve(t, pairs{"f": "text"})
	server.Options[accessKeyOption], server.Options[sessionTokenOption] = "other-dummy", "dummy-token"
	root := must(Open(t.Context(), server.URL, server.Options))
	wantError(t, errorOf(root.List(t.Context())), server.URL, server.Options[endpointOption], "refused the credentials (InvalidAccessKeyId)")
}

func TestAnEndpointThatIgnoresRanges(t *testing.T) {
	server, root := serve(t, pairs{"f": "0123456789"})
	failFirst(server, 1000, func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
		r.Header.Del("Range")
		s3.ServeHTTP(w, r)
	})
	wantError(t, errorOf(must(root.Join("f").Open(t.Context(), 10)).Read(t.Context(), 5, 2, new([]byte))), "ignored the range")
}

func TestTheWrongScheme(t *testing.T) {
	server, _ := serve(t, nil)
	secure := httptest.NewUnstartedServer(http.NotFoundHandler())
	secure.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	secure.StartTLS()
	defer secure.Close()
	for want, endpoint := range map[string]string{
		"is not trusted": secure.URL,
		"does not use TLS; write it with http://": server.Options[endpointOption][len("http://"):],
	} {
		server.Options[endpointOption] = endpoint
		wantError(t, errorOf(must(Open(t.Context(), server.URL, server.Options)).List(t.Context())), want)
	}
}

func TestLongListing(t *testing.T) {
	files := pairs{}
	for i := range listPageSize + 50 {
		files[fmt.Sprintf("snapshot-%d", i)] = ""
	}
	server, root := serve(t, files)
	if got := must(root.List(t.Context())); len(got) != len(files) || len(server.Requests()) != 2 {
		t.Errorf("listed %d files in %d requests", len(got), len(server.Requests()))
	}
}
