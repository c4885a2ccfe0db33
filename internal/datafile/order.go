package datafile

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
)

// orderKey names the footer's list of the field ids by which a file of an append table is sorted.
const orderKey = "tarn.sorted-by"

func (t *Target) orderMetadata() map[string]string {
	if t.keyed() || len(t.SortedBy) == 0 {
		return nil
	}
	ids := make([]string, len(t.SortedBy))
	for i, position := range t.SortedBy {
		ids[i] = strconv.Itoa(t.Schema.Fields[position].ID)
	}
	return map[string]string{orderKey: strings.Join(ids, ",")}
}

// Order returns the fields by which the file is sorted, with NULL first: the key, or else what the footer records.
func (h *Handle) Order(ctx context.Context) (fields []int, err error) {
	if len(h.Source.Key) > 0 || len(h.parts) > 1 || formatOf(h.Name) != "parquet" {
		return h.Source.Key, nil
	}
	file, err := h.dataFile(ctx, 0)
	if err != nil {
		return nil, err
	}
	for id := range strings.SplitSeq(file.Metadata(orderKey), ",") {
		field := slices.IndexFunc(h.Source.Schema.Fields, func(f types.Field) bool { return strconv.Itoa(f.ID) == id })
		if field < 0 || h.Casts(field) || !h.Source.Schema.Fields[field].Type.IsScalar() {
			break // Those after it are in order only within its values.
		}
		if h.Stores(field) {
			fields = append(fields, field)
		}
	}
	return fields, nil
}
