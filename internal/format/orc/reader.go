package orc

import (
	"context"
	"math"

	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/vector"
)

// reader decodes pages. Its streams run on from one page to the next, and seek only when pages are skipped.
type reader struct {
	session
	column *column
	root   *node
	stripe *stripe // Nil until the streams stand at the end of rows.
	rows   rowset.Range
	page   *vector.Vector
}

func (r *reader) Page(ctx context.Context, row int64) (*vector.Vector, rowset.Range, error) {
	if row >= r.rows.From && row < r.rows.To {
		return r.page, r.rows, nil
	}
	r.session = session{ctx: ctx}
	s := r.column.file.stripeOf(row)
	group := s.groupOf(row)
	if start := s.group(group).From; s != r.stripe || r.rows.To < start || r.rows.To > row {
		r.stripe, r.rows = s, rowset.Range{From: start, To: start}
		r.root.seek(s, group)
	}
	for r.rows.To <= row && r.err == nil {
		r.rows = s.pageAround(r.rows.To)
		r.page = r.root.read(int(r.rows.Len()), nil)
	}
	if r.err != nil {
		r.stripe, r.rows, r.page = nil, rowset.Range{}, nil
	}
	return r.page, r.rows, r.err
}

func (r *reader) Size() int64 { return r.root.size() }

func (r *reader) Close() {
	r.ctx = nil
	r.column.idle.Put(r)
}

// place is the start of a group in one column.
type place struct {
	*session
	*stripeColumn
	plan   *plan
	stripe *stripe
	zone   string
	index  *rowIndex // Nil in the first group.
	group  int
}

func (at *place) mark(kind streamKind) mark {
	if at.index == nil {
		return mark{}
	}
	return at.index.marks[kind][at.group]
}

func (at *place) open(in *input, kind streamKind) mark {
	m := at.mark(kind)
	in.open(at.session, at.plan, at.streams[kind], m)
	return m
}

func (at *place) coding() runCoding {
	if at.secondVersion {
		return secondVersion
	}
	return firstVersion
}

// values decodes the values of a scalar column that are not NULL.
type values interface {
	seek(at *place)
	// read returns n values, which are at least one. After a failure the result means nothing.
	read(n int) *vector.Vector
	size() int64
}

// node decodes a column and its members.
type node struct {
	*session
	*plan
	nullable bool
	present  flags
	values   values
	lengths  runs[int64]
	children []*node

	nulls        []bool
	rows         []int32
	out, entries vector.Vector
	members      []*vector.Vector
}

func (r *reader) newNode(p *plan) *node {
	n := &node{session: &r.session, plan: p, values: newValues(p), members: make([]*vector.Vector, len(p.members))}
	for _, member := range p.members {
		n.children = append(n.children, r.newNode(member))
	}
	return n
}

func (n *node) seek(s *stripe, group int) {
	var footer *stripeFooter
	if footer, n.err = n.file.stripeFooter(n.ctx, s); n.err != nil {
		return
	}
	at := &place{session: n.session, stripeColumn: &footer.columns[n.id], plan: n.plan, stripe: s, zone: footer.zone, group: group}
	if group > 0 {
		if at.index, n.err = n.index(n.ctx, s); n.err != nil {
			return
		}
	}
	if n.nullable = at.streams[presentStream].Length > 0; n.nullable {
		n.present.seek(at, presentStream)
	}
	if n.values != nil {
		n.values.seek(at)
	} else if n.stored.kind != structKind {
		n.lengths.seek(at, lengthStream, at.coding(), false)
	}
	for i := 0; i < len(n.children) && n.err == nil; i++ {
		n.children[i].seek(s, group)
	}
}

// read decodes rows. Those that are absent belong to a struct that is NULL, and are in no stream.
func (n *node) read(rows int, absent []bool) *vector.Vector {
	nulls, count := n.readNulls(rows, absent)
	switch {
	case n.err != nil:
		return nil
	case n.stored.kind == structKind:
		if n.readMembers(rows, nulls); n.err != nil {
			return nil
		}
		n.out.Reset(vector.Struct, rows)
		n.out.SetChildren(n.members...)
	case n.values == nil:
		n.readLists(rows, count, nulls)
	case count == 0:
		n.out.Reset(vector.WidthOf(n.want), rows)
		clear(n.out.Data())
	case count == rows:
		return n.values.read(count)
	default:
		n.spread(n.values.read(count), nulls)
	}
	n.out.Nulls = nulls
	return &n.out
}

// readNulls returns nil if there are none, and how many rows have a value.
func (n *node) readNulls(rows int, absent []bool) (nulls []bool, count int) {
	count = rows
	for _, gone := range absent {
		count -= vector.Bit(gone)
	}
	if !n.nullable || n.err != nil {
		return absent, count
	}
	present := n.present.next(count)
	if n.err != nil {
		return nil, 0
	}
	n.nulls, count = vector.Resize(n.nulls, rows), 0
	for i := range n.nulls {
		null := absent != nil && absent[i]
		if !null {
			null, present = present[0] == 0, present[1:]
		}
		n.nulls[i], count = null, count+vector.Bit(!null)
	}
	if count == rows {
		return nil, count
	}
	return n.nulls, count
}

// spread moves values to their rows. A NULL row repeats a neighbour.
func (n *node) spread(values *vector.Vector, nulls []bool) {
	if n.err != nil {
		return
	}
	n.rows = vector.Resize(n.rows, len(nulls))
	next := int32(-1)
	for i, null := range nulls {
		next += int32(vector.Bit(!null))
		n.rows[i] = max(next, 0)
	}
	n.out.Take(values, n.rows)
}

func (n *node) readMembers(rows int, absent []bool) {
	for i, child := range n.children {
		n.members[i] = child.read(rows, absent)
	}
}

func (n *node) readLists(rows, count int, nulls []bool) {
	lengths := n.lengths.next(count)
	if n.err != nil {
		return
	}
	n.out.Reset(vector.List, rows)
	spans, total := vector.Values[vector.Span](&n.out), 0
	for i := range spans {
		if nulls != nil && nulls[i] {
			continue
		}
		if uint64(lengths[0]) > vector.MaxSpan || total > math.MaxInt32-vector.MaxSpan {
			n.lengths.fail("a list is too long")
			return
		}
		spans[i], total, lengths = vector.NewSpan(total, int(lengths[0])), total+int(lengths[0]), lengths[1:]
	}
	switch n.readMembers(total, nil); {
	case n.err != nil:
	case n.stored.kind == mapKind:
		n.entries.Reset(vector.Struct, total)
		n.entries.SetChildren(n.members...)
		n.out.SetChildren(&n.entries)
	default:
		n.out.SetChildren(n.members...)
	}
}

func (n *node) size() int64 {
	size := n.present.size() + n.lengths.size() + int64(cap(n.nulls)+4*cap(n.rows)) + int64(len(n.out.Data()))
	if n.values != nil {
		size += n.values.size()
	}
	for _, child := range n.children {
		size += child.size()
	}
	return size
}
