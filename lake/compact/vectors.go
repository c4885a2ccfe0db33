package compact

import (
	"context"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/snapshot"
)

// marks are the rows of deeper files that newer records replace.
type marks map[*snapshot.DataFile]*roaring.Bitmap

func (m marks) of(file *snapshot.DataFile) *roaring.Bitmap {
	if m[file] == nil {
		m[file] = roaring.New()
	}
	return m[file]
}

func (r *run) addMarks(more marks) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for file, rows := range more {
		r.marks.of(file).Or(rows)
	}
	clear(more)
}

// writeVectors replaces each file of deletion vectors in which one changes. After an error, it leaves no file.
func (r *run) writeVectors(ctx context.Context, plans []*Plan) (added, removed []*snapshot.IndexEntry, err error) {
	var mu sync.Mutex
	err = inParallel(ctx, len(plans), r.threads, func(ctx context.Context, i int) error {
		p := plans[i]
		kept, replaced, changed := r.changedVectors(p)
		if !changed {
			return nil
		}
		vectors, err := r.readVectors(ctx, kept)
		var written *snapshot.IndexEntry
		// Only a new file, even an empty one, replaces that of a bucket.
		if err == nil && (len(vectors) > 0 || !unaware(r.schema)) {
			written, err = r.place(p).WriteDeletions(ctx, r.schema.Options, vectors)
		}
		mu.Lock()
		defer mu.Unlock()
		if removed = append(removed, replaced...); written != nil {
			added = append(added, written)
		}
		return err
	})
	if err != nil {
		for _, e := range added {
			if path, err := r.layout.IndexFile(e); err == nil {
				_ = path.Remove(context.WithoutCancel(ctx)) // An orphan harms no reader.
			}
		}
	}
	return added, removed, err
}

// changedVectors returns the files whose vectors have to be written again, and the index files to be removed by name.
func (r *run) changedVectors(p *Plan) (kept []*snapshot.Entry, replaced []*snapshot.IndexEntry, changed bool) {
	rewritten, outdated := map[*snapshot.Entry]bool{}, map[string]bool{}
	for _, e := range p.Rewrite {
		if rewritten[e] = true; e.Deletions == nil || outdated[e.Deletions.File] {
			continue
		}
		if outdated[e.Deletions.File] = true; unaware(r.schema) {
			replaced = append(replaced, &snapshot.IndexEntry{
				Partition: e.Partition, Bucket: e.Bucket, Type: snapshot.DeletionIndex, Name: e.Deletions.File,
			})
		}
	}
	marked := func(e *snapshot.Entry) bool { return r.marks[&e.File] != nil }
	for _, e := range p.Files {
		if marked(e) || e.Deletions != nil && !rewritten[e] && (outdated[e.Deletions.File] || !unaware(r.schema)) {
			kept = append(kept, e)
		}
	}
	return kept, replaced, len(outdated) > 0 || slices.ContainsFunc(kept, marked)
}

// readVectors returns the deleted rows of some files, old and new, by name.
func (r *run) readVectors(ctx context.Context, entries []*snapshot.Entry) (map[string]*roaring.Bitmap, error) {
	files, err := r.open(entries)
	if err != nil {
		return nil, err
	}
	vectors := make(map[string]*roaring.Bitmap, len(files))
	for _, file := range files {
		if vectors[file.Name] = r.marks[file.DataFile]; vectors[file.Name] == nil {
			vectors[file.Name] = roaring.New()
		}
	}
	return vectors, inParallel(ctx, len(files), parallelRequests, func(ctx context.Context, i int) error {
		files[i].Deletions = entries[i].Deletions // They are kept even while the option is off.
		return addDeleted(ctx, vectors[files[i].Name], files[i])
	})
}

func addDeleted(ctx context.Context, rows *roaring.Bitmap, file *datafile.File) error {
	h := file.Open()
	defer h.Close()
	deleted, err := h.Deleted(ctx)
	if deleted != nil {
		rows.Or(deleted)
	}
	return err
}
