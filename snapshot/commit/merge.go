package commit

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/snapshot"
)

type manifests = []*snapshot.ManifestMeta

// mergeMemo is the last attempt's merge. Without it, a merging commit would be too slow ever to win a busy table.
type mergeMemo struct {
	input  []string
	output manifests
}

// mergeManifests returns the base list of the next snapshot.
func (c *Committer) mergeManifests(ctx context.Context, s *step, all manifests) (merged manifests, err error) {
	options, names := s.schema.Options, manifestNames(all)
	if n := len(s.merge.input); n > 0 && n <= len(all) && slices.Equal(s.merge.input, names[:n]) {
		return slices.Concat(s.merge.output, all[n:]), nil
	}
	if s.kind != snapshot.Compact && options.Bool("write-only", false) && options.Bool("manifest.merge.skip-on-write-only", false) {
		return all, nil
	}
	var untidySize int64
	for _, m := range all {
		if isUntidy(s.schema, m) {
			untidySize += m.Size
		}
	}
	if s.manifestsOnly || untidySize >= options.Bytes("manifest.full-compaction-threshold-size", 16<<20) {
		merged, err = c.mergeFully(ctx, s, all)
	} else {
		merged, err = c.mergeRuns(ctx, s, all)
	}
	if err == nil && !slices.Equal(merged, all) {
		s.merge = mergeMemo{input: names, output: merged}
	}
	return merged, err
}

func isUntidy(schema *snapshot.Schema, m *snapshot.ManifestMeta) bool {
	return m.Deleted > 0 || m.Size < schema.TargetManifestSize()
}

// mergeRuns merges neighbours that together reach the target size, and the rest if they are many.
func (c *Committer) mergeRuns(ctx context.Context, s *step, all manifests) (merged manifests, err error) {
	target, minCount := s.schema.TargetManifestSize(), s.schema.Options.Int("manifest.merge-min-count", 30)
	start, size := 0, int64(0)
	for i, m := range all {
		run := all[start : i+1]
		if size += m.Size; size < target && (i < len(all)-1 || len(run) < minCount) {
			continue
		}
		if len(run) > 1 {
			if run, err = c.mergeRun(ctx, s, run); err != nil {
				return nil, err
			}
		}
		merged, start, size = append(merged, run...), i+1, 0
	}
	return append(merged, all[start:]...), nil
}

// mergeRun drops each ADD that has its DELETE in the run. A DELETE whose ADD is in an earlier manifest stays.
func (c *Committer) mergeRun(ctx context.Context, s *step, run manifests) (manifests, error) {
	entries, err := c.branch.Entries(ctx, run, snapshot.Filter{})
	if err != nil {
		return nil, err
	}
	added := make(map[snapshot.Identity]int, len(entries))
	for i, e := range entries {
		identity := e.Identity()
		if at, found := added[identity]; e.Delete && found {
			entries[at].Entry, entries[i].Entry = nil, nil
			delete(added, identity)
		} else if !e.Delete {
			added[identity] = i
		}
	}
	entries = slices.DeleteFunc(entries, func(e snapshot.ManifestEntry) bool { return e.Entry == nil })
	return c.writeManifests(ctx, s, func(w *snapshot.ManifestWriter) error { return w.Add(ctx, entries...) })
}

// mergeFully applies and drops every DELETE. A full manifest that loses nothing is kept. Beside the DELETE entries,
// it holds about one full manifest in memory.
func (c *Committer) mergeFully(ctx context.Context, s *step, all manifests) (manifests, error) {
	deleted, err := c.deletedIn(ctx, s, all)
	if err != nil {
		return nil, err
	}
	var kept, candidates manifests
	for _, m := range all {
		if len(deleted) > 0 || isUntidy(s.schema, m) {
			candidates = append(candidates, m)
		} else {
			kept = append(kept, m)
		}
	}
	if len(deleted) == 0 && len(candidates) < 2 {
		return all, nil
	}
	rewritten, err := c.writeManifests(ctx, s, func(w *snapshot.ManifestWriter) error {
		return c.inGroups(ctx, s, candidates, func(group manifests, entries []snapshot.ManifestEntry) error {
			count := len(entries)
			entries = slices.DeleteFunc(entries, func(e snapshot.ManifestEntry) bool { return deleted[e.Identity()] })
			if len(entries) == count && !isUntidy(s.schema, group[0]) {
				kept = append(kept, group...)
				return nil
			}
			return w.Add(ctx, entries...)
		})
	})
	return append(kept, rewritten...), err
}

func (c *Committer) deletedIn(ctx context.Context, s *step, all manifests) (map[snapshot.Identity]bool, error) {
	deleted := map[snapshot.Identity]bool{}
	deleting := slices.DeleteFunc(slices.Clone(all), func(m *snapshot.ManifestMeta) bool { return m.Deleted == 0 })
	return deleted, c.inGroups(ctx, s, deleting, func(_ manifests, entries []snapshot.ManifestEntry) error {
		for _, e := range entries {
			if e.Delete {
				deleted[e.Identity()] = true
			}
		}
		return nil
	})
}

// inGroups reads small manifests together, and each full one alone.
func (c *Committer) inGroups(ctx context.Context, s *step, all manifests, visit func(manifests, []snapshot.ManifestEntry) error) error {
	for len(all) > 0 {
		n, size := 1, all[0].Size
		for ; n < len(all) && size+all[n].Size < s.schema.TargetManifestSize(); n++ {
			size += all[n].Size
		}
		entries, err := c.branch.Entries(ctx, all[:n], snapshot.Filter{})
		if err == nil {
			err = visit(all[:n], entries)
		}
		if err != nil {
			return err
		}
		all = all[n:]
	}
	return nil
}
