package snapshot

import (
	"context"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/format/avro"
)

// encoder writes the records of the manifest folder, whose fields are in avroschema.go.
type encoder struct{ *avro.Writer }

// writeManifest stores a finished file in the manifest folder, under a new name.
func (b *Branch) writeManifest(ctx context.Context, prefix string, w encoder) (name string, size int64, err error) {
	name, data := b.names.next(prefix), w.Finish()
	path, err := b.ManifestPath(name)
	if err == nil {
		err = path.WriteNew(ctx, data)
	}
	return name, int64(len(data)), err
}

// WriteList writes a list of manifests.
func (b *Branch) WriteList(ctx context.Context, manifests []*ManifestMeta) (ManifestList, error) {
	w := encoder{avro.NewWriter(listSchema)}
	for _, m := range manifests {
		w.Long(manifestVersion)
		w.Text(m.Name)
		w.longs(m.Size, m.Added, m.Deleted)
		w.stats(m.PartitionStats)
		w.Long(m.SchemaID)
		for _, bound := range []*int32{m.MinBucket, m.MaxBucket, m.MinLevel, m.MaxLevel} {
			writeOptional(w, bound)
		}
		writeOptional(w, m.MinRowID)
		writeOptional(w, m.MaxRowID)
		writeOptional(w, m.TotalBuckets)
		w.optionalTexts(m.ExtraFiles)
		w.EndRecord()
	}
	name, size, err := b.writeManifest(ctx, "manifest-list-", w)
	return ManifestList{Name: name, Size: size}, err
}

func (w encoder) entry(e ManifestEntry) {
	kind, f := int64(addKind), &e.File
	if e.Delete {
		kind = deleteKind
	}
	w.longs(manifestVersion, kind)
	w.row(e.Partition)
	w.longs(int64(e.Bucket), int64(e.TotalBuckets))
	w.Text(f.Name)
	w.longs(f.Size, f.Rows)
	w.row(f.MinKey)
	w.row(f.MaxKey)
	w.stats(f.KeyStats)
	w.stats(f.ValueStats)
	w.longs(f.MinSequence, f.MaxSequence, f.SchemaID, int64(f.Level))
	w.texts(f.ExtraFiles)
	writeOptional(w, f.CreationTime)
	writeOptional(w, f.Retractions)
	w.optionalBytes(f.EmbeddedIndex)
	if w.Present(f.Source != UnknownSource) {
		w.Long(int64(f.Source - AppendSource))
	}
	w.optionalTexts(f.ValueStatsColumns)
	if w.Present(f.ExternalPath != "" || f.emptyExternalPath) {
		w.Text(f.ExternalPath)
	}
	writeOptional(w, f.FirstRowID)
	w.optionalTexts(f.WriteColumns)
	w.optionalLongs(f.WriteColumnSequences)
	w.EndRecord()
}

// row writes a missing row as one of no fields.
func (w encoder) row(serialised []byte) {
	if len(serialised) == 0 {
		serialised = binaryrow.Encode(nil, nil)
	}
	w.Bytes(serialised)
}

func (w encoder) stats(s Stats) {
	w.row(s.Min)
	w.row(s.Max)
	if w.Present(!s.noCounts) {
		w.Items(len(s.NullCounts), func(i int) { w.count(s.NullCounts[i]) })
	}
}

// count writes an unknown count as null.
func (w encoder) count(n int64) {
	if w.Present(n != unknown) {
		w.Long(n)
	}
}

func (w encoder) longs(values ...int64) {
	for _, n := range values {
		w.Long(n)
	}
}

func (w encoder) texts(texts []string) { w.Items(len(texts), func(i int) { w.Text(texts[i]) }) }

func writeOptional[T int32 | int64](w encoder, n *T) {
	if w.Present(n != nil) {
		w.Long(int64(*n))
	}
}

func (w encoder) optionalBytes(data []byte) {
	if w.Present(data != nil) {
		w.Bytes(data)
	}
}

func (w encoder) optionalTexts(texts *[]string) {
	if w.Present(texts != nil) {
		w.texts(*texts)
	}
}

func (w encoder) optionalLongs(values *[]int64) {
	if w.Present(values != nil) {
		w.Items(len(*values), func(i int) { w.Long((*values)[i]) })
	}
}
