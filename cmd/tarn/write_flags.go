package main

import (
	"context"
	"flag"
	"os"
	"runtime/debug"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/lake/write"
	"github.com/tarnlake/tarn/sql"
)

const maxThreads = 256

// writeFlags are the flags of a command that writes tables without a session.
type writeFlags struct {
	warehouse, memory string
	threads           int
	options           []string
	commit            commitFlags
}

func (f *writeFlags) add(set *flag.FlagSet) {
	f.addLocation(set)
	set.StringVar(&f.memory, "memory", "", "")
	set.IntVar(&f.threads, "threads", 0, "")
	f.commit.add(set)
}

// addLocation adds only the flags that reach the warehouse.
func (f *writeFlags) addLocation(set *flag.FlagSet) {
	set.StringVar(&f.warehouse, "warehouse", os.Getenv("TARN_WAREHOUSE"), "")
	set.StringVar(&f.warehouse, "w", f.warehouse, "")
	repeatable(set, "option", &f.options)
	addCatalogFlag(set, &f.options)
}

// repeatable collects a flag's values, to be checked later: package flag would print a secret in its error.
func repeatable(set *flag.FlagSet, name string, values *[]string) {
	set.Func(name, "", func(value string) error {
		*values = append(*values, value)
		return nil
	})
}

// check returns what the flags stand for.
func (f *writeFlags) check() (limit int64, options map[string]string, commit sql.CommitOptions, err error) {
	limit, ok := memory.DefaultLimit(), true
	if f.memory != "" {
		limit, ok = memory.ParseSize(f.memory)
	}
	options, err = parseOptions(f.options)
	switch {
	case err != nil:
	case f.warehouse == "":
		err = usagef("no warehouse was given: use -w, or set TARN_WAREHOUSE")
	case !ok || limit <= 0:
		err = usagef("--memory takes a size such as 2GiB, not %q", f.memory)
	case f.threads < 0 || f.threads > maxThreads:
		err = usagef("--threads takes a number from 1 to %d, or 0 for one per core", maxThreads)
	default:
		commit, err = f.commit.options()
	}
	return limit, options, commit, err
}

// open returns the warehouse's catalog and the means to write its tables. It holds the collector to --memory too.
func (f *writeFlags) open(ctx context.Context) (catalog.Catalog, write.Table, error) {
	limit, options, commit, err := f.check()
	if err != nil {
		return nil, write.Table{}, err
	}
	tables, err := catalog.Connect(ctx, f.warehouse, options)
	if err != nil {
		return nil, write.Table{}, err
	}
	const leastHeap = 128 << 20 // Below this the collector would hardly rest.
	debug.SetMemoryLimit(max(limit-limit/10, leastHeap))
	return catalog.Under(tables, commit), write.Table{Commit: commit, Threads: f.threads, Budget: memory.NewBudget(limit)}, nil
}
