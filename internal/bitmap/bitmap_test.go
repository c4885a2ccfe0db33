package bitmap

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
)

// randomBitmap mixes the three kinds of container.
func randomBitmap(random *rand.Rand) (*roaring.Bitmap, []byte) {
	b := roaring.New()
	for range random.IntN(7) {
		base := uint32(random.IntN(1<<16)) << 16
		for range []int{1, 30, maxArray, maxArray + 1, 9000}[random.IntN(5)] {
			b.Add(base + uint32(random.IntN(1<<16)))
		}
		if random.IntN(2) == 0 {
			b.AddRange(uint64(base), uint64(base)+uint64(1+random.IntN(1<<16)))
		}
	}
	b.RunOptimize()
	data, _ := b.ToBytes()
	return b, data
}

func TestDecodeFindsTheEndAndCopies(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		want, data := randomBitmap(random)
		if _, _, err := Decode(data[:random.IntN(len(data))]); err == nil {
			t.Fatal("a truncated bitmap was read")
		}
		followed := append(slices.Clone(data), "more"...)
		got, size, err := Decode(followed)
		if clear(followed); err != nil || size != len(data) || !got.Equals(want) {
			t.Fatalf("got %d of %d bytes, %v", size, len(data), err)
		}
	}
}

func TestInconsistentContainers(t *testing.T) {
	const oneArray, oneRun = "\x3a\x30\x00\x00\x01\x00\x00\x00", "\x3b\x30\x00\x00\x01"
	for name, data := range map[string]string{
		"unknown cookie":     "\x00\x00\x00\x00\x00\x00\x00\x00",
		"huge count":         "\x3a\x30\x00\x00\xff\xff\xff\x7f",
		"unordered array":    oneArray + "\x00\x00\x01\x00" + "\x10\x00\x00\x00" + "\x05\x00\x04\x00",
		"run past its end":   oneRun + "\x00\x00\x01\x00" + "\x01\x00\xff\xff\x01\x00",
		"overlapping runs":   oneRun + "\x00\x00\x03\x00" + "\x02\x00\x01\x00\x01\x00\x02\x00\x01\x00",
		"miscounted run":     oneRun + "\x00\x00\x07\x00" + "\x01\x00\x01\x00\x01\x00",
		"miscounted bit set": oneArray + "\x00\x00\x00\x20" + "\x10\x00\x00\x00" + string(make([]byte, bitsetSize)),
	} {
		if _, _, err := Decode([]byte(data)); err == nil {
			t.Errorf("%s was read", name)
		}
	}
}

func FuzzDecode(f *testing.F) {
	b := roaring.BitmapOf(1, 5, 1<<16, 1<<31)
	for range 2 {
		data, _ := b.ToBytes()
		f.Add(data)
		b.AddRange(100, 5000)
		b.RunOptimize()
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		b, size, err := Decode(data)
		if err != nil || b.GetCardinality() > 1<<20 {
			return
		}
		if values := b.ToArray(); size > len(data) || !slices.IsSorted(values) || !roaring.BitmapOf(values...).Equals(b) {
			t.Errorf("an inconsistent bitmap of %d bytes was read", size)
		}
	})
}
