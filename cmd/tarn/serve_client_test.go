package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/go-sql-driver/mysql"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
)

const rootPassword = "dummy-root-password"

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// server is a process of tarn serve, on three free loopback ports.
type server struct {
	t                  *testing.T
	cmd                *exec.Cmd
	welcome, logPath   string
	mysql, flight, web string
	tls                *tls.Config // Of clients.
}

func startServer(t *testing.T, password string, args ...string) *server {
	t.Helper()
	cmd := exec.Command(os.Args[0], append([]string{"serve", "--mysql", "0", "--flight", ":0", "--http", "127.0.0.1:0"}, args...)...)
	s := &server{t: t, cmd: cmd, logPath: filepath.Join(t.TempDir(), "log")}
	log := sure(os.Create(s.logPath))
	defer log.Close()
	cmd.Env, cmd.Stderr = append(command(t).Env, "TARN_PASSWORD="+password), log
	out := bufio.NewScanner(sure(cmd.StdoutPipe()))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.stop)
	for out.Scan() && !strings.HasPrefix(out.Text(), "Ctrl-C") {
		s.welcome += out.Text() + "\n"
	}
	s.mysql, s.flight, s.web = "127.0.0.1:"+s.printed(`-h 127.0.0.1 -P (\d+)`), s.printed(`grpc\S*//(127\S+)`), s.printed(`(https?://127\S+)\n\n`)
	return s
}

func (s *server) printed(pattern string) string {
	s.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(s.welcome)
	if match == nil {
		s.t.Fatalf("no %s in %q; the log has %s", pattern, s.welcome, s.log())
	}
	return match[1]
}

func (s *server) log() string { return string(sure(os.ReadFile(s.logPath))) }

func (s *server) stop() {
	if s.cmd.ProcessState == nil {
		_ = s.cmd.Process.Signal(syscall.SIGTERM)
		s.wait()
	}
}

// wait fails unless the server ends well, which it does not after a data race.
func (s *server) wait() {
	if err := s.cmd.Wait(); err != nil {
		s.t.Errorf("the server ended with %v:\n%s", err, s.log())
	}
}

// client runs a statement, and passes each row as text.
type client func(ctx context.Context, text string, row func(string)) error

// ask returns the rows, or else the error.
func (c client) ask(text string) string {
	var rows []string
	if err := c(context.Background(), text, func(row string) { rows = append(rows, row) }); err != nil {
		return "error: " + err.Error()
	}
	return strings.Join(rows, "\n")
}

// overMySQL returns a client, and what disconnects it.
func (s *server) overMySQL(user, password string) (client, func() error) {
	config := mysql.NewConfig()
	config.User, config.Passwd, config.Addr, config.TLS, config.Logger = user, password, s.mysql, s.tls, new(mysql.NopLogger)
	db := sql.OpenDB(sure(mysql.NewConnector(config)))
	s.t.Cleanup(func() { _ = db.Close() })
	return func(ctx context.Context, text string, row func(string)) error {
		rows, err := db.QueryContext(ctx, text)
		if err != nil {
			return err
		}
		defer rows.Close()
		names, err := rows.Columns()
		cells, targets := make([][]byte, len(names)), make([]any, len(names))
		for i := range cells {
			targets[i] = &cells[i]
		}
		for err == nil && rows.Next() {
			if err = rows.Scan(targets...); err == nil {
				row(strings.Trim(fmt.Sprintf("%s", cells), "[]"))
			}
		}
		return errors.Join(err, rows.Err())
	}, db.Close
}

func (s *server) overFlight(user, password string) (client, func() error) {
	transport := insecure.NewCredentials()
	if s.tls != nil {
		transport = credentials.NewTLS(s.tls)
	}
	c := sure(flightsql.NewClient(s.flight, nil, nil, grpc.WithTransportCredentials(transport)))
	s.t.Cleanup(func() { _ = c.Close() })
	loggedIn, refusal := c.Client.AuthenticateBasicToken(context.Background(), user, password)
	return func(ctx context.Context, text string, row func(string)) error {
		if refusal != nil {
			return refusal
		}
		token, _ := metadata.FromOutgoingContext(loggedIn)
		return readFlight(metadata.NewOutgoingContext(ctx, token), c, text, row)
	}, c.Close
}

func readFlight(ctx context.Context, c *flightsql.Client, text string, row func(string)) error {
	info, err := c.Execute(ctx, text)
	if err != nil {
		return err
	}
	reader, err := c.DoGet(ctx, info.GetEndpoint()[0].GetTicket())
	if err != nil {
		return err
	}
	defer reader.Release()
	for reader.Next() {
		for i := range int(reader.RecordBatch().NumRows()) {
			var cells []string
			for _, column := range reader.RecordBatch().Columns() {
				cells = append(cells, column.ValueStr(i))
			}
			row(strings.Join(cells, " "))
		}
	}
	return reader.Err()
}

// get returns a page, or else the status or the error.
func (s *server) get(url, user, password string) string {
	request := sure(http.NewRequestWithContext(context.Background(), http.MethodGet, url, nil))
	request.SetBasicAuth(user, password)
	response, err := (&http.Transport{TLSClientConfig: s.tls, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return "error: " + err.Error()
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "error: " + response.Status
	}
	return string(sure(io.ReadAll(response.Body)))
}

func (s *server) metrics() map[string]float64 {
	all := map[string]float64{}
	for line := range strings.Lines(s.get(s.web+"/metrics", "root", rootPassword)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		all[strings.TrimPrefix(name, "tarn_")], _ = strconv.ParseFloat(value, 64)
	}
	return all
}

func (s *server) await(what string, happened func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("waited in vain for %s; the metrics are %v", what, s.metrics())
		}
	}
}
