package write

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/sorter"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lsm/engine"
)

// longestKey is the most records of one key that wait for the rest before they are folded.
const longestKey = 1 << 15

// keyFolder turns sorted records into one for each key. A record has the schema's columns, its sequence number and
// its kind.
type keyFolder struct {
	keys      []sorter.Key
	folder    *engine.Folder
	onlyAdds  bool
	last      vector.Batch // A copy of the records of the last key, which the next batch may continue.
	finder    vector.RunFinder
	groups    engine.Groups
	kept      []int32
	view, out vector.Batch

	kinds, scratch vector.Vector
}

func newKeyFolder(s *shape, onlyAdds bool) (*keyFolder, error) {
	folder, err := s.newFolder()
	return &keyFolder{keys: s.order[1 : 1+len(s.key)], folder: folder, onlyAdds: onlyAdds}, err
}

func sameKey(keys []sorter.Key, a *vector.Batch, i int, b *vector.Batch, j int) bool {
	for _, key := range keys {
		if key.Compare(a.Columns[key.Column], i, b.Columns[key.Column], j) != 0 {
			return false
		}
	}
	return true
}

// findEnds returns where the records of each key end.
func (k *keyFolder) findEnds(records *vector.Batch) []int32 {
	var plain []*vector.Vector // Their values are equal only if they are stored alike.
	var others []sorter.Key
	for _, key := range k.keys {
		if v := records.Columns[key.Column]; v.Width <= vector.Int128 && v.Dict == nil && v.Nulls == nil {
			plain = append(plain, v)
		} else {
			others = append(others, key)
		}
	}
	_, runs := k.finder.Find(plain, records.Len)
	ends := k.groups.Ends[:0]
	for row := 1; row < records.Len; row++ {
		if runs[row] != runs[row-1] || !sameKey(others, records, row-1, records, row) {
			ends = append(ends, int32(row))
		}
	}
	k.groups.Ends = append(ends, int32(records.Len))
	return k.groups.Ends
}

func (k *keyFolder) add(ctx context.Context, records *vector.Batch, to *sharedFile) error {
	ends, from := k.findEnds(records), int32(0)
	if k.last.Len > 0 && sameKey(k.keys, &k.last, 0, records, 0) {
		k.view.View(records, 0, int(ends[0]))
		k.keep(&k.view)
		if from, ends = ends[0], ends[1:]; len(ends) == 0 {
			return k.shorten()
		}
	}
	if err := k.finish(ctx, to); err != nil {
		return err
	}
	whole, end := ends[:len(ends)-1], from
	if len(whole) > 0 {
		end = whole[len(whole)-1]
		for i := range whole {
			whole[i] -= from
		}
		k.view.View(records, int(from), int(end))
		if err := k.emit(ctx, &k.view, whole, to); err != nil {
			return err
		}
	}
	k.view.View(records, int(end), records.Len)
	k.keep(&k.view)
	return nil
}

func (k *keyFolder) keep(records *vector.Batch) {
	if k.last.Len == 0 {
		k.last.Columns = vector.NewVectors(len(records.Columns))
	}
	for i, column := range records.Columns {
		k.last.Columns[i].Append(column, &k.scratch)
	}
	k.last.Len += records.Len
}

func (k *keyFolder) shorten() error {
	if k.last.Len < longestKey {
		return nil
	}
	folded, err := k.fold(&k.last, []int32{int32(k.last.Len)})
	if k.last.Len = 0; err == nil {
		k.keep(folded)
	}
	return err
}

// finish writes the last key.
func (k *keyFolder) finish(ctx context.Context, to *sharedFile) error {
	if k.last.Len == 0 {
		return nil
	}
	err := k.emit(ctx, &k.last, []int32{int32(k.last.Len)}, to)
	k.last.Len = 0
	return err
}

func (k *keyFolder) emit(ctx context.Context, records *vector.Batch, ends []int32, to *sharedFile) (err error) {
	if len(ends) < records.Len {
		if records, err = k.fold(records, ends); err != nil {
			return err
		}
	}
	kinds := vector.Values[int8](records.Columns[len(records.Columns)-1])
	unwanted := func(kind int8) bool { return kind == engine.Nothing || k.onlyAdds && engine.Retracts(kind) }
	if low, high := vector.Bounds(kinds); (low != engine.Insert || high != engine.Insert) && slices.ContainsFunc(kinds, unwanted) {
		k.kept = k.kept[:0]
		for row, kind := range kinds {
			if !unwanted(kind) {
				k.kept = append(k.kept, int32(row))
			}
		}
		k.out.Take(records, k.kept)
		records = &k.out
	}
	return to.write(ctx, records)
}

func (k *keyFolder) fold(records *vector.Batch, ends []int32) (*vector.Batch, error) {
	fields := len(records.Columns) - 2
	k.groups.Order = vector.Sequence(k.groups.Order, 0, records.Len)
	folded, err := k.folder.Fold(&engine.Records{
		Values: records.Columns[:fields], Sequence: records.Columns[fields], Kinds: vector.Values[int8](records.Columns[fields+1]),
	}, &engine.Groups{Order: k.groups.Order, Ends: ends})
	if err != nil {
		return nil, err
	}
	k.kinds.Wrap(vector.Int8, vector.AsBytes(folded.Kinds))
	return &vector.Batch{Columns: append(slices.Clip(folded.Values), folded.Sequence, &k.kinds), Len: folded.Len()}, nil
}
