package tabletest

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"slices"

	"github.com/klauspost/compress/zstd"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/tarnlake/tarn/internal/types"
)

const (
	epochMillis = 1_735_689_600_000
	// ManifestBytes is Java's manifest.target-file-size.
	ManifestBytes = 8 << 20
)

var manifestCodec = ocf.NopCloser(ocf.MustZstdCodec([]zstd.EOption{
	zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false),
}, nil))

// snapshotLog is what the next commit builds on.
type snapshotLog struct {
	id, records   int64
	manifests     []manifestMeta
	pending       []manifestEntry
	manifestBytes int
}

func (l *snapshotLog) add(entry manifestEntry) { l.pending = append(l.pending, entry) }

func (t *Table) entry(b *bucket, f *file, kind int32) manifestEntry {
	return manifestEntry{
		Version: 2, Kind: kind, Partition: serialise(b.partition, t.partition), partition: b.partition,
		Bucket: int32(b.number), TotalBuckets: int32(t.bucketCount()), File: f.meta,
	}
}

func (t *Table) commit(kind string) {
	log := &t.log
	var delta []manifestMeta
	var records int64
	for _, entry := range log.pending {
		records += entry.File.Rows * int64(1-2*entry.Kind)
	}
	for len(log.pending) > 0 {
		name := t.newName("manifest")
		count, size := writeAvro(t, name, log.pending, cmp.Or(log.manifestBytes, ManifestBytes))
		delta, log.pending = append(delta, t.summarise(name, size, log.pending[:count])), log.pending[count:]
	}
	log.id, log.records = log.id+1, log.records+records
	snapshot := map[string]any{
		"version": 3, "id": log.id, "schemaId": t.schemaID, "commitUser": "tabletest", "commitIdentifier": log.id,
		"commitKind": kind, "timeMillis": epochMillis + 1000*log.id,
		"totalRecordCount": log.records, "deltaRecordCount": records,
	}
	writeList := func(field string, manifests []manifestMeta) {
		name := t.newName("manifest-list")
		_, size := writeAvro(t, name, manifests, math.MaxInt)
		snapshot[field], snapshot[field+"Size"] = name, size
	}
	writeList("baseManifestList", log.manifests)
	writeList("deltaManifestList", delta)
	if entries := t.writeVectors(); entries != nil {
		name := t.newName("index-manifest")
		writeAvro(t, name, entries, math.MaxInt)
		snapshot["indexManifest"] = name
	}
	log.manifests = append(log.manifests, delta...)
	t.writeJSON(fmt.Sprint("snapshot/snapshot-", log.id), snapshot)
	t.writeJSON("snapshot/LATEST", log.id)
}

// writeAvro writes records to a file in the manifest folder until it has reached limit bytes, and counts both.
func writeAvro[T any](t *Table, name string, records []T, limit int) (count int, size int64) {
	schema, err := avro.SchemaFor[T]()
	t.check(err)
	var out bytes.Buffer
	writer, err := ocf.NewWriter(&out, schema, ocf.WithCodec(manifestCodec), ocf.WithBlockBytes(64_000))
	t.check(err)
	for ; count < len(records) && out.Len() < limit; count++ {
		t.check(writer.Encode(&records[count]))
	}
	t.check(writer.Close())
	t.writeFile("manifest/"+name, out.Bytes())
	return count, int64(out.Len())
}

func (t *Table) summarise(name string, size int64, entries []manifestEntry) manifestMeta {
	meta := manifestMeta{Version: 2, Name: name, Size: size}
	var buckets, levels []int32
	for _, e := range entries {
		meta.Added, meta.Deleted = meta.Added+int64(1-e.Kind), meta.Deleted+int64(e.Kind)
		meta.SchemaID = max(meta.SchemaID, e.File.SchemaID)
		buckets, levels = append(buckets, e.Bucket), append(levels, e.File.Level)
	}
	meta.MinBucket, meta.MaxBucket = new(slices.Min(buckets)), new(slices.Max(buckets))
	meta.MinLevel, meta.MaxLevel = new(slices.Min(levels)), new(slices.Max(levels))
	meta.PartitionStats = statsOf(t.partition, math.MaxInt, func(c int) (values []types.Value) {
		for _, e := range entries {
			values = append(values, e.partition[c])
		}
		return values
	})
	return meta
}

// writeVectors writes a file of deletion vectors for each bucket that has any.
func (t *Table) writeVectors() (entries []indexEntry) {
	for _, b := range t.buckets {
		data, ranges := []byte{1}, []*vectorRange{}
		for _, f := range b.files {
			if f.dead.IsEmpty() {
				continue
			}
			body, length := t.encodeVector(f)
			at := &vectorRange{File: f.meta.Name, Offset: int32(len(data)), Length: int32(length)}
			if !t.Layout.NoManifestStats {
				at.Cardinality = new(int64(f.dead.GetCardinality()))
			}
			ranges = append(ranges, at)
			data = appendInts(append(appendInts(data, len(body)), body...), int(crc32.ChecksumIEEE(body)))
		}
		if len(ranges) == 0 {
			continue
		}
		name := t.newName("index")
		t.writeFile("index/"+name, data)
		entries = append(entries, indexEntry{
			Version: 1, Partition: serialise(b.partition, t.partition), Bucket: int32(b.number), Type: "DELETION_VECTORS",
			Name: name, Size: int64(len(data)), Vectors: int64(len(ranges)), Ranges: &ranges,
		})
	}
	return entries
}

// encodeVector returns a vector's magic and bitmap, and the length that the index manifest records.
func (t *Table) encodeVector(f *file) (body []byte, length int) {
	f.dead.RunOptimize()
	bitmap, err := f.dead.ToBytes()
	t.check(err)
	if !t.enabled("deletion-vectors.bitmap64") {
		return append(appendInts(nil, 1581511376), bitmap...), 4 + len(bitmap)
	}
	const bitmaps, highWord = 1, 0
	body = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(nil, 1681511377), bitmaps)
	body = append(appendInts(body, highWord), bitmap...)
	return body, len(body) + 8
}
