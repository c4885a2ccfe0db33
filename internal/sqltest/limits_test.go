package sqltest

import (
	"fmt"
	"net/http"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tarnlake/tarn/internal/storage/s3test"
	"github.com/tarnlake/tarn/internal/tabletest"
	"github.com/tarnlake/tarn/internal/types"
)

// allocated returns how much the process allocates during a call, which bounds the call's peak.
func allocated(call func()) int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	before := sample[0].Value.Uint64()
	call()
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64() - before)
}

func TestPlanningAHundredThousandFiles(t *testing.T) {
	dir := t.TempDir()
	tabletest.ManyFiles(t, filepath.Join(dir, "many.db", "t"), 1000, 100, tabletest.ManifestBytes)
	d := openDatabase(t, dir, nil, "many")
	for _, c := range []struct {
		where, planned string
		mebibytes      int64
	}{
		{"dt = '20230301'", "manifests=1/2, files=100/100000", 50},
		{"dt = 20250901", "manifests=2/2, files=100/100000", 50},
		{"dt = '20220101'", "manifests=0/2, files=0/100000", 5},
		{"true", "manifests=2/2, files=100000/100000", 300},
	} {
		var plan []string
		var err error
		size := allocated(func() { plan, _, err = d.run(t.Context(), "EXPLAIN SELECT * FROM t WHERE "+c.where) })
		if text := strings.Join(plan, "\n"); err != nil || !strings.Contains(text, c.planned) {
			t.Errorf("%s: want %s (error: %v)\n%s", c.where, c.planned, err, text)
		}
		t.Logf("%s: allocated %d MiB", c.where, size>>20)
		if size>>20 > c.mebibytes {
			t.Errorf("%s: want at most %d MiB", c.where, c.mebibytes)
		}
	}
}

// overlapping writes one bucket with a file for each version. Key k has the value of version k % versions, and of all
// earlier versions beneath it.
func overlapping(t *testing.T, dir string, versions, keys, columns int, padding string) *tabletest.Table {
	spec := tabletest.Spec{Key: []string{"k"}, Options: map[string]string{"bucket": "1"}, Columns: []types.Field{
		{Name: "k", Type: types.Of(types.Int)}, {Name: "version", Type: types.Of(types.Int)},
	}}
	for c := range columns {
		spec.Columns = append(spec.Columns, types.Field{Name: fmt.Sprint("c", c), Type: types.Of(types.Varchar)})
	}
	table := tabletest.Create(t, filepath.Join(dir, "d.db", "t"), spec)
	table.Layout.NoDictionary, table.Layout.NoManifestStats = true, true
	for version := range versions {
		var rows []tabletest.Row
		for k := range keys {
			if k%versions >= version {
				row := tabletest.Row{types.IntValue(int64(k)), types.IntValue(int64(version))}
				rows = append(rows, append(row, slices.Repeat(tabletest.Row{types.BytesValue(padding)}, columns)...))
			}
		}
		table.Insert(rows...)
	}
	return table
}

func TestFourClientsMergeTwentyWideFilesInLittleMemory(t *testing.T) {
	const versions, keys, columns, width = 20, 400, 20, 1000 // 84 MB when decoded, and 8 MB in the largest file.
	dir := t.TempDir()
	overlapping(t, dir, versions, keys, columns, strings.Repeat("x", width))
	d, total := openDatabase(t, dir, nil, "d"), "sum(version)"
	for c := range columns {
		total += fmt.Sprintf(" + sum(length(c%d))", c)
	}
	var clients sync.WaitGroup
	for range 4 {
		clients.Go(func() {
			rows, _, err := d.run(t.Context(), "SELECT "+total+" FROM t", "exec_mem_limit=32MiB", "parallel_pipeline_task_num=2")
			if want := fmt.Sprint(keys*(versions-1)/2 + keys*columns*width); err != nil || rows[0] != want {
				t.Errorf("got %v, want %s (error: %v)", rows, want, err)
			}
		})
	}
	clients.Wait()
}

func TestFilesThatExpireUnderAQueryNeverGivePartOfTheAnswer(t *testing.T) {
	const versions, keys = 4, 400
	queries := map[string]string{
		"SELECT count(*), sum(version) FROM t":                          "400\t600",
		"SELECT count(*) FROM t WHERE version = 0":                      "100",
		"SELECT k, version, c0 FROM t ORDER BY version, k DESC LIMIT 1": "396\t0\tx",
		"SELECT count(*) FROM t a JOIN t b ON a.k = b.version":          "400",
	}
	dir := t.TempDir()
	overlapping(t, dir, versions, keys, 1, "x")
	server := s3test.Serve(t, dir)
	d := openDatabase(t, server.URL, server.Options, "d")
	// The files go after each number of requests in turn, until the query no longer notices.
	for query, want := range queries {
		for served, whole := 0, false; !whole; served++ {
			left := served
			server.Inject(func(r s3test.Request) s3test.Fault {
				if strings.HasPrefix(filepath.Base(r.Name), "data-") || strings.HasPrefix(filepath.Base(r.Name), "manifest-") {
					left--
					return choose(left < 0, s3test.Status(http.StatusNotFound, "NoSuchKey"), nil)
				}
				return nil
			})
			rows, _, err := d.run(t.Context(), query)
			if whole = err == nil; whole && (served == 0 || strings.Join(rows, "\n") != want) {
				t.Errorf("%s, after %d requests: got %q, want %q or an error", query, served, rows, want)
			} else if !whole && !strings.Contains(err.Error(), "d.db/t/") {
				t.Fatalf("%s, after %d requests: the error names no file: %v", query, served, err)
			}
		}
	}
}
