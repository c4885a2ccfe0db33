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

	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/snapshot"
)

// travel moves the main branch to where the options say.
func (t *Table) travel(ctx context.Context) error {
	if err := t.view.check(t.main.stored.Options); err != nil {
		return err
	}
	err := t.main.travel(ctx, t.view.Zone)
	if err != nil && !t.view.selects() {
		// Such a table can still be described, and its options put right.
		t.main.fault, err = err, nil
	}
	return err
}

// follow moves the branch that supplies some partitions to the main one's moment.
func (t *Table) follow(ctx context.Context, other *state) error {
	if _, byID := t.view.Options[snapshotOption]; !byID {
		_, byTime := other.schema.Options[timeOption]
		_, byMillis := other.schema.Options[millisOption]
		switch err := other.travel(ctx, t.view.Zone); {
		case !errors.Is(err, errNoSnapshot), !t.view.selects(), t.main.span != nil, t.main.snapshot == nil:
			return err
		case byTime, byMillis:
			return other.moveToNothing(ctx)
		}
	}
	found, err := other.branch.AtTime(ctx, t.main.snapshot.TimeMillis)
	if _, byID := t.view.Options[snapshotOption]; found == nil && err == nil && byID && other.snapshot != nil {
		found, err = other.snapshotByID(ctx, 1) // As Java does.
	}
	if found == nil && err == nil {
		return other.moveToNothing(ctx)
	}
	return other.moveTo(ctx, found, err)
}

// moveToNothing serves a moment before all snapshots, unless some have expired.
func (s *state) moveToNothing(ctx context.Context) error {
	earliest, err := s.branch.EarliestID(ctx)
	if s.snapshot = nil; earliest > 1 {
		return errors.New("its snapshots of that time have expired")
	}
	return err
}

// scanModes gives the selectors that each scan.mode needs one of. The other modes take none.
var scanModes = map[string][]string{
	"from-snapshot": {versionOption, snapshotOption, tagOption, watermarkOption}, "from-snapshot-full": {snapshotOption},
	"from-timestamp": {timeOption, millisOption}, "from-file-creation-time": {newFilesOption},
	"incremental": {betweenOption, betweenTimesOption, autoTagOption},
	"latest":      nil, "latest-full": nil, "full": nil, "compacted-full": nil, "latest-delta": nil,
}

// selector returns the option that selects what is read, or else the mode.
func (s *state) selector() (string, error) {
	found := present(s.schema.Options, selectors)
	mode := strings.ToLower(cmp.Or(s.schema.Options[modeOption], "default"))
	needed, known := scanModes[mode]
	switch {
	case len(found) > 1:
		return "", fmt.Errorf("a read takes only one of %s", strings.Join(found, " and "))
	case !known && mode != "default":
		return "", fmt.Errorf("the option %s=%.80s is not supported", modeOption, mode)
	case len(found) == 0 && needed != nil:
		return "", fmt.Errorf("%s=%s needs %s", modeOption, mode, strings.Join(needed, " or "))
	case len(found) == 0:
		return mode, nil
	case known && !slices.Contains(needed, found[0]):
		return "", fmt.Errorf("%s=%s cannot be combined with %s", modeOption, mode, found[0])
	}
	return found[0], nil
}

func (s *state) travel(ctx context.Context, zone *time.Location) error {
	selector, err := s.selector()
	if err != nil {
		return err
	}
	switch value := s.schema.Options[selector]; selector {
	case versionOption, snapshotOption, tagOption, timeOption, millisOption, watermarkOption:
		found, err := s.find(ctx, selector, value, zone)
		return s.moveTo(ctx, found, err)
	case betweenOption:
		return s.between(ctx, value)
	case betweenTimesOption:
		return s.betweenTimes(ctx, value, zone)
	case autoTagOption:
		return s.sinceAutoTag(ctx, value)
	case "latest-delta":
		if s.span = new(span); s.snapshot != nil {
			s.span.ids = []int64{s.snapshot.ID}
		}
	case "compacted-full":
		return s.toCompaction(ctx)
	}
	return nil
}

// moveTo takes a snapshot, unless finding it failed. As in Java, the columns are those of that time and the options today's.
func (s *state) moveTo(ctx context.Context, found *snapshot.Snapshot, err error) error {
	if err != nil {
		return err
	}
	then, err := s.branch.Schema(ctx, found.SchemaID)
	if err != nil {
		return err
	}
	schema := *then
	schema.Options, s.schema, s.snapshot = s.schema.Options, &schema, found
	return nil
}

// errNoSnapshot means that a selector matches nothing.
var errNoSnapshot = errors.New("there is no")

func (s *state) find(ctx context.Context, selector, value string, zone *time.Location) (*snapshot.Snapshot, error) {
	switch selector {
	case versionOption:
		return s.snapshotByVersion(ctx, value)
	case tagOption:
		found, err := s.branch.Tag(ctx, value)
		if errors.Is(err, fs.ErrNotExist) {
			err = missing(ctx, s.branch, snapshot.Tags, value)
		}
		return found, err
	case timeOption:
		millis, err := parseTime(value, zone)
		if err != nil {
			return nil, err
		}
		return s.snapshotByTime(ctx, millis, zone)
	}
	switch n, err := parseNumber(selector, value); {
	case err != nil:
		return nil, err
	case selector == snapshotOption:
		return s.snapshotByID(ctx, n)
	case selector == millisOption:
		return s.snapshotByTime(ctx, n, zone)
	default:
		return s.snapshotByWatermark(ctx, n)
	}
}

// missing is the error for a tag or branch that is not there.
func missing(ctx context.Context, branch *snapshot.Branch, folder snapshot.Folder, name string) error {
	names, err := branch.Names(ctx, folder)
	return cmp.Or(err, fmt.Errorf("%w %s %.80q%s", errNoSnapshot, folder, name, suggest.Hint(name, names)))
}

func (s *state) snapshotByVersion(ctx context.Context, version string) (*snapshot.Snapshot, error) {
	found, err := s.branch.Tag(ctx, version)
	if !errors.Is(err, fs.ErrNotExist) {
		return found, err
	}
	digits, isWatermark := strings.CutPrefix(version, "watermark-")
	n, notNumber := strconv.ParseInt(digits, 10, 64)
	if notNumber == nil && isWatermark {
		return s.snapshotByWatermark(ctx, n)
	} else if notNumber == nil {
		found, err = s.branch.Snapshot(ctx, n)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w tag or snapshot %.80q; it may have expired", errNoSnapshot, version)
	}
	return found, err
}

func (s *state) snapshotByID(ctx context.Context, id int64) (*snapshot.Snapshot, error) {
	found, err := s.branch.Snapshot(ctx, id)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w snapshot %d; it may have expired", errNoSnapshot, id)
	}
	return found, err
}

func (s *state) snapshotByTime(ctx context.Context, millis int64, zone *time.Location) (*snapshot.Snapshot, error) {
	found, err := s.branch.AtTime(ctx, millis)
	if found != nil || err != nil {
		return found, err
	}
	err = fmt.Errorf("%w snapshot at or before %s", errNoSnapshot, timeText(millis, zone))
	if earliest, _ := s.earliest(ctx); earliest != nil {
		err = fmt.Errorf("%w; the earliest is from %s", err, timeText(earliest.TimeMillis, zone))
	}
	return nil, err
}

func (s *state) snapshotByWatermark(ctx context.Context, watermark int64) (*snapshot.Snapshot, error) {
	found, err := s.branch.AtWatermark(ctx, watermark)
	if found == nil && err == nil {
		err = fmt.Errorf("%w snapshot whose watermark has reached %d", errNoSnapshot, watermark)
	}
	return found, err
}

// earliest returns nil if there is no snapshot.
func (s *state) earliest(ctx context.Context) (*snapshot.Snapshot, error) {
	id, err := s.branch.EarliestID(ctx)
	if id < 0 || err != nil {
		return nil, err
	}
	return s.snapshotByID(ctx, id)
}

// toCompaction goes back to the last compaction, if there was one: to a full one, if the table has them regularly.
func (s *state) toCompaction(ctx context.Context) error {
	every := int64(max(s.schema.Options.Int("full-compaction.delta-commits", 1), 1))
	for found, err := range s.branch.Back(ctx, s.snapshot) {
		if err != nil {
			return err
		}
		if found.Kind == snapshot.Compact && (found.Identifier%every == 0 || found.Identifier == snapshot.BatchIdentifier) {
			s.snapshot = found
			break
		}
	}
	return nil
}
