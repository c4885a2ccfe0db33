package commit

import (
	"context"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"github.com/tarnlake/tarn/snapshot"
)

// maxSequenceProperty spares write-only Java writers a scan of the files.
const maxSequenceProperty = "sequence.generation.max-sequence-number"

// staged is a written list of manifests.
type staged struct {
	list    snapshot.ManifestList
	records int64
	removed []*snapshot.Entry
	names   []string // Of the list and its manifests.
}

// build checks the step against the latest snapshot, and writes the manifests of the next. It also returns the names
// that the snapshot uses. Both are nil if there is nothing to commit.
func (c *Committer) build(ctx context.Context, s *step, latest *snapshot.Snapshot) (*snapshot.Snapshot, []string, error) {
	all, err := c.branch.DataManifests(ctx, latest)
	if err != nil {
		return nil, nil, err
	}
	effect, err := c.reconcile(ctx, s, latest, all)
	if err != nil {
		return nil, nil, err
	}
	base, err := c.mergeManifests(ctx, s, all)
	if err != nil || s.manifestsOnly && slices.Equal(base, all) {
		return nil, nil, err
	}
	next := successor(s, latest)
	if err := c.writeLists(ctx, s, next, base, effect); err != nil {
		return nil, nil, err
	}
	if err := c.countRecords(ctx, s, latest, next, all); err != nil {
		return nil, nil, err
	}
	if err := c.recordMaxSequence(ctx, s, latest, next, all); err != nil {
		return nil, nil, err
	}
	used := append([]string{next.Base.Name, next.IndexManifest}, s.delta.names...)
	if s.changelog != nil {
		used = append(used, s.changelog.names...)
	}
	return next, append(used, manifestNames(base)...), nil
}

// successor returns the next snapshot, with what it inherits.
func successor(s *step, latest *snapshot.Snapshot) *snapshot.Snapshot {
	next := &snapshot.Snapshot{
		ID: 1, UUID: uuid.NewString(), SchemaID: s.schema.ID, WriterVersion: snapshot.TarnWriter,
		User: s.user, Identifier: s.identifier, Kind: s.kind, NextRowID: new(int64(0)), Properties: map[string]string{},
	}
	if latest == nil {
		return next
	}
	next.ID, next.IndexManifest, next.Watermark, next.LogOffsets = latest.ID+1, latest.IndexManifest, latest.Watermark, latest.LogOffsets
	if latest.NextRowID != nil {
		next.NextRowID = latest.NextRowID
	}
	// A snapshot has statistics only of its own schema.
	if latest.SchemaID == next.SchemaID {
		next.Statistics = latest.Statistics
	}
	if at, ever := LastOtherCommit(latest); ever {
		next.Properties[otherEngineProperty] = strconv.FormatInt(at.UnixMilli(), 10)
	}
	return next
}

func (c *Committer) writeLists(ctx context.Context, s *step, next *snapshot.Snapshot, base manifests, effect effect) (err error) {
	// What an overwrite removes differs between attempts.
	if s.delta == nil || s.overwrite != nil {
		if s.delta, err = c.stage(ctx, s, effect.removed, s.files.Added); err != nil {
			return err
		}
	}
	next.Delta = s.delta.list
	if len(s.files.Changelog) > 0 && s.overwrite == nil {
		if s.changelog == nil {
			if s.changelog, err = c.stage(ctx, s, nil, s.files.Changelog); err != nil {
				return err
			}
		}
		next.Changelog, next.ChangelogRecords = s.changelog.list, &s.changelog.records
	}
	if effect.indexesChanged {
		if next.IndexManifest, err = c.branch.WriteIndexManifest(ctx, effect.indexes); err != nil {
			return err
		}
		s.written = append(s.written, next.IndexManifest)
	}
	if next.Base, err = c.branch.WriteList(ctx, base); err == nil {
		s.written = append(s.written, next.Base.Name)
	}
	return err
}

// stage writes the DELETE entries first: expiry removes a file whose last entry is one.
func (c *Committer) stage(ctx context.Context, s *step, removed, added []*snapshot.Entry) (*staged, error) {
	entries := make([]snapshot.ManifestEntry, 0, len(removed)+len(added))
	for _, e := range removed {
		entries = append(entries, snapshot.ManifestEntry{Entry: e, Delete: true})
	}
	for _, e := range added {
		entries = append(entries, snapshot.ManifestEntry{Entry: e})
	}
	all, err := c.writeManifests(ctx, s, func(w *snapshot.ManifestWriter) error { return w.Add(ctx, entries...) })
	if err != nil {
		return nil, err
	}
	list, err := c.branch.WriteList(ctx, all)
	if err != nil {
		return nil, err
	}
	s.written = append(s.written, list.Name)
	return &staged{list: list, removed: removed, records: rowsOf(added) - rowsOf(removed), names: append(manifestNames(all), list.Name)}, nil
}

func (c *Committer) writeManifests(ctx context.Context, s *step, fill func(*snapshot.ManifestWriter) error) (manifests, error) {
	w := c.branch.NewManifestWriter(s.schema)
	err := fill(w)
	if err == nil {
		err = w.Flush(ctx)
	}
	s.written = append(s.written, manifestNames(w.Written)...)
	return w.Written, err
}

func (c *Committer) countRecords(ctx context.Context, s *step, latest, next *snapshot.Snapshot, all manifests) error {
	next.DeltaRecords, next.TotalRecords = new(s.delta.records), new(s.delta.records)
	if latest != nil && latest.TotalRecords != nil {
		*next.TotalRecords += *latest.TotalRecords
		return nil
	}
	listing, err := c.branch.LiveIn(ctx, all, snapshot.Filter{})
	*next.TotalRecords += rowsOf(listing.Files)
	return err
}

func (c *Committer) recordMaxSequence(ctx context.Context, s *step, latest, next *snapshot.Snapshot, all manifests) error {
	var known []int64
	if latest != nil {
		if n, err := strconv.ParseInt(latest.Properties[maxSequenceProperty], 10, 64); err == nil {
			known = append(known, n)
		}
	}
	if known == nil {
		if optionOf(s.schema, "write.sequence-number-init-mode") != "snapshot" {
			return nil
		}
		entries, err := c.branch.Entries(ctx, all, snapshot.Filter{})
		if err != nil {
			return err
		}
		for _, e := range entries {
			known = append(known, e.File.MaxSequence)
		}
	}
	for _, e := range s.files.Added {
		known = append(known, e.File.MaxSequence)
	}
	if known != nil {
		next.Properties[maxSequenceProperty] = strconv.FormatInt(slices.Max(known), 10)
	}
	return nil
}

func rowsOf(entries []*snapshot.Entry) (rows int64) {
	for _, e := range entries {
		rows += e.File.Rows
	}
	return rows
}

func manifestNames(all manifests) []string {
	names := make([]string, len(all))
	for i, m := range all {
		names[i] = m.Name
	}
	return names
}
