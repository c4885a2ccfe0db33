package tabledef

import (
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/doris"
)

// SetOption gives an option a value, if Java would let it change.
func (d *Draft) SetOption(key, value string) error {
	if current, ok := d.Options[key]; ok && current == value {
		return nil
	}
	if keys, isKey := map[string][]string{"primary-key": d.PrimaryKeys, "partition": d.PartitionKeys}[key]; isKey && d.Before != nil {
		if strings.ReplaceAll(value, " ", "") == strings.Join(keys, ",") {
			return nil
		}
		return optionFault(key, "a table's keys cannot be changed; use CREATE TABLE AS")
	}
	d.Options[key] = value
	if err := d.checkChange(key); err != nil {
		return err
	}
	if key == "bucket" && d.Latest != nil {
		d.Noticef("the rows are still in their old buckets; rewrite the table with INSERT OVERWRITE before any other write")
	}
	return nil
}

// ResetOption gives an option its default, if Java would let it change.
func (d *Draft) ResetOption(key string) error {
	if _, known := valueTypes()[key]; !d.has(key) && !known {
		d.Noticef("the option %.200q was not set%s", key, hintForOption(key))
	}
	delete(d.Options, key)
	return d.checkChange(key)
}

// checkChange checks the setting or resetting of an option, which is already in the draft.
func (d *Draft) checkChange(key string) error {
	if d.Before == nil {
		return nil
	}
	before, reason := d.Before.Options, ""
	switch {
	case key == "type" && strings.EqualFold(d.Options[key], "table") && before[key] == "":
		delete(d.Options, key)
	case key == "type", key == "primary-key.nullable":
		return optionFault(key, "%s cannot be changed", theOption(key))
	case d.Latest == nil:
	case slices.Contains(strings.Fields(immutableOptions), key):
		reason = "cannot be changed"
	case (key == "partition.legacy-name" || key == "partition.default-name") && len(d.PartitionKeys) > 0 && before[key] != d.Options[key]:
		reason = "names the partitions' folders, and cannot be changed"
	case key == "bucket" && (before.Int(key, -1) == -1 || !d.has(key) || d.Options.Int(key, 0) == -1):
		reason = "cannot be changed from or to -1"
	case key == "deletion-vectors.enabled" && before.Bool(key, false) != d.on(key) && !before.Bool("deletion-vectors.modifiable", false):
		reason = "needs a full compaction, and then 'deletion-vectors.modifiable' = 'true', to be changed"
	case (key == "ignore-delete" || key == "ignore-update-before") && before.Bool(key, false) && !d.on(key):
		reason = "cannot be turned off"
	case key == "clustering.columns" && before["pk-clustering-override"] != "", key == doris.PartitionsOption && before[key] == "":
		reason = "cannot be changed"
	}
	if reason != "" {
		return optionFault(key, "%s %s once the table has been written", theOption(key), reason)
	}
	return nil
}

// listsColumns reports whether an option's value is a list of columns.
func listsColumns(key string) bool {
	_, isIndex := indexKindOf(key)
	return isIndex || strings.HasSuffix(key, sequenceGroupSuffix) || slices.Contains([]string{
		"bucket-key", "sequence.field", "rowkind.field", "record-level.time-field", "clustering.columns", "sink.clustering.by-columns",
		"partial-update.remove-record-on-sequence-group", "changelog-producer.row-deduplicate-ignore-fields",
		doris.SortKeyOption, doris.DefaultNowOption,
	}, key)
}

func renamedIn(list, from, to string) string {
	items := strings.Split(list, ",")
	for i, item := range items {
		if name, entry, isEntry := strings.Cut(strings.TrimSpace(item), "["); name == from && isEntry {
			items[i] = to + "[" + entry
		} else if name == from {
			items[i] = to
		}
	}
	return strings.Join(items, ",")
}

// renameInOptions follows a column's new name in the options' names and values.
func (d *Draft) renameInOptions(from, to string) {
	for _, key := range d.optionKeys() {
		value := d.Options[key]
		if listsColumns(key) {
			value = renamedIn(value, from, to)
		}
		delete(d.Options, key)
		if pattern, columns := patternOf(key); columns != "" {
			key = strings.Replace(pattern, "*", renamedIn(columns, from, to), 1)
		}
		d.Options[key] = value
	}
}

// forgetInOptions removes a dropped column's own options and indexes. An option that needs the column stays, and fails
// the check.
func (d *Draft) forgetInOptions(column string) {
	for _, key := range d.optionKeys() {
		_, isIndex := indexKindOf(key)
		if _, columns := patternOf(key); columns == column && !strings.HasSuffix(key, sequenceGroupSuffix) {
			delete(d.Options, key)
		} else if isIndex || key == doris.DefaultNowOption || key == doris.SortKeyOption {
			d.Unlist(key, column)
		}
	}
}

// Unlist takes a column out of an option that lists columns.
func (d *Draft) Unlist(key, column string) {
	items := d.Options.List(key)
	kept := slices.DeleteFunc(slices.Clone(items), func(item string) bool { return item == column || strings.HasPrefix(item, column+"[") })
	if len(kept) == 0 {
		delete(d.Options, key)
	} else if len(kept) < len(items) {
		d.Options[key] = strings.Join(kept, ",")
	}
}

// Enlist adds a column to an option that lists columns.
func (d *Draft) Enlist(key, column string) error {
	if strings.Contains(column, ",") || strings.TrimSpace(column) != column {
		return columnFault(column, "the column %q cannot be listed in %s: its name has a comma, or a space at an end", column, theOption(key))
	}
	if items := d.Options.List(key); !slices.Contains(items, column) {
		d.Options[key] = strings.Join(append(items, column), ",")
	}
	return nil
}
