package main

import (
	"flag"
	"os"

	"github.com/tarnlake/tarn/sql"
)

// commitFlags are the flags of every command that writes.
type commitFlags struct {
	soleWriter bool
	lock       string // Checked by options, because package flag would print the password in its error.
}

func (f *commitFlags) add(set *flag.FlagSet) {
	set.BoolVar(&f.soleWriter, "sole-writer", false, "")
	set.StringVar(&f.lock, "lock", os.Getenv("TARN_LOCK"), "")
}

func (f *commitFlags) options() (sql.CommitOptions, error) {
	options := sql.CommitOptions{SoleWriter: f.soleWriter}
	if f.lock == "" {
		return options, nil
	}
	lock, err := sql.OpenLock(f.lock)
	if err != nil {
		return options, usagef("--lock or TARN_LOCK: %w", err)
	}
	options.Lock = lock
	return options, nil
}
