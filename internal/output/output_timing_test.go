package output

import (
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// BenchmarkWrite writes keys, prices, dates and texts, as flat columns and as dictionaries.
func BenchmarkWrite(b *testing.B) {
	const rows, entries = 4096, 50
	random := rand.New(rand.NewPCG(1, 1))
	var columns []types.Field
	var vectors []*vector.Vector
	for _, t := range []types.Type{types.Of(types.BigInt), types.DecimalOf(15, 2), types.Of(types.Date), types.Of(types.Varchar)} {
		values, codes := make([]types.Value, rows), make([]int32, rows)
		for i := range values {
			if values[i], codes[i] = types.IntValue(random.Int64N(1e6)), random.Int32N(entries); t.IsString() {
				values[i] = types.BytesValue(fmt.Sprint("the parcel ", random.Int64()>>random.IntN(60)))
			}
		}
		vectors = append(vectors, vector.FromValues(t, values...))
		for range 3 {
			coded := new(vector.Vector)
			coded.Refer(vector.FromValues(t, values[:entries]...).Freeze(), codes)
			vectors = append(vectors, coded)
		}
		for len(columns) < len(vectors) {
			columns = append(columns, types.Field{Name: fmt.Sprint("column_", len(columns)), Type: t})
		}
	}
	for _, name := range formatNames {
		b.Run(name, func(b *testing.B) {
			w, err := New(io.Discard, columns, Options{Format: Format(name), Zone: time.UTC, Workers: 1})
			for b.Loop() && err == nil {
				err = w.Write(0, batchOf(vectors...))
			}
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
