package systemtable

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

type schemaVersion struct {
	*snapshot.Schema
	text snapshot.SchemaText
	time *int64
}

func loadSchema(ctx context.Context, s *Subject, id int64) (v schemaVersion, err error) {
	if v.Schema, err = s.Branch.Schema(ctx, id); err == nil {
		v.time = s.wall(v.TimeMillis)
		v.text, err = s.Branch.SchemaText(ctx, v.Schema)
	}
	return v, err
}

func schemas() Table {
	return define(numbered(snapshot.Schemas, loadSchema), []column[*schemaVersion]{
		long("schema_id", func(v *schemaVersion) int64 { return v.ID }),
		text("fields", func(v *schemaVersion) string { return string(v.text.Fields) }),
		text("partition_keys", func(v *schemaVersion) string { return enclose("[", v.PartitionKeys, quote, ",", "]") }),
		text("primary_keys", func(v *schemaVersion) string { return enclose("[", v.PrimaryKeys, quote, ",", "]") }),
		text("options", func(v *schemaVersion) string {
			return enclose("{", v.text.OptionKeys, func(key string) string { return quote(key) + ":" + quote(v.Options.Shown(key)) }, ",", "}")
		}),
		{"comment", types.Of(types.Varchar), func(v *schemaVersion) types.Value {
			if v.Comment == nil {
				return types.Value{}
			}
			return types.BytesValue(*v.Comment)
		}},
		wallClock("update_time", func(v *schemaVersion) *int64 { return v.time }),
	})
}

// enclose spells a list.
func enclose[T any](start string, items []T, spell func(T) string, separator, end string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = spell(item)
	}
	return start + strings.Join(texts, separator) + end
}

// quote returns a JSON string.
func quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // Any string can be encoded.
	return strings.TrimSuffix(quoted.String(), "\n")
}

func options() Table {
	type option struct{ key, value string }
	load := func(_ context.Context, s *Subject) (all []option, _ error) {
		for _, key := range slices.Sorted(maps.Keys(s.Stored.Options)) {
			all = append(all, option{key, s.Stored.Options.Shown(key)})
		}
		return all, nil
	}
	return define(load, []column[option]{
		text("key", func(o option) string { return o.key }),
		text("value", func(o option) string { return o.value }),
	})
}

func aggregationFields() Table {
	type field struct {
		types.Field
		keys, values []string
	}
	load := func(ctx context.Context, s *Subject) (fields []field, _ error) {
		stored, err := s.Branch.SchemaText(ctx, s.Stored)
		for _, column := range s.Stored.Fields {
			f := field{Field: column}
			for _, key := range stored.OptionKeys {
				if strings.HasPrefix(key, "fields."+column.Name+".") {
					f.keys, f.values = append(f.keys, key), append(f.values, s.Stored.Options.Shown(key))
				}
			}
			fields = append(fields, f)
		}
		return fields, err
	}
	return define(load, []column[field]{
		text("field_name", func(f field) string { return f.Name }),
		text("field_type", func(f field) string {
			if f.Type.NotNull {
				return f.Type.String() + " NOT NULL"
			}
			return f.Type.String()
		}),
		text("function", func(f field) string { return "[" + strings.Join(f.values, ", ") + "]" }),
		text("function_options", func(f field) string { return "[" + strings.Join(f.keys, ", ") + "]" }),
		optionalText("comment", func(f field) string { return f.Comment }),
	})
}
