// Package snapshot reads and writes a Paimon table's metadata: schemas, snapshots, tags, and the manifests that list its files.
//
//	schema/schema-N      JSON; the highest N is current
//	snapshot/snapshot-N  JSON, naming two manifest lists and an index manifest; snapshot/LATEST hints at N
//	tag/tag-NAME         a copy of a snapshot
//	branch/branch-NAME/  the three above, for another branch
//	manifest/            Avro: lists name manifests, whose entries add and delete data files
package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"sync"

	"github.com/tarnlake/tarn/internal/storage"
)

const (
	mainBranch = "main"
	// none is the id of a schema or snapshot that does not exist.
	none = -1
)

// ErrNoTable means that a folder holds neither a schema nor a snapshot.
var ErrNoTable = errors.New("no Paimon table is there")

// ErrGarbled means that the file of a snapshot or tag is there, but makes no sense.
var ErrGarbled = errors.New("cannot be read")

// Branch reads one branch of a table. Ids are reused after a rollback or a re-creation, so a Branch, which remembers
// schemas by id, serves one statement only. It is safe for use by several goroutines.
type Branch struct {
	table   storage.Path
	name    string
	schemas sync.Map // From id to a *schemaOnce.
	names   names
}

type schemaOnce struct {
	sync.Mutex
	schema *Schema
}

// Main returns the main branch of the table in a folder.
func Main(table storage.Path) *Branch { return &Branch{table: table, name: mainBranch} }

// Named returns another branch of the same table.
func (b *Branch) Named(name string) *Branch { return &Branch{table: b.table, name: name} }

// folder returns one of the branch's own folders.
func (b *Branch) folder(name string) (storage.Path, error) {
	if b.name == mainBranch {
		return b.table.Child(name)
	}
	root, err := b.table.Join("branch").Child("branch-" + b.name)
	return root.Join(name), err
}

// read returns the file kind/kind-suffix.
func (b *Branch) read(ctx context.Context, kind Folder, suffix string) (path storage.Path, data []byte, err error) {
	if path, err = b.Path(kind, suffix); err == nil {
		data, err = path.ReadAll(ctx)
	}
	return path, data, err
}

// Schema returns the schema with an id.
func (b *Branch) Schema(ctx context.Context, id int64) (*Schema, error) {
	entry, ok := b.schemas.Load(id)
	if !ok {
		entry, _ = b.schemas.LoadOrStore(id, new(schemaOnce))
	}
	once := entry.(*schemaOnce)
	once.Lock()
	defer once.Unlock()
	if once.schema == nil {
		path, data, err := b.read(ctx, Schemas, strconv.FormatInt(id, 10))
		if err != nil {
			return nil, err
		}
		once.schema, err = keptParse(ctx, Schemas, id, data, func() (*Schema, error) { return parseSchema(data, id) })
		if err != nil {
			return nil, fmt.Errorf("%s: the schema cannot be read: %w", path, err)
		}
	}
	return once.schema, nil
}

// Snapshot returns the snapshot with an id. If there is none, the error matches [fs.ErrNotExist].
func (b *Branch) Snapshot(ctx context.Context, id int64) (*Snapshot, error) {
	return b.readSnapshot(ctx, Snapshots, strconv.FormatInt(id, 10))
}

// Tag returns the snapshot that a tag keeps. If there is no such tag, the error matches [fs.ErrNotExist].
func (b *Branch) Tag(ctx context.Context, name string) (*Snapshot, error) {
	return b.readSnapshot(ctx, Tags, name)
}

func (b *Branch) readSnapshot(ctx context.Context, kind Folder, suffix string) (*Snapshot, error) {
	path, data, err := b.read(ctx, kind, suffix)
	if err != nil {
		return nil, err
	}
	snapshot, err := keptParse(ctx, Snapshots, 0, data, func() (*Snapshot, error) { return parseSnapshot(data) })
	if err != nil {
		return nil, fmt.Errorf("%s: the %s %w: %w", path, kind, ErrGarbled, err)
	}
	return snapshot, nil
}

// Exists reports whether the branch has a schema, which is what makes a folder a table.
func (b *Branch) Exists(ctx context.Context) (bool, error) {
	id, err := b.highestID(ctx, Schemas)
	return id != none, err
}

// Latest returns the current schema and the newest snapshot, which is nil if nothing was ever committed.
func (b *Branch) Latest(ctx context.Context) (*Schema, *Snapshot, error) {
	if authority := b.Authority(); authority != nil {
		return b.latestOf(ctx, authority)
	}
	return b.latestInFiles(ctx)
}

func (b *Branch) latestInFiles(ctx context.Context) (schema *Schema, snapshot *Snapshot, err error) {
	err = b.together(ctx,
		func(ctx context.Context) error {
			id, err := b.highestID(ctx, Schemas)
			if err == nil && id != none {
				schema, err = b.Schema(ctx, id)
			}
			return err
		},
		func(ctx context.Context) (err error) {
			snapshot, err = b.latestSnapshot(ctx)
			return err
		})
	switch {
	case err != nil:
	case schema == nil && snapshot == nil:
		err = fmt.Errorf("%s: %w", b.table, ErrNoTable)
	case schema == nil || snapshot != nil && snapshot.SchemaID > schema.ID:
		// The table was altered and written between the two reads, or else the schema is lost, and reading it says so.
		schema, err = b.Schema(ctx, snapshot.SchemaID)
	}
	if err != nil {
		return nil, nil, err
	}
	return schema, snapshot, nil
}

func (b *Branch) latestSnapshot(ctx context.Context) (*Snapshot, error) {
	hint, err := b.latestHint(ctx)
	if err != nil {
		return nil, err
	}
	if snapshot, err := b.ifNewest(ctx, hint); snapshot != nil || err != nil {
		return snapshot, err
	}
	id, err := b.highestID(ctx, Snapshots)
	if err == nil && id < hint {
		// A rollback lowers the hint before it deletes snapshots. If the hint stands, a committed snapshot is lost,
		// and reading it says so.
		hint, err = b.latestHint(ctx)
		id = max(id, hint)
	}
	if err != nil || id == none {
		return nil, err
	}
	return b.Snapshot(ctx, id)
}

// latestHint returns the id in LATEST, or none if that file is missing or garbled.
func (b *Branch) latestHint(ctx context.Context) (int64, error) {
	folder, err := b.folder("snapshot")
	if err != nil {
		return none, err
	}
	text, err := folder.Join(string(LatestHint)).ReadAll(ctx)
	id, ok := parseID(strings.TrimSpace(string(text)))
	if err != nil || !ok || id == 0 {
		return none, unlessMissing(err)
	}
	return id, nil
}

// ifNewest returns a snapshot, or nil if it is missing or has a successor.
func (b *Branch) ifNewest(ctx context.Context, id int64) (*Snapshot, error) {
	if id == none {
		return nil, nil
	}
	var hinted, next *Snapshot
	fetch := func(into **Snapshot, id int64) func(context.Context) error {
		return func(ctx context.Context) (err error) {
			*into, err = b.Snapshot(ctx, id)
			return unlessMissing(err)
		}
	}
	if err := b.together(ctx, fetch(&hinted, id), fetch(&next, id+1)); err != nil || next != nil {
		return nil, err
	}
	return hinted, nil
}

// highestID lists the files kind/kind-N.
func (b *Branch) highestID(ctx context.Context, kind Folder) (int64, error) {
	ids, err := b.IDs(ctx, kind)
	if len(ids) == 0 {
		return none, err
	}
	return ids[len(ids)-1], err
}

func parseID(digits string) (int64, bool) {
	id, err := strconv.ParseUint(digits, 10, 62)
	return int64(id), err == nil
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
