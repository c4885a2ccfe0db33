package expire

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

func TestAutomaticTags(t *testing.T) {
	t.Parallel()
	original := create(t, options{"tag.automatic-creation": "process-time"}).churn(5).
		stamp("2024-01-01 10:00", "2024-01-01 17:00", "2024-01-02 00:05", "2024-01-02 01:00", "2024-01-05 09:00")
	const zone = "sink.process-time-zone"
	for _, c := range []struct {
		options options
		tags    string
	}{
		{nil, "[]"},
		{options{zone: "UTC"}, "[2023-12-31@1 2024-01-01@3 2024-01-04@5]"},
		{options{zone: "GMT+08:00"}, "[2023-12-31@1 2024-01-01@2 2024-01-04@5]"},
		{options{zone: "UTC", "tag.creation-delay": "10 min", "tag.period-formatter": "without_dashes"}, "[20231231@1 20240101@4 20240104@5]"},
		{options{zone: "UTC", "tag.automatic-completion": "true", "tag.num-retained-max": "2"}, "[2024-01-01@3 2024-01-02@5]"},
		{options{zone: "UTC", "tag.creation-period-duration": "2 d"}, "[202312290000@1 202312310000@3 202401020000@5]"},
		{options{"tag.automatic-creation": "watermark", "tag.creation-period": "two-hours"}, "[2024-01-01 08@1 2024-01-01 14@2 2024-01-01 22@3 2024-01-05 06@5]"},
	} {
		tb := original.clone(t)
		for range 2 {
			New(tb.Branch, Options{Overrides: c.options}).Run(tb.ctx)
			want(t, fmt.Sprint(c.options), tb.tags(), c.tags)
		}
	}
}

func TestADryRunSparesWhatItsTagsWould(t *testing.T) {
	t.Parallel()
	tb := create(t, options{"tag.automatic-creation": "watermark", "snapshot.num-retained.max": "1"}).churn(3).stamp("2024-01-01 10:00", "2024-01-01 11:00", "2024-01-01 12:00")
	before := tb.stored()
	dry := New(tb.Branch, Options{DryRun: true}).Run(tb.ctx)
	want(t, "unchanged", maps.Equal(before, tb.stored()), "true")
	want(t, "the dry run", dry, fmt.Sprint(tb.keeper().Run(tb.ctx)))
}

func TestAnIdleTableGetsItsTag(t *testing.T) {
	t.Parallel()
	end := time.Now().UTC().Truncate(day)
	now := end.Add(-time.Hour)
	tb := create(t, options{"tag.automatic-creation": "process-time"}).churn(1).stamp(now.Format("2006-01-02 15:04"))
	keeper := New(tb.Branch, Options{Now: func() time.Time { return now }, Zone: time.UTC})
	now = keeper.Run(tb.ctx).Next()
	want(t, "the next run", now, end.String())
	want(t, "the tags", keeper.Run(tb.ctx)[0].Created, "["+end.Add(-day).Format(time.DateOnly)+"]")
	keeper.Run(tb.ctx)
	want(t, "the snapshots", tb.ids(), "[1 2]")
}

func TestTagsExpireOnlyWhereEveryZoneAgrees(t *testing.T) {
	t.Parallel()
	tb, made := create(t, nil).churn(1), moment("2024-01-01 00:00")
	must(tb.at(made, time.UTC).CreateTag(tb.ctx, "brief", Version{}, new(time.Hour)))
	tb.tag("lasting", 1)
	report := tb.at(made.Add(12*time.Hour), nil).Run(tb.ctx)
	want(t, "without a zone", fmt.Sprint(report[0].Expired, report.Next().Sub(made)), "[] 13h0m0.001s")
	want(t, "in UTC", tb.at(made.Add(2*time.Hour), time.UTC).Run(tb.ctx)[0].Expired, "[brief]")
	tb.put("/tag/tag-lasting", "{")
	want(t, "a garbled tag", must(tb.keeper().DeleteTags(tb.ctx, "lasting")).Expired, "[lasting]")
}

func TestPartitionsExpireByValue(t *testing.T) {
	t.Parallel()
	tb := create(t, options{"partition.expiration-time": "1 d"})
	tb.add("2024-01-01", "2024-01-02", "2024-01-03", "other")
	now := moment("2024-01-03 06:00")
	keeper := New(tb.Branch, Options{Now: func() time.Time { return now }})
	report := keeper.Run(tb.ctx)
	want(t, "without a zone", fmt.Sprint(report[1].Expired, report.Next().Sub(now), tb.latest().Kind), "[p=2024-01-01] 6h0m0.001sOVERWRITE")
	tb.add("2023-01-01")
	report = keeper.Run(tb.ctx)
	want(t, "within the interval", fmt.Sprint(report[1].Expired, report.Next().Sub(now)), "[] 1h0m0s")
	want(t, "in UTC", must(tb.at(now, time.UTC).ExpirePartitions(tb.ctx)).Expired, "[p=2023-01-01 p=2024-01-02]")
	want(t, "the files", len(tb.live()), "2")
}

func TestAWriteSavesAPartitionThatExpiresByUpdateTime(t *testing.T) {
	t.Parallel()
	tb := create(t, options{"partition.expiration-time": "1 d", "partition.expiration-strategy": "update-time"})
	write := func(partition string, at time.Time) {
		e := tb.file("data-", partition, snapshot.AppendSource)
		e.File.CreationTime = new(at.UnixMilli())
		tb.commit(commit.Change{Data: commit.Files{Added: entries{e}}})
	}
	write("a", time.Now().Add(-2*day))
	write("b", time.Now().Add(-2*day))
	raced := false
	ctx := storage.WithHook(tb.ctx, func(call storage.Call) error {
		if call.Op == storage.OpCreateExclusive && !raced {
			raced = true
			write("b", time.Now())
		}
		return nil
	})
	want(t, "the expired", must(tb.keeper().ExpirePartitions(ctx)).Expired, "[p=a]")
	want(t, "the files", len(tb.live()), "2")
}

func TestPartitionTimes(t *testing.T) {
	t.Parallel()
	const kept, refused = "0001-01-01 00:00:00", "refused"
	for _, c := range [][5]string{
		{"", "", "2024-1-5", "x", "2024-01-05 00:00:00"},
		{"", "", "2024-01-05 7:08:09.5", "x", "2024-01-05 07:08:09"},
		{"", "", "20240105", "x", kept},
		{"", "", "2024-02-31", "x", kept},
		{"", "$d $d1:00:00", "2024-01-05", "13", "2024-01-05 13:00:00"},
		{"yyyyMMdd", "", "20240105", "x", "2024-01-05 00:00:00"},
		{"yyyyMMdd", "", "2024015", "x", kept},
		{"yyyyMM", "", "202401", "x", kept},
		{"yy/M/d'T'HH", "${d}", "24/1/5T03", "x", kept},
		{"yy/M/d'T'HH", "$dT$d1", "24/1/5", "03", "2024-01-05 03:00:00"},
		{"yyyy-MM-dd HH", "$d $d1", "2024-01-05", "25", kept},
		{"YYYY-ww", "", "2024-01", "x", refused},
		{"yyyyMd", "", "2024115", "x", refused},
		{"dd MMM yyyy", "", "05 Jan 2024", "x", refused},
	} {
		s := settings{p: &pass{branch: snapshot.Main(must(storage.Open(t.Context(), t.TempDir(), nil))), schema: &snapshot.Schema{
			PartitionKeys: []string{"d", "d1"}, Options: options{"partition.timestamp-formatter": c[0], "partition.timestamp-pattern": c[1]},
		}}}
		got := refused
		if clock := s.partitionClock(); s.err == nil {
			got = clock.timeOf([]*string{&c[2], &c[3]}).Format(time.DateTime)
			want(t, "NULL", clock.timeOf([]*string{nil, nil}).IsZero(), "true")
		}
		want(t, fmt.Sprint(c), got, c[4])
	}
}
