package doris

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// storedPartitioning spells values as text, in UTC, so that it outlives the widening of a column.
type storedPartitioning struct {
	List       bool              `json:"list,omitempty"`
	Columns    []string          `json:"columns"`
	Partitions []storedPartition `json:"partitions"`
}

type storedPartition struct {
	Name       string            `json:"name"`
	From       []*string         `json:"from,omitempty"`
	To         []*string         `json:"to,omitempty"`
	Values     [][]*string       `json:"values,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
}

// PartitioningOf returns a table's partitions, or nil if it has no such option.
func PartitioningOf(schema *snapshot.Schema) (p *Partitioning, err error) {
	if text := schema.Options[PartitionsOption]; text != "" {
		if p, err = decode(text, schema); err != nil {
			return nil, fmt.Errorf("the option %s: %w", PartitionsOption, err)
		}
	}
	return p, nil
}

func decode(text string, schema *snapshot.Schema) (*Partitioning, error) {
	var stored storedPartitioning
	err := json.Unmarshal([]byte(text), &stored)
	if err != nil || len(stored.Columns) == 0 {
		return nil, fmt.Errorf("%.40q does not describe partitions", text)
	}
	p := &Partitioning{List: stored.List}
	for _, name := range stored.Columns {
		field := schema.Position(name)
		if field < 0 || !schema.Fields[field].Type.IsScalar() {
			return nil, fmt.Errorf("there is no scalar column %q", name)
		}
		p.Fields = append(p.Fields, field)
	}
	parse := func(texts []*string) Tuple {
		tuple := make(Tuple, len(texts))
		for i, text := range texts[:min(len(texts), len(p.Fields))] {
			if t := schema.Fields[p.Fields[i]].Type; text != nil {
				var ok bool
				if tuple[i], ok = types.ParseValue(*text, t, time.UTC); !ok {
					err = fmt.Errorf("%q is not a value of type %s", *text, t)
				}
			}
		}
		return tuple
	}
	partitions := make([]Partition, len(stored.Partitions))
	for i, part := range stored.Partitions {
		partitions[i] = Partition{Name: part.Name, From: parse(part.From), To: parse(part.To), Properties: part.Properties}
		for _, texts := range part.Values {
			partitions[i].Values = append(partitions[i].Values, parse(texts))
		}
	}
	if err != nil {
		return nil, err
	}
	return p, p.Add(partitions...)
}

// Option returns the value of [PartitionsOption] for a table with a schema.
func (p *Partitioning) Option(schema *snapshot.Schema) string {
	stored := storedPartitioning{List: p.List}
	for _, field := range p.Fields {
		stored.Columns = append(stored.Columns, schema.Fields[field].Name)
	}
	spell := func(tuple Tuple) []*string {
		texts := make([]*string, len(tuple))
		for i, value := range tuple {
			if !value.IsNull() {
				text := string(types.AppendText(nil, value, schema.Fields[p.Fields[i]].Type, time.UTC))
				texts[i] = &text
			}
		}
		return texts
	}
	for _, part := range p.Partitions {
		next := storedPartition{Name: part.Name, From: spell(part.From), To: spell(part.To), Properties: part.Properties}
		for _, tuple := range part.Values {
			next.Values = append(next.Values, spell(tuple))
		}
		stored.Partitions = append(stored.Partitions, next)
	}
	text, _ := json.Marshal(stored) // Strings cannot fail.
	return string(text)
}
