package format

// Bloom is Hive's bloom filter, which ORC files and Paimon's file indexes both use.
type Bloom struct {
	Hashes int64 // For each value.
	Bits   []byte
}

// bit returns the position of a hash's i-th bit, counted from one.
func (f Bloom) bit(hash uint64, i int64) uint32 {
	combined := int32(hash) + int32(i)*int32(hash>>32)
	return uint32(max(combined, ^combined)) % uint32(min(8*len(f.Bits), 1<<31))
}

// Test reports whether a hash may have been added.
func (f Bloom) Test(hash uint64) bool {
	for i := range f.Hashes {
		if bit := f.bit(hash, i+1); f.Bits[bit/8]>>(bit%8)&1 == 0 {
			return false
		}
	}
	return true
}

// Add sets the bits of a hash.
func (f Bloom) Add(hash uint64) {
	for i := range f.Hashes {
		bit := f.bit(hash, i+1)
		f.Bits[bit/8] |= 1 << (bit % 8)
	}
}

// BloomHash is Thomas Wang's hash of an integer, with the signed shifts that Hive gives it.
func BloomHash(n int64) uint64 {
	n = n<<21 - n - 1
	n = (n ^ n>>24) * 265
	n = (n ^ n>>14) * 21
	n ^= n >> 28
	return uint64(n + n<<31)
}
