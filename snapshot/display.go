package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"unicode/utf16"

	"github.com/tarnlake/tarn/internal/types"
)

// JavaString returns what Java's toString gives for a value of a scalar type. Bytes are shown as text.
func JavaString(v types.Value, t types.Type) string {
	if v.IsNull() {
		return "null"
	}
	return string(legacyText(v, t))
}

// CastString returns what Paimon's cast to STRING gives for a value of a scalar type.
func CastString(v types.Value, t types.Type) string {
	if v.IsNull() {
		return "null"
	}
	return string(castText(v, t))
}

// SchemaText is a schema's file, as Java shows it.
type SchemaText struct {
	Fields json.RawMessage
	// OptionKeys are in the order of Java's hash map.
	OptionKeys []string
}

// SchemaText reads the file of a schema again.
func (b *Branch) SchemaText(ctx context.Context, schema *Schema) (text SchemaText, err error) {
	path, data, err := b.read(ctx, Schemas, strconv.FormatInt(schema.ID, 10))
	if err != nil {
		return text, err
	}
	var file struct{ Fields, Options json.RawMessage }
	var fields bytes.Buffer
	if err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &file); err == nil {
		err = json.Compact(&fields, file.Fields)
	}
	if err != nil {
		return text, fmt.Errorf("%s: the schema cannot be read: %w", path, err)
	}
	return SchemaText{Fields: fields.Bytes(), OptionKeys: hashOrder(schema.Options, file.Options)}, nil
}

// hashOrder sorts keys by their slot in a java.util.HashMap, and within a slot by their place in the file.
func hashOrder(options Options, file []byte) []string {
	slots := uint32(16)
	for int(slots)*3/4 < len(options) {
		slots *= 2
	}
	slot := func(key string) (hash uint32) {
		for _, unit := range utf16.Encode([]rune(key)) {
			hash = 31*hash + uint32(unit)
		}
		return (hash ^ hash>>16) % slots
	}
	place := func(key string) uint { return uint(bytes.Index(file, []byte(strconv.Quote(key)))) }
	return slices.SortedFunc(maps.Keys(options), func(a, b string) int {
		if order := cmp.Compare(slot(a), slot(b)); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a, b))
	})
}
