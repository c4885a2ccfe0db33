package plan

import (
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/syntax"
)

// binding is a value that a name can stand for.
type binding struct {
	name   string
	value  *expr.Expr
	hidden bool // From a star.
}

// namespace finds bindings without regard to case, unless some differ only by case.
type namespace struct {
	all           []*binding
	exact, folded map[string]match
}

// match is what a name finds. The zero match is nothing.
type match struct {
	*binding
	ambiguous bool
}

func (m match) with(b *binding) match {
	if m.binding == nil {
		return match{binding: b}
	}
	m.ambiguous = m.ambiguous || m.value != b.value && (b.value.Volatile() || m.value.Key() != b.value.Key())
	return m
}

func newNamespace(all []*binding) *namespace { return &namespace{all: all} }

// index waits for the first search, which most of the namespaces along a chain of joins never see.
func (n *namespace) index() {
	n.exact, n.folded = make(map[string]match, len(n.all)), make(map[string]match, len(n.all))
	for _, b := range n.all {
		folded := strings.ToLower(b.name)
		n.exact[b.name], n.folded[folded] = n.exact[b.name].with(b), n.folded[folded].with(b)
	}
}

func (n *namespace) find(name string) match {
	if n.exact == nil {
		n.index()
	}
	if m, ok := n.exact[name]; ok {
		return m
	}
	return n.folded[strings.ToLower(name)]
}

// one returns the only column of that name. where completes the messages.
func (n *namespace) one(name syntax.Name, where string) (*binding, error) {
	switch m := n.find(name.Text); {
	case m.binding == nil:
		return nil, name.Errorf("unknown column %q %s%s", name.Text, where, suggest.Hint(name.Text, n.names()))
	case m.ambiguous:
		return nil, name.Errorf("column %q is ambiguous %s", name.Text, where)
	default:
		return m.binding, nil
	}
}

func (n *namespace) names() []string {
	names := make([]string, len(n.all))
	for i, b := range n.all {
		names[i] = b.name
	}
	return names
}

// source is a table or query in a FROM.
type source struct {
	syntax.Position
	database string // Empty unless it is a stored table without an alias.
	name     string // Empty for a derived table without an alias.
	original string // The name that an alias hides.
	columns  *namespace
}

// scope is the columns that a FROM, or one side of a join, offers.
type scope struct {
	sources []*source
	columns *namespace // What a star or an unqualified name sees: a column in USING is there once.
}

// literalWords read as column names when they are misspelt.
var literalWords = []string{"DISTINCT", "NULL", "TRUE", "FALSE", "CURRENT_DATE", "CURRENT_TIMESTAMP"}

// column resolves a name that may have a table before it and fields after it, and returns the names of those fields.
// It returns nothing if the scope has no such column.
func (s *scope) column(c *syntax.Column, catalog string) (_ *binding, fields []string, err error) {
	parts := append(slices.Clip(c.Qualifier), c.Name)
	for split := min(len(c.Qualifier), 3); split > 0; split-- {
		from, err := s.source(c.Position, parts[:split], catalog)
		if err != nil {
			return nil, nil, err
		} else if from != nil && from.columns.find(parts[split]).binding != nil {
			column, err := from.columns.one(syntax.Name{Position: c.Position, Text: parts[split]}, "in "+from.name)
			return column, parts[split+1:], err
		}
	}
	switch m := s.columns.find(parts[0]); {
	case m.binding == nil, len(parts) > 1 && m.value.Type.IsScalar():
		return nil, nil, nil
	case m.ambiguous:
		return nil, nil, c.Errorf("column %q is ambiguous%s", parts[0], s.qualifiedChoices(parts[0]))
	default:
		return m.binding, parts[1:], nil
	}
}

// unknownColumn also suggests from aliases, which the caller has tried.
func (s *scope) unknownColumn(c *syntax.Column, aliases *namespace, catalog string) error {
	if len(c.Qualifier) > 0 {
		from, _ := s.source(c.Position, c.Qualifier, catalog)
		if from == nil {
			return s.unknownSource(c.Position, c.Qualifier)
		}
		_, err := from.columns.one(syntax.Name{Position: c.Position, Text: c.Name}, "in "+from.name)
		return err
	}
	candidates := slices.Concat(literalWords, s.columns.names())
	if aliases != nil {
		candidates = append(candidates, aliases.names()...)
	}
	if len(s.sources) == 0 {
		return c.Errorf("unknown column %q in a query without FROM%s", c.Name, suggest.Hint(c.Name, candidates))
	}
	return c.Errorf("unknown column %q%s", c.Name, suggest.Hint(c.Name, candidates))
}

func (s *scope) qualifiedChoices(name string) string {
	var choices []string
	for _, from := range s.sources {
		if m := from.columns.find(name); m.binding != nil && from.name != "" {
			choices = append(choices, from.name+"."+m.name)
		}
	}
	if choices = slices.Compact(choices); len(choices) < 2 {
		return ""
	}
	return "; write " + strings.Join(choices, " or ")
}

// source resolves a table, which may have its database and catalog before it. It returns nil if there is none.
func (s *scope) source(at syntax.Position, qualifier []string, catalog string) (*source, error) {
	if len(qualifier) == 3 && qualifier[0] == catalog {
		qualifier = qualifier[1:]
	}
	var found *source
	for _, from := range s.sources {
		if !slices.Equal(qualifier, []string{from.name}) && !slices.Equal(qualifier, []string{from.database, from.name}) {
			continue
		}
		if found != nil {
			return nil, at.Errorf("table %q is ambiguous; put its database before it", from.name)
		}
		found = from
	}
	return found, nil
}

func (s *scope) unknownSource(at syntax.Position, qualifier []string) error {
	written := strings.Join(qualifier, ".")
	var names []string
	for _, from := range s.sources {
		if from.original == qualifier[len(qualifier)-1] {
			return at.Errorf("table %q goes by its alias %q here", written, from.name)
		}
		names = append(names, from.name, from.database+"."+from.name)
	}
	return at.Errorf("unknown table %q in this clause%s", written, suggest.Hint(written, names))
}

// star returns the columns that * or t.* stands for.
func (s *scope) star(star *syntax.Star, catalog string) ([]*binding, error) {
	if len(s.sources) == 0 {
		return nil, star.Errorf("* needs a FROM")
	}
	columns := s.columns
	if len(star.Qualifier) > 0 {
		from, err := s.source(star.Position, star.Qualifier, catalog)
		if err != nil {
			return nil, err
		} else if from == nil {
			return nil, s.unknownSource(star.Position, star.Qualifier)
		}
		columns = from.columns
	}
	excepted := map[*binding]bool{}
	for _, name := range star.Except {
		column, err := columns.one(name, "in EXCEPT")
		if err != nil {
			return nil, err
		}
		excepted[column] = true
	}
	return slices.DeleteFunc(without(columns.all, excepted), func(b *binding) bool { return b.hidden }), nil
}

func without(bindings []*binding, unwanted map[*binding]bool) []*binding {
	return slices.DeleteFunc(slices.Clone(bindings), func(b *binding) bool { return unwanted[b] })
}
