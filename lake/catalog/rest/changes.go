package rest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// definition is a schema as the catalog takes it.
type definition struct {
	Fields        []map[string]json.RawMessage `json:"fields"`
	PartitionKeys []string                     `json:"partitionKeys"`
	PrimaryKeys   []string                     `json:"primaryKeys"`
	Options       map[string]string            `json:"options"`
	Comment       *string                      `json:"comment,omitempty"`
}

func spell(schema *snapshot.Schema) (d definition, err error) {
	file, err := schema.Encode()
	if err == nil {
		err = json.Unmarshal(file, &d)
	}
	return d, err
}

// change is one of Java's SchemaChanges.
type change map[string]any

func columnChange(action, column string, more change) change {
	c := change{"action": action, "fieldNames": []string{column}}
	maps.Copy(c, more)
	return c
}

func fieldWithID(fields []types.Field, id int) int {
	return slices.IndexFunc(fields, func(f types.Field) bool { return f.ID == id })
}

// changesBetween matches the columns by their ids.
func changesBetween(before, after *snapshot.Schema) (changes []change, err error) {
	if !slices.Equal(before.PrimaryKeys, after.PrimaryKeys) || !slices.Equal(before.PartitionKeys, after.PartitionKeys) {
		return nil, errors.New("changing a table's keys is not supported under a REST catalog")
	}
	spelled, err := spell(after)
	if err != nil {
		return nil, err
	}
	var order []string // Of the columns, once they are dropped, renamed and added.
	var renames []change
	for _, old := range before.Fields {
		at := fieldWithID(after.Fields, old.ID)
		if at < 0 {
			changes = append(changes, columnChange("dropColumn", old.Name, nil))
			continue
		}
		name := after.Fields[at].Name
		if order = append(order, name); name != old.Name {
			renames = append(renames, columnChange("renameColumn", old.Name, change{"newName": name}))
		}
	}
	changes = append(changes, renames...)
	for i, field := range after.Fields {
		old, dataType := types.Field{Type: field.Type, Comment: field.Comment}, spelled.Fields[i]["type"]
		if at := fieldWithID(before.Fields, field.ID); at >= 0 {
			old = before.Fields[at]
		} else {
			added := columnChange("addColumn", field.Name, change{"dataType": dataType, "comment": spelled.Fields[i]["description"]})
			changes, order = append(changes, added), append(order, field.Name)
		}
		if !reflect.DeepEqual(old.Type.Fields, field.Type.Fields) {
			return nil, fmt.Errorf("changing the inside of the nested column %q is not supported under a REST catalog", field.Name)
		}
		changes = append(changes, fieldChanges(old, field, dataType)...)
	}
	return slices.Concat(changes, moves(order, after.Fields), tableChanges(before, after)), nil
}

func fieldChanges(old, field types.Field, dataType json.RawMessage) (changes []change) {
	add := func(action string, more change) { changes = append(changes, columnChange(action, field.Name, more)) }
	if old.Type.String() != field.Type.String() {
		add("updateColumnType", change{"newDataType": dataType, "keepNullability": true})
	}
	if old.Type.NotNull != field.Type.NotNull {
		add("updateColumnNullability", change{"newNullability": !field.Type.NotNull})
	}
	if old.Comment != field.Comment {
		add("updateColumnComment", change{"newComment": field.Comment})
	}
	if !reflect.DeepEqual(old.Default, field.Default) {
		add("updateColumnDefaultValue", change{"newDefaultValue": field.Default})
	}
	return changes
}

// moves puts the columns in their wanted order.
func moves(order []string, wanted []types.Field) (changes []change) {
	for i, field := range wanted {
		at := slices.Index(order, field.Name)
		if at == i {
			continue
		}
		move := change{"fieldName": field.Name, "type": "FIRST"}
		if i > 0 {
			move["type"], move["referenceFieldName"] = "AFTER", wanted[i-1].Name
		}
		changes = append(changes, change{"action": "updateColumnPosition", "move": move})
		order = slices.Insert(slices.Delete(order, at, at+1), i, field.Name)
	}
	return changes
}

func tableChanges(before, after *snapshot.Schema) (changes []change) {
	for _, key := range slices.Sorted(maps.Keys(before.Options)) {
		if _, kept := after.Options[key]; !kept {
			changes = append(changes, change{"action": "removeOption", "key": key})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(after.Options)) {
		if old, had := before.Options[key]; !had || old != after.Options[key] {
			changes = append(changes, change{"action": "setOption", "key": key, "value": after.Options[key]})
		}
	}
	if !reflect.DeepEqual(before.Comment, after.Comment) {
		changes = append(changes, change{"action": "updateComment", "comment": after.Comment})
	}
	return changes
}
