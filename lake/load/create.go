package load

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/lake/catalog"
	"github.com/tarnlake/tarn/snapshot"
)

// createAndWrite leaves neither table nor database behind if it fails.
func (l *loader) createAndWrite(ctx context.Context) (result Result, err error) {
	definition, err := l.define(ctx)
	if err != nil {
		return result, err
	}
	undo := context.WithoutCancel(ctx)
	if err := l.catalog.CreateDatabase(ctx, l.Table.Database); err == nil {
		defer func() {
			if result.Created == nil {
				_ = l.catalog.DropDatabase(undo, l.Table.Database, false) // Refused if another has come to use it.
			}
		}()
	} else if !errors.Is(err, catalog.ErrExists) {
		return result, err
	}
	notices, err := catalog.Create(ctx, l.catalog, l.Table, definition, l.Means.Commit)
	if errors.Is(err, catalog.ErrExists) {
		return l.joinRival(ctx)
	} else if err != nil {
		return result, err
	}
	if result.Result, err = l.write(ctx); err != nil {
		return result, errors.Join(err, l.catalog.AbandonTable(undo, l.Table))
	}
	result.Created, result.Notices = definition, append(notices, result.Notices...)
	return result, nil
}

// joinRival loads into the table that another writer has created meanwhile.
func (l *loader) joinRival(ctx context.Context) (result Result, err error) {
	schema, _, err := catalog.Definition(ctx, l.catalog, l.Table)
	if err == nil {
		err = l.Definition.agrees(l.Table, schema)
	}
	if err == nil {
		result.Result, err = l.write(ctx)
	}
	return result, err
}

// define surveys the files, and returns a table that holds their rows.
func (l *loader) define(ctx context.Context) (*snapshot.Schema, error) {
	given := newColumnIndex(nil)
	for name, t := range l.Definition.Types {
		given.add(types.Field{Name: name, Type: t})
	}
	all, err := l.survey(ctx, func(name string) (types.Type, bool) {
		t, _ := given.typeOf(name)
		return t, given.find(name) >= 0
	})
	if err != nil {
		return nil, err
	}
	columns, found := uniteColumns(all)
	if len(columns.fields) == 0 {
		return nil, fmt.Errorf("%s cannot be created from files without columns", l.Table)
	} else if len(columns.fields) > MaxColumns {
		return nil, fmt.Errorf("the column %q %w", columns.names[MaxColumns], errTooWide)
	}
	for i, name := range columns.names {
		if position := given.find(name); position >= 0 {
			columns.fields[i].Type = given.fields[position].Type
		} else if columns.fields[i].Type, err = l.commonType(found[i]); err != nil {
			return nil, err
		}
	}
	schema := &snapshot.Schema{Fields: columns.fields, Options: maps.Clone(l.Definition.Options)}
	if _, err := columns.resolve("--type", given.names); err != nil {
		return nil, err
	}
	if schema.PrimaryKeys, err = columns.resolve("--key", l.Definition.Key); err != nil {
		return nil, err
	}
	schema.PartitionKeys, err = columns.resolve("--partition", l.Definition.Partition)
	return schema, err
}

// uniteColumns returns the columns of all files, in the order of their first appearance.
func uniteColumns(files [][]finding) (columns *columnIndex, found [][]finding) {
	columns = newColumnIndex(nil)
	for _, file := range files {
		positions := make([]int, len(file))
		for i, column := range file {
			positions[i] = columns.find(column.name)
		}
		for i, column := range file {
			if positions[i] < 0 {
				positions[i], found = len(found), append(found, nil)
				columns.add(types.Field{Name: column.name})
			}
			found[positions[i]] = append(found[positions[i]], column)
		}
	}
	return columns, found
}

func (l *loader) commonType(found []finding) (types.Type, error) {
	var values shape
	var stated []types.Type
	for _, column := range found {
		if values.merge(column.shape); column.stated != nil && column.stated.Kind != types.Null {
			stated = append(stated, withTextForNull(*column.stated))
		}
	}
	if values.texts == 1 && values.typed() > 0 && slices.Contains(totalWords, strings.ToLower(strings.Trim(values.text.value, ": "))) {
		return types.Type{}, values.text.fault("looks like a row of totals; remove the row, or keep it with --type %s=STRING", found[0].name)
	}
	if values.text.line != 0 && values.typed() > values.texts && values.texts <= fewTexts {
		l.notify("%s made the column STRING, unlike its other values; see --null and --type", values.text)
	}
	if values.texts+values.typed() > 0 || stated == nil {
		stated = append(stated, values.judge())
	}
	common := stated[0]
	for _, t := range stated[1:] {
		if widens(common, t) {
			common = t
		} else if !widens(t, common) {
			return t, fmt.Errorf("the column %s is %s in one file and %s in another; choose with --type", found[0].name, common, t)
		}
	}
	return common, nil
}

// withTextForNull gives STRING to the members of a nested type in which a file has only NULLs.
func withTextForNull(t types.Type) types.Type {
	if t.Kind == types.Null {
		return types.Of(types.Varchar)
	}
	t.Fields = slices.Clone(t.Fields)
	for i := range t.Fields {
		t.Fields[i].Type = withTextForNull(t.Fields[i].Type)
	}
	return t
}

var totalWords = []string{"total", "totals", "grand total", "sum"}

// fewTexts is the most values of text that are taken for slips in a column of numbers or dates.
const fewTexts = 1000

// resolve returns the columns' own names for those that a flag gives.
func (x *columnIndex) resolve(flag string, names []string) (resolved []string, err error) {
	for _, name := range names {
		position := x.find(name)
		if position < 0 {
			return nil, fmt.Errorf("%s: there is no column %q%s", flag, name, suggest.Hint(name, x.names))
		}
		resolved = append(resolved, x.names[position])
	}
	return resolved, nil
}

// agrees lets the command that created a table be run again, and refuses one that asks for another table.
func (d Definition) agrees(name catalog.Name, schema *snapshot.Schema) error {
	columns := newColumnIndex(schema.Fields)
	differs := func(flag, has string) error {
		return fmt.Errorf("%s exists with %s, and %s only shapes a new table; leave it out, or use ALTER TABLE", name, has, flag)
	}
	for _, keys := range []struct {
		flag, what string
		given, has []string
	}{{"--key", "primary key", d.Key, schema.PrimaryKeys}, {"--partition", "partition key", d.Partition, schema.PartitionKeys}} {
		given, err := columns.resolve(keys.flag, keys.given)
		switch {
		case err != nil:
			return err
		case given != nil && len(keys.has) == 0:
			return differs(keys.flag, "no "+keys.what)
		case given != nil && !slices.Equal(given, keys.has):
			return differs(keys.flag, "the "+keys.what+" ("+strings.Join(keys.has, ", ")+")")
		}
	}
	for _, key := range slices.Sorted(maps.Keys(d.Options)) {
		if schema.Options[key] != d.Options[key] {
			return differs("a table option", fmt.Sprintf("%s=%q", key, schema.Options[key]))
		}
	}
	for _, column := range slices.Sorted(maps.Keys(d.Types)) {
		if _, err := columns.resolve("--type", []string{column}); err != nil {
			return err
		} else if t, _ := columns.typeOf(column); !t.Equal(d.Types[column]) {
			return differs("--type", column+" "+t.String())
		}
	}
	return nil
}
