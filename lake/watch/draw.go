package watch

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/output"
)

const (
	barWidth = 28
	// Up to mostBuckets are all drawn. Of more, only worstBuckets are.
	mostBuckets, worstBuckets = 32, 12
	// mostMarks is how many runs of level 0 a bar tells apart.
	mostMarks = 8

	light, medium, solid = "░", "▒", "█"
)

// picture is the text of tarn inspect.
type picture struct {
	strings.Builder
	*Inspection
}

// Draw returns the picture that tarn inspect prints. Of many buckets it has only the worst, unless all are asked for.
func (in *Inspection) Draw(all bool) string {
	p := &picture{Inspection: in}
	p.drawFacts()
	if len(p.Levels) > 0 {
		p.drawLevels()
	}
	buckets := p.Buckets
	if len(buckets) > mostBuckets && !all {
		p.drawSpread()
		buckets = slices.SortedFunc(slices.Values(buckets), func(a, b Bucket) int { return cmp.Compare(a.Rank, b.Rank) })[:worstBuckets]
	}
	if len(buckets) > 0 {
		p.drawBuckets(buckets)
	}
	p.line("")
	if p.line("What to do"); len(p.Advice) == 0 {
		p.line("  Nothing.")
	}
	for _, advice := range p.Advice {
		if p.line("  %s", advice.Text); advice.Command != "" {
			p.line("    %s", advice.Command)
		}
	}
	return p.String()
}

func (p *picture) line(format string, args ...any) {
	p.WriteString(strings.TrimRight(output.Printable(fmt.Sprintf(format, args...)), " ") + "\n")
}

// grid aligns rows of cells, each column to the left (l) or right (r), after an empty line.
func (p *picture) grid(alignment string, rows [][]string) {
	widths := make([]int, len(alignment))
	for _, row := range rows {
		for i := range row {
			row[i] = output.Printable(row[i])
			widths[i] = max(widths[i], runewidth.StringWidth(row[i]))
		}
	}
	p.line("")
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			if alignment[i] == 'r' {
				line += "  " + runewidth.FillLeft(cell, widths[i])
			} else {
				line += "  " + runewidth.FillRight(cell, widths[i])
			}
		}
		p.WriteString(strings.TrimRight(line, " ") + "\n")
	}
}

func (p *picture) drawFacts() {
	traits := []string{string(p.Mode)}
	if p.MergeEngine != "" {
		traits = append(traits, p.MergeEngine)
	}
	if p.WriteOnly {
		traits = append(traits, "write-only")
	}
	p.line("%s.%s: %s", p.Database, p.Table, strings.Join(traits, ", "))
	if p.Latest == nil {
		p.grid("l", [][]string{{"Nothing has been committed."}})
		return
	}
	rows := [][]string{
		{"Latest commit", spellCommit(p.Latest)},
		{"Files", fmt.Sprintf("%s (%s) in %s", output.Grouped(p.Files), memory.FormatSize(p.Bytes), output.Counted(int64(len(p.Buckets)), "bucket"))},
		{"Small files", fmt.Sprintf("%s under %s", output.Grouped(p.SmallFiles), memory.FormatSize(p.SmallFileSize))},
		{"Records", output.Grouped(p.Records)},
		{"Deleted", fmt.Sprintf("%s (%.1f%%)", output.Grouped(p.Deleted), 100*p.DeletedShare)},
	}
	if p.InvisibleRecords > 0 {
		rows = append(rows, []string{"Invisible", output.Counted(p.InvisibleRecords, "record") + " at level 0"})
	}
	if p.OldestUncompacted != nil {
		rows = append(rows, []string{"Uncompacted", "since " + spellCommit(p.OldestUncompacted)})
	}
	if ro := p.ReadOptimized; ro != nil && ro.Since == nil {
		rows = append(rows, []string{"$ro", "current"})
	} else if ro != nil {
		rows = append(rows, []string{"$ro", fmt.Sprintf("stale since %s: lacks %s in %s",
			spellCommit(ro.Since), output.Counted(ro.Records, "record"), output.Counted(int64(ro.Buckets), "bucket"))})
	}
	p.grid("ll", rows)
}

func spellCommit(c *Commit) string {
	if c.OrEarlier {
		return fmt.Sprintf("snapshot %d or earlier, at least %s ago", c.Snapshot, spellAge(c.AgeSeconds))
	}
	return fmt.Sprintf("snapshot %d, %s ago", c.Snapshot, spellAge(c.AgeSeconds))
}

func spellAge(seconds float64) string {
	const day = 24 * time.Hour
	switch age := time.Duration(seconds) * time.Second; {
	case age < 2*time.Minute:
		return fmt.Sprintf("%d s", age/time.Second)
	case age < 2*time.Hour:
		return fmt.Sprintf("%d min", age/time.Minute)
	case age < 2*day:
		return fmt.Sprintf("%d h", age/time.Hour)
	default:
		return output.Counted(int64(age/day), "day")
	}
}

// bar draws a part of a whole, and never rounds something down to nothing.
func bar(shade string, part, whole int64, width int) string {
	if part <= 0 {
		return ""
	}
	return strings.Repeat(shade, max(int(float64(width)*float64(part)/float64(whole)+0.5), 1))
}

func (p *picture) shade(level int) string {
	switch {
	case level == 0:
		return light
	case level < p.TopLevel:
		return medium
	}
	return solid
}

func (p *picture) drawLevels() {
	largest := slices.MaxFunc(p.Levels, func(a, b Level) int { return cmp.Compare(a.Bytes, b.Bytes) }).Bytes
	rows := [][]string{{"Level", "Runs", "Files", "Size", "Records"}}
	for _, l := range p.Levels {
		rows = append(rows, []string{
			fmt.Sprint("L", l.Level), output.Grouped(int64(l.Runs)), output.Grouped(l.Files), memory.FormatSize(l.Bytes), output.Grouped(l.Records),
			bar(p.shade(l.Level), l.Bytes, largest, barWidth),
		})
	}
	p.grid("lrrrrl", rows)
}

// drawSpread counts buckets by their sorted runs or small files: exactly up to 8, and then by powers of two.
func (p *picture) drawSpread() {
	const exact = 8
	heading, counts := "Runs", map[int64]int64{}
	var ends []int64
	for _, b := range p.Buckets {
		end := int64(b.Runs)
		if p.Mode == Append {
			heading, end = "Small files", b.SmallFiles
		}
		if end > exact {
			end = 1 << bits.Len64(uint64(end-1))
		}
		if counts[end]++; counts[end] == 1 {
			ends = append(ends, end)
		}
	}
	slices.Sort(ends)
	rows := [][]string{{heading, "Buckets"}}
	for _, end := range ends {
		label := output.Grouped(end)
		if end > exact {
			label = output.Grouped(end/2+1) + "-" + label
		}
		rows = append(rows, []string{label, output.Grouped(counts[end]), bar(solid, counts[end], int64(len(p.Buckets)), barWidth)})
	}
	p.grid("rrl", rows)
}

func (p *picture) drawBuckets(buckets []Bucket) {
	largest := slices.MaxFunc(buckets, func(a, b Bucket) int { return cmp.Compare(a.Bytes, b.Bytes) }).Bytes
	rows := [][]string{{"Bucket", "Runs", "Files by level", "Size", "State", light + " L0  " + medium + " middle  " + solid + " top"}}
	alignment := "lrlrll"
	if p.Mode == Append {
		rows[0], alignment = []string{"Bucket", "Files", "Small", "Size", "State", light + " small  " + solid + " large"}, "lrrrll"
	}
	for _, b := range buckets {
		name, size := BucketName(b.Partition, b.Bucket), memory.FormatSize(b.Bytes)
		if p.Mode == Append {
			files := bar(light, b.SmallBytes, largest, barWidth) + bar(solid, b.Bytes-b.SmallBytes, largest, barWidth)
			rows = append(rows, []string{name, output.Grouped(b.Files), output.Grouped(b.SmallFiles), size, b.Urgency, files})
			continue
		}
		var levels []string
		for _, l := range b.Levels {
			levels = append(levels, fmt.Sprintf("L%d:%d", l.Level, l.Files))
		}
		rows = append(rows, []string{name, output.Grouped(int64(b.Runs)), strings.Join(levels, " "), size, b.Urgency, p.runsOf(b, largest)})
	}
	if p.grid(alignment, rows); len(buckets) < len(p.Buckets) {
		p.line("  These are the worst %d of %s; --all draws every one.", len(buckets), output.Counted(int64(len(p.Buckets)), "bucket"))
	}
}

// BucketName names a bucket as its folder does.
func BucketName(partition string, bucket int) string {
	return strings.TrimPrefix(fmt.Sprintf("%s/bucket-%d", partition, bucket), "/")
}

// runsOf draws a bucket's sorted runs, the newest first, with a gap between them.
func (p *picture) runsOf(b Bucket, largest int64) string {
	var runs []string
	for _, l := range b.Levels {
		marks := min(l.Runs, mostMarks)
		for range marks {
			runs = append(runs, bar(p.shade(l.Level), l.Bytes/int64(marks), largest, barWidth-mostMarks))
		}
		if marks < l.Runs {
			runs[len(runs)-1] += "…"
		}
	}
	return strings.Join(runs, " ")
}
