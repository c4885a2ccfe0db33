package sqltest

import (
	"fmt"
	"slices"
	"strings"
)

// report drops the parts of a query and its settings that a failure does not need, and fails the test.
func (w *world) report(err error, q *query, answer [][]value, settings []string) {
	// A race may not show every time.
	failure := func(q *query, answer [][]value, settings []string) (err error) {
		for tries := 0; tries < 3 && err == nil; tries++ {
			err = w.try(q, answer, settings)
		}
		return err
	}
	for shrunk := true; shrunk; {
		shrunk = slices.ContainsFunc(q.simpler(), func(simpler *query) bool {
			rows, ok := simpler.answer()
			if !ok {
				return false
			}
			problem := failure(simpler, rows, settings)
			if problem != nil {
				q, answer, err = simpler, rows, problem
			}
			return problem != nil
		})
	}
	for i := len(settings) - 1; i >= 0; i-- {
		if problem := failure(q, answer, without(settings, i)); problem != nil {
			settings, err = without(settings, i), problem
		}
	}
	var histories strings.Builder
	for side, s := range q.from {
		fmt.Fprintf(&histories, "%s %s:\n\t%s\n", s.name, alias(side), strings.Join(s.History, "\n\t"))
	}
	script := choose(settings != nil, "SET "+strings.Join(settings, ", ")+"; ", "") + q.String()
	w.t.Fatalf("%v\n%s\n%sTo get the tables, add -seed %d -seeds 1 -keep DIR", err, script, &histories, w.seed)
}

// simpler returns the queries that have one part fewer than q.
func (q *query) simpler() (queries []*query) {
	vary := func(change func(*query)) {
		c := *q
		c.from = slices.Clone(q.from)
		change(&c)
		if c.items() != nil && c.String() != q.String() {
			queries = append(queries, &c)
		}
	}
	vary(func(c *query) { c.limit, c.offset = -1, 0 })
	vary(func(c *query) { c.order = nil })
	vary(func(c *query) { c.having = nil })
	for i := range 6 {
		vary(func(c *query) { c.where = without(c.where, i) })
		if q.having == nil && !slices.ContainsFunc(q.order, func(o ordering) bool { return o.item >= i }) {
			vary(func(c *query) { c.terms, c.grouped = without(c.terms, i), c.grouped && c.calls == nil })
		}
		if q.having == nil && q.order == nil && (len(q.calls) > 1 || q.grouped) {
			vary(func(c *query) { c.calls = without(c.calls, i) })
		}
	}
	for side, s := range q.from {
		vary(func(c *query) { c.from[side].filter = nil })
		vary(func(c *query) { c.from[side].groups, c.from[side].top = nil, 0 })
		vary(func(c *query) { c.from[side].hint = "" })
		if s.keys != nil {
			vary(func(c *query) { c.from[side].also, c.from[side].otherwise = nil, nil })
		}
	}
	return queries
}

// without returns a copy that lacks item i, or nil if that leaves nothing.
func without[T any](items []T, i int) []T {
	if i >= len(items) {
		return items
	}
	return slices.Concat(items[:i], items[i+1:])
}
