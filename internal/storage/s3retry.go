package storage

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// patience bounds the time that one request can take without getting anywhere.
type patience struct {
	attempts int
	backoff  time.Duration // The longest wait after the first failure. It doubles each time.
	stall    time.Duration // An attempt that hears nothing for this long has failed.
	total    time.Duration // No attempt starts this long after the first.
}

var defaultPatience = patience{attempts: 6, backoff: 100 * time.Millisecond, stall: 8 * time.Second, total: 15 * time.Second}

var (
	errBeyondEnd      = errors.New("the file is truncated: it is shorter than the table records")
	errNotImplemented = errors.New("it does not support the request")
)

// refusal marks a reply which says that the request had no effect.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func isRefusal(err error) bool {
	_, ok := errors.AsType[refusal](err)
	return ok
}

// permanent marks an error that trying again cannot cure.
type permanent struct{ error }

// attempt is one try at a request.
type attempt struct {
	ctx      context.Context
	bucket   *s3Bucket
	received int
	stall    time.Duration
	watchdog *time.Timer
}

func (a *attempt) progress(bytes int) {
	a.received += bytes
	a.watchdog.Reset(a.stall)
}

// request calls send until it succeeds, fails for good, or patience runs out.
func (s s3Store) request(ctx context.Context, send func(*attempt) error) error {
	bucket, err := s.service.bucket(ctx, s.bucket)
	if err != nil {
		return err
	}
	// The slot is kept between attempts, so that a server that asks to slow down gets fewer requests.
	if err := s.service.requests.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.service.requests.Release(1)
	limits, start := s.service.patience, time.Now()
	for attempts := 1; ; attempts++ {
		err := bucket.try(ctx, limits.stall, send)
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if final, ok := errors.AsType[permanent](err); ok {
			return final.error
		}
		if attempts == limits.attempts || time.Since(start) > limits.total {
			return fmt.Errorf("%w (tried %d times)", err, attempts)
		}
		wait := limits.backoff << (attempts - 1)
		select {
		case <-time.After(wait/2 + rand.N(wait/2)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (b *s3Bucket) try(ctx context.Context, stall time.Duration, send func(*attempt) error) (err error) {
	watched, cancel := context.WithCancel(ctx)
	a := &attempt{ctx: watched, bucket: b, stall: stall, watchdog: time.AfterFunc(stall, cancel)}
	defer func() {
		a.watchdog.Stop()
		cancel()
		countRequest(ctx, a.received)
		// gocloud follows fields of a reply that a server may have left out.
		if recover() != nil {
			err = permanent{fmt.Errorf("the %s sent a malformed reply", b.endpoint)}
		}
	}()
	if err = send(a); err == nil {
		return nil
	}
	if watched.Err() != nil {
		return fmt.Errorf("the %s did not answer for %v", b.endpoint, stall)
	}
	return b.explain(err)
}

// explain turns the SDK's error into one line. It wraps nothing, as the SDK's errors hold whole requests.
func (b *s3Bucket) explain(err error) error {
	if _, ok := errors.AsType[permanent](err); ok {
		return err
	}
	if reply, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && reply.HTTPStatusCode() >= http.StatusMultipleChoices {
		code := http.StatusText(reply.HTTPStatusCode())
		if api, ok := errors.AsType[smithy.APIError](err); ok {
			code = oneLine(api.ErrorCode())
		}
		return b.explainReply(reply.HTTPStatusCode(), code, reply.Response.Header.Get("X-Amz-Bucket-Region"))
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return permanent{fmt.Errorf("the %s is not trusted: %s", b.endpoint, untrusted.Err.Error())}
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return permanent{fmt.Errorf("the %s does not use TLS; write it with http://", b.endpoint)}
	}
	cause := err
	for errors.Unwrap(cause) != nil {
		cause = errors.Unwrap(cause)
	}
	if _, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		return fmt.Errorf("cannot reach the %s: %s", b.endpoint, oneLine(cause.Error()))
	}
	return fmt.Errorf("the request to the %s failed: %s", b.endpoint, oneLine(cause.Error()))
}

func (b *s3Bucket) explainReply(status int, code, region string) error {
	answer := fmt.Errorf("the %s answered %d %s", b.endpoint, status, code)
	switch {
	case status >= http.StatusInternalServerError && status != http.StatusNotImplemented,
		status == http.StatusTooManyRequests, status == http.StatusRequestTimeout, code == "RequestTimeout", code == "SlowDown",
		code == "ConditionalRequestConflict", code == "OperationAborted":
		return answer
	case status == http.StatusPreconditionFailed, code == "FileAlreadyExists":
		answer = fs.ErrExist
	case status == http.StatusNotImplemented:
		answer = fmt.Errorf("%w: %w", answer, errNotImplemented)
	case code == "NoSuchBucket":
		answer = fmt.Errorf("the bucket %q does not exist at the %s", b.name, b.endpoint)
	case status == http.StatusNotFound:
		answer = fs.ErrNotExist
	case status == http.StatusRequestedRangeNotSatisfiable:
		answer = errBeyondEnd
	case status == http.StatusUnauthorized, status == http.StatusForbidden, code == "ExpiredToken", code == "InvalidToken":
		answer = fmt.Errorf("the %s refused the credentials (%s)", b.endpoint, code)
	case status == http.StatusMovedPermanently, code == "AuthorizationHeaderMalformed":
		answer = fmt.Errorf("the bucket %q is in another region; set %s or AWS_REGION", b.name, regionOption)
		if region != "" {
			answer = fmt.Errorf("%w to %q", answer, region)
		}
	}
	return permanent{refusal{answer}}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
