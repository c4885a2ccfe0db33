package main

import (
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/output"
	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/sql"
)

const sqlUsage = `Usage: tarn sql -w WAREHOUSE [FLAGS] ['SQL; SQL']

Runs the SQL in the argument, in -f FILE or on standard input. On a terminal, with none of these, starts a shell.

  -w, --warehouse PATH   A folder, or an s3:// or oss:// URL (default: $TARN_WAREHOUSE)
      --catalog URL      A REST catalog, in which -w names the warehouse (default: $TARN_CATALOG)
  -d, --database NAME    The current database
  -f, --file FILE        Read the SQL from FILE; - is standard input
  -o, --output FILE      Write the results to FILE, which changes only if all statements succeed
      --format NAME      table, csv, tsv, json, arrow or parquet (default: by -o's ending, or else table)
      --raw              In csv and tsv, put no ' before text that a spreadsheet would run as a formula
      --threads N        Workers for each query (default: one per core)
      --memory SIZE      The memory limit of each query, such as 2GiB (default: half of the machine's)
      --option KEY=VALUE A Paimon storage option, such as s3.endpoint=http://localhost:9000; repeatable
      --lock URL         Share the lock of Paimon's JDBC catalog, at a postgresql:// or mysql:// URL (default: $TARN_LOCK)
      --sole-writer      Promise that no other engine is writing the tables that you change
      --stats            Print a line of JSON counters for each statement on standard error

Example:
  tarn sql -w testdata/warehouse -d shop 'SHOW TABLES; SELECT * FROM orders LIMIT 5'
`

// sqlFlags is the command line of tarn sql.
type sqlFlags struct {
	warehouse, database string
	file, output        string
	threads, memory     string
	raw, stats          bool
	commit              commitFlags
	format              sql.Format
	options             map[string]string
	text                *string // The SQL argument, if there is one.
}

func parseSQLFlags(args []string) (f sqlFlags, err error) {
	var format string
	var options []string
	set := flag.NewFlagSet("sql", flag.ContinueOnError)
	for name, value := range map[string]*string{"warehouse": &f.warehouse, "database": &f.database, "file": &f.file, "output": &f.output} {
		set.StringVar(value, name, "", "")
		set.StringVar(value, name[:1], "", "")
	}
	f.warehouse = os.Getenv("TARN_WAREHOUSE")
	set.StringVar(&format, "format", "", "")
	set.StringVar(&f.threads, "threads", "", "")
	set.StringVar(&f.memory, "memory", "", "")
	f.commit.add(set)
	set.BoolVar(&f.raw, "raw", false, "")
	set.BoolVar(&f.stats, "stats", false, "")
	addCatalogFlag(set, &options)
	set.Func("option", "", func(option string) error {
		options = append(options, option) // Checked later, because package flag would print a secret in its error.
		return nil
	})
	texts, err := parseAnywhere(set, args)
	switch {
	case err != nil:
		return f, err
	case len(texts) > 1:
		return f, usagef("expected the SQL as one argument, found %d; put it in quotes", len(texts))
	case len(texts) == 1 && f.file != "":
		return f, usagef("give the SQL either as an argument or with -f, not both")
	case f.warehouse == "":
		return f, usagef("no warehouse was given: use -w, or set TARN_WAREHOUSE")
	case len(texts) == 1:
		f.text = &texts[0]
	}
	if f.options, err = parseOptions(options); err != nil {
		return f, err
	}
	f.format, err = chooseFormat(format, f.output)
	return f, err
}

// parseAnywhere parses flags before, between and after other arguments, and returns those.
func parseAnywhere(set *flag.FlagSet, args []string) (others []string, err error) {
	set.SetOutput(io.Discard)
	args = slices.Clone(args)
	for i, arg := range args {
		// SQL that starts with a comment is not a flag.
		if name, _, _ := strings.Cut(arg, "="); strings.HasPrefix(name, "--") && strings.ContainsAny(name, " \t\r\n") {
			args[i] = " " + arg
		}
	}
	for {
		if err := set.Parse(args); err != nil {
			return nil, flagError(set, err)
		}
		if set.NArg() == 0 {
			return others, nil
		}
		others, args = append(others, set.Arg(0)), set.Args()[1:]
	}
}

func flagError(set *flag.FlagSet, err error) error {
	if errors.Is(err, flag.ErrHelp) {
		return err
	}
	name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
	if !unknown {
		return usageError{err}
	}
	var names []string
	set.VisitAll(func(f *flag.Flag) {
		if len(f.Name) > 1 {
			names = append(names, dashed(f.Name))
		}
	})
	return usagef("unknown flag %s (tarn help %s lists the flags)%s", dashed(name), set.Name(), suggest.Hint(dashed(name), names))
}

func dashed(name string) string { return "--"[:min(len(name), 2)] + name }

func parseOptions(pairs []string) (map[string]string, error) {
	options := map[string]string{}
	for _, pair := range pairs {
		key, value, found := strings.Cut(pair, "=")
		if !found || key == "" {
			return nil, usagef("--option takes KEY=VALUE, such as s3.endpoint=http://localhost:9000")
		}
		options[key] = value
	}
	return options, nil
}

func chooseFormat(name, outputPath string) (sql.Format, error) {
	if name != "" {
		format, err := output.ParseFormat(name)
		if err != nil {
			return "", usageError{err}
		}
		return format, nil
	}
	switch ending := strings.ToLower(strings.TrimPrefix(filepath.Ext(outputPath), ".")); ending {
	case "csv", "tsv", "json", "arrow", "parquet":
		return sql.Format(ending), nil
	case "jsonl", "ndjson":
		return sql.JSON, nil
	case "arrows":
		return sql.Arrow, nil
	default:
		return sql.Table, nil
	}
}
