package jdbc

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tarnlake/tarn/snapshot"
)

// No error here quotes the URL: any part of a malformed one may be a piece of the password.
var (
	errScheme = errors.New("the lock's URL must start with postgresql://, postgres://, mysql://, jdbc:postgresql:// or jdbc:mysql://")
	errShape  = errors.New("the lock's URL is not like postgresql://USER:PASSWORD@HOST:PORT/DATABASE; in a password, write % as %25, ? as %3F and & as %26")
)

var hostPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:([\w.-]+)|\[([[:xdigit:]:.]+)\])(?::(\d{1,5}))?$`)
})

// address is a parsed URL.
type address struct {
	dialect                  *dialect
	hosts, ports             []string // A host that starts with / is a Unix socket.
	user, password, database string
	parameters               parameters
}

// parameters are kept by their plain names, as every driver spells them its own way.
type parameters map[string]string

func plainName(name string) string {
	return strings.NewReplacer("-", "", "_", "").Replace(strings.TrimPrefix(strings.ToLower(name), "jdbc."))
}

// take removes the spellings of a parameter, and returns the first that has a value.
func (p parameters) take(names ...string) (value string) {
	for _, name := range names {
		value = cmp.Or(value, p[plainName(name)])
		delete(p, plainName(name))
	}
	return value
}

// refuseRest refuses what is left about security. Other parameters only tune Java's drivers.
func (p parameters) refuseRest() error {
	for name := range p {
		for _, word := range []string{"ssl", "tls", "keystore", "truststore", "gss", "socketfactory", "requireauth", "requirepeer"} {
			if strings.Contains(name, word) {
				return fmt.Errorf("the lock's URL has a parameter with %q in its name that is not supported; docs/lock.md lists those that are", word)
			}
		}
	}
	return nil
}

// parseAddress is not [url.Parse], which knows neither lists of hosts nor Java's bare # and ; in passwords.
func parseAddress(text string) (*address, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(text), "://")
	a := &address{parameters: parameters{}}
	switch strings.TrimPrefix(strings.ToLower(scheme), "jdbc:") {
	case "postgres", "postgresql":
		a.dialect = &postgres
	case "mysql", "mariadb":
		a.dialect = &mySQL
	default:
		return nil, errScheme
	}
	malformed := false
	decode := func(unescape func(string) (string, error), text string) string {
		plain, err := unescape(text)
		malformed = malformed || err != nil || strings.Contains(plain, "\x00")
		return plain
	}
	rest, query, _ := strings.Cut(rest, "?")
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		malformed = malformed || strings.Contains(name, "@")
		a.parameters[plainName(name)] = decode(url.QueryUnescape, value)
	}
	at := strings.LastIndex(rest, "@")
	user, password, _ := strings.Cut(rest[:max(at, 0)], ":")
	hosts, database, _ := strings.Cut(rest[at+1:], "/")
	a.user = cmp.Or(a.parameters.take("user", "username"), decode(url.PathUnescape, user))
	a.password = cmp.Or(a.parameters.take("password"), decode(url.PathUnescape, password))
	a.database = cmp.Or(a.parameters.take("dbname"), decode(url.PathUnescape, database))
	if malformed || a.database == "" || strings.ContainsAny(database, "=;&") || !a.setHosts(cmp.Or(a.parameters.take("host", "socket"), hosts)) {
		return nil, errShape
	}
	return a, nil
}

func (a *address) setHosts(list string) (valid bool) {
	usual := cmp.Or(a.parameters.take("port"), a.dialect.port)
	for host := range strings.SplitSeq(list, ",") {
		port := usual
		if parts := hostPattern().FindStringSubmatch(host); parts != nil {
			host, port = parts[1]+parts[2], cmp.Or(parts[3], usual)
		} else if !strings.HasPrefix(host, "/") {
			return false
		}
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return false
		}
		a.hosts, a.ports = append(a.hosts, host), append(a.ports, port)
	}
	return true
}

// String leaves out the user, the password and the parameters.
func (a *address) String() string {
	return a.dialect.scheme + "://" + net.JoinHostPort(a.hosts[0], a.ports[0]) + "/" + url.PathEscape(a.database)
}

// positive reads a duration that a parameter gives, in Paimon's notation.
func (p parameters) positive(name string, usual time.Duration) (time.Duration, error) {
	text := p.take(name)
	if text == "" {
		return usual, nil
	}
	if duration := (snapshot.Options{name: text}).Duration(name, 0); duration > 0 {
		return duration, nil
	}
	return 0, fmt.Errorf("the lock's URL needs a time such as 30s or 8min for %s", name)
}
