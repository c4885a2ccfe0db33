package main

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/output"
)

// tour prints each scene as a table of its queries' answers and counters.
func (d demo) tour(ctx context.Context) error {
	for _, s := range demoScenes() {
		rows := [][]string{{s.heading[0], s.heading[1], "answer", "files", "rows", "bytes"}}
		for _, next := range s.steps {
			row, err := d.measure(ctx, next)
			if err != nil {
				return err
			}
			rows = append(rows, row)
		}
		if err := show(fmt.Sprintf("\n%s\n\n%s\n  %s\n", s.title, aligned(rows, len(s.heading)), s.moral)); err != nil {
			return err
		}
	}
	return nil
}

func (d demo) measure(ctx context.Context, s step) ([]string, error) {
	if s.label == "" {
		plan, _, err := d.ask(ctx, "EXPLAIN "+s.query)
		if err != nil {
			return nil, err
		}
		strategy := regexp.MustCompile(`JOIN\(\w+`).FindString(plan)
		s.label = strings.NewReplacer("join(", "", "_", " ").Replace(strings.ToLower(strategy))
	}
	answer, stats, err := d.ask(ctx, s.query)
	if n, notCount := strconv.ParseInt(answer, 10, 64); notCount == nil {
		answer = output.Grouped(n)
	}
	files := fmt.Sprintf("%d of %d", stats.FilesRead, stats.FilesTotal)
	return []string{s.label, s.detail, answer, files, output.Grouped(stats.RowsDecoded), memory.FormatSize(stats.BytesRead)}, err
}

// aligned pads ASCII cells, the first few columns to the left and the others to the right.
func aligned(rows [][]string, left int) string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], len(cell))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		for i, cell := range row {
			if i < left {
				fmt.Fprintf(&text, "  %-*s", widths[i], cell)
			} else {
				fmt.Fprintf(&text, "  %*s", widths[i], cell)
			}
		}
		text.WriteByte('\n')
	}
	return text.String()
}
