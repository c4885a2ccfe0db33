package jdbc

import "database/sql/driver"

// dialect is what differs between the databases.
type dialect struct {
	scheme, port string
	// prepare takes the parameters that it knows, and returns what sets up the driver when that is first needed.
	prepare func(*address) (func() (driver.Connector, error), error)
	// bind rewrites a statement's ? placeholders.
	bind func(statement string) string
	// classify returns the kind of a server's error, and its words without the driver's.
	classify func(error) (errorKind, string)
	// begin starts a transaction whose waits end after rowWait, and which the server ends after idleLimit of silence.
	begin string
	// expired is true of a lock's row only if it has outlived its time, whatever the zone of its owner.
	expired string
	// wideKey ends the definition of a table whose key has four names.
	wideKey string
}

type errorKind int

const (
	unreachable  errorKind = iota // The error is not the server's.
	refused                       // Any other error of the server's.
	duplicate                     // A committed row has the key.
	contended                     // An open transaction is in the way.
	missingTable                  // The catalog has no such table.
)
