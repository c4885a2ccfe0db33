package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/lake/load"
	"github.com/tarnlake/tarn/sql/syntax"
)

const loadUsage = `Usage: tarn load -w WAREHOUSE [FLAGS] DB.TABLE [FILE...]

Loads CSV, TSV, JSON Lines or Parquet, plain or gzip, in one commit. With no FILE, or with -, reads standard input.
A missing table is created, with types judged from all rows.

  -w, --warehouse PATH        A folder, or an s3:// or oss:// URL (default: $TARN_WAREHOUSE)
      --catalog URL           A REST catalog, in which -w names the warehouse (default: $TARN_CATALOG)
      --overwrite             Replace the table's rows, or the partitions that get rows
      --threads N             Workers (default: one per core)
      --memory SIZE           The memory limit, such as 1GiB (default: half of the machine's)
      --option KEY=VALUE      A Paimon storage option, such as s3.endpoint=http://localhost:9000; repeatable
      --lock URL              Share the lock of Paimon's JDBC catalog, at a postgresql:// or mysql:// URL (default: $TARN_LOCK)
      --sole-writer           Promise that no other engine is writing the table

A new table:
      --key A,B               The primary key; a later row of a key wins (default: an append table)
      --partition A,B         The partition columns
      --bucket N              The number of buckets; without --key, add --table-option bucket-key=COLUMN
      --table-option K=V      A table option, such as deletion-vectors.enabled=true; repeatable
      --type COLUMN=TYPE      A column's type, such as zip=STRING or 'price=DECIMAL(10,2)'; repeatable

The files (default: found out from each):
      --format NAME           csv, tsv, json or parquet
      --encoding NAME         Such as windows-1252 or shift_jis (default: UTF-8, or as a byte-order mark says)
      --delimiter CHAR        Such as ';' or tab
      --escape NAME           quotes, backslash or none
      --skip N                Lines above the header
      --no-header             The first line is a row, with the table's columns in order
      --columns A,B           Names for the fields, in place of the header's
      --ignore-extra-columns  Skip the columns that the table lacks
      --null TEXT             A value that means NULL, such as NA; repeatable
      --date-order ORDER      dmy, mdy or ymd, for dates such as 03/04/2025
      --decimal MARK          point or comma, for numbers such as 1,234
      --time-zone ZONE        Of timestamps without an offset (default: the machine's)
      --trim                  Drop the spaces around text that is not in quotes
      --keep-blank-rows       Load a row without any value as NULLs
      --raw                   Keep a ' before text that a spreadsheet would run as a formula

Example:
  tarn load -w lake shop.orders orders.csv --key order_id
`

func parseLoadFlags(args []string) (shared writeFlags, r load.Request, err error) {
	set := flag.NewFlagSet("load", flag.ContinueOnError)
	shared.add(set)
	set.BoolVar(&r.Overwrite, "overwrite", false, "")
	definitionFlags(set, &r.Definition)
	layoutFlags(set, &r.Reading)
	valueFlags(set, &r.Reading)
	if args, err = parseAnywhere(set, args); err != nil {
		return shared, r, err
	} else if len(args) == 0 {
		return shared, r, usagef("no table was given: write tarn load -w WAREHOUSE DB.TABLE FILE")
	}
	if r.Table, err = parseTableName(args[0]); err != nil {
		return shared, r, err
	}
	r.Files, r.Stdin = args[1:], os.Stdin
	switch first := slices.Index(r.Files, "-"); {
	case len(r.Files) == 0 && isTerminal(os.Stdin):
		err = usagef("no file was given: write tarn load -w WAREHOUSE DB.TABLE FILE")
	case len(r.Files) == 0:
		r.Files = []string{"-"}
	case first >= 0 && slices.Contains(r.Files[first+1:], "-"):
		err = usagef("standard input can be read only once")
	}
	// A forgotten table would otherwise be named after the first file, as in orders.csv.
	if info, missing := os.Stat(args[0]); missing == nil && !info.IsDir() {
		err = usagef("%s is a file, but the table must come first, as DB.TABLE; if it is the table, write ` around its parts", args[0])
	}
	return shared, r, err
}

func definitionFlags(set *flag.FlagSet, d *load.Definition) {
	d.Options, d.Types = map[string]string{}, map[string]types.Type{}
	list(set, "key", &d.Key)
	list(set, "partition", &d.Partition)
	set.Func("bucket", "", func(value string) error {
		d.Options["bucket"] = value
		return nil
	})
	set.Func("table-option", "", func(pair string) error {
		key, value, found := strings.Cut(pair, "=")
		if d.Options[key] = value; !found || key == "" {
			return errors.New("it takes KEY=VALUE, such as deletion-vectors.enabled=true")
		}
		return nil
	})
	set.Func("type", "", func(pair string) (err error) {
		at := strings.LastIndexByte(pair, '=')
		if at <= 0 {
			return errors.New("it takes COLUMN=TYPE, such as zip=STRING")
		}
		d.Types[pair[:at]], err = syntax.ParseType(pair[at+1:])
		if fault, ok := errors.AsType[*syntax.Error](err); ok {
			return errors.New(fault.Message)
		}
		return err
	})
}

func layoutFlags(set *flag.FlagSet, r *load.Reading) {
	choice(set, "format", &r.Format, map[string]load.Format{
		"csv": load.CSV, "tsv": load.TSV, "json": load.JSON, "jsonl": load.JSON, "ndjson": load.JSON, "parquet": load.Parquet,
	})
	choice(set, "escape", &r.Escape, map[string]load.Escape{"quotes": load.Quotes, "backslash": load.Backslash, "none": load.NoEscape})
	set.Func("encoding", "", func(name string) (err error) {
		if r.Encoding, err = htmlindex.Get(strings.Replace(strings.ToLower(name), "latin-", "latin", 1)); err != nil {
			return errors.New("it takes a name such as windows-1252, utf-16le, gbk or shift_jis")
		} else if canonical, _ := htmlindex.Name(r.Encoding); canonical == "utf-8" {
			r.Encoding = nil // Its decoder would hide bad bytes.
		}
		return nil
	})
	set.Func("delimiter", "", func(value string) error {
		if value == "tab" || value == `\t` {
			value = "\t"
		}
		if len(value) != 1 || value[0] > unicode.MaxASCII || strings.Contains("\"\\\r\n", value) {
			return errors.New("it takes tab, or one ASCII character such as ';'")
		}
		r.Delimiter = value[0]
		return nil
	})
	set.Func("skip", "", func(value string) error {
		n, err := strconv.Atoi(value)
		if r.Skip = &n; err != nil || n < 0 {
			return errors.New("it takes a number of lines")
		}
		return nil
	})
	list(set, "columns", &r.Columns)
	set.BoolVar(&r.NoHeader, "no-header", false, "")
	set.BoolVar(&r.IgnoreExtra, "ignore-extra-columns", false, "")
	set.BoolVar(&r.KeepBlankRows, "keep-blank-rows", false, "")
}

func valueFlags(set *flag.FlagSet, r *load.Reading) {
	repeatable(set, "null", &r.Nulls)
	choice(set, "date-order", &r.DateOrder, map[string]load.DateOrder{"dmy": load.DMY, "mdy": load.MDY, "ymd": load.YMD})
	choice(set, "decimal", &r.DecimalMark, map[string]byte{"point": '.', ".": '.', "comma": ',', ",": ','})
	zoneFlag(set, &r.Zone)
	set.BoolVar(&r.Trim, "trim", false, "")
	set.BoolVar(&r.Raw, "raw", false, "")
}

func zoneFlag(set *flag.FlagSet, zone **time.Location) {
	set.Func("time-zone", "", func(name string) error {
		var ok bool
		if *zone, ok = types.ParseZone(name); !ok {
			return errors.New("it takes a name such as Europe/Berlin, or an offset such as +08:00")
		}
		return nil
	})
}

// list adds a flag that takes names with commas between them, and may be repeated.
func list(set *flag.FlagSet, name string, names *[]string) {
	set.Func(name, "", func(value string) error {
		for item := range strings.SplitSeq(value, ",") {
			*names = append(*names, strings.TrimSpace(item))
		}
		return nil
	})
}

// choice adds a flag that takes one of some words, in either case.
func choice[T any](set *flag.FlagSet, name string, chosen *T, words map[string]T) {
	set.Func(name, "", func(word string) error {
		var ok bool
		if *chosen, ok = words[strings.ToLower(word)]; !ok {
			return fmt.Errorf("it takes one of %q", slices.Sorted(maps.Keys(words)))
		}
		return nil
	})
}
