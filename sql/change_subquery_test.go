package sql_test

import "testing"

func TestChangesWithSubqueries(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ key, options string }{{}, {options: "deletion-vectors.enabled=true"}, {key: "id"}} {
		session := newTable(t, "id INT; v INT", c.key, "", c.options).session()
		must(run(session, `CREATE TABLE other (id INT); INSERT INTO other VALUES (3), (9);
			WITH w (a, b) AS (VALUES (1, 10), (2, 20)) INSERT INTO t SELECT * FROM w;
			INSERT INTO t VALUES ((SELECT max(id) + 1 FROM t), 30), (4, NULL); INSERT INTO t VALUES (5, 50)`))
		for _, step := range []struct{ change, want string }{
			// The shared query's scan comes before that of the target.
			{"WITH w AS (SELECT id FROM other) DELETE FROM t WHERE id IN (SELECT * FROM w) AND v > ALL (SELECT * FROM w)", "1,10\n2,20\n4,\n5,50\n"},
			// A subquery sees the rows as they were before the statement.
			{"UPDATE t x SET v = (SELECT sum(v) FROM t WHERE id < x.id) WHERE id NOT IN (SELECT min(id) FROM t)", "1,10\n2,10\n4,30\n5,30\n"},
			{"DELETE FROM t WHERE id NOT IN (SELECT nullif(id, 9) FROM other)", "1,10\n2,10\n4,30\n5,30\n"},
			{"DELETE FROM t x WHERE EXISTS (SELECT 1 FROM t WHERE v = x.v AND id < x.id)", "1,10\n4,30\n"},
		} {
			must(run(session, step.change))
			expect(t, session, "SELECT * FROM t ORDER BY id", "id,v\n"+step.want)
		}
	}
}
