package orc

import (
	"bytes"
	"encoding/binary"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// placeOf stores a data stream and a secondary one, in uncompressed chunks of a size.
func placeOf(t *testing.T, chunkSize int, data, secondary []byte) *place {
	var stored []byte
	column := &stripeColumn{secondVersion: true}
	for kind, stream := range map[streamKind][]byte{dataStream: data, secondaryStream: secondary} {
		start := len(stored)
		for piece := range slices.Chunk(stream, chunkSize) {
			stored = append(binary.LittleEndian.AppendUint32(stored, uint32(len(piece)<<1|1))[:len(stored)+chunkHeaderSize], piece...)
		}
		column.streams[kind] = storage.Range{Offset: int64(len(Magic) + start), Length: int64(len(stored) - start)}
	}
	file := &File{Source: format.SourceOf("f.orc", append([]byte(Magic), stored...)), codec: format.Uncompressed}
	return &place{session: &session{ctx: t.Context()}, stripeColumn: column, plan: &plan{file: file}}
}

// readRuns returns up to n values, and the error if the stream has fewer.
func readRuns[T vector.Integer](at *place, coding runCoding, signed bool, n, step int) (values []T, err error) {
	var r runs[T]
	for r.seek(at, dataStream, coding, signed); len(values) < n && at.err == nil; {
		values = append(values, r.next(min(step, n-len(values)))...)
	}
	return values, at.err
}

func TestTheSpecificationsRuns(t *testing.T) {
	for _, c := range []struct {
		coding runCoding
		stream string
		want   []int64
	}{
		{byteRuns, "\x61\x00\xfe\x44\x45", append(make([]int64, 100), 0x44, 0x45)},
		{firstVersion, "\x02\xff\x64\xfb\x02\x03\x06\x07\x0b", []int64{100, 99, 98, 97, 96, 2, 3, 6, 7, 11}},
		{secondVersion, "\x0a\x27\x10", slices.Repeat([]int64{10000}, 5)},
		{secondVersion, "\x5e\x03\x5c\xa1\xab\x1e\xde\xad\xbe\xef", []int64{23713, 43806, 57005, 48879}},
		{secondVersion, "\xc6\x09\x02\x02\x22\x42\x42\x46", []int64{2, 3, 5, 7, 11, 13, 17, 19, 23, 29}},
		{
			secondVersion, "\x8e\x09\x2b\x21\x07\xd0\x1e\x00\x14\x70\x28\x32\x3c\x46\x50\x5a\xfc\xe8",
			[]int64{2030, 2000, 2020, 1000000, 2040, 2050, 2060, 2070, 2080, 2090},
		},
	} {
		for chunkSize := 1; chunkSize < 20; chunkSize++ {
			want := slices.Repeat(c.want, 3)
			got, err := readRuns[int64](placeOf(t, chunkSize, []byte(strings.Repeat(c.stream, 3)), nil), c.coding, false, len(want)+1, 1)
			if !slices.Equal(got, want) || err == nil {
				t.Errorf("%q in chunks of %d: got %v, %v", c.stream, chunkSize, got, err)
			}
		}
	}
}

// appendDirect packs values a bit at a time.
func appendDirect(stream []byte, code int, values []uint64) []byte {
	stream = append(stream, byte(directRun<<6|code<<1|(len(values)-1)>>8), byte(len(values)-1))
	packed, width := make([]byte, packedSize(len(values), uint(widths[code]))), int(widths[code])
	for bit := range len(values) * width {
		packed[bit/8] |= byte(values[bit/width]>>(width-1-bit%width)&1) << (7 - bit%8)
	}
	return append(stream, packed...)
}

func TestDirectRunsOfEveryWidth(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var stream []byte
	var plain, signed []int64
	for code := range 3 * len(widths) {
		values := make([]uint64, 1+random.IntN(maxRun))
		for i := range values {
			values[i] = random.Uint64() >> (64 - widths[code%len(widths)])
			n, _ := binary.Varint(binary.AppendUvarint(nil, values[i]))
			plain, signed = append(plain, int64(values[i])), append(signed, n)
		}
		stream = appendDirect(stream, code%len(widths), values)
	}
	for isSigned, want := range map[bool][]int64{false: plain, true: signed} {
		if got, err := readRuns[int64](placeOf(t, 999, stream, nil), secondVersion, isSigned, len(want), 700); !slices.Equal(got, want) {
			t.Errorf("signed=%v: wrong values: %v", isSigned, err)
		}
	}
}

// randomDecimals returns the two streams of n decimals of that many digits at most, and their unscaled values.
func randomDecimals(random *rand.Rand, n, digits, scale int) (data, secondary []byte, want []types.Int128) {
	for len(want) < n {
		scales := make([]uint64, 1+random.IntN(30))
		for i := range scales {
			from := random.IntN(scale + 1)
			text := []byte("-0"[random.IntN(2):])
			for range random.IntN(digits + 1) {
				text = append(text, byte('0'+random.IntN(10)))
			}
			value, _ := new(big.Int).SetString(string(text), 10)
			zigzag := new(big.Int).Lsh(value, 1)
			if value.Sign() < 0 {
				zigzag.Not(zigzag)
			}
			for ; zigzag.BitLen() > 7; zigzag.Rsh(zigzag, 7) {
				data = append(data, byte(zigzag.Bits()[0])|0x80)
			}
			value.SetString(string(text)+strings.Repeat("0", scale-from), 10)
			wide, _ := types.FromBig(value)
			data, scales[i], want = append(data, byte(zigzag.Uint64())), uint64(2*from), append(want, wide)
		}
		secondary = appendDirect(secondary, 3+scale/8, scales)
	}
	return data, secondary, want
}

func readDecimals(at *place, of types.Type, n int, kernel bool) (values []types.Int128) {
	defer func(was bool) { accelerated = was }(accelerated)
	accelerated, at.plan.want = accelerated && kernel, of
	var d decimals
	for d.seek(at); len(values) < n; {
		page := d.read(min(1500, n-len(values)))
		if at.err != nil {
			return nil
		}
		for i := range page.Len {
			values = append(values, page.IntAt(i))
		}
	}
	return values
}

func TestDecimalsOfEveryLength(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, c := range []struct{ digits, scale int }{{1, 2}, {4, 7}, {8, 2}, {9, 9}, {16, 0}, {18, 0}, {30, 8}, {38, 0}} {
		data, secondary, want := randomDecimals(random, 3000, c.digits, c.scale)
		for _, kernel := range []bool{false, true} {
			at := placeOf(t, 2000, data, secondary)
			if got := readDecimals(at, types.DecimalOf(c.digits+c.scale, c.scale), len(want), kernel); !slices.Equal(got, want) {
				t.Errorf("%+v, kernel %v: wrong values: %v", c, kernel, at.err)
			}
		}
	}
}

func TestAHugeCountFailsBeforeItAllocates(t *testing.T) {
	var r runs[int64]
	var in input
	at := placeOf(t, 100, []byte("\x0a\x27\x10"), nil)
	r.seek(at, dataStream, secondVersion, false)
	if r.next(1<<40) != nil || r.size() > 1<<20 || !strings.HasPrefix(at.err.Error(), "f.orc is damaged") {
		t.Errorf("runs hold %d bytes: %v", r.size(), at.err)
	}
	at.err = nil
	at.open(&in, dataStream)
	if _, ok := in.take(1 << 40); ok || in.size() > 1<<20 {
		t.Errorf("an input holds %d bytes", in.size())
	}
}

// FuzzRuns also checks that neither chunks nor the short cut for bytes change a value.
func FuzzRuns(f *testing.F) {
	f.Add([]byte("\x8e\x09\x2b\x21\x07\xd0\x1e\x00\x14\x70\x28\x32\x3c\x46\x50\x5a\xfc\xe8"), uint8(secondVersion), uint8(3))
	f.Add(bytes.Repeat([]byte("\x02\x04\x46\x02\x24\x40\xc0\x20\x03\x00"), 30), uint8(secondVersion), uint8(7))
	f.Add([]byte("\x02\xff\x64\xfb\x02\x03\x06\x07\x0b"), uint8(firstVersion), uint8(0))
	f.Fuzz(func(t *testing.T, stream []byte, coding, chunkSize uint8) {
		wide, _ := readRuns[int64](placeOf(t, 1+int(chunkSize), stream, nil), runCoding(coding%3), true, 5000, 50)
		narrow, _ := readRuns[int8](placeOf(t, 1<<20, stream, nil), runCoding(coding%3), true, 5000, 50)
		if !slices.EqualFunc(wide, narrow, func(w int64, n int8) bool { return int8(w) == n }) {
			t.Errorf("%v\nand %v differ", wide, narrow)
		}
	})
}

func FuzzDecimals(f *testing.F) {
	data, secondary, _ := randomDecimals(rand.New(rand.NewPCG(3, 3)), 200, 8, 2)
	f.Add(data, secondary, uint8(18))
	f.Add(data, secondary, uint8(30))
	f.Fuzz(func(t *testing.T, data, secondary []byte, precision uint8) {
		of := types.DecimalOf(int(precision), 2)
		plain := readDecimals(placeOf(t, 50, data, secondary), of, 150, false)
		if fast := readDecimals(placeOf(t, 1<<20, data, secondary), of, 150, true); !slices.Equal(plain, fast) {
			t.Errorf("%v\nand %v differ", plain, fast)
		}
	})
}

func TestLZOInstructions(t *testing.T) {
	const end = "\x11\x00\x00"
	far := strings.Repeat("x", 20000)
	long := "\x15abcx\x20" + strings.Repeat("\x00", 78) + "\x4c\x00\x00" // "abc" and far.
	for block, want := range map[string]string{
		"\x14abc\x49\x00d\x04\x00" + end:            "abcabcdcd",
		"\x01abcd\x26\x0c\x00" + end:                "abcdabcdabcd",
		long + "\x11\x8c\x38" + end:                 "abc" + far + "abc",
		long + "\x01wxyz\x00\x00" + end:             "abc" + far + "wxyzxxx",
		"\x13ab" + end + "\x13cd" + end:             "abcd",
		"\x14abc\x49\x01d" + end:                    "",
		"\x14abc\x20" + strings.Repeat("\x00", 300): "",
	} {
		if got, err := decompressLZO(nil, []byte(block), 1<<16); string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%.20q: got %d bytes, %.20q: %v", block, len(got), got, err)
		}
	}
}

func FuzzLZO(f *testing.F) {
	f.Add([]byte("\x14abc\x49\x00d\x04\x00\x11\x00\x00"))
	f.Fuzz(func(t *testing.T, block []byte) {
		if got, _ := decompressLZO(nil, block, 1<<16); len(got) > 1<<16 {
			t.Errorf("%d bytes are beyond the limit", len(got))
		}
	})
}
