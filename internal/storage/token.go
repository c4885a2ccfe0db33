package storage

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// renewalMargin is how long before its end a token is renewed, as in Java.
	renewalMargin = time.Hour
	// renewalRetry is the wait after a failed renewal, while the old token lasts.
	renewalRetry = 10 * time.Second
)

// Token holds storage options, such as credentials, that last for a while. Keys that Tarn does not know are ignored.
type Token struct {
	Options map[string]string
	Expires time.Time
}

// tokenSource keeps a token fresh.
type tokenSource struct {
	fetch func(context.Context) (Token, error)
	base  settings

	turn             *semaphore.Weighted // A lock on the rest, whose wait can be cancelled.
	settings         settings
	renewAt, expires time.Time
}

// WithTokens returns p, reached with the tokens that fetch gives, on top of its own options. The first is fetched by
// the first request to an object store.
func (p Path) WithTokens(fetch func(context.Context) (Token, error)) Path {
	old, tokens := p.s3, &tokenSource{fetch: fetch, base: p.s3.settings, turn: semaphore.NewWeighted(1)}
	p.s3 = newS3Service(old.settings).forScheme(old.oss)
	for _, s := range []*s3Service{p.s3, p.s3.sibling} {
		s.tokens, s.patience, s.requests, s.prefetches = tokens, old.patience, old.requests, old.prefetches
	}
	return p
}

func (t *tokenSource) current(ctx context.Context) (settings, error) {
	if err := t.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer t.turn.Release(1)
	if time.Now().Before(t.renewAt) {
		return t.settings, nil
	}
	if err := t.renew(ctx); err != nil {
		left := time.Until(t.expires)
		if left <= 0 {
			return nil, err
		}
		t.renewAt = time.Now().Add(min(renewalRetry, left))
	}
	return t.settings, nil
}

func (t *tokenSource) renew(ctx context.Context) error {
	token, err := t.fetch(ctx)
	if err != nil {
		return err
	}
	granted, err := parseOptions(Known(token.Options))
	if err != nil {
		return fmt.Errorf("the catalog's storage token cannot be used: %w", err)
	}
	t.settings, t.expires = maps.Clone(t.base), token.Expires
	for _, keys := range credentialKeys {
		if granted[keys.id] != "" {
			delete(t.settings, keys.token)
		}
	}
	maps.Copy(t.settings, granted)
	// A token that is born inside the margin is used for half of its life, not for one request.
	life := time.Until(token.Expires)
	t.renewAt = time.Now().Add(max(life-renewalMargin, life/2))
	return nil
}

// Known returns the options that [Open] understands, under their documented keys. It also keeps those that ask for
// encryption, so that they are refused and nothing is written without it.
func Known(options map[string]string) map[string]string {
	known := map[string]string{}
	for key, value := range options {
		if documented, ok := documentedKey(key); ok {
			known[documented] = value
		} else if value != "" && strings.Contains(key, ".server-side-") {
			known[key] = value
		}
	}
	return known
}
