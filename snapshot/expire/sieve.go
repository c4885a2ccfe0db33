package expire

import (
	"context"
	"slices"
	"sync"

	"github.com/tarnlake/tarn/snapshot"
)

// sieve finds out which of some files the snapshots that it is shown need. It goes by names alone, which can only
// keep too much. It reads each manifest once, and is safe for use by several goroutines.
type sieve struct {
	p *pass
	// mentions keeps a file that any entry names, live or not, as Java's search for orphans does.
	mentions bool
	doubtful map[string]bool
	needed   sync.Map
	reads    sync.Map // From the name of a manifest to the function that reads it once.
	decoding chan struct{}
}

// mention is an entry of a doubtful file.
type mention struct {
	identity         snapshot.Identity
	names            []string
	delete, appended bool
}

func (p *pass) newSieve(files []File, mentions bool) *sieve {
	v := &sieve{p: p, mentions: mentions, doubtful: make(map[string]bool, len(files)), decoding: make(chan struct{}, remoteRequests)}
	for _, file := range files {
		v.doubtful[file.Path.Base()] = true
	}
	return v
}

func (v *sieve) keep(names ...string) {
	for _, name := range names {
		if v.doubtful[name] {
			v.needed.Store(name, true)
		}
	}
}

func (v *sieve) unneeded(files []File) []File {
	return slices.DeleteFunc(slices.Clone(files), func(file File) bool {
		_, needed := v.needed.Load(file.Path.Base())
		return needed
	})
}

func (v *sieve) once(name string, read func() ([]mention, error)) ([]mention, error) {
	first, _ := v.reads.LoadOrStore(name, sync.OnceValues(func() ([]mention, error) {
		v.decoding <- struct{}{}
		defer func() { <-v.decoding }()
		return read()
	}))
	return first.(func() ([]mention, error))()
}

func (v *sieve) readManifest(ctx context.Context, m *snapshot.ManifestMeta) (found []mention, err error) {
	entries, err := v.p.branch.Entries(ctx, []*snapshot.ManifestMeta{m}, snapshot.Filter{})
	isDoubtful := func(name string) bool { return v.doubtful[name] }
	for _, e := range entries {
		if !isDoubtful(e.File.Name) && !slices.ContainsFunc(e.File.ExtraFiles, isDoubtful) {
			continue
		}
		if names := append([]string{e.File.Name}, e.File.ExtraFiles...); v.mentions {
			v.keep(names...)
		} else {
			found = append(found, mention{e.Identity(), names, e.Delete, isAppended(e.Entry)})
		}
	}
	return found, err
}

// keepList keeps a list and its manifests, and returns their entries of doubtful files.
func (v *sieve) keepList(ctx context.Context, list snapshot.ManifestList) ([]mention, error) {
	v.keep(list.Name)
	manifests, err := v.p.branch.Manifests(ctx, list)
	if err != nil {
		return nil, err
	}
	for _, m := range manifests {
		v.keep(m.Name)
		v.keep(sidecars(m)...)
	}
	parts := make([][]mention, len(manifests))
	err = v.p.inParallel(ctx, len(manifests), func(i int) (err error) {
		parts[i], err = v.once(manifests[i].Name, func() ([]mention, error) { return v.readManifest(ctx, manifests[i]) })
		return err
	})
	return slices.Concat(parts...), err
}

// keepState keeps what a read of a snapshot or tag needs.
func (v *sieve) keepState(ctx context.Context, s *snapshot.Snapshot) error {
	var entries []mention
	for _, list := range []snapshot.ManifestList{s.Base, s.Delta} {
		found, err := v.keepList(ctx, list)
		if err != nil {
			return err
		}
		entries = append(entries, found...)
	}
	// An entry can be added again after it was deleted.
	balance := map[snapshot.Identity]int{}
	for _, e := range entries {
		if e.delete {
			balance[e.identity] = max(0, balance[e.identity]-1)
		} else {
			balance[e.identity]++
		}
	}
	for _, e := range entries {
		if balance[e.identity] > 0 {
			v.keep(e.names...)
		}
	}
	return v.keepIndexes(ctx, s)
}

func (v *sieve) keepIndexes(ctx context.Context, s *snapshot.Snapshot) error {
	v.keep(s.IndexManifest, s.Statistics, s.Properties[planProperty])
	_, err := v.once(s.IndexManifest, func() ([]mention, error) {
		indexes, err := v.p.branch.IndexEntries(ctx, s)
		for _, e := range indexes {
			v.keep(e.Name)
		}
		return nil, err
	})
	return err
}

func (v *sieve) keepChangelog(ctx context.Context, s *snapshot.Snapshot) error {
	entries, err := v.keepList(ctx, s.Changelog)
	for _, e := range entries {
		v.keep(e.names...)
	}
	return err
}

// keepRetained keeps what a streaming read of an expired snapshot needs.
func (v *sieve) keepRetained(ctx context.Context, branch *snapshot.Branch, s *snapshot.Snapshot) error {
	if err := v.keepChangelog(ctx, s); err != nil {
		return err
	}
	if inDelta, err := deltaIsChangelog(ctx, branch, s); !inDelta {
		return err
	}
	// A job that has its producer in a hint deletes these lists with the snapshot.
	if _, err := v.keepList(ctx, s.Base); unlessMissing(err) != nil {
		return err
	}
	entries, err := v.keepList(ctx, s.Delta)
	for _, e := range entries {
		if !e.delete && e.appended {
			v.keep(e.names...)
		}
	}
	return unlessMissing(err)
}
