package lake

import (
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/snapshot"
)

// Table is one snapshot of a table.
type Table struct{ table *scan.Table }

// Schema describes a table.
type Schema struct {
	Columns       []Column
	PrimaryKey    []string // Empty for an append table.
	PartitionKeys []string
}

// Column describes a column.
type Column struct {
	Name     string
	Type     string // As Paimon spells it, such as DECIMAL(10, 2).
	Nullable bool
	Comment  string
}

// Schema returns the table's schema. A scan's reader has the Arrow schema of the columns that it reads.
func (t *Table) Schema() Schema {
	stored := t.table.Schema()
	schema := Schema{PrimaryKey: slices.Clone(stored.PrimaryKeys), PartitionKeys: slices.Clone(stored.PartitionKeys)}
	for _, field := range stored.Fields {
		schema.Columns = append(schema.Columns, Column{
			Name: field.Name, Type: field.Type.String(), Nullable: !field.Type.NotNull, Comment: field.Comment,
		})
	}
	return schema
}

func columnNames(schema *snapshot.Schema) []string {
	var names []string
	for _, field := range schema.Fields {
		names = append(names, field.Name)
	}
	return names
}

func (t *Table) position(column string) (int, error) {
	if position := t.table.Schema().Position(column); position >= 0 {
		return position, nil
	}
	return 0, unknownColumn(t.table.Name(), t.table.Schema(), column)
}

func unknownColumn(table string, schema *snapshot.Schema, column string) error {
	return fmt.Errorf("table %s has no column %q%s", table, column, suggest.Hint(column, columnNames(schema)))
}
