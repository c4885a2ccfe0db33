// Package explain describes an optimised plan as a tree of text, in Doris's terms.
package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/sql/exec"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// Lines describes a plan, and with a profile also what it did when it ran. The lines are not escaped.
func Lines(query *plan.Query, files []*scan.Plan, profile *exec.Profile) []string {
	p := newPrinter(query, files, profile)
	p.lines = []string{"RESULT: " + list(query.Output, func(c plan.Column) string { return c.Name }), "|"}
	p.tree(query.Root, "", "")
	return p.lines
}

func newPrinter(query *plan.Query, files []*scan.Plan, profile *exec.Profile) *printer {
	p := &printer{
		files: files, profile: profile,
		numbers: map[plan.Node]int{}, scans: map[int]*plan.Scan{},
		filters: map[int]plan.RuntimeFilter{}, sorts: map[int]*plan.Sort{},
		stored: map[int][]plan.ScanColumn{}, names: map[expr.ColumnID]string{},
	}
	p.index(query.Root)
	for _, column := range query.Output {
		p.noteName(column.Ref())
	}
	p.qualifyNames()
	return p
}

type printer struct {
	files   []*scan.Plan
	profile *exec.Profile

	numbers map[plan.Node]int
	scans   map[int]*plan.Scan         // By file list.
	filters map[int]plan.RuntimeFilter // By slot.
	sorts   map[int]*plan.Sort         // By slot.
	stored  map[int][]plan.ScanColumn  // By file list.
	names   map[expr.ColumnID]string   // One for each column, whatever its aliases in nested queries.

	lines []string
}

// index numbers the nodes from the bottom, and notes who publishes each slot.
func (p *printer) index(node plan.Node) {
	for _, input := range node.Inputs() {
		p.index(*input)
	}
	p.numbers[node] = len(p.numbers)
	for _, e := range plan.Expressions(node) {
		e.Replace(p.noteName)
	}
	switch n := node.(type) {
	case *plan.Scan:
		p.scans[n.Files], p.stored[n.Files] = n, slices.Clone(n.Read)
	case *plan.Fetch:
		p.stored[n.Files] = append(p.stored[n.Files], n.Read...)
	case *plan.Sort:
		p.sorts[n.Slot] = n
	case *plan.Join:
		for _, filter := range n.Filters {
			p.filters[filter.Slot] = filter
		}
	}
}

// noteName keeps the name that a column is first read by.
func (p *printer) noteName(e *expr.Expr) *expr.Expr {
	if e.Op == expr.ColumnOp && p.names[e.Column] == "" {
		p.names[e.Column] = e.Name
	}
	return nil
}

// qualifyNames calls stored columns by their own names, with the table if several scans read one of that name.
func (p *printer) qualifyNames() {
	uses := map[string]int{}
	for _, columns := range p.stored {
		for _, column := range columns {
			uses[column.Name]++
		}
	}
	for files, columns := range p.stored {
		for _, column := range columns {
			if p.names[column.ID] = column.Name; uses[column.Name] > 1 {
				p.names[column.ID] = p.scans[files].Alias + "." + column.Name
			}
		}
	}
}

// tree prints a node after lead, and all else after indent. The first input goes straight down; a build side,
// the other branches of a union and a shared result branch off.
func (p *printer) tree(node plan.Node, lead, indent string) {
	b, inputs := p.describe(node), node.Inputs()
	if p.profile != nil {
		measure := p.profile.Of(node)
		b.add("actual", fmt.Sprintf("rows=%d, time=%s", measure.Rows, measure.Time.Round(time.Microsecond)))
		b.details = append(b.details, measure.Notes...)
	}
	p.lines = append(p.lines, fmt.Sprintf("%s%d:%s", lead, p.numbers[node], b.title))
	margin := indent + "|  "
	if len(inputs) == 0 {
		margin = indent + "   "
	}
	for _, detail := range b.details {
		p.lines = append(p.lines, margin+detail)
	}
	if _, isShared := node.(*plan.Shared); isShared {
		slices.Reverse(inputs)
	}
	for i := len(inputs) - 1; i > 0; i-- {
		p.lines = append(p.lines, indent+"|")
		p.tree(*inputs[i], indent+"|----", indent+"|    ")
	}
	if len(inputs) > 0 {
		p.lines = append(p.lines, indent+"|")
		p.tree(*inputs[0], indent, indent)
	}
}

// block is the text of one node.
type block struct {
	title   string
	details []string
}

// add leaves out a detail without text.
func (b *block) add(label, text string) {
	if text != "" {
		b.details = append(b.details, label+": "+text)
	}
}

func texts[T any](items []T, text func(T) string) []string {
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = text(item)
	}
	return all
}

func list[T any](items []T, text func(T) string) string {
	return strings.Join(texts(items, text), ", ")
}

// expr returns nothing for nil.
func (p *printer) expr(e *expr.Expr) string {
	if e == nil {
		return ""
	}
	return e.Replace(func(part *expr.Expr) *expr.Expr {
		if name := p.names[part.Column]; part.Op == expr.ColumnOp && name != "" {
			return expr.Column(part.Column, name, part.Type)
		}
		return nil
	}).String()
}
