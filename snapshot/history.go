package snapshot

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tarnlake/tarn/internal/storage"
)

// Folder is a kind of metadata that is kept as the files FOLDER/FOLDER-NAME.
type Folder string

// The folders of a branch. Branches belongs to the table, and holds folders.
const (
	Schemas    Folder = "schema"
	Snapshots  Folder = "snapshot"
	Changelogs Folder = "changelog" // Expired snapshots whose changelog is retained.
	Tags       Folder = "tag"
	Consumers  Folder = "consumer"
	Branches   Folder = "branch"
)

// Hint is a file that saves listing the snapshots.
type Hint string

// The hints.
const (
	LatestHint   Hint = "LATEST"
	EarliestHint Hint = "EARLIEST"
)

// Table returns the table's folder.
func (b *Branch) Table() storage.Path { return b.table }

// Name returns the branch's name.
func (b *Branch) Name() string { return b.name }

// FolderPath returns the path of a folder.
func (b *Branch) FolderPath(folder Folder) (storage.Path, error) {
	if folder == Branches {
		return b.table.Child(string(folder))
	}
	return b.folder(string(folder))
}

// Path returns the path of the tag, consumer or branch that has a name.
func (b *Branch) Path(folder Folder, name string) (storage.Path, error) {
	path, err := b.FolderPath(folder)
	if err != nil {
		return path, err
	}
	return path.Child(string(folder) + "-" + name)
}

// PathOfID returns the path of the schema, snapshot or retained changelog that has an id.
func (b *Branch) PathOfID(folder Folder, id int64) (storage.Path, error) {
	return b.Path(folder, strconv.FormatInt(id, 10))
}

// ManifestPath returns the path of a manifest, a list, an index manifest or a manifest's extra file.
func (b *Branch) ManifestPath(name string) (storage.Path, error) {
	return b.table.Join("manifest").Child(name)
}

// Names lists the tags, the consumers, or the branches other than main, in order.
func (b *Branch) Names(ctx context.Context, folder Folder) (names []string, err error) {
	path, err := b.FolderPath(folder)
	if err != nil {
		return nil, err
	}
	entries, err := path.List(ctx)
	for _, entry := range entries {
		if name, ok := strings.CutPrefix(entry.Name, string(folder)+"-"); ok {
			names = append(names, name)
		}
	}
	return names, unlessMissing(err)
}

// IDs lists the schemas, snapshots or retained changelogs, earliest first.
func (b *Branch) IDs(ctx context.Context, folder Folder) (ids []int64, err error) {
	names, err := b.Names(ctx, folder)
	for _, name := range names {
		if id, ok := parseID(name); ok {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, err
}

// EarliestID returns the id of the oldest snapshot that has not expired, or -1 if there is none.
func (b *Branch) EarliestID(ctx context.Context) (int64, error) {
	ids, err := b.IDs(ctx, Snapshots)
	if len(ids) == 0 {
		return none, err
	}
	return ids[0], err
}

// RetainedChangelog returns an expired snapshot whose changelog is kept.
func (b *Branch) RetainedChangelog(ctx context.Context, id int64) (*Snapshot, error) {
	return b.readSnapshot(ctx, Changelogs, strconv.FormatInt(id, 10))
}

// Consumer returns the id of the next snapshot that a consumer will read.
func (b *Branch) Consumer(ctx context.Context, name string) (next int64, err error) {
	path, data, err := b.read(ctx, Consumers, name)
	if err != nil {
		return 0, err
	}
	o, err := parseObject(data)
	if err == nil {
		o.require("nextSnapshot")
		next = o.integer("nextSnapshot", 0)
		err = *o.err
	}
	if err != nil {
		return 0, fmt.Errorf("%s: the consumer cannot be read: %w", path, err)
	}
	return next, nil
}

// Back yields a snapshot, which may be nil, and those before it that have not expired, newest first.
// An error comes last.
func (b *Branch) Back(ctx context.Context, from *Snapshot) iter.Seq2[*Snapshot, error] {
	return func(yield func(*Snapshot, error) bool) {
		for batch := []*Snapshot{from}; len(batch) > 0; {
			for _, snapshot := range batch {
				if snapshot == nil || !yield(snapshot, nil) {
					return
				}
			}
			last := batch[len(batch)-1].ID
			size := min(last-1, 1)
			if b.table.Remote() {
				size = min(last-1, 2*int64(len(batch)), remoteManifests)
			}
			batch = make([]*Snapshot, max(size, 0))
			err := each(ctx, len(batch), len(batch), func(ctx context.Context, i int) (err error) {
				batch[i], err = b.Snapshot(ctx, last-1-int64(i))
				return unlessMissing(err)
			})
			if err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

// WriteHint records the id of the latest or earliest snapshot.
func (b *Branch) WriteHint(ctx context.Context, hint Hint, id int64) error {
	folder, err := b.FolderPath(Snapshots)
	if err != nil {
		return err
	}
	return folder.Join(string(hint)).Replace(ctx, strconv.AppendInt(nil, id, 10))
}
