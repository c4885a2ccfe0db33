package storage

import (
	"bytes"
	"context"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/tarnlake/tarn/internal/storage/s3test"
)

func remoteFile(t *testing.T, size int) (*s3test.Server, *File, []byte) {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	server, root := serve(t, pairs{"f": string(data)})
	return server, must(root.Join("f").Open(t.Context(), int64(size))), data
}

func checkRead(t *testing.T, file *File, data []byte, r Range) {
	t.Helper()
	if got, err := file.Read(t.Context(), r.Offset, int(r.Length), new([]byte)); !bytes.Equal(got, data[r.Offset:r.end()]) {
		t.Errorf("%v is wrong: %v", r, err)
	}
}

func TestNearRangesShareARequestAndLongOnesAreSplit(t *testing.T) {
	server, file, data := remoteFile(t, 8_000_000)
	ranges := []Range{{100_000, 1000}, {0, 10}, {5, 100}, {1_000_000, 10}, {2_000_000, 6_000_000}}
	defer file.Prefetch(t.Context(), append(ranges, Range{-5, 1}, Range{9_000_000, 1}))()
	defer file.Prefetch(t.Context(), ranges[:2])()
	for _, r := range ranges {
		checkRead(t, file, data, r)
	}
	checkRead(t, file, data, Range{999_990, 15})
	var got []string
	for _, request := range server.Requests() {
		got = append(got, request.Range)
	}
	slices.Sort(got)
	want := []string{"bytes=0-100999", "bytes=1000000-1000009", "bytes=2000000-4999999", "bytes=5000000-7999999", "bytes=999990-999999"}
	if !slices.Equal(got, want) {
		t.Errorf("requested %q", got)
	}
}

func TestAFailedPrefetchFailsTheRead(t *testing.T) {
	server, file, _ := remoteFile(t, 100)
	failFirst(server, 1, s3test.Status(http.StatusForbidden, "AccessDenied"))
	defer file.Prefetch(t.Context(), []Range{{0, 50}})()
	wantError(t, errorOf(file.Read(t.Context(), 10, 5, new([]byte))), "/f: ", "AccessDenied")
}

func TestReadsRaceWithPrefetchesReleasesAndCancellation(t *testing.T) {
	const size = 1 << 20
	_, file, data := remoteFile(t, size)
	var workers sync.WaitGroup
	for seed := range uint64(4) {
		workers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			pick := func() Range {
				offset := random.Int64N(size)
				return Range{offset, random.Int64N(min(size-offset, 100_000) + 1)}
			}
			for range 40 {
				ctx, cancel := context.WithCancel(t.Context())
				ranges := []Range{pick(), pick(), pick()}
				release := file.Prefetch(ctx, ranges)
				[]func(){cancel, release, func() {}}[random.IntN(3)]()
				checkRead(t, file, data, ranges[0])
				checkRead(t, file, data, pick())
				release()
				cancel()
			}
		})
	}
	workers.Wait()
	if len(file.pieces) > 0 {
		t.Errorf("%d pieces are still held", len(file.pieces))
	}
}
