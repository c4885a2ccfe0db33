package rest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tarnlake/tarn/internal/storage"
)

const (
	maxAttempts = 4
	firstWait   = 100 * time.Millisecond
	maxReply    = 64 << 20
)

// Refusal is the catalog's answer that it did not carry a request out.
type Refusal struct {
	Code int    // As in HTTP.
	Kind string // Of what is missing or taken, such as TABLE; it may be empty.

	text    string
	genuine bool // It is in Paimon's form, so it is not that of a proxy or of another kind of server.
}

func (r *Refusal) Error() string { return r.text }

// IsMissing reports whether the catalog says that something does not exist.
func IsMissing(err error) bool { return answered(err, http.StatusNotFound) }

// IsTaken reports whether the catalog says that a name is in use.
func IsTaken(err error) bool { return answered(err, http.StatusConflict) }

func answered(err error, code int) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.genuine && refusal.Code == code
}

type request struct {
	method, path string
	config       Config
	body, reply  any
}

// failure is how one attempt went wrong.
type failure struct {
	err     error
	passing bool // Another attempt may succeed.
	unsure  bool // The request may have been carried out.
}

// send tries again only where that cannot do anything twice. If a change may have taken effect, the error matches
// [storage.ErrUncertain].
func (c *Client) send(ctx context.Context, r request) error {
	var body []byte
	if r.body != nil {
		var err error
		if body, err = json.Marshal(r.body); err != nil {
			return err
		}
	}
	limited, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	for attempts := 1; ; attempts++ {
		f := c.attempt(limited, r, body)
		switch {
		case f.err == nil:
			return nil
		case ctx.Err() != nil:
			f.err = ctx.Err()
		case limited.Err() != nil:
			f.err = fmt.Errorf("%s did not answer within %v; the option %s sets that", c, c.timeout, timeoutOption)
		}
		if f.unsure && r.method != http.MethodGet {
			return fmt.Errorf("%s; %w", f.err.Error(), storage.ErrUncertain)
		} else if !f.passing || attempts == maxAttempts {
			return f.err
		}
		select {
		case <-time.After(firstWait << (attempts - 1)):
		case <-limited.Done():
			return cmp.Or(ctx.Err(), f.err)
		}
	}
}

func (c *Client) attempt(ctx context.Context, r request, body []byte) failure {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	outgoing, err := http.NewRequestWithContext(ctx, r.method, c.address+r.path, bytes.NewReader(body))
	if err != nil {
		return failure{err: c.unreachable(r, err)}
	}
	for name, value := range r.config.Under(headerPrefix) {
		outgoing.Header.Set(name, value)
	}
	outgoing.Header.Set("Content-Type", "application/json")
	if c.token != "" {
		outgoing.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(outgoing)
	if err != nil {
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		return failure{err: c.unreachable(r, err), passing: !untrusted, unsure: connected.Load()}
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	switch {
	case err != nil:
		return failure{err: c.unreachable(r, err), passing: true, unsure: true}
	case response.StatusCode >= http.StatusMultipleChoices:
		return c.refused(r, response.StatusCode, text)
	case r.reply != nil && json.Unmarshal(text, r.reply) != nil:
		return failure{err: c.malformed(), unsure: true}
	}
	return failure{}
}

func (c *Client) malformed() error { return fmt.Errorf("%s sent a reply that is not Paimon's", c) }

func (c *Client) unreachable(r request, cause error) error {
	for errors.Unwrap(cause) != nil {
		cause = errors.Unwrap(cause)
	}
	return fmt.Errorf("cannot reach %s: %s", c, c.harmless(r, cause.Error()))
}

func (c *Client) refused(r request, status int, body []byte) failure {
	var reply struct {
		Message, ResourceType string
		Code                  int
	}
	genuine := json.Unmarshal(body, &reply) == nil && (reply.Code != 0 || reply.ResourceType != "")
	// Like Java, it goes by the code in the body.
	refusal := &Refusal{Code: cmp.Or(reply.Code, status), Kind: reply.ResourceType, genuine: genuine}
	refusal.text = fmt.Sprintf("%s answered %d %s", c, refusal.Code, http.StatusText(refusal.Code))
	switch {
	case refusal.Code == http.StatusUnauthorized && c.token == "":
		refusal.text = fmt.Sprintf("%s needs a token; set %s, or the option token", c, tokenVariable)
	case refusal.Code == http.StatusUnauthorized:
		refusal.text = fmt.Sprintf("%s refused the token", c)
	case reply.Message != "":
		refusal.text += fmt.Sprintf(": %.300q", c.harmless(r, reply.Message))
	}
	unsure := refusal.Code >= http.StatusInternalServerError && refusal.Code != http.StatusNotImplemented || status == http.StatusRequestTimeout
	return failure{err: refusal, passing: unsure || status == http.StatusTooManyRequests, unsure: unsure}
}

// harmless makes one line of others' text, without the secrets that it may echo.
func (c *Client) harmless(r request, text string) string {
	secrets := r.config.Under(headerPrefix)
	secrets[""] = c.token
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "******")
		}
	}
	return strings.Join(strings.Fields(text), " ")
}
