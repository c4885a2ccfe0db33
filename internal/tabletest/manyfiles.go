package tabletest

import (
	"fmt"
	"time"

	"github.com/tarnlake/tarn/internal/types"
)

// ManyFiles writes the metadata, but no data, of a primary-key table with ten buckets in each daily partition, from
// dt = '20230101' on. Entries come in the order of the days, and manifests roll at manifestBytes, as they do after
// Java's full compaction of manifests. Each bucket has a level-0 file over a top-level run.
func ManyFiles(failer Failer, dir string, partitions, filesPerPartition, manifestBytes int) {
	const buckets, fileRows = 10, 100_000
	t := Create(failer, dir, Spec{
		Columns: []types.Field{
			{Name: "dt", Type: types.Of(types.Varchar)}, {Name: "id", Type: types.Of(types.BigInt)},
			{Name: "customer", Type: types.Of(types.BigInt)}, {Name: "quantity", Type: types.Of(types.Int)},
			{Name: "amount", Type: types.DecimalOf(15, 2)}, {Name: "placed", Type: types.TimestampOf(3)},
			{Name: "state", Type: types.Of(types.Varchar)}, {Name: "note", Type: types.Of(types.Varchar)},
		},
		Key: []string{"dt", "id"}, Partition: []string{"dt"}, Options: map[string]string{"bucket": fmt.Sprint(buckets)},
	})
	t.log.manifestBytes = manifestBytes
	for p := range partitions {
		day := time.Date(2023, 1, 1+p, 0, 0, 0, 0, time.UTC)
		for n := range filesPerPartition {
			first := int64(p*filesPerPartition+n/buckets*buckets) * fileRows
			f := &file{meta: t.describe([]*record{t.sample(day, first), t.sample(day, first+(buckets-1)*fileRows)})}
			f.meta.Rows, f.meta.Size, f.meta.Level = fileRows+t.names.Int64N(1000), 4<<20+t.names.Int64N(1<<20), TopLevel
			if n >= filesPerPartition-buckets {
				f.meta.Level = 0
			}
			b := bucket{partition: Row{types.BytesValue(day.Format("20060102"))}, number: n % buckets}
			t.log.add(t.entry(&b, f, added))
		}
	}
	t.commit("APPEND")
}

// sample returns a record whose id is a little above first.
func (t *Table) sample(day time.Time, first int64) *record {
	below := func(n int64) types.Value { return types.IntValue(t.names.Int64N(n)) }
	r := &record{sequence: first, byID: Row{
		types.BytesValue(day.Format("20060102")), types.IntValue(first + t.names.Int64N(100)),
		below(10_000_000), below(50), below(10_000_000), types.IntValue(day.UnixMilli() + t.names.Int64N(86_400_000)),
		types.BytesValue([]string{"open", "paid", "shipped"}[t.names.IntN(3)]),
		types.BytesValue(fmt.Sprintf("%016x", t.names.Uint64())),
	}}
	r.key = r.values(t.key)
	return r
}
