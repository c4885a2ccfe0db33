package sql_test

import (
	"strings"
	"testing"
)

const callRows = "INSERT INTO t VALUES (1, '2020-01-01', 1), (2, '2999-01-01', 1); INSERT INTO t VALUES (1, '2020-01-01', 2), (2, '2999-01-01', 2);"

func callTable(t *testing.T) scratchTable {
	return newTable(t, "k INT NOT NULL; dt STRING NOT NULL; v INT", "k dt", "dt", "bucket=1 write-only=true")
}

func TestCallCompactInEachSpelling(t *testing.T) {
	t.Parallel()
	for arguments, want := range map[string]string{
		"'db.t'": "2,4,0,2",
		"`table` => 't', compact_strategy => 'FULL', options => 'sink.parallelism=4'": "2,4,0,2",
		"table => '`db`.`t`', partitions => 'dt=2020-01-01'":                          "1,2,0,1",
		`'t', "dt='2020-01-01';dt='2999-01-01'", 'full'`:                              "2,4,0,2",
		"'t', '', '', '', '', 'year(dt) > 2500'":                                      "1,2,0,1",
		"'t', NULL, 'full', 'none', NULL, 'dt < \"2021\"'":                            "1,2,0,1",
		"'t', where => 'dt IS NULL'":                                                  "0,0,0,0",
		"'t', compact_strategy => 'minor'":                                            "0,0,0,0",
	} {
		session := callTable(t).session()
		got, err := run(session, callRows+"CALL sys.compact("+arguments+")")
		if !strings.Contains(got, "\ndb.t,"+want+",") {
			t.Errorf("%s: got %q and %v, want %s", arguments, got, err, want)
		}
		expect(t, session, "SELECT sum(v) s FROM t", "s\n4\n")
	}
}

func TestCallsLookAfterATable(t *testing.T) {
	t.Parallel()
	table := callTable(t)
	session := table.session()
	has := func(script, want string) {
		t.Helper()
		if got, err := run(session, script); err != nil || !strings.Contains(got, want) {
			t.Errorf("%s: got %q and %v, want %q", script, got, err, want)
		}
	}
	files := func(prefix string, want int) {
		t.Helper()
		if got := table.files(prefix); got != want {
			t.Errorf("%d files start with %s, want %d", got, prefix, want)
		}
	}
	expect(t, session, callRows+"CALL sys.create_tag('t', 'first', 1)", "tag,snapshot_id\nfirst,1\n")
	has("CALL sys.create_tag(table => 't', tag => 'second', snapshot => 2, time_retained => '1 d')", "second,2")
	has("CALL sys.create_tag('t', 'third', '1 d')", "third,2")
	has("CALL sys.create_branch('t', 'side', 'first'); CALL sys.create_branch('t', 'side', 'first', true)", "side")
	has("CALL sys.create_tag('db.t$branch_side', 'own')", "own,1")
	has("CALL sys.delete_branch('t', 'side')", "side")
	has("CALL sys.compact_database('d.*', 't')", "db.t,2,4")
	has("CALL sys.compact_manifest('t')", "committed snapshot 4")
	has("CALL sys.reset_consumer(table => 't', consumerId => 'reader', nextSnapshotId => 2)", "reader,2")
	has("CALL sys.expire_snapshots('t', retain_max => 1, dry_run => true)", "snapshot-1,")
	files("snapshot-", 4)
	has("CALL sys.expire_snapshots('t', 1)", "\n1,")
	has("CALL sys.reset_consumer('t', 'reader'); CALL sys.expire_snapshots('t', retain_min => 1, older_than => '2999-01-01 00:00:00')", "\n2,")
	files("data-", 6)
	has("CALL sys.delete_tag('t', 'second,third')", "\n2,")
	files("data-", 4)
	expect(t, session, "CALL sys.expire_partitions('t', '1 d', 'yyyy-MM-dd')", "expired_partitions\ndt=2020-01-01\n")
	expect(t, session, "SELECT k, v FROM t", "k,v\n2,2\n")
	expect(t, session, "CALL sys.rollback_to('t', 4)", "previous_snapshot_id,current_snapshot_id\n5,4\n")
	has("CALL sys.rollback(table => 't', version => 'first')", "4,1")
	expect(t, session, "SELECT sum(v) s FROM t", "s\n2\n")
	expect(t, session, "CALL sys.remove_orphan_files('db.*', mode => 'local')", "deleted_files,deleted_bytes\n0,0\n")
	has("CALL sys.remove_orphan_files('t', now(6), true)", ".parquet,")
	files("data-", 4)
	has("CALL sys.remove_orphan_files('t', now(6))", "deleted_files")
	files("data-", 2)
	expect(t, session, "CALL sys.expire_tags('t', '2999-01-01')", "expired_tags\nfirst\n")
	has("ALTER TABLE t SET ('file-index.bloom-filter.columns' = 'v', 'file-index.in-manifest-threshold' = '1 b'); CALL sys.rewrite_file_index('t')", "db.t,2,")
	expect(t, session, "SELECT sum(v) s FROM t WHERE v = 1", "s\n2\n")
}

func TestCallRefusals(t *testing.T) {
	t.Parallel()
	table := callTable(t)
	session := table.session()
	must(run(session, callRows+"CALL sys.create_tag('t', 'first')"))
	before := table.files("")
	for _, c := range [][2]string{
		{"expire_snapshot('t')", `"expire_snapshots"`},
		{"compact()", "needs the argument table"},
		{"compact('tt')", `"tt"`},
		{"compact('a.b.c')", "DATABASE.TABLE"},
		{"compact('t$ro')", "can only be read"},
		{"compact('t$branch_x')", "has no branch"},
		{"compact(tabel => 't')", `"table"`},
		{"compact('t', table => 't')", "given twice"},
		{"compact(table => 't', 'dt=1')", "each needs a name"},
		{"compact('t', order_strategy => 'zorder', order_by => 'v')", "order_strategy is not supported"},
		{"compact('t', partition_idle_time => '1 d')", "partition_idle_time is not supported"},
		{"compact('t', partitions => 'v=1')", "only the partition columns (dt)"},
		{"compact('t', where => 'v = 1')", "only the partition columns (dt)"},
		{"compact('t', where => 'true; DROP TABLE t')", "the end of the expression"},
		{"compact('t', options => 'merge-engine=first-row')", "cannot be overridden"},
		{"compact('t', compact_strategy => 'major')", "full or minor"},
		{"expire_snapshots('t', 0)", "retain_max must be a whole number above 0"},
		{"expire_snapshots('t', 1, 2)", "at most"},
		{"expire_snapshots('t', 1, older_than => 'yesterday')", "must be a time"},
		{"expire_snapshots('t', 1, dry_run => 'perhaps')", "true or false"},
		{"expire_snapshots('t', 1, options => 'snapshot.time-retaind=1 d')", `"snapshot.time-retained"`},
		{"expire_partitions('t')", "no expiration time"},
		{"expire_partitions('t', 7)", "with a unit"},
		{"remove_orphan_files('t', '2999-01-01')", "in the past"},
		{"create_tag('t', 'first')", "already exists"},
		{"create_tag('t', '../x')", "cannot name a tag"},
		{"create_tag('t', 'x', 9)", "the table has 1 to 2"},
		{"delete_tag('t', 'first,frist')", `no tag "frist"`},
		{"delete_branch('t', 'main')", "no branch"},
		{"delete_branch('t', 'x', 'y')", "at most 2 arguments"},
		{"create_branch('t', 'main')", "cannot name a branch"},
		{"rollback_to('t')", "either a tag or"},
		{"rollback_to('t', 'first', 1)", "either a tag or"},
	} {
		expectError(t, session, "CALL sys."+c[0], c[1])
	}
	if after := table.files(""); after != before {
		t.Errorf("the table had %d files, and has %d", before, after)
	}
}
