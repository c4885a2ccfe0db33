// Command tarn runs SQL on Apache Paimon tables. docs/cli.md is its manual.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"
	"syscall"
	_ "time/tzdata" // The binary must know zones on a machine that has no files for them.

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/output"
	"github.com/tarnlake/tarn/internal/suggest"
)

const usage = `Tarn runs SQL on Apache Paimon tables, on local disk or S3.

Usage:
  tarn demo                                  Build a sample lake, and show what its queries read and skip
  tarn sql -w WAREHOUSE ['SQL']              Run SQL, or start a shell
  tarn serve -w WAREHOUSE                    Answer MySQL and Flight SQL clients, and serve a web page
  tarn load -w WAREHOUSE DB.TABLE FILE...    Load CSV, TSV, JSON Lines or Parquet
  tarn compact -w WAREHOUSE [DB.TABLE...]    Compact tables once or, with --watch, beside Flink
  tarn inspect -w WAREHOUSE DB.TABLE         Show a table's levels and small files, and what to do about them
  tarn version                               Print the version
  tarn help [COMMAND]                        Print this, or a command's flags
`

// subcommand is one of tarn's commands. It prints its usage if run returns [flag.ErrHelp].
type subcommand struct {
	name, usage string
	run         func(args []string) error
}

var subcommands = []subcommand{
	{"demo", demoUsage, runDemo},
	{"sql", sqlUsage, runSQL},
	{"serve", serveUsage, runServe},
	{"load", loadUsage, runLoad},
	{"compact", compactUsage, runCompact},
	{"inspect", inspectUsage, runInspect},
}

// usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	var ballast []byte
	if len(os.Args) < 2 || os.Args[1] != "compact" { // It runs long, and should hold little.
		ballast = prepareHeap()
	}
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
	return dispatch(args[0], args[1:])
}

func dispatch(name string, args []string) error {
	help := slices.Contains([]string{"help", "--help", "-help", "-h"}, name)
	var names []string
	for _, command := range subcommands {
		if help && len(args) > 0 && args[0] == command.name {
			return show(command.usage)
		} else if name == command.name {
			if err := command.run(args); !errors.Is(err, flag.ErrHelp) {
				return err
			}
			return show(command.usage)
		}
		names = append(names, command.name)
	}
	switch {
	case help:
		return show(usage)
	case name == "version" || name == "--version":
		return show(version() + "\n")
	default:
		return usagef("unknown command %q (the commands are %s, version and help)%s",
			name, strings.Join(names, ", "), suggest.Hint(name, append(names, "version", "help")))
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
