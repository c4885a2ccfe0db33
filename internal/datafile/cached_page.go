package datafile

import (
	"context"
	"crypto/sha256"
	"sync"

	"github.com/tarnlake/tarn/internal/cache"
	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/vector"
)

// keptPage is a decoded page in its narrowest form.
type keptPage struct {
	values     *vector.Vector // Or the codes, as flat integers.
	dictionary *keptDictionary
}

type keptDictionary struct {
	cache.Shared
	entries *vector.Vector
}

// widener turns narrow codes into those that vectors have.
type widener struct{ coded, codes vector.Vector }

// widen returns some of a page's values or codes as a vector of its column.
func (w *widener) widen(v *vector.Vector, d *keptDictionary) *vector.Vector {
	if d == nil {
		return v
	}
	w.coded.WrapCodes(d.entries, v.As(vector.Int32, &w.codes))
	return &w.coded
}

// cachedReader reads the pages of a [cachedColumn].
type cachedReader struct {
	column *cachedColumn
	stored format.Reader
	page   keptPage
	rows   rowset.Range

	widener
	// The last dictionary that came from the file, and the one that is kept in its place.
	storedID uint64
	kept     *keptDictionary
}

var cachedReaders = sync.Pool{New: func() any { return new(cachedReader) }}

func (c *cachedColumn) Reader() format.Reader {
	r, _ := cachedReaders.Get().(*cachedReader)
	r.column = c
	return r
}

func (r *cachedReader) Close() {
	if r.stored != nil {
		r.stored.Close()
	}
	r.codes.Wrap(vector.Int8, nil)
	*r = cachedReader{widener: widener{codes: r.codes}}
	cachedReaders.Put(r)
}

func (r *cachedReader) Size() int64 {
	if r.stored == nil {
		return r.codes.Size()
	}
	return r.codes.Size() + r.stored.Size()
}

func (r *cachedReader) Page(ctx context.Context, row int64) (*vector.Vector, rowset.Range, error) {
	page, rows, err := r.narrowPage(ctx, row)
	if err != nil {
		return nil, rows, err
	}
	return r.widen(page.values, page.dictionary), rows, nil
}

// narrowPage is Page for a caller that widens only the rows it wants.
func (r *cachedReader) narrowPage(ctx context.Context, row int64) (keptPage, rowset.Range, error) {
	if row >= r.rows.From && row < r.rows.To {
		return r.page, r.rows, nil
	}
	r.rows = rowset.Range{}
	rows, err := r.column.PageAround(ctx, row)
	if err == nil {
		r.page, err = r.load(ctx, rows)
	}
	if err == nil {
		r.rows = rows
	}
	return r.page, r.rows, err
}

func (r *cachedReader) load(ctx context.Context, rows rowset.Range) (keptPage, error) {
	kept, filling, err := cache.Fill[keptPage](ctx, r.column.file.cache, r.column.key(cache.Columns, rows.From))
	if filling == nil {
		return kept, err
	}
	defer filling.End()
	page, err := r.decode(ctx, rows.From)
	if err != nil || !filling.Admits(int64(len(page.Data())+len(page.Heap))) {
		return keptPage{values: page}, err
	}
	kept = r.keep(page)
	filling.Offer(kept, kept.cost())
	return kept, nil
}

func (r *cachedReader) decode(ctx context.Context, row int64) (*vector.Vector, error) {
	if r.stored == nil {
		column, err := r.column.open()
		if err != nil {
			return nil, err
		}
		r.stored = column.Reader()
	}
	// The page is about to be kept decoded, so its bytes need not be.
	page, _, err := r.stored.Page(cache.With(ctx, nil), row)
	return page, err
}

// keep copies a page. Narrow integers lose their dictionary, since kernels are quicker on them than on codes.
func (r *cachedReader) keep(page *vector.Vector) keptPage {
	d := page.Dict
	if d == nil || d.ID == 0 || d.Width > vector.Bytes || d.Width <= vector.Int128 && d.Magnitude() < 32 {
		return keptPage{values: page.Narrowest()}
	}
	if d.ID != r.storedID {
		r.storedID, r.kept = d.ID, keepDictionary(r.column.file.cache, d)
	}
	var codes vector.Vector
	codes.Wrap(vector.Int32, page.Data())
	codes.Nulls = page.Nulls
	return keptPage{values: codes.Narrowest(), dictionary: r.kept}
}

// keepDictionary goes by content, so that pages which different statements decode share one copy.
func keepDictionary(c *cache.Cache, stored *vector.Vector) *keptDictionary {
	entries, digest := stored.Narrowest(), sha256.New()
	digest.Write(entries.Data())
	digest.Write(entries.Heap)
	key := cache.Key{Kind: cache.Columns, Of: string(digest.Sum(nil)), At: int64(entries.Len)<<8 | int64(entries.Width)}
	kept, ok := cache.Get[*keptDictionary](c, key)
	if !ok {
		kept = &keptDictionary{cache.Shared{Bytes: entries.Size()}, entries}
		c.Put(key, kept, cache.Cost{Shared: &kept.Shared})
	}
	return kept
}

func (p keptPage) cost() cache.Cost {
	const headerBytes = 256
	cost := cache.Cost{Bytes: headerBytes + p.values.Size()}
	if p.dictionary != nil {
		cost.Shared = &p.dictionary.Shared
	}
	return cost
}
