package storage

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/tarnlake/tarn/internal/storage/s3test"
)

// ossHost is under the name in the certificate of package httptest. It is never looked up.
const ossHost = "example.com"

// ossStandIn holds requests to the rules that OSS documents for its S3 interface.
type ossStandIn struct {
	t       *testing.T
	backend *s3mem.Backend
	server  *httptest.Server

	mu         sync.Mutex
	versioned  bool // Such a bucket ignores x-oss-forbid-overwrite.
	losesReply bool
	token      string
}

func serveOSS(t *testing.T) *ossStandIn {
	o := &ossStandIn{t: t, backend: s3mem.New()}
	if err := o.backend.CreateBucket("lake"); err != nil {
		t.Fatal(err)
	}
	store := gofakes3.New(o.backend).Server()
	// TLS is what makes the SDK send trailing checksums, if it is let.
	o.server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		o.mu.Lock()
		defer o.mu.Unlock()
		answer := o.refusal(r)
		if r.URL.Path = "/lake" + r.URL.Path; answer != nil {
			answer(w, r, store)
		} else {
			store.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(o.server.Close)
	return o
}

func (o *ossStandIn) refusal(r *http.Request) s3test.Fault {
	broken := func(status int, code string) s3test.Fault {
		o.t.Errorf("%s %s%s breaks a rule of OSS: %s", r.Method, r.Host, r.URL, code)
		return s3test.Status(status, code)
	}
	signed := r.Header.Get("Authorization")
	switch {
	case r.Host != "lake."+ossHost:
		return broken(http.StatusForbidden, "SecondLevelDomainForbidden")
	case strings.Contains(r.Header.Get("Content-Encoding"), "aws-chunked"), r.Header.Get("X-Amz-Trailer") != "",
		strings.HasPrefix(r.Header.Get("X-Amz-Content-Sha256"), "STREAMING-"), r.ContentLength < 0:
		return broken(http.StatusBadRequest, "InvalidArgument")
	case r.Method == http.MethodPut && r.Header.Get("If-None-Match") != "":
		return broken(http.StatusNotImplemented, "NotImplemented")
	case !strings.Contains(signed, "Credential=dummy/") || r.Header.Get("X-Amz-Security-Token") != o.token:
		return s3test.Status(http.StatusForbidden, "InvalidAccessKeyId")
	case r.Header.Get("X-Oss-Forbid-Overwrite") != "true" || o.versioned:
		return nil
	}
	if _, err := o.backend.HeadObject("lake", r.URL.Path[1:]); err == nil {
		return s3test.Status(http.StatusConflict, "FileAlreadyExists")
	} else if o.losesReply {
		return s3test.ServedThen(s3test.Reset)
	}
	return nil
}

// reach sends all of a path's connections to the stand-in.
func (o *ossStandIn) reach(p Path) Path {
	p.s3.patience.backoff = 100 * time.Microsecond
	p.s3.transport = func(t *http.Transport) {
		t.Proxy, t.TLSClientConfig.RootCAs = nil, x509.NewCertPool()
		t.TLSClientConfig.RootCAs.AddCert(o.server.Certificate())
		t.TLSClientConfig.ServerName = ossHost
		t.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, o.server.Listener.Addr().String())
		}
	}
	return p
}

func ossOptions() map[string]string {
	return map[string]string{"fs.oss.endpoint": ossHost, "fs.oss.accessKeyId": "dummy", "fs.oss.accessKeySecret": "dummy-secret"}
}

func (o *ossStandIn) open(options map[string]string) Path {
	return o.reach(must(Open(o.t.Context(), "oss://lake/wh", options)))
}

func TestFilesInOSS(t *testing.T) {
	t.Setenv("AWS_REQUEST_CHECKSUM_CALCULATION", "when_supported")
	ctx, root := t.Context(), serveOSS(t).open(ossOptions())
	large := bytes.Repeat([]byte("0123456789"), partSize/10+1)
	if err := errors.Join(root.Join("a b", "small").WriteNew(ctx, []byte("text")), root.Join("large").WriteNew(ctx, large), root.Join("empty").MakeFolder(ctx)); err != nil {
		t.Fatal(err)
	}
	if got, want := must(root.List(ctx)), []Entry{{"a b", true}, {"empty", true}, {"large", false}}; !slices.Equal(got, want) {
		t.Errorf("the listing is %v, want %v", got, want)
	}
	file := must(root.Join("large").Open(ctx, int64(len(large))))
	if got := must(file.Read(ctx, partSize-2, 4, new([]byte))); !bytes.Equal(got, large[partSize-2:][:4]) {
		t.Errorf("the range holds %q", got)
	}
	if err := root.Join("a b").RemoveAll(ctx); err != nil {
		t.Fatal(err)
	}
	if _, err := root.Join("a b", "small").ReadAll(ctx); !errors.Is(err, fs.ErrNotExist) || !strings.HasPrefix(err.Error(), "oss://lake/wh/a b/small: ") {
		t.Errorf("reading a removed file gives %v", err)
	}
	if inS3 := must(root.Resolve("s3://lake/wh/large")); inS3.Within(root) || must(inS3.Resolve("oss://lake/wh")) != root {
		t.Error("a bucket of S3 is taken for that of OSS with its name")
	}
}

func TestOSSCreatesExclusivelyByItsOwnHeader(t *testing.T) {
	ctx, oss := t.Context(), serveOSS(t)
	oss.losesReply = true
	file := oss.open(ossOptions()).Join("snapshot-1")
	if err := file.CreateExclusive(ctx, []byte("first")); err != nil {
		t.Fatal(err)
	}
	if err := file.CreateExclusive(ctx, []byte("second")); !errors.Is(err, fs.ErrExist) || string(must(file.ReadAll(ctx))) != "first" {
		t.Errorf("a second create gives %v", err)
	}
	if err := file.Replace(ctx, []byte("third")); err != nil || !must(file.Parent().RejectsSecondCreate(ctx)) {
		t.Errorf("replacing gives %v, or the bucket is not trusted", err)
	}
	versioned := serveOSS(t)
	if versioned.versioned = true; must(versioned.open(ossOptions()).RejectsSecondCreate(ctx)) {
		t.Error("a bucket that ignores the header is trusted")
	}
}

func TestOSSTakesOnlyItsOwnSettings(t *testing.T) {
	for name, value := range map[string]string{"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy-secret", "OSS_ACCESS_KEY_ID": "", "OSS_SESSION_TOKEN": ""} {
		t.Setenv(name, value)
	}
	ctx, oss := t.Context(), serveOSS(t)
	for want, changed := range map[string]map[string]string{
		"no OSS credentials":                     {"fs.oss.accessKeyId": "", "fs.oss.accessKeySecret": ""},
		"needs the option fs.oss.endpoint":       {"fs.oss.endpoint": ""},
		"cannot be an IP address":                {"fs.oss.endpoint": oss.server.URL},
		"OSS endpoint https://example.com refus": {"fs.oss.accessKeyId": "other"},
	} {
		options := ossOptions()
		for key, value := range changed {
			options[key] = value
		}
		if _, err := oss.open(options).List(ctx); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "dummy-secret") {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
	t.Setenv("OSS_ACCESS_KEY_ID", "dummy")
	t.Setenv("OSS_ACCESS_KEY_SECRET", "dummy-secret")
	if err := oss.open(map[string]string{"fs.oss.endpoint": ossHost}).MakeFolder(ctx); err != nil {
		t.Error(err)
	}
	for _, host := range []string{"oss-cn-hangzhou.aliyuncs.com", "oss-cn-hangzhou-internal.aliyuncs.com", "s3.oss-cn-hangzhou.aliyuncs.com"} {
		if got := ossRegion(host); got != "cn-hangzhou" {
			t.Errorf("the region of %s is %q", host, got)
		}
	}
}

func TestATokenIsUsedWhileItLastsThoughItCannotBeRenewed(t *testing.T) {
	ctx, oss, options := t.Context(), serveOSS(t), ossOptions()
	oss.token, options["fs.oss.securityToken"] = "temporary", "temporary"
	var failure error
	root := oss.reach(oss.open(nil).WithTokens(func(context.Context) (Token, error) {
		return Token{Options: options, Expires: time.Now().Add(3 * time.Hour)}, failure
	}))
	if err := root.MakeFolder(ctx); err != nil || time.Until(root.s3.tokens.renewAt).Round(time.Hour) != 2*time.Hour {
		t.Fatalf("error %v, renewal at %v", err, root.s3.tokens.renewAt)
	}
	failure, root.s3.tokens.renewAt = errors.New("the catalog is down"), time.Time{}
	if err := root.MakeFolder(ctx); err != nil {
		t.Error(err)
	}
	root.s3.tokens.renewAt, root.s3.tokens.expires = time.Time{}, time.Now()
	if err := root.MakeFolder(ctx); !errors.Is(err, failure) {
		t.Errorf("an expired token gives %v", err)
	}
	failure, options["fs.oss.server-side-encryption"] = nil, "KMS"
	if err := root.MakeFolder(ctx); err == nil || !strings.Contains(err.Error(), "fs.oss.server-side-encryption") {
		t.Errorf("a token that asks for encryption gives %v", err)
	}
}
