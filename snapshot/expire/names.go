package expire

import (
	"context"
	"errors"
	"strings"
	"unicode"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/snapshot"
)

const mainBranch = "main"

// ErrExists means that the name of a tag or branch is taken.
var ErrExists = errors.New("already exists")

// newPath returns the path for a new tag, consumer or branch. Hadoop cannot list a folder in which a name has a colon.
func (p *pass) newPath(kind snapshot.Folder, name string) (storage.Path, error) {
	if strings.TrimSpace(name) == "" || strings.ContainsAny(name, `/\:`) || strings.ContainsFunc(name, unicode.IsControl) {
		return storage.Path{}, p.errorf(`%q cannot name a %s: a name must not be blank, or contain /, \, : or a control character`, name, kind)
	}
	path, err := p.branch.Path(kind, name)
	if err == nil {
		err = p.checkInside(path)
	}
	return path, err
}

// find returns the tag or consumer that has a name.
func (p *pass) find(ctx context.Context, kind snapshot.Folder, name string) (member, error) {
	members, err := p.members(ctx, p.branch, kind)
	if err != nil {
		return member{}, err
	}
	var names []string
	for _, m := range members {
		if m.name == name {
			return m, nil
		}
		names = append(names, m.name)
	}
	return member{}, p.noSuch(kind, name, names)
}

func (p *pass) noSuch(kind snapshot.Folder, name string, names []string) error {
	return p.errorf("there is no %s %q%s", kind, name, suggest.Hint(name, names))
}

// noSnapshot explains the error of reading a snapshot.
func (p *pass) noSnapshot(ctx context.Context, id int64, cause error) error {
	if unlessMissing(cause) != nil {
		return cause
	}
	ids, err := p.branch.IDs(ctx, snapshot.Snapshots)
	if err != nil || len(ids) == 0 {
		return p.errorf("there is no snapshot %d", id)
	}
	return p.errorf("there is no snapshot %d; the table has %d to %d", id, ids[0], ids[len(ids)-1])
}

// Version names a state of the table: a tag if Tag is set, else the snapshot with an id, or else the latest one.
type Version struct {
	Tag string
	ID  *int64
}

// source is a snapshot, and the file that keeps it from expiring.
type source struct {
	*snapshot.Snapshot
	path storage.Path
}

// resolve finds a version. An expired snapshot is found in a tag of it.
func (p *pass) resolve(ctx context.Context, version Version) (source, error) {
	if version.Tag != "" {
		found, err := p.find(ctx, snapshot.Tags, version.Tag)
		if err != nil {
			return source{}, err
		}
		s, err := p.branch.Tag(ctx, version.Tag)
		return source{s, found.Path}, err
	}
	if version.ID == nil && p.latest == nil {
		return source{}, p.errorf("the table has no snapshot yet")
	} else if version.ID == nil {
		version.ID = &p.latest.ID
	}
	s, missing := p.branch.Snapshot(ctx, *version.ID)
	if missing == nil {
		file, err := p.fileOf(snapshot.Snapshots, s)
		return source{s, file.Path}, err
	} else if unlessMissing(missing) != nil {
		return source{}, missing
	}
	tags, err := p.readTags(ctx)
	if err != nil {
		return source{}, err
	}
	for _, t := range tags {
		if t.ID == *version.ID {
			return source{t.Snapshot, t.Path}, nil
		}
	}
	return source{}, p.noSnapshot(ctx, *version.ID, missing)
}

// untagged returns the file of the snapshot itself.
func (s source) untagged() []byte {
	if s.TagCreated == nil && s.TagRetained == nil {
		return s.Stored
	}
	plain := *s.Snapshot
	plain.TagCreated, plain.TagRetained = nil, nil
	return plain.Encode()
}

// checkReadable refuses a snapshot whose manifests are gone, as they are midway through Java's expiry.
func (p *pass) checkReadable(ctx context.Context, s source) error {
	return p.newSieve(nil, true).keepState(ctx, s.Snapshot)
}

// confirm checks that a source outlasted the making of a reference to it. If not, its files may be going, and the
// reference is undone.
func (p *pass) confirm(ctx context.Context, s source, undo func() error) error {
	_, err := s.path.ReadAll(ctx)
	if unlessMissing(err) != nil || err == nil {
		return err
	}
	if err := undo(); err != nil {
		return err
	}
	return p.errorf("snapshot %d expired meanwhile", s.ID)
}
