package snapshot

import (
	"context"
	"encoding/json"
	"strconv"

	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/format/avro"
	"github.com/tarnlake/tarn/internal/format/orc"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// orcToAvro converts a manifest of any kind, so that one decoder serves both formats. Paimon dropped ORC manifests in 2.1.
func orcToAvro(ctx context.Context, data []byte) ([]byte, error) {
	file, err := orc.Open(ctx, format.SourceOf("the file", data), orc.Options{Rows: orc.AnyRows})
	if err != nil {
		return nil, err
	}
	record, err := file.MetadataType()
	if err != nil {
		return nil, err
	}
	schema, err := json.Marshal(avroSchemaOf(record, new(int)))
	if err != nil {
		return nil, err
	}
	readers := make([]format.Reader, len(record.Fields))
	for i, field := range record.Fields {
		column, err := file.Column(field.Name, field.Type)
		if err != nil {
			return nil, err
		}
		readers[i] = column.Reader()
	}
	w := avro.NewWriter(string(schema))
	for row := range file.Rows() {
		for _, reader := range readers {
			page, rows, err := reader.Page(ctx, row)
			if err != nil {
				return nil, err
			}
			appendAvro(w, page, int(row-rows.From))
		}
		w.EndRecord()
	}
	return w.Finish(), nil
}

// avroSchemaOf makes all members nullable, and numbers the records to name them.
func avroSchemaOf(t types.Type, records *int) any {
	type object = map[string]any
	member := func(t types.Type) []any { return []any{"null", avroSchemaOf(t, records)} }
	switch t.Kind {
	case types.Array:
		return object{"type": "array", "items": member(t.Element())}
	case types.Row:
		fields := make([]object, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = object{"name": field.Name, "type": member(field.Type)}
		}
		*records++
		return object{"type": "record", "name": "r" + strconv.Itoa(*records), "fields": fields}
	case types.Varbinary:
		return "bytes"
	default:
		return "long"
	}
}

func appendAvro(w *avro.Writer, v *vector.Vector, row int) {
	switch {
	case !w.Present(!v.IsNull(row)):
	case v.Width == vector.Bytes:
		w.Bytes(v.BytesAt(row))
	case v.Width == vector.List:
		items, span := v.ListAt(row)
		w.Items(span.Len(), func(i int) { appendAvro(w, items, span.Offset()+i) })
	case v.Width == vector.Struct:
		for _, member := range v.Children {
			appendAvro(w, member, row)
		}
	default:
		w.Long(int64(v.IntAt(row).Lo))
	}
}
