// Package function holds SQL's scalar functions, operators and casts: their type rules and their kernels.
package function

import "time"

// Env is what a statement's functions may depend on besides their arguments.
type Env struct {
	Zone         *time.Location // time_zone.
	Now          time.Time      // When the statement started.
	Database     string         // The current one, or "".
	User         string         // The session's; "" stands for root.
	ConnectionID int64
	MemoryLimit  int64 // The statement's budget in bytes, or 0 if it has none.
	StrictCast   bool  // enable_strict_cast: a failed cast is an error instead of NULL.
}
