package lake

import (
	"fmt"
	"maps"
	"strconv"
	"time"
)

// ReadOption chooses which state of a table [Warehouse.Table] opens. Besides a branch, one may select snapshots.
type ReadOption struct{ options map[string]string }

// WithOptions gives Paimon's own options for one read, like Flink's OPTIONS hint. Times in them are in the local zone.
// An option that could change the rows is either honoured or refused.
func WithOptions(options map[string]string) ReadOption { return ReadOption{maps.Clone(options)} }

func option(key, value string) ReadOption { return ReadOption{map[string]string{key: value}} }

// OnBranch reads a branch.
func OnBranch(name string) ReadOption { return option("branch", name) }

// AtSnapshot reads the snapshot that has an id.
func AtSnapshot(id int64) ReadOption { return option("scan.snapshot-id", strconv.FormatInt(id, 10)) }

// AtTag reads the snapshot that a tag keeps.
func AtTag(name string) ReadOption { return option("scan.tag-name", name) }

// AtTime reads the newest snapshot that was committed at or before a moment.
func AtTime(moment time.Time) ReadOption {
	return option("scan.timestamp-millis", strconv.FormatInt(moment.UnixMilli(), 10))
}

// AtWatermark reads the oldest snapshot that has reached a watermark.
func AtWatermark(watermark int64) ReadOption {
	return option("scan.watermark", strconv.FormatInt(watermark, 10))
}

// BetweenSnapshots reads what was written after one snapshot, up to and including another.
func BetweenSnapshots(after, upTo int64) ReadOption {
	return option("incremental-between", fmt.Sprintf("%d,%d", after, upTo))
}

// BetweenTags reads the rows that are new or changed in the second tag.
func BetweenTags(after, upTo string) ReadOption { return option("incremental-between", after+","+upTo) }

// BetweenTimes is [BetweenSnapshots] for the snapshots that [AtTime] finds.
func BetweenTimes(after, upTo time.Time) ReadOption {
	return option("incremental-between-timestamp", fmt.Sprintf("%d,%d", after.UnixMilli(), upTo.UnixMilli()))
}

func joinOptions(all []ReadOption) (map[string]string, error) {
	joined := map[string]string{}
	for _, one := range all {
		for key, value := range one.options {
			if _, given := joined[key]; given {
				return nil, fmt.Errorf("the option %s is given twice", key)
			}
			joined[key] = value
		}
	}
	return joined, nil
}
