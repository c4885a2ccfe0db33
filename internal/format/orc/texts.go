package orc

import (
	"bytes"
	"math"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/vector"
)

// texts decodes strings and binaries. Each stripe has them one after another, or as codes into its dictionary.
type texts struct {
	dictionary *vector.Vector
	padded     bool
	data       input
	numbers    runs[int32] // Lengths or codes.
	out        vector.Vector
}

func (t *texts) seek(at *place) {
	t.dictionary, t.padded = nil, at.plan.stored.kind == charKind
	if !at.dictionary {
		at.open(&t.data, dataStream)
		t.numbers.seek(at, lengthStream, at.coding(), false)
		return
	}
	t.numbers.seek(at, dataStream, at.coding(), false)
	if at.err == nil {
		t.dictionary, at.err = at.plan.stripes[at.stripe.number].dictionary.Get(func() (*vector.Vector, error) {
			return t.loadDictionary(*at)
		})
	}
}

func (t *texts) loadDictionary(at place) (*vector.Vector, error) {
	defer at.plan.file.Prefetch(at.ctx, []storage.Range{at.streams[lengthStream], at.streams[dictionaryStream]})()
	var lengths runs[int32]
	defer lengths.close()
	at.index = nil
	lengths.seek(&at, lengthStream, at.coding(), false)
	entries := new(vector.Vector)
	total, ok := layOut(entries, &lengths, int(min(at.dictionarySize, math.MaxInt32)))
	if !ok {
		return nil, at.err
	}
	heap, err := at.plan.file.readWhole(at.ctx, at.streams[dictionaryStream], total)
	if err != nil {
		return nil, err
	}
	if len(heap) < total {
		return nil, at.plan.damaged(endsEarly)
	}
	t.attach(entries, heap)
	return entries.Freeze(), nil
}

// layOut makes v the spans of n strings, and returns their total length.
func layOut(v *vector.Vector, lengths *runs[int32], n int) (total int, ok bool) {
	sizes := lengths.next(n)
	if lengths.err != nil {
		return 0, false
	}
	v.Reset(vector.Bytes, n)
	spans, all := vector.Values[vector.Span](v), uint32(0)
	for i, size := range sizes {
		spans[i], total, all = vector.NewSpan(total, int(size)), total+int(size), all|uint32(size)
	}
	if all > vector.MaxSpan {
		lengths.fail("a value claims to be longer than 256 MiB")
	}
	return total, lengths.err == nil
}

// attach gives v its bytes. A CHAR loses the spaces at its end, as in Java.
func (t *texts) attach(v *vector.Vector, heap []byte) {
	if v.Heap = heap; !t.padded {
		return
	}
	spans := vector.Values[vector.Span](v)
	for i, span := range spans {
		spans[i] = vector.NewSpan(span.Offset(), len(bytes.TrimRight(span.In(heap), " ")))
	}
}

func (t *texts) read(n int) *vector.Vector {
	if t.dictionary != nil {
		return t.readCodes(n)
	}
	if total, ok := layOut(&t.out, &t.numbers, n); ok {
		if heap, ok := t.data.take(total); ok {
			t.attach(&t.out, heap)
		}
	}
	return &t.out
}

func (t *texts) readCodes(n int) *vector.Vector {
	codes := t.numbers.next(n)
	if codes == nil {
		return nil
	}
	if least, most := vector.Bounds(codes); least < 0 || int(most) >= t.dictionary.Len {
		t.numbers.fail("it refers to an entry that its dictionary lacks")
	}
	t.out.Wrap(vector.Int32, vector.AsBytes(codes))
	t.out.Width, t.out.Dict = vector.Bytes, t.dictionary
	return &t.out
}

func (t *texts) size() int64 { return t.data.size() + t.numbers.size() + t.out.Size() }
