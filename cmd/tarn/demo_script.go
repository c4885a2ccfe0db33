package main

import (
	"fmt"
	"strings"
)

const (
	demoOrders  = 240 * demoNumbers
	demoNumbers = 1000

	orderColumns = "order_id BIGINT NOT NULL, customer_id INT, month INT, status STRING, total DECIMAL(10, 2), tracking STRING"
	keyed        = ", PRIMARY KEY (order_id) NOT ENFORCED) WITH ('bucket' = '4'"
)

// demoScript returns the statements that build the sample lake. Multiplying by primes scatters the values.
func demoScript() []string {
	numbers := make([]string, demoNumbers)
	for n := range numbers {
		numbers[n] = fmt.Sprintf("(%d)", n)
	}
	script := []string{
		"USE demo",
		"CREATE TABLE numbers (n BIGINT)",
		"INSERT INTO numbers VALUES " + strings.Join(numbers, ", "),

		"CREATE TABLE orders_append (" + orderColumns + ") PARTITIONED BY (month) WITH " +
			"('file-index.bloom-filter.columns' = 'tracking', 'file-index.bloom-filter.tracking.items' = '20000', " +
			"'file-index.bloom-filter.tracking.fpp' = '0.05')",
		fmt.Sprintf(`INSERT INTO orders_append
			SELECT id, id * 7919 %% 1000, id DIV %d + 1, 'shipped', id * 104729 %% 50000 * 0.01,
				concat('T', 1000000000 + (id + 98765) * (id + 43210) * 611953 %% 8999999929)
			FROM (SELECT a.n * 1000 + b.n AS id FROM numbers a, numbers b WHERE a.n < %d) ids`, demoOrders/12, demoOrders/demoNumbers),
		"CREATE TABLE orders_cow (" + orderColumns + keyed + ", 'full-compaction.delta-commits' = '1')",
		"CREATE TABLE orders_mow (" + orderColumns + keyed + ", 'deletion-vectors.enabled' = 'true')",
		"CREATE TABLE orders_mor (" + orderColumns + keyed + ", 'full-compaction.delta-commits' = '1')",
		"INSERT INTO orders_cow SELECT * FROM orders_append",
		"INSERT INTO orders_mow SELECT * FROM orders_append",
		"INSERT INTO orders_mor SELECT * FROM orders_append",
		"ALTER TABLE orders_mor RESET ('full-compaction.delta-commits')", // Its first rows are compacted, and later ones are not.

		"CREATE TABLE payments (order_id BIGINT NOT NULL, method STRING" + keyed + ")",
		"INSERT INTO payments SELECT order_id, if(order_id % 3 = 0, 'cash', 'card') FROM orders_append",
		"CREATE TABLE complaints (order_id BIGINT, reason STRING)",
		"INSERT INTO complaints VALUES (1207, 'late'), (1207, 'damaged'), (3511, 'late')",
		"CREATE TABLE customers (customer_id INT, country STRING)",
		"INSERT INTO customers SELECT n, CASE n % 3 WHEN 0 THEN 'Ghana' WHEN 1 THEN 'Japan' ELSE 'Peru' END FROM numbers",
		"DROP TABLE numbers",
	}
	for _, mode := range []string{"append", "cow", "mow", "mor"} {
		script = append(script, "UPDATE orders_"+mode+" SET status = 'returned' WHERE order_id % 20 = 0")
	}
	return script
}

// scene is a table of queries.
type scene struct {
	title   string
	heading [2]string
	steps   []step
	moral   string
}

// step is a query with one value for an answer. If it has no label, that is the join strategy that EXPLAIN shows.
type step struct{ label, detail, query string }

func demoScenes() []scene {
	const returned = "SELECT coalesce(sum(total), 0) FROM %s WHERE status = 'returned'"
	const parcel = "tracking = 'T6769607739'"
	const tracked = "SELECT %s sum(total) FROM orders_append WHERE %s"
	mode := func(name, table string) step { return step{name, table, fmt.Sprintf(returned, table)} }
	join := func(table, column string) step {
		return step{"", table, "SELECT count(*) FROM orders_cow JOIN " + table + " USING (" + column + ")"}
	}
	where := func(label, table, condition string) step {
		return step{label, condition, "SELECT sum(total) FROM " + table + " WHERE " + condition}
	}
	return []scene{{
		"Modes. An UPDATE has marked 5% of the orders as returned. Sum their totals:", [2]string{"mode", "table"},
		[]step{
			mode("append", "orders_append"), mode("copy-on-write", "orders_cow"), mode("merge-on-write", "orders_mow"),
			mode("merge-on-read", "orders_mor"), mode("read-optimized", "orders_mor$ro"),
		},
		"The first two rewrote their files; the next two wrote only the changed rows.\n" +
			"  $ro never merges: it shows the last full compaction, before the UPDATE.",
	}, {
		"Skipping. Sum the totals of a few orders:", [2]string{"skips by", "where"},
		[]step{
			{"nothing", parcel, fmt.Sprintf(tracked, "/*+ SET_VAR(enable_file_index = false) */", parcel)},
			{"file index", parcel, fmt.Sprintf(tracked, "", parcel)},
			where("partition", "orders_append", "month = 3"),
			where("key", "orders_mor", "order_id = 123457"),
		},
		"The file index is a bloom filter on tracking; the first row turns it off.\n  A key is looked for in one bucket of orders_mor, by binary search.",
	}, {
		"Joins. Count the rows of orders_cow joined to another table:", [2]string{"strategy", "join"},
		[]step{
			join("payments", "order_id"), join("complaints", "order_id"), join("customers", "customer_id"),
			join("[shuffle] customers", "customer_id"),
		},
		"payments has the same buckets, so it is joined bucket by bucket. The few\n" +
			"  complaints open only the buckets that can match. [shuffle] is a hint.",
	}}
}

const demoEnding = `
Explore the lake in the shell:

  %[2]s sql -w %[1]s -d demo --stats

  SHOW TABLES;
  SELECT country, sum(total) FROM orders_mor
    JOIN customers USING (customer_id) GROUP BY 1;
  EXPLAIN ANALYZE SELECT * FROM orders_mor WHERE order_id = 123457;

The lake stays there until you delete it.
`
