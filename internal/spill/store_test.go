package spill

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/internal/vector/vectortest"
)

func readAll(t *testing.T, blocks []Block, columns int) [][]types.Value {
	t.Helper()
	var reader Reader
	values := make([][]types.Value, columns)
	for _, block := range blocks {
		rows, err := reader.Read(block)
		if err != nil || rows.Len != block.Rows() {
			t.Fatal(rows, err)
		}
		for c, column := range rows.Columns {
			values[c] = append(values[c], vectortest.Read(column)...)
		}
	}
	return values
}

func TestStoresGiveBackTheirRowsInOrder(t *testing.T) {
	spilled := 0
	vectortest.Seeds(t, 100, func(r *rand.Rand) {
		budget := memory.NewBudget(vectortest.Pick[int64](r, 1, 16<<10, 1<<30))
		file := NewFile(budget.Share("the test"))
		defer file.Close()
		store := vectortest.Pick(r, NewStore, NewStore, NewEagerStore)(file)
		all, want := []types.Type{vectortest.AnyType(r), vectortest.AnyType(r)}, make([][]types.Value, 2)
		for range r.IntN(8) {
			n := vectortest.Pick(r, 1, 1, 30, 30, 30, 200, 200, blockRows)
			columns := [][]types.Value{vectortest.Values(r, all[0], n), vectortest.Values(r, all[1], n)}
			want[0], want[1] = append(want[0], columns[0]...), append(want[1], columns[1]...)
			if err := store.Add(vectortest.Batch(r, all, columns)); err != nil {
				t.Fatal(err)
			}
		}
		for range 2 {
			if got := readAll(t, store.Blocks(), 2); !slices.EqualFunc(got, want, slices.Equal) {
				t.Fatalf("%v: got %v, want %v", all, got, want)
			}
			spilled += vector.Bit(budget.Spilled() > 0)
			if err := store.Spill(); err != nil || budget.Used() != 0 {
				t.Fatalf("%d bytes are still held (error: %v)", budget.Used(), err)
			}
		}
	})
	if spilled < 120 || spilled > 190 {
		t.Errorf("%d of 200 reads were from a file", spilled)
	}
}

func TestFilesArePrivateAndHaveNoName(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	file := NewFile((*memory.Budget)(nil).Share("the test"))
	defer file.Close()
	if _, err := file.Write(&vector.Batch{Len: 1}); err != nil {
		t.Fatal(err)
	}
	if file.named {
		t.Skip("this system keeps the name of an open file")
	}
	names, _ := os.ReadDir(folder)
	if info, err := file.file.Stat(); err != nil || info.Mode().Perm() != 0o600 || len(names) > 0 {
		t.Errorf("the file is %v among %v (error: %v)", info, names, err)
	}
}

func TestAMissingFolderIsExplained(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	_, err := NewFile((*memory.Budget)(nil).Share("the join")).Write(&vector.Batch{Len: 1})
	if err == nil || !strings.HasPrefix(err.Error(), "the join needs a temporary file") {
		t.Errorf("got %v", err)
	}
}
