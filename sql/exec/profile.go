package exec

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/plan"
)

// Measure is what one node of a plan did.
type Measure struct {
	Rows  int64         // The rows that it produced.
	Time  time.Duration // Its own time, summed over workers.
	Notes []string      // Such as what a runtime filter became.
}

// Profile collects the measures of a running statement.
type Profile struct {
	mu       sync.Mutex
	measures map[plan.Node]Measure
}

// NewProfile returns an empty profile.
func NewProfile() *Profile { return &Profile{measures: map[plan.Node]Measure{}} }

// Of returns the measure of a node.
func (p *Profile) Of(node plan.Node) Measure {
	p.mu.Lock()
	defer p.mu.Unlock()
	m := p.measures[node]
	m.Time = max(m.Time, 0)
	return m
}

func (p *Profile) add(node plan.Node, more Measure) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	m := p.measures[node]
	m.Rows, m.Time = m.Rows+more.Rows, m.Time+more.Time
	for _, note := range more.Notes {
		// The waves of a join note the same things again.
		label, _, _ := strings.Cut(note, ":")
		others := slices.DeleteFunc(slices.Clone(m.Notes), func(old string) bool { return strings.HasPrefix(old, label+":") })
		m.Notes = append(others, note)
		slices.Sort(m.Notes)
	}
	p.measures[node] = m
}

func (p *Profile) spent(node plan.Node, since time.Time) {
	p.add(node, Measure{Time: time.Since(since)})
}

func (p *Profile) note(node plan.Node, note string) { p.add(node, Measure{Notes: []string{note}}) }

// measured counts the rows that an operator pushes, and moves the time of each push from its node to the one above.
type measured struct {
	operator
	profile      *Profile
	node, parent plan.Node
}

func (m measured) run(ctx context.Context, d demand, out sink) error {
	return m.operator.run(ctx, d, func(ctx context.Context, worker int, batch *vector.Batch) error {
		rows, start := int64(batch.Len), time.Now()
		err := out(ctx, worker, batch)
		elapsed := time.Since(start)
		m.profile.add(m.node, Measure{Rows: rows, Time: -elapsed})
		m.profile.add(m.parent, Measure{Time: elapsed})
		return err
	})
}
