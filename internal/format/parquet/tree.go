package parquet

import (
	"errors"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// maxDepth bounds the groups within one another. A list takes two, and a table's types nest 100 deep.
const maxDepth = 256

// node is an element of a file's schema.
type node struct {
	*format.SchemaElement
	children []*node
	chunk    int // Of a leaf.
	level        // Of an entry in which it is present.
}

// level counts the fields on a path that may be absent, and those that repeat.
type level struct{ definition, repetition int32 }

// tree returns a top-level column with all that lies in it.
func (f *File) tree(top leaf) (*node, error) {
	rest, chunk := f.meta.Schema[top.position:], top.chunk
	var read func(above level, depth int) (*node, error)
	read = func(above level, depth int) (*node, error) {
		if depth > maxDepth {
			return nil, fmt.Errorf("nesting more than %d deep %w", maxDepth, errUnsupported)
		}
		if len(rest) == 0 || rest[0].Type.Valid == (rest[0].NumChildren.V > 0) || rest[0].NumChildren.V < 0 {
			return nil, errors.New("its schema is no tree")
		}
		n := &node{SchemaElement: &rest[0], chunk: chunk, level: above}
		if rest = rest[1:]; n.Type.Valid {
			chunk++
		}
		if n.RepetitionType.V != format.Required {
			n.definition++
		}
		if n.repeats() {
			n.repetition++
		}
		for range n.NumChildren.V {
			child, err := read(n.level, depth+1)
			if err != nil {
				return nil, err
			}
			n.children = append(n.children, child)
		}
		return n, nil
	}
	return read(level{}, 0)
}

func (n *node) repeats() bool { return n.RepetitionType.V == format.Repeated }

func (n *node) child(name string) *node {
	for _, child := range n.children {
		if child.Name == name {
			return child
		}
	}
	return nil
}

// once returns a repeated node as a single one of its repetitions.
func (n *node) once() *node {
	single, element := *n, *n.SchemaElement
	single.SchemaElement, element.RepetitionType.V = &element, format.Required
	return &single
}

// list returns what repeats in a list, and its element, or nil. Besides the standard three levels it takes the older
// forms: two levels, and a bare repeated field.
func (n *node) list() (repeated, element *node) {
	if n.repeats() {
		return n, n.once()
	}
	if len(n.children) != 1 || !n.children[0].repeats() {
		return nil, nil
	}
	repeated = n.children[0]
	if len(repeated.children) != 1 || repeated.children[0].repeats() || repeated.Name == "array" || repeated.Name == n.Name+"_tuple" {
		return repeated, repeated.once()
	}
	return repeated, repeated.children[0]
}

// entries returns the repeated keys and values of a map, or nil.
func (n *node) entries() *node {
	if n.repeats() || len(n.children) != 1 || !n.children[0].repeats() || len(n.children[0].children) != 2 {
		return nil
	}
	return n.children[0]
}

func (n *node) isAnnotated(as ...deprecated.ConvertedType) bool {
	old, ok := n.ConvertedType.Get()
	switch n.LogicalType.Value.(type) {
	case *format.ListType:
		old, ok = deprecated.List, true
	case *format.MapType:
		old, ok = deprecated.Map, true
	}
	return ok && slices.Contains(as, old)
}
