// Command tarn runs SQL on Apache Paimon tables. docs/cli.md is its manual.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"syscall"
	_ "time/tzdata" // The binary must know zones on a machine that has no files for them.

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/output"
	"github.com/tarnlake/tarn/internal/suggest"
)

const usage = `Tarn runs SQL on Apache Paimon tables, on local disk or S3.

Usage:
  tarn sql -w WAREHOUSE ['SQL']   Run SQL, or start a shell
  tarn version                    Print the version
  tarn help [sql]                 Print this, or the flags of tarn sql
`

// usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	ballast := prepareHeap()
	status := report(run(os.Args[1:]))
	runtime.KeepAlive(ballast)
	os.Exit(status)
}

// report prints err, and returns the exit status for it.
func report(err error) int {
	const signalled = 128
	if err == nil {
		return 0
	}
	if errors.Is(err, errPipeClosed) {
		return signalled + int(syscall.SIGPIPE)
	}
	tell("tarn: ", err.Error())
	if stop, ok := errors.AsType[interruption](err); ok {
		return signalled + int(stop.signal)
	}
	if errors.As(err, new(usageError)) {
		return 2
	}
	return 1
}

// tell prints one line on standard error. A message may hold names and values from anywhere.
func tell(label, message string) { fmt.Fprintln(os.Stderr, label+output.Printable(message)) }

func run(args []string) (err error) {
	defer fault.Recover(&err)
	stop, err := startProfile(os.Getenv("TARN_CPU_PROFILE"))
	if err != nil {
		return err
	}
	defer stop()
	if len(args) == 0 {
		fmt.Fprint(os.Stderr, usage)
		return usagef("no command was given")
	}
	switch command, rest := args[0], args[1:]; command {
	case "sql":
		return runSQL(rest)
	case "version", "--version":
		return show(version() + "\n")
	case "help", "--help", "-help", "-h":
		if len(rest) > 0 && rest[0] == "sql" {
			return show(sqlUsage)
		}
		return show(usage)
	default:
		return usagef("unknown command %q (the commands are sql, version and help)%s",
			command, suggest.Hint(command, []string{"sql", "version", "help"}))
	}
}

func show(text string) error {
	_, err := os.Stdout.WriteString(text)
	return err
}

func version() string {
	number := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		number = info.Main.Version
	}
	return fmt.Sprintf("tarn %s (%s, %s/%s)", number, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// startProfile writes a CPU profile to path, unless that is empty.
func startProfile(path string) (stop func(), err error) {
	if path == "" {
		return func() {}, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, fmt.Errorf("TARN_CPU_PROFILE: %w", err)
	}
	return func() {
		pprof.StopCPUProfile()
		_ = file.Close()
	}, pprof.StartCPUProfile(file)
}
