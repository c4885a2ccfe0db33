package orc

import (
	"context"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
)

const (
	maxBloomProbes = 4096
	maxBloomHashes = 64
)

// ProbeBloom uses the filters that Java writes for each group, of integers, dates, strings and binaries.
func (c *column) ProbeBloom(ctx context.Context, rows rowset.Set, domain predicate.Domain) (rowset.Set, error) {
	var kept rowset.Set
	var hashes []uint64
	if _, few := domain.Points(maxBloomProbes); !few || domain.Null || c.file.writer != javaWriter {
		return rows, nil
	}
	err := c.file.eachStripe(rows, func(s *stripe, _ rowset.Set) error {
		footer, err := c.file.stripeFooter(ctx, s)
		if err != nil {
			return err
		}
		at := footer.columns[c.id].streams[bloomStream]
		if at.Length > 0 && hashes == nil {
			hashes = c.bloomHashes(domain)
		}
		if at.Length == 0 || hashes == nil {
			kept = kept.Add(s.rows)
			return nil
		}
		message, err := c.file.readMessage(ctx, at)
		if err != nil {
			return err
		}
		var p parser
		filters := p.repeated(message, 1)
		for g := range s.groups() {
			if len(filters) != s.groups() || mayHoldAny(p.record(filters[g]), hashes) {
				kept = kept.Add(s.group(g))
			}
		}
		return nil
	})
	return rows.Intersect(kept), err
}

// bloomHashes returns nil for a type whose filters are not used.
func (c *column) bloomHashes(domain predicate.Domain) (hashes []uint64) {
	points, _ := domain.Points(maxBloomProbes)
	for _, v := range points {
		switch c.stored.kind {
		case byteKind, shortKind, intKind, longKind, dateKind:
			hashes = append(hashes, format.BloomHash(v.Int64()))
		case stringKind, varcharKind, binaryKind:
			hashes = append(hashes, murmur([]byte(v.Str)))
		}
	}
	return hashes
}

func mayHoldAny(filter record, hashes []uint64) bool {
	bloom := format.Bloom{Hashes: filter[1].count(), Bits: filter[3].data}
	return len(bloom.Bits) == 0 || bloom.Hashes > maxBloomHashes || slices.ContainsFunc(hashes, bloom.Test)
}

// murmur is Hive's 64-bit cut of MurmurHash3, which no standard variant equals.
func murmur(data []byte) uint64 {
	const seed = 104729
	scramble := func(word uint64) uint64 { return bits.RotateLeft64(word*0x87C37B91114253D5, 31) * 0x4CF5AD432745937F }
	hash, rest := uint64(seed), data
	for ; len(rest) >= 8; rest = rest[8:] {
		hash = bits.RotateLeft64(hash^scramble(binary.LittleEndian.Uint64(rest)), 27)*5 + 0x52DCE729
	}
	var tail [8]byte
	copy(tail[:], rest)
	hash ^= scramble(binary.LittleEndian.Uint64(tail[:])) ^ uint64(len(data))
	hash = (hash ^ hash>>33) * 0xFF51AFD7ED558CCD
	hash = (hash ^ hash>>33) * 0xC4CEB9FE1A85EC53
	return hash ^ hash>>33
}
