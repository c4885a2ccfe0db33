// Package serving is what the servers of a warehouse have in common: who may log in, and the limits on them.
package serving

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"log/slog"
	"net"
	"time"

	"github.com/tarnlake/tarn/sql"
)

// Server speaks one protocol.
type Server interface {
	// Serve answers the connections of a plain listener, and returns nil after Shutdown.
	Serve(net.Listener) error
	// Shutdown stops accepting, and waits for running statements. When ctx ends, it cancels those that are left.
	Shutdown(ctx context.Context) error
}

// Config is given to each server.
type Config struct {
	Warehouse *sql.Warehouse
	Logins    []Login
	TLS       *tls.Config // If set, no client is served without it.
	Log       *slog.Logger
	Limits
}

// Limits hold for each server on its own.
type Limits struct {
	Connections  int           // Open at once.
	PacketBytes  int           // Of one message from a client.
	Prepared     int           // Statements that one connection keeps.
	LoginTime    time.Duration // From connecting to having logged in.
	IdleTime     time.Duration // Between statements.
	DeliveryTime time.Duration // That a client may leave rows unread.
}

// DefaultLimits returns the limits that docs/serving.md states.
func DefaultLimits() Limits {
	return Limits{
		Connections: 1024, PacketBytes: 16 << 20, Prepared: 1024,
		LoginTime: 10 * time.Second, IdleTime: 8 * time.Hour, DeliveryTime: time.Minute,
	}
}

// Login is a user, with a password that is never empty.
type Login struct {
	User, Password       string
	ReadOnly, Privileged bool
}

// Client returns the login as a session sees it.
func (l Login) Client(host string) sql.Client {
	return sql.Client{User: l.User, Host: host, ReadOnly: l.ReadOnly, Privileged: l.Privileged}
}

// Check finds a user's login, in a time that tells nothing of the password.
func (c *Config) Check(user, password string) (Login, bool) {
	given := sha256.Sum256([]byte(password))
	for _, login := range c.Logins {
		if right := sha256.Sum256([]byte(login.Password)); login.User == user && subtle.ConstantTimeCompare(given[:], right[:]) == 1 {
			return login, password != ""
		}
	}
	return Login{}, false
}
