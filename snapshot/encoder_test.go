package snapshot

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hamba/avro/v2/ocf"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/internal/types"
)

// hamba decodes a file of the manifest folder with a reader that shares nothing with ours.
func hamba(t *testing.T, b *Branch, name string) (records []map[string]any) {
	decoder := must(ocf.NewDecoder(bytes.NewReader(must(must(b.ManifestPath(name)).ReadAll(t.Context())))))
	for decoder.HasNext() {
		var record map[string]any
		check(t, decoder.Decode(&record))
		records = append(records, record)
	}
	check(t, decoder.Error())
	return records
}

func wantEqual(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func writeEntries(t *testing.T, b *Branch, schema *Schema, entries ...ManifestEntry) []*ManifestMeta {
	w := b.NewManifestWriter(schema)
	check(t, w.Add(t.Context(), entries...))
	check(t, w.Flush(t.Context()))
	return w.Written
}

func TestRewrittenManifestsDecodeAsJavasDo(t *testing.T) {
	ctx, ours := t.Context(), branchAt(t, t.TempDir())
	for _, pattern := range []string{"dv*", "partition_*", "bucket_[dru]*", "index_bitmap", "data_evolution", "row_tracking", "evolved_merged"} {
		for _, dir := range must(filepath.Glob(cases + pattern)) {
			java := branchAt(t, dir)
			schema, latest, err := java.Latest(ctx)
			check(t, err)
			manifests := must(java.DataManifests(ctx, latest))
			for _, m := range manifests {
				written := writeEntries(t, ours, schema, must(java.Entries(ctx, []*ManifestMeta{m}, Filter{}))...)[0]
				wantEqual(t, dir, hamba(t, ours, written.Name), hamba(t, java, m.Name))
				written.Name, written.Size = m.Name, m.Size
				if !strings.Contains(dir, "partition_") { // Java's bounds are laid out differently where they are NULL.
					wantEqual(t, dir, written.PartitionStats.Min, m.PartitionStats.Min)
				}
				for i, column := range schema.Types(schema.PartitionFields()) {
					wantEqual(t, dir, written.PartitionStats.Column(i, column, -1), m.PartitionStats.Column(i, column, -1))
				}
				written.PartitionStats.Min, written.PartitionStats.Max = m.PartitionStats.Min, m.PartitionStats.Max
				wantEqual(t, dir, string(must(json.Marshal(written))), strings.Replace(string(must(json.Marshal(m))), `"NullCounts":null`, `"NullCounts":[]`, 1))
			}
			wantEqual(t, dir, hamba(t, ours, must(ours.WriteList(ctx, manifests)).Name), append(hamba(t, java, latest.Base.Name), hamba(t, java, latest.Delta.Name)...))
			if latest.IndexManifest != "" {
				wantEqual(t, dir, hamba(t, ours, must(ours.WriteIndexManifest(ctx, must(java.IndexEntries(ctx, latest))))), hamba(t, java, latest.IndexManifest))
			}
		}
	}
}

func TestRareFieldsSurviveARewrite(t *testing.T) {
	ctx, b, row := t.Context(), branchAt(t, t.TempDir()), binaryrow.Encode(nil, nil)
	stats := Stats{Min: row, Max: row}
	plain := DataFile{Name: "plain", MinKey: row, MaxKey: row, KeyStats: stats, ValueStats: stats}
	empty, full := plain, plain
	empty.EmbeddedIndex, empty.emptyExternalPath, empty.ValueStats.noCounts = []byte{}, true, true
	empty.ValueStatsColumns, empty.WriteColumns, empty.WriteColumnSequences = new([]string), new([]string), &[]int64{}
	full.ExtraFiles, full.ExternalPath, full.Source, full.ValueStats.NullCounts = []string{"a", "b"}, "s3://b/f", 7, []int64{-1, 300}
	full.CreationTime, full.Retractions, full.FirstRowID, full.WriteColumnSequences = new(int64(-5)), new(int64(0)), new(int64(9)), &[]int64{1, -1}
	var entries []ManifestEntry
	for i, file := range []DataFile{plain, empty, full} {
		entries = append(entries, ManifestEntry{&Entry{Partition: row, Bucket: i, TotalBuckets: 3 + i/2, File: file}, i == 2})
	}
	manifests := writeEntries(t, b, &Schema{}, entries...)
	wantEqual(t, "entries", must(b.Entries(ctx, manifests, Filter{})), entries)
	if m := manifests[0]; m.TotalBuckets != nil || m.MinRowID != nil || *m.MaxBucket != 2 || m.Added != 2 || m.Deleted != 1 {
		t.Errorf("the list records %+v", m)
	}
	manifests[0].ExtraFiles, manifests[0].PartitionStats.NullCounts = &[]string{"sidecar"}, nil
	wantEqual(t, "list", must(b.Manifests(ctx, must(b.WriteList(ctx, manifests)))), manifests)
	indexes := []*IndexEntry{
		{Partition: row, Type: "future", Name: "f", Global: &GlobalIndex{LastRow: 5, ExtraFieldIDs: &[]int64{2}, IndexMeta: []byte{}}},
		{Partition: row, Type: DeletionIndex, Name: "none", Vectors: []Vector{}, ExternalPath: "s3://b/i"},
		{Partition: row, Type: DeletionIndex, Name: "old", Size: 30, Rows: 1, Vectors: []Vector{{"plain", 1, 22, -1}}},
	}
	wantEqual(t, "indexes", must(b.readIndexes(ctx, must(b.WriteIndexManifest(ctx, indexes)))), indexes)
}

func TestManifestsRollAtTheTargetSize(t *testing.T) {
	b := branchAt(t, t.TempDir())
	entries := make([]ManifestEntry, 6000)
	for i := range entries {
		entries[i].Entry = &Entry{File: DataFile{Name: fmt.Sprint(i)}}
	}
	manifests, decoded := writeEntries(t, b, &Schema{Options: Options{"manifest.target-file-size": "5 kb"}}, entries...), 0
	for _, m := range manifests {
		for _, record := range hamba(t, b, m.Name) {
			wantEqual(t, "name", record["_FILE"].(map[string]any)["_FILE_NAME"], fmt.Sprint(decoded))
			decoded++
		}
	}
	if len(manifests) < 3 || decoded != len(entries) {
		t.Errorf("%d entries are in %d manifests", decoded, len(manifests))
	}
}

func jsonTree(data []byte) map[string]any {
	return must(parseObject(data)).members
}

func TestSnapshotsTagsAndSchemasEncodeAsJavasDo(t *testing.T) {
	for _, path := range append(must(filepath.Glob(cases+"*/snapshot/snapshot-*")), must(filepath.Glob(cases+"*/tag/*"))...) {
		data := must(os.ReadFile(path))
		want := jsonTree(data)
		want["logOffsets"] = map[string]any{}
		wantEqual(t, path, jsonTree(must(parseSnapshot(data)).Encode()), want)
	}
	for _, path := range must(filepath.Glob(cases + "*/schema/schema-*")) {
		data := must(os.ReadFile(path))
		id, _ := parseID(strings.TrimPrefix(filepath.Base(path), "schema-"))
		wantEqual(t, path, jsonTree(must(must(parseSchema(data, id)).Encode())), jsonTree(data))
	}
	tag := must(parseSnapshot([]byte(`{"id":1,"schemaId":0,"baseManifestList":"b","deltaManifestList":"d",
		"tagCreateTime":[2024,1,31,8,5],"tagTimeRetained":86400.500000000,"logOffsets":{"0":7}}`)))
	tag = must(parseSnapshot(tag.Encode()))
	if *tag.TagCreated != time.Date(2024, 1, 31, 8, 5, 0, 0, time.UTC) || *tag.TagRetained != 24*time.Hour+time.Second/2 || tag.LogOffsets["0"] != 7 {
		t.Errorf("got %s", tag.Stored)
	}
}

func TestASchemaThatCouldNotBeReadIsNotWritten(t *testing.T) {
	column := types.Field{Name: "a", Type: types.Of(types.Int)}
	for want, schema := range map[string]*Schema{
		"no columns":      {},
		"of another":      {Fields: []types.Field{column, column}},
		"is not a column": {Fields: []types.Field{column}, PrimaryKeys: []string{"b"}},
		"DECIMAL(50, 0)":  {Fields: []types.Field{{Name: "a", Type: types.DecimalOf(50, 0)}}},
	} {
		_, err := schema.Encode()
		wantError(t, err, want)
	}
}

func TestNewFilesStayInsideTheTable(t *testing.T) {
	table, text := must(storage.Open(t.Context(), "/lake/d.db/t", nil)), types.Of(types.Varchar)
	for _, bad := range []string{"..", "../x", "../../../x/", "/x", "a/../../x", "..\\x", "x\x00", "s3://b/x"} {
		for _, option := range []string{"partition.default-name", "data-file.prefix", "changelog-file.prefix", "data-file.path-directory"} {
			layout := NewLayout(table, &Schema{
				Fields: []types.Field{{Name: bad, Type: text}, {Name: "null", Type: text}}, PartitionKeys: []string{bad, "null"},
				Options: Options{option: bad, "index-file-in-data-file-dir": "true"},
			})
			partition := binaryrow.Encode([]types.Value{types.BytesValue(bad), {}}, []types.Type{text, text})
			inside := func(path storage.Path, err error) {
				if err == nil && !path.Within(table) || err != nil && option == "partition.default-name" {
					t.Errorf("%s = %q gives %s, %v", option, bad, path, err)
				}
			}
			inside(layout.NewDataFile(partition, 0, "parquet"))
			inside(layout.NewChangelogFile(partition, 0, "parquet"))
			inside(layout.NewIndexFile(partition, 0))
		}
		if path, err := Main(table).Named(bad).Path(Tags, bad); err == nil && path.Parent().Parent().Parent() != table.Join("branch") {
			t.Errorf("the name %q gives %s", bad, path)
		}
	}
}

func TestListsOfSnapshotsTagsAndConsumers(t *testing.T) {
	ctx, dir := t.Context(), copyOf(t, "dv32")
	b := branchAt(t, dir)
	check(t, os.Remove(dir+"/snapshot/snapshot-1"))
	check(t, must(b.Path(Consumers, "job")).Replace(ctx, []byte(`{"nextSnapshot" : 4}`)))
	var ids []int64
	for s, err := range b.Back(ctx, must(b.Snapshot(ctx, 5))) {
		check(t, err)
		ids = append(ids, s.ID)
	}
	wantEqual(t, "back", ids, []int64{5, 4, 3, 2})
	wantEqual(t, "earliest and next", []int64{must(b.EarliestID(ctx)), must(b.Consumer(ctx, "job"))}, []int64{2, 4})
	wantEqual(t, "names", [][]string{must(b.Names(ctx, Consumers)), must(b.Names(ctx, Tags))}, [][]string{{"job"}, nil})
}

func TestSizesAndDurations(t *testing.T) {
	for text, want := range map[string]int64{"8 MB": 8 << 20, "1": 1, " 2kb ": 2048, "1.5g": -1, "mb": -1, "-1": -1, "99999999999 tb": -1} {
		wantEqual(t, text, Options{"k": text}.Bytes("k", -1), want)
	}
	for text, want := range map[string]time.Duration{"10": 10 * time.Millisecond, "1 h": time.Hour, "2 Days": 48 * time.Hour, "3m": 3 * time.Minute, "1 week": -1, "": -1} {
		wantEqual(t, text, Options{"k": text}.Duration("k", -1), want)
	}
}
