package orc

import "errors"

var errLZO = errors.New("an LZO block is malformed")

// lzoDecoder reads LZO1X: instructions that each copy earlier output, and then up to three literal bytes.
type lzoDecoder struct {
	src, dst []byte
	limit    int
	failed   bool
}

func decompressLZO(dst, src []byte, limit int) ([]byte, error) {
	d := lzoDecoder{src: src, dst: dst[:0], limit: limit}
	for len(d.src) > 0 && !d.failed {
		d.block()
	}
	if d.failed {
		return nil, errLZO
	}
	return d.dst, nil
}

// block decodes up to an end marker. What the instructions below 16 mean depends on how many literals came last.
func (d *lzoDecoder) block() {
	const far = 1 << 14
	literals := 0
	if d.src[0] > 17 {
		literals = d.byte() - 17
		d.literals(literals)
	}
	for !d.failed {
		var length, distance int
		code := d.byte()
		switch {
		case code >= 64:
			length, distance = code>>5+1, d.byte()<<3+code>>2&7+1
		case code >= 32:
			length, code = d.length(code, 31)+2, d.word()
			distance = code>>2 + 1
		case code >= 16:
			length, distance = d.length(code, 7)+2, far+code&8<<11
			code = d.word()
			if distance += code >> 2; distance == far {
				return
			}
		case literals == 0:
			literals = d.length(code, 15) + 3
			d.literals(literals)
			continue
		case literals < 4:
			length, distance = 2, d.byte()<<2+code>>2+1
		default:
			length, distance = 3, d.byte()<<2+code>>2+2049
		}
		d.repeat(length, distance)
		literals = code & 3
		d.literals(literals)
	}
}

func (d *lzoDecoder) byte() (b int) {
	if len(d.src) == 0 {
		d.failed = true
		return 1
	}
	b, d.src = int(d.src[0]), d.src[1:]
	return b
}

func (d *lzoDecoder) word() int { return d.byte() | d.byte()<<8 }

// length reads the bits of code under mask. If they are zero, the length goes on in the next bytes.
func (d *lzoDecoder) length(code, mask int) int {
	if code&mask != 0 {
		return code & mask
	}
	for length := mask; ; length += 255 {
		if b := d.byte(); b != 0 {
			return length + b
		}
	}
}

func (d *lzoDecoder) literals(n int) {
	if n > len(d.src) || n > d.limit-len(d.dst) {
		d.failed = true
		return
	}
	d.dst, d.src = append(d.dst, d.src[:n]...), d.src[n:]
}

func (d *lzoDecoder) repeat(length, distance int) {
	if distance > len(d.dst) || length > d.limit-len(d.dst) {
		d.failed = true
		return
	}
	for from := len(d.dst) - distance; length > 0; {
		n := min(length, len(d.dst)-from)
		d.dst, length = append(d.dst, d.dst[from:from+n]...), length-n
	}
}
