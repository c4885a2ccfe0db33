package flight

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/tarnlake/tarn/sql"
	"github.com/tarnlake/tarn/sql/serving"
)

// clients gives each login a token, which stands for a session.
type clients struct {
	config  *serving.Config
	mu      sync.Mutex
	byToken map[string]*client
}

type client struct {
	all      *clients
	token    string
	login    serving.Login
	lastCall time.Time // Guarded by the lock of all.

	mu       sync.Mutex
	session  *sql.Session // Nil until the first call, which tells the client's address.
	closed   bool
	prepared map[string]*prepared
	waiting  []ticket // The oldest first.
}

var errLoggedOut = status.Error(codes.Unauthenticated, "the token is unknown or has expired; log in again")

// Validate logs a client in. Few say when they leave, so a full server forgets the one that has been idle longest.
func (all *clients) Validate(user, password string) (string, error) {
	login, ok := all.config.Check(user, password)
	if !ok {
		return "", status.Error(codes.Unauthenticated, "wrong user or password")
	}
	c := &client{all: all, token: rand.Text(), login: login, lastCall: time.Now(), prepared: map[string]*prepared{}}
	all.mu.Lock()
	var idlest *client
	for _, other := range all.byToken {
		if idlest == nil || other.lastCall.Before(idlest.lastCall) {
			idlest = other
		}
	}
	gone := idlest != nil && (len(all.byToken) >= all.config.Connections || time.Since(idlest.lastCall) > all.config.IdleTime)
	if all.byToken[c.token] = c; gone {
		delete(all.byToken, idlest.token)
		go idlest.close()
	}
	all.mu.Unlock()
	return c.token, nil
}

// IsValid finds the client of a call.
func (all *clients) IsValid(token string) (any, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	c := all.byToken[token]
	if c == nil || time.Since(c.lastCall) > all.config.IdleTime {
		return nil, errLoggedOut
	}
	c.lastCall = time.Now()
	return c, nil
}

func (all *clients) closeAll() {
	all.mu.Lock()
	left := all.byToken
	all.byToken = map[string]*client{}
	all.mu.Unlock()
	for _, c := range left {
		c.close()
	}
}

func (c *client) close() {
	c.all.mu.Lock()
	delete(c.all.byToken, c.token)
	c.all.mu.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed, c.prepared, c.waiting = true, nil, nil; c.session != nil {
		c.session.Close()
	}
}

// withClient runs work while it alone has the session of a call.
func withClient[T any](ctx context.Context, work func(*client) (T, error)) (none T, err error) {
	c, _ := flight.AuthFromContext(ctx).(*client)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return none, errLoggedOut
	}
	if c.session == nil {
		from, _ := peer.FromContext(ctx)
		who := c.login.Client(from.Addr.String())
		who.Disconnect = func() { go c.close() }
		if c.session, err = c.all.config.Warehouse.Connect(ctx, who, ""); err != nil {
			return none, err
		}
	}
	return work(c)
}

func (h *handler) CloseSession(ctx context.Context, _ *flight.CloseSessionRequest) (*flight.CloseSessionResult, error) {
	c, _ := flight.AuthFromContext(ctx).(*client)
	c.close()
	return &flight.CloseSessionResult{Status: flight.CloseSessionResultClosed}, nil
}

// SetSessionOptions takes catalog, schema and the session variables.
func (h *handler) SetSessionOptions(ctx context.Context, request *flight.SetSessionOptionsRequest) (*flight.SetSessionOptionsResult, error) {
	return withClient(ctx, func(c *client) (*flight.SetSessionOptionsResult, error) {
		for name, value := range request.GetSessionOptions() {
			if err := c.setOption(ctx, name, optionText(value)); err != nil {
				return nil, err
			}
		}
		return &flight.SetSessionOptionsResult{}, nil
	})
}

func optionText(value *flight.SessionOptionValue) string {
	message := value.ProtoReflect()
	if field := message.WhichOneof(message.Descriptor().Oneofs().Get(0)); field != nil {
		return fmt.Sprint(message.Get(field).Interface())
	}
	return ""
}

func (c *client) setOption(ctx context.Context, name, value string) error {
	switch {
	case name == "schema":
		return c.session.Use(ctx, value)
	case name != "catalog":
		return c.session.Set(name, value)
	case value != c.session.CatalogName():
		return status.Errorf(codes.NotFound, "the only catalog is %q", c.session.CatalogName())
	}
	return nil
}

func (h *handler) GetSessionOptions(ctx context.Context, _ *flight.GetSessionOptionsRequest) (*flight.GetSessionOptionsResult, error) {
	return withClient(ctx, func(c *client) (*flight.GetSessionOptionsResult, error) {
		options, err := flight.NewSessionOptionValues(map[string]any{"catalog": c.session.CatalogName(), "schema": c.session.Database()})
		return &flight.GetSessionOptionsResult{SessionOptions: options}, err
	})
}
