//go:build external

package interop

import (
	"cmp"
	stdsql "database/sql"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

const databasePassword = "s3cret/#@ &?"

// database is a server on loopback, with a user "flink" and a database "paimon". .ci/debian installs the programs.
type database struct {
	t           *testing.T
	scheme, dir string
	port        int
	owner       *syscall.Credential // Nil unless the tests run as root, which the servers refuse.
	serve       []string
	process     *exec.Cmd
	log         tail
	client      *stdsql.DB
	quit        syscall.Signal
	waiters     string // A query for the statements that wait for a row.
	lockHolders string // A query for statements that end the connections with an open transaction.
}

func newDatabase(t *testing.T, scheme, systemUser string) *database {
	d := &database{t: t, scheme: scheme, dir: must(os.MkdirTemp("", scheme))}
	t.Cleanup(func() {
		d.stop()
		check(t, os.RemoveAll(d.dir))
	})
	if _, d.port = freePorts("port"); os.Geteuid() == 0 {
		account := must(user.Lookup(systemUser))
		d.owner = &syscall.Credential{Uid: uint32(must(strconv.Atoi(account.Uid))), Gid: uint32(must(strconv.Atoi(account.Gid)))}
		check(t, os.Chown(d.dir, int(d.owner.Uid), int(d.owner.Gid)))
	}
	return d
}

func startPostgres(t *testing.T) *database {
	d, found := newDatabase(t, "postgresql", "postgres"), must(filepath.Glob("/usr/lib/postgresql/*/bin/initdb"))
	if len(found) == 0 {
		t.Fatal("PostgreSQL is not installed; run .ci/debian")
	}
	d.run(found[0], "-D", "data", "--no-sync", "-E", "UTF8", "--no-locale", "-U", "flink", "-A", "md5", "--pwfile", d.file("password", databasePassword))
	d.serve = []string{
		filepath.Join(filepath.Dir(found[0]), "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", fmt.Sprint(d.port), "-k", "", "-F",
		"-c", "timezone=Pacific/Auckland",
	}
	d.quit, d.client = syscall.SIGINT, must(stdsql.Open("pgx", d.urlOf("postgres")))
	d.waiters = "SELECT query FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
	d.lockHolders = "SELECT 'SELECT pg_terminate_backend(' || pid || ', 10000)' FROM pg_stat_activity WHERE state = 'idle in transaction'"
	d.start()
	d.exec("CREATE DATABASE paimon")
	check(t, d.client.Close())
	d.client = must(stdsql.Open("pgx", d.url()))
	return d
}

func startMariaDB(t *testing.T) *database {
	d := newDatabase(t, "mysql", "mysql")
	small := []string{"--no-defaults", "--datadir=" + d.dir + "/data", "--innodb-log-file-size=8M", "--skip-name-resolve"}
	d.run("/usr/bin/mariadb-install-db", append(small, "--skip-test-db")...)
	// With utf8mb4, Java cannot create paimon_table_properties.
	setUp := d.file("init.sql", "CREATE DATABASE IF NOT EXISTS paimon CHARACTER SET utf8mb3;\n"+
		"GRANT ALL ON *.* TO flink@'127.0.0.1' IDENTIFIED BY '"+databasePassword+"';\n")
	d.serve = append(append([]string{"/usr/sbin/mariadbd"}, small...), "--bind-address=127.0.0.1", fmt.Sprint("--port=", d.port),
		"--socket="+d.dir+"/socket", "--init-file="+setUp, "--default-time-zone=+13:00")
	d.quit, d.client = syscall.SIGTERM, must(stdsql.Open("mysql", fmt.Sprintf("flink:%s@tcp(127.0.0.1:%d)/paimon", databasePassword, d.port)))
	d.waiters = "SELECT info FROM information_schema.processlist WHERE info LIKE 'DELETE%' AND time_ms > 500"
	d.lockHolders = "SELECT CONCAT('KILL ', trx_mysql_thread_id) FROM information_schema.innodb_trx WHERE trx_mysql_thread_id > 0"
	d.start()
	return d
}

func (d *database) file(name, text string) string {
	path := filepath.Join(d.dir, name)
	check(d.t, os.WriteFile(path, []byte(text), 0o600))
	if d.owner != nil {
		check(d.t, os.Chown(path, int(d.owner.Uid), int(d.owner.Gid)))
	}
	return path
}

func (d *database) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env, command.Stdout, command.Stderr = d.dir, []string{"PATH=/usr/bin:/bin"}, &d.log, &d.log
	command.SysProcAttr = &syscall.SysProcAttr{Credential: d.owner}
	return command
}

func (d *database) run(program string, args ...string) {
	if err := d.command(program, args...).Run(); err != nil {
		d.t.Fatalf("%s: %v\n%s", program, err, &d.log)
	}
}

func (d *database) start() {
	d.process = d.command(d.serve[0], d.serve[1:]...)
	check(d.t, d.process.Start())
	d.client.SetMaxIdleConns(0)
	await(d.t, d.scheme+" to start", func() bool { return d.client.PingContext(d.t.Context()) == nil })
}

func (d *database) stop() {
	if d.process != nil {
		check(d.t, d.process.Process.Signal(d.quit))
		if err := d.process.Wait(); err != nil {
			d.t.Errorf("%s: %v\n%s", d.scheme, err, &d.log)
		}
		d.process = nil
	}
}

func (d *database) urlOf(name string) string {
	return fmt.Sprintf("%s://%s@127.0.0.1:%d/%s", d.scheme, url.UserPassword("flink", databasePassword), d.port, name)
}

func (d *database) url() string { return d.urlOf("paimon") }

// javaURL is the catalog's uri as Java takes it.
func (d *database) javaURL() string {
	return fmt.Sprintf("jdbc:%s://127.0.0.1:%d/paimon?user=flink&password=%s&connectTimeout=5000", d.scheme, d.port, url.QueryEscape(databasePassword))
}

func (d *database) exec(statement string) {
	d.t.Helper()
	_, err := d.client.ExecContext(d.t.Context(), statement)
	check(d.t, err)
}

// texts returns the one column of a query.
func (d *database) texts(query string) (texts []string) {
	rows := must(d.client.QueryContext(d.t.Context(), query))
	defer rows.Close()
	for rows.Next() {
		texts = append(texts, "")
		check(d.t, rows.Scan(&texts[len(texts)-1]))
	}
	check(d.t, rows.Err())
	return texts
}

// catalogOptions are Java's, for a JDBC catalog of a warehouse.
func (d *database) catalogOptions(warehouse, key string) map[string]string {
	return map[string]string{
		"metastore": "jdbc", "uri": d.javaURL(), "warehouse": warehouse, "catalog-key": cmp.Or(key, "jdbc"),
		"lock.enabled": "true", "cache-enabled": "false", "client-pool-size": "1",
	}
}

// client is a JVM that runs testdata/java/jdbc/Client.java.
type client struct {
	t        *testing.T
	process  *exec.Cmd
	requests *json.Encoder
	replies  chan []row
	log      tail
}

func startClient(t *testing.T, version, zone string) *client {
	c := &client{t: t, process: exec.CommandContext(t.Context(), testdata+"/java/jdbc/paimon", version, zone), replies: make(chan []row, 8)}
	c.requests, c.process.Stderr = json.NewEncoder(must(c.process.StdinPipe())), &c.log
	replies := json.NewDecoder(must(c.process.StdoutPipe()))
	replies.UseNumber()
	check(t, c.process.Start())
	go func() {
		for rows := []row(nil); replies.Decode(&rows) == nil; rows = nil {
			c.replies <- rows
		}
		_ = c.process.Wait()
		close(c.replies)
	}()
	return c
}

func (c *client) send(request ...any) { _ = c.requests.Encode(request) } // If it fails, receive tells why.

func (c *client) receive() []row {
	c.t.Helper()
	rows, alive := <-c.replies
	if !alive {
		c.t.Fatalf("Java failed:\n%s", &c.log)
	}
	return rows
}

func (c *client) do(request ...any) []row {
	c.t.Helper()
	c.send(request...)
	return c.receive()
}
