package parquet

import (
	"bytes"
	"encoding/binary"
	"runtime/metrics"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// padded returns data as a page's body is held.
func padded(data []byte) []byte {
	return append(slices.Clone(data), make([]byte, slack)...)[:len(data)]
}

// AllocatesLittle fails the test if reading a few bytes takes much memory.
func AllocatesLittle(t *testing.T, read func()) {
	t.Helper()
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	before := sample[0].Value.Uint64()
	read()
	metrics.Read(sample)
	if grown := sample[0].Value.Uint64() - before; grown > 64<<20 {
		t.Errorf("allocated %d MiB", grown>>20)
	}
}

func TestHybridRuns(t *testing.T) {
	// The bit-packed example of Parquet's specification, then five repeats of 6.
	runs := padded([]byte{1<<1 | 1, 0b10001000, 0b11000110, 0b11111010, 5 << 1, 6})
	got := make([]int32, 13)
	if err := decodeHybrid(got, runs, 3); err != nil || !slices.Equal(got, []int32{0, 1, 2, 3, 4, 5, 6, 7, 6, 6, 6, 6, 6}) {
		t.Errorf("got %v (error: %v)", got, err)
	}
	if decodeHybrid(make([]int32, 14), runs, 3) == nil {
		t.Error("14 values came out of runs of 13")
	}
}

func TestHadoopFraming(t *testing.T) {
	piece := func(text []byte) []byte {
		block := make([]byte, lz4.CompressBlockBound(len(text)))
		n, err := lz4.CompressBlock(text, block, nil)
		if err != nil {
			t.Fatal(err)
		}
		return append(binary.BigEndian.AppendUint32(nil, uint32(n)), block[:n]...)
	}
	a, b := bytes.Repeat([]byte("a"), 100), bytes.Repeat([]byte("bc"), 50)
	framed := slices.Concat([]byte{0, 0, 0, 200}, piece(a), piece(b), []byte{0, 0, 0, 100}, piece(a))
	if got, err := decompress(format.Lz4, nil, framed, 300); err != nil || !bytes.Equal(got, slices.Concat(a, b, a)) {
		t.Errorf("got %q (error: %v)", got, err)
	}
	for size := range framed {
		if _, err := decompress(format.Lz4, nil, framed[:size], 300); err == nil {
			t.Errorf("the first %d bytes gave a whole page", size)
		}
	}
}

// FuzzPageBody reaches the decoders, which a checksum shields from a fuzzer of whole files.
func FuzzPageBody(f *testing.F) {
	stored := []storedType{
		{physical: format.Boolean, logical: types.Of(types.Boolean)},
		{physical: format.Int32, size: 4, logical: types.Of(types.Int)},
		{physical: format.Int64, size: 8, logical: types.TimestampOf(3), rescale: -3},
		{physical: format.Int96, size: 12, logical: types.TimestampOf(9)},
		{physical: format.Float, size: 4, logical: types.Of(types.Float)},
		{physical: format.ByteArray, logical: types.Of(types.Varchar)},
		{physical: format.ByteArray, logical: types.DecimalOf(30, 2)},
		{physical: format.FixedLenByteArray, size: 2, logical: types.DecimalOf(4, 2)},
	}
	numbers, _ := new(delta.BinaryPackedEncoding).EncodeInt32(nil, []int32{1, 9, -4})
	lengths, _ := new(delta.LengthByteArrayEncoding).EncodeByteArray(nil, []byte("aaabac"), []uint32{0, 2, 4, 6})
	prefixes, _ := new(delta.ByteArrayEncoding).EncodeByteArray(nil, []byte("aaabac"), []uint32{0, 2, 4, 6})
	// Delta headers are a block size, a number of miniblocks, a count and a first value.
	header := func(fields ...uint64) (data []byte) {
		for _, field := range fields {
			data = binary.AppendUvarint(data, field)
		}
		return data
	}
	hugeSuffixCount := slices.Concat(header(128, 4, 3, 0, 0, 0, 0, 0, 0), header(128, 4, 1<<28, 0))
	hugePrefix := slices.Concat(header(128, 4, 3, 1<<30, 0, 0, 0, 0, 0), header(128, 4, 3, 0, 0, 0, 0, 0, 0))
	hugeLength := header(128, 4, 3, 1<<29, 0, 0, 0, 0, 0)
	for _, body := range [][]byte{numbers, lengths, prefixes, hugeSuffixCount, hugePrefix, hugeLength, make([]byte, 40)} {
		for kind := range stored {
			for _, encoding := range []format.Encoding{format.Plain, format.DeltaBinaryPacked, format.DeltaLengthByteArray, format.DeltaByteArray} {
				f.Add(body, uint8(kind), uint8(encoding), uint8(2), false)
			}
		}
	}
	f.Fuzz(func(t *testing.T, body []byte, kind, encoding, lastRow uint8, optional bool) {
		r := Reader{column: &Column{stored: stored[int(kind)%len(stored)], optional: optional}, body: padded(body)}
		var page format.PageHeader
		page.DataPageHeader.V.DefinitionLevelEncoding = format.RLE
		page.DataPageHeader.V.Encoding = format.Encoding(encoding % 10)
		var v *vector.Vector
		var err error
		AllocatesLittle(t, func() { v, err = r.decodeBody(&page, nil, int(lastRow)+1) })
		if err != nil {
			return
		}
		if v.Len != int(lastRow)+1 {
			t.Fatalf("got %d values, want %d", v.Len, int(lastRow)+1)
		}
		for i := range v.Len {
			v.Value(i)
		}
	})
}
