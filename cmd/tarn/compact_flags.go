package main

import (
	"errors"
	"flag"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/tabledef"
	"github.com/tarnlake/tarn/lake/compact"
	"github.com/tarnlake/tarn/lake/watch"
)

const compactUsage = `Usage: tarn compact -w WAREHOUSE [FLAGS] [DB.TABLE...]

Compacts the named tables, or all of them, and does what 'write-only' leaves to the compactor: expiry and automatic tags.

  -w, --warehouse PATH          A folder, or an s3:// or oss:// URL (default: $TARN_WAREHOUSE)
      --catalog URL             A REST catalog, in which -w names the warehouse (default: $TARN_CATALOG)
      --include PATTERN         The tables that match, such as 'shop.*' or, in any database, 'orders_*'; repeatable
      --exclude PATTERN         Not the tables that match; repeatable
      --shard I/N               The I-th of N shares of the buckets; shard 0, also written N, does the expiry and tags
      --table-option KEY=VALUE  Override a table option, such as target-file-size=256mb, without storing it; repeatable
      --assume-write-only       Other engines' jobs set write-only in a hint, though the tables lack it
      --time-zone ZONE          Of the Java jobs, for partition expiry and tags (default: act where all zones agree)
      --remove-orphans          Also delete files that nothing refers to and that are over a day old
      --no-duties               Only compact: expire nothing, and make no tags
      --threads N               Workers for each compaction (default: one per core)
      --memory SIZE             The memory limit, such as 512MiB (default: half of the machine's)
      --option KEY=VALUE        A Paimon storage option, such as s3.endpoint=http://localhost:9000; repeatable
      --lock URL                Share the lock of Paimon's JDBC catalog, at a postgresql:// or mysql:// URL (default: $TARN_LOCK)
      --sole-writer             Promise that no other engine is writing the tables

One pass:
      --full                    Merge each bucket into one sorted run, and join all small files
      --dry-run                 List what would be rewritten and deleted, and change nothing
      --force                   Go ahead beside a running job that compacts too, though a conflict restarts it

      --watch                   Keep going until SIGTERM, and find new tables:
      --interval TIME           Between polls (default: 2s)
      --takeover-after TIME     How long to leave a table alone after another job compacted it (default: 10m)
      --http ADDRESS            Serve /metrics and /healthz, such as :9090 (on loopback) or 0.0.0.0:9090
      --log-format NAME         text or json
      --log-level NAME          info, warn or error

Examples:
  tarn compact -w lake shop.orders --full
  tarn compact -w lake --watch --exclude 'tmp_*' --http :9090
`

// compactFlags is the command line of tarn compact.
type compactFlags struct {
	writeFlags
	config         watch.Config
	watch, logJSON bool
	http           string
	logLevel       slog.Level
	notices        []string
}

func parseCompactFlags(args []string) (f compactFlags, err error) {
	set, c := flag.NewFlagSet("compact", flag.ContinueOnError), &f.config
	var overrides []string
	f.add(set)
	repeatable(set, "include", &c.Include)
	repeatable(set, "exclude", &c.Exclude)
	repeatable(set, "table-option", &overrides)
	for name, value := range map[string]*bool{
		"assume-write-only": &c.AssumeWriteOnly, "remove-orphans": &c.RemoveOrphans, "no-duties": &c.NoDuties,
		"full": &c.Full, "dry-run": &c.DryRun, "force": &c.Force, "watch": &f.watch,
	} {
		set.BoolVar(value, name, false, "")
	}
	shardFlag(set, &c.Shard)
	zoneFlag(set, &c.Zone)
	period(set, "interval", &c.Interval)
	period(set, "takeover-after", &c.Takeover)
	set.StringVar(&f.http, "http", "", "")
	choice(set, "log-format", &f.logJSON, map[string]bool{"text": false, "json": true})
	choice(set, "log-level", &f.logLevel, map[string]slog.Level{"info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError})
	if args, err = parseAnywhere(set, args); err != nil {
		return f, err
	}
	for _, arg := range args {
		name, err := parseTableName(arg)
		if err != nil {
			return f, err
		}
		c.Tables = append(c.Tables, name)
	}
	if c.Options, err = parseOptions(overrides); err != nil {
		return f, usagef("--table-option takes KEY=VALUE, such as target-file-size=256mb")
	}
	if f.notices, err = tabledef.CheckOverrides(c.Options); err != nil {
		return f, usagef("--table-option: %w", err)
	}
	if err := c.Check(); err != nil {
		return f, usageError{err}
	}
	return f, f.checkCombination(set)
}

func (f *compactFlags) checkCombination(set *flag.FlagSet) (err error) {
	set.Visit(func(given *flag.Flag) {
		switch name := given.Name; {
		case f.watch && slices.Contains([]string{"full", "dry-run", "force"}, name):
			err = usagef("--%s is for one pass, and cannot go with --watch", name)
		case !f.watch && slices.Contains([]string{"interval", "takeover-after", "http", "log-format", "log-level"}, name):
			err = usagef("--%s needs --watch", name)
		case name == "remove-orphans" && f.config.NoDuties:
			err = usagef("--remove-orphans cannot go with --no-duties")
		}
	})
	return err
}

// shardFlag takes N for 0, so that shards may be counted from either 0 or 1.
func shardFlag(set *flag.FlagSet, shard *compact.Shard) {
	set.Func("shard", "", func(value string) error {
		i, n, _ := strings.Cut(value, "/")
		index, errIndex := strconv.Atoi(i)
		count, errCount := strconv.Atoi(n)
		if errIndex != nil || errCount != nil || count < 1 || index < 0 || index > count {
			return errors.New("it takes I/N, such as 0/3, 1/3 and 2/3 for three processes")
		}
		*shard = compact.Shard{Index: index % count, Count: count}
		return nil
	})
}

func period(set *flag.FlagSet, name string, value *time.Duration) {
	set.Func(name, "", func(text string) (err error) {
		if *value, err = time.ParseDuration(text); err != nil || *value < time.Millisecond {
			return errors.New("it takes a time such as 500ms, 10s or 5m")
		}
		return nil
	})
}
