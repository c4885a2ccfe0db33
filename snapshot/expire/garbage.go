package expire

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/snapshot"
)

const (
	manifestFolder   = "manifest"
	indexFolder      = "index"
	statisticsFolder = "statistics"
	bucketPrefix     = "bucket-"
)

// garbage gathers the files that go with some snapshots or tags, unless something else needs them. What is missing
// already is passed over, as Java deletes a snapshot's files before the snapshot. It is safe for use by several
// goroutines.
type garbage struct {
	p     *pass
	mutex sync.Mutex
	files []File
	seen  map[storage.Path]bool
}

func (p *pass) newGarbage() *garbage { return &garbage{p: p, seen: map[storage.Path]bool{}} }

// adder returns a function that adds a file and reports whether it is new. A file without a path in the table stays.
func (g *garbage) adder(size int64) func(storage.Path, error) bool {
	return func(path storage.Path, err error) bool {
		g.mutex.Lock()
		defer g.mutex.Unlock()
		if err != nil || g.seen[path] {
			return false
		}
		g.seen[path], g.files = true, append(g.files, File{path, max(size, 0)})
		return true
	}
}

func (g *garbage) addEntry(e *snapshot.Entry) {
	g.adder(e.File.Size)(g.p.layout.DataFile(e))
	for _, name := range e.File.ExtraFiles {
		g.adder(0)(g.p.layout.ExtraFile(e, name))
	}
}

// addList adds a list and its manifests, which it returns.
func (g *garbage) addList(ctx context.Context, list snapshot.ManifestList) ([]*snapshot.ManifestMeta, error) {
	manifests, err := g.p.branch.Manifests(ctx, list)
	if err != nil || list.Name == "" {
		return nil, unlessMissing(err)
	}
	g.adder(list.Size)(g.p.branch.ManifestPath(list.Name))
	for _, m := range manifests {
		g.adder(m.Size)(g.p.branch.ManifestPath(m.Name))
		for _, name := range sidecars(m) {
			g.adder(0)(g.p.branch.ManifestPath(name))
		}
	}
	return manifests, nil
}

// addLists adds the base and delta lists with their manifests, which it returns.
func (g *garbage) addLists(ctx context.Context, s *snapshot.Snapshot) ([]*snapshot.ManifestMeta, error) {
	base, err := g.addList(ctx, s.Base)
	if err != nil {
		return nil, err
	}
	delta, err := g.addList(ctx, s.Delta)
	return append(base, delta...), err
}

// addIndexes adds a snapshot's indexes, its statistics and its plan of row ids.
func (g *garbage) addIndexes(ctx context.Context, s *snapshot.Snapshot) error {
	if s.Statistics != "" {
		g.adder(0)(g.p.branch.Table().Join(statisticsFolder).Child(s.Statistics))
	}
	if plan := s.Properties[planProperty]; plan != "" && s.Properties["reassign-snapshot-id"] == idText(s.ID) {
		g.adder(0)(g.p.branch.ManifestPath(plan))
	}
	if s.IndexManifest == "" || !g.adder(0)(g.p.branch.ManifestPath(s.IndexManifest)) {
		return nil
	}
	indexes, err := g.p.branch.IndexEntries(ctx, s)
	for _, e := range indexes {
		g.adder(e.Size)(g.p.layout.IndexFile(e))
	}
	return unlessMissing(err)
}

func (g *garbage) addChangelog(ctx context.Context, s *snapshot.Snapshot) error {
	manifests, err := g.addList(ctx, s.Changelog)
	if err != nil {
		return err
	}
	entries, err := g.p.branch.Entries(ctx, manifests, snapshot.Filter{})
	for _, e := range entries {
		g.addEntry(e.Entry)
	}
	return unlessMissing(err)
}

// addRemoved adds those files that a snapshot removed which pass a test. A file that only moved is not among them.
func (g *garbage) addRemoved(ctx context.Context, s *snapshot.Snapshot, test func(*snapshot.Entry) bool) error {
	manifests, err := g.p.branch.Manifests(ctx, s.Delta)
	if err != nil || !slices.ContainsFunc(manifests, func(m *snapshot.ManifestMeta) bool { return m.Deleted > 0 }) {
		return unlessMissing(err)
	}
	entries, err := g.p.branch.Entries(ctx, manifests, snapshot.Filter{})
	added := map[string]bool{}
	for _, e := range entries {
		added[e.File.Name] = added[e.File.Name] || !e.Delete
	}
	for _, e := range entries {
		switch {
		case !e.Delete || !test(e.Entry):
		case added[e.File.Name]: // Its index may have been rebuilt.
			for _, name := range e.File.ExtraFiles {
				g.adder(0)(g.p.layout.ExtraFile(e.Entry, name))
			}
		default:
			g.addEntry(e.Entry)
		}
	}
	return unlessMissing(err)
}

// addTagged adds all that a tag keeps.
func (g *garbage) addTagged(ctx context.Context, s *snapshot.Snapshot) error {
	manifests, err := g.addLists(ctx, s)
	if err != nil {
		return err
	}
	live, err := g.p.branch.LiveIn(ctx, manifests, snapshot.Filter{})
	if err = unlessMissing(err); err != nil {
		return err
	}
	for _, e := range live.Files {
		g.addEntry(e)
	}
	return g.addIndexes(ctx, s)
}

const planProperty = "row-id-reassign.plan"

func sidecars(m *snapshot.ManifestMeta) []string {
	if m.ExtraFiles == nil {
		return nil
	}
	return *m.ExtraFiles
}

// deltaIsChangelog reports whether streaming readers take a snapshot's changes from its appended data files.
func deltaIsChangelog(ctx context.Context, branch *snapshot.Branch, s *snapshot.Snapshot) (bool, error) {
	schema, err := branch.Schema(ctx, s.SchemaID)
	if err != nil {
		return false, err
	}
	producer := strings.TrimSpace(schema.Options["changelog-producer"])
	return s.Changelog.Name == "" && (producer == "" || strings.EqualFold(producer, "none")), nil
}

func isAppended(e *snapshot.Entry) bool { return e.File.Source != snapshot.CompactSource }
