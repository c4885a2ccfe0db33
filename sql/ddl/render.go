package ddl

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/doris"
	"github.com/tarnlake/tarn/internal/tabledef"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/sql/syntax"
)

// Render returns the CREATE TABLE that gives a table's definition. It is in Doris's dialect if the table was, and if
// that can still say all of it.
func Render(table string, schema *snapshot.Schema, zone *time.Location) string {
	return render(table, schema, zone, false)
}

func render(table string, schema *snapshot.Schema, zone *time.Location, forMySQL bool) string {
	schema = schema.Clone()
	schema.Options = schema.Options.ShownAll()
	if isDoris(schema) {
		if text := (renderer{schema, portableOptions(schema), zone, true, forMySQL}).doris(table); defines(text, schema, zone) {
			return text
		}
	}
	return renderer{schema, portableOptions(schema), zone, false, forMySQL}.paimon(table)
}

// defines reports whether a statement gives a schema again, apart from the ids of its fields.
func defines(text string, schema *snapshot.Schema, zone *time.Location) bool {
	statement, err := syntax.Parse(text)
	if err != nil {
		return false
	}
	defined, err := Define(statement.(*syntax.CreateTable), Sources{Zone: zone})
	if err != nil {
		return false
	}
	got, errGot := tabledef.New(defined.Schema)
	want, errWant := tabledef.New(schema)
	return errGot == nil && errWant == nil && reflect.DeepEqual(got.Fields, want.Fields) && maps.Equal(got.Options, portableOptions(schema)) &&
		slices.Equal(got.PrimaryKeys, want.PrimaryKeys) && slices.Equal(got.PartitionKeys, want.PartitionKeys)
}

type renderer struct {
	schema *snapshot.Schema
	// options has those that no clause has said yet.
	options  snapshot.Options
	zone     *time.Location
	forDoris bool
	forMySQL bool // All that follows the columns is then on one line.
}

// take returns an option that a clause is about to say.
func (r renderer) take(key string) string {
	value := r.options[key]
	delete(r.options, key)
	return value
}

func (r renderer) quote(text string) string {
	if r.forDoris && !r.forMySQL {
		return syntax.Quote(text, '"')
	}
	return syntax.Quote(text, '\'')
}

func (r renderer) paimon(table string) string {
	clauses := slices.Concat([]string{r.head(table)}, r.comment(), r.partitionKeys())
	if len(r.options) > 0 {
		clauses = append(clauses, "WITH "+r.block(r.pairs(r.options)))
	}
	return r.join(clauses)
}

func (r renderer) head(table string) string {
	elements := r.columns()
	if key := r.schema.PrimaryKeys; len(key) > 0 && r.forMySQL {
		elements = append(elements, "PRIMARY KEY "+joinNames(key, ","))
	} else if len(key) > 0 && !r.forDoris {
		elements = append(elements, "PRIMARY KEY "+nameList(key)+" NOT ENFORCED")
	}
	return "CREATE TABLE " + syntax.QuoteName(table) + " " + block(elements)
}

func (r renderer) join(clauses []string) string {
	if r.forMySQL {
		return strings.Join(clauses, " ")
	}
	return strings.Join(clauses, "\n")
}

func (r renderer) block(items []string) string {
	if r.forMySQL {
		return "(" + strings.Join(items, ", ") + ")"
	}
	return block(items)
}

func (r renderer) comment() []string {
	if r.schema.Comment == nil || *r.schema.Comment == "" {
		return nil
	}
	return []string{"COMMENT " + r.quote(*r.schema.Comment)}
}

func (r renderer) partitionKeys() []string {
	if len(r.schema.PartitionKeys) == 0 {
		return nil
	}
	return []string{"PARTITIONED BY " + nameList(r.schema.PartitionKeys)}
}

func (r renderer) pairs(options map[string]string) (pairs []string) {
	for _, key := range slices.Sorted(maps.Keys(options)) {
		pairs = append(pairs, r.quote(key)+" = "+r.quote(options[key]))
	}
	return pairs
}

func block(items []string) string {
	if len(items) == 0 {
		return "()"
	}
	return "(\n  " + strings.Join(items, ",\n  ") + "\n)"
}

func nameList(names []string) string { return joinNames(names, ", ") }

func joinNames(names []string, separator string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = syntax.QuoteName(name)
	}
	return "(" + strings.Join(quoted, separator) + ")"
}

func (r renderer) columns() (columns []string) {
	now := r.options.List(doris.DefaultNowOption)
	r.take(doris.DefaultNowOption)
	for _, field := range r.schema.Fields {
		kind, last := r.typeName(field.Type), ""
		if r.forMySQL {
			kind, last = r.mySQLType(field.Type)
			last += r.aggregate(field.Name)
		} else {
			kind += r.aggregate(field.Name)
		}
		text := syntax.QuoteName(field.Name) + " " + kind + notNull(field.Type)
		if slices.Contains(now, field.Name) {
			text += " DEFAULT CURRENT_TIMESTAMP"
		} else if field.Default != nil {
			text += " DEFAULT " + r.defaultLiteral(tabledef.DefaultText(*field.Default), field.Type)
		}
		if field.Comment != "" {
			text += " COMMENT " + r.quote(field.Comment)
		}
		columns = append(columns, text+last)
	}
	return columns
}

func (r renderer) defaultLiteral(text string, t types.Type) string {
	if !r.forDoris && (t.IsNumber() && isPlainNumber(text, t) || t.Kind == types.Boolean && (text == "true" || text == "false")) {
		return text
	}
	return r.quote(text)
}

func notNull(t types.Type) string {
	if t.NotNull {
		return " NOT NULL"
	}
	return ""
}

// typeName spells a type without its own NOT NULL.
func (r renderer) typeName(t types.Type) string {
	name := t.String()
	if r.forDoris && t.Kind == types.Timestamp {
		return strings.TrimSuffix(strings.Replace(name, "TIMESTAMP", "DATETIME", 1), "(0)")
	} else if len(t.Fields) == 0 {
		return name
	}
	name, _, _ = strings.Cut(name, "<")
	separator, comment := " ", " "
	if r.forDoris && t.Kind == types.Row {
		name, separator, comment = "STRUCT", ":", " COMMENT "
	}
	members := make([]string, len(t.Fields))
	for i, member := range t.Fields {
		if members[i] = r.typeName(member.Type) + notNull(member.Type); t.Kind == types.Row {
			members[i] = syntax.QuoteName(member.Name) + separator + members[i]
		}
		if member.Comment != "" {
			members[i] += comment + r.quote(member.Comment)
		}
	}
	return name + "<" + strings.Join(members, ", ") + ">"
}
