package aggregate

import "github.com/tarnlake/tarn/internal/vector"

// bitFold serves group_bit_and, group_bit_or and group_bit_xor.
type bitFold struct {
	function string
	bits     []int64
}

func (b *bitFold) reset()         { b.bits = b.bits[:0] }
func (b *bitFold) size() int64    { return int64(8 * cap(b.bits)) }
func (b *bitFold) neutral() int64 { return -int64(vector.Bit(b.function == "group_bit_and")) }

func (b *bitFold) view(out *vector.Vector, count int) {
	b.bits = extend(b.bits, count, b.neutral())
	out.Wrap(vector.Int64, vector.AsBytes(b.bits))
}

func (b *bitFold) add(to *targets, v *vector.Vector) error {
	b.bits = extend(b.bits, to.count, b.neutral())
	// Each of the three is made of the bits that both have, those that just one has, or both kinds.
	both, either := -int64(vector.Bit(b.function != "group_bit_xor")), ^b.neutral()
	groups := to.each(v.Len)
	for i, value := range valuesOr(to, v, vector.Int64, b.neutral()) {
		old := b.bits[groups[i]]
		b.bits[groups[i]] = old&value&both | (old^value)&either
	}
	return nil
}
