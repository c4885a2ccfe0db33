package types

import (
	"cmp"
	"math/big"
	"math/bits"
)

// Int128 is a two's-complement integer, laid out like Arrow's decimal128.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Wide widens n.
func Wide(n int64) Int128 { return Int128{Lo: uint64(n), Hi: n >> 63} }

// FromBigEndian reads a two's-complement integer of at most 16 bytes.
func FromBigEndian(b []byte) Int128 {
	var n Int128
	if len(b) > 0 && b[0] >= 0x80 {
		n = Wide(-1)
	}
	for _, c := range b {
		n = Int128{Lo: n.Lo<<8 | uint64(c), Hi: n.Hi<<8 | int64(n.Lo>>56)}
	}
	return n
}

// FromBig converts n, and reports whether it fits.
func FromBig(n *big.Int) (Int128, bool) {
	if n.BitLen() > 127 {
		return Int128{}, false
	}
	var buffer [16]byte
	wide := FromBigEndian(n.FillBytes(buffer[:]))
	if n.Sign() < 0 {
		wide = wide.Neg()
	}
	return wide, true
}

// Big converts a.
func (a Int128) Big() *big.Int {
	n := big.NewInt(a.Hi)
	return n.Lsh(n, 64).Add(n, new(big.Int).SetUint64(a.Lo))
}

// IsInt64 reports whether a fits in 64 bits.
func (a Int128) IsInt64() bool { return a.Hi == int64(a.Lo)>>63 }

// Cmp returns -1, 0 or 1.
func (a Int128) Cmp(b Int128) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}

// Add returns a + b, wrapping.
func (a Int128) Add(b Int128) Int128 {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	hi, _ := bits.Add64(uint64(a.Hi), uint64(b.Hi), carry)
	return Int128{Lo: lo, Hi: int64(hi)}
}

// Sub returns a - b, wrapping.
func (a Int128) Sub(b Int128) Int128 {
	lo, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	hi, _ := bits.Sub64(uint64(a.Hi), uint64(b.Hi), borrow)
	return Int128{Lo: lo, Hi: int64(hi)}
}

// Neg returns -a, wrapping.
func (a Int128) Neg() Int128 { return Int128{}.Sub(a) }

// Abs returns the magnitude of a, wrapping.
func (a Int128) Abs() Int128 {
	if a.Hi < 0 {
		return a.Neg()
	}
	return a
}

// Mul returns a × b, and reports whether it fits.
func (a Int128) Mul(b Int128) (Int128, bool) {
	x, y := a.Abs(), b.Abs()
	if y.Hi != 0 {
		x, y = y, x
	}
	carry, lo := bits.Mul64(x.Lo, y.Lo)
	top, middle := bits.Mul64(uint64(x.Hi), y.Lo)
	hi, spilled := bits.Add64(carry, middle, 0)
	product := Int128{Lo: lo, Hi: int64(hi)}
	fits := y.Hi == 0 && top|spilled == 0 && product.Hi >= 0
	if a.Hi^b.Hi < 0 {
		product = product.Neg()
	}
	return product, fits
}

// FloorDiv divides a by a positive divisor, rounding down, so that the remainder is never negative.
func (a Int128) FloorDiv(divisor int64) (quotient Int128, remainder int64) {
	magnitude, d := a.Abs(), uint64(divisor)
	lo, rest := bits.Div64(uint64(magnitude.Hi)%d, magnitude.Lo, d)
	quotient = Int128{Lo: lo, Hi: int64(uint64(magnitude.Hi) / d)}
	switch {
	case a.Hi >= 0:
		return quotient, int64(rest)
	case rest == 0:
		return quotient.Neg(), 0
	default:
		return quotient.Neg().Sub(Wide(1)), int64(d - rest)
	}
}

var powersOfTen = func() (powers [MaxPrecision + 1]Int128) {
	powers[0] = Wide(1)
	for i := 1; i < len(powers); i++ {
		powers[i], _ = powers[i-1].Mul(Wide(10))
	}
	return powers
}()

// WidePow10 returns 10 to the power n, for n up to 38.
func WidePow10(n int) Int128 { return powersOfTen[n] }

// Pow10 returns 10 to the power n, for n up to 18.
func Pow10(n int) int64 { return int64(powersOfTen[n].Lo) }

// FitsPrecision reports whether a has at most that many digits.
func (a Int128) FitsPrecision(digits int) bool {
	magnitude := a.Abs()
	return magnitude.Hi >= 0 && magnitude.Cmp(powersOfTen[digits]) < 0
}
