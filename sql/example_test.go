package sql_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tarnlake/tarn/sql"
)

func Example() {
	ctx := context.Background()
	warehouse, err := sql.Open(ctx, "../testdata/warehouse", nil)
	if err != nil {
		log.Fatal(err)
	}
	session, err := warehouse.NewSession(ctx, "shop")
	if err != nil {
		log.Fatal(err)
	}
	result, err := session.Query(ctx, `
		SELECT country, count(*) AS orders, sum(total) AS revenue
		FROM orders JOIN customers USING (customer_id)
		GROUP BY country ORDER BY revenue DESC LIMIT 3`)
	if err != nil {
		log.Fatal(err)
	}
	if err := result.Write(ctx, os.Stdout, sql.WriteOptions{Format: sql.Table}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// +---------+--------+-----------+
	// | country | orders | revenue   |
	// +---------+--------+-----------+
	// | US      |    261 | 110219.56 |
	// | DE      |    199 |  83655.69 |
	// | GB      |    186 |  78548.89 |
	// +---------+--------+-----------+
}

// shop returns a session in the sample database, as the package's example does.
func shop() *sql.Session {
	warehouse, err := sql.Open(context.Background(), "../testdata/warehouse", nil)
	if err != nil {
		log.Fatal(err)
	}
	session, err := warehouse.NewSession(context.Background(), "shop")
	if err != nil {
		log.Fatal(err)
	}
	return session
}

func ExampleResult_Records() {
	ctx := context.Background()
	result, err := shop().Query(ctx, "SELECT status, count(*) FROM orders GROUP BY status ORDER BY 2 DESC LIMIT 2")
	if err != nil {
		log.Fatal(err)
	}
	reader, err := result.Records(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer reader.Release()
	for reader.Next() {
		batch := reader.RecordBatch()
		statuses, counts := batch.Column(0).(*array.String), batch.Column(1).(*array.Int64)
		for row := range statuses.Len() {
			fmt.Println(statuses.Value(row), counts.Value(row))
		}
	}
	if err := reader.Err(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// shipped 851
	// paid 165
}

func ExampleStatements() {
	ctx, session := context.Background(), shop()
	for statement, err := range sql.Statements("SET batch_size = 512; SELECT total FROM orders WHERE order_id = 17") {
		if err != nil {
			log.Fatal(err)
		}
		result, err := session.Run(ctx, statement)
		if err != nil {
			log.Fatal(err)
		}
		if err := result.Write(ctx, os.Stdout, sql.WriteOptions{Format: sql.JSON}); err != nil {
			log.Fatal(err)
		}
		if statement.HasRows() {
			fmt.Println("buckets read:", result.Stats().BucketsRead)
		}
	}
	// Output:
	// {"total":"571.38"}
	// buckets read: 1
}
