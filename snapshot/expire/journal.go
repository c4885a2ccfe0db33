package expire

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/google/uuid"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/snapshot"
)

// A journal is a JSON array of the files that are about to be deleted, as paths in the table. It lies among the
// snapshots, where Java ignores it. It is only a reminder: each file is checked again before it goes.
const journalPrefix = ".tarn-deleting-"

func (p *pass) writeJournal(ctx context.Context, files []File) (storage.Path, error) {
	folder, err := p.branch.FolderPath(snapshot.Snapshots)
	if err != nil {
		return folder, err
	}
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = strings.TrimPrefix(file.Path.String(), p.branch.Table().String())
	}
	data, err := json.Marshal(names)
	path := folder.Join(journalPrefix + uuid.NewString())
	if err == nil {
		err = p.checkInside(path)
	}
	if err == nil {
		err = path.Replace(ctx, data)
	}
	return path, err
}

// finishJournals deletes what earlier passes left undone.
func (p *pass) finishJournals(ctx context.Context) error {
	folder, err := p.branch.FolderPath(snapshot.Snapshots)
	if err != nil {
		return err
	}
	listed, err := folder.List(ctx)
	err = unlessMissing(err)
	for _, entry := range listed {
		if err == nil && strings.HasPrefix(entry.Name, journalPrefix) && !entry.Dir && p.inside(folder) {
			err = p.finishJournal(ctx, folder.Join(entry.Name))
		}
	}
	return err
}

func (p *pass) finishJournal(ctx context.Context, journal storage.Path) error {
	data, err := journal.ReadAll(ctx)
	if err != nil {
		return unlessMissing(err)
	}
	var names []string
	_ = json.Unmarshal(data, &names) // A garbled journal leaves orphans.
	files := make([]File, len(names))
	for i, name := range names {
		files[i].Path = p.branch.Table().Join(name)
	}
	if files, _, err = p.unreferenced(ctx, p.removable(files), scope{}); err != nil {
		return err
	}
	if err := p.removeAll(ctx, files); err != nil || p.options.DryRun {
		return err
	}
	return journal.Remove(ctx)
}
