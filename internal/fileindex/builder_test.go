package fileindex

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/snapshot"
)

// rebuilt returns the sample with a container of our making.
func (s sample) rebuilt(t *testing.T) sample {
	words := strings.Fields(s.variant)
	options := snapshot.Options{"file-index." + words[0] + ".columns": "c"}
	for _, word := range words[1:] {
		key, value, _ := strings.Cut(word, "=")
		options["file-index."+words[0]+".c."+key] = value
	}
	builder := NewBuilder(must(Configured([]types.Field{{Name: "c", Type: s.t}}, options)))
	for part := range slices.Chunk(s.values, 37) {
		builder.Append(&vector.Batch{Columns: []*vector.Vector{vector.FromValues(s.t, part...)}, Len: len(part)})
	}
	if s.container = must(builder.Finish()); !must(open(s.container)).Has("c") {
		t.Errorf("no %s index of %s", s.variant, s.t)
	}
	return s
}

func TestBuiltIndexesEqualJavas(t *testing.T) {
	samples, _ := load(t)
	random := rand.New(rand.NewPCG(1, 1))
	for _, java := range samples {
		ours := java.rebuilt(t)
		// Java lays out the bitmaps of this kind in the order of a hash table.
		unordered := strings.HasPrefix(java.variant, bitmapKind)
		if len(ours.container) != len(java.container) || !unordered && !bytes.Equal(ours.container, java.container) {
			t.Errorf("%s of %s: our %d bytes differ from Java's %d", java.variant, java.t, len(ours.container), len(java.container))
		}
		for range 20 {
			domain := predicate.OneOf(java.near(random))
			domain.Null = random.IntN(4) == 0
			if got, want := must(ours.search(domain)), must(java.search(domain)); (got == nil) != (want == nil) || got != nil && !got.Equals(want) {
				t.Errorf("%s of %s: %v gives %v, want %v", java.variant, java.t, domain, got, want)
			}
		}
	}
}

func TestBloomFilterWithoutItemsFitsASmallFile(t *testing.T) {
	const probes = 200
	for _, c := range []struct{ rows, maxBytes, maxFalse int }{{1, 700, 2}, {5000, 13_000, 2}, {200_000, 600_000, probes / 20}} {
		s := sample{variant: bloomKind, t: integer}
		for i := range c.rows {
			s.values = append(s.values, types.IntValue(int64(2*i)))
		}
		if s = s.rebuilt(t); len(s.container) > c.maxBytes {
			t.Errorf("%d rows: %d bytes, want at most %d", c.rows, len(s.container), c.maxBytes)
		}
		mayHold := func(v types.Value) bool { return must(s.search(predicate.OneOf(v))) == nil }
		wrong := 0
		for i := range probes {
			if v := s.values[i*(c.rows-1)/(probes-1)]; !mayHold(v) {
				t.Fatalf("%d rows: %v is lost", c.rows, v)
			}
			if mayHold(types.IntValue(int64(2*i + 1))) {
				wrong++
			}
		}
		if wrong > c.maxFalse {
			t.Errorf("%d rows: %d false positives, want at most %d", c.rows, wrong, c.maxFalse)
		}
	}
}

func TestBadBloomOptionsAreRefused(t *testing.T) {
	for _, bad := range [][2]string{{"fpp", "0"}, {"fpp", "1"}, {"fpp", "NaN"}, {"fpp", "x"}, {"items", "0"}, {"items", "2000000000"}} {
		options := snapshot.Options{"file-index.bloom-filter.columns": "c", "file-index.bloom-filter.c." + bad[0]: bad[1]}
		if _, err := Configured([]types.Field{{Name: "c", Type: integer}}, options); err == nil || !strings.Contains(err.Error(), bad[0]) {
			t.Errorf("%v: got %v", bad, err)
		}
	}
}
