// Command serveclient puts load on tarn serve, and prints what it measured as JSON. The password is $TARN_PASSWORD.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"os"
	"time"
)

func main() {
	mysql := flag.String("mysql", "", "run the queries on standard input, one a line, in turn over MySQL's protocol at this address")
	flight := flag.String("flight", "", "fetch the query on standard input over Flight SQL at this address")
	connections := flag.Int("connections", 1, "for -mysql")
	duration := flag.Duration("time", 0, "for -mysql: how long to go on; without it, each query runs once")
	beside := flag.String("beside", "", "for -mysql: a query that one more connection repeats meanwhile")
	flag.Parse()
	var measured any
	var err error
	if *flight != "" {
		measured, err = fetch(context.Background(), *flight, os.Stdin)
	} else {
		measured, err = load{*mysql, *connections, *duration, *beside}.run(context.Background(), os.Stdin)
	}
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(measured)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
