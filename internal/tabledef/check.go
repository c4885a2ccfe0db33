package tabledef

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// MaxFields bounds a table's columns, with the fields of rows.
const MaxFields = 10_000

// MaxOptions bounds a table's options.
const MaxOptions = 25_000

func (d *Draft) check() error {
	for _, rule := range []func() error{
		d.checkSize, d.checkColumns, d.checkKeys, d.checkChangedOptions, d.checkBuckets, d.checkColumnOptions, d.checkSequence,
		d.checkEngine, d.checkCombinations, d.checkBounds, d.checkScanMode, d.checkFormats, d.checkIndexes, d.checkDorisOptions,
	} {
		if err := rule(); err != nil {
			return err
		}
	}
	if _, err := d.Encode(); err != nil {
		return err
	}
	if err := commit.CheckSchema(commit.Writing, d.Schema); err != nil && (d.Before == nil || commit.CheckSchema(commit.Writing, d.Before) == nil) {
		d.Noticef("only other engines can write this table: %v", err)
	}
	return nil
}

func (d *Draft) checkSize() error {
	switch {
	case len(d.Fields) == 0:
		return errors.New("a table needs at least one column")
	case countFields(d.Fields) > MaxFields:
		return fmt.Errorf("the table has more than the limit of %d columns", MaxFields)
	case len(d.Options) > MaxOptions:
		return fmt.Errorf("the table has more than the limit of %d options", MaxOptions)
	case d.Comment != nil && !utf8.ValidString(*d.Comment):
		return errors.New("the table's comment is not UTF-8")
	}
	return nil
}

func countFields(fields []types.Field) int {
	n := len(fields)
	for _, field := range fields {
		n += countFields(field.Type.Fields)
	}
	return n
}

func (d *Draft) checkColumns() error {
	for _, field := range d.Fields {
		if strings.HasPrefix(field.Name, "_KEY_") ||
			slices.Contains([]string{"_SEQUENCE_NUMBER", "_VALUE_KIND", "_LEVEL", "_ROW_ID", "rowkind"}, field.Name) {
			return columnFault(field.Name, "the column name %q is kept for Paimon's own use", field.Name)
		}
	}
	return checkFields(d.Fields, "")
}

// checkFields checks the columns, or the members of a type within a column.
func checkFields(fields []types.Field, within string) error {
	seen := make(map[string]bool, len(fields))
	for _, field := range fields {
		column := within
		if within == "" {
			column = field.Name
		}
		switch {
		case strings.TrimSpace(field.Name) == "":
			return columnFault(column, "a column's name cannot be blank")
		case seen[field.Name]:
			return columnFault(column, "the column %q is defined twice", field.Name)
		case !utf8.ValidString(field.Name + " " + field.Comment), field.Default != nil && !utf8.ValidString(*field.Default):
			return columnFault(column, "the name, comment or default of the column %q is not UTF-8", field.Name)
		case field.Type.Kind == types.Null:
			return columnFault(column, "the column %q has no type; give it one with CAST", field.Name)
		}
		seen[field.Name] = true
		if err := checkFields(field.Type.Fields, column); err != nil {
			return err
		}
	}
	return nil
}

func (d *Draft) checkKeys() error {
	if err := d.checkKey("primary-key", "the primary key", d.PrimaryKeys); err != nil {
		return err
	}
	if err := d.checkKey("partition", "the partition key", d.PartitionKeys); err != nil {
		return err
	}
	if d.keyed() && len(d.TrimmedKey()) == 0 {
		return columnFault(d.PrimaryKeys[0], "the primary key needs a column that is not a partition key, or each partition would hold one row")
	}
	return nil
}

// checkKey wants distinct scalar columns.
func (d *Draft) checkKey(option, what string, names []string) error {
	for i, name := range names {
		field, err := d.column(option, what, name)
		switch {
		case err != nil:
			return err
		case slices.Contains(names[:i], name):
			return &Fault{option, name, fmt.Sprintf("%s names %q twice", what, name)}
		case !field.Type.IsScalar(), field.Type.IsVariant():
			return &Fault{option, name, fmt.Sprintf("%s cannot have the %s column %q", what, field.Type, name)}
		}
	}
	return nil
}

// column finds a column that an option names. Letter case matters, as it does to Java.
func (d *Draft) column(option, what, name string) (types.Field, error) {
	if position := d.Position(name); position >= 0 {
		return d.Fields[position], nil
	}
	return types.Field{}, optionFault(option, "%s names %.200q, which is not a column%s", what, name, suggest.Hint(name, namesOf(d.Fields)))
}

func namesOf(fields []types.Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}

func (d *Draft) keyed() bool { return len(d.PrimaryKeys) > 0 }

func (d *Draft) has(key string) bool {
	_, ok := d.Options[key]
	return ok
}

func (d *Draft) on(key string) bool { return d.Options.Bool(key, false) }

// choice returns an option in lower case.
func (d *Draft) choice(key, fallback string) string {
	if value, ok := d.Options[key]; ok {
		return strings.ToLower(value)
	}
	return fallback
}

// changed reports whether the draft sets an option anew.
func (d *Draft) changed(key string) bool {
	if d.Before == nil || !d.has(key) {
		return d.has(key)
	}
	before, had := d.Before.Options[key]
	return !had || before != d.Options[key]
}

func (d *Draft) optionKeys() []string { return slices.Sorted(maps.Keys(d.Options)) }

func theOption(key string) string { return "the option '" + key + "'" }
