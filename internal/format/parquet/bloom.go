package parquet

import (
	"context"
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go/bloom"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
)

const (
	maxBloomProbes  = 4096
	bloomHeaderSize = 32
)

// ProbeBloom returns rows without the row groups whose bloom filter has none of the domain's values.
func (c *Column) ProbeBloom(ctx context.Context, rows rowset.Set, domain predicate.Domain) (rowset.Set, error) {
	var kept rowset.Set
	var hashes lazy[[]uint64]
	err := c.eachChunk(rows, func(k *chunk) (err error) {
		found := true
		if k.meta.MetaData.BloomFilterOffset > 0 {
			if probes, _ := hashes.get(func() ([]uint64, error) { return c.bloomHashes(domain), nil }); probes != nil {
				found, err = c.probe(ctx, &k.meta.MetaData, probes)
			}
		}
		if found {
			kept = kept.Add(k.rows)
		}
		return err
	})
	return rows.Intersect(kept), err
}

// bloomHashes returns the hashes of a domain's plain encodings, or nil if a bloom filter cannot rule it out.
func (c *Column) bloomHashes(domain predicate.Domain) []uint64 {
	points, ok := domain.Points(maxBloomProbes)
	if !ok || domain.Null || c.stored.rescale != 0 {
		return nil
	}
	var hashes []uint64
	for _, v := range points {
		var plain []byte
		switch s := c.stored; {
		case s.logical.Class() == types.BytesClass:
			plain = []byte(v.Str)
		case s.physical == format.Int32, s.physical == format.Int64:
			plain = binary.LittleEndian.AppendUint64(nil, v.Int.Lo)[:s.size]
		case s.physical == format.FixedLenByteArray && s.size <= 16:
			plain = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(v.Int.Hi)), v.Int.Lo)[16-s.size:]
		case v.Class != types.FloatClass || v.Float() == 0:
			return nil // Zero has two encodings.
		case s.physical == format.Float:
			plain = binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(v.Float())))
		default:
			plain = binary.LittleEndian.AppendUint64(nil, v.Int.Lo)
		}
		hashes = append(hashes, bloom.XXH64{}.Sum64(plain))
	}
	return hashes
}

func (c *Column) probe(ctx context.Context, meta *format.ColumnMetaData, hashes []uint64) (bool, error) {
	offset := meta.BloomFilterOffset
	defer c.file.Prefetch(ctx, []storage.Range{{Offset: offset, Length: int64(meta.BloomFilterLength)}})()
	var scratch []byte
	data, err := c.file.read(ctx, offset, bloomHeaderSize, &scratch)
	if err != nil {
		return false, err
	}
	var header format.BloomFilterHeader
	used, err := decodeThrift(data, &header)
	if err != nil {
		return false, c.damaged(err)
	}
	blocks := uint64(max(header.NumBytes, 0)) / bloom.BlockSize
	if _, plain := header.Compression.Value.(*format.BloomFilterUncompressed); !plain || blocks == 0 {
		return true, nil
	}
	offset += int64(used)
	// A few values need a block each; more are cheaper with the whole filter at hand.
	if len(hashes) > 8 {
		if data, err = c.file.read(ctx, offset, int64(blocks*bloom.BlockSize), &scratch); err != nil {
			return false, err
		}
	}
	for _, hash := range hashes {
		start := int64(hash>>32*blocks>>32) * bloom.BlockSize
		var block []byte
		if len(hashes) > 8 {
			block = data[start:][:bloom.BlockSize]
		} else if block, err = c.file.read(ctx, offset+start, bloom.BlockSize, &scratch); err != nil {
			return false, err
		}
		if bloom.MakeSplitBlockFilter(block).Check(hash) {
			return true, nil
		}
	}
	return false, nil
}
