package parquet

import (
	"bytes"
	"encoding/binary"
)

// Two kinds of zstd frame are made here by hand. Any decoder reads them.
//
// A raw frame is not compressed at all. A narrow frame holds 64-bit integers that differ only in their low bytes. After
// a raw block that ends with the first integer, every sequence is the same: some literal bytes, and the rest copied
// from eight bytes back. Such sequences take no bits, so both directions are a plain loop, several times as fast as
// the general codec.

const (
	rawBlock, compressedBlock = 0, 2
	blockHeaderSize           = 3
	// The bytes that a narrow frame can keep of each integer. A match copies at least three.
	minNarrow, maxNarrow = 2, 5
	// leadValues is the size of a narrow frame's first compressed block, which spells out the offset that others repeat.
	leadValues = 8
)

func appendFrameHeader(dst []byte, size int) []byte {
	const magic, singleSegmentOf32Bits = 0xFD2FB528, 0xA0
	return binary.LittleEndian.AppendUint32(append(binary.LittleEndian.AppendUint32(dst, magic), singleSegmentOf32Bits), uint32(size))
}

func appendUint24(dst []byte, n int) []byte { return append(dst, byte(n), byte(n>>8), byte(n>>16)) }

func uint24(src []byte) int { return int(src[0]) | int(src[1])<<8 | int(src[2])<<16 }

func appendBlockHeader(dst []byte, kind, size int, last bool) []byte {
	if last {
		return appendUint24(dst, size<<3|kind<<1|1)
	}
	return appendUint24(dst, size<<3|kind<<1)
}

func appendRawFrame(dst, src []byte) []byte {
	dst = appendFrameHeader(dst, len(src))
	for last := false; !last; {
		n := min(len(src), zstdBlock)
		last = n == len(src)
		dst, src = append(appendBlockHeader(dst, rawBlock, n, last), src[:n]...), src[n:]
	}
	return dst
}

// narrowBlock returns the bytes before and after the literals of the next block, and how many integers it takes.
func narrowBlock(left, width int, lead bool) (head, tail []byte, n int) {
	const rawLiterals, repeatedCodes = 0b1100, 0b01010100
	if n = min(left, zstdBlock/8); lead {
		n = leadValues
	}
	if tail = []byte{byte(n)}; n >= 0x80 {
		tail = []byte{byte(n>>8) | 0x80, byte(n)}
	}
	if lead { // Offset code 3, and the bits 011 for each sequence, mean eight bytes.
		tail = append(tail, repeatedCodes, byte(width), 3, byte(maxNarrow-width), 0xDB, 0xB6, 0x6D, 1)
	} else {
		tail = append(tail, repeatedCodes, byte(width), 0, byte(maxNarrow-width), 1)
	}
	head = appendBlockHeader(nil, compressedBlock, 3+n*width+len(tail), n == left)
	return appendUint24(head, n*width<<4|rawLiterals), tail, n
}

// appendNarrowFrame compresses src, which ends with count integers that share all but their low width bytes. There must
// be more than [leadValues], and less than a block before them.
func appendNarrowFrame(dst, src []byte, count, width int) []byte {
	first := len(src) - 8*(count-1)
	dst = append(appendBlockHeader(appendFrameHeader(dst, len(src)), rawBlock, first, false), src[:first]...)
	for rest, lead := src[first:], true; len(rest) > 0; lead = false {
		head, tail, n := narrowBlock(len(rest)/8, width, lead)
		var literals []byte
		dst, literals = extend(append(dst, head...), n*width)
		literals = literals[:len(literals)+8]
		for i := range n {
			*(*[8]byte)(literals[i*width:]) = [8]byte(rest[8*i:])
		}
		dst, rest = append(dst, tail...), rest[8*n:]
	}
	return dst
}

// decodeNarrowFrame fills dst, and returns false unless src is just what [appendNarrowFrame] makes.
func decodeNarrowFrame(dst, src []byte) bool {
	src, ok := bytes.CutPrefix(src, appendFrameHeader(make([]byte, 0, 16), len(dst)))
	if !ok || len(src) < blockHeaderSize || src[0]&7 != rawBlock {
		return false
	}
	first, src := uint24(src)>>3, src[blockHeaderSize:]
	if first < 8 || len(src) < first+2*blockHeaderSize || len(dst) < first+8*leadValues || (len(dst)-first)%8 != 0 {
		return false
	}
	width := uint24(src[first+blockHeaderSize:]) >> 4 / leadValues
	if width < minNarrow || width > maxNarrow {
		return false
	}
	copy(dst, src[:first])
	mask := uint64(1)<<(8*width) - 1
	high := binary.LittleEndian.Uint64(src[first-8:]) &^ mask
	dst, src = dst[first:], src[first:]
	for lead := true; len(dst) > 0; lead = false {
		head, tail, n := narrowBlock(len(dst)/8, width, lead)
		literals, ok := bytes.CutPrefix(src, head)
		if !ok || len(literals) < n*width || !bytes.HasPrefix(literals[n*width:], tail) {
			return false
		}
		for i := range n { // The tail is long enough for the last load.
			binary.LittleEndian.PutUint64(dst[8*i:8*i+8], binary.LittleEndian.Uint64(literals[i*width:i*width+8])&mask|high)
		}
		dst, src = dst[8*n:], literals[n*width+len(tail):]
	}
	return len(src) == 0
}
