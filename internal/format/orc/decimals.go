package orc

import (
	"encoding/binary"
	"math/bits"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

const (
	maxNarrowDigits = 18
	wrongScale      = "a decimal does not fit its type"
)

// decimals decodes a varint and a scale for each value. Java drops trailing zeros, so scales vary from row to row.
type decimals struct {
	digits   input
	scales   runs[int8]
	unscaled integers[int64] // Instead of both, where the stripe has decimals in runs.
	inRuns   bool
	want     types.Type

	out, narrowed vector.Vector
}

// decimalsInRuns reports whether the column's decimals are stored as integers, as the draft of ORC 2 has it.
func (p *plan) decimalsInRuns() bool { return p.file.draft && p.stored.precision <= maxNarrowDigits }

func (d *decimals) seek(at *place) {
	if d.want, d.inRuns = at.plan.want, at.plan.decimalsInRuns(); d.inRuns {
		d.unscaled.width = vector.Int64
		d.unscaled.runs.seek(at, dataStream, secondVersion, true)
		return
	}
	at.open(&d.digits, dataStream)
	d.scales.seek(at, secondaryStream, at.coding(), true)
}

func (d *decimals) read(n int) *vector.Vector {
	if d.inRuns {
		return d.unscaled.read(n)
	}
	scales := d.scales.next(n)
	if scales == nil {
		return nil
	}
	if d.want.Precision > maxNarrowDigits {
		return d.readWide(scales)
	}
	d.out.Reset(vector.Int64, n)
	d.digits.decimals(vector.Values[int64](&d.out), scales, d.want.Scale)
	return &d.out
}

var smallPowers = [8]int32{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

// decimals fills dst with values that are brought from their scales to one, which none may exceed.
func (in *input) decimals(dst []int64, scales []int8, scale int) {
	for len(dst) > 0 && in.err == nil {
		step := len(dst)
		if accelerated {
			values, bytes := smallDecimals(dst, in.unread, scales, scale, &smallPowers)
			dst, scales, in.unread = dst[values:], scales[values:], in.unread[bytes:]
			// Where the kernel gets nowhere, it is not asked again soon.
			if step = min(8, len(dst)); values == 0 {
				step = min(512, len(dst))
			}
		}
		if in.varints(dst[:step]); !rescale(dst[:step], scales, scale) {
			in.fail(wrongScale)
		}
		dst, scales = dst[step:], scales[step:]
	}
}

// rescale also undoes the zigzag.
func rescale(values []int64, scales []int8, scale int) bool {
	for i, from := range scales[:len(values)] {
		missing := scale - int(from)
		if uint(missing) > maxNarrowDigits {
			return false
		}
		values[i] = unzigzag(uint64(values[i])) * types.Pow10(missing)
	}
	return true
}

// varints fills dst, leaving the zigzag as it is.
func (in *input) varints(dst []int64) {
	for len(dst) > 0 && in.err == nil {
		values, bytes := shortVarints(dst, in.unread)
		if dst, in.unread = dst[values:], in.unread[bytes:]; len(dst) > 0 {
			dst[0], dst = int64(in.varint()), dst[1:]
		}
	}
}

// shortVarints decodes 64 bytes at a time, and stops near either end or at a varint of more than eight bytes.
// Finding the ends of all varints first frees each from waiting for the one before it.
func shortVarints(dst []int64, src []byte) (values, bytes int) {
	const block, highBits = 64, 0x8080808080808080
	for len(dst)-values >= block && len(src)-bytes >= block+8 {
		data, out := (*[block + 8]byte)(src[bytes:]), (*[block]int64)(dst[values:])
		var ends uint64
		for i := 0; i < block; i += 8 {
			ends |= ^binary.LittleEndian.Uint64(data[i:]) & highBits * 0x0002040810204081 >> 56 << i
		}
		if ends == 1<<block-1 {
			for i := range out {
				out[i] = int64(data[i])
			}
			values, bytes = values+block, bytes+block
			continue
		}
		long := ^ends & (^ends >> 4)
		if long &= long >> 2; long&(long>>1) != 0 {
			break
		}
		start, count := 0, 0
		for ; ends != 0; ends, count = ends&(ends-1), count+1 {
			word := binary.LittleEndian.Uint64(data[start&(block-1):])
			last := ^word & highBits
			word &= (last ^ (last - 1)) &^ highBits
			word = word&0x007F007F007F007F | word&0x7F007F007F007F00>>1
			word = word&0x00003FFF00003FFF | word&0x3FFF00003FFF0000>>2
			out[count&(block-1)], start = int64(word&0x0FFFFFFF|word>>32<<28), bits.TrailingZeros64(ends)+1
		}
		values, bytes = values+count, bytes+start
	}
	return values, bytes
}

func (d *decimals) readWide(scales []int8) *vector.Vector {
	d.out.Reset(vector.Int128, len(scales))
	values := vector.Values[types.Int128](&d.out)
	for i := 0; i < len(values) && d.digits.err == nil; i++ {
		values[i] = d.digits.wideVarint()
		if shift := d.want.Scale - int(scales[i]); shift != 0 {
			fits := shift > 0 && shift <= types.MaxPrecision
			if fits {
				values[i], fits = values[i].Mul(types.WidePow10(shift))
			}
			if !fits {
				d.digits.fail(wrongScale)
			}
		}
	}
	return narrow(&d.out, &d.narrowed)
}

// narrow returns 128-bit values in 64 bits if they fit.
func narrow(wide, scratch *vector.Vector) *vector.Vector {
	if wide.Magnitude() < 64 {
		return wide.As(vector.Int64, scratch)
	}
	return wide
}

func (in *input) wideVarint() types.Int128 {
	const maxSize = 19
	var low, high uint64
	data := in.peek(maxSize)
	for i, b := range data[:min(len(data), maxSize)] {
		digit, shift := uint64(b&0x7F), uint(7*i)
		if low |= digit << shift; shift < 64 {
			high |= digit >> (64 - shift)
		} else {
			high |= digit << (shift - 64)
		}
		if b < 0x80 {
			in.unread = data[i+1:]
			sign := -(low & 1)
			return types.Int128{Lo: (low>>1 | high<<63) ^ sign, Hi: int64(high>>1 ^ sign)}
		}
	}
	in.fail(endsEarly)
	return types.Int128{}
}

func (d *decimals) size() int64 {
	return d.digits.size() + d.scales.size() + d.unscaled.size() + d.out.Size() + d.narrowed.Size()
}
