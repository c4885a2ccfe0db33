package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/output"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/sql"
)

const demoUsage = `Usage: tarn demo [-w WAREHOUSE]

Builds a sample lake with a table in each mode, and shows what some queries on it read and skip.

  -w, --warehouse PATH   Where to create the database demo, which must not exist (default: a new temporary folder)
`

func runDemo(args []string) (err error) {
	var location string // Not from TARN_WAREHOUSE, which is the user's real lake.
	set := flag.NewFlagSet("demo", flag.ContinueOnError)
	set.StringVar(&location, "warehouse", "", "")
	set.StringVar(&location, "w", "", "")
	if args, err = parseAnywhere(set, args); err != nil {
		return err
	} else if len(args) > 0 {
		return usagef("tarn demo takes no argument but -w WAREHOUSE, found %q", args[0])
	}
	ctx, stop := cancelOnSignals(context.Background(), func() {})
	defer stop()
	if location == "" {
		if location, err = os.MkdirTemp("", "tarn-demo-"); err != nil {
			return err
		}
		defer os.Remove(location) // Succeeds only if a failure has left it empty.
	}
	d, err := startDemo(ctx, location)
	if err != nil {
		return err
	}
	if err := d.build(ctx, location); err != nil {
		_, _, dropping := d.ask(context.WithoutCancel(ctx), "DROP DATABASE demo CASCADE")
		return errors.Join(cmp.Or(context.Cause(ctx), err), dropping)
	}
	if err := d.tour(ctx); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return show(fmt.Sprintf(demoEnding, shellWord(location), program()))
}

// demo is a session in the sample database.
type demo struct{ session *sql.Session }

func startDemo(ctx context.Context, location string) (demo, error) {
	warehouse, err := sql.OpenNew(ctx, location, nil)
	if err != nil {
		return demo{}, err
	}
	session, err := warehouse.NewSession(ctx, "")
	if err != nil {
		return demo{}, err
	}
	d := demo{session}
	if _, _, err = d.ask(ctx, "CREATE DATABASE demo"); errors.Is(err, catalog.ErrExists) {
		err = fmt.Errorf("%s already has a database named demo; choose another warehouse, or leave out -w", location)
	}
	return d, err
}

// ask runs a statement, and returns its rows as TSV without a header.
func (d demo) ask(ctx context.Context, statement string) (string, sql.Stats, error) {
	result, err := d.session.Query(ctx, statement)
	if err != nil {
		return "", sql.Stats{}, err
	}
	var text strings.Builder
	err = result.Write(ctx, &text, sql.WriteOptions{Format: sql.TSV})
	_, rows, _ := strings.Cut(text.String(), "\n")
	return strings.TrimSpace(rows), result.Stats(), err
}

func (d demo) build(ctx context.Context, location string) error {
	progress := startProgress(func() string { return "building the sample lake" })
	defer progress.stop()
	for _, statement := range demoScript() {
		if _, _, err := d.ask(ctx, statement); err != nil {
			return err
		}
	}
	progress.stop()
	return show(fmt.Sprintf("Built Paimon tables of %s orders in %.1f s, in %s\n"+
		"Below are the files that each query opened, and the rows and bytes that it read.\n",
		output.Grouped(demoOrders), time.Since(progress.start).Seconds(), output.Printable(location)))
}

// program returns how the user runs tarn.
func program() string {
	if strings.Contains(os.Args[0], "go-build") {
		return "go run ./cmd/tarn"
	}
	return shellWord(os.Args[0])
}

func shellWord(text string) string {
	if regexp.MustCompile(`^[\w./:@+-]+$`).MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(output.Printable(text), "'", `'\''`) + "'"
}
