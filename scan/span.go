package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tarnlake/tarn/snapshot"
)

// span is what an incremental read covers. The zero span is empty.
type span struct {
	// The files that some snapshots wrote are read as they are, without merging or deletion vectors.
	ids       []int64
	changelog bool

	// Or else the state's snapshot is compared with an earlier one, which is nil for an empty table.
	diff   bool
	before *snapshot.Snapshot
}

// spanMode returns delta, changelog or diff.
func (s *state) spanMode() (string, error) {
	options := s.schema.Options
	switch mode := strings.ToLower(cmp.Or(options[spanModeOption], "auto")); {
	case mode == "delta", mode == "changelog", mode == "diff":
		return mode, nil
	case mode != "auto":
		return "", fmt.Errorf("%s takes auto, delta, changelog or diff, not %.80q", spanModeOption, mode)
	case strings.EqualFold(cmp.Or(options["changelog-producer"], "none"), "none"):
		return "delta", nil
	}
	return "changelog", nil
}

func ends(option, value string) (start, end string, _ error) {
	start, end, ok := strings.Cut(value, ",")
	if !ok || strings.Contains(end, ",") {
		return "", "", fmt.Errorf("%s takes a start and an end with a comma between them, not %.80q", option, value)
	}
	return start, end, nil
}

var errBackwards = errors.New("the end of an incremental read cannot be before its start")

// between covers what follows one tag or snapshot, up to another.
func (s *state) between(ctx context.Context, value string) error {
	start, end, err := ends(betweenOption, value)
	if err != nil {
		return err
	}
	tags, err := snapshot.Gather(ctx, s.branch, []string{start, end}, s.branch.Tag)
	switch {
	case err == nil && s.schema.Options.Bool(tagsAsIDsOption, false):
		return s.betweenIDs(ctx, tags[0].ID, tags[1].ID)
	case err == nil:
		return s.compare(tags[0], tags[1])
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	after, badStart := strconv.ParseInt(strings.TrimSpace(start), 10, 64)
	upTo, badEnd := strconv.ParseInt(strings.TrimSpace(end), 10, 64)
	if badStart != nil || badEnd != nil {
		return fmt.Errorf("%.80q and %.80q are neither two tags nor two snapshot ids", start, end)
	}
	return s.betweenIDs(ctx, after, upTo)
}

func (s *state) compare(before, after *snapshot.Snapshot) error {
	if before != nil && after.ID < before.ID {
		return errBackwards
	}
	s.span, s.snapshot = &span{diff: before == nil || before.ID < after.ID, before: before}, after
	return nil
}

func (s *state) betweenIDs(ctx context.Context, after, upTo int64) error {
	mode, err := s.spanMode()
	if s.span = (&span{changelog: mode == "changelog"}); upTo < after {
		return errBackwards
	} else if err != nil || s.snapshot == nil || after == upTo {
		return err
	}
	earliest, err := s.branch.EarliestID(ctx)
	if err != nil {
		return err
	}
	if after < earliest-1 || upTo > s.snapshot.ID {
		return fmt.Errorf("the snapshots after %d and up to %d are not all there: the table has %d to %d", after, upTo, earliest, s.snapshot.ID)
	}
	if s.snapshot, err = s.snapshotByID(ctx, upTo); err != nil {
		return err
	}
	if mode != "diff" {
		for id := after + 1; id <= upTo; id++ {
			s.span.ids = append(s.span.ids, id)
		}
	} else if s.span.diff = true; after > 0 {
		s.span.before, err = s.snapshotByID(ctx, after)
	}
	return err
}

// betweenTimes takes each end for the newest snapshot that is not after it.
func (s *state) betweenTimes(ctx context.Context, value string, zone *time.Location) error {
	start, end, err := timeEnds(value, zone)
	if err != nil {
		return err
	}
	mode, err := s.spanMode()
	if err != nil {
		return err
	}
	found, err := snapshot.Gather(ctx, s.branch, []int64{start, end}, s.branch.AtTime)
	if s.span = new(span); err != nil || found[1] == nil || start == end || s.snapshot == nil {
		return err
	}
	if found[0] != nil {
		return s.betweenIDs(ctx, min(found[0].ID, s.snapshot.ID), min(found[1].ID, s.snapshot.ID))
	}
	earliest, err := s.branch.EarliestID(ctx)
	if err != nil {
		return err
	}
	if mode != "diff" || earliest == 1 {
		earliest--
	}
	return s.betweenIDs(ctx, earliest, min(found[1].ID, s.snapshot.ID))
}

func timeEnds(value string, zone *time.Location) (start, end int64, _ error) {
	first, second, err := ends(betweenTimesOption, value)
	if err != nil {
		return 0, 0, err
	}
	start, badStart := parseNumber(betweenTimesOption, first)
	end, badEnd := parseNumber(betweenTimesOption, second)
	if badStart != nil || badEnd != nil {
		start, badStart = parseTime(first, zone)
		end, badEnd = parseTime(second, zone)
	}
	if err = cmp.Or(badStart, badEnd); err == nil && end < start {
		err = errBackwards
	}
	return start, end, err
}

// autoTagLayout returns how a table names the tags that it creates by itself. Such names sort by their time.
func autoTagLayout(options snapshot.Options) string {
	period := strings.ToLower(cmp.Or(options["tag.creation-period"], "daily"))
	format := strings.ToLower(cmp.Or(options["tag.period-formatter"], "with_dashes"))
	switch {
	case options["tag.creation-period-duration"] != "":
		return "200601021504"
	case period == "daily" && format == "with_dashes":
		return time.DateOnly
	case period == "daily":
		return "20060102"
	case period == "hourly" && format == "without_dashes":
		return "20060102 15"
	case period == "hourly" && format == "without_dashes_and_spaces":
		return "2006010215"
	default:
		return "2006-01-02 15"
	}
}

// sinceAutoTag compares an automatic tag with the one before it. If either is missing, nothing has changed.
func (s *state) sinceAutoTag(ctx context.Context, end string) error {
	layout := autoTagLayout(s.schema.Options)
	isManual := func(name string) bool {
		_, err := time.Parse(layout, name)
		return err != nil
	}
	if s.span = new(span); isManual(end) {
		return fmt.Errorf("%.80q is not the name of an automatic tag, which looks like %q", end, layout)
	}
	names, err := s.branch.Names(ctx, snapshot.Tags)
	names = slices.Sorted(slices.Values(slices.DeleteFunc(names, isManual)))
	at := slices.Index(names, end)
	if at < 1 {
		return err
	}
	tags, err := snapshot.Gather(ctx, s.branch, names[at-1:at+1], s.branch.Tag)
	if err != nil {
		return err
	}
	return s.compare(tags[0], tags[1])
}

// holdings are the files that a state is read from.
type holdings struct {
	snapshot.Listing
	// Of a diff: which files are the earlier snapshot's, and all of the later one's.
	before map[*snapshot.Entry]bool
	after  []*snapshot.Entry
}

func (s *state) entries(ctx context.Context, filter snapshot.Filter) (f holdings, err error) {
	if s.span != nil && !s.span.diff {
		f.Listing, err = s.branch.Added(ctx, s.span.ids, s.span.changelog, filter)
		return f, err
	}
	if f.Listing, err = s.branch.LiveFiles(ctx, s.snapshot, filter); s.span == nil || err != nil {
		return f, err
	}
	earlier, err := s.branch.LiveFiles(ctx, s.span.before, filter)
	if err != nil {
		return f, err
	}
	// As in Java, the files that both have take no part, and an append table shows only what it has gained.
	f.before, f.after, f.Files = map[*snapshot.Entry]bool{}, f.Files, lacking(f.Files, earlier.Files)
	if s.keyed() {
		for _, entry := range lacking(earlier.Files, f.after) {
			f.Files, f.before[entry] = append(f.Files, entry), true
		}
	}
	f.Manifests, f.ManifestsRead, f.TotalFiles = f.Manifests+earlier.Manifests, f.ManifestsRead+earlier.ManifestsRead, int64(len(f.Files))
	return f, checkSameBuckets(earlier.Files, f.after)
}

// lacking returns the entries that are not among others.
func lacking(entries, others []*snapshot.Entry) []*snapshot.Entry {
	known := make(map[snapshot.Identity]bool, len(others))
	for _, entry := range others {
		known[entry.Identity()] = true
	}
	return slices.DeleteFunc(slices.Clone(entries), func(entry *snapshot.Entry) bool { return known[entry.Identity()] })
}

func checkSameBuckets(before, after []*snapshot.Entry) error {
	counts := map[string]int{}
	for _, entry := range before {
		if entry.Bucket >= 0 {
			counts[string(entry.Partition)] = entry.TotalBuckets
		}
	}
	for _, entry := range after {
		if was := counts[string(entry.Partition)]; was > 0 && entry.TotalBuckets > 0 && was != entry.TotalBuckets {
			return fmt.Errorf("two snapshots cannot be compared across a change from %d to %d buckets", was, entry.TotalBuckets)
		}
	}
	return nil
}
