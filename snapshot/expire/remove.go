package expire

import (
	"context"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/snapshot"
)

// sweep deletes some snapshots, changelogs or tags by calling retire, and then those of their files that nothing
// else needs.
func (p *pass) sweep(ctx context.Context, heads, files []File, within scope, retire func(context.Context) error) (err error) {
	for _, head := range heads {
		if err := p.checkInside(head.Path); err != nil {
			return err
		}
	}
	files = p.removable(files)
	for _, head := range heads {
		p.gone[head.Path] = true
	}
	defer func() {
		if err != nil { // Later duties must go by what is still stored.
			clear(p.gone)
		}
	}()
	var recheck func() ([]File, error)
	if len(files) > 0 {
		if files, recheck, err = p.unreferenced(ctx, files, within); err != nil {
			return err
		}
	}
	if len(files) == 0 || p.options.DryRun {
		if err := retire(ctx); err != nil {
			return err
		}
		return p.removeAll(ctx, files)
	}
	journal, err := p.writeJournal(ctx, files)
	if err != nil {
		return err
	}
	if err := retire(ctx); err != nil {
		return err
	}
	// Whoever makes a tag or a branch checks afterwards that its source is still there, so one of us sees the other.
	if files, err = recheck(); err != nil {
		return err
	}
	if err := p.removeAll(ctx, files); err != nil {
		return err
	}
	return journal.Remove(ctx)
}

// removable returns, in order, those files that lie in the table's own folders for data, indexes and manifests.
func (p *pass) removable(files []File) []File {
	table := p.branch.Table()
	files = slices.DeleteFunc(files, func(file File) bool {
		folder := file.Path.Parent()
		shared := folder.Parent() == table && slices.Contains([]string{manifestFolder, indexFolder, statisticsFolder}, folder.Base())
		return !shared && (folder == table || !strings.HasPrefix(folder.Base(), bucketPrefix)) || !p.inside(folder) || p.gone[file.Path]
	})
	slices.SortFunc(files, byPath)
	return files
}

// inside reports whether a folder is in the table's, with no symbolic link on the way.
func (p *pass) inside(folder storage.Path) bool {
	if table := p.branch.Table(); folder == table || !folder.Within(table) {
		return folder == table
	}
	link, known := p.links[folder]
	if !known {
		link = folder.IsLink()
		p.links[folder] = link
	}
	return !link && p.inside(folder.Parent())
}

func (p *pass) checkInside(file storage.Path) error {
	if !p.inside(file.Parent()) {
		return p.refusef("%s is behind a symbolic link, where Tarn deletes nothing", file)
	}
	return nil
}

// removeInOrder deletes files one after the other.
func (p *pass) removeInOrder(ctx context.Context, files ...File) error {
	for _, file := range files {
		if err := p.checkInside(file.Path); err != nil {
			return err
		}
		if !p.options.DryRun {
			if err := file.Path.Remove(ctx); err != nil {
				return err
			}
		}
		p.gone[file.Path], p.Deleted = true, append(p.Deleted, file)
	}
	return nil
}

// removeAll deletes files that are known to be inside the table, in any order.
func (p *pass) removeAll(ctx context.Context, files []File) error {
	removed := make([]bool, len(files))
	err := p.inParallel(ctx, len(files), func(i int) (err error) {
		if !p.options.DryRun {
			err = files[i].Path.Remove(ctx)
		}
		removed[i] = err == nil
		return err
	})
	for i, file := range files {
		if removed[i] {
			p.gone[file.Path], p.Deleted = true, append(p.Deleted, file)
		}
	}
	p.removeEmptyFolders(ctx, files)
	return err
}

func (p *pass) removeEmptyFolders(ctx context.Context, files []File) {
	options, table := p.schema.Options, p.branch.Table()
	wanted := options.Bool("snapshot.clean-empty-directories", options.Bool("snapshot.expire.clean-empty-directories", false))
	if !wanted || p.options.DryRun || table.Remote() {
		return
	}
	tried := map[storage.Path]bool{}
	for _, file := range files {
		folder := file.Path.Parent()
		if tried[folder] || !strings.HasPrefix(folder.Base(), bucketPrefix) {
			continue
		}
		tried[folder] = true
		for folder != table && folder.Remove(ctx) == nil { // It fails unless the folder is empty.
			folder = folder.Parent()
		}
	}
}

func (p *pass) exclusively(ctx context.Context, work func(context.Context) error) error {
	if p.options.DryRun {
		return work(ctx)
	}
	return p.committer.Exclusively(ctx, work)
}

func (p *pass) replace(ctx context.Context, path storage.Path, data []byte) error {
	if err := p.checkInside(path); err != nil || p.options.DryRun {
		return err
	}
	return path.Replace(ctx, data)
}

func (p *pass) writeHint(ctx context.Context, kind snapshot.Folder, hint snapshot.Hint, id int64) error {
	folder, err := p.branch.FolderPath(kind)
	if err != nil {
		return err
	}
	return p.replace(ctx, folder.Join(string(hint)), []byte(idText(id)))
}

func byPath(a, b File) int { return strings.Compare(a.Path.String(), b.Path.String()) }
