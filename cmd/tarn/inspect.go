package main

import (
	"context"
	"encoding/json"
	"flag"
	"os"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/lake/watch"
)

const inspectUsage = `Usage: tarn inspect -w WAREHOUSE [FLAGS] DB.TABLE

Shows a table's mode, each bucket's levels and sorted runs, its small files and deleted rows, how stale $ro is, and
what to do about it. It reads only metadata.

  -w, --warehouse PATH   A folder, or an s3:// or oss:// URL (default: $TARN_WAREHOUSE)
      --catalog URL      A REST catalog, in which -w names the warehouse (default: $TARN_CATALOG)
      --format NAME      text or json
      --all              Draw every bucket, and not only the worst of many
      --option KEY=VALUE A Paimon storage option, such as s3.endpoint=http://localhost:9000; repeatable

Example:
  tarn inspect -w testdata/warehouse shop.orders
`

func runInspect(args []string) error {
	var flags writeFlags
	var asJSON, all bool
	set := flag.NewFlagSet("inspect", flag.ContinueOnError)
	flags.addLocation(set)
	choice(set, "format", &asJSON, map[string]bool{"text": false, "table": false, "json": true})
	set.BoolVar(&all, "all", false, "")
	args, err := parseAnywhere(set, args)
	if err != nil {
		return err
	} else if len(args) != 1 {
		return usagef("expected one table: write tarn inspect -w WAREHOUSE DB.TABLE")
	}
	name, err := parseTableName(args[0])
	if err != nil {
		return err
	}
	ctx := context.Background()
	warehouse, _, err := flags.open(ctx)
	if err != nil {
		return err
	}
	inspection, err := watch.Inspect(ctx, watch.Config{Catalog: warehouse}, name, pastedFlags(flags)...)
	if err != nil {
		return err
	}
	if !asJSON {
		return show(inspection.Draw(all))
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(inspection)
}

// pastedFlags returns the flags that reach the warehouse again, without credentials.
func pastedFlags(flags writeFlags) []string {
	words := []string{"-w", flags.warehouse}
	for _, option := range flags.options {
		key, _, _ := strings.Cut(option, "=")
		if slices.ContainsFunc([]string{"endpoint", "region", "access", "enabled", "catalog"}, func(ending string) bool { return strings.HasSuffix(key, ending) }) {
			words = append(words, "--option", option)
		}
	}
	return words
}
