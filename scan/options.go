package scan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// The options that select a snapshot, a range of them, or some files.
const (
	versionOption      = "scan.version"
	snapshotOption     = "scan.snapshot-id"
	tagOption          = "scan.tag-name"
	timeOption         = "scan.timestamp"
	millisOption       = "scan.timestamp-millis"
	watermarkOption    = "scan.watermark"
	newFilesOption     = "scan.file-creation-time-millis"
	betweenOption      = "incremental-between"
	betweenTimesOption = "incremental-between-timestamp"
	autoTagOption      = "incremental-to-auto-tag"
)

const (
	modeOption        = "scan.mode"
	bucketOption      = "scan.bucket"
	spanModeOption    = "incremental-between-scan-mode"
	tagsAsIDsOption   = "incremental-between-tag-to-snapshot"
	mergeOnReadOption = "deletion-vectors.merge-on-read"
	sequenceOption    = "table-read.sequence-number.enabled"
)

var (
	// A read takes at most one selector.
	selectors = []string{
		versionOption, snapshotOption, tagOption, timeOption, millisOption, watermarkOption, newFilesOption,
		betweenOption, betweenTimesOption, autoTagOption,
	}
	// A read can be given these besides.
	readSwitches = []string{tagsAsIDsOption, mergeOnReadOption, sequenceOption, "file-index.read.enabled"}
	readOptions  = []string{modeOption, bucketOption, spanModeOption, "scan.fallback-branch", "scan.primary-branch"}
	// Options that start like these only tune Flink, Spark or Java's reader, or concern streams and writers.
	idleOptions = []string{
		"source.", "sink.", "lookup.", "consumer", "continuous.", "streaming-read-", "streaming.read.", "read.batch-size",
		"scan.parallelism", "scan.infer-parallelism", "scan.manifest.parallelism", "scan.split-enumerator.", "scan.push-down",
		"scan.max-splits-per-task", "scan.plan-sort-partition", "scan.remove-normalize", "scan.dedicated-split-generation",
		"scan.watermark.", "scan.fallback-branch.read-fail-fast", "sort-engine", "sort-spill-", "file-reader-async-threshold",
		"file-operation.thread-num", "write-", "page-size", "cache-page-size",
	}
)

// normalise moves what has two spellings to one place.
func (v *View) normalise() error {
	v.Zone, v.System = cmp.Or(v.Zone, time.Local), strings.ToLower(v.System)
	v.ReadOptimized = v.ReadOptimized || v.System == "ro"
	v.RowTracking = v.RowTracking && (v.System == "" || v.ReadOptimized) || v.System == "row_tracking"
	options := map[string]string{}
	if v.MergeLevelZero {
		options[mergeOnReadOption] = "true"
	}
	if maps.Copy(options, v.Options); v.Version != "" {
		if options[versionOption] != "" {
			return fmt.Errorf("%s is given twice", versionOption)
		}
		options[versionOption] = v.Version
	}
	if branch, given := options["branch"]; given {
		if branch == "" || v.Branch != "" && v.Branch != branch {
			return fmt.Errorf("a read takes the name of one branch, not %q and %q", v.Branch, branch)
		}
		v.Branch = branch
		delete(options, "branch")
	}
	v.Options = options
	return nil
}

// check refuses the options that are neither honoured nor without effect. None that names a location is honoured.
func (v *View) check(stored snapshot.Options) error {
	known := slices.Concat(selectors, readSwitches, readOptions)
	for _, key := range slices.Sorted(maps.Keys(v.Options)) {
		value := v.Options[key]
		switch _, isStored := stored[key]; {
		case slices.Contains(readSwitches, key) && !strings.EqualFold(value, "true") && !strings.EqualFold(value, "false"):
			return fmt.Errorf("the option %s takes true or false, not %.80q", key, value)
		case slices.Contains(known, key), isStored && stored.Shown(key) == value:
		case !slices.ContainsFunc(idleOptions, func(prefix string) bool { return strings.HasPrefix(key, prefix) }):
			return fmt.Errorf("the option %.80q is not supported for a single read%s", key, suggest.Hint(key, known))
		}
	}
	return nil
}

// selects reports whether the read says which snapshots it wants.
func (v *View) selects() bool {
	_, hasMode := v.Options[modeOption]
	return hasMode || len(present(v.Options, selectors)) > 0
}

// applyTo returns a schema with the read's options. What a read selects replaces what the table's own options do.
func (v *View) applyTo(stored *snapshot.Schema) *snapshot.Schema {
	if len(v.Options) == 0 {
		return stored
	}
	schema := stored.Clone()
	if v.selects() {
		maps.DeleteFunc(schema.Options, func(key, _ string) bool { return key == modeOption || slices.Contains(selectors, key) })
	}
	maps.Copy(schema.Options, v.Options)
	return schema
}

// present returns those of keys that are set.
func present(options map[string]string, keys []string) (found []string) {
	for _, key := range keys {
		if _, set := options[key]; set {
			found = append(found, key)
		}
	}
	return found
}

func parseNumber(option, text string) (int64, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s takes a whole number, not %.80q", option, text)
	}
	return n, nil
}

// instant is the type whose values count milliseconds since 1970.
var instant = types.Type{Kind: types.TimestampLTZ, Precision: 3}

func parseTime(text string, zone *time.Location) (millis int64, _ error) {
	value, ok := types.ParseValue(strings.TrimSpace(text), instant, zone)
	if !ok {
		return 0, fmt.Errorf("%.80q is not a time such as '2024-01-31 08:00:00.250'", text)
	}
	return value.Int64(), nil
}

func timeText(millis int64, zone *time.Location) string {
	return time.UnixMilli(millis).In(zone).Format("2006-01-02 15:04:05.000 -07:00")
}
