package datafile

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// Under data-evolution.nested-field.enabled a data file may hold only some members of a ROW column, which its entry
// lists as "column.member". Each member comes from the newest file that holds it. The ROW is NULL only where it
// is so in all of those files, and in the newest that holds each member that has been dropped, at any depth.

// piece returns what p holds of a field of its schema, if anything, and whether that is only some of its members.
func (p *part) piece(stored types.Field) (_ types.Field, held, partial bool) {
	written := p.entry.File.WriteColumns
	if written == nil || slices.Contains(*written, stored.Name) {
		return stored, true, false
	} else if stored.Type.Kind != types.Row {
		return stored, false, false
	}
	stored.Type.Fields = slices.DeleteFunc(slices.Clone(stored.Type.Fields), func(member types.Field) bool {
		path := stored.Name + "." + member.Name
		return !slices.Contains(*written, path) || p.schema.Position(path) >= 0
	})
	return stored, len(stored.Type.Fields) > 0, true
}

// addsMembers reports whether a stored ROW has a member that no newer file has supplied.
func (f *File) addsMembers(stored types.Type) bool {
	return slices.ContainsFunc(appendMemberIDs(nil, stored), func(id int) bool { return !slices.Contains(f.supplied, id) })
}

func appendMemberIDs(ids []int, t types.Type) []int {
	for i := 0; t.Kind == types.Row && i < len(t.Fields); i++ {
		ids = appendMemberIDs(append(ids, t.Fields[i].ID), t.Fields[i].Type)
	}
	return ids
}

// remainder returns the parts that are older than a piece of a field, or nil if they add nothing to it.
func (h *Handle) remainder(field int, from origin) *Handle {
	h.mu.Lock()
	defer h.mu.Unlock()
	if rest := h.remainders[field]; rest != nil {
		return rest
	}
	rest := &File{DataFile: h.DataFile, Source: h.Source, parts: h.parts[from.part+1:]}
	rest.supplied = appendMemberIDs(slices.Clone(h.supplied), from.stored.Type)
	if !rest.Stores(field) {
		return nil
	}
	if h.remainders == nil {
		h.remainders = map[int]*Handle{}
	}
	h.remainders[field] = rest.Open()
	return h.remainders[field]
}

// completion adds to a piece of a ROW the members that older files hold.
type completion struct {
	older    Cursor
	isOlder  []bool // By member.
	children []*vector.Vector
	out      vector.Vector
}

func newCompletion(rest *Handle, field int) *completion {
	c := new(completion)
	c.older.Attach(rest, field)
	for _, member := range rest.Source.Schema.Fields[field].Type.Fields {
		c.isOlder, c.children = append(c.isOlder, !slices.Contains(rest.supplied, member.ID)), append(c.children, new(vector.Vector))
	}
	return c
}

func (c *completion) apply(ctx context.Context, piece *vector.Vector, window rowset.Range, rows []int32) (*vector.Vector, error) {
	older, err := c.older.Read(ctx, window, rows)
	if err != nil {
		return nil, err
	}
	for i, child := range c.children {
		if c.isOlder[i] {
			child.Field(older, i)
		} else {
			child.Field(piece, i)
		}
	}
	c.out.Reset(vector.Struct, piece.Len)
	c.out.SetChildren(c.children...)
	for row := range piece.Len {
		if piece.IsNull(row) && older.IsNull(row) {
			c.out.OwnNulls()[row] = true
		}
	}
	return &c.out, nil
}
