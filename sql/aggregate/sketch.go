package aggregate

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

const (
	registerBits = 14
	registers    = 1 << registerBits
	maxZeros     = 64 - registerBits
	// maxExplicit hashes fill half of a table that is as large as the registers.
	maxExplicit = registers / 16
)

// sketch is a set of hashes while they are few, and then HyperLogLog's registers.
type sketch struct {
	table     []uint64 // Open addressing; zero is free.
	count     int
	registers *[registers]uint8
}

// sketches serves approx_count_distinct. The estimate depends only on the set of values, so it repeats.
type sketches struct {
	states          []sketch
	bytes           int64
	hashes, entries []uint64
}

func (s *sketches) reset() {
	clear(s.states)
	s.states, s.bytes = s.states[:0], 0
}

func (s *sketches) size() int64 { return s.bytes + int64(40*cap(s.states)) }

func (s *sketches) update(to *targets, args []*vector.Vector) error {
	s.states = extend(s.states, to.count, sketch{})
	v := args[0]
	if v.Dict != nil && v.Dict.Len < v.Len {
		s.entries, s.hashes = stableHashes(s.entries, v.Dict, &to.scratch), vector.Resize(s.hashes, v.Len)
		vector.Gather(s.hashes, s.entries, v.Codes())
	} else {
		s.hashes = stableHashes(s.hashes, v, &to.scratch)
	}
	states, hashes, nulls := s.states, s.hashes, v.Nulls
	for i, group := range to.each(v.Len) {
		switch k := &states[group]; {
		case nulls != nil && nulls[i]:
		case k.registers != nil:
			raise(k.registers, hashes[i])
		default:
			s.add(k, hashes[i])
		}
	}
	return nil
}

// stableHashes, unlike [vector.Hasher], gives the same in every process. No hash is zero.
func stableHashes(hashes []uint64, v, scratch *vector.Vector) []uint64 {
	hashes = vector.Resize(hashes, v.Len)
	switch v.Width {
	case vector.Bytes:
		for i := range hashes {
			hashes[i] = xxhash.Sum64(v.BytesAt(i)) | 1
		}
	case vector.Float64:
		for i, f := range vector.Values[float64](v.Flat(scratch)) {
			hashes[i] = scramble(uint64(types.FloatRank(f))) | 1
		}
	case vector.Int128:
		for i, n := range vector.Values[types.Int128](v.Flat(scratch)) {
			beyond := uint64(n.Hi ^ int64(n.Lo)>>63) // Zero if a narrower vector could hold it.
			hashes[i] = scramble(n.Lo+beyond*scramble(beyond)) | 1
		}
	default:
		for i, n := range vector.Values[int64](v.As(vector.Int64, scratch)) {
			hashes[i] = scramble(uint64(n)) | 1
		}
	}
	return hashes
}

// scramble is SplitMix64.
func scramble(x uint64) uint64 {
	x += 0x9E3779B97F4A7C15
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}

func raise(r *[registers]uint8, hash uint64) {
	at := hash >> maxZeros
	r[at] = max(r[at], uint8(bits.LeadingZeros64(hash<<registerBits)+1))
}

func (s *sketches) add(k *sketch, hash uint64) {
	if k.registers != nil {
		raise(k.registers, hash)
		return
	}
	if 2*k.count >= len(k.table) && k.count < maxExplicit {
		s.rebuild(k, sketch{table: make([]uint64, max(4, 2*len(k.table)))})
	}
	mask := uint64(len(k.table) - 1)
	at := hash >> 1 & mask
	for ; k.table[at] != 0; at = (at + 1) & mask {
		if k.table[at] == hash {
			return
		}
	}
	k.table[at] = hash
	if k.count++; k.count > maxExplicit {
		s.rebuild(k, sketch{registers: new([registers]uint8)})
	}
}

// rebuild moves k's hashes into an empty sketch, which takes its place.
func (s *sketches) rebuild(k *sketch, empty sketch) {
	old := k.table
	*k = empty
	s.bytes += int64(8*(len(k.table)-len(old)) + registers*vector.Bit(k.registers != nil))
	for _, hash := range old {
		if hash != 0 {
			s.add(k, hash)
		}
	}
}

// partial gives the registers, or else the hashes, which are always shorter.
func (s *sketches) partial(out *vector.Vector, groups []int32, count int) {
	s.states = extend(s.states, count, sketch{})
	out.Reset(vector.Bytes, len(groups))
	for i, group := range groups {
		k, heap := &s.states[group], out.Heap
		if k.registers != nil {
			heap = append(heap, k.registers[:]...)
		}
		for _, hash := range k.table {
			if hash != 0 {
				heap = binary.LittleEndian.AppendUint64(heap, hash)
			}
		}
		out.CommitBytes(i, heap)
	}
}

func (s *sketches) merge(to *targets, states *vector.Vector) error {
	s.states = extend(s.states, to.count, sketch{})
	for i, group := range to.each(states.Len) {
		k, other := &s.states[group], states.BytesAt(i)
		if len(other) < registers {
			for ; len(other) > 0; other = other[8:] {
				s.add(k, binary.LittleEndian.Uint64(other))
			}
			continue
		}
		if k.registers == nil {
			s.rebuild(k, sketch{registers: new([registers]uint8)})
		}
		for at, zeros := range other {
			k.registers[at] = max(k.registers[at], zeros)
		}
	}
	return nil
}

func (s *sketches) final(r *result, from, to, count int) error {
	s.states = extend(s.states, count, sketch{})
	r.out.Reset(vector.Int64, to-from)
	for i, k := range s.states[from:to] {
		if k.registers != nil {
			k.count = estimate(k.registers)
		}
		vector.Values[int64](&r.out)[i] = int64(k.count)
	}
	return nil
}

// estimate is Ertl's improved estimator, which needs no table of biases. With 64 bits no register saturates.
func estimate(r *[registers]uint8) int {
	var histogram [256]int32
	for _, zeros := range r {
		histogram[zeros]++
	}
	sum := 0.0
	for zeros := maxZeros; zeros > 0; zeros-- {
		sum = (sum + float64(histogram[zeros])) / 2
	}
	empty := float64(histogram[0]) / registers
	sigma := empty
	for weight, last := 1.0, -1.0; sigma != last; weight *= 2 {
		empty *= empty
		last, sigma = sigma, sigma+empty*weight
	}
	return int(math.Round(registers * registers / (2 * math.Ln2) / (sum + registers*sigma)))
}
