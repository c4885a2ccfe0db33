// Package doris holds the layouts of Doris that Paimon lacks, in table options that Java ignores. Java's files need
// not follow them.
package doris

import "github.com/tarnlake/tarn/snapshot"

// The options name columns, so renaming a column must rewrite them.
const (
	// SortKeyOption lists the columns of a DUPLICATE KEY, separated by commas.
	SortKeyOption = "tarn.duplicate-key"
	// PartitionsOption holds a [Partitioning] as JSON.
	PartitionsOption = "tarn.partitions"
	// DefaultNowOption lists the columns with DEFAULT CURRENT_TIMESTAMP.
	DefaultNowOption = "tarn.default-now"
)

// ByteLengthsOption is "bytes" in a table that was defined in Doris's dialect, where VARCHAR(n) counts bytes.
const ByteLengthsOption = "tarn.length-unit"

// SortKey returns the fields by which an append table's files are sorted, ascending with NULL first. If another engine
// has dropped or renamed one, the key ends before it.
func SortKey(schema *snapshot.Schema) (fields []int) {
	for _, name := range schema.Options.List(SortKeyOption) {
		field := schema.Position(name)
		if field < 0 || len(schema.PrimaryKeys) > 0 || !schema.Fields[field].Type.IsScalar() {
			break
		}
		fields = append(fields, field)
	}
	return fields
}
