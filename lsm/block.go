package lsm

import (
	"context"
	"slices"
	"sort"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lsm/engine"
)

// block is some records of one file, in the order of their keys, with the cursors that read them.
type block struct {
	file    *datafile.Handle
	window  rowset.Range
	rows    []int32 // Of window; nil for all.
	keys    vector.Batch
	passive bool // See [Options.Passive].

	// The losers go to mask, if there is one, in which the window starts at first.
	mask  *rowset.Mask
	first int64

	// What only a contested block needs.
	fields    []*vector.Vector
	sequences []int64 // Nil if the file's range of sequence numbers settles the order.
	kinds     []int64 // Nil unless retractions are to be ignored.
	deleted   *roaring.Bitmap

	keyCursors                 datafile.Keys
	fieldCursors               []datafile.Cursor
	sequenceCursor, kindCursor datafile.Cursor
	values                     []*datafile.Cursor // Of the fields that a stream reads; some are the cursors above.
	stored, ranks              []*vector.Vector
	wideSequences, wideKinds   vector.Vector
}

func (b *block) attach(file *datafile.File, options *Options) {
	if b.file != nil && b.file.File == file {
		return
	}
	b.detach()
	b.file = file.Open()
	b.keyCursors.Attach(b.file)
	if b.ranks == nil {
		b.allocate(file.Source.Key, options)
	}
	for i, field := range options.Engine.Sequence {
		b.fieldCursors[i].Attach(b.file, field)
	}
	for i, field := range options.Fields {
		b.values[i].Attach(b.file, field)
	}
	b.sequenceCursor.Attach(b.file, datafile.Sequence)
	b.kindCursor.Attach(b.file, datafile.Kind)
}

// allocate gives a field one cursor, whatever it is needed for, so that no page is decoded twice.
func (b *block) allocate(key []int, options *Options) {
	sequence := options.Engine.Sequence
	b.stored, b.keys.Columns, b.ranks = make([]*vector.Vector, len(key)), make([]*vector.Vector, len(key)), vector.NewVectors(len(key))
	b.fields, b.fieldCursors = make([]*vector.Vector, len(sequence)), make([]datafile.Cursor, len(sequence))
	for _, field := range options.Fields {
		cursor := new(datafile.Cursor)
		switch {
		case field == datafile.Sequence:
			cursor = &b.sequenceCursor
		case field == datafile.Kind:
			cursor = &b.kindCursor
		case slices.Contains(key, field):
			cursor = &b.keyCursors.Cursors[slices.Index(key, field)]
		case slices.Contains(sequence, field):
			cursor = &b.fieldCursors[slices.Index(sequence, field)]
		}
		b.values = append(b.values, cursor)
	}
}

func (b *block) detach() {
	b.keyCursors.Detach()
	for i := range b.fieldCursors {
		b.fieldCursors[i].Detach()
	}
	for _, cursor := range b.values {
		cursor.Detach()
	}
	b.sequenceCursor.Detach()
	b.kindCursor.Detach()
	b.file.Close()
	b.file = nil
}

// loadKeys makes b the given rows of window, or all if rows is nil.
func (b *block) loadKeys(ctx context.Context, window rowset.Range, rows []int32) (err error) {
	b.window, b.rows = window, rows
	for c := range b.stored {
		if b.stored[c], err = b.keyCursors.Cursors[c].Read(ctx, window, rows); err != nil {
			return err
		}
		b.keys.Columns[c], b.keys.Len = InKeyOrder(b.stored[c], b.ranks[c]), b.stored[c].Len
	}
	return nil
}

// InKeyOrder turns floats into integers, since Paimon tells -0.0 from 0.0 and the kernels do not.
func InKeyOrder(v, ranks *vector.Vector) *vector.Vector {
	if v.Width != vector.Float64 {
		return v
	}
	ranks.Reset(vector.Int64, v.Len)
	ranks.Nulls = v.Nulls
	for i := range v.Len {
		vector.Values[int64](ranks)[i] = types.FloatKeyRank(v.FloatAt(i))
	}
	return ranks
}

// loadOrder reads what decides between b's records and others.
func (b *block) loadOrder(ctx context.Context, withSequences, withKinds bool) (err error) {
	for c := range b.fields {
		if b.fields[c], err = b.fieldCursors[c].Read(ctx, b.window, b.rows); err != nil {
			return err
		}
	}
	b.sequences, b.kinds = nil, nil
	if withSequences {
		b.sequences, err = b.integers(ctx, &b.sequenceCursor, &b.wideSequences)
	}
	if err == nil && withKinds && b.file.MayRetract() {
		b.kinds, err = b.integers(ctx, &b.kindCursor, &b.wideKinds)
	}
	if err == nil {
		b.deleted, err = b.file.Deleted(ctx)
	}
	return err
}

func (b *block) integers(ctx context.Context, cursor *datafile.Cursor, wide *vector.Vector) ([]int64, error) {
	v, err := cursor.Read(ctx, b.window, b.rows)
	if err != nil {
		return nil, err
	}
	return vector.Values[int64](v.As(vector.Int64, wide)), nil
}

// key returns record i's key.
func (b *block) key(i int) []types.Value {
	key := make([]types.Value, len(b.stored))
	for c, column := range b.stored {
		key[c] = column.Value(i)
	}
	return key
}

func (b *block) compare(i int, other *block, j int) int {
	return vector.CompareRows(b.keys.Columns, i, other.keys.Columns, j)
}

// countUpTo counts the records whose key is at most the last of other.
func (b *block) countUpTo(other *block) int {
	return sort.Search(b.keys.Len, func(i int) bool { return b.compare(i, other, other.keys.Len-1) > 0 })
}

// abstains reports whether record i neither wins nor hides another.
func (b *block) abstains(i int32) bool {
	if b.kinds != nil && engine.Retracts(int8(b.kinds[i])) {
		return true
	}
	return b.deleted != nil && b.deleted.Contains(uint32(b.window.From+int64(b.offset(i))))
}

// offset returns the row of record i, counted from the window's start.
func (b *block) offset(i int32) int32 {
	if b.rows != nil {
		return b.rows[i]
	}
	return i
}

func (b *block) sequence(i int32) int64 {
	if b.sequences != nil {
		return b.sequences[i]
	}
	return b.file.MinSequence
}
