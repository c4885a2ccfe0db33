package fileindex

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
)

// uniqueColumn returns a version 2 bitmap index of an INT column "c" whose row n holds 2n.
func uniqueColumn(blocks, perBlock int) []byte {
	rows, blockSize := blocks*perBlock, 4+12*perBlock
	index := appendInts(append(appendInts([]byte{2}, rows, rows), 0), blocks)
	for block := range blocks {
		index = appendInts(index, 2*block*perBlock, block*blockSize)
	}
	index = appendInts(index, blocks*blockSize)
	for row := range rows {
		if row%perBlock == 0 {
			index = appendInts(index, perBlock)
		}
		index = appendInts(index, 2*row, -1-row, -1)
	}
	const headerSize = 47
	header := append(appendInts(binary.BigEndian.AppendUint64(nil, magic), 1, headerSize, 1), "\x00\x01c"...)
	header = append(appendInts(header, 1), "\x00\x06bitmap"...)
	return append(appendInts(header, headerSize, len(index), 0), index...)
}

func TestLargeBitmapIndexIsReadInPart(t *testing.T) {
	const rows = 400_000
	container := uniqueColumn(400, 1000)
	var reads, bytes int
	x := must(Open(func(offset int64, n int) ([]byte, error) {
		reads, bytes = reads+1, bytes+n
		return slices.Clone(container[offset:][:n]), nil
	}, int64(len(container))))
	if reads != 1 || bytes > headerAhead {
		t.Errorf("opening took %d reads of %d bytes", reads, bytes)
	}
	n := types.IntValue
	for name, c := range map[string]struct {
		domain predicate.Domain
		want   *roaring.Bitmap
	}{
		"a point":       {predicate.OneOf(n(500_000)), roaring.BitmapOf(250_000)},
		"a negation":    {predicate.OneOf(n(500_000)).Others(), roaring.Flip(roaring.BitmapOf(250_000), 0, rows)},
		"a short range": {predicate.Between(n(1997), n(2002)), roaring.BitmapOf(999, 1000, 1001)},
		"most values":   {predicate.Above(n(1000)), nil},
	} {
		reads, bytes = 0, 0
		got := must(x.Rows("c", integer, c.domain, rows))
		if (got == nil) != (c.want == nil) || got != nil && !got.Equals(c.want) {
			t.Errorf("%s: the rows are wrong", name)
		}
		if reads > 2 || bytes > len(container)/20 {
			t.Errorf("%s: %d reads of %d bytes", name, reads, bytes)
		}
	}
}
