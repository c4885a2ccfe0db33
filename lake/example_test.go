package lake_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tarnlake/tarn/lake"
)

func Example() {
	ctx := context.Background()
	warehouse, err := lake.Open(ctx, "../testdata/warehouse", nil)
	if err != nil {
		log.Fatal(err)
	}
	table, err := warehouse.Table(ctx, "shop", "products")
	if err != nil {
		log.Fatal(err)
	}
	reader, err := table.Scan(ctx, lake.ScanOptions{
		Columns: []string{"name", "price"},
		Where:   lake.And(lake.Equal("category", "camping"), lake.GreaterOrEqual("price", 250)),
	})
	if err != nil {
		log.Fatal(err)
	}
	defer reader.Release()
	for reader.Next() {
		batch := reader.RecordBatch()
		for row := range int(batch.NumRows()) {
			fmt.Println(batch.Column(0).ValueStr(row), batch.Column(1).ValueStr(row))
		}
	}
	if err := reader.Err(); err != nil {
		log.Fatal(err)
	}
	// Unordered output:
	// Fell Tent 263.95
	// Summit Tent 251.95
	// Valley Tent 335.95
}

func ExampleWarehouse_Tables() {
	ctx := context.Background()
	warehouse, err := lake.Open(ctx, "../testdata/warehouse", nil)
	if err != nil {
		log.Fatal(err)
	}
	names, err := warehouse.Tables(ctx, "shop")
	if err != nil {
		log.Fatal(err)
	}
	for _, name := range names {
		table, err := warehouse.Table(ctx, "shop", name)
		if err != nil {
			log.Fatal(err)
		}
		schema := table.Schema()
		fmt.Println(name, "has", len(schema.Columns), "columns and the key", schema.PrimaryKey)
	}
	// Output:
	// customers has 7 columns and the key [customer_id]
	// events has 6 columns and the key []
	// order_items has 6 columns and the key [order_id line]
	// orders has 6 columns and the key [order_id]
	// products has 6 columns and the key [product_id]
}
