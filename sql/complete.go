package sql

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/output"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/sql/aggregate"
	"github.com/tarnlake/tarn/sql/function"
	"github.com/tarnlake/tarn/sql/syntax"
)

// Terminated reports whether text ends with a semicolon outside quotes and comments, so that a shell can run it.
func Terminated(text string) bool { return syntax.Complete(text) }

// Complete returns the word at the end of before, and the sorted keywords and names that start with it. before and
// after are the statement's text around the cursor. What cannot be read from the warehouse is left out.
func (s *Session) Complete(ctx context.Context, before, after string) (word string, completions []string) {
	defer fault.Recover(new(error))
	head := strings.TrimRightFunc(before, isNamePart)
	if strings.Count(before, "`")%2 == 1 {
		head = before[:strings.LastIndex(before, "`")]
	}
	c := completer{word: before[len(head):]}
	databases, _ := s.catalog.Databases(ctx)
	stem, qualified := strings.CutSuffix(head, ".")
	stem = strings.TrimSuffix(stem, "`")
	qualifier := stem[len(strings.TrimRightFunc(stem, isNamePart)):]
	switch {
	case qualified && slices.Contains(databases, qualifier):
		c.addNames(s.tableNames(ctx, qualifier))
	case qualified:
		c.addNames(s.columnNames(ctx, before+after, databases))
	case c.word != "":
		c.addWords(slices.Concat(syntax.Keywords(), syntax.TypeWords(), function.Names(), aggregate.Names(), variableNames()))
		c.addNames(slices.Concat(databases, s.tableNames(ctx, s.database), s.columnNames(ctx, before+after, databases)))
	}
	slices.Sort(c.found)
	return c.word, slices.Compact(c.found)
}

func isNamePart(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r)
}

type completer struct {
	word  string
	found []string
}

// addWords follows the case of what was typed.
func (c *completer) addWords(words []string) {
	recase := strings.ToLower
	if c.word == strings.ToUpper(c.word) {
		recase = strings.ToUpper
	}
	for _, word := range words {
		if len(word) >= len(c.word) && strings.EqualFold(word[:len(c.word)], c.word) {
			c.found = append(c.found, c.word+recase(word[len(c.word):]))
		}
	}
}

// addNames offers a name that needs backticks only after one has been typed, and none that could steer a terminal.
func (c *completer) addNames(names []string) {
	for _, name := range names {
		if strings.HasPrefix(c.word, "`") || strings.TrimFunc(name, isNamePart) != "" {
			name = syntax.QuoteName(name)
		}
		if strings.HasPrefix(name, c.word) && output.Printable(name) == name {
			c.found = append(c.found, name)
		}
	}
}

func (s *Session) tableNames(ctx context.Context, database string) []string {
	if database == "" {
		return nil
	}
	names, _ := s.catalog.Tables(ctx, database)
	return names
}

// columnNames returns the columns of the tables that text mentions. It is unfinished SQL, so words are all there is.
func (s *Session) columnNames(ctx context.Context, text string, databases []string) []string {
	mentioned := map[string]bool{}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '$' || !isNamePart(r) }) {
		mentioned[word] = true
	}
	var names []string
	for _, database := range databases {
		if !mentioned[database] && database != s.database {
			continue
		}
		for _, name := range s.tableNames(ctx, database) {
			if !mentioned[name] {
				continue
			}
			if table, err := catalog.OpenTable(ctx, s.catalog, database, name, ""); err == nil {
				for _, field := range table.Schema().Fields {
					names = append(names, field.Name)
				}
			}
		}
	}
	return names
}
