package orc

import (
	"context"

	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
)

const (
	// maxPageRows cuts groups that are longer than usual, and stripes without an index.
	maxPageRows = 1 << 14
	// maxFetchedIndexes is the most bytes of a stripe's indexes that are fetched together, wanted or not.
	maxFetchedIndexes = 1 << 20
)

// streamKind says what a stream holds.
type streamKind int

const (
	presentStream    streamKind = 0
	dataStream       streamKind = 1
	lengthStream     streamKind = 2
	dictionaryStream streamKind = 3
	secondaryStream  streamKind = 5
	indexStream      streamKind = 6
	bloomStream      streamKind = 8
	streamKinds                 = 9
)

// stripe is cut into groups, which the row index can find, and those into pages.
type stripe struct {
	number            int
	rows              rowset.Range
	stride            int64 // The rows of a group.
	indexed           bool
	indexes, footerAt storage.Range

	footer  format.Lazy[*stripeFooter]
	release func()
}

func (s *stripe) groups() int { return int((s.rows.Len() + s.stride - 1) / s.stride) }

func (s *stripe) groupOf(row int64) int { return int((row - s.rows.From) / s.stride) }

func (s *stripe) group(g int) rowset.Range {
	from := s.rows.From + int64(g)*s.stride
	return rowset.Range{From: from, To: min(from+s.stride, s.rows.To)}
}

func (s *stripe) pageAround(row int64) rowset.Range {
	group := s.group(s.groupOf(row))
	from := row - (row-group.From)%maxPageRows
	return rowset.Range{From: from, To: min(from+maxPageRows, group.To)}
}

type stripeFooter struct {
	columns []stripeColumn
	zone    string // The writer's.
}

// stripeColumn says how a column is stored in one stripe. A stream that is missing is empty.
type stripeColumn struct {
	streams        [streamKinds]storage.Range
	dictionary     bool
	secondVersion  bool // Of the encoding of integers.
	dictionarySize int64
}

func (f *File) stripeFooter(ctx context.Context, s *stripe) (*stripeFooter, error) {
	return s.footer.Get(func() (*stripeFooter, error) {
		if s.indexes.Length <= maxFetchedIndexes {
			s.release = f.Prefetch(ctx, []storage.Range{s.indexes})
		}
		message, err := f.readMessage(ctx, s.footerAt)
		if err != nil {
			return nil, err
		}
		footer, ok := parseStripeFooter(message, s, len(f.types))
		if !ok {
			return nil, f.Damaged("the footer of stripe %d is malformed", s.number)
		}
		return footer, nil
	})
}

func parseStripeFooter(message []byte, s *stripe, columns int) (*stripeFooter, bool) {
	var p parser
	footer := &stripeFooter{columns: make([]stripeColumn, columns)}
	offset, encoded := s.indexes.Offset, 0
	for f := range p.fields(message) {
		switch f.number {
		case 1:
			stream := p.record(f.data)
			kind, id, length := stream[1].count(), stream[2].count(), stream[3].count()
			if id >= int64(columns) || length > s.footerAt.Offset-offset {
				return nil, false
			}
			if kind < streamKinds {
				footer.columns[id].streams[kind] = storage.Range{Offset: offset, Length: length}
			}
			offset += length
		case 2:
			encoding := p.record(f.data)
			if encoded == columns || encoding[1].n > 3 {
				return nil, false
			}
			c := &footer.columns[encoded]
			c.dictionary, c.secondVersion, c.dictionarySize = encoding[1].n&1 != 0, encoding[1].n&2 != 0, encoding[2].count()
			encoded++
		case 3:
			footer.zone = string(f.data)
		}
	}
	return footer, !p.failed && encoded == columns
}
