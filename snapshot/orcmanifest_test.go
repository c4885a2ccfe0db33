package snapshot

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// Paimon 1.3.1 wrote this table with manifest.format=orc and deletion vectors: four rows, and then one of them again.
const orcManifests = "testdata/orc_manifests"

func TestORCManifestsListJavasFiles(t *testing.T) {
	_, files, err := latestFiles(t, branchAt(t, must(filepath.Abs(orcManifests))))
	check(t, err)
	var got []string
	for _, e := range files {
		f, deleted := &e.File, int64(0)
		if e.Deletions != nil {
			deleted = e.Deletions.Cardinality
		}
		created := time.UnixMilli(*f.CreationTime).UTC().Format("04:05.000")
		got = append(got, fmt.Sprint(f.Name[:9], " ", f.Level, f.Rows, f.Size, f.MaxSequence, f.ValueStats.NullCounts, deleted, " ", created))
	}
	want := []string{ // From Java's $files.
		"data-3cf6 4 1 694 3 [0 0 0] 0 45:12.124", "data-5257 5 1 692 0 [0 0 0] 0 45:03.570", "data-7550 5 3 706 2 [0 0 1] 1 45:05.334",
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzORCManifests(f *testing.F) {
	for _, path := range must(filepath.Glob(orcManifests + "/manifest/*-0")) {
		f.Add(must(os.ReadFile(path)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if file, err := openManifest(t.Context(), data, unknown); err == nil && string(data[:3]) == "ORC" {
			check(t, file.Read(file.Blocks, nil, func() error { return nil }))
		}
	})
}
