package sql_test

import "testing"

func TestQueriesReadPartitionsByName(t *testing.T) {
	t.Parallel()
	session := newTable(t, "k INT", "", "", "").session()
	must(run(session, `
		CREATE TABLE r (a TINYINT, d DATE, id INT) PARTITION BY RANGE(a, d) (
			PARTITION low VALUES LESS THAN ("-1"), PARTITION mid VALUES LESS THAN ("127", "2024-02-01"),
			PARTITION top VALUES LESS THAN MAXVALUE);
		INSERT INTO r VALUES (NULL, NULL, 1), (-128, '2024-01-01', 2), (-1, NULL, 3), (0, '2025-01-01', 4),
			(127, NULL, 5), (127, '2024-01-31', 6), (127, '2024-02-01', 7);
		CREATE TABLE l (s VARCHAR(2), b BOOLEAN, id INT) PARTITION BY LIST(s, b) (
			PARTITION one VALUES IN (("ab", "true"), (NULL, "false")), PARTITION two VALUES IN (("a", "true"), ("ab", "false")));
		INSERT INTO l VALUES ('ab', true, 1), (NULL, false, 2), ('a', true, 3), ('ab', false, 4)`))
	for from, want := range map[string]string{
		"r PARTITION (low)": "1\n2\n", "r PARTITION mid": "3\n4\n5\n6\n", "r PARTITIONS (top, low, top) AS x": "1\n2\n7\n",
		"l PARTITION (one)": "1\n2\n", "l PARTITION (two)": "3\n4\n",
		"l PARTITION (one) LEFT JOIN r PARTITION (top) USING (id) WHERE a IS NULL": "1\n2\n",
	} {
		expect(t, session, "SELECT id FROM "+from+" ORDER BY id", "id\n"+want)
	}
	expectError(t, session, "SELECT * FROM r PARTITION (lov)", `no partition "lov"; did you mean "low"?`)
	expectError(t, session, "SELECT * FROM t PARTITION (p)", "has no RANGE or LIST partitions")
	expectError(t, session, "SELECT * FROM r PARTITION (a = 1)", "use WHERE")
	expectError(t, session, "WITH q AS (SELECT 1) SELECT * FROM q PARTITION (p)", "has no partitions")
}

func TestDescribeTakesTheWordTable(t *testing.T) {
	t.Parallel()
	session := newTable(t, "k INT", "", "", "").session()
	expect(t, session, "DESCRIBE TABLE t", must(run(session, "DESCRIBE t")))
}
