package expire

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/snapshot/commit"
)

// RemoveOrphans deletes Paimon's files that nothing refers to and that were last changed before olderThan, or a day
// ago if that is zero. A running job's files look like orphans until it commits them.
func (k *Keeper) RemoveOrphans(ctx context.Context, olderThan time.Time) (Result, error) {
	return k.do(ctx, commit.Compacting, func(p *pass, ctx context.Context) error {
		if olderThan.After(p.now) {
			return p.errorf("the time before which orphans are deleted must be in the past, as files that are being written look like orphans")
		}
		return p.removeOrphans(ctx, cmp.Or(olderThan, p.now.Add(-day)))
	})
}

func (p *pass) checkOrphans(ctx context.Context) error {
	if p.options.OrphanInterval <= 0 {
		return nil
	}
	if !p.now.Before(p.orphansDue) {
		if err := p.check(ctx, commit.Compacting); err != nil {
			return err
		}
		// Even after a failure, the whole table is not listed again at once.
		p.orphansDue = p.now.Add(p.options.OrphanInterval)
		if err := p.removeOrphans(ctx, p.now.Add(-day)); err != nil {
			return err
		}
	}
	p.Next = p.orphansDue
	return nil
}

func (p *pass) removeOrphans(ctx context.Context, olderThan time.Time) error {
	files, err := p.oldFiles(ctx, olderThan)
	if err != nil || len(files) == 0 {
		return err
	}
	if p.latest == nil {
		return p.refusef("the table has files but no snapshot; if its snapshots were lost, all of its data would look like orphans")
	}
	if _, err := p.oldestConsumed(ctx); err != nil {
		return err
	}
	if files, _, err = p.unreferenced(ctx, files, scope{mentions: true}); err != nil {
		return err
	}
	return p.removeAll(ctx, files)
}

// oldFiles lists the files that are named as Paimon names those of their folder.
func (p *pass) oldFiles(ctx context.Context, olderThan time.Time) (files []File, err error) {
	patterns, err := p.fileFolders(ctx)
	if err != nil {
		return nil, err
	}
	var folders []storage.Path
	for folder := range patterns {
		if p.inside(folder) {
			folders = append(folders, folder)
		}
	}
	err = p.listAll(ctx, folders, func(folder storage.Path, file storage.Details) {
		path := folder.Join(file.Name)
		if !file.Dir && file.Modified.Before(olderThan) && patterns[folder].MatchString(file.Name) && !p.gone[path] && !path.IsLink() {
			files = append(files, File{path, file.Size})
		}
	})
	slices.SortFunc(files, byPath)
	return files, err
}

// fileFolders returns the folders that can have orphans, each with the pattern of their names.
func (p *pass) fileFolders(ctx context.Context) (map[storage.Path]*regexp.Regexp, error) {
	const unique = `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`
	named := func(pattern string) *regexp.Regexp {
		return regexp.MustCompile(`^(` + pattern + `|\..+\.` + unique + `\.tmp)$`)
	}
	table, temporary := p.branch.Table(), regexp.MustCompile(`^\..+\.`+unique+`\.tmp$`)
	patterns := map[storage.Path]*regexp.Regexp{
		table.Join(manifestFolder):   named(`(index-)?manifest-([^.]+|` + unique + `-\d+\..+)`),
		table.Join(indexFolder):      named(`index-[^.]+`),
		table.Join(statisticsFolder): named(`stat-[^.]+`),
	}
	for _, kind := range []snapshot.Folder{snapshot.Snapshots, snapshot.Changelogs, snapshot.Tags, snapshot.Consumers, snapshot.Schemas} {
		if folder, err := p.branch.FolderPath(kind); err == nil {
			patterns[folder] = temporary
		}
	}
	// The prefixes can be changed, so a name with any other counts if the rest is as Paimon makes it.
	inBucket := named(`((data|changelog)-[^.]+|.*` + unique + `-\d+)(\.\w+)?\.(parquet|orc|avro)(\.index)?|(data|index)-[^.]+\.index|index-[^.]+`)
	buckets, err := p.bucketFolders(ctx)
	for _, folder := range buckets {
		patterns[folder] = inBucket
	}
	return patterns, err
}

func (p *pass) bucketFolders(ctx context.Context) ([]storage.Path, error) {
	root, err := p.layout.DataFolder()
	if err != nil || !p.inside(root) {
		return nil, err
	}
	folders, bucket := []storage.Path{root}, regexp.MustCompile(`^`+bucketPrefix+`(\d+|postpone)$`)
	for depth := 0; depth <= len(p.schema.PartitionKeys) && err == nil; depth++ {
		wanted := bucket.MatchString
		if depth < len(p.schema.PartitionKeys) {
			wanted = func(name string) bool { return strings.HasPrefix(name, p.layout.PartitionPrefix(depth)) }
		}
		var below []storage.Path
		err = p.listAll(ctx, folders, func(folder storage.Path, entry storage.Details) {
			if entry.Dir && wanted(entry.Name) {
				below = append(below, folder.Join(entry.Name))
			}
		})
		folders = below
	}
	return folders, err
}

// listAll visits the members of folders, one at a time.
func (p *pass) listAll(ctx context.Context, folders []storage.Path, visit func(folder storage.Path, entry storage.Details)) error {
	var mutex sync.Mutex
	return p.inParallel(ctx, len(folders), func(i int) error {
		listed, err := folders[i].ListDetails(ctx)
		mutex.Lock()
		defer mutex.Unlock()
		for _, entry := range listed {
			visit(folders[i], entry)
		}
		return unlessMissing(err)
	})
}
