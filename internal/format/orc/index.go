package orc

import (
	"context"

	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
)

// mark is where a stream stands at the start of a group: a chunk, and the bytes, values and bits to pass over.
type mark struct {
	chunk  int64 // From the start of the stream.
	bytes  int
	values int
	bits   int
}

// rowIndex describes each group of one column in one stripe.
type rowIndex struct {
	marks [streamKinds][]mark
	stats [][]byte
}

// What a position in a stream counts, besides bytes.
const (
	ofBytes = iota
	ofValues
	ofBits
)

type positioned struct {
	kind     streamKind
	counters int
}

// positioned lists the streams that the row index has positions for, in its order.
func (p *plan) positioned(c *stripeColumn) (streams []positioned) {
	if c.streams[presentStream].Length > 0 {
		streams = append(streams, positioned{presentStream, ofBits})
	}
	switch p.stored.kind {
	case structKind:
		return streams
	case listKind, mapKind:
		return append(streams, positioned{lengthStream, ofValues})
	case booleanKind:
		return append(streams, positioned{dataStream, ofBits})
	case floatKind, doubleKind:
		return append(streams, positioned{dataStream, ofBytes})
	case timestampKind, instantKind:
		return append(streams, positioned{dataStream, ofValues}, positioned{secondaryStream, ofValues})
	case decimalKind:
		if !p.decimalsInRuns() {
			return append(streams, positioned{dataStream, ofBytes}, positioned{secondaryStream, ofValues})
		}
	case stringKind, binaryKind, varcharKind, charKind:
		if !c.dictionary {
			return append(streams, positioned{dataStream, ofBytes}, positioned{lengthStream, ofValues})
		}
	}
	return append(streams, positioned{dataStream, ofValues})
}

// index returns the row index of a stripe that has one.
func (p *plan) index(ctx context.Context, s *stripe) (*rowIndex, error) {
	return p.stripes[s.number].index.Get(func() (*rowIndex, error) {
		footer, err := p.file.stripeFooter(ctx, s)
		if err != nil {
			return nil, err
		}
		c := &footer.columns[p.id]
		message, err := p.file.readMessage(ctx, c.streams[indexStream])
		if err != nil {
			return nil, err
		}
		index, ok := p.parseIndex(message, c)
		if !ok || len(index.stats) != s.groups() {
			return nil, p.damaged("the row index of stripe %d is malformed", s.number)
		}
		return index, nil
	})
}

func (p *plan) parseIndex(message []byte, c *stripeColumn) (*rowIndex, bool) {
	var parser parser
	var buffer []int64
	index, streams := new(rowIndex), p.positioned(c)
	for _, entry := range parser.repeated(message, 1) {
		buffer = parser.counts(buffer[:0], entry, 1)
		positions := buffer
		next := func(most int64) (n int64) {
			if len(positions) == 0 || positions[0] > most {
				parser.failed = true
				return 0
			}
			n, positions = positions[0], positions[1:]
			return n
		}
		for _, stream := range streams {
			m := mark{chunk: next(c.streams[stream.kind].Length)}
			if p.file.codec != nil {
				m.bytes = int(next(maxChunkSize))
			} else {
				m.chunk, m.bytes = m.chunk-m.chunk%plainChunkSize, int(m.chunk%plainChunkSize)
			}
			if stream.counters >= ofValues {
				m.values = int(next(maxRun))
			}
			if stream.counters == ofBits {
				m.bits = int(next(8))
			}
			index.marks[stream.kind] = append(index.marks[stream.kind], m)
		}
		if index.stats = append(index.stats, parser.record(entry)[2].data); parser.failed || len(positions) > 0 {
			return nil, false
		}
	}
	return index, !parser.failed
}

// extents appends the bytes that p and its members take in some rows of a stripe.
func (p *plan) extents(ctx context.Context, extents []storage.Range, s *stripe, rows rowset.Set) ([]storage.Range, error) {
	footer, err := p.file.stripeFooter(ctx, s)
	if err != nil {
		return extents, err
	}
	c := &footer.columns[p.id]
	if _, loaded := p.stripes[s.number].dictionary.Loaded(); c.dictionary && !loaded {
		extents = append(extents, c.streams[lengthStream], c.streams[dictionaryStream])
	}
	for _, stream := range p.positioned(c) {
		if s.groups() == 1 {
			extents = append(extents, c.streams[stream.kind])
			continue
		}
		index, err := p.index(ctx, s)
		if err != nil {
			return extents, err
		}
		for _, r := range rows {
			extents = append(extents, p.file.between(c.streams[stream.kind], index.marks[stream.kind], s.groupOf(r.From), s.groupOf(r.To-1)))
		}
	}
	for i := 0; i < len(p.members) && err == nil; i++ {
		extents, err = p.members[i].extents(ctx, extents, s, rows)
	}
	return extents, err
}

// between returns the part of a stream that some groups take, up to the end of the chunk in which the next begins.
func (f *File) between(stream storage.Range, marks []mark, first, last int) storage.Range {
	from, to := marks[first].chunk, stream.Length
	if later := marks[last+1:]; len(later) > 0 {
		to = min(to, later[0].chunk+chunkHeaderSize+int64(f.chunkSize))
		for _, m := range later {
			if m.chunk > later[0].chunk {
				to = min(to, m.chunk)
				break
			}
		}
	}
	return storage.Range{Offset: stream.Offset + from, Length: to - from}
}
