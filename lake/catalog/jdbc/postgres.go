package jdbc

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// postgresAge is a lock's age in seconds, give or take the offset of its JVM's zone, in which the row has its time.
const postgresAge = "FLOOR(EXTRACT(EPOCH FROM (clock_timestamp() AT TIME ZONE 'UTC') - acquired_at))::BIGINT"

var postgres = dialect{
	scheme: "postgresql", port: "5432", prepare: preparePostgres, bind: numberPlaceholders, classify: classifyPostgres,
	begin: "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '" + rowWait + "s'; " +
		"SET LOCAL idle_in_transaction_session_timeout = '" + idleLimit + "s'",
	// No offset exceeds 18 hours, and all are whole quarters of an hour, so the true age is at least what remains of a
	// division by 900 s. The last minute of those could be a clock that was set back.
	expired: "(" + postgresAge + " > expire_time_seconds + 18 * 3600 OR " +
		"(" + postgresAge + " % 900 + 900) % 900 BETWEEN expire_time_seconds + 1 AND 840)",
}

func preparePostgres(a *address) (func() (driver.Connector, error), error) {
	p := a.parameters
	settings := map[string]string{
		"host": strings.Join(a.hosts, ","), "port": strings.Join(a.ports, ","), "dbname": a.database, "user": a.user,
		"search_path": p.take("currentSchema", "search_path"), "application_name": cmp.Or(p.take("application_name"), "tarn"),
	}
	for _, name := range []string{"sslmode", "sslrootcert", "sslcert", "sslkey", "sslnegotiation", "sslsni", "channel_binding", "options", "passfile"} {
		settings[name] = p.take(name)
	}
	// As in Java's driver, ssl=true verifies the server unless the factory says otherwise.
	trusting := strings.HasSuffix(p["sslfactory"], ".NonValidatingFactory")
	if trusting || strings.HasSuffix(p["sslfactory"], ".DefaultJavaSSLFactory") {
		p.take("sslfactory")
	}
	if ssl, given := p["ssl"]; given && !strings.EqualFold(ssl, "false") {
		settings["sslmode"] = cmp.Or(settings["sslmode"], map[bool]string{true: "require", false: "verify-full"}[trusting])
	}
	if p.take("ssl"); p["gssencmode"] != "require" {
		p.take("gssencmode")
	}
	if len(a.hosts) > 1 {
		settings["target_session_attrs"] = "read-write"
	}
	keyPassword := p.take("sslpassword")
	return func() (driver.Connector, error) { return postgresConnector(settings, a.password, keyPassword) }, nil
}

// postgresConnector keeps the passwords out of the text that the driver parses, which its errors quote.
func postgresConnector(settings map[string]string, password, keyPassword string) (driver.Connector, error) {
	var text strings.Builder
	for name, value := range settings {
		if value != "" {
			fmt.Fprintf(&text, "%s='%s' ", name, strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value))
		}
	}
	var options pgx.ParseConfigOptions
	options.GetSSLPassword = func(context.Context) string { return keyPassword }
	config, err := pgx.ParseConfigWithOptions(text.String(), options)
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), errShape)
	}
	config.Password = cmp.Or(password, config.Password)
	config.DefaultQueryExecMode = pgx.QueryExecModeExec // Named statements do not survive a connection pooler.
	return stdlib.GetConnector(*config), nil
}

func numberPlaceholders(statement string) string {
	for n := 1; strings.Contains(statement, "?"); n++ {
		statement = strings.Replace(statement, "?", "$"+strconv.Itoa(n), 1)
	}
	return statement
}

func classifyPostgres(err error) (errorKind, string) {
	reply, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return unreachable, ""
	}
	switch reply.Code {
	case "23505":
		return duplicate, reply.Message
	case "55P03", "40P01", "40001":
		return contended, reply.Message
	case "42P01":
		return missingTable, reply.Message
	default:
		return refused, reply.Message
	}
}
