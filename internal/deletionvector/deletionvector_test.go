package deletionvector

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
)

// The vectors that Java writes are tested in package snapshot, which can find them.

func frame(body []byte) []byte {
	record := append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
	return binary.BigEndian.AppendUint32(record, crc32.ChecksumIEEE(body))
}

func narrow(rows ...uint32) []byte {
	data, _ := roaring.BitmapOf(rows...).ToBytes()
	return append([]byte{0x5E, 0x43, 0xF2, 0xD0}, data...)
}

// wide takes the low words under each high word.
func wide(parts ...[]uint32) []byte {
	body := binary.LittleEndian.AppendUint64([]byte{0xD1, 0xD3, 0x39, 0x64}, uint64(len(parts)))
	for high, rows := range parts {
		body = append(binary.LittleEndian.AppendUint32(body, uint32(high)), narrow(rows...)[wordSize:]...)
	}
	return body
}

func TestDecode(t *testing.T) {
	rows := []uint32{0, 7, 1 << 16, 1<<32 - 1}
	for name, c := range map[string]struct {
		body []byte
		want []uint32
	}{
		"32 bits":                {narrow(rows...), rows},
		"32 bits, empty":         {narrow(), nil},
		"64 bits":                {wide(rows), rows},
		"64 bits, empty":         {wide(), nil},
		"64 bits, an empty part": {wide(rows, nil), rows},
	} {
		record := frame(c.body)
		if got, err := Decode(append(record, "the next record"...)); err != nil || !slices.Equal(got.ToArray(), c.want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
		for i := range record {
			flipped := slices.Clone(record)
			flipped[i] ^= 4
			if _, err := Decode(flipped); err == nil {
				t.Errorf("%s: damage at byte %d was missed", name, i)
			}
			if _, err := Decode(record[:i]); err == nil {
				t.Errorf("%s: a cut at byte %d was missed", name, i)
			}
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for want, record := range map[string][]byte{
		"2^32":         frame(wide(nil, []uint32{1})),
		"magic number": frame([]byte("what is this")),
		"checksum":     append(frame(narrow(1))[:wordSize+len(narrow(1))], 0, 0, 0, 0),
		"truncated":    frame(wide(nil, nil)[:24]),
	} {
		if _, err := Decode(record); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(narrow(1, 2, 70000))
	f.Add(wide([]uint32{3}, nil))
	f.Fuzz(func(t *testing.T, body []byte) {
		// Only a framed body gets past the checksum.
		for _, record := range [][]byte{body, frame(body)} {
			if deleted, err := Decode(record); (deleted == nil) == (err == nil) {
				t.Errorf("got %v and %v", deleted, err)
			}
		}
	})
}
