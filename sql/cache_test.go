package sql_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/storage/s3test"
	"github.com/tarnlake/tarn/sql"
)

func (s scratchTable) cached(t *testing.T) *sql.Warehouse {
	return must(sql.Open(t.Context(), string(s), nil)).WithCache(1 << 30)
}

func statsOf(t *testing.T, session *sql.Session, query string) sql.Stats {
	t.Helper()
	result := must(session.Query(t.Context(), query))
	if err := result.Write(t.Context(), io.Discard, sql.WriteOptions{Format: sql.CSV}); err != nil {
		t.Fatal(err)
	}
	return result.Stats()
}

func TestARepeatedQueryReadsOnlyWhatCanChange(t *testing.T) {
	t.Parallel()
	const warehouse = "../testdata/warehouse"
	server := s3test.Serve(t, warehouse)
	for _, w := range []*sql.Warehouse{must(sql.Open(t.Context(), warehouse, nil)), must(sql.Open(t.Context(), server.URL, server.Options))} {
		session := must(w.WithCache(1<<30).NewSession(t.Context(), "ladder"))
		for _, table := range strings.Fields(must(run(session, "SHOW TABLES")))[1:] {
			query := "SELECT * FROM " + table
			first, again := statsOf(t, session, query), statsOf(t, session, query)
			// The schemas' listing and the latest, the hint, its snapshot and the next, and at most one older schema.
			if again.Requests > 6 || again.Rows != first.Rows {
				t.Errorf("%s: %v at first, and then %v", table, first, again)
			}
			expect(t, session, "SET enable_cache = false", "")
			if without := statsOf(t, session, query); without.Requests <= again.Requests {
				t.Errorf("%s: %v without the cache", table, without)
			}
			expect(t, session, "SET enable_cache = true", "")
		}
	}
}

// Each commit adds a small file to a large one, so its masks are derived from the last.
func TestCachedAnswersFollowEveryCommit(t *testing.T) {
	t.Parallel()
	for seed, options := range []string{"bucket=1", "bucket=2 sequence.field=s", "bucket=1 sequence.field=s sequence.field.sort-order=descending"} {
		t.Run(options, func(t *testing.T) {
			t.Parallel()
			const keys = 3000
			random := rand.New(rand.NewPCG(uint64(seed), 9))
			table := newTable(t, "k INT NOT NULL; s INT; v INT", "k", "", "write-only=true "+options)
			writer, reader := table.session(), must(table.cached(t).NewSession(t.Context(), "db"))
			expect(t, reader, "SET batch_size = 16", "")
			type row struct{ s, v int }
			model, history := map[int]row{}, []string{}
			answer := func(from int) string {
				count, sum := 0, 0
				for k, r := range model {
					if k >= from {
						count, sum = count+1, sum+k*r.v
					}
				}
				return fmt.Sprintf("n,s\n%d,%d\n", count, sum)
			}
			const totals = "SELECT count(*) n, coalesce(sum(k * v), 0) s FROM t"
			for commit := range 12 {
				var values []string
				first, span := random.IntN(keys), 1+random.IntN(keys)
				for k := range keys + 50 {
					if commit == 0 && k < keys || k == first || k > first && k < first+span && random.IntN(40) == 0 {
						next := row{random.IntN(4), random.IntN(1000)}
						if old, ok := model[k]; !ok || []bool{true, next.s >= old.s, next.s <= old.s}[seed] {
							model[k] = next
						}
						values = append(values, fmt.Sprintf("(%d, %d, %d)", k, next.s, next.v))
					}
				}
				expect(t, writer, "INSERT INTO t VALUES "+strings.Join(values, ","), "")
				history = append(history, answer(0))
				if commit%4 == 2 {
					continue // The next query meets two new files.
				}
				for _, from := range []int{random.IntN(keys), 0, random.IntN(keys)} {
					expect(t, reader, fmt.Sprint(totals, " WHERE k >= ", from), answer(from))
				}
				for i := 0; commit%4 == 1 && i < 25; i++ { // So many scans merge the table in the cache.
					expect(t, reader, totals, answer(0))
				}
				earlier := random.IntN(len(history))
				expect(t, reader, fmt.Sprint(totals, " FOR VERSION AS OF ", earlier+1), history[earlier])
			}
		})
	}
}

func TestATableThatIsScannedOftenIsMergedInTheCache(t *testing.T) {
	t.Parallel()
	table := newTable(t, "k INT NOT NULL; a STRING; b STRING", "k", "", "bucket=1 write-only=true")
	session := must(table.cached(t).NewSession(t.Context(), "db"))
	expect(t, session, `CREATE TABLE ten AS SELECT * FROM (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) v(n);
		CREATE VIEW ks AS SELECT a.n + 10 * b.n + 100 * c.n + 1000 * d.n + 10000 * e.n AS k FROM ten a, ten b, ten c, ten d, ten e WHERE e.n < 4;
		INSERT INTO t SELECT k, 'old', 'b' FROM ks;
		INSERT INTO t SELECT k, if(k % 8 = 0, NULL, 'new'), 'b' FROM ks WHERE k % 4 = 0;
		DELETE FROM t WHERE k % 10 = 1 OR k = 0`, "")
	const byA, want = "SELECT a, count(*) n FROM t GROUP BY a ORDER BY a", "a,n\n,4999\nnew,5000\nold,26000\n"
	for range 26 {
		expect(t, session, byA, want)
	}
	if decoded := statsOf(t, session, byA).RowsDecoded; decoded != 35999 {
		t.Errorf("%d rows were read for 35999 living ones", decoded)
	}
	expect(t, session, "SELECT count(*) n, count(a) a, min(k) low, max(a) high FROM t", "n,a,low,high\n35999,31000,2,old\n")
	expect(t, session, "SELECT * FROM t WHERE k IN (0, 16384, 21, 39999) ORDER BY k DESC LIMIT 5", "k,a,b\n39999,old,b\n16384,,b\n")
	expect(t, session, "ALTER TABLE t RENAME COLUMN a TO c; ALTER TABLE t RENAME COLUMN b TO a;"+byA, "a,n\nb,35999\n")
}

func TestACachedTableCanBeMadeAgain(t *testing.T) {
	t.Parallel()
	session := must(newTable(t, "k INT", "", "", "").cached(t).NewSession(t.Context(), "db"))
	for _, columns := range [][2]string{{"a INT", "1"}, {"b STRING", "x"}, {"a INT", "2"}} {
		script := fmt.Sprintf("DROP TABLE t; CREATE TABLE t (%s); INSERT INTO t VALUES ('%s'); SELECT * FROM t", columns[0], columns[1])
		expect(t, session, script, columns[0][:1]+"\n"+columns[1]+"\n")
	}
}
