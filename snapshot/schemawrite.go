package snapshot

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
)

// Clone returns a copy whose columns, keys and options can be changed. Nested types are shared.
func (s *Schema) Clone() *Schema {
	c := *s
	c.Fields, c.PartitionKeys, c.PrimaryKeys = slices.Clone(s.Fields), slices.Clone(s.PartitionKeys), slices.Clone(s.PrimaryKeys)
	c.Options = Options{}
	maps.Copy(c.Options, s.Options)
	return &c
}

// Types returns the types of the columns at some positions.
func (s *Schema) Types(positions []int) []types.Type {
	found := make([]types.Type, len(positions))
	for i, position := range positions {
		found[i] = s.Fields[position].Type
	}
	return found
}

// Encode returns the file of a schema, in the newest version. It refuses a schema that could not be read back.
func (s *Schema) Encode() ([]byte, error) {
	var e schemaEncoder
	m := members{
		{"version", newestSchemaVersion}, {"id", s.ID}, {"fields", e.fields(s.Fields)},
	}
	m.add("highestFieldId", max(s.HighestFieldID, e.highestID))
	m.add("partitionKeys", append([]string{}, s.PartitionKeys...))
	m.add("primaryKeys", append([]string{}, s.PrimaryKeys...))
	m.add("options", s.Clone().Options)
	m.addIf(s.Comment != nil, "comment", s.Comment)
	m.add("timeMillis", s.TimeMillis)
	data, err := m.encode(), e.err
	if err == nil {
		_, err = parseSchema(data, s.ID)
	}
	if err != nil {
		return nil, fmt.Errorf("the schema cannot be written: %w", err)
	}
	return data, nil
}

type schemaEncoder struct {
	highestID int
	err       error
}

func (e *schemaEncoder) fields(fields []types.Field) []members {
	encoded := make([]members, len(fields))
	for i, field := range fields {
		e.highestID = max(e.highestID, field.ID)
		encoded[i] = members{{"id", field.ID}, {"name", field.Name}, {"type", e.dataType(field.Type)}}
		encoded[i].addIf(field.Comment != "", "description", field.Comment)
		encoded[i].addIf(field.Default != nil, "defaultValue", field.Default)
	}
	return encoded
}

func (e *schemaEncoder) dataType(t types.Type) any {
	suffix := ""
	if t.NotNull {
		suffix = " NOT NULL"
	}
	switch t.Kind {
	case types.Array:
		return members{{"type", "ARRAY" + suffix}, {"element", e.dataType(t.Fields[0].Type)}}
	case types.Multiset:
		return members{{"type", "MULTISET" + suffix}, {"element", e.dataType(t.Fields[0].Type)}}
	case types.Map:
		return members{{"type", "MAP" + suffix}, {"key", e.dataType(t.Fields[0].Type)}, {"value", e.dataType(t.Fields[1].Type)}}
	case types.Row:
		return members{{"type", "ROW" + suffix}, {"fields", e.fields(t.Fields)}}
	}
	name := t.String()
	_, valid := parseAtomic(name)
	if t.IsScalar() && !valid && !t.IsVariant() || t.Kind == types.Null || strings.HasPrefix(name, "VECTOR") {
		e.err = fmt.Errorf("the type %s cannot be stored", name)
	}
	return name + suffix
}
