package main

import (
	"cmp"
	"crypto/tls"
	"flag"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/tarnlake/tarn/lake/watch"
	"github.com/tarnlake/tarn/sql/serving"
)

const serveUsage = `Usage: tarn serve -w WAREHOUSE [FLAGS]

Answers SQL over MySQL's protocol and Arrow Flight SQL, and serves a page, metrics and health over HTTP. The user is root,
and the password is $TARN_PASSWORD; without it, one is made up and printed.

  -w, --warehouse PATH    A folder, or an s3:// or oss:// URL (default: $TARN_WAREHOUSE)
      --catalog URL       A REST catalog, in which -w names the warehouse (default: $TARN_CATALOG)
      --mysql ADDR        Where to listen, such as :9030 or 0.0.0.0:9030. Without a host, it is loopback.
      --flight ADDR       With none of these three, all listen: on :9030, :8070 and :8030
      --http ADDR
      --http-name NAME    A host name by which the page is reached without TLS; repeatable
      --tls-cert FILE     A certificate chain and its key, in PEM. Every port then requires TLS
      --tls-key FILE
      --allow-plaintext   Listen beyond loopback without TLS
      --allow-writes      Let root write, and add the read-only user reader ($TARN_READER_PASSWORD)
      --catalog-name NAME The first part of catalog.db.table (default: paimon)
      --memory SIZE       For all statements and the cache together, such as 8GiB (default: half of the machine's)
      --threads N         Workers for each query (default: one per core)
      --max-connections N On each port (default: 1024)
      --idle-timeout TIME Until an idle client is logged out (default: 8h)
      --drain-timeout TIME That running statements get after SIGTERM (default: 20s)
      --option KEY=VALUE  A Paimon storage option, such as s3.endpoint=http://localhost:9000; repeatable
      --lock URL          Share the lock of Paimon's JDBC catalog, at a postgresql:// or mysql:// URL (default: $TARN_LOCK)
      --sole-writer       Promise that no other engine is writing the tables that clients change

Example:
  tarn serve -w testdata/warehouse
`

// defaultDrain leaves time to cancel what is left within the 30 s that Kubernetes allows.
const defaultDrain = 20 * time.Second

// serveFlags is the command line of tarn serve.
type serveFlags struct {
	writeFlags
	ports                       []*port
	httpNames                   []string
	catalogName                 string
	certificate, key            string
	allowWrites, allowPlaintext bool
	drain                       time.Duration
	limits                      serving.Limits
}

// port is where one protocol is spoken.
type port struct {
	protocol, usual string
	given           string
	address         *net.TCPAddr
}

func parseServeFlags(args []string) (*serveFlags, error) {
	f := &serveFlags{limits: serving.DefaultLimits()}
	set := flag.NewFlagSet("serve", flag.ContinueOnError)
	f.add(set)
	ports := []*port{{protocol: "mysql", usual: "9030"}, {protocol: "flight", usual: "8070"}, {protocol: "http", usual: "8030"}}
	for _, p := range ports {
		set.StringVar(&p.given, p.protocol, "", "")
	}
	repeatable(set, "http-name", &f.httpNames)
	set.StringVar(&f.catalogName, "catalog-name", "paimon", "")
	set.StringVar(&f.certificate, "tls-cert", "", "")
	set.StringVar(&f.key, "tls-key", "", "")
	set.BoolVar(&f.allowWrites, "allow-writes", false, "")
	set.BoolVar(&f.allowPlaintext, "allow-plaintext", false, "")
	set.IntVar(&f.limits.Connections, "max-connections", f.limits.Connections, "")
	set.DurationVar(&f.limits.IdleTime, "idle-timeout", f.limits.IdleTime, "")
	set.DurationVar(&f.drain, "drain-timeout", defaultDrain, "")
	switch others, err := parseAnywhere(set, args); {
	case err != nil:
		return nil, err
	case len(others) > 0:
		return nil, usagef("tarn serve takes only flags; name the warehouse with -w")
	case (f.certificate == "") != (f.key == ""):
		return nil, usagef("--tls-cert and --tls-key go together")
	case f.catalogName == "" || strings.ContainsAny(f.catalogName, ".`"):
		return nil, usagef("--catalog-name takes a name without dots or backticks")
	case f.limits.Connections < 1 || f.limits.IdleTime <= 0 || f.drain < 0:
		return nil, usagef("--max-connections and --idle-timeout must be positive, and --drain-timeout not negative")
	}
	return f, f.choosePorts(ports)
}

func (f *serveFlags) choosePorts(ports []*port) error {
	all := ports[0].given+ports[1].given+ports[2].given == ""
	for _, p := range ports {
		if p.given == "" && !all {
			continue
		}
		address, err := watch.Address(cmp.Or(p.given, p.usual))
		if err == nil {
			p.address, err = net.ResolveTCPAddr("tcp", address) // Once, so that what is checked is what is opened.
		}
		if err != nil {
			return usagef("--%s: %w", p.protocol, err)
		} else if !p.address.IP.IsLoopback() && f.certificate == "" && !f.allowPlaintext {
			return usagef("--%s %s is beyond loopback, where others could read passwords and rows: "+
				"give --tls-cert and --tls-key, or --allow-plaintext", p.protocol, p.given)
		}
		if host, _, _ := net.SplitHostPort(address); p.protocol == "http" {
			f.httpNames = append(f.httpNames, host)
		}
		f.ports = append(f.ports, p)
	}
	return nil
}

// encryption returns nil without a certificate.
func (f *serveFlags) encryption() (*tls.Config, error) {
	if f.certificate == "" {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(f.certificate, f.key)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}, nil
}
