package parquet

import (
	"math"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/bloom"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/vector"
)

// maxBloomBytes is the largest filter that Java reads.
const maxBloomBytes = 128 << 20

// hashValues notes the hashes of a flat vector's plain encodings.
func (e *encoder) hashValues(v *vector.Vector) {
	w := e.work
	switch {
	case v.Len == 0, e.stored.physical == format.Boolean:
	case e.stored.physical == format.ByteArray:
		for _, span := range vector.Values[vector.Span](v) {
			e.hashes = append(e.hashes, bloom.XXH64{}.Sum64(span.In(v.Heap)))
		}
	default:
		w.rival = e.stored.appendPlain(w.rival[:0], v, &w.converted)
		for plain := range slices.Chunk(w.rival, e.stored.size) {
			e.hashes = append(e.hashes, bloom.XXH64{}.Sum64(plain))
		}
	}
}

// buildBloomFilter sizes a filter for the values that the chunk turned out to have. NaN, which has many
// encodings, rules it out.
func (e *encoder) buildBloomFilter() {
	if len(e.hashes) == 0 || e.summary.NaN {
		return
	}
	slices.Sort(e.hashes)
	distinct := slices.Compact(e.hashes)
	// Each value sets a bit in each of the eight words of a block.
	wanted := min(-float64(len(distinct))/math.Log(1-math.Pow(e.BloomRate, 1.0/8)), maxBloomBytes)
	e.bloom = make([]byte, 1<<bits.Len(uint(max(wanted, bloom.BlockSize))-1))
	bloom.MakeSplitBlockFilter(e.bloom).InsertBulk(distinct)
}

func (w *Writer) writeBloomFilter(filter []byte, meta *format.ColumnMetaData) {
	if filter == nil {
		return
	}
	header := format.BloomFilterHeader{NumBytes: int32(len(filter))}
	header.Algorithm.Value, header.Hash.Value = &format.SplitBlockAlgorithm{}, &format.XxHash{}
	header.Compression.Value = &format.BloomFilterUncompressed{}
	meta.BloomFilterOffset = w.size
	w.write(w.encode(&header))
	w.write(filter)
	meta.BloomFilterLength = int32(w.size - meta.BloomFilterOffset)
}
