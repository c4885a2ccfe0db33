package watch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/lake/catalog"
)

// Selection picks tables. The zero value picks all.
type Selection struct {
	// Tables are picked by name. With Include, those that match a pattern are picked too.
	Tables []catalog.Name
	// Include and Exclude hold shell patterns for DATABASE.TABLE or, without a dot, for the table's own name.
	Include, Exclude []string
}

// Check refuses a malformed pattern.
func (s Selection) Check() error {
	for _, pattern := range slices.Concat(s.Include, s.Exclude) {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
			return fmt.Errorf("%q is not a pattern such as 'shop.*' or 'tmp_*'", pattern)
		}
	}
	return nil
}

func matches(patterns []string, name catalog.Name) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		text := name.Table
		if strings.Contains(pattern, ".") {
			text = name.Database + "." + text
		}
		matched, _ := path.Match(pattern, text) // Check has seen the pattern.
		return matched
	})
}

// find returns the named tables, whether they exist or not, and then what else may be a picked table.
// With an error about some database, it still returns the rest.
func (s Selection) find(ctx context.Context, c catalog.Catalog) (names []catalog.Name, err error) {
	databases, err := c.Databases(ctx)
	if err != nil {
		return nil, err
	}
	seen := map[catalog.Name]bool{}
	add := func(name catalog.Name) {
		if !seen[name] && !matches(s.Exclude, name) {
			names, seen[name] = append(names, name), true
		}
	}
	for _, name := range s.Tables {
		add(name)
	}
	if len(s.Tables) > 0 && len(s.Include) == 0 {
		return names, nil
	}
	for _, database := range databases {
		tables, listErr := catalog.Candidates(ctx, c, database)
		if err == nil && !errors.Is(listErr, fs.ErrNotExist) {
			err = listErr
		}
		for _, table := range tables {
			if name := (catalog.Name{Database: database, Table: table}); len(s.Include) == 0 || matches(s.Include, name) {
				add(name)
			}
		}
	}
	return names, err
}
