package tabledef

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/doris"
	"github.com/tarnlake/tarn/internal/fileindex"
	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// IndexOption returns the option that lists the columns with a kind of index.
func IndexOption(kind string) string { return "file-index." + kind + ".columns" }

// indexKindOf is the reverse of [IndexOption].
func indexKindOf(key string) (kind string, ok bool) {
	rest, prefixed := strings.CutPrefix(key, "file-index.")
	kind, suffixed := strings.CutSuffix(rest, ".columns")
	return kind, prefixed && suffixed
}

// Indexable reports whether a column of a type can have a kind of index.
func Indexable(kind string, t types.Type) bool {
	columns, _ := fileindex.Configured([]types.Field{{Name: "c", Type: t}}, snapshot.Options{IndexOption(kind): "c"})
	return len(columns) > 0
}

func (d *Draft) checkIndexes() error {
	for _, key := range d.optionKeys() {
		if kind, ok := indexKindOf(key); ok {
			if err := d.checkIndex(key, kind); err != nil {
				return err
			}
		} else if _, column := patternOf(key); column != "" && strings.HasPrefix(key, "file-index.") {
			list := IndexOption(strings.Split(key, ".")[1])
			if !slices.ContainsFunc(d.Options.List(list), func(item string) bool { return item == column || strings.HasPrefix(item, column+"[") }) {
				return optionFault(key, "%s is for a column that '%s' does not list", theOption(key), list)
			}
		}
	}
	_, err := fileindex.Configured(d.Fields, d.Options)
	return err
}

func (d *Draft) checkIndex(key, kind string) error {
	if kinds := []string{"bloom-filter", "bitmap", "bsi", "range-bitmap"}; !slices.Contains(kinds, kind) {
		if !d.changed(key) {
			return nil
		}
		return optionFault(key, "the kind of index %.60q is unknown%s", kind, suggest.Hint(kind, kinds))
	}
	for item := range strings.SplitSeq(strings.TrimRight(d.Options[key], ","), ",") {
		name, _, isEntry := strings.Cut(strings.TrimSpace(item), "[")
		field, err := d.column(key, theOption(key), name)
		if err != nil {
			return err
		}
		t := field.Type
		if isEntry {
			if t.Kind != types.Map || !t.Fields[0].Type.IsString() || !strings.HasSuffix(strings.TrimSpace(item), "]") {
				return optionFault(key, "%s names %.200q, which is not an entry of a map with string keys", theOption(key), item)
			}
			t = t.Fields[1].Type
		}
		// Java takes a bit-sliced index on a decimal of any width. Tarn builds it only on narrow ones.
		if (t.IsVariant() || !Indexable(kind, t)) && (kind != "bsi" || t.Kind != types.Decimal) {
			return optionFault(key, "the %s column %q cannot have a %s index", t, name, kind)
		}
	}
	return nil
}

func (d *Draft) checkDorisOptions() error {
	if _, err := doris.Replicas(d.Options); err != nil {
		return optionFault(cmp.Or(d.ifSet(doris.ReplicasOption), doris.AllocationOption), "%v", err)
	}
	if d.Options[doris.GroupOption] != "" && d.Options.Int("bucket", -1) < 1 {
		return optionFault(doris.GroupOption, "a table in a colocation group needs DISTRIBUTED BY HASH with a fixed number of buckets")
	}
	if key := doris.SortKeyOption; d.changed(key) {
		if d.keyed() {
			return optionFault(key, "a table cannot have both a primary key and a DUPLICATE KEY")
		} else if err := d.checkKey(key, "the DUPLICATE KEY", d.Options.List(key)); err != nil {
			return err
		}
	}
	if !d.changed(doris.PartitionsOption) {
		return nil
	}
	partitioning, err := doris.PartitioningOf(d.Schema)
	if err != nil || partitioning == nil {
		return err
	}
	for _, position := range partitioning.Fields {
		// Otherwise the records of one key could lie in several partitions.
		if name := d.Fields[position].Name; d.keyed() && !slices.Contains(d.PrimaryKeys, name) {
			return columnFault(name, "the partition column %q must be part of the table's key", name)
		}
	}
	return nil
}

func (d *Draft) ifSet(key string) string {
	if d.has(key) {
		return key
	}
	return ""
}
