package tabledef

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/snapshot"
)

// dorisOptions are kept, but for the most part have no effect.
const dorisOptions = `colocate_with replication_num replication_allocation min_load_replica_num storage_medium storage_format
	storage_cooldown_time storage_policy storage_page_size in_memory is_being_synced compression light_schema_change
	disable_auto_compaction enable_single_replica_compaction enable_mow_light_delete store_row_column row_store_columns
	row_store_page_size inverted_index_storage_format group_commit_interval_ms group_commit_data_bytes compaction_policy
	estimate_partition_size file_cache_ttl_seconds bloom_filter_columns bloom_filter_fpp
	enable_unique_key_merge_on_write enable_duplicate_without_keys_by_default function_column.sequence_col
	tarn.duplicate-key tarn.partitions tarn.default-now`

// valueType describes the values of an option.
type valueType struct {
	description string
	accepts     func(string) bool
	choices     []string
}

func oneOf(choices ...string) valueType {
	return valueType{
		description: "one of " + strings.Join(choices, ", "), choices: choices,
		accepts: func(text string) bool { return slices.Contains(choices, strings.ToLower(text)) },
	}
}

func matching(description, pattern string) valueType {
	return valueType{description: description, accepts: regexp.MustCompile(pattern).MatchString}
}

func integer(bits int) valueType {
	return valueType{description: "an integer of " + strconv.Itoa(bits) + " bits", accepts: func(text string) bool {
		_, err := strconv.ParseInt(text, 10, bits)
		return err == nil
	}}
}

func parsedBy[T any](description string, parse func(string) (T, bool)) valueType {
	return valueType{description: description, accepts: func(text string) bool {
		_, ok := parse(text)
		return ok
	}}
}

// valueTypes has the known options. In a name, * stands for columns.
var valueTypes = sync.OnceValue(func() map[string]valueType {
	known := map[string]valueType{}
	add := func(keys string, t valueType) {
		for key := range strings.FieldsSeq(keys) {
			known[key] = t
		}
	}
	add(textOptions+" "+dorisOptions+` fields.*.aggregate-function fields.*.sequence-group fields.*.nested-key fields.*.default-value
		fields.*.list-agg-delimiter file-index.bloom-filter.columns file-index.bitmap.columns file-index.bsi.columns
		file-index.range-bitmap.columns`, valueType{accepts: func(string) bool { return true }})
	add(booleanOptions+" fields.*.ignore-retract fields.*.distinct", oneOf("true", "false"))
	add(intOptions+" fields.*.count-limit file-index.bloom-filter.*.items file-index.bitmap.*.version", integer(32))
	add(longOptions, integer(64))
	add(floatOptions+" file-index.bloom-filter.*.fpp", matching("a number", `^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$`))
	add(durationOptions, parsedBy("a duration such as 10 min", snapshot.ParseDuration))
	add(sizeOptions+" file-index.bitmap.*.index-block-size file-index.range-bitmap.*.chunk-size",
		parsedBy("a size such as 128 mb", snapshot.ParseBytes))
	add(levelOptions, matching("a list such as 0:a,1:b", `^\s*\d+\s*:[^:,]+(,\s*\d+\s*:[^:,]+)*$`))
	add("metadata.stats-mode changelog-file.stats-mode fields.*.stats-mode",
		matching("none, counts, full or truncate(n)", `(?i)^(none|counts|full|truncate\(0*[1-9]\d{0,8}\))$`))
	add("file.format changelog-file.format manifest.format", oneOf(fileFormats()...))
	add("manifest.compression", oneOf(codecsOf("avro")...))
	add("partition.expiration-strategy", oneOf("values-time", "update-time", "custom"))
	add("tarn.length-unit", oneOf("bytes", "characters"))
	for line := range strings.Lines(strings.TrimSpace(choiceOptions)) {
		words := strings.Fields(line)
		known[words[0]] = oneOf(words[1:]...)
	}
	return known
})

// patternOf returns an option's name as valueTypes spells it, and the columns that it names.
func patternOf(key string) (pattern, columns string) {
	switch parts := strings.Split(key, "."); {
	case parts[0] == "fields" && len(parts) > 2:
		return "fields.*." + strings.Join(parts[2:], "."), parts[1]
	case parts[0] == "file-index" && len(parts) == 4:
		return "file-index." + parts[1] + ".*." + parts[3], parts[2]
	}
	return key, ""
}

// checkValue checks an option by itself. Java keeps one that it does not know, so a typo is only worth a notice.
func (d *Draft) checkValue(key string) error {
	pattern, columns := patternOf(key)
	value := d.Options[key]
	t, known := valueTypes()[pattern]
	if !known {
		if hint := hintForOption(pattern); hint != "" {
			d.Noticef("the option %.200q is unknown, and has no effect%s", key, strings.Replace(hint, "*", columns, 1))
		}
		return nil
	}
	if !t.accepts(value) {
		return optionFault(key, "the option '%s' must be %s, not %.60q%s", key, t.description, value, suggest.Hint(value, t.choices))
	}
	return nil
}

var knownOptions = sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(valueTypes())) })

func hintForOption(key string) string { return suggest.Hint(key, knownOptions()) }

func fileFormats() []string { return []string{"parquet", "orc", "avro"} }

// codecsOf returns the compressions that Java can write a format with, without further libraries.
func codecsOf(format string) []string {
	switch format {
	case "orc":
		return []string{"zstd", "snappy", "lz4", "zlib", "lzo", "none"}
	case "avro":
		return []string{"zstd", "zstandard", "snappy", "deflate", "bzip2", "null"}
	default:
		return []string{"zstd", "snappy", "lz4", "lz4_raw", "gzip", "none", "uncompressed"}
	}
}
