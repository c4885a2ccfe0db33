package interop

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// One instant, spelled in each session's zone, gives the snapshot with the columns that it had then.
func TestTravelByTimeFromAnyZoneShowsADroppedColumn(t *testing.T) {
	t.Parallel()
	const name = "cases.evolved_merged"
	w, views := open(t, warehouse, nil), recordedViews()
	first := views[slices.IndexFunc(views, func(v view) bool { return v.Table == name && v.Version == "1" })]
	listed := must(query(t.Context(), defaults.session(t, w), "SELECT min(commit_time) FROM "+name+"$snapshots"))
	committed := must(time.Parse(time.DateTime, listed.Rows[0][0].(string)))
	for _, zone := range []string{"Asia/Shanghai", "America/New_York"} {
		at := func(instant time.Time) string {
			clock := instant.In(must(time.LoadLocation(zone))).Format("2006-01-02 15:04:05.000")
			return fmt.Sprintf("SET time_zone = '%s'; SELECT * FROM %s FOR TIME AS OF '%s'", zone, name, clock)
		}
		for _, variant := range scanVariants[:2] {
			session := variant.session(t, w)
			if fault := first.difference(must(query(t.Context(), session, at(committed)))); fault != "" {
				t.Errorf("%s (%s): %s", zone, variant.name, fault)
			}
			if _, err := query(t.Context(), session, at(committed.Add(-time.Millisecond))); err == nil {
				t.Errorf("%s (%s): the table had rows before its first commit", zone, variant.name)
			}
		}
	}
}
