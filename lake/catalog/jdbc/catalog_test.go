package jdbc

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestURLsAsPeopleHaveThem(t *testing.T) {
	for url, want := range map[string]string{
		"postgres://ann:p%40ss@db/paimon":                                                                             "ann p@ss postgresql://db:5432/paimon jdbc",
		" postgresql://ann:a@b/c#d:e+@db:6432/paimon?sslmode=disable\r\n":                                             "ann a@b/c#d:e+ postgresql://db:6432/paimon jdbc",
		"postgresql://ann@[::1]:1,other/paimon?catalog-key=my%20lake":                                                 "ann  postgresql://[::1]:1/paimon my lake",
		"postgresql:///paimon?host=/run/postgresql&port=5433":                                                         "  postgresql:///run/postgresql:5433/paimon jdbc",
		"jdbc:postgresql://db/paimon?user=ann&password=a#b;c%26@&ssl=true&currentSchema=s&reWriteBatchedInserts=true": "ann a#b;c&@ postgresql://db:5432/paimon jdbc",
		"mysql://ann:secret@my_db/paimon?ssl-mode=REQUIRED&catalog_key=k":                                             "ann secret mysql://my_db:3306/paimon k",
		"jdbc:mysql://db:3307/paimon?jdbc.user=ann&useSSL=false&serverTimezone=GMT%2B8&allowPublicKeyRetrieval=true":  "ann  mysql://db:3307/paimon jdbc",
		"JDBC:MariaDB://db/paimon": "  mysql://db:3306/paimon jdbc",
	} {
		c, err := Open(url)
		if err != nil {
			t.Errorf("%s: %v", url, err)
			continue
		}
		a, _ := parseAddress(url)
		if got := fmt.Sprint(a.user, " ", a.password, " ", c.name, " ", c.key); got != want {
			t.Errorf("%s gives %q, want %q", url, got, want)
		}
	}
}

func TestBadURLsAreRefusedWithoutTheirSecrets(t *testing.T) {
	for url, want := range map[string]string{
		"hunter2":                                                    "must start with",
		"jdbc:sqlite://hunter2":                                      "must start with",
		"ann:hunter2@tcp(db)/paimon":                                 "must start with",
		"postgres://ann:hunter2@db":                                  "DATABASE",
		"postgres://ann:hunter2/paimon":                              "HOST",
		"postgres://ann:hunter2?x@db/paimon":                         "%3F",
		"postgres://ann:12/hunter2?x@db/paimon":                      "%3F",
		"postgres://ann:hunter2%@db/paimon":                          "%25",
		"postgres://ann:hunter2@db:99999/paimon":                     "PORT",
		"postgres://db/paimon;password=hunter2":                      "DATABASE",
		"postgres://db/paimon&password=hunter2":                      "DATABASE",
		"postgres://db/paimon?lock-acquire-timeout=hunter2":          "such as 30s",
		"mysql://a,b/paimon?password=hunter2":                        "one MySQL server",
		"mysql://db/paimon?sslMode=hunter2":                          "VERIFY_IDENTITY",
		"mysql://db/paimon?trustCertificateKeyStorePassword=hunter2": "not supported",
	} {
		if _, err := Open(url); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: error %v, want one with %q", url, err, want)
		}
	}
}

func TestAskingForTLSIsNeverIgnored(t *testing.T) {
	for query, want := range map[string]string{
		"": "preferred", "useSSL=false": "false", "useSSL=true": "skip-verify", "requireSSL=true": "skip-verify", "tls=true": "true",
		"useSSL=true&verifyServerCertificate=true": "true", "sslMode=VERIFY_CA": "true", "useSSL=false&sslMode=REQUIRED": "skip-verify",
	} {
		a, _ := parseAddress("mysql://db/paimon?" + query)
		if got, err := mySQLEncryption(maps.Clone(a.parameters), false); got != want || err != nil {
			t.Errorf("%s gives %q (error %v), want %q", query, got, err, want)
		}
	}
}

// hangUp listens on loopback, and closes each connection at once.
func hangUp(t *testing.T) (net.Listener, *atomic.Int32) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	connections := new(atomic.Int32)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connections.Add(1)
			_ = conn.Close()
		}
	}()
	return listener, connections
}

func TestADatabaseThatIsDownGivesOneLine(t *testing.T) {
	for _, scheme := range []string{"postgresql", "mysql"} {
		listener, connections := hangUp(t)
		c, err := Open(fmt.Sprintf("%s://ann:hunter2@%s/paimon?lock-acquire-timeout=8 min", scheme, listener.Addr()))
		if err != nil || c.wait != 8*time.Minute || connections.Load() > 0 {
			t.Fatalf("Open: %v, %d connections", err, connections.Load())
		}
		err = c.RequireTable(t.Context(), Name{"db", "t"})
		message := fmt.Sprintf("%v %+v %#v", err, c, c)
		if !strings.Contains(message, listener.Addr().String()+"/paimon cannot be reached") || strings.Contains(message, "hunter2") || strings.Contains(message, "\n") {
			t.Errorf("%s: %s", scheme, message)
		}
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	}
}

// A commit takes fs.ErrNotExist for news of its table.
func TestAMissingSocketIsNoMissingFile(t *testing.T) {
	c, err := Open("mysql:///paimon?socket=" + t.TempDir() + "/absent")
	if err == nil {
		err = c.RequireTable(t.Context(), Name{"db", "t"})
	}
	if !isKind(err, unreachable) || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("error %v", err)
	}
}
