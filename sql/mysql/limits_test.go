package mysql_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	driver "github.com/go-sql-driver/mysql"

	"github.com/tarnlake/tarn/sql"
	"github.com/tarnlake/tarn/sql/mysql"
	"github.com/tarnlake/tarn/sql/serving"
	"github.com/tarnlake/tarn/sql/serving/servingtest"
)

const (
	// silent takes hours before its one row, and flood has 400 million.
	silent = "SELECT max(a.id ^ b.id ^ c.id) FROM ladder.append a, ladder.append b, ladder.append c"
	flood  = "SELECT a.id, b.id FROM ladder.append a, ladder.append b"
)

func javas(t testing.TB) *serving.Config {
	return servingtest.ConfigOf(must(sql.Open(t.Context(), "../../testdata/warehouse", nil)))
}

// awaitProcesses waits until there are that many sessions besides its own, and that many of them run a statement.
func awaitProcesses(t *testing.T, config *serving.Config, sessions, running int) {
	t.Helper()
	watcher := must(config.Warehouse.Connect(t.Context(), sql.Client{Privileged: true}, ""))
	defer watcher.Close()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		all := watcher.Processes()
		if len(all) == sessions+1 && len(slices.DeleteFunc(all, func(p sql.Process) bool { return p.Statement == "" })) == running {
			return
		} else if time.Now().After(deadline) {
			t.Fatal("the processes stay", watcher.Processes())
		}
	}
}

func (c client) later(query string) <-chan string {
	answer := make(chan string, 1)
	go func() { answer <- c.text(query) }()
	return answer
}

func TestKillAndTimeout(t *testing.T) {
	t.Parallel()
	config := javas(t)
	address := start(t, config)
	admin, c := connect(t, root, address, ""), connect(t, reader, address, "")
	id, answer := c.text("SELECT connection_id()"), c.later(silent)
	awaitProcesses(t, config, 2, 1)
	admin.expect("SELECT id, info FROM information_schema.processlist WHERE user = 'reader'", id+"|"+silent)
	admin.expect("KILL QUERY "+id, "")
	if got := <-answer; got != "error 1317" {
		t.Error("the killed query gave", got)
	}
	c.expect("KILL "+admin.text("SELECT connection_id()"), "error 1094")
	c.expect("SET max_execution_time = 80", "")
	c.expect(silent, "error 3024")
	admin.expect("KILL "+id, "")
	awaitProcesses(t, config, 1, 0)
}

func TestADroppedConnectionCancelsItsQuery(t *testing.T) {
	t.Parallel()
	config := javas(t)
	address := start(t, config)
	for _, query := range []string{silent, flood} {
		c := dial(t, address).logIn(native)
		c.command(3, query)
		awaitProcesses(t, config, 1, 1)
		c.command(1, "") // COM_QUIT.
		_ = c.Close()
		awaitProcesses(t, config, 0, 0)
	}
}

func TestTimeLimits(t *testing.T) {
	t.Parallel()
	const short = 50 * time.Millisecond
	closes := func(conn net.Conn) {
		if _, err := io.Copy(io.Discard, conn); err != nil {
			t.Error(err)
		}
	}
	login, idle, delivery := javas(t), javas(t), javas(t)
	login.LoginTime, idle.IdleTime, delivery.DeliveryTime = short, short, short
	closes(dial(t, start(t, login)))
	closes(dial(t, start(t, idle)).logIn(native))
	dial(t, start(t, delivery)).logIn(native).command(3, flood)
	awaitProcesses(t, delivery, 0, 0)
}

func TestLimitsOfSizeAndNumber(t *testing.T) {
	t.Parallel()
	config := javas(t)
	config.Connections, config.PacketBytes, config.Prepared = 2, 2000, 2
	address, long := start(t, config), strings.Repeat("x", 3000)
	c, stranger := connect(t, root, address, "?maxAllowedPacket=1000"), dial(t, address)
	if got := describe(open(t, root, address, "").PingContext(t.Context())); got != "error 1040" {
		t.Error("a third connection gave", got)
	}
	stranger.send([]byte(long))
	stranger.expectError(1153)
	c.expect("SELECT ?", "error 1210", long)
	first := must(c.PrepareContext(t.Context(), "SELECT 1"))
	must(c.PrepareContext(t.Context(), "SELECT 2"))
	c.expect("SELECT ?", "error 1461", 3)
	must(0, first.Close())
	c.expect("SELECT ?", "3", 3)
	_, _ = io.Copy(io.Discard, stranger)
	connect(t, root, address, "").expect("SELECT '"+long+"'", "error 1153")
}

func TestTLSIsRequiredOnceConfigured(t *testing.T) {
	t.Parallel()
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	config, trusted := javas(t), x509.NewCertPool()
	config.TLS = &tls.Config{Certificates: certified.TLS.Certificates}
	trusted.AddCert(certified.Certificate())
	must(0, driver.RegisterTLSConfig("test", &tls.Config{RootCAs: trusted}))
	address := start(t, config)
	if got := describe(open(t, root, address, "").PingContext(t.Context())); got != "error 3159" {
		t.Error("a plain connection gave", got)
	}
	c := connect(t, root, address, "?tls=test&max_execution_time=120")
	c.expect(silent, "error 3024")
	c.expect("SET max_execution_time = 0", "")
	ctx, cancel := context.WithCancel(t.Context())
	go func() { _, _ = c.ExecContext(ctx, silent) }()
	awaitProcesses(t, config, 1, 1)
	cancel()
	awaitProcesses(t, config, 0, 0)
}

func TestAPanicEndsOneConnection(t *testing.T) {
	t.Parallel()
	config := javas(t)
	config.TLS = &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { panic("a bug") }}
	address := start(t, config)
	if open(t, root, address, "?tls=skip-verify").PingContext(t.Context()) == nil {
		t.Error("the login went on")
	}
	if got := describe(open(t, root, address, "").PingContext(t.Context())); got != "error 3159" {
		t.Error("the next connection gave", got)
	}
}

func TestShutdownDrains(t *testing.T) {
	t.Parallel()
	config := javas(t)
	server := mysql.New(config)
	address := servingtest.Start(t, server)
	connect(t, root, address, "")
	endless := connect(t, root, address, "").later(silent)
	rows := must(connect(t, root, address, "").QueryContext(t.Context(), "SELECT repeat('x', 2000), id FROM ladder.append LIMIT 10000"))
	defer rows.Close()
	awaitProcesses(t, config, 3, 2)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- server.Shutdown(ctx) }()
	awaitProcesses(t, config, 2, 2)
	count := 0
	for ; rows.Next(); count++ {
	}
	if count != 10000 || rows.Err() != nil {
		t.Errorf("the running query gave %d rows and %v", count, rows.Err())
	}
	awaitProcesses(t, config, 1, 1)
	if cancel(); !errors.Is(<-ended, context.Canceled) || <-endless == "" {
		t.Error("the endless query was not cancelled")
	}
}
