package tabledef

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/lsm/engine"
	"github.com/tarnlake/tarn/snapshot/commit"
)

const (
	defaultFunctionOption = "fields.default-aggregate-function"
	sequenceGroupSuffix   = ".sequence-group"
)

// FunctionOption returns the option that holds a column's aggregate function.
func FunctionOption(column string) string { return "fields." + column + ".aggregate-function" }

// checkColumnOptions wants the columns that options name to exist.
func (d *Draft) checkColumnOptions() error {
	for _, key := range d.optionKeys() {
		parts := strings.Split(key, ".")
		if !strings.HasPrefix(key, "fields") || key == defaultFunctionOption {
			continue
		} else if len(parts) < 2 {
			return optionFault(key, "%s names no column", theOption(key))
		}
		for name := range strings.SplitSeq(parts[1], ",") {
			if field, err := d.column(key, theOption(key), name); err != nil {
				return err
			} else if len(parts) > 3 && field.Type.Kind == types.Row {
				return optionFault(key, "%s cannot reach into the row %q", theOption(key), name)
			}
		}
	}
	if err := d.checkRole("rowkind.field", "a string", types.Char, types.Varchar); err != nil {
		return err
	}
	if d.changed("record-level.expire-time") && !d.has("record-level.time-field") {
		return optionFault("record-level.expire-time", "the option 'record-level.expire-time' needs 'record-level.time-field'")
	}
	return d.checkRole("record-level.time-field", "an INT, BIGINT or TIMESTAMP", types.Int, types.BigInt, types.Timestamp, types.TimestampLTZ)
}

// checkRole checks an option that names one column.
func (d *Draft) checkRole(key, wanted string, kinds ...types.Kind) error {
	if !d.has(key) {
		return nil
	}
	field, err := d.column(key, theOption(key), d.Options[key])
	if err == nil && !slices.Contains(kinds, field.Type.Kind) {
		err = optionFault(key, "%s needs %s column, but %q is %s", theOption(key), wanted, field.Name, field.Type)
	}
	return err
}

func (d *Draft) checkSequence() error {
	const key = "sequence.field"
	if !d.has(key) {
		return nil
	}
	names := d.Options.List(key)
	for _, name := range names {
		if d.has(FunctionOption(name)) {
			return optionFault(key, "the sequence field %q cannot have an aggregate function", name)
		}
	}
	switch {
	case len(names) != strings.Count(d.Options[key], ",")+1:
		return optionFault(key, "%s has an empty name", theOption(key))
	case d.choice("merge-engine", "") == engine.FirstRow:
		return optionFault(key, "%s cannot be used under first-row", theOption(key))
	case d.keyed() && slices.ContainsFunc(d.PartitionKeys, func(name string) bool { return !slices.Contains(d.PrimaryKeys, name) }):
		return optionFault(key, "%s needs a primary key that includes the partition keys", theOption(key))
	}
	return d.checkKey(key, theOption(key), names)
}

func (d *Draft) checkEngine() error {
	name := d.choice("merge-engine", engine.Deduplicate)
	if name != engine.Deduplicate && !d.keyed() && d.changed("merge-engine") {
		d.Noticef("the option 'merge-engine' has no effect without a primary key")
	}
	if !d.keyed() || name != engine.PartialUpdate && name != engine.Aggregation {
		return nil
	}
	ordering, guarded := d.Options.List("sequence.field"), []string(nil)
	if name == engine.PartialUpdate {
		var err error
		if ordering, guarded, err = d.sequenceGroups(); err != nil {
			return err
		}
		if err := d.checkRemoval(ordering); err != nil {
			return err
		}
	}
	for _, field := range d.Fields {
		key := FunctionOption(field.Name)
		if !d.has(key) {
			key = defaultFunctionOption
		}
		function, known := d.Options[key], strings.Fields(commit.AggregateFunctions)
		switch {
		case !d.has(key):
		case !slices.Contains(known, function):
			return optionFault(key, "the aggregate function %.60q is unknown%s", function, suggest.Hint(function, known))
		case slices.Contains(d.PrimaryKeys, field.Name), slices.Contains(ordering, field.Name):
		case name == engine.PartialUpdate && function != "last_non_null_value" && !slices.Contains(guarded, field.Name):
			return optionFault(key, "under partial-update, the aggregated column %q needs a sequence group", field.Name)
		case !aggregates(function, field.Type):
			return &Fault{key, field.Name, "the aggregate function " + function + " cannot take the " + field.Type.String() + ` column "` + field.Name + `"`}
		}
	}
	return nil
}

func aggregates(function string, t types.Type) bool {
	switch function {
	case "collect":
		return t.Kind == types.Array
	case "nested_update", "nested_partial_update":
		return t.Kind == types.Array && t.Fields[0].Type.Kind == types.Row
	case "merge_map", "merge_map_with_keytime":
		return t.Kind == types.Map
	case "rbm64", "hll_sketch", "theta_sketch":
		return t.Kind == types.Varbinary
	case "listagg":
		return t.Equal(types.Of(types.Varchar))
	}
	return function == "primary-key" || engine.CheckFunction(function, t) == nil
}

// sequenceGroups returns the columns that order a group, and those that they guard.
func (d *Draft) sequenceGroups() (ordering, guarded []string, err error) {
	for _, key := range d.optionKeys() {
		if pattern, columns := patternOf(key); pattern == "fields.*"+sequenceGroupSuffix {
			order, members := strings.Split(columns, ","), strings.Split(d.Options[key], ",")
			for i, name := range slices.Concat(members, order) {
				_, err := d.column(key, theOption(key), name)
				switch {
				case err != nil:
					return nil, nil, err
				case slices.Contains(d.PrimaryKeys, name):
					return nil, nil, optionFault(key, "a sequence group cannot have the key column %q", name)
				case i < len(members) && (slices.Contains(guarded, name) || slices.Contains(ordering, name)):
					return nil, nil, optionFault(key, "the column %q is in two sequence groups", name)
				case i < len(members):
					guarded = append(guarded, name)
				case slices.Contains(guarded, name) && !slices.Contains(members, name):
					return nil, nil, optionFault(key, "the column %q is in two sequence groups", name)
				}
			}
			ordering = append(ordering, order...)
		}
	}
	return ordering, guarded, nil
}

// checkRemoval checks the two ways in which partial-update removes a row.
func (d *Draft) checkRemoval(ordering []string) error {
	const onDelete, onGroup = "partial-update.remove-record-on-delete", "partial-update.remove-record-on-sequence-group"
	ignores := strings.EqualFold(cmp.Or(d.Options["ignore-delete"], d.Options["partial-update.ignore-delete"]), "true")
	switch {
	case d.on(onDelete) && (ignores || len(ordering) > 0):
		return optionFault(onDelete, "%s cannot be used with 'ignore-delete' or a sequence group", theOption(onDelete))
	case !d.has(onGroup):
		return nil
	case ignores:
		return optionFault(onGroup, "%s cannot be used with 'ignore-delete'", theOption(onGroup))
	}
	for name := range strings.SplitSeq(d.Options[onGroup], ",") {
		if !slices.Contains(ordering, name) {
			return optionFault(onGroup, "%s names %.200q, which orders no sequence group", theOption(onGroup), name)
		}
	}
	return nil
}
