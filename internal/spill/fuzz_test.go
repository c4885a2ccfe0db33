package spill

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
)

// The decoder sees only what this process wrote to a file without a name, so it is the rows that vary, not the bytes.
func FuzzBlocks(f *testing.F) {
	for seed := range uint64(20) {
		f.Add(seed, uint8(seed*13), uint8(seed))
	}
	f.Fuzz(func(t *testing.T, seed uint64, rows, columns uint8) {
		r, file := rand.New(rand.NewPCG(seed, 0)), NewFile((*memory.Budget)(nil).Share("the test"))
		defer file.Close()
		all := make([]types.Type, 1+columns%4)
		for c := range all {
			all[c] = vectortest.AnyType(r)
		}
		var blocks []Block
		want := make([][]types.Value, len(all))
		for _, n := range []int{1 + int(rows), 1 + r.IntN(9)} { // The reader reuses the first block's vectors.
			values := make([][]types.Value, len(all))
			for c := range all {
				values[c] = vectortest.Values(r, all[c], n)
				want[c] = append(want[c], values[c]...)
			}
			block, err := file.Write(vectortest.Batch(r, all, values))
			if err != nil {
				t.Fatal(err)
			}
			blocks = append(blocks, block)
		}
		if got := readAll(t, blocks, len(all)); !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("%v: got %v, want %v", all, got, want)
		}
	})
}
