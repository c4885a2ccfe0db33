package exec

import (
	"cmp"

	"github.com/tarnlake/tarn/internal/sorter"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/plan"
)

// farthestOffset is past the end of any partition, and leaves room to add a position.
const farthestOffset = 1 << 60

// framer finds the frame of each row of a piece: the positions from[i] up to to[i].
type framer struct {
	walker   *windowWalker
	call     *windowCall
	from, to []int
	seekers  [2]edgeSeeker
}

func (f *framer) open(rows *partitionRows) {
	for i := range f.seekers {
		f.seekers[i].open(rows)
		f.seekers[i].at = 0
	}
}

func (f *framer) findFrames() error {
	f.from, f.to = vector.Resize(f.from, f.walker.piece.Len), vector.Resize(f.to, f.walker.piece.Len)
	if err := f.findBounds(f.from, f.call.frame.Start, 0); err != nil {
		return err
	}
	err := f.findBounds(f.to, f.call.frame.End, 1)
	for i, from := range f.from {
		f.to[i] = max(f.to[i], from)
	}
	return err
}

// findBounds finds the frames' starts, or with a side of 1 the positions after their ends.
func (f *framer) findBounds(positions []int, bound plan.Bound, side int) error {
	w := f.walker
	switch {
	case bound.Kind == plan.UnboundedPreceding:
		copy(positions, w.partitions.from)
	case bound.Kind == plan.UnboundedFollowing:
		copy(positions, w.partitions.to)
	case !f.call.frame.Range:
		first := w.first + side + cmp.Compare(bound.Kind, plan.CurrentRow)*int(min(bound.Rows, farthestOffset))
		for i := range positions {
			positions[i] = min(max(first+i, w.partitions.from[i]), w.partitions.to[i])
		}
	default:
		copy(positions, [...][]int{w.peers.from, w.peers.to}[side])
		if bound.Kind != plan.CurrentRow {
			s := &f.seekers[side]
			s.key, s.side, s.follows = w.keys[len(w.keys)-1], side, bound.Kind == plan.Following
			return s.find(w, positions, w.piece.Columns[f.call.edges[side]])
		}
	}
	return nil
}

// edgeSeeker moves one end of a RANGE frame along the sort key.
type edgeSeeker struct {
	cursor
	key     sorter.Key
	side    int  // 1 if it passes the rows that equal an edge.
	follows bool // Whether edges lie after their rows.
	at      int

	edges           *vector.Vector
	limits, values  []int64 // The edges and the block's keys, if they are small integers.
	wideEdges, wide vector.Vector
	err             error
}

// find leaves the positions of rows whose key is NULL as they are: those reach just their peers.
func (s *edgeSeeker) find(w *windowWalker, positions []int, edges *vector.Vector) error {
	s.edges, s.limits = edges, smallIntegers(edges, &s.wideEdges)
	keys, last := w.piece.Columns[s.key.Column], -1
	for i := 0; i < len(positions) && s.err == nil; i++ {
		if keys.IsNull(i) {
			continue
		}
		from, to := w.partitions.from[i], w.partitions.to[i]
		at := min(max(s.at, from), to)
		if last < 0 || s.recedes(last, i) {
			for at > from && !s.passes(at-1, i) {
				at--
			}
		}
		for at < to && s.passes(at, i) {
			at++
		}
		positions[i], s.at, last = at, at, i
	}
	return s.err
}

func smallIntegers(v, scratch *vector.Vector) []int64 {
	if v.Width > vector.Int64 {
		return nil
	}
	return vector.Values[int64](v.As(vector.Int64, scratch))
}

// recedes reports whether an edge may lie before the last, as it can when months are added to timestamps.
func (s *edgeSeeker) recedes(last, i int) bool {
	switch {
	case s.edges.IsNull(last) || s.edges.IsNull(i):
		return s.edges.IsNull(last) != s.edges.IsNull(i)
	case s.limits != nil:
		return s.limits[i] != s.limits[last] && s.limits[i] < s.limits[last] != s.key.Descending
	}
	return s.key.Compare(s.edges, i, s.edges, last) < 0
}

// passes reports whether the row at a position lies before the end of the piece's i-th frame that s moves.
func (s *edgeSeeker) passes(position, i int) bool {
	if !s.holds(position) && !s.load(position) {
		return false
	}
	keys, row := s.Columns[s.key.Column], position-s.from
	switch {
	case keys.IsNull(row):
		return s.key.NullsFirst
	case s.edges.IsNull(i): // It is beyond the type's range.
		return s.follows
	case s.limits == nil || s.values == nil:
		return s.key.Compare(keys, row, s.edges, i) < s.side
	case s.values[row] == s.limits[i]:
		return s.side == 1
	}
	return s.values[row] < s.limits[i] != s.key.Descending
}

func (s *edgeSeeker) load(position int) bool {
	if s.err == nil {
		s.err = s.seek(position)
	}
	if s.err != nil {
		s.from, s.to = 0, 0
		return false
	}
	s.values = smallIntegers(s.Columns[s.key.Column], &s.wide)
	return true
}
