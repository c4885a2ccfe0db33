package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/output"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/lake/load"
	"github.com/tarnlake/tarn/snapshot"
)

func runLoad(args []string) error {
	flags, request, err := parseLoadFlags(args)
	if err != nil {
		return err
	}
	ctx, stop := cancelOnSignals(context.Background(), func() {})
	defer stop()
	warehouse, means, err := flags.open(ctx)
	if err != nil {
		return err
	}
	request.Means, request.Progress = means, new(load.Progress)
	progress := startProgress(func() string { return loadStatus(request.Progress) })
	_, absent := os.Stat(flags.warehouse)
	result, err := load.Run(ctx, warehouse, request)
	if progress.stop(); err != nil {
		if absent != nil && !catalog.IsServer(warehouse) {
			_ = os.Remove(flags.warehouse) // Only if the load made it, and left it empty.
		}
		return cmp.Or(context.Cause(ctx), err)
	}
	for _, notice := range result.Notices {
		tell("note: ", notice)
	}
	if result.Created != nil {
		tell("", fmt.Sprintf("Created %s %s", request.Table, describeTable(result.Created)))
	}
	summary := fmt.Sprintf("Loaded %s into %s in %.1f s", output.Counted(result.Rows, "row"), request.Table, time.Since(progress.start).Seconds())
	if result.Snapshot != nil {
		summary += fmt.Sprintf(" (snapshot %d)", result.Snapshot.ID)
	}
	tell("", summary)
	return nil
}

func loadStatus(progress *load.Progress) string {
	stage, share, rows := progress.Read()
	if stage == load.Opening || stage == load.Committing {
		return stage.String()
	}
	return fmt.Sprintf("%s  %d%%  %s", stage, int(100*share), output.Counted(rows, "row"))
}

// parseTableName reads DB.TABLE. A part that has a dot goes in backticks.
func parseTableName(text string) (catalog.Name, error) {
	parts := regexp.MustCompile("^(?:([^.`]+)|`((?:[^`]|``)+)`)\\.(?:([^.`]+)|`((?:[^`]|``)+)`)$").FindStringSubmatch(text)
	if parts == nil {
		return catalog.Name{}, usagef("expected a table as DB.TABLE, found %q", text)
	}
	undouble := strings.NewReplacer("``", "`").Replace
	return catalog.Name{Database: undouble(parts[1] + parts[2]), Table: undouble(parts[3] + parts[4])}, nil
}

func describeTable(schema *snapshot.Schema) string {
	const mostShown = 50
	var parts []string
	for _, field := range schema.Fields[:min(len(schema.Fields), mostShown)] {
		parts = append(parts, field.Name+" "+field.Type.String())
	}
	if more := len(schema.Fields) - mostShown; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	if len(schema.PrimaryKeys) > 0 {
		parts = append(parts, "PRIMARY KEY ("+strings.Join(schema.PrimaryKeys, ", ")+")")
	}
	return "(" + strings.Join(parts, ", ") + ")"
}
