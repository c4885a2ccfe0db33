package snapshot

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/format/avro"
)

// entriesPerJob is how many entries are worth a goroutine.
const entriesPerJob = 1024

// readEntries decodes a manifest, a large one in parallel parts.
func (b *Branch) readEntries(ctx context.Context, meta *ManifestMeta, filter Filter) (parts [][]ManifestEntry, err error) {
	err = b.readManifest(ctx, meta.Name, meta.Size, func(file *avro.File) error {
		if count := avro.Records(file.Blocks); count != meta.Added+meta.Deleted {
			return fmt.Errorf("the file is damaged: it has %d entries, but its list records %d", count, meta.Added+meta.Deleted)
		}
		jobs := splitBlocks(file.Blocks)
		parts = make([][]ManifestEntry, len(jobs))
		var added atomic.Int64
		err := each(ctx, len(jobs), runtime.GOMAXPROCS(0), func(_ context.Context, i int) (err error) {
			parts[i], err = decodeEntries(file, jobs[i], filter, &added)
			return err
		})
		if err == nil && added.Load() != meta.Added {
			err = fmt.Errorf("the file is damaged: it adds %d files, but its list records %d", added.Load(), meta.Added)
		}
		return err
	})
	return parts, err
}

func splitBlocks(blocks []avro.Block) (jobs [][]avro.Block) {
	start, records := 0, 0
	for i, block := range blocks {
		if records += block.Records; records >= entriesPerJob || i == len(blocks)-1 {
			jobs = append(jobs, blocks[start:i+1])
			start, records = i+1, 0
		}
	}
	return jobs
}

// decodeEntries also counts the ADD entries, filtered out or not.
func decodeEntries(file *avro.File, blocks []avro.Block, filter Filter, added *atomic.Int64) (entries []ManifestEntry, err error) {
	var kinds [2]int64
	var raw rawEntry
	var memory arena
	err = readVersioned(file, blocks, manifestVersion, raw.fields(), func() error {
		if err := checkKind(raw.kind); err != nil {
			return err
		}
		kinds[raw.kind]++
		if filter.Entry != nil && !filter.Entry(raw.partition, int(raw.bucket), int(raw.totalBuckets), int(raw.level)) {
			return nil
		}
		entry, err := raw.keep(&memory, raw.kind == addKind || filter.wholeDeletes)
		entries = append(entries, ManifestEntry{Entry: entry, Delete: raw.kind == deleteKind})
		return err
	})
	added.Add(kinds[addKind])
	return entries, err
}

// rawEntry views an entry where it was decompressed, so that one which is filtered out allocates nothing.
type rawEntry struct {
	kind, bucket, totalBuckets, level           int64
	size, rows, minSequence, maxSequence        int64
	schemaID, retractions, firstRowID           int64
	creationTime, source                        int64
	writeColumnSequences                        avro.Array
	partition, name, minKey, maxKey             []byte
	embeddedIndex, externalPath                 []byte
	keyStats, valueStats                        rawStats
	extraFiles, valueStatsColumns, writeColumns avro.Array
}

func (r *rawEntry) fields() []avro.Field {
	return []avro.Field{
		required("_KIND", &r.kind), required("_PARTITION", &r.partition), required("_BUCKET", &r.bucket),
		required("_TOTAL_BUCKETS", &r.totalBuckets),
		required("_FILE", []avro.Field{
			required("_FILE_NAME", &r.name), required("_FILE_SIZE", &r.size), required("_ROW_COUNT", &r.rows),
			required("_MIN_KEY", &r.minKey), required("_MAX_KEY", &r.maxKey),
			optional("_KEY_STATS", r.keyStats.fields()), optional("_VALUE_STATS", r.valueStats.fields()),
			required("_MIN_SEQUENCE_NUMBER", &r.minSequence), required("_MAX_SEQUENCE_NUMBER", &r.maxSequence),
			required("_SCHEMA_ID", &r.schemaID), required("_LEVEL", &r.level), optional("_EXTRA_FILES", &r.extraFiles),
			optional("_DELETE_ROW_COUNT", &r.retractions), optional("_EMBEDDED_FILE_INDEX", &r.embeddedIndex),
			optional("_VALUE_STATS_COLS", &r.valueStatsColumns), optional("_EXTERNAL_PATH", &r.externalPath),
			optional("_FIRST_ROW_ID", &r.firstRowID), optional("_WRITE_COLS", &r.writeColumns),
			optional("_CREATION_TIME", &r.creationTime), optional("_FILE_SOURCE", &r.source),
			optional("_WRITE_COLS_SEQUENCES", &r.writeColumnSequences),
		}),
	}
}

// keep copies the whole entry, or only what identifies its file.
func (r *rawEntry) keep(a *arena, whole bool) (*Entry, error) {
	entry := &Entry{
		Partition: a.bytes.clone(r.partition), Bucket: int(r.bucket), TotalBuckets: int(r.totalBuckets),
		File: DataFile{
			Name: string(r.name), Size: r.size, Rows: r.rows, Level: int(r.level), SchemaID: r.schemaID,
			MinSequence: r.minSequence, MaxSequence: r.maxSequence,
			EmbeddedIndex: a.bytes.clone(r.embeddedIndex), ExternalPath: string(r.externalPath),
			emptyExternalPath: r.externalPath != nil && len(r.externalPath) == 0,
		},
	}
	file := &entry.File
	if r.embeddedIndex != nil && file.EmbeddedIndex == nil {
		file.EmbeddedIndex = []byte{}
	}
	var err error
	if file.ExtraFiles, err = texts(&r.extraFiles); err != nil || !whole {
		return entry, err
	}
	if r.size < 0 || r.rows < 0 || r.level < 0 {
		return nil, errors.New("the file is damaged: a size, count or level is negative")
	}
	file.MinKey, file.MaxKey = a.bytes.clone(r.minKey), a.bytes.clone(r.maxKey)
	file.KeyStats, file.ValueStats = r.keyStats.keep(a), r.valueStats.keep(a)
	file.Retractions, file.FirstRowID = a.optionalLong(r.retractions), a.optionalLong(r.firstRowID)
	file.CreationTime, file.WriteColumnSequences = a.optionalLong(r.creationTime), optionalLongs(&r.writeColumnSequences)
	if r.source != avro.Null {
		file.Source = AppendSource + FileSource(r.source)
	}
	if file.ValueStatsColumns, err = optionalTexts(&r.valueStatsColumns); err == nil {
		file.WriteColumns, err = optionalTexts(&r.writeColumns)
	}
	return entry, err
}

func texts(array *avro.Array) ([]string, error) {
	if array.Len == 0 {
		return nil, nil
	}
	var item []byte
	items := make([]string, 0, array.Len)
	err := array.Each(&item, func() error {
		items = append(items, string(item))
		return nil
	})
	return items, err
}

func optionalTexts(array *avro.Array) (*[]string, error) {
	if array.IsNull() {
		return nil, nil
	}
	items, err := texts(array)
	return &items, err
}

func optionalLongs(array *avro.Array) *[]int64 {
	if array.IsNull() {
		return nil
	}
	items := make([]int64, array.Len)
	array.Longs(items, unknown)
	return &items
}
