package orc

import (
	"context"
	"slices"
	"sync"

	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/storage"
)

// chunk is a decompressed piece of a stream.
type chunk struct {
	data []byte
	next int64 // Where the next one starts in the file.
}

var compressedBuffers = sync.Pool{New: func() any { return new([]byte) }}

// loadChunk reads the chunk at an offset, in a stream that ends at another.
func (f *File) loadChunk(ctx context.Context, c *chunk, offset, end int64) error {
	scratch := compressedBuffers.Get().(*[]byte)
	defer compressedBuffers.Put(scratch)
	length, compressed := min(end-offset, plainChunkSize), false
	if f.codec != nil {
		header, err := f.Read(ctx, offset, min(end-offset, chunkHeaderSize), scratch)
		if err != nil {
			return err
		}
		if length, compressed, err = chunkLength(header, end-offset); err != nil {
			return f.Damaged("%w", err)
		}
		offset += chunkHeaderSize
	}
	data, err := f.Read(ctx, offset, length, scratch)
	if err == nil {
		c.data, err = f.decompress(c.data, data, compressed)
	}
	c.next = offset + length
	return err
}

// session is what the inputs of one reader share. After a failure they deliver nothing more.
type session struct {
	ctx context.Context // Of the current call.
	err error
}

// input reads the bytes of a stream. Its memory grows only as bytes arrive, whatever is asked of it.
type input struct {
	*session
	plan      *plan
	next, end int64 // In the file.
	skip      int   // Of the next chunk.
	held      *format.Loan[chunk]

	// unread is the rest of the chunk or, where a value straddles chunks, of joined. Then its last borrowed bytes
	// are from the chunk, and beyond follows them there. It is followed by [slack].
	unread, beyond, joined []byte
	borrowed               int
}

// open points in at a place in a stream. Nothing is read yet.
func (in *input) open(s *session, p *plan, stream storage.Range, at mark) {
	*in = input{
		session: s, plan: p, next: stream.Offset + at.chunk, end: end(stream), skip: at.bytes, held: in.held, joined: in.joined,
	}
}

func (in *input) close() {
	if in.held != nil {
		in.plan.chunks.Return(in.held)
		in.held = nil
	}
}

func (in *input) fail(problem string) {
	if in.err == nil {
		in.err = in.plan.damaged("%s", problem)
	}
}

const endsEarly = "a stream ends before its values do"

// peek returns the bytes at hand, which are at least n unless the stream ends first.
func (in *input) peek(n int) []byte {
	if len(in.unread) < n {
		in.refill(n)
	}
	return in.unread
}

// take returns the next n bytes, which are valid until in is used again.
func (in *input) take(n int) (data []byte, ok bool) {
	if data = in.peek(n); len(data) < n {
		in.fail(endsEarly)
		return nil, false
	}
	in.unread = data[n:]
	return data[:n], true
}

func (in *input) refill(n int) {
	if in.borrowed > 0 && len(in.unread) <= in.borrowed {
		data := in.held.Value.data
		in.unread, in.beyond, in.borrowed = data[len(data)-len(in.beyond)-len(in.unread):], nil, 0
	}
	for len(in.unread) < n && in.err == nil && (len(in.beyond) > 0 || in.next < in.end) {
		taken := min(n-len(in.unread), len(in.beyond))
		in.joined = slices.Grow(append(append(in.joined[:0], in.unread...), in.beyond[:taken]...), slack)
		in.unread, in.beyond, in.borrowed = in.joined, in.beyond[taken:], in.borrowed+taken
		if len(in.unread) < n && in.next < in.end {
			in.advance()
		}
	}
}

// advance moves to the next chunk. Nothing unread may lie in the current one.
func (in *input) advance() {
	loan, err := in.plan.chunks.Borrow(in.next, func(c *chunk) error {
		return in.plan.file.loadChunk(in.ctx, c, in.next, in.end)
	})
	in.close()
	if in.held, in.err, in.borrowed = loan, err, 0; err != nil {
		return
	}
	if in.skip > len(loan.Value.data) {
		in.fail("the row index points outside a chunk")
		return
	}
	in.next, in.beyond, in.skip = loan.Value.next, loan.Value.data[in.skip:], 0
	if len(in.unread) == 0 {
		in.unread, in.beyond = in.beyond, nil
	}
}

func (in *input) size() int64 {
	if in.held == nil {
		return int64(cap(in.joined))
	}
	return int64(cap(in.joined) + cap(in.held.Value.data))
}
