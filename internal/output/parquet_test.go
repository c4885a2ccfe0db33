package output

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// Readers skip pages by their bounds, so wrong ones lose rows.
func TestNaNDoesNotNarrowParquetBounds(t *testing.T) {
	for seed := range uint64(20) {
		random, values := rand.New(rand.NewPCG(seed, 0)), make([]types.Value, 500)
		for row, n := range random.Perm(len(values)) {
			if values[row] = types.FloatValue(float64(n)); n%25 == 1 {
				values[row] = types.FloatValue(math.NaN())
			}
		}
		column := types.Field{Name: "x", Type: types.Of([]types.Kind{types.Float, types.Double}[seed%2])}
		batch := &vector.Batch{Columns: []*vector.Vector{vector.FromValues(column.Type, values...)}, Len: len(values)}
		data, _ := write(t, Options{Format: Parquet}, []types.Field{column}, batch)
		file, err := parquet.OpenFile(strings.NewReader(data), int64(len(data)))
		if err != nil {
			t.Fatal(err)
		}
		low, high, ok := file.RowGroups()[0].ColumnChunks()[0].(*parquet.FileColumnChunk).Bounds()
		if ok {
			t.Errorf("seed %d: the bounds are %v and %v, want none", seed, low, high)
		}
	}
}
