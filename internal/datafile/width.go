package datafile

import (
	"context"

	"github.com/tarnlake/tarn/internal/types"
)

// windowBytes is about the most text that one read should return.
const windowBytes = 16 << 20

// WindowRows returns how many rows of some fields to read at a time: most, or fewer if their values are long.
// It opens the file if one of them is a stored string, or nested.
func (h *Handle) WindowRows(ctx context.Context, fields []int, most int64) (int64, error) {
	var rowBytes int64
	for _, field := range fields {
		if field < 0 {
			continue
		}
		if from := h.origin(field); from.part >= 0 && from.stored.Type.Class() >= types.BytesClass {
			file, err := h.dataFile(ctx, from.part)
			if err != nil {
				return 0, err
			}
			rowBytes += min(file.RowBytes(from.stored.Name), windowBytes)
		}
	}
	return min(most, max(1, windowBytes/max(1, rowBytes))), nil
}
