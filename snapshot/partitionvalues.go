package snapshot

import (
	"fmt"
	"strings"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/storage"
)

// PartitionStrings returns what Java's toString gives for each value of a partition, or nil for a NULL.
func (s *Schema) PartitionStrings(partition []byte) ([]*string, error) {
	texts := make([]*string, len(s.PartitionKeys))
	for i, position := range s.PartitionFields() {
		t := s.Fields[position].Type
		value, err := binaryrow.Field(partition, i, t)
		if err != nil {
			return nil, err
		}
		if !value.IsNull() {
			texts[i] = new(string(legacyText(value, t)))
		}
	}
	return texts, nil
}

// DataFolder returns the folder that holds the partitions or, without them, the buckets.
func (l *Layout) DataFolder() (storage.Path, error) {
	dataFolder := l.schema.Options[dataFolderOption]
	folder := l.table.Join(dataFolder)
	if !folder.Within(l.table) || strings.HasPrefix(dataFolder, "/") || strings.Contains(dataFolder, ":/") {
		return storage.Path{}, fmt.Errorf("%s: a %s outside the table's folder is not supported", l.table, dataFolderOption)
	}
	return folder, nil
}

// PartitionPrefix returns how the folders of the n-th partition key start.
func (l *Layout) PartitionPrefix(n int) string { return escapeName(l.schema.PartitionKeys[n]) + "=" }
