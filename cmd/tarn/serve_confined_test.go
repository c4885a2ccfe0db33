package main

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (s *server) run(c client, statements ...string) {
	s.t.Helper()
	for _, statement := range statements {
		if got := c.ask(statement); strings.HasPrefix(got, "error: ") {
			s.t.Fatalf("%s: %s", statement, got)
		}
	}
}

// besides lists the files in a folder, with their sizes, except those in one of its members.
func besides(folder, member string) (listing string) {
	_ = fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if path == member {
			return fs.SkipDir
		}
		listing += fmt.Sprintln(path, sure(entry.Info()).Size())
		return err
	})
	return listing
}

func TestSQLCannotLeaveTheWarehouse(t *testing.T) {
	t.Parallel()
	const private = "private-row"
	folder := t.TempDir()
	inside, outside := filepath.Join(folder, "inside"), filepath.Join(folder, "outside")
	for location, value := range map[string]string{inside: "public", outside: private} {
		expectPart(t, location, fmt.Sprint(finish(t, command(t, "sql", "-w", location,
			"CREATE DATABASE d; CREATE TABLE d.t (v STRING); INSERT INTO d.t VALUES ('"+value+"')")).status), "0")
	}
	before := besides(folder, "inside")
	s := startServer(t, rootPassword, "-w", inside, "--allow-writes", "--sole-writer")
	root, _ := s.overMySQL("root", rootPassword)
	written := 0
	try := func(statement string) {
		if got := root.ask(statement); strings.Contains(got, private) || strings.Contains(got, "internal error") {
			t.Errorf("%s: %s", statement, got)
		} else if got == "" && strings.HasPrefix(statement, "INSERT") {
			written++
		}
	}
	options := strings.Fields(`path data-file.external-paths data-file.path-directory data-file.prefix changelog-file.prefix branch
		scan.fallback-branch scan.tag-name partition.default-name global-index.external-path metadata.iceberg.storage-location
		file.format file.compression consumer-id`)
	tables := 0
	for _, path := range []string{outside + "/d.db/t", "file://" + outside + "/d.db/t", "../outside/d", "../../outside/d.db/t", "x/../../../../../outside/d.db/t"} {
		for _, option := range options {
			tables++
			set, table := fmt.Sprintf("'%s' = '%s'", option, path), fmt.Sprint("d.t", tables)
			try("SELECT * FROM d.t /*+ OPTIONS(" + set + ") */")
			try("CREATE TABLE " + table + " (v STRING, p STRING) PARTITIONED BY (p) WITH ('file.suffix.include.compression' = 'true', " + set + ")")
			try("INSERT INTO " + table + " VALUES ('a', NULL)")
			try("SELECT * FROM " + table)
			try("DROP TABLE " + table)
			try(fmt.Sprintf("CALL sys.compact(`table` => 'd.t', options => '%s=%s')", option, path))
		}
		for statement := range strings.SplitSeq("SELECT * FROM d.`@`; SELECT * FROM `@`.t; SELECT * FROM d.`t$branch_@`; SELECT * FROM '@';"+
			"SELECT * FROM d.t FOR VERSION AS OF '@'; SELECT * FROM d.`@$files`; SHOW TABLES FROM `@`; SELECT load_file('@');"+
			"SELECT * FROM d.t INTO OUTFILE '@'; LOAD DATA INFILE '@' INTO TABLE d.t; CREATE DATABASE `@`; CREATE DATABASE e LOCATION '@';"+
			"CREATE TABLE d.`@` (v INT); CREATE TABLE d.l (v STRING) LOCATION '@'; SELECT * FROM d.l; CREATE VIEW d.`@` AS SELECT 1;"+
			"ALTER TABLE d.t RENAME TO `@`; DROP TABLE d.`@`; DROP VIEW d.`@`; DROP DATABASE `@` CASCADE;"+
			"CREATE TABLE IF NOT EXISTS d.p (v INT, p STRING) PARTITIONED BY (p); INSERT INTO d.p VALUES (1, '@');"+
			"CALL sys.create_tag('d.t', '@'); CALL sys.delete_tag('d.t', '@'); CALL sys.create_branch('d.t', '@'); CALL sys.delete_branch('d.t', '@');"+
			"CALL sys.reset_consumer('d.t', '@', 1); CALL sys.reset_consumer('d.t', '@'); CALL sys.rollback_to('d.t', '@');"+
			"CALL sys.remove_orphan_files('d.`@`'); CALL sys.compact('`@`.t'); CALL sys.compact_database('@')", ";") {
			try(strings.ReplaceAll(statement, "@", path))
		}
	}
	expectPart(t, "the table inside", root.ask("SELECT * FROM d.t"), "public")
	if after := besides(folder, "inside"); after != before || written < 10 {
		t.Errorf("after %d writes, the files outside were\n%s\nand are\n%s", written, before, after)
	}
}

func TestSecretsAreShownNowhere(t *testing.T) {
	t.Parallel()
	const secret = "dummy-hush"
	s := startServer(t, rootPassword, "-w", t.TempDir(), "--allow-writes", "--sole-writer",
		"--option", "s3.access-key="+secret, "--option", "s3.secret-key="+secret)
	root, _ := s.overMySQL("root", rootPassword)
	reader, _ := s.overMySQL("reader", s.printed(`reader +read-only, password (\w+)`))
	options := strings.ReplaceAll(`('s3.secret-key' = '@', 'fs.oss.accessKeySecret' = '@', 'jdbc.password' = '@', 'uri' = 'mysql://u:@#db/x',
		'partition.mark-done-action.http.url' = 'https://db/x?token=@', 'owner' = 'analytics')`, "@", secret)
	options = strings.Replace(options, "#", "@", 1)
	s.run(root, "CREATE DATABASE d", "CREATE TABLE d.t (k INT) WITH "+options, "INSERT INTO d.t VALUES (1)",
		"CREATE TABLE d.u (k INT) DUPLICATE KEY(k) DISTRIBUTED BY HASH(k) BUCKETS 1 PROPERTIES "+options)
	expectPart(t, "the reader's write", reader.ask("INSERT INTO d.t VALUES (2)"), "read-only")
	var seen string
	for _, statement := range []string{"SHOW CREATE TABLE d.t", "SHOW CREATE TABLE d.u", "SELECT * FROM d.`t$options`", "SELECT * FROM d.`t$schemas`"} {
		expectPart(t, statement, reader.ask(statement), "analytics")
		seen += reader.ask(statement)
	}
	for _, statement := range []string{
		"EXPLAIN ANALYZE SELECT * FROM d.t", "SHOW VARIABLES", "SHOW CATALOGS", "SHOW TABLE STATUS FROM d", "SELECT * FROM information_schema.tables",
		"SELECT * FROM sys.all_table_options", "SELECT * FROM sys.catalog_options", "CREATE TABLE d.t (k INT) WITH " + options,
		"ALTER TABLE d.t SET ('bucket' = 'x', 's3.secret-key' = '" + secret + "')", "ALTER TABLE d.t SET ('s3.secret-key' '" + secret + "')",
		"CALL sys.compact(`table` => 'd.t', options => 's3.secret-key=" + secret + "')",
		"CALL sys.compact(`table` => 'd.t', options => 's3.secret-key:" + secret + "')",
		"SELECT * FROM d.t /*+ OPTIONS('s3.secret-key' = '" + secret + "') */",
	} {
		seen += root.ask(statement) + "\n"
	}
	expectPart(t, "a right guess", reader.ask("SELECT * FROM d.t /*+ OPTIONS('jdbc.password' = '"+secret+"') */"), "error: ")
	s.expectLogin("root", secret, false)
	seen += s.get(s.web+"/metrics", "root", rootPassword)
	s.stop()
	for line := range strings.Lines(seen + s.welcome + s.log()) {
		if strings.Contains(line, secret) || strings.Contains(line, rootPassword) {
			t.Errorf("a secret is in %q", line)
		}
	}
}

func TestAFailingStoreOrLockTellsNoSecret(t *testing.T) {
	t.Parallel()
	const secret = "dummy-hush"
	refuser := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { out.WriteHeader(http.StatusForbidden) }))
	defer refuser.Close()
	for _, flags := range [][]string{
		{"-w", "s3://lake/w", "--sole-writer", "--option", "s3.endpoint=" + refuser.URL, "--option", "s3.access-key=dummy", "--option", "s3.secret-key=" + secret},
		{"-w", t.TempDir(), "--lock", "postgresql://u:" + secret + "@" + refuser.Listener.Addr().String() + "/d"},
	} {
		s := startServer(t, rootPassword, append(flags, "--allow-writes")...)
		root, _ := s.overMySQL("root", rootPassword)
		seen := root.ask("CREATE DATABASE d") + s.get(s.web+"/healthz", "", "")
		if s.stop(); !strings.HasPrefix(seen, "error: ") || strings.Contains(seen+s.welcome+s.log(), secret) {
			t.Errorf("%s\n%s%s", seen, s.welcome, s.log())
		}
	}
}
