package storage

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"sort"
	"sync"
)

const (
	// maxGap is the most unwanted bytes that are fetched to save a request.
	maxGap = 128 << 10
	// maxPiece is the size of the largest prefetch request. Larger ranges go over several connections.
	maxPiece = 1 << maxPieceBits

	maxPieceBits = 22
)

// Range is a part of a file.
type Range struct {
	Offset, Length int64
}

func (r Range) end() int64 { return r.Offset + r.Length }

// piece is one prefetch request and its result.
type piece struct {
	Range
	ctx    context.Context
	cancel context.CancelFunc
	done   chan struct{} // Closed once buffer and err are set.
	buffer *[]byte
	err    error

	// Guarded by the file's lock.
	holders  int // Prefetches and reads that want the piece.
	finished bool
}

// Prefetch starts fetching ranges that will be read soon, and returns at once. They are held until release, which
// also cancels what is unfinished. Errors are left for [File.Read] to report. On local disk it does nothing.
func (f *File) Prefetch(ctx context.Context, ranges []Range) (release func()) {
	if !f.path.Remote() {
		return func() {}
	}
	var held, fresh []*piece
	f.mu.Lock()
	for _, wanted := range coalesce(f.withoutKept(ctx, ranges), f.size) {
		overlapping := f.hold(wanted)
		held = append(held, overlapping...)
		for _, missing := range gaps(wanted, overlapping) {
			fresh = appendPieces(ctx, fresh, missing)
		}
	}
	f.pieces = append(f.pieces, fresh...)
	slices.SortFunc(f.pieces, func(a, b *piece) int { return cmp.Compare(a.Offset, b.Offset) })
	f.mu.Unlock()
	go f.fetchInOrder(fresh)
	return sync.OnceFunc(func() { f.release(append(held, fresh...)) })
}

// coalesce clips ranges to the file, orders them and joins those that are near each other.
func coalesce(ranges []Range, size int64) []Range {
	sorted := slices.Clone(ranges)
	slices.SortFunc(sorted, func(a, b Range) int { return cmp.Compare(a.Offset, b.Offset) })
	joined := sorted[:0]
	for _, r := range sorted {
		if r.Offset < 0 || r.Offset >= size || r.Length <= 0 {
			continue
		}
		r.Length = min(r.Length, size-r.Offset)
		if last := len(joined) - 1; last >= 0 && r.Offset-joined[last].end() <= maxGap {
			joined[last].Length = max(joined[last].Length, r.end()-joined[last].Offset)
		} else {
			joined = append(joined, r)
		}
	}
	return joined
}

// gaps returns the parts of wanted that the pieces, which all overlap it, leave out.
func gaps(wanted Range, pieces []*piece) []Range {
	var missing []Range
	next := wanted.Offset
	for _, p := range pieces {
		if p.Offset > next {
			missing = append(missing, Range{next, p.Offset - next})
		}
		next = p.end()
	}
	if next < wanted.end() {
		missing = append(missing, Range{next, wanted.end() - next})
	}
	return missing
}

// appendPieces cuts r into equal pieces.
func appendPieces(ctx context.Context, pieces []*piece, r Range) []*piece {
	for left := (r.Length + maxPiece - 1) / maxPiece; left > 0; left-- {
		p := &piece{Range: Range{r.Offset, r.Length / left}, done: make(chan struct{}), holders: 1}
		p.ctx, p.cancel = context.WithCancel(ctx)
		pieces = append(pieces, p)
		r = Range{p.end(), r.Length - p.Length}
	}
	return pieces
}

// hold returns the pieces that overlap r, for the caller to release. It needs the lock.
func (f *File) hold(r Range) []*piece {
	var held []*piece
	first := sort.Search(len(f.pieces), func(i int) bool { return f.pieces[i].end() > r.Offset })
	for _, p := range f.pieces[first:] {
		if p.Offset >= r.end() {
			break
		}
		p.holders++
		held = append(held, p)
	}
	return held
}

func (f *File) release(pieces []*piece) {
	f.mu.Lock()
	defer f.mu.Unlock()
	dropped := false
	for _, p := range pieces {
		if p.holders--; p.holders == 0 {
			p.cancel()
			p.recycleIfIdle()
			dropped = true
		}
	}
	if dropped {
		f.pieces = slices.DeleteFunc(f.pieces, func(p *piece) bool { return p.holders == 0 })
	}
}

// fetchInOrder starts the earliest pieces first, as they are read first.
func (f *File) fetchInOrder(pieces []*piece) {
	slots := f.path.s3.prefetches
	for _, p := range pieces {
		if err := slots.Acquire(p.ctx, 1); err != nil {
			f.finish(p, err)
			continue
		}
		go func() {
			defer slots.Release(1)
			p.buffer = takeBuffer(p.Length)
			f.finish(p, f.object.readAt(p.ctx, (*p.buffer)[:p.Length], p.Offset))
		}()
	}
}

func (f *File) finish(p *piece, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	p.err, p.finished = err, true
	close(p.done)
	p.recycleIfIdle()
}

func (f *File) readThroughPieces(ctx context.Context, dst []byte, offset int64) error {
	wanted := Range{offset, int64(len(dst))}
	f.mu.Lock()
	held := f.hold(wanted)
	f.mu.Unlock()
	defer f.release(held)
	for _, missing := range gaps(wanted, held) {
		if err := f.object.readAt(ctx, dst[missing.Offset-offset:][:missing.Length], missing.Offset); err != nil {
			return err
		}
	}
	for _, p := range held {
		select {
		case <-p.done:
		case <-ctx.Done():
			return ctx.Err()
		}
		start := max(p.Offset, offset)
		part := dst[start-offset : min(p.end(), wanted.end())-offset]
		switch {
		case p.err == nil:
			copy(part, (*p.buffer)[start-p.Offset:])
		case p.ctx.Err() == nil:
			return p.err
		default: // Whoever asked for the piece has given up, but this reader has not.
			if err := f.object.readAt(ctx, part, start); err != nil {
				return err
			}
		}
	}
	return nil
}

// buffers holds idle buffers by the logarithm of their size.
var buffers [maxPieceBits + 1]sync.Pool

func sizeClass(n int64) int { return bits.Len64(uint64(n - 1)) }

func takeBuffer(n int64) *[]byte {
	if buffer, ok := buffers[sizeClass(n)].Get().(*[]byte); ok {
		return buffer
	}
	return new(make([]byte, 1<<sizeClass(n)))
}

func (p *piece) recycleIfIdle() {
	if p.holders == 0 && p.finished && p.buffer != nil {
		buffers[sizeClass(p.Length)].Put(p.buffer)
		p.buffer = nil
	}
}
