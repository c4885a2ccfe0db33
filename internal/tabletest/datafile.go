package tabletest

import (
	"cmp"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tarnlake/tarn/internal/types"
)

// Layout is how files are written. None of it changes a table's rows. The zero Layout is close to Java's default.
type Layout struct {
	ParquetLayout
	FileRows        int      // Zero puts each run in one file.
	NoManifestStats bool     // Leave out value statistics, retraction counts and the cardinality of deletion vectors.
	BloomIndex      []string // Columns with a bloom-filter file index.
	BitmapIndex     []string // Columns with a bitmap file index.
	IndexBeside     bool     // Put file indexes beside the data file instead of in the manifest.
}

// file is a data file.
type file struct {
	meta    fileMeta
	records []*record
	dead    roaring.Bitmap
}

func (f *file) level() int { return int(f.meta.Level) }

func (f *file) living() (records []*record) {
	for at, r := range f.records {
		if !f.dead.ContainsInt(at) {
			records = append(records, r)
		}
	}
	return records
}

func (t *Table) addFiles(b *bucket, level int, records []*record) {
	t.declareIndexes()
	for part := range slices.Chunk(records, cmp.Or(t.Layout.FileRows, 1<<30)) {
		f := &file{records: part, meta: t.describe(part)}
		data, err := Parquet(t.storedColumns(part), t.Layout.ParquetLayout)
		t.check(err)
		t.writeFile(t.bucketDir(b)+f.meta.Name, data)
		f.meta.Size, f.meta.Level = int64(len(data)), int32(level)
		if index := t.fileIndex(part); index != nil && t.Layout.IndexBeside {
			f.meta.ExtraFiles = []string{f.meta.Name + ".index"}
			t.writeFile(t.bucketDir(b)+f.meta.ExtraFiles[0], index)
		} else if index != nil {
			f.meta.EmbeddedIndex = &index
		}
		t.adopt(b, f)
	}
}

func (t *Table) adopt(b *bucket, f *file) {
	b.files = append(b.files, f)
	t.log.add(t.entry(b, f, added))
}

func (t *Table) storedColumns(records []*record) (columns []Column) {
	if t.key != nil {
		for _, f := range t.key {
			columns = append(columns, Column{Name: "_KEY_" + f.Name, Type: f.Type, Values: columnOf(records, f)})
		}
		sequences := Column{Name: "_SEQUENCE_NUMBER", Type: types.Type{Kind: types.BigInt, NotNull: true}}
		kinds := Column{Name: "_VALUE_KIND", Type: types.Type{Kind: types.TinyInt, NotNull: true}}
		for _, r := range records {
			sequences.Values = append(sequences.Values, types.IntValue(r.sequence))
			kinds.Values = append(kinds.Values, types.IntValue(int64(r.kind)))
		}
		columns = append(columns, sequences, kinds)
	}
	for _, f := range t.fields {
		columns = append(columns, Column{Name: f.Name, Type: f.Type, Values: columnOf(records, f)})
	}
	return columns
}

// describe returns what a manifest says of a file of records, but for its size and level.
func (t *Table) describe(records []*record) fileMeta {
	first, last := records[0], records[len(records)-1]
	meta := fileMeta{
		Name: t.newName("data") + ".parquet", Rows: int64(len(records)), SchemaID: t.schemaID,
		MinKey: serialise(first.key, t.key), MaxKey: serialise(last.key, t.key),
		MinSequence: first.sequence, MaxSequence: first.sequence, Source: new(int32),
		KeyStats: statsOf(t.key, 128, func(c int) []types.Value { return columnOf(records, t.key[c]) }),
	}
	var retractions int64
	for _, r := range records {
		meta.MinSequence, meta.MaxSequence = min(meta.MinSequence, r.sequence), max(meta.MaxSequence, r.sequence)
		if r.kind.retracts() {
			retractions++
		}
	}
	if t.Layout.NoManifestStats {
		meta.ValueStats, meta.StatsColumns = statsOf(nil, 0, nil), &[]string{}
		return meta
	}
	meta.Retractions = &retractions
	meta.ValueStats = statsOf(t.fields, 16, func(c int) []types.Value { return columnOf(records, t.fields[c]) })
	return meta
}

// statsOf bounds columns, cutting strings to so many characters as Java does.
func statsOf(fields []types.Field, characters int, column func(int) []types.Value) stats {
	low, high, nulls := make(Row, len(fields)), make(Row, len(fields)), make([]*int64, len(fields))
	for c := range fields {
		values := column(c)
		present := slices.DeleteFunc(values, types.Value.IsNull)
		nulls[c] = new(int64(len(values) - len(present)))
		if len(present) == 0 {
			continue
		}
		low[c], high[c] = slices.MinFunc(present, types.Compare), slices.MaxFunc(present, types.Compare)
		if text := []rune(low[c].Str); len(text) > characters {
			low[c].Str = string(text[:characters])
		}
		if text := []rune(high[c].Str); len(text) > characters {
			text[characters-1]++
			high[c].Str = string(text[:characters])
		}
	}
	return stats{serialise(low, fields), serialise(high, fields), &nulls}
}

func columnOf(records []*record, f types.Field) []types.Value {
	values := make([]types.Value, len(records))
	for i, r := range records {
		values[i] = r.value(f)
	}
	return values
}

func typesOf(fields []types.Field) (list []types.Type) {
	for _, f := range fields {
		list = append(list, f.Type)
	}
	return list
}
