package explain

import (
	"time"

	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/sql/exec"
	"github.com/tarnlake/tarn/sql/plan"
)

// Operator is a node of a plan that has run.
type Operator struct {
	Number  int
	Title   string
	Details []string // As EXPLAIN gives them.
	Rows    int64
	Time    time.Duration // Its own, summed over workers.
	Table   string        // Of a scan.
	Scan    *scan.Report  // Nil for the others.
	Inputs  []*Operator
}

// Tree is [Lines] as data, for a plan that has run.
func Tree(query *plan.Query, files []*scan.Plan, profile *exec.Profile) *Operator {
	return newPrinter(query, files, nil).operator(query.Root, profile)
}

func (p *printer) operator(node plan.Node, profile *exec.Profile) *Operator {
	b, measure := p.describe(node), profile.Of(node)
	o := &Operator{Number: p.numbers[node], Title: b.title, Details: append(b.details, measure.Notes...), Rows: measure.Rows, Time: measure.Time}
	if n, isScan := node.(*plan.Scan); isScan {
		o.Table, o.Scan = tableName(n), new(p.files[n.Files].Report())
	}
	for _, input := range node.Inputs() {
		o.Inputs = append(o.Inputs, p.operator(*input, profile))
	}
	return o
}
