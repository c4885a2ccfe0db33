package tabledef

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/internal/types"
)

// checkChangedOptions leaves alone what another engine has set, so that it never stands in the way of a change.
func (d *Draft) checkChangedOptions() error {
	for _, key := range d.optionKeys() {
		if !d.changed(key) {
			continue
		}
		if !utf8.ValidString(key + " " + d.Options[key]) {
			return optionFault(key, "the option %q is not UTF-8", key)
		}
		if err := d.checkValue(key); err != nil {
			return err
		}
		if reason := d.refusal(key); reason != "" {
			return optionFault(key, "the option '%s' cannot be %.60q: %s", key, d.Options[key], reason)
		}
	}
	return nil
}

// refusal says why an option cannot have its value, or returns "".
func (d *Draft) refusal(key string) string {
	value := d.Options[key]
	among := func(keys string) bool { return slices.Contains(strings.Fields(keys), key) }
	switch {
	case strings.EqualFold(key, "path"):
		return "the catalog decides where a table lies"
	case key == "branch" && value != "main", among("scan.fallback-branch scan.primary-branch") && strings.TrimSpace(value) != "":
		return "Tarn does not define tables over branches"
	case key == "type" && !strings.EqualFold(value, "table"):
		return "only ordinary tables are supported"
	case key == "auto-create" && d.on(key):
		return "a catalog's tables are not created on first use"
	case among("data-file.prefix changelog-file.prefix partition.default-name") && strings.ContainsAny(value, "/\\\x00"),
		key == "data-file.path-directory" && leavesFolder(value):
		return "files must stay inside the table's folder"
	case among("chain-table.enabled pk-clustering-override data-evolution.nested-field.enabled") && d.on(key),
		among("blob-field blob-descriptor-field blob.stored-descriptor-fields blob-view-field video-frame-field vector-field vector.file.format"),
		strings.HasPrefix(key, "pk-") && strings.HasSuffix(key, ".index.columns"), strings.HasSuffix(key, ".map.storage-layout"):
		return "Tarn does not define tables with that feature"
	}
	return ""
}

func leavesFolder(path string) bool {
	return strings.ContainsAny(path, ":\\\x00") || slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool {
		return name == "" || name == "." || name == ".."
	})
}

func (d *Draft) checkBuckets() error {
	const key = "bucket-key"
	buckets := d.Options.Int("bucket", -1)
	var names []string
	if strings.TrimSpace(d.Options[key]) != "" {
		// Java does not trim these names.
		if d.changed(key) && strings.Contains(d.Options[key], " ") && d.checkKey(key, "", strings.Split(d.Options[key], ",")) != nil {
			d.Options[key] = strings.Join(d.Options.List(key), ",")
		}
		names = strings.Split(strings.TrimRight(d.Options[key], ","), ",")
	}
	switch {
	case buckets == -1 && d.has(key):
		return optionFault(key, "the option 'bucket-key' needs a fixed number of buckets; set 'bucket' too")
	case buckets < 1 && buckets != -1 && (buckets != -2 || !d.keyed()):
		return optionFault("bucket", "the option 'bucket' must be at least 1, or -1 for no fixed number, not %d", buckets)
	case buckets > 0 && !d.keyed() && len(names) == 0:
		return optionFault("bucket", "a table with buckets and no primary key needs the option 'bucket-key'")
	}
	for _, name := range names {
		if slices.Contains(d.PartitionKeys, name) {
			return optionFault(key, "the bucket key cannot have the partition key %q", name)
		} else if d.keyed() && d.Position(name) >= 0 && !slices.Contains(d.PrimaryKeys, name) {
			return optionFault(key, "the bucket key has %q, which is not part of the table's key", name)
		}
	}
	return d.checkKey(key, "the bucket key", names)
}

// checkCombinations refuses options that need, or cannot have, others.
func (d *Draft) checkCombinations() error {
	const needsKey, needsNoKey = "needs a primary key", "cannot be used with a primary key"
	producer, engine := d.choice("changelog-producer", "none"), d.choice("merge-engine", "deduplicate")
	fixed, vectors := d.Options.Int("bucket", -1) != -1, d.on("deletion-vectors.enabled")
	for _, rule := range []struct {
		key    string
		broken bool
		reason string
	}{
		{"changelog-producer", producer != "none" && !d.keyed(), needsKey},
		{"changelog-producer", engine == "first-row" && producer != "none" && producer != "lookup", "must be none or lookup under first-row"},
		{"changelog-producer", vectors && producer == "full-compaction", "cannot be full-compaction with deletion vectors"},
		{"full-compaction.delta-commits", producer == "lookup", "cannot be used with the lookup changelog producer"},
		{"full-compaction.delta-commits", !d.keyed() && !fixed, "needs a primary key or fixed buckets"},
		{"deletion-vectors.enabled", engine == "first-row", "cannot be used under first-row, which deletes nothing"},
		{"primary-key.nullable", !d.keyed(), needsKey},
		{"table-read.sequence-number.enabled", !d.keyed(), needsKey},
		{"streaming-read-overwrite", !d.keyed(), needsKey},
		{"streaming-read-overwrite", producer == "lookup" || producer == "full-compaction", "would repeat the changes of the changelog producer"},
		{"sequence.snapshot-ordering", !d.keyed(), needsKey},
		{"sequence.snapshot-ordering", d.has("sequence.field") || !d.on("write-only"), "needs 'write-only', and no 'sequence.field'"},
		{"row-tracking.enabled", d.keyed() || fixed, "cannot be used with a primary key or buckets"},
		{"data-evolution.enabled", !d.on("row-tracking.enabled") || d.on("clustering.incremental"), "needs 'row-tracking.enabled', and no 'clustering.incremental'"},
		{"clustering.incremental", d.keyed(), needsNoKey},
		{"clustering.incremental", fixed && (vectors || d.Options.Bool("bucket-append-ordered", true)), "with buckets needs 'bucket-append-ordered' = 'false', and no deletion vectors"},
		{"manifest-sort.enabled", len(d.PartitionKeys) == 0 && !d.on("data-evolution.enabled"), "needs a partition key"},
		{"manifest-sort.partition-field", d.on("manifest-sort.enabled") && !slices.Contains(d.PartitionKeys, d.Options["manifest-sort.partition-field"]), "must name a partition key"},
		{"bucket-function.type", fixed && d.choice("bucket-function.type", "") == "mod" && !d.bucketedByOneInteger(), "can be mod only for one INT or BIGINT column"},
	} {
		if rule.broken && d.choice(rule.key, "false") != "false" {
			return optionFault(rule.key, "%s %s", theOption(rule.key), rule.reason)
		}
	}
	return nil
}

func (d *Draft) bucketedByOneInteger() bool {
	key := d.Types(d.BucketKey())
	return len(key) == 1 && (key[0].Kind == types.Int || key[0].Kind == types.BigInt)
}

func (d *Draft) checkBounds() error {
	for key := range strings.FieldsSeq(`snapshot.num-retained.min changelog.num-retained.min target-file-row-num
		variant.shredding.maxInferBufferRow dynamic-bucket.target-row-num num-sorted-run.compaction-trigger full-compaction.delta-commits`) {
		if d.changed(key) && d.Options.Int(key, 1) < 1 {
			return optionFault(key, "%s must be at least 1", theOption(key))
		}
	}
	if d.changed("num-levels") && d.keyed() && d.Options.Int("num-levels", 2) < 2 {
		return optionFault("num-levels", "the option 'num-levels' must be at least 2")
	}
	least, most := 10, math.MaxInt32
	for _, kind := range []string{"snapshot", "changelog"} {
		minKey, maxKey := kind+".num-retained.min", kind+".num-retained.max"
		if least, most = d.Options.Int(minKey, least), d.Options.Int(maxKey, most); least > most {
			return optionFault(maxKey, "%s, which is %d, cannot be above '%s', which is %d", theOption(minKey), least, maxKey, most)
		}
	}
	return nil
}

// checkScanMode wants at most one starting point, of the kind that scan.mode reads.
func (d *Draft) checkScanMode() error {
	starts := map[string]string{
		"from-timestamp":          "scan.timestamp-millis scan.timestamp",
		"from-snapshot":           "scan.snapshot-id scan.tag-name scan.watermark",
		"from-snapshot-full":      "scan.snapshot-id",
		"from-file-creation-time": "scan.file-creation-time-millis",
		"from-creation-timestamp": "scan.creation-time-millis",
		"incremental":             "incremental-between incremental-between-timestamp incremental-to-auto-tag",
	}
	mode := d.choice("scan.mode", d.choice("log.scan", "default"))
	given := slices.DeleteFunc(d.optionKeys(), func(key string) bool {
		for _, keys := range starts {
			if slices.Contains(strings.Fields(keys), key) {
				return false
			}
		}
		return true
	})
	switch needed := strings.Fields(starts[mode]); {
	case len(given) > 1:
		return optionFault(given[1], "the options '%s' and '%s' cannot both be set", given[0], given[1])
	case len(given) == 0 && len(needed) > 0:
		return optionFault("scan.mode", "the scan mode %s needs the option '%s'", mode, strings.Join(needed, "' or '"))
	case len(given) == 1 && !slices.Contains(needed, given[0]) && (mode != "default" || given[0] == "incremental-to-auto-tag"):
		return optionFault(given[0], "%s cannot be used with the scan mode %s", theOption(given[0]), mode)
	case d.has("scan.version") && len(given) == 0 && (mode == "default" || mode == "latest-delta"):
		return optionFault("scan.version", "the option 'scan.version' belongs to a query, not to a table")
	}
	return nil
}

func (d *Draft) checkFormats() error {
	const perLevel, compression = "file.format.per.level", "file.compression"
	format := d.choice("file.format", "parquet")
	if codec := d.choice(compression, "zstd"); (d.changed(compression) || d.changed("file.format")) && !slices.Contains(codecsOf(format), codec) {
		return optionFault(compression, "%s must be one of %s for %s files, not %.60q%s",
			theOption(compression), strings.Join(codecsOf(format), ", "), format, codec, suggest.Hint(codec, codecsOf(format)))
	}
	formats := []string{format}
	for _, item := range d.Options.List(perLevel) {
		_, name, _ := strings.Cut(strings.ToLower(item), ":")
		if formats = append(formats, strings.TrimSpace(name)); d.changed(perLevel) && !slices.Contains(fileFormats(), strings.TrimSpace(name)) {
			return optionFault(perLevel, "%s names the unknown format %.60q", theOption(perLevel), name)
		}
	}
	for _, field := range d.Fields {
		for _, format := range formats {
			if t := unstorable(format, field.Type); t != "" {
				return &Fault{"file.format", field.Name, "the format " + format + " cannot store the type " + t + " of the column \"" + field.Name + `"`}
			}
		}
	}
	return nil
}

// unstorable returns a type within t that a format has no place for, or "".
func unstorable(format string, t types.Type) (found string) {
	if format == "avro" && t.IsTimestamp() && t.Precision > 6 || format != "parquet" && t.Name == "VARIANT" {
		return t.String()
	}
	for _, member := range t.Fields {
		found = cmp.Or(found, unstorable(format, member.Type))
	}
	return found
}
