package interop

import (
	"testing"

	"github.com/tarnlake/tarn/internal/storage/s3test"
)

// The variants run at once and share a cache, so some fill it while others read it.
func TestTheCacheChangesNoAnswer(t *testing.T) {
	t.Parallel()
	server := s3test.Serve(t, warehouse)
	t.Run("roomy", func(t *testing.T) {
		w := open(t, warehouse, nil).WithCache(1 << 30)
		checkViews(t, w, recordedViews(), defaults, scanVariants[3])
		checkCases(t, w, defaults)
	})
	t.Run("crowded, on S3", func(t *testing.T) {
		checkViews(t, open(t, server.URL, server.Options).WithCache(1<<20), recordedViews(), defaults)
	})
}
