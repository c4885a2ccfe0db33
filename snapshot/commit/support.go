package commit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// Purpose is what is about to be done to a table.
type Purpose uint8

// The purposes. Compacting also stands for expiry, and for any other change that leaves the rows alone.
const (
	Compacting Purpose = iota
	Writing
	Tagging
)

// optionRule refuses an option unless it is unset or has one of some values.
type optionRule struct {
	key, allowed, reason string
	only                 Purpose // If not Compacting, other purposes are free of the rule.
}

var optionRules = [...]optionRule{
	{key: "type", allowed: "table", reason: "only ordinary tables are supported"},
	{key: "metadata.iceberg.storage", allowed: "disabled", reason: "each commit would have to update Iceberg's metadata"},
	{key: "commit.callbacks", reason: "each commit would have to run Java code"},
	{key: "tag.callbacks", reason: "each tag would have to run Java code", only: Tagging},
	{key: "row-tracking.enabled", allowed: "false", reason: "Tarn does not assign row ids"},
	{key: "data-evolution.enabled", allowed: "false", reason: "Tarn does not write a row's columns to separate files"},
	{key: "sequence.snapshot-ordering", allowed: "false", reason: "Tarn does not take sequence numbers from snapshot ids"},
	{key: "pk-clustering-override", allowed: "false", reason: "Tarn sorts files by the primary key"},
	{key: "clustering.incremental", allowed: "false", reason: "its levels have another meaning"},
	{key: "chain-table.enabled", allowed: "false", reason: "its branches depend on each other"},
	{key: "metastore.partitioned-table", allowed: "false", reason: "the metastore would miss new and dropped partitions", only: Writing},
	{key: "metastore.tag-to-partition", reason: "the metastore would miss new and dropped tags", only: Tagging},
	{key: "data-file.external-paths", reason: "Tarn writes and deletes only inside the table's folder"},
	{key: "query-auth.enabled", allowed: "false", reason: "Tarn cannot apply its access rules"},
	{key: "manifest.format", allowed: "avro", reason: "Tarn writes only Avro manifests"},
	{key: "file.format", allowed: "parquet orc avro", reason: "the format is not supported"},
	{key: "merge-engine", allowed: "deduplicate partial-update aggregation first-row", reason: "the engine is unknown"},
	{key: "changelog-producer", allowed: "none input lookup full-compaction", reason: "the producer is unknown"},
	{key: "bucket-function.type", allowed: "default mod hive", reason: "the function is unknown", only: Writing},
}

// AggregateFunctions are Paimon's own. Any other name is a user's Java class.
const AggregateFunctions = "sum product max min last_value last_non_null_value first_value first_non_null_value " +
	"first_not_null_value listagg bool_and bool_or collect merge_map merge_map_with_keytime nested_update " +
	"nested_partial_update rbm32 rbm64 hll_sketch theta_sketch primary-key"

// CheckSchema refuses, by name, a table that Tarn cannot change without loss.
func CheckSchema(purpose Purpose, schema *snapshot.Schema) error {
	for _, key := range slices.Sorted(maps.Keys(schema.Options)) {
		rule, value := ruleOf(key), optionOf(schema, key)
		applies := rule.reason != "" && (rule.only == Compacting || rule.only == purpose)
		if applies && value != "" && !slices.Contains(strings.Fields(rule.allowed), value) {
			return fmt.Errorf("a table with '%s' = '%s' cannot be changed: %s", key, schema.Options[key], rule.reason)
		}
	}
	if bucket := schema.Options.Int("bucket", -1); bucket < -1 || bucket == 0 {
		return fmt.Errorf("a table with 'bucket' = '%d' cannot be changed: only fixed and dynamic buckets are supported, not postponed ones", bucket)
	}
	for _, field := range schema.Fields {
		if t, found := field.Type.Find(isUnwritable); found {
			return fmt.Errorf("a table with the %s column %q cannot be changed: Tarn does not write that type", t, field.Name)
		}
	}
	for _, name := range schema.PartitionKeys {
		if purpose == Writing && len(schema.PrimaryKeys) > 0 && !slices.Contains(schema.PrimaryKeys, name) {
			return fmt.Errorf("a table whose primary key omits the partition key %q cannot be written: "+
				"cross-partition updates need an index that only Java's writer has", name)
		}
	}
	return nil
}

func ruleOf(key string) optionRule {
	switch {
	case strings.HasPrefix(key, "pk-") && strings.HasSuffix(key, ".index.columns"):
		return optionRule{reason: "Tarn does not maintain that index"}
	case key == "fields.default-aggregate-function", strings.HasPrefix(key, "fields.") && strings.HasSuffix(key, ".aggregate-function"):
		return optionRule{allowed: AggregateFunctions, reason: "the function is unknown"}
	}
	for _, rule := range &optionRules {
		if rule.key == key {
			return rule
		}
	}
	return optionRule{}
}

func optionOf(schema *snapshot.Schema, key string) string {
	return strings.ToLower(strings.TrimSpace(schema.Options[key]))
}

// isUnwritable knows types such as BLOB, which Tarn does not read, and VARIANT, whose text has lost its values' types.
func isUnwritable(t types.Type) bool { return t.Kind == types.Opaque || t.IsVariant() }
