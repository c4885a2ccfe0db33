package sql_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/lake"
	"github.com/tarnlake/tarn/sql"
)

// scratchTable is the table db.t in a folder of its own.
type scratchTable string

// newTable takes columns such as "a INT; b STRING NOT NULL", and lists that are separated by spaces.
func newTable(t *testing.T, columns, key, partition, options string) scratchTable {
	t.Helper()
	schema, set := lake.Schema{PrimaryKey: strings.Fields(key), PartitionKeys: strings.Fields(partition)}, map[string]string{}
	for column := range strings.SplitSeq(columns, "; ") {
		column, required := strings.CutSuffix(column, " NOT NULL")
		name, kind, _ := strings.Cut(column, " ")
		schema.Columns = append(schema.Columns, lake.Column{Name: name, Type: kind, Nullable: !required})
	}
	for option := range strings.FieldsSeq(options) {
		name, value, _ := strings.Cut(option, "=")
		set[name] = value
	}
	folder := t.TempDir()
	if err := must(lake.Open(t.Context(), folder, nil)).CreateTable(t.Context(), "db", "t", schema, set); err != nil {
		t.Fatal(err)
	}
	return scratchTable(folder)
}

func (s scratchTable) session() *sql.Session {
	return must(must(sql.Open(context.Background(), string(s), nil)).NewSession(context.Background(), "db"))
}

// files counts those whose names start with a prefix.
func (s scratchTable) files(prefix string) (count int) {
	_ = filepath.WalkDir(string(s), func(_ string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() && strings.HasPrefix(entry.Name(), prefix) {
			count++
		}
		return nil
	})
	return count
}

func TestAssignedValues(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ kind, value, want, notice, fault string }{
		{kind: "TINYINT", value: "'12'", want: "12"},
		{kind: "TINYINT", value: "2.0", want: "2"},
		{kind: "TINYINT", value: "128", fault: `line 1, column 31: row 2: column "c": 128 cannot be stored as TINYINT`},
		{kind: "INT", value: "1.5", fault: "1.5 cannot be stored as INT"},
		{kind: "INT", value: "'1.5'", fault: `"1.5" cannot be stored as INT`},
		{kind: "INT", value: "''", fault: `"" cannot be stored as INT`},
		{kind: "INT", value: "DATE '2024-01-31'", fault: "without a CAST"},
		{kind: "INT", value: "floor(rand()) + 1", want: "1"},
		{kind: "INT", value: "DEFAULT"},
		{kind: "INT", value: "count(*)", fault: "aggregate"},
		{kind: "BOOLEAN", value: "1", want: "true"},
		{kind: "BOOLEAN", value: "2", fault: "2 cannot be stored as BOOLEAN"},
		{kind: "DECIMAL(4, 2)", value: "1.5", want: "1.50"},
		{kind: "DECIMAL(4, 2)", value: "1.005", want: "1.01", notice: "1.005 to 1.01"},
		{kind: "DECIMAL(4, 2)", value: "99.999", fault: "99.999 cannot be stored as DECIMAL(4, 2)"},
		{kind: "FLOAT", value: "0.1", want: "0.1"},
		{kind: "FLOAT", value: "1e300", fault: "cannot be stored as FLOAT"},
		{kind: "DOUBLE", value: "9007199254740993", want: "9007199254740992", notice: "rounded"},
		{kind: "VARCHAR(2)", value: "'éé'", want: "éé"},
		{kind: "VARCHAR(2)", value: "123", fault: `row 2: column "c": "123" is too long for VARCHAR(2)`},
		{kind: "STRING", value: "X'FF'", fault: "is not UTF-8"},
		{kind: "DATE", value: "20240131", want: "2024-01-31"},
		{kind: "DATE", value: "'2024-02-30'", fault: "cannot be stored as DATE"},
		{kind: "DATE", value: "TIMESTAMP '2024-01-31 08:00:00'", fault: "cannot be stored as DATE"},
		{kind: "TIMESTAMP(0)", value: "'2024-01-31 08:00:00.7'", want: "2024-01-31 08:00:01", notice: "rounded"},
		{kind: "TIMESTAMP(9)", value: "DATE '2024-01-31'", want: "2024-01-31 00:00:00.000000000"},
		{kind: "INT NOT NULL", value: "1", fault: `row 1: column "c": NULL is not allowed`},
	} {
		table := newTable(t, "c "+c.kind, "", "", "")
		session, statement := table.session(), "INSERT INTO t VALUES (NULL), ("+c.value+")"
		if c.fault != "" {
			if expectError(t, session, statement, c.fault); table.files("data-") > 0 {
				t.Errorf("%s left files", statement)
			}
			continue
		}
		result, err := session.Query(t.Context(), statement)
		if err != nil {
			t.Fatalf("%s into %s: %v", c.value, c.kind, err)
		}
		if notices := strings.Join(result.Notices(), ""); !strings.Contains(notices, c.notice) || (notices == "") != (c.notice == "") {
			t.Errorf("%s into %s: got the notices %q, want %q", c.value, c.kind, notices, c.notice)
		}
		expect(t, session, "SELECT 1 AS n, max(c) AS c FROM t", "n,c\n1,"+c.want+"\n")
	}
}

func TestColumnListsAndPartitions(t *testing.T) {
	t.Parallel()
	session := newTable(t, "a INT; day STRING; hour INT", "", "day hour", "").session()
	const all = "; SELECT * FROM t ORDER BY a"
	expect(t, session, "INSERT INTO t (HOUR, a) VALUES (1, 1); INSERT INTO t PARTITION (day = '../x', hour) VALUES (2, 2), (3, 3)"+all,
		"a,day,hour\n1,,1\n2,../x,2\n3,../x,3\n")
	expect(t, session, "INSERT OVERWRITE t PARTITION (day = '../x') SELECT 4, 3; INSERT OVERWRITE t SELECT * FROM t WHERE FALSE"+all,
		"a,day,hour\n1,,1\n2,../x,2\n4,../x,3\n")
	expect(t, session, "INSERT OVERWRITE t PARTITION (hour = '2', day = '../x') SELECT a FROM t WHERE FALSE; UPDATE t AS u SET u.hour = u.a * 2"+all,
		"a,day,hour\n1,,2\n4,../x,8\n")
	expect(t, session, "INSERT INTO t VALUES (5, 'y', 1); SET enable_pruning = false; DELETE FROM t PARTITION (day = 'y'); SET enable_pruning = true", "")
	expect(t, session, "DELETE FROM t WHERE day IS NULL"+all, "a,day,hour\n4,../x,8\n")
	for statement, want := range map[string]string{
		"INSERT INTO t VALUES (1, 'x')":                      "each of the 3 columns",
		"INSERT INTO t (a, a) VALUES (1, 1)":                 "named twice",
		"INSERT INTO t (hours) VALUES (1)":                   `did you mean "hour"`,
		"INSERT INTO t PARTITION (a = 1) VALUES ('x', 1)":    "not a partition column",
		"INSERT INTO t PARTITION (p1) VALUES (1, 'x', 1)":    "no RANGE or LIST partitions",
		"INSERT INTO t (a) SELECT day FROM t":                `row 1 of the query: column "a": "../x" cannot be stored as INT`,
		"INSERT INTO `t$ro` VALUES (1)":                      "can only be read",
		"INSERT INTO u VALUES (1)":                           "does not exist",
		"UPDATE t SET hour = day":                            `the row with a = 4, day = "../x": column "hour"`,
		"UPDATE t SET a = max(a)":                            "aggregate",
		"DELETE FROM t FOR VERSION AS OF 1":                  "only the latest",
		"DELETE FROM t LIMIT 1":                              "DELETE with LIMIT is not supported",
		"TRUNCATE TABLE t PARTITION (hour = 1, hour = NULL)": "named twice",
		"TRUNCATE TABLE t PARTITION (hour)":                  "needs a value",
	} {
		expectError(t, session, statement, want)
	}
	expect(t, session, "SELECT a FROM t; TRUNCATE t"+all, "a\n4\na,day,hour\n")
}

func TestChangesThatTheEngineWouldNotKeepAreRefused(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"merge-engine=first-row", "UPDATE t SET v = 2", "first-row"},
		{"merge-engine=first-row", "DELETE FROM t WHERE k = 1", "first-row"},
		{"merge-engine=aggregation", "UPDATE t SET v = 2", "aggregation"},
		{"merge-engine=aggregation", "DELETE FROM t WHERE k = 1", "aggregation.remove-record-on-delete"},
		{"merge-engine=partial-update", "UPDATE t SET v = NULL", `the row with k = 1: column "v": NULL cannot replace`},
		{"merge-engine=partial-update fields.v.sequence-group=op", "UPDATE t SET op = 'x'", "sequence groups"},
		{"merge-engine=partial-update rowkind.field=op", "INSERT INTO t VALUES (1, 1, '-D')", "cannot take a retraction"},
		{"rowkind.field=op", "INSERT INTO t VALUES (1, 1, 'D')", "rowkind.field"},
		{"ignore-delete=true", "DELETE FROM t WHERE v = 5", "ignore-delete"},
		{"sequence.field=v", "UPDATE t SET v = 4", "sequence.field"},
		{"", "UPDATE t SET k = 2", "primary key"},
	} {
		session := newTable(t, "k INT; v INT; op STRING", "k", "", "bucket=1 "+c[0]).session()
		expectError(t, session, "INSERT INTO t VALUES (1, 5, '+I'); "+c[1], c[2])
		expect(t, session, "SELECT * FROM t; DELETE FROM t; SELECT k FROM t", "k,v,op\n1,5,+I\nk\n")
	}
}

func TestRowKindField(t *testing.T) {
	t.Parallel()
	for options, want := range map[string]string{"": "k\n3\n", "ignore-delete=true": "k\n1\n2\n3\n", "ignore-update-before=true": "k\n2\n3\n"} {
		session := newTable(t, "k INT; op STRING", "k", "", "rowkind.field=op "+options).session()
		expect(t, session, "INSERT INTO t VALUES (1, '+I'), (2, '+I'), (2, '-U'); INSERT INTO t VALUES (1, '-D'), (3, '-d'), (3, '+U');"+
			"SELECT k FROM t ORDER BY k", want)
	}
}

func TestWriteOnlyTableSaysThatRowsWait(t *testing.T) {
	t.Parallel()
	session := newTable(t, "k INT; v INT", "k", "", "write-only=true deletion-vectors.enabled=true").session()
	for _, statement := range []string{"INSERT INTO t VALUES (1, 1)", "UPDATE t SET v = 2 WHERE v = 1", "DELETE FROM t WHERE v = 2"} {
		result := must(session.Query(t.Context(), statement))
		if notices := result.Notices(); len(notices) != 1 || !strings.Contains(notices[0], "not visible") || *result.Stats().RowsAffected != 1 {
			t.Errorf("%s: affected %d rows, with the notices %q", statement, *result.Stats().RowsAffected, notices)
		}
	}
}

func TestDeleteTouchesOnlyTheFilesThatItMust(t *testing.T) {
	t.Parallel()
	table := newTable(t, "a INT", "", "", "")
	session := table.session()
	expect(t, session, "INSERT INTO t VALUES (1), (2); INSERT INTO t VALUES (3), (4); INSERT INTO t VALUES (5), (6)", "")
	if result := must(session.Query(t.Context(), "DELETE FROM t WHERE a <= 2")); result.Stats().FilesRead != 0 || table.files("data-") != 3 {
		t.Errorf("deleting a whole file read %d, and left %d", result.Stats().FilesRead, table.files("data-"))
	}
	if expect(t, session, "DELETE FROM t WHERE a % 4 = 0; SELECT a FROM t ORDER BY a", "a\n3\n5\n6\n"); table.files("data-") != 4 {
		t.Errorf("there are %d files, want one more", table.files("data-"))
	}
}

func TestRangePartitions(t *testing.T) {
	t.Parallel()
	const ranges = `tarn.partitions={"columns":["k"],"partitions":[{"name":"low","to":["10"]},{"name":"high","from":["10"],"to":["20"]}]}`
	for key, options := range map[string]string{"": "", " ": "deletion-vectors.enabled=true", "k": "bucket=1 deletion-vectors.enabled=true",
		"k ": "bucket=1 merge-engine=aggregation"} {
		table := newTable(t, "k INT; v INT", key, "", ranges+" "+options)
		session := table.session()
		if expect(t, session, "INSERT INTO t VALUES (1, 1), (10, 1), (2, 1), (11, 1), (12, 1)", ""); key == "" && table.files("data-") != 2 {
			t.Errorf("two partitions have %d files", table.files("data-"))
		}
		expectError(t, session, "INSERT INTO t VALUES (20, 1)", `column "k": 20 fits no partition`)
		expectError(t, session, "INSERT INTO t PARTITION (low) VALUES (10, 1)", "fits none of the partitions")
		const all = "; SELECT * FROM t ORDER BY k"
		expect(t, session, "INSERT INTO t VALUES (3, 1), (13, 1); INSERT OVERWRITE TABLE t PARTITION (*) VALUES (12, 2)"+all, "k,v\n1,1\n2,1\n3,1\n12,2\n")
		if !strings.Contains(options, "aggregation") {
			expect(t, session, "DELETE FROM t PARTITION low WHERE k > 2"+all, "k,v\n1,1\n2,1\n12,2\n")
			expect(t, session, "DELETE FROM t PARTITION (low)"+all+"; INSERT INTO t VALUES (1, 1)", "k,v\n12,2\n")
		}
		expect(t, session, "TRUNCATE TABLE t PARTITION (low)"+all, "k,v\n12,2\n")
	}
}

func TestRivalsLoseNoChange(t *testing.T) {
	t.Parallel()
	const rivals, rounds = 4, 2
	for options, key := range map[string]string{
		"": "", "deletion-vectors.enabled=true": "", "bucket=2": "k", "bucket=1 deletion-vectors.enabled=true": "k",
		"dynamic-bucket.target-row-num=3 full-compaction.delta-commits=1": "k",
	} {
		table := newTable(t, "k INT; v INT", key, "", options+" commit.max-retry-wait=30ms")
		expect(t, table.session(), "INSERT INTO t VALUES (-1, 0)", "")
		var all sync.WaitGroup
		for rival := range rivals {
			all.Go(func() {
				for round := range rounds {
					own := 100 + rival*rounds + round
					expect(t, table.session(), fmt.Sprintf("INSERT INTO t VALUES (%d, 1), (%d, 0), (%d, 0); UPDATE t SET v = v + 1 WHERE k = -1;"+
						"DELETE FROM t WHERE k = %[3]d", own, (round+rival)%5, -own), "")
				}
			})
		}
		all.Wait()
		rows := 1 + 2*rivals*rounds
		if key != "" {
			rows = 1 + rivals*rounds + 5
		}
		expect(t, table.session(), "SELECT count(*) AS n, sum(v) AS v FROM t -- "+options, fmt.Sprintf("n,v\n%d,%d\n", rows, 2*rivals*rounds))
	}
}

func TestAFaultAtAnyStorageCallChangesAllOrNothing(t *testing.T) {
	t.Parallel()
	for options, key := range map[string]string{"deletion-vectors.enabled=true": "", "changelog-producer=input full-compaction.delta-commits=1": "k"} {
		table := newTable(t, "k INT; v INT", key, "", options+" commit.max-retries=0")
		session, done := table.session(), 0
		expect(t, session, "INSERT INTO t VALUES (1, 0), (2, 0)", "")
		for failAt, reached := int64(1), true; reached; failAt++ {
			var calls atomic.Int64
			ctx := storage.WithHook(t.Context(), func(call storage.Call) error {
				if call.Op != storage.OpRemove && call.Op != storage.OpRead && !call.Done && calls.Add(1) == failAt {
					return errors.New("injected")
				}
				return nil
			})
			before := table.files("data-") + table.files("changelog-") + table.files("index-")
			_, err := session.Query(ctx, "UPDATE t SET v = v + 1 WHERE k = 1")
			if reached = calls.Load() >= failAt; err == nil {
				done++
			} else if after := table.files("data-") + table.files("changelog-") + table.files("index-"); after != before {
				t.Errorf("%s: %v left %d files", options, err, after-before)
			}
			expect(t, session, "SELECT v FROM t ORDER BY k", fmt.Sprintf("v\n%d\n0\n", done))
		}
	}
}

func TestNestedColumnsAreWrittenAndVariantsAreNot(t *testing.T) {
	t.Parallel()
	session := newTable(t, "k INT", "", "", "").session()
	expect(t, session, "ALTER TABLE t ADD COLUMN a ARRAY<ROW<n BIGINT, m MAP<STRING, INT>>>; INSERT INTO t (k) VALUES (1); "+
		"INSERT INTO t VALUES (2, [struct(5, {'x': 6}), NULL]), (3, []), (4, NULL); UPDATE t SET a = [struct(k, NULL)] WHERE k = 4; "+
		"SELECT size(a) AS s, a[1].n AS n, a[1].m['x'] AS x FROM t ORDER BY k", "s,n,x\n,,\n2,5,6\n0,,\n1,4,\n")
	expectError(t, session, "INSERT INTO t VALUES (5, [struct(1, map(NULL, 1))])", "NULL")
	expectError(t, session, "ALTER TABLE t ADD COLUMN v ARRAY<VARIANT>; INSERT INTO t (k) VALUES (1)", `VARIANT column "v"`)
}

func TestWritesExpireSnapshotsUnlessWriteOnly(t *testing.T) {
	t.Parallel()
	const inserts = "INSERT INTO t VALUES (1); INSERT INTO t VALUES (2); INSERT INTO t VALUES (3); "
	const retention = "snapshot.num-retained.min=1 snapshot.num-retained.max=2"
	session := newTable(t, "k INT", "", "", retention).session()
	expectError(t, session, inserts+"SELECT * FROM t FOR VERSION AS OF 1", "expired")
	expect(t, session, "SELECT sum(k) AS s FROM t FOR VERSION AS OF 2", "s\n3\n")
	session = newTable(t, "k INT", "", "", retention+" write-only=true").session()
	expect(t, session, inserts+"SELECT k FROM t FOR VERSION AS OF 1", "k\n1\n")
}
