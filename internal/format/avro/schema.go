package avro

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
)

const (
	maxSchemaSize  = 1 << 20
	maxSchemaDepth = 256 // A map can take two levels.
	maxMemoised    = 64
	notNullable    = -1
)

// kind is how a value is encoded.
type kind uint8

const (
	longKind  kind = iota // Also int and enum.
	bytesKind             // Also string.
	fixedKind             // Also boolean, float and double.
	recordKind
	arrayKind
	mapKind
)

// schema describes a value. Every value takes a byte at least, so the work of decoding is bounded by the input.
type schema struct {
	kind       kind
	nullBranch int64 // The position of null in the union around the value, or notNullable.
	size       int64
	depth      int
	primitive  string // Set for boolean, float and double.
	logical    string
	scale      int
	names      []string
	members    []*schema // A record's fields, or the item of an array or map.
}

var memo struct {
	sync.Mutex
	schemas map[string]*schema
}

func memoisedSchema(text []byte) (*schema, error) {
	memo.Lock()
	defer memo.Unlock()
	if parsed, ok := memo.schemas[string(text)]; ok {
		return parsed, nil
	}
	if len(text) > maxSchemaSize {
		return nil, fmt.Errorf("it is larger than %d bytes", maxSchemaSize)
	}
	var tree any
	if err := json.Unmarshal(text, &tree); err != nil {
		return nil, err
	}
	parsed, err := namedTypes{}.parse(tree)
	if err != nil {
		return nil, err
	}
	if memo.schemas == nil || len(memo.schemas) == maxMemoised {
		memo.schemas = map[string]*schema{}
	}
	memo.schemas[string(text)] = parsed
	return parsed, nil
}

// namedTypes holds the types defined so far, by their names without namespace. None can refer to itself.
type namedTypes map[string]*schema

func shortName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

func (named namedTypes) parse(tree any) (*schema, error) {
	switch node := tree.(type) {
	case string:
		return named.lookUp(node)
	case []any:
		return named.parseUnion(node)
	case map[string]any:
		parsed, err := named.parseObject(node)
		if err != nil {
			return nil, err
		}
		parsed = annotated(parsed, node)
		if name, ok := node["name"].(string); ok {
			named[shortName(name)] = parsed
		}
		return parsed, nil
	default:
		return nil, errors.New("a type is missing")
	}
}

func leaf(k kind, size int64) *schema { return &schema{kind: k, size: size, nullBranch: notNullable} }

func primitive(name string, size int64) *schema {
	s := leaf(fixedKind, size)
	s.primitive = name
	return s
}

// annotated returns s with the logical type that node gives it.
func annotated(s *schema, node map[string]any) *schema {
	logical, ok := node["logicalType"].(string)
	if !ok {
		return s
	}
	scale, _ := node["scale"].(float64)
	copied := *s
	copied.logical, copied.scale = logical, int(scale)
	return &copied
}

func (named namedTypes) lookUp(name string) (*schema, error) {
	switch name {
	case "int", "long", "enum":
		return leaf(longKind, 0), nil
	case "bytes", "string":
		return leaf(bytesKind, 0), nil
	case "boolean":
		return primitive(name, 1), nil
	case "float":
		return primitive(name, 4), nil
	case "double":
		return primitive(name, 8), nil
	}
	if defined, ok := named[shortName(name)]; ok {
		return defined, nil
	}
	return nil, fmt.Errorf("the type %q is not supported here", name)
}

func (named namedTypes) parseUnion(branches []any) (*schema, error) {
	for i, branch := range branches {
		if branch != "null" || len(branches) != 2 {
			continue
		}
		value, err := named.parse(branches[1-i])
		if err != nil {
			return nil, err
		}
		if value.nullBranch == notNullable {
			nullable := *value
			nullable.nullBranch = int64(i)
			return &nullable, nil
		}
		break
	}
	return nil, errors.New("only unions of null and one other type are supported")
}

func (named namedTypes) parseObject(node map[string]any) (*schema, error) {
	switch node["type"] {
	case "array":
		return named.nest(arrayKind, nil, node["items"])
	case "map":
		return named.nest(mapKind, nil, node["values"])
	case "fixed":
		if size, _ := node["size"].(float64); size >= 1 && size <= maxBlockSize {
			return leaf(fixedKind, int64(size)), nil
		}
		return nil, errors.New("a fixed type has no valid size")
	case "record":
		fields, _ := node["fields"].([]any)
		names, members := make([]string, len(fields)), make([]any, len(fields))
		for i, field := range fields {
			object, _ := field.(map[string]any)
			names[i], _ = object["name"].(string)
			members[i] = object["type"]
		}
		return named.nest(recordKind, names, members...)
	default:
		return named.parse(node["type"])
	}
}

func (named namedTypes) nest(k kind, names []string, members ...any) (*schema, error) {
	if len(members) == 0 {
		return nil, errors.New("a record has no fields")
	}
	nested := &schema{kind: k, nullBranch: notNullable, names: names, members: make([]*schema, len(members))}
	for i, member := range members {
		parsed, err := named.parse(member)
		if err != nil {
			return nil, err
		}
		nested.members[i], nested.depth = parsed, max(nested.depth, parsed.depth+1)
	}
	if nested.depth > maxSchemaDepth {
		return nil, fmt.Errorf("it is nested more than %d deep", maxSchemaDepth)
	}
	return nested, nil
}
