package parquet

import (
	"cmp"
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// describeNode gives a column or a member of one its type. Any member may be NULL.
func describeNode(n *node) ForeignColumn {
	c := ForeignColumn{Name: n.Name}
	switch _, element := n.list(); {
	case element != nil && (n.repeats() || n.isAnnotated(deprecated.List)):
		c.nest(types.Array, []*node{element}, "element")
	case n.entries() != nil && n.isAnnotated(deprecated.Map, deprecated.MapKeyValue):
		c.nest(types.Map, n.entries().children, "key", "value")
	case !n.Type.Valid:
		c.nest(types.Row, n.children)
	default:
		if c.describe(n.SchemaElement); c.form == asStored {
			c.Stored = c.Type
		}
	}
	return c
}

// describeTop is [describeNode], except that a VARIANT is its JSON text.
func describeTop(n *node) ForeignColumn {
	if _, ok := n.LogicalType.Value.(*format.VariantType); ok && !n.repeats() {
		return ForeignColumn{Name: n.Name, Type: types.Of(types.Varchar), Stored: types.Variant()}
	}
	return describeNode(n)
}

func (c *ForeignColumn) nest(kind types.Kind, members []*node, names ...string) {
	c.Type.Kind, c.Stored.Kind = kind, kind
	for i, n := range members {
		member := describeTop(n)
		if names != nil {
			member.Name = names[i]
		}
		c.members, c.Refusal, c.Instant = append(c.members, member), cmp.Or(c.Refusal, member.Refusal), c.Instant || member.Instant
		c.Type.Fields = append(c.Type.Fields, types.Field{Name: member.Name, Type: member.Type})
		c.Stored.Fields = append(c.Stored.Fields, types.Field{Name: member.Name, Type: member.Stored})
		if member.form != asStored {
			c.form = asMembers
		}
	}
	if c.Refusal != "" {
		c.Type = types.Type{}
	}
}

// decodeMembers is [ForeignColumn.Decode] for a flat nested vector.
func (c ForeignColumn) decodeMembers(v, spare *vector.Vector) (*vector.Vector, types.Type) {
	t, members := c.Type, c.members
	if t.Kind == types.Map {
		members = []ForeignColumn{{Type: t.Element(), form: asMembers, members: members}}
	}
	spare.View(v, 0, v.Len)
	t.Fields = slices.Clone(t.Fields)
	for i, child := range spare.OwnChildren(len(members)) {
		decoded, as := members[i].Decode(v.Children[i], child)
		if decoded != child {
			child.View(decoded, 0, decoded.Len)
		}
		if t.Kind == types.Map {
			t.Fields = as.Fields
		} else {
			t.Fields[i].Type = as
		}
	}
	return spare, t
}
