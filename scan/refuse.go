package scan

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/snapshot"
)

// No version number announces the options that change what a table's files mean, so each is looked for.
var (
	refusedIfTrue = map[string]string{
		"chain-table.enabled": "chain tables cannot be read",
		"query-auth.enabled":  "reading the files would bypass the catalog's permissions",
	}
	refusedIfSet = map[string]string{
		"scan.fallback-snapshot-branch": "chain tables cannot be read", "scan.fallback-delta-branch": "chain tables cannot be read",
		"chain-table.chain-partition-keys": "chain tables cannot be read",
		"scan.creation-time-millis":        "use scan.timestamp-millis or scan.file-creation-time-millis",
	}
	// The columns that these options list hold references to payloads that lie elsewhere.
	payloadOptions = []string{
		"blob-field", "blob-descriptor-field", "blob.stored-descriptor-fields", "blob-view-field", "video-frame-field", "vector-field",
	}
)

// checkOptions refuses a table that would be misread.
func (p *planner) checkOptions() error {
	options := p.schema.Options
	for _, key := range slices.Sorted(maps.Keys(options)) {
		if reason := p.objection(key); reason != "" {
			return fmt.Errorf("the option %s=%s is not supported: %s", key, options[key], reason)
		}
	}
	return nil
}

func (p *planner) objection(key string) string {
	options := p.schema.Options
	oneOf := func(values ...string) bool { return slices.Contains(values, strings.ToLower(options[key])) }
	narrows := slices.Contains(selectors, key) || key == bucketOption || key == modeOption && !oneOf("default", "latest", "latest-full", "full")
	switch {
	case key == "type" && !oneOf("table", "materialized-table"):
		return "only Paimon's own tables can be read"
	case key == "branch" && !oneOf("main", strings.ToLower(p.branch.Name())):
		return "name the branch in the query instead"
	case narrows && p.table.unsettled:
		return "a change must see all of the latest rows"
	case key == clusteringOption && options.Bool(key, false) && (p.table.showsLevelZero(p.state) || p.span != nil && p.span.diff):
		return "its files are not sorted by key, so they cannot be merged"
	case options.Bool(key, false) && refusedIfTrue[key] != "":
		return refusedIfTrue[key]
	}
	return refusedIfSet[key]
}

// checkEntries refuses the files that would be misread, under options that most files are not affected by.
func (p *planner) checkEntries(entries []*snapshot.Entry) error {
	options := p.schema.Options
	ordered, clustered := options.Bool("sequence.snapshot-ordering", false), p.clustered()
	for _, e := range entries {
		switch f := &e.File; {
		case ordered && f.Source == snapshot.UnknownSource:
			return fmt.Errorf("%s is too old to be ordered under sequence.snapshot-ordering", f.Name)
		case clustered && f.Retractions != nil && *f.Retractions > 0:
			return fmt.Errorf("%s holds retractions, which is not supported under %s", f.Name, clusteringOption)
		}
	}
	return nil
}

var errPostponed = errors.New("postpone.merge-on-read is not supported while records wait for a bucket; compact the table in Flink or Spark")

// checkFields refuses columns that would be misread.
func (t *Table) checkFields(fields []int) error {
	schema := t.Schema()
	for _, position := range fields {
		if position < 0 {
			continue
		}
		field := &schema.Fields[position]
		if _, found := field.Type.Unreadable(); found {
			return t.blame(fmt.Errorf("the column %q is of type %s, which is not supported; the other columns can be read", field.Name, field.Type))
		}
		for _, option := range payloadOptions {
			if slices.Contains(schema.Options.List(option), field.Name) {
				return t.blame(fmt.Errorf("the column %q is a %s, which is not supported; the other columns can be read", field.Name, option))
			}
		}
		if layout := "fields." + field.Name + ".map.storage-layout"; strings.EqualFold(schema.Options[layout], "shared-shredding") {
			return t.blame(fmt.Errorf("the option %s=shared-shredding is not supported; the other columns can be read", layout))
		}
	}
	return nil
}

func (t *Table) blame(err error) error { return fmt.Errorf("table %s: %w", t.name, err) }
