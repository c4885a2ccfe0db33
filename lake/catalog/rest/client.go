// Package rest is a client of Paimon's REST catalog.
//
// No error holds a token, a header's value or the body of a successful reply.
package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"
	"unicode"
)

// The client's options. All but the timeout are Java's.
const (
	tokenOption     = "token"
	providerOption  = "token.provider"
	prefixOption    = "prefix"
	timeoutOption   = "catalog.timeout"
	headerPrefix    = "header."
	dataTokenOption = "data-token.enabled"

	tokenVariable  = "TARN_CATALOG_TOKEN"
	defaultTimeout = 10 * time.Second
	idleCalls      = 16
)

// Client calls one warehouse of a catalog. It is safe for use by several goroutines.
type Client struct {
	address, warehouse, token string
	options                   map[string]string
	timeout                   time.Duration
	http                      *http.Client
	config                    atomic.Pointer[Config]
}

// Config is the server's defaults, under the user's options, under the server's overrides.
type Config map[string]string

// DataTokens reports whether tables are reached with tokens from the catalog.
func (c Config) DataTokens() bool { return strings.EqualFold(c[dataTokenOption], "true") }

// Under returns the options that have a prefix, without it.
func (c Config) Under(prefix string) map[string]string {
	found := map[string]string{}
	for key, value := range c {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			found[rest] = value
		}
	}
	return found
}

// IsOption reports whether a key is for the client, and not for storage.
func IsOption(key string) bool {
	switch key {
	case tokenOption, providerOption, prefixOption, timeoutOption, dataTokenOption:
		return true
	}
	return strings.HasPrefix(key, headerPrefix) || strings.HasPrefix(key, "dlf.")
}

// New checks an http:// or https:// URL and some options. It makes no request.
func New(address, warehouse string, options map[string]string) (*Client, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, fmt.Errorf("a REST catalog's URL looks like https://host:port/path; its token goes in the option token or in %s", tokenVariable)
	}
	c := &Client{
		address: strings.TrimRight(u.String(), "/"), warehouse: warehouse, options: maps.Clone(options), timeout: defaultTimeout,
		token: strings.TrimSpace(cmp.Or(options[tokenOption], os.Getenv(tokenVariable))),
	}
	if err := c.checkSignIn(); err != nil {
		return nil, err
	}
	if text, ok := options[timeoutOption]; ok {
		if c.timeout, err = time.ParseDuration(text); err != nil || c.timeout <= 0 {
			return nil, fmt.Errorf("the option %s takes a time such as 30s", timeoutOption)
		}
	}
	c.http = &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: idleCalls, IdleConnTimeout: time.Minute},
		// A redirect would take the headers to a host that the user did not name.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return c, nil
}

func (c *Client) checkSignIn() error {
	provider := strings.ToLower(cmp.Or(c.options[providerOption], "bear"))
	if len(Config(c.options).Under("dlf.")) > 0 {
		provider = "dlf"
	}
	switch {
	case provider == "dlf":
		return errors.New("DLF's signing (token.provider=dlf) is not supported; Tarn signs in to a REST catalog only with a bearer token")
	case provider != "bear" && provider != "bearer":
		return fmt.Errorf("the sign-in method %.20q is not supported; Tarn signs in to a REST catalog only with a bearer token", provider)
	case strings.ContainsFunc(c.token, unicode.IsControl):
		return errors.New("the catalog's token holds a line break or another control character")
	}
	return nil
}

// String names the catalog, for messages.
func (c *Client) String() string { return "the REST catalog " + c.address }

// Timeout is how long one call may take, with its retries.
func (c *Client) Timeout() time.Duration { return c.timeout }

// Config returns the warehouse's settings, which are asked for until that has succeeded once.
func (c *Client) Config(ctx context.Context) (Config, error) {
	if known := c.config.Load(); known != nil {
		return *known, nil
	}
	var reply struct{ Defaults, Overrides map[string]string }
	ask := request{method: http.MethodGet, path: "/v1/config?warehouse=" + url.QueryEscape(c.warehouse), config: c.options, reply: &reply}
	if err := c.send(ctx, ask); err != nil {
		if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Code == http.StatusNotFound {
			return nil, fmt.Errorf("%s; check the URL, and that it has the warehouse %q", refusal.Error(), c.warehouse)
		}
		return nil, err
	}
	config := Config{}
	for _, layer := range []map[string]string{reply.Defaults, c.options, reply.Overrides} {
		maps.Copy(config, layer)
	}
	c.config.Store(&config)
	return config, nil
}

// call sends a request to a path below the warehouse's prefix. body and reply may be nil.
func (c *Client) call(ctx context.Context, method, path string, body, reply any) error {
	config, err := c.Config(ctx)
	if err != nil {
		return err
	}
	if prefix := config[prefixOption]; prefix != "" {
		path = "/" + url.QueryEscape(prefix) + path
	}
	return c.send(ctx, request{method: method, path: "/v1" + path, config: config, body: body, reply: reply})
}
