package jdbc

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"
)

var mySQL = dialect{
	scheme: "mysql", port: "3306", prepare: prepareMySQL, classify: classifyMySQL,
	bind:  func(statement string) string { return statement },
	begin: "START TRANSACTION",
	// Unlike TIMESTAMPDIFF, this does not pass through local time, which jumps twice a year.
	expired: "UNIX_TIMESTAMP() > UNIX_TIMESTAMP(acquired_at) + expire_time_seconds",
	wideKey: " CHARACTER SET utf8mb3", // With four bytes a character, the key is too long for InnoDB.
}

func prepareMySQL(a *address) (func() (driver.Connector, error), error) {
	if len(a.hosts) > 1 {
		return nil, errors.New("the lock's URL must name one MySQL server, the one that Java writes to")
	}
	config := mysql.NewConfig()
	config.Net, config.Addr = "tcp", net.JoinHostPort(a.hosts[0], a.ports[0])
	if strings.HasPrefix(a.hosts[0], "/") {
		config.Net, config.Addr = "unix", a.hosts[0]
	}
	config.User, config.Passwd, config.DBName = a.user, cmp.Or(a.password, os.Getenv("MYSQL_PWD")), a.database
	config.Params = map[string]string{"innodb_lock_wait_timeout": rowWait, "wait_timeout": idleLimit, "autocommit": "1"}
	config.Logger = &mysql.NopLogger{}
	authority := a.parameters.take("ssl-ca", "serverSslCert")
	var err error
	if config.TLSConfig, err = mySQLEncryption(a.parameters, authority != ""); err != nil {
		return nil, err
	}
	return func() (driver.Connector, error) {
		if authority != "" && config.TLSConfig == "true" {
			certificates, err := os.ReadFile(authority)
			config.TLS = &tls.Config{RootCAs: x509.NewCertPool(), ServerName: a.hosts[0], MinVersion: tls.VersionTLS12}
			if err != nil || !config.TLS.RootCAs.AppendCertsFromPEM(certificates) {
				return nil, cmp.Or(err, fmt.Errorf("%s holds no PEM certificate", authority))
			}
		}
		return mysql.NewConnector(config)
	}, nil
}

// mySQLEncryption translates the ways to ask for TLS into the driver's.
func mySQLEncryption(p parameters, hasAuthority bool) (string, error) {
	p.take("enabledTLSProtocols", "tlsVersions")
	use, require, verify := p.take("useSSL", "ssl"), p.take("requireSSL"), p.take("verifyServerCertificate")
	implied := "preferred"
	switch {
	case strings.EqualFold(use, "false"):
		implied = "disabled"
	case strings.EqualFold(verify, "true"), hasAuthority:
		implied = "verifyidentity"
	case strings.EqualFold(use, "true"), strings.EqualFold(require, "true"):
		implied = "required"
	}
	switch plainName(cmp.Or(p.take("sslMode", "tls"), implied)) {
	case "disabled", "disable", "false":
		return "false", nil
	case "preferred":
		return "preferred", nil
	case "required", "trust", "skipverify":
		return "skip-verify", nil
	case "verifyca", "verifyidentity", "verifyfull", "true":
		return "true", nil
	default:
		return "", errors.New("the lock's URL needs DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY for sslMode")
	}
}

func classifyMySQL(err error) (errorKind, string) {
	reply, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return unreachable, ""
	}
	switch reply.Number {
	case 1062:
		return duplicate, reply.Message
	case 1205, 1213:
		return contended, reply.Message
	case 1146:
		return missingTable, reply.Message
	default:
		return refused, reply.Message
	}
}
