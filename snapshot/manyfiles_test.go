package snapshot_test

import (
	"testing"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/tabletest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

const filesPerDay = 100

func oneDay() snapshot.Filter {
	text, day := types.Of(types.Varchar), predicate.OneOf(types.BytesValue("20230120"))
	return snapshot.Filter{
		Manifest: func(m *snapshot.ManifestMeta) bool {
			return day.Test(m.PartitionStats.Column(0, text, -1)) != predicate.None
		},
		Entry: func(partition []byte, _, _, _ int) bool {
			v, _ := binaryrow.Field(partition, 0, text)
			return day.Contains(v)
		},
	}
}

func list(t testing.TB, dir string, filter snapshot.Filter, want int) snapshot.Listing {
	path, err := storage.Open(t.Context(), dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	branch := snapshot.Main(path)
	_, latest, err := branch.Latest(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	listing, err := branch.LiveFiles(t.Context(), latest, filter)
	if err != nil || len(listing.Files) != want {
		t.Fatalf("got %d files, %v; want %d", len(listing.Files), err, want)
	}
	return listing
}

func TestManifestsDecodedInParallelKeepTheirOrder(t *testing.T) {
	const days = 60
	dir := t.TempDir()
	tabletest.ManyFiles(t, dir, days, filesPerDay, 200<<10)
	for i, files := 1, list(t, dir, snapshot.Filter{}, days*filesPerDay).Files; i < len(files); i++ {
		if files[i].File.MinSequence < files[i-1].File.MinSequence {
			t.Fatalf("file %d is out of order", i)
		}
	}
	if listing := list(t, dir, oneDay(), filesPerDay); listing.ManifestsRead > 2 || listing.ManifestsRead == listing.Manifests {
		t.Errorf("one day read %d of %d manifests", listing.ManifestsRead, listing.Manifests)
	}
}

func BenchmarkLiveFiles(b *testing.B) {
	const days = 1000
	dir := b.TempDir()
	tabletest.ManyFiles(b, dir, days, filesPerDay, tabletest.ManifestBytes)
	run := func(name, dir string, filter snapshot.Filter, want int) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				list(b, dir, filter, want)
			}
		})
	}
	run("small table", "../testdata/warehouse/cases.db/bucket_unaware", snapshot.Filter{}, 2)
	run("one partition of 100000 files", dir, oneDay(), filesPerDay)
	run("all 100000 files", dir, snapshot.Filter{}, days*filesPerDay)
}
