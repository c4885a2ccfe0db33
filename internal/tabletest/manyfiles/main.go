// Command manyfiles writes the metadata of a table with very many files, to time planning with EXPLAIN.
package main

import (
	"flag"
	"log"

	"github.com/tarnlake/tarn/internal/tabletest"
)

func main() {
	partitions := flag.Int("partitions", 1000, "daily partitions, from dt = '20230101' on")
	files := flag.Int("files", 100, "files in each partition")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() != 1 {
		log.Fatal("usage: manyfiles [-partitions N] [-files N] WAREHOUSE/DB.db/TABLE")
	}
	tabletest.ManyFiles(log.Default(), flag.Arg(0), *partitions, *files, tabletest.ManifestBytes)
}
