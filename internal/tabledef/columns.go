package tabledef

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/doris"
	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/internal/types"
)

// Path names a column, or a field within one. Below an array comes "element", and below a map "value".
type Path []string

func (p Path) String() string { return strings.Join(p, ".") }

// Find returns the position of the field with a name, in any letter case unless that is ambiguous.
func Find(fields []types.Field, name string) (int, error) {
	names := namesOf(fields)
	if position := slices.Index(names, name); position >= 0 {
		return position, nil
	}
	alike := func(other string) bool { return strings.EqualFold(name, other) }
	if position := slices.IndexFunc(names, alike); position >= 0 && !slices.ContainsFunc(names[position+1:], alike) {
		return position, nil
	}
	return -1, fmt.Errorf("the column %.200q does not exist%s", name, suggest.Hint(name, names))
}

// members returns the draft's own copy of the fields of the table, or of the row, that a path ends in.
func (d *Draft) members(path Path) (fields *[]types.Field, inRow bool, err error) {
	fields, inRow = &d.Fields, true
	for i, name := range path[:len(path)-1] {
		position, err := Find(*fields, name)
		if err != nil {
			return nil, false, err
		}
		t := &(*fields)[position].Type
		if len(t.Fields) == 0 || t.Kind == types.Multiset || !inRow && (*fields)[position].Name == "key" {
			return nil, false, fmt.Errorf("%q has no fields that can be changed", path[:i+1].String())
		}
		t.Fields = slices.Clone(t.Fields)
		fields, inRow = &t.Fields, t.Kind == types.Row
	}
	return fields, inRow, nil
}

// Field returns a field of the draft, whose comment and default may be set.
func (d *Draft) Field(path Path) (*types.Field, error) {
	fields, position, err := d.locate(path)
	if err != nil {
		return nil, err
	}
	return &(*fields)[position], nil
}

func (d *Draft) siblings(path Path) (*[]types.Field, error) {
	fields, inRow, err := d.members(path)
	if err == nil && !inRow {
		err = fmt.Errorf("%q is not a row; its fields lie below element or value", path[:len(path)-1].String())
	}
	return fields, err
}

func (d *Draft) locate(path Path) (fields *[]types.Field, position int, err error) {
	if fields, err = d.siblings(path); err == nil {
		position, err = Find(*fields, path[len(path)-1])
	}
	return fields, position, err
}

// checkFree refuses a name that SQL could not tell from that of a field other than the one at a position.
func checkFree(fields []types.Field, name string, position int) error {
	for i, field := range fields {
		if i != position && strings.EqualFold(field.Name, name) {
			return fmt.Errorf("the column %q already exists", field.Name)
		}
	}
	return nil
}

// AddColumn adds a column, in which the rows so far are NULL.
func (d *Draft) AddColumn(path Path, t types.Type) error {
	fields, err := d.siblings(path)
	if err != nil {
		return err
	}
	name, position := path[len(path)-1], len(*fields)
	switch err := checkFree(*fields, name, -1); {
	case err != nil:
		return err
	case t.NotNull:
		return fmt.Errorf("the new column %q cannot be NOT NULL, as older rows have no value for it", name)
	case position >= MaxFields:
		return fmt.Errorf("the table has more than the limit of %d columns", MaxFields)
	case len(path) == 1 && d.on("add-column-before-partition") && len(d.PartitionKeys) > 0:
		position = slices.Min(d.PartitionFields())
	}
	*fields = slices.Insert(*fields, position, d.numbered(types.Field{Name: name, Type: t}))
	return nil
}

// MoveColumn puts a column after another, or first if that is "".
func (d *Draft) MoveColumn(path Path, after string) error {
	fields, from, err := d.locate(path)
	if err != nil {
		return err
	}
	to := -1
	if after != "" {
		if to, err = Find(*fields, after); err != nil {
			return err
		}
	}
	if to == from {
		return fmt.Errorf("the column %q cannot come after itself", after)
	} else if to < from {
		to++
	}
	field := (*fields)[from]
	*fields = slices.Insert(slices.Delete(*fields, from, from+1), to, field)
	return nil
}

// role names what a column does to place rows, which fixes its type, or returns "".
func (d *Draft) role(column string) string {
	switch partitioning, _ := doris.PartitioningOf(d.Schema); {
	case slices.Contains(d.PartitionKeys, column), partitioning != nil && slices.Contains(partitioning.Fields, d.Position(column)):
		return "partition key"
	case slices.Contains(d.PrimaryKeys, column):
		return "primary key"
	case slices.Contains(d.Options.List("bucket-key"), column):
		return "bucket key"
	}
	for key := range d.Options {
		if strings.HasPrefix(key, "pk-") && strings.HasSuffix(key, ".index.columns") && slices.Contains(d.Options.List(key), column) {
			return "index " + key
		}
	}
	return ""
}

// DropColumn removes a column, with its own options and indexes. Its id is never used again.
func (d *Draft) DropColumn(path Path) error {
	fields, position, err := d.locate(path)
	if err != nil {
		return err
	}
	name := (*fields)[position].Name
	if len(*fields) == 1 {
		return fmt.Errorf("the column %q cannot be dropped: it is the last", name)
	}
	if len(path) == 1 {
		if role := d.role(name); role != "" {
			return fmt.Errorf("the column %q cannot be dropped: it is part of the %s", name, role)
		}
		d.forgetInOptions(name)
	}
	*fields = slices.Delete(*fields, position, position+1)
	return nil
}

// RenameColumn gives a column another name, in the keys and options too.
func (d *Draft) RenameColumn(path Path, to string) error {
	fields, position, err := d.locate(path)
	if err != nil {
		return err
	}
	field := &(*fields)[position]
	from := field.Name
	if err := checkFree(*fields, to, position); err != nil || from == to {
		return err
	}
	if len(path) > 1 {
		field.Name = to
		return nil
	}
	if slices.Contains(d.PartitionKeys, from) || strings.HasPrefix(d.role(from), "index") || field.Type.Name == "BLOB" {
		return fmt.Errorf("the column %q cannot be renamed: the table's folders or files have its name", from)
	}
	partitioning, _ := doris.PartitioningOf(d.Schema)
	field.Name = to
	if i := slices.Index(d.PrimaryKeys, from); i >= 0 {
		d.PrimaryKeys[i] = to
	}
	if d.renameInOptions(from, to); partitioning != nil {
		d.Options[doris.PartitionsOption] = partitioning.Option(d.Schema)
	}
	return nil
}

// SetNotNull changes whether a column may hold NULL.
func (d *Draft) SetNotNull(path Path, notNull bool) error {
	field, err := d.Field(path)
	switch {
	case err != nil || field.Type.NotNull == notNull:
		return err
	case len(path) == 1 && slices.Contains(d.PrimaryKeys, field.Name):
		return fmt.Errorf("the nullability of the column %q cannot be changed: it is part of the primary key", field.Name)
	case notNull && d.Before.Options.Bool("alter-column-null-to-not-null.disabled", true):
		return fmt.Errorf("the column %q cannot become NOT NULL unless 'alter-column-null-to-not-null.disabled' is 'false'", field.Name)
	case notNull && d.Latest != nil:
		d.Noticef("the rows so far were not checked for NULL in the column %q", field.Name)
	}
	field.Type.NotNull = notNull
	return nil
}
