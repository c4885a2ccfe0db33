package lake_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tarnlake/tarn/lake"
)

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// stockBatch makes a record batch from JSON.
func stockBatch(rows string) arrow.RecordBatch {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "item", Type: arrow.BinaryTypes.String}, {Name: "count", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
	}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
	check(err)
	return batch
}

var stockSchema = lake.Schema{
	Columns:    []lake.Column{{Name: "item", Type: "STRING"}, {Name: "count", Type: "BIGINT", Nullable: true}},
	PrimaryKey: []string{"item"},
}

func printStock(ctx context.Context, warehouse *lake.Warehouse) {
	table, err := warehouse.Table(ctx, "shop", "stock")
	check(err)
	reader, err := table.Scan(ctx, lake.ScanOptions{})
	check(err)
	defer reader.Release()
	for reader.Next() {
		check(array.RecordToJSON(reader.RecordBatch(), os.Stdout))
	}
	check(reader.Err())
}

func ExampleWarehouse_NewWriter() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "lake")
	check(err)
	defer func() { check(os.RemoveAll(folder)) }()
	warehouse, err := lake.Open(ctx, folder, nil)
	check(err)
	check(warehouse.CreateTable(ctx, "shop", "stock", stockSchema, map[string]string{"bucket": "1"}))

	writer, err := warehouse.NewWriter(ctx, "shop", "stock", lake.WriteOptions{})
	check(err)
	defer writer.Close()
	check(writer.Write(ctx, stockBatch(`[{"item": "tent", "count": 3}, {"item": "stove", "count": 1}]`)))
	check(writer.Write(ctx, stockBatch(`[{"item": "tent", "count": 2}]`)))
	check(writer.Delete(ctx, stockBatch(`[{"item": "stove"}]`)))
	_, err = writer.Commit(ctx)
	check(err)
	printStock(ctx, warehouse)
	// Output:
	// {"count":2,"item":"tent"}
}

// A process that cannot tell whether its commit went through repeats it under the same user and identifier.
func ExampleWriteOptions_exactlyOnce() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "lake")
	check(err)
	defer func() { check(os.RemoveAll(folder)) }()
	warehouse, err := lake.Open(ctx, folder, nil)
	check(err)
	check(warehouse.CreateTable(ctx, "shop", "stock", stockSchema,
		map[string]string{"merge-engine": "aggregation", "fields.count.aggregate-function": "sum"}))

	for _, identifier := range []int64{1, 1, 2} {
		writer, err := warehouse.NewWriter(ctx, "shop", "stock", lake.WriteOptions{User: "deliveries", Identifier: identifier})
		check(err)
		check(writer.Write(ctx, stockBatch(`[{"item": "tent", "count": 5}]`)))
		result, err := writer.Commit(ctx)
		writer.Close()
		check(err)
		fmt.Println(identifier, "repeated:", result.Repeated)
	}
	printStock(ctx, warehouse)
	// Output:
	// 1 repeated: false
	// 1 repeated: true
	// 2 repeated: false
	// {"count":10,"item":"tent"}
}
