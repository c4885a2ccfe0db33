package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func expectPart(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%s: got %.500q, want %q in it", what, got, want)
	}
}

// onEachPort asks something harmless on all three ports.
func (s *server) onEachPort(user, password string) []string {
	const count = "SELECT count(*) > 0 FROM shop.orders"
	mysql, _ := s.overMySQL(user, password)
	flight, _ := s.overFlight(user, password)
	return []string{mysql.ask(count), flight.ask(count), s.get(s.web+"/metrics", user, password)}
}

func (s *server) expectLogin(user, password string, works bool) {
	s.t.Helper()
	for i, got := range s.onEachPort(user, password) {
		if strings.HasPrefix(got, "error: ") == works {
			s.t.Errorf("%s with the password %q on port %d: %.200s", user, password, i, got)
		}
	}
}

func TestServeMakesUpAPasswordAndIsReadOnly(t *testing.T) {
	t.Parallel()
	s := startServer(t, "", "-w", warehouse, "--catalog-name", "lake", "--threads", "3")
	password := s.printed(`-u root -p(\w{20,})`)
	s.expectLogin("root", password, true)
	s.expectLogin("root", "", false)
	s.expectLogin("root", password+"x", false)
	s.expectLogin("reader", password, false)
	root, _ := s.overMySQL("root", password)
	expectPart(t, "flags", root.ask("SELECT @@parallel_pipeline_task_num * 111 FROM lake.shop.orders LIMIT 1"), "333")
	for _, write := range []string{"DROP TABLE shop.missing", "INSERT INTO shop.missing VALUES (1)", "CALL sys.compact('shop.missing')"} {
		expectPart(t, write, root.ask(write), "read-only")
	}
	if s.stop(); strings.Contains(s.log(), password) {
		t.Errorf("the log has the password: %s", s.log())
	}
}

func TestServeRefusesPlaintextBeyondLoopback(t *testing.T) {
	for _, flag := range []string{"--mysql", "--flight", "--http"} {
		for _, address := range []string{"0.0.0.0:0", "[::]:0", "192.0.2.1:0"} {
			args := []string{flag, address} // Parsing opens nothing.
			if _, err := parseServeFlags(args); !errors.As(err, new(usageError)) || !strings.Contains(err.Error(), "beyond loopback") {
				t.Errorf("%q: %v", args, err)
			}
			sure(parseServeFlags(append(args, "--allow-plaintext")))
			sure(parseServeFlags(append(args, "--tls-cert=a", "--tls-key=b")))
		}
	}
	var usual []string
	for _, p := range sure(parseServeFlags(nil)).ports {
		usual = append(usual, p.address.String())
	}
	expectPart(t, "the usual ports", fmt.Sprint(usual), "[127.0.0.1:9030 127.0.0.1:8070 127.0.0.1:8030]")
}

func TestServeRequiresTLSOnEveryPort(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(http.NotFoundHandler()) // Its certificate is for 127.0.0.1.
	lender.Close()
	pair, file := lender.TLS.Certificates[0], filepath.Join(t.TempDir(), "pem")
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: sure(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))})...)
	if err := os.WriteFile(file, text, 0o600); err != nil {
		t.Fatal(err)
	}
	s := startServer(t, rootPassword, "-w", warehouse, "--tls-cert", file, "--tls-key", file)
	secure := s.web
	s.web = strings.Replace(secure, "https", "http", 1)
	s.expectLogin("root", rootPassword, false)
	s.web, s.tls = secure, &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"}
	s.tls.RootCAs.AddCert(lender.Certificate())
	s.expectLogin("root", rootPassword, true)
	s.expectLogin("root", "wrong", false)
}

func TestSIGTERMDrains(t *testing.T) {
	t.Parallel()
	s := startServer(t, rootPassword, "-w", warehouse, "--drain-timeout", "1m")
	var reading, read sync.WaitGroup
	resume := make(chan struct{})
	for _, connect := range []func(string, string) (client, func() error){s.overMySQL, s.overFlight} {
		c, _ := connect("root", rootPassword)
		reading.Add(1)
		read.Go(func() {
			rows, pause := 0, sync.OnceFunc(func() { reading.Done(); <-resume })
			err := c(t.Context(), "SELECT repeat('x', 2000), id FROM ladder.append", func(string) { rows++; pause() })
			if pause(); err != nil || rows != 20000 {
				t.Errorf("%d rows, and %v", rows, err)
			}
		})
	}
	reading.Wait()
	_ = s.cmd.Process.Signal(syscall.SIGTERM)
	s.await("the ports to close", func() bool {
		return !slices.ContainsFunc(s.onEachPort("root", rootPassword), func(got string) bool { return !strings.HasPrefix(got, "error: ") })
	})
	close(resume)
	read.Wait()
	s.wait()
}

func TestADrainCancelsWhatOutlastsIt(t *testing.T) {
	t.Parallel()
	s := startServer(t, rootPassword, "-w", warehouse, "--drain-timeout", "50ms")
	root, _ := s.overMySQL("root", rootPassword)
	answer := make(chan string)
	go func() { answer <- root.ask(endless) }()
	s.await("the query to start", func() bool { return s.metrics()["statements_running"] == 1 })
	s.stop()
	expectPart(t, "the query", <-answer, "error: ")
	expectPart(t, "the log", s.log(), "cancelled what was still running")
}
