package scan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/snapshot"
)

// No version number announces the options that change what a table's files mean, so each is looked for.
var (
	refusedIfTrue = []string{
		"chain-table.enabled", "pk-clustering-override", "sequence.snapshot-ordering", "deletion-vectors.merge-on-read",
		"postpone.merge-on-read", "query-auth.enabled", "data-evolution.nested-field.enabled",
	}
	refusedIfSet = []string{
		"scan.fallback-snapshot-branch", "scan.fallback-delta-branch", "chain-table.chain-partition-keys",
		"scan.snapshot-id", "scan.tag-name", "scan.timestamp", "scan.timestamp-millis", "scan.watermark", "scan.version",
		"scan.file-creation-time-millis", "scan.creation-time-millis", "scan.bucket",
	}
	// The columns that these options list hold references to payloads that lie elsewhere.
	payloadOptions = []string{
		"blob-field", "blob-descriptor-field", "blob.stored-descriptor-fields", "blob-view-field", "video-frame-field", "vector-field",
	}
)

// checkOptions refuses a table that would be misread.
func checkOptions(options snapshot.Options) error {
	for _, key := range slices.Sorted(maps.Keys(options)) {
		if changesMeaning(options, key) {
			return fmt.Errorf("the option %s=%s is not supported", key, options[key])
		}
	}
	return nil
}

func changesMeaning(options snapshot.Options, key string) bool {
	oneOf := func(values ...string) bool { return slices.Contains(values, strings.ToLower(options[key])) }
	switch key {
	case "type":
		return !oneOf("table", "materialized-table")
	case "branch":
		return !oneOf("main")
	case "scan.mode":
		return !oneOf("default", "latest", "latest-full", "full")
	}
	return slices.Contains(refusedIfTrue, key) && options.Bool(key, false) ||
		slices.Contains(refusedIfSet, key) || strings.HasPrefix(key, "incremental-between") || key == "incremental-to-auto-tag"
}

// checkFields refuses columns that would be misread.
func (t *Table) checkFields(fields []int) error {
	schema := t.Schema()
	for _, position := range fields {
		if position < 0 {
			continue
		}
		field := &schema.Fields[position]
		if !field.Type.IsScalar() {
			return t.blame(fmt.Errorf("the column %q is of type %s, which is not supported; the other columns can be read", field.Name, field.Type))
		}
		for _, option := range payloadOptions {
			if slices.Contains(schema.Options.List(option), field.Name) {
				return t.blame(fmt.Errorf("the column %q is a %s, which is not supported", field.Name, option))
			}
		}
	}
	return nil
}

func (t *Table) blame(err error) error { return fmt.Errorf("table %s: %w", t.name, err) }
