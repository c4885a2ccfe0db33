// Package function holds SQL's scalar functions, operators and casts: their type rules and their kernels.
package function

import "time"

// Env is what a statement's functions may depend on besides their arguments.
type Env struct {
	Zone       *time.Location // time_zone.
	Now        time.Time      // When the statement started.
	Database   string         // The current one, or "".
	StrictCast bool           // enable_strict_cast: a failed cast is an error instead of NULL.
}
